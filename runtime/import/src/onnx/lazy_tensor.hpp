#pragma once

// A tensor of the model is a view of some storage: it has a shape and a layout (layout.hpp). The
// storage may be no more than a recipe until a reader says whether it wants real values or
// integers. That is how the float operators of a QDQ model become integer ones:
//
//   the model's node              the storage of its result               added to the graph
//   d = DequantizeLinear(x, s)    Dequantized: x, and the scale s         nothing
//   c = Conv(d, int8 weights)     Deferred: a convolution of x itself     nothing
//   r = Relu(c)                   Clamped: c, from 0 up                   nothing
//   y = QuantizeLinear(r, t)      a value of the graph                    CONV_2D to t, LOOKUP
//
// Had a Sigmoid read r, it would have got the convolution's raw sums, scaled in float32, and a
// CLIP. All other fusion, such as that of the LOOKUP into the layer, is left to the graph's passes.

#include <memory>

#include "onnx/graph_builder.hpp"

namespace vtakit::importer::onnx {

struct Storage;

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

/// Real values between two bounds. They may as well be quantised first, and clamped then.
struct Clamped {
  /// Not itself clamped.
  std::shared_ptr<Storage> base;
  Clip bounds;
};

/// An operator that has an integer form, and waits to hear whether its result will be quantised.
struct Deferred {
  /// May decline.
  using AddQuantized = std::function<std::optional<ValueId>(GraphBuilder&, const Quantization&)>;

  std::function<ValueId(GraphBuilder&)> add_real;
  AddQuantized add_quantized;
  /// Of a layer, whose bias a QDQ model may add in a node of its own: gives the same layer with a
  /// real number added for each filter.
  std::function<Deferred(const std::vector<double>&)> with_bias;
  /// The longest chain of deferred operators that it stands on.
  int64_t depth = 0;
  /// Of a product of two tensors: gives `add_quantized` for a positive multiple of it.
  std::function<AddQuantized(float)> quantized_times;
};

/// The elements of one or more tensors, in the order in which the graph holds them, or will.
struct Storage {
  using Form = std::variant<ValueId, Dequantized, DequantizedByChannel, Clamped, Deferred>;

  Form form;
  Shape shape;
  Label label;
  /// What has been added to the graph for it; the integers go by their scale and zero point.
  std::optional<ValueId> value;
  std::map<std::pair<float, int32_t>, ValueId> quantized_values;
  /// Of a multiple of dequantised integers: the same, but for its last bit. That will do for a sum
  /// of products, but not for a table.
  std::optional<Dequantized> nearly;
};

struct LazyTensor {
  DataType type = DataType::float32;
  Shape shape;
  Layout layout;
  /// Null for a tensor without elements.
  std::shared_ptr<Storage> storage;
  bool is_constant = false;
  /// Of integers, where it is known.
  std::optional<Quantization> quantization;

  std::size_t rank() const { return shape.size(); }
  template <class Form>
  const Form* as() const {
    return std::get_if<Form>(&storage->form);
  }
  /// The same view of other elements, such as a function of its own.
  LazyTensor with_storage(DataType new_type, Storage::Form form, Label label) const;
};

/// The tensor whose transpose by `axes` is a value of the shape `stored`.
LazyTensor lazy_tensor(DataType type, const Shape& stored, const Axes& axes, Storage::Form form,
                       Label label);
LazyTensor constant_tensor(GraphBuilder& builder, DataType type, AnyTensor elements);

LazyTensor reshaped(LazyTensor tensor, Shape shape);
LazyTensor transposed(GraphBuilder& builder, LazyTensor tensor, const Axes& axes);
/// These three take a float tensor.
LazyTensor mapped(GraphBuilder& builder, const LazyTensor& tensor,
                  std::function<float(float)> function, Label label);
LazyTensor clamped(const LazyTensor& tensor, const Clip& bounds, Label label);
/// The result is int8.
LazyTensor quantized(GraphBuilder& builder, const LazyTensor& tensor, const Quantization& to,
                     Label label);
/// The int8 tensor that `tensor` was dequantised from, with its quantisation, if there is one.
std::optional<LazyTensor> integers_of(const GraphBuilder& builder, const LazyTensor& tensor);
/// The same for an operand of a convolution or a matrix product: see `Storage::nearly`.
std::optional<LazyTensor> factor_integers_of(const GraphBuilder& builder, const LazyTensor& tensor);

/// The order of axes in which it is stored: a transpose that costs nothing, if there is one.
Axes stored_axes(const LazyTensor& tensor);
/// Adds to the graph what it takes to have the elements, wherever they lie.
ValueId value_of(GraphBuilder& builder, Storage& storage);
/// The same for the tensor's transpose by `axes`, with each element in its place.
ValueId value_of(GraphBuilder& builder, const LazyTensor& tensor, const Axes& axes);
/// The value that stands for it, as real or as quantised numbers, if the graph has one.
std::optional<ValueId> value_so_far(const LazyTensor& tensor);
/// Throws UnsupportedError unless it is a constant.
AnyTensor constant_elements(GraphBuilder& builder, const LazyTensor& tensor);

}  // namespace vtakit::importer::onnx
