#pragma once

#include <vector>

#include "schema_generated.h"
#include "vtakit/runtime/tensor.hpp"

namespace vtakit::importer::tflite {

/// For each value that a sparse constant of `shape` stores, its place in the dense one.
std::vector<int64_t> dense_places(const Sparsity& sparsity, const Shape& shape);

}  // namespace vtakit::importer::tflite
