#pragma once

// The tensors of a model, as ONNX sees them. Nothing is added to the graph for one until a reader
// says in which order it wants the elements, and whether as real or as quantised values. So
// transposes cancel, and a float operator between DequantizeLinear and QuantizeLinear becomes one
// integer operator.

#include <memory>

#include "onnx/draft.hpp"

namespace vtakit::onnx {

struct Source;

/// The real values of integers.
struct Dequantized {
  ValueId stored = 0;
  Quantization quantization;
};

/// The real values of a constant with a quantisation for each index of one axis.
struct DequantizedByChannel {
  ValueId stored = 0;
  std::vector<Quantization> channels;
  /// Of that axis, in the stored value.
  int64_t stride = 1;
};

/// A function of each element.
struct Curve {
  std::function<float(float)> function;
  /// If so, it may as well be applied after quantising.
  bool only_clamps = false;
  /// The operators that it is made of.
  int64_t length = 1;
};

struct Curved {
  /// Not itself curved.
  std::shared_ptr<Source> base;
  Curve curve;
};

/// An operator that waits to hear how its result is wanted.
struct Deferred {
  std::function<ValueId(Draft&)> real;
  /// May decline.
  std::function<std::optional<ValueId>(Draft&, const Quantization&)> quantized;
  /// If set, gives the same operator with a number added to each index of the last stored axis.
  std::function<Deferred(const std::vector<double>&)> with_bias;
  /// Likewise, with each multiplied by a number.
  std::function<Deferred(const std::vector<double>&)> with_gain;
  /// The longest chain of deferred operators that it stands on.
  int64_t depth = 0;
};

/// The elements of one or more tensors, in the order in which the graph holds them.
struct Source {
  using Form = std::variant<ValueId, Dequantized, DequantizedByChannel, Curved, Deferred>;

  Form form;
  Shape shape;
  Label label;
  /// What has been added to the graph for it.
  std::optional<ValueId> value;
  std::map<std::pair<float, int32_t>, ValueId> quantized_values;
};

struct Flow {
  DataType type = DataType::float32;
  Shape shape;
  Order order;
  /// Null for a tensor without elements.
  std::shared_ptr<Source> source;
  bool is_constant = false;
  /// Of integers, where it is known.
  std::optional<Quantization> meaning;

  std::size_t rank() const { return shape.size(); }
  template <class Form>
  const Form* as() const {
    return std::get_if<Form>(&source->form);
  }
  /// The same elements of another source.
  Flow with(DataType new_type, Source::Form form, Label label) const;
};

/// The tensor whose transpose by `axes` is a value of the shape `stored`.
Flow flow_of(DataType type, const Shape& stored, const Axes& axes, Source::Form form, Label label);
Flow constant_flow(Draft& draft, DataType type, AnyTensor tensor);

Flow reshaped(Flow flow, Shape shape);
Flow transposed(Draft& draft, Flow flow, const Axes& axes);
Flow curved(Draft& draft, const Flow& flow, const Curve& curve, Label label);
/// `kind` of two functions of the same elements as one function, if that is what `a` and `b` are.
std::optional<Flow> joined_curves(const Flow& a, const Flow& b,
                                  const std::function<float(float, float)>& kind, Label label);
/// The integers of a float tensor, as int8.
Flow quantized(Draft& draft, const Flow& flow, const Quantization& to, Label label);
/// The int8 tensor that `flow` was dequantised from, with its meaning, if there is one.
std::optional<Flow> integers_of(const Draft& draft, const Flow& flow);

/// A transpose that costs nothing, if there is one.
Axes natural_axes(const Flow& flow);
/// The value that the source holds.
ValueId value_of(Draft& draft, Source& source);
/// The tensor's transpose by `axes`.
ValueId value_of(Draft& draft, const Flow& flow, const Axes& axes);
/// For a tensor with several readers: a float layer takes in none of them, lest it run for each.
void compute_once(const Flow& flow);
/// The value that stands for it, as real or as quantised numbers, if the graph has one.
std::optional<ValueId> value_so_far(const Flow& flow);
/// Throws InputError unless it is a constant.
AnyTensor tensor_of(Draft& draft, const Flow& flow);

}  // namespace vtakit::onnx
