#pragma once

// Weights that a lowering makes up for itself.

#include "tile/task_builder.hpp"

namespace vtakit::compiler {

/// `weight_of(entry, n, k)` is what lane n of the sum takes of input k: a lane, or a place in the
/// window.
template <class WeightOf>
ArrayPart add_weights(TaskBuilder& builder, std::string_view what, int64_t entries,
                      WeightOf weight_of) {
  const int64_t block = builder.config().block();
  std::vector<int8_t> weights(entries * block * block);
  for (int64_t i = 0; i < std::ssize(weights); ++i) {
    weights[i] = static_cast<int8_t>(weight_of(i / block / block, i / block % block, i % block));
  }
  return {builder.add_constants(what, MemoryType::wgt, bytes_of(weights)), {.run_length = entries}};
}

inline ArrayPart add_diagonal(TaskBuilder& builder, int value) {
  return add_weights(builder, value > 0 ? "identity" : "negation", 1,
                     [=](int64_t /*entry*/, int64_t n, int64_t k) { return n == k ? value : 0; });
}

}  // namespace vtakit::compiler
