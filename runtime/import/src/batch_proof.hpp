#pragma once

#include "importer.hpp"

namespace vtakit::importer {

/// Whether `many` gives what `one` gives for each sample, stacked along axis 0 of every output.
/// They are one model, in which axis 0 of the `inputs` at these positions is `samples` and 1.
bool is_batch(const Import& one, const Import& many, std::span<const std::size_t> inputs,
              int64_t samples);

}  // namespace vtakit::importer
