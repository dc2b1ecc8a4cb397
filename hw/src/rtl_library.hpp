#pragma once

#include <filesystem>

#include "rtl_abi.hpp"
#include "vtakit/isa/config.hpp"

namespace vtakit::rtl {

/// The VTA_ macros that shape the RTL, as `KEY=VALUE`. Throws UnsupportedError for a bus that the
/// RTL cannot have.
Config::Settings macros_of(const Config& config);

/// Where the library of vtakit's own core lies, once it is built for `config`.
std::filesystem::path own_library(const Config& config);

/// Throws InputError, with the way to build one, unless `file` is a library for `config`.
const Library& load_library(const std::filesystem::path& file, const Config& config);

}  // namespace vtakit::rtl
