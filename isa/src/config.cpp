#include "vtakit/isa/config.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "fields.hpp"
#include "json_text.hpp"
#include "vtakit/base/files.hpp"
#include "vtakit/isa/output_stage.hpp"

namespace vtakit {
namespace config_keys {
namespace {

using json::Json;

constexpr int64_t max_config_bytes = 1 << 20;
constexpr int64_t max_element_bytes = 4096;
constexpr int max_latency_cycles = 100'000;
/// Two ways to say one thing.
constexpr const char* latency_in_cycles = "DRAM_LATENCY";
constexpr const char* latency_in_ns = "DRAM_LATENCY_NS";

/// What a TARGET implies. docs/machine.md has the sources of the boards' memories.
struct Target {
  const char* name;
  CoreDescription core;
  Timing timing;
};
constexpr std::array<Target, 7> targets{{
    {"sim", standard_core},
    {"tsim", chisel_core, {.max_burst = 16}},
    {"pynq", hls_core, {.dram_mbps = 375, .dram_burst_ns = 950, .launch_us = 18}},
    {"ultra96",
     hls_core,
     {.log_bus_width = 7, .clock_mhz = 333, .dram_mbps = 3860, .dram_burst_ns = 24.8}},
    {"zcu104",
     hls_core,
     {.log_bus_width = 7, .clock_mhz = 333, .dram_mbps = 4760, .dram_burst_ns = 13.8}},
    {"de10nano", chisel_core, {.max_burst = 16}},
    {"intelfocl", standard_core},
}};
constexpr auto target_names = [] {
  std::array<const char*, targets.size()> names{};
  std::ranges::transform(targets, names.begin(), &Target::name);
  return names;
}();

constexpr std::array instruction_sets{"vta", "vtax"};

// 0.0.1 had 2 bits for memory_type and for alu_opcode, until tvm-vta 5bd9c6a. That layout is never
// read. Only VTA's sample for the ZCU104, which kept the old number, means the new one by it.
constexpr std::array hardware_versions{"0.0.2", "0.0.1"};
constexpr std::array<std::pair<const char*, int>, 3> lane_widths{
    {{"LOG_INP_WIDTH", 3}, {"LOG_WGT_WIDTH", 3}, {"LOG_ACC_WIDTH", 5}}};

/// Takes values out of a config object, and remembers which keys were asked for.
class KeyReader {
 public:
  explicit KeyReader(Json object) : object_(std::move(object)) {}

  /// The first choice is the default.
  std::string choice(const char* key, std::span<const char* const> choices) {
    const Json* value = find(key);
    if (value == nullptr) return choices.front();
    if (std::ranges::none_of(choices, [&](const char* name) { return *value == name; })) {
      throw InputError(complaint(key, *value, fmt::format("one of {}", fmt::join(choices, ", "))));
    }
    return *value;
  }

  template <class Number>
  void operator()(const char* key, Number& member, int least, int most) {
    const Json* value = find(key);
    if (value == nullptr) return;
    constexpr bool whole = std::is_integral_v<Number>;
    const double number = value->is_number() ? value->get<double>() : std::nan("");
    if (std::isnan(number) || number < least || number > most ||
        (whole && number != std::floor(number))) {
      throw InputError(
          complaint(key, *value,
                    fmt::format("a {}number from {} to {}", whole ? "whole " : "", least, most)));
    }
    member = static_cast<Number>(number);
  }

  /// VTA has other widths too.
  void lane_width(const char* key, int log_bits) {
    const Json* value = find(key);
    if (value == nullptr || *value == log_bits) return;
    const std::string problem =
        complaint(key, *value, fmt::format("{}: lanes are 8, 8 and 32 bits wide", log_bits));
    if (value->is_number_unsigned()) throw UnsupportedError(problem);
    throw InputError(problem);
  }

  void refuse_other_keys() const {
    for (const auto& [key, value] : object_.items()) {
      if (std::ranges::find(known_, key) == known_.end()) {
        throw InputError(fmt::format("unknown config key \"{}\"; the keys are {}", printable(key),
                                     fmt::join(known_, ", ")));
      }
    }
  }

 private:
  const Json* find(const char* key) {
    known_.emplace_back(key);
    return object_.contains(key) ? &object_[key] : nullptr;
  }

