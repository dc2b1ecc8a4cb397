#pragma once

// Where the sources of vtakit's own core lie, and the libraries that are built from them.

#include <filesystem>
#include <optional>

#include "vtakit/isa/config.hpp"

namespace vtakit::rtl {

/// The VTA_ macros that shape the RTL, as `KEY=VALUE`. Throws UnsupportedError for a bus that the
/// RTL cannot have.
Config::Settings macros_of(const Config& config);

/// It holds `rtl/`, and `harness/`, which makes a library of any core.
std::filesystem::path source_folder();

/// Where the library for `config` lies if it came with this vtakit.
std::filesystem::path shipped_library(const Config& config);

/// Where `vtakit build-rtl` puts it: in the user's cache, since an installation may be read-only,
/// and in a folder named after the sources, so that no other version takes it. None without a home.
std::optional<std::filesystem::path> cached_library(const Config& config);

/// The one of those that `--backend rtl` runs. It need not exist.
std::filesystem::path own_library(const Config& config);

}  // namespace vtakit::rtl
