#include "rtl_library.hpp"

#include <algorithm>

#include <dlfcn.h>
#include <fmt/format.h>

namespace vtakit::rtl {
namespace {

/// Each is both a config's key and a macro.
Config::Settings sizes_of(const Config& config) {
  const int log_bus_width = config.timing().log_bus_width;
  if (config.bus_bytes() > std::ssize(Beat{})) {
    throw UnsupportedError(
        fmt::format("LOG_BUS_WIDTH is {}, but the RTL's must be from 5 to 9", log_bus_width));
  }
  const Geometry& geometry = config.geometry();
  return {fmt::format("LOG_BATCH={}", geometry.log_batch),
          fmt::format("LOG_BLOCK={}", geometry.log_block),
          fmt::format("LOG_UOP_BUFF_SIZE={}", geometry.log_uop_buffer),
          fmt::format("LOG_INP_BUFF_SIZE={}", geometry.log_inp_buffer),
          fmt::format("LOG_WGT_BUFF_SIZE={}", geometry.log_wgt_buffer),
          fmt::format("LOG_ACC_BUFF_SIZE={}", geometry.log_acc_buffer),
          fmt::format("LOG_BUS_WIDTH={}", log_bus_width),
          fmt::format("MAX_BURST={}", config.max_burst())};
}

std::string isa_macro(const Config& config) {
  return config.core().features.extended ? "ISA=1" : "ISA=0";
}

std::string build_command(const Config& config) {
  std::string command = "vtakit build-rtl";
  if (config.core().features.extended) command += " --set ISA=vtax";
  const Config::Settings defaults = sizes_of(Config());
  for (const std::string& setting : sizes_of(config)) {
    if (std::ranges::find(defaults, setting) == defaults.end()) command += " --set " + setting;
  }
  return command;
}

}  // namespace

Config::Settings macros_of(const Config& config) {
  Config::Settings macros = sizes_of(config);
  macros.push_back(isa_macro(config));
  return macros;
}

std::string library_name(const Config& config) {
  std::string name = fmt::format("lib{}", config.isa());
  for (const std::string& setting : sizes_of(config)) {
    name += '_' + setting.substr(setting.find('=') + 1);
  }
  return name + ".so";
}

const Library& load_library(const std::filesystem::path& file, const Config& config) {
  const std::string name = printable(file.string());
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored) && file == own_library(config)) {
    throw InputError("the RTL is not built for this config. Run: " + build_command(config));
  }
  // Never closed, since Verilator keeps thread-local objects whose destructors lie in it.
  void* handle = dlopen(std::filesystem::absolute(file, ignored).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw InputError("cannot load the RTL: " + printable(dlerror()));
  const auto describe = reinterpret_cast<const Library* (*)()>(dlsym(handle, entry_point));
  if (describe == nullptr || describe()->version != abi_version) {
    throw InputError(fmt::format("{} was not made by this version's vtakit build-rtl", name));
  }

  const Library& library = *describe();
  const std::string built_with = fmt::format(" {} ", library.settings);
  if (built_with.find(fmt::format(" {} ", isa_macro(config))) == std::string::npos) {
    throw InputError(fmt::format("the config has ISA={}, but {} was built for the other core",
                                 config.isa(), name));
  }
  for (const std::string& setting : sizes_of(config)) {
    if (built_with.find(fmt::format(" {} ", setting)) != std::string::npos) continue;
    throw InputError(fmt::format("the config has {}, but {} was built with {}", setting, name,
                                 library.settings));
  }
  return library;
}

}  // namespace vtakit::rtl
