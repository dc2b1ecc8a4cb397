#pragma once

// The files of a back end, which no option names as an input or an output.

#include <string_view>

#include "vtakit/base/files.hpp"

namespace vtakit::apps {

/// If `backend` is vtakit's own driver library, its variables name files. Call it before that
/// opens.
void claim_driver_variables(std::string_view backend, OutputFiles& files);

/// The program and its libraries, wherever the loader found them. Call it once the back end is
/// open.
void protect_loaded_code(OutputFiles& files);

}  // namespace vtakit::apps
