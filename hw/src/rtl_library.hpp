#pragma once

#include <filesystem>
#include <string>

#include "rtl_abi.hpp"
#include "vtakit/hw/rtl_files.hpp"

namespace vtakit::rtl {

/// The name of the file with vtakit's own core for `config`.
std::string library_name(const Config& config);

/// Throws InputError, with the way to build one, unless `file` is a library for `config`.
const Library& load_library(const std::filesystem::path& file, const Config& config);

}  // namespace vtakit::rtl
