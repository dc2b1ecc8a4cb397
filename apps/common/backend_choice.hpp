#pragma once

#include "vtakit/hw/rtl.hpp"

namespace vtakit::apps {

/// If `name` is `rtl` or `rtl:LIBRARY`, `options` with that library.
inline std::optional<RtlOptions> rtl_named(std::string_view name, RtlOptions options = {}) {
  constexpr std::string_view prefix = "rtl:";
  if (name.starts_with(prefix) && name != prefix) options.library = name.substr(prefix.size());
  return name == "rtl" || options.library ? std::optional(std::move(options)) : std::nullopt;
}

/// Throws InputError unless `name` is one that `--backend` takes.
inline void check_backend_name(std::string_view name) {
  constexpr std::string_view driver = "driver:";
  if (name == "model" || name == "timing" || name == "fast" || rtl_named(name) ||
      (name.starts_with(driver) && name != driver))
    return;
  throw InputError("unknown back end " + printable(name) +
                   "; choose model, timing, fast, rtl[:LIBRARY] or driver:LIBRARY");
}

inline std::unique_ptr<Backend> backend_named(std::string_view name, const Config& config,
                                              const RtlOptions& options = {}) {
  check_backend_name(name);
  const auto rtl = rtl_named(name, options);
  return rtl ? make_rtl_backend(config, *rtl) : make_backend(name, config);
}

}  // namespace vtakit::apps
