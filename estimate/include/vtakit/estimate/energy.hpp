#pragma once

#include <optional>

#include "vtakit/estimate/accesses.hpp"
#include "vtakit/estimate/components.hpp"
#include "vtakit/estimate/technology.hpp"

namespace vtakit {

/// An estimate in joules, by component. It ranks designs, and predicts no chip.
struct Energy {
  double array = 0;
  /// The lanes' adders and multipliers: the ALU, the accumulation and the output stage.
  double alu = 0;
  PerBuffer<double> buffers{};
  double dram = 0;
  /// None without a time, and then there is no total either.
  std::optional<double> leakage;

  std::optional<double> joules() const;
  /// Only the leakage may be missing.
  Components components() const;
};

/// The price of each access on one machine, in one technology.
class EnergyModel {
 public:
  explicit EnergyModel(const Config& config, const Technology& technology = Technology::shipped());

  /// For each of `samples` that share those accesses and the device's `seconds`.
  Energy operator()(const Accesses& accesses, std::optional<double> seconds,
                    int64_t samples = 1) const;

 private:
  double mac_pj_;
  double adder_pj_;
  double multiplier_pj_;
  double dram_pj_per_byte_;
  PerBuffer<double> read_pj_{};
  PerBuffer<double> write_pj_{};
  double leakage_uw_;
};

}  // namespace vtakit
