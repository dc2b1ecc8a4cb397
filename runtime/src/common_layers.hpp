#pragma once

#include "vtakit/runtime/graph.hpp"

namespace vtakit::pairing {

/// A tensor that two models both name.
struct CommonLayer {
  FileTensor reference;
  FileTensor other;
  /// What to call the layer that computes it.
  std::string node;
  std::string op;
  /// The Clip that alone reads it, if any. A quantiser spends no stored values on what that
  /// removes, so those are no error.
  Clip clip;
};

inline bool has_meaning(const Value& value) {
  return value.quantization || value.type == ElementType::float32;
}

/// In the order of the other model's values.
std::vector<CommonLayer> common_layers(const Graph& reference, const Graph& other);

}  // namespace vtakit::pairing