  static std::string complaint(const char* key, const Json& value, const std::string& wanted) {
    const std::string found = value.dump(-1, ' ', true, Json::error_handler_t::replace);
    return fmt::format("{} is {:.60}, but must be {}", key, found, wanted);
  }

  Json object_;
  std::vector<std::string_view> known_;
};

void apply_setting(Json& object, const std::string& setting) {
  const auto equals = setting.find('=');
  if (equals == std::string::npos) {
    throw InputError(fmt::format("the setting \"{}\" is not KEY=VALUE", printable(setting)));
  }
  const std::string text = setting.substr(equals + 1);
  const Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  const std::string key = setting.substr(0, equals);
  if (key == latency_in_cycles) object.erase(latency_in_ns);
  if (key == latency_in_ns && value != 0) object.erase(latency_in_cycles);
  object[key] = value.is_number() || value.is_string() ? value : Json(text);
}

}  // namespace
}  // namespace config_keys

template <class Self, class Visit>
void Config::visit_geometry_keys(Self& config, Visit&& visit) {
  visit("LOG_BATCH", config.geometry_.log_batch, 0, 30);
  visit("LOG_BLOCK", config.geometry_.log_block, 0, 30);
  visit("LOG_UOP_BUFF_SIZE", config.geometry_.log_uop_buffer, 0, 40);
  visit("LOG_INP_BUFF_SIZE", config.geometry_.log_inp_buffer, 0, 40);
  visit("LOG_WGT_BUFF_SIZE", config.geometry_.log_wgt_buffer, 0, 40);
  visit("LOG_ACC_BUFF_SIZE", config.geometry_.log_acc_buffer, 0, 40);
}

template <class Self, class Visit>
void Config::visit_timing_keys(Self& config, Visit&& visit) {
  visit("LOG_BUS_WIDTH", config.timing_.log_bus_width, 5, 10);
  visit("CLOCK_MHZ", config.timing_.clock_mhz, 1, 10'000);
  visit(config_keys::latency_in_cycles, config.timing_.dram_latency, 1,
        config_keys::max_latency_cycles);
  visit("MAX_BURST", config.timing_.max_burst, 1, 256);
  visit(config_keys::latency_in_ns, config.timing_.dram_latency_ns, 0, 1'000'000);
  visit("DRAM_MBPS", config.timing_.dram_mbps, 0, 10'000'000);
  visit("DRAM_BURST_NS", config.timing_.dram_burst_ns, 0, 100'000);
  visit("LAUNCH_US", config.timing_.launch_us, 0, 1'000'000);
}

Config::Config(const std::string& target) : target_(target) {
  const config_keys::Target& implied =
      *std::ranges::find(config_keys::targets, target, &config_keys::Target::name);
  core_ = implied.core;
  timing_ = implied.timing;
}

void Config::extend_core() {
  if (core_.name != standard_core.name) {
    throw UnsupportedError(fmt::format(
        "ISA is \"vtax\", but TARGET {} has the {} core, which runs only vta; use TARGET sim",
        target_, core_.name));
  }
  core_ = extended_core;
}

void Config::settle_memory(bool has_cycles, bool has_nanoseconds) {
  if (timing_.dram_mbps > 0 && timing_.dram_mbps < 1) {
    throw InputError(
        fmt::format("DRAM_MBPS is {}, but must be at least 1, or 0 for no cap", timing_.dram_mbps));
  }
  if (has_cycles && !has_nanoseconds) timing_.dram_latency_ns = 0;
  if (timing_.dram_latency_ns == 0) return;
  // The margin keeps a whole number of cycles from being rounded up.
  const double cycles =
      std::max(std::ceil(timing_.dram_latency_ns * timing_.clock_mhz / 1e3 - 1e-9), 1.0);
  const std::string meaning = fmt::format("DRAM_LATENCY_NS is {}, which is {} cycles at {} MHz",
                                          timing_.dram_latency_ns, cycles, timing_.clock_mhz);
  if (cycles > config_keys::max_latency_cycles) {
    throw InputError(
        fmt::format("{}, but may be at most {}", meaning, config_keys::max_latency_cycles));
  }
  if (has_cycles && cycles != timing_.dram_latency) {
    throw InputError(
        fmt::format("{}, but DRAM_LATENCY is {}; give one of them", meaning, timing_.dram_latency));
  }
  timing_.dram_latency = static_cast<int>(cycles);
}

Config Config::parse(std::string_view json, const Settings& settings) {
  json::Json object = json::parse_object(json);
  for (const std::string& setting : settings) config_keys::apply_setting(object, setting);

  const bool has_cycles = object.contains(config_keys::latency_in_cycles);
  const bool has_nanoseconds = object.contains(config_keys::latency_in_ns);
  config_keys::KeyReader read(std::move(object));
  Config config(read.choice("TARGET", config_keys::target_names));
  config.claims_old_layout_ = read.choice("HW_VER", config_keys::hardware_versions) == "0.0.1" &&
                              config.target_ != "zcu104";
  if (read.choice("ISA", config_keys::instruction_sets) == "vtax") config.extend_core();
  for (const auto& [key, width] : config_keys::lane_widths) read.lane_width(key, width);
  visit_geometry_keys(config, read);
  visit_timing_keys(config, read);
  read.refuse_other_keys();
  config.settle_memory(has_cycles, has_nanoseconds);

  with_context("impossible config", [&] {
    config.check_buffers();
    config.fit_fields();
  });
  return config;
}

Config Config::load(const std::filesystem::path& file, const Settings& settings) {
  return parse_file(file, config_keys::max_config_bytes,
                    [&](const Bytes& bytes) { return parse(as_text(bytes), settings); });
}

std::string Config::to_json() const {
  json::Json object{{"TARGET", target_}, {"HW_VER", config_keys::hardware_versions.front()}};
  for (const auto& [key, width] : config_keys::lane_widths) object[key] = width;
  visit_geometry_keys(*this, [&](const char* key, int value, int, int) { object[key] = value; });

  // Leaving out ISA=vta, and what TARGET implies, keeps the file one that VTA's own tools know.
  if (core_.features.extended) object["ISA"] = isa();
  json::Json implied;
  const Config defaults(target_);
  visit_timing_keys(defaults, [&](const char* key, auto value, int, int) { implied[key] = value; });
  visit_timing_keys(*this, [&](const char* key, auto value, int, int) {
    if (implied[key] != value) object[key] = value;
  });
  if (timing_.dram_latency_ns > 0) object.erase(config_keys::latency_in_cycles);
  return json::text_of(object);
}

Config::Settings Config::settings() const {
  const json::Json defaults = json::Json::parse(Config().to_json());
  const json::Json own = json::Json::parse(to_json());
  Settings differences;
  for (const auto& [key, value] : own.items()) {
    if (defaults.contains(key) && defaults[key] == value) continue;
    differences.push_back(key + '=' +
                          (value.is_string() ? value.get<std::string>() : value.dump()));
  }
  return differences;
}

std::optional<std::string> Config::warning() const {
  if (!claims_old_layout_) return std::nullopt;
  return "HW_VER 0.0.1 is read as 0.0.2. A real 0.0.1, as in TVM 0.7 and older, has narrower "
         "memory_type and alu_opcode fields: its programs do not run on vtakit, nor vtakit's on "
         "its cores";
}

void Config::fit_fields() {
  const std::optional<std::string> overflow = codec::field_overflow(*this);
  if (overflow && !core_.features.extended) {
    throw InputError(*overflow + ". With ISA=vtax, each buffer may have up to 65536 entries");
  }
  caps_fields_ = overflow.has_value();
}

void Config::check_buffers() const {
  // The others have no key of their own.
  for (const MemoryType type :
       {MemoryType::uop, MemoryType::wgt, MemoryType::inp, MemoryType::acc}) {
    const std::string_view name = name_of(type);
    if (element_bytes(type) > config_keys::max_element_bytes) {
      throw InputError(fmt::format("LOG_BATCH and LOG_BLOCK make one {} element over {} bytes",
                                   name, config_keys::max_element_bytes));
    }
    // A rescale keeps three values and a constant in ACC.
    const int least_bits = type == MemoryType::acc ? 2 : 1;
    if (index_bits(type) < least_bits) {
      throw InputError(fmt::format("LOG_{}_BUFF_SIZE must be at least {}, to hold {} entries", name,
                                   log_element_bytes(type, geometry_) + least_bits,
                                   1 << least_bits));
    }
    if (index_bits(type) > codec::sram_base_bits) {
      throw InputError(
          fmt::format("the field sram_base overflows: LOG_{}_BUFF_SIZE needs {} index bits of {}",
                      name, index_bits(type), codec::sram_base_bits));
    }
  }
}

}  // namespace vtakit
