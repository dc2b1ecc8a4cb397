#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vtakit/isa/machine.hpp"
#include "vtakit/isa/memory_types.hpp"

namespace vtakit {

/// A machine, as VTA's `vta_config.json` describes it. Every Config that exists is possible:
/// the functions that make one throw InputError otherwise.
class Config {
 public:
  /// Each is `KEY=VALUE`, and overrides that key.
  using Settings = std::vector<std::string>;

  Config() = default;
  static Config parse(std::string_view json, const Settings& settings = {});
  static Config load(const std::filesystem::path& file, const Settings& settings = {});
  Config with(const Settings& settings) const { return parse(to_json(), settings); }
  std::string to_json() const;
  /// Those that make this config out of the default one.
  Settings settings() const;
  /// What the user must be told of a file that may mean another machine than this one.
  std::optional<std::string> warning() const;

  const Geometry& geometry() const { return geometry_; }
  int64_t batch() const { return int64_t{1} << geometry_.log_batch; }
  int64_t block() const { return int64_t{1} << geometry_.log_block; }
  /// Values in one INP, ACC or OUT entry.
  int64_t lanes() const { return batch() * block(); }
  int64_t macs_per_step() const { return lanes() * block(); }

  /// The size of one element in memory.
  int64_t element_bytes(MemoryType type) const {
    return int64_t{1} << log_element_bytes(type, geometry_);
  }
  /// Those that the core has.
  std::span<const MemoryType> buffers() const {
    return {all_buffers.data(), core_.features.extended ? buffer_count : vta_buffer_count};
  }
  /// The number of entries in the buffer that `type` loads or stores; 0 if the core lacks it.
  int64_t depth(MemoryType type) const {
    return static_cast<std::size_t>(space_of(type)) < buffers().size()
               ? int64_t{1} << index_bits(type)
               : 0;
  }
  int index_bits(MemoryType type) const { return log_entries(type, geometry_); }
  /// The width of such an index in GEMM, ALU and uops. It is less than `index_bits` only where
  /// VTA's format cannot hold the config, which takes ISA=vtax.
  int field_bits(MemoryType type) const {
    return caps_fields_ ? std::min(index_bits(type), log_entries(type, Geometry()))
                        : index_bits(type);
  }

  const std::string& target() const { return target_; }
  /// `vta` or `vtax`.
  std::string_view isa() const { return core_.features.extended ? "vtax" : "vta"; }
  /// The one that TARGET and ISA name.
  const CoreDescription& core() const { return core_; }
  /// The entries of UOP that its core really has.
  int64_t usable_uops() const { return std::min(depth(MemoryType::uop), core_.quirks.max_uops); }

  const Timing& timing() const { return timing_; }
  int64_t bus_bytes() const { return int64_t{1} << (timing_.log_bus_width - 3); }
  double clock_mhz() const { return timing_.clock_mhz; }
  int64_t dram_latency() const { return timing_.dram_latency; }
  int64_t max_burst() const { return timing_.max_burst; }

 private:
  explicit Config(const std::string& target);
  void extend_core();
  void settle_memory(bool has_cycles, bool has_nanoseconds);
  void check_buffers() const;
  void fit_fields();

  /// Calls `visit(key, member, least, most)` for each number in the file.
  template <class Self, class Visit>
  static void visit_geometry_keys(Self& config, Visit&& visit);
  template <class Self, class Visit>
  static void visit_timing_keys(Self& config, Visit&& visit);

  std::string target_ = "sim";
  CoreDescription core_ = standard_core;
  bool claims_old_layout_ = false;
  bool caps_fields_ = false;
  Geometry geometry_;
  Timing timing_;
};

}  // namespace vtakit
