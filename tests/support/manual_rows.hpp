#pragma once

#include "vtakit/runtime/model_file.hpp"

namespace vtakit::test {

/// `parse_model`. The test fails if an operator of the file became one that its row in the manual
/// does not name.
Graph parse_as_the_manual_says(const Bytes& file, const ImportOptions& options = {});

}  // namespace vtakit::test
