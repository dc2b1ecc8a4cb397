#pragma once

#include <filesystem>
#include <limits>
#include <memory>
#include <optional>

#include "vtakit/sim/backend.hpp"

namespace vtakit {

struct RtlProgress {
  /// Of the whole simulation.
  int64_t cycle = 0;
  /// Of this launch. Without the observation port, none is seen to retire.
  int64_t instructions = 0;
  int64_t retired = 0;
};

struct RtlOptions {
  /// Made by `vtakit build-rtl`. By default, that of vtakit's own core for the config.
  std::optional<std::filesystem::path> library;
  /// Stalls every channel of both ports at random, and interleaves reads of different IDs.
  std::optional<uint32_t> stall_seed;
  /// Starts every buffer and register with random bits instead of zeros.
  std::optional<uint32_t> start_seed;

  /// An FST file for the cycles from `first_cycle` to `last_cycle` of the whole simulation.
  std::optional<std::filesystem::path> waves;
  int64_t first_cycle = 0;
  int64_t last_cycle = std::numeric_limits<int64_t>::max();

  /// Called every few thousand cycles.
  std::function<void(const RtlProgress&)> on_progress;
};

/// The RTL has broken a rule of AXI, failed an assertion, or hung.
class RtlError : public DeviceError {
 public:
  RtlError(const std::string& problem, int64_t cycle)
      : DeviceError("the RTL " + problem + " at cycle " + std::to_string(cycle)), cycle_(cycle) {}

  int64_t cycle() const { return cycle_; }

 private:
  int64_t cycle_;
};

/// Throws InputError if the library is missing, or was built for another config.
std::unique_ptr<Backend> make_rtl_backend(const Config& config = {},
                                          const RtlOptions& options = {});

}  // namespace vtakit
