#pragma once

#include <string_view>

#include "vtakit/isa/files.hpp"

namespace vtakit::apps {

/// Call it once the back end `name` is open. The process's libraries are inputs, wherever the
/// loader found them. If the back end is vtakit's own driver library, its variables name outputs
/// too.
void claim_backend_files(std::string_view name, OutputFiles& files);

}  // namespace vtakit::apps
