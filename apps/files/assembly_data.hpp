#pragma once

#include <filesystem>
#include <vector>

#include "vtakit/base/support.hpp"

namespace vtakit::apps {

/// The values of a .npy file that assembly text names.
std::vector<int64_t> whole_numbers_in(const std::filesystem::path& file);

}  // namespace vtakit::apps
