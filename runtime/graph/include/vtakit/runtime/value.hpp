#pragma once

#include <optional>
#include <string>

#include "vtakit/runtime/quantization.hpp"

namespace vtakit {

/// An index into `Graph::values`.
using ValueId = std::size_t;

/// What a model makes of axis 0 of an input.
enum class FirstAxis : uint8_t {
  /// It fixes the size. A longer array holds several samples.
  fixed,
  /// It leaves the size free, and treats each index alike and apart. The graph is that of one.
  batch,
  /// It leaves the size free, but the axis is no batch. The graph is right for its own size only.
  sized,
};

/// A tensor that flows between operators.
struct Value {
  std::string name;
  Shape shape;
  ElementType type = ElementType::int8;
  /// What the stored values mean, for whoever feeds or reads the graph. Operators have their own.
  std::optional<Quantization> quantization;
  std::optional<AnyTensor> constant;
  /// Of an input.
  FirstAxis first_axis = FirstAxis::fixed;
  /// Of a batch: the length up to which it was shown to be one. The model may end it at x[:1000].
  /// For a longer array, load the model again with that array's shape.
  std::optional<int64_t> proved_rows;
  /// Of an input or an output: what a TFLite signature calls it.
  std::string signature_name;
};

}  // namespace vtakit
