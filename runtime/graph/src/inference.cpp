// The longer of the operators' `infer` functions, in the order of operators.hpp.

#include "inference.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "check_limit.hpp"
#include "parallel_axes.hpp"
#include "tensors/axes.hpp"

namespace vtakit {
namespace {

using enum ElementType;

void check_byte_type(ElementType result) {
  if (size_of(result) != 1) throw InputError("its result must be int8 or uint8");
}

void check_index_type(ElementType type) {
  if (type != int32 && type != int64) {
    throw InputError(fmt::format("its indices are {}, but must be int32 or int64", name_of(type)));
  }
}

void check_axis(int64_t axis, const Shape& shape) {
  check_range("the axis", axis, 0, std::ssize(shape) - 1);
}

void check_one_for_each_axis(const char* what, std::size_t count, const Shape& shape) {
  if (count != shape.size()) {
    throw InputError(fmt::format("there are {} {} for {}", count, what, to_string(shape)));
  }
}

void check_nhwc(const Shape& shape) {
  if (shape.size() != 4) {
    throw InputError(fmt::format("its input is {}, not NHWC", to_string(shape)));
  }
}

void check_ratio(float of_scales) {
  if (!std::isfinite(of_scales))
    throw UnsupportedError("the ratio of its scales is beyond float32");
}

void validate_product(const Quantization& a, const Quantization& b, const Quantization& product,
                      const Clamp& clamp) {
  for (const Quantization& each : {a, b, product}) validate(each);
  validate(clamp);
  check_ratio(a.scale * b.scale / product.scale);
}

Inferred selected_from(const Value& input, Inferred result) {
  result.quantization = input.quantization;
  result.selects = true;
  return result;
}

Inferred moved_along(const Axes& axes, const Operands& inputs, Shape shape) {
  return selected_from(inputs[0], inputs.along(axes, std::move(shape), inputs[0].type));
}

/// A side along which the window has one tap and takes every pixel is parallel. A dense layer or a
/// reduction may have its samples there.
Inferred under_window(const ImageShape& input, const Window& window, const ImageShape& output,
                      ElementType type) {
  const auto& [size, stride, dilation, pads] = window;
  Axes mixed;
  if (size.height > 1 || stride.height > 1 || pads.top + pads.bottom > 0) mixed.push_back(1);
  if (size.width > 1 || stride.width > 1 || pads.left + pads.right > 0) mixed.push_back(2);
  Inferred result{.shape = output.shape(), .type = type, .slides_window = true};
  result.parallel_axes.push_back(parallel_except(mixed, input.shape(), result.shape));
  return result;
}

Inferred convolved(const ConvolutionShape& layer, const Value& input, ElementType type) {
  check_same_size(input.shape, layer.input.shape());
  Inferred result = under_window(layer.input, layer.window, layer.output(), type);
  result.parallel_axes[0].strides.back() = 0;  // The channels are summed.
  result.macs = layer.macs();
  return result;
}

/// One operand of a MatMul.
struct Matrices {
  Matrices(const Shape& shape, bool transposed) : stack(shape), is_transposed(transposed) {
    if (shape.size() < 2) throw InputError(fmt::format("{} is no matrix", to_string(shape)));
    rows = shape.rbegin()[transposed ? 0 : 1];
    columns = shape.rbegin()[transposed ? 1 : 0];
    stack.resize(shape.size() - 2);
  }

  /// Given the strides that its rows and columns have in `result`.
  Indexing parallel_axes(const Shape& result, int64_t row_stride, int64_t column_stride) const {
    Shape shape = stack;
    shape.insert(shape.begin(), result.size() - 2 - stack.size(), 1);
    shape.insert(shape.end(), {rows, columns});
    Indexing axes = parallel_except({}, shape, result);
    axes.strides.rbegin()[1] = row_stride;
    axes.strides.rbegin()[0] = column_stride;
    if (is_transposed) {
      std::swap(axes.shape.rbegin()[0], axes.shape.rbegin()[1]);
      std::swap(axes.strides.rbegin()[0], axes.strides.rbegin()[1]);
    }
    return axes;
  }

  Shape stack;
  bool is_transposed;
  int64_t rows = 1;
  int64_t columns = 1;
};

}  // namespace

Inferred infer(const QuantizedConvolution& convolution, const Operands& inputs) {
  const Convolution& layer = convolution.layer;
  validate(layer, convolution.stage);
  inputs.type_among({int8});
  Inferred result = convolved(layer.shape(), inputs[0],
                              std::holds_alternative<RawSums>(convolution.stage) ? int32 : int8);
  // With a bias, a zero point and a scale for each filter.
  result.parameter_bytes = std::ssize(layer.weights.values) + 16 * layer.filters();
  return result;
}

Inferred infer(const Pool& pool, const Operands& inputs) {
  const ElementType type = inputs.type_among({int8, float32});
  check_same_size(inputs[0].shape, pool.input.shape());
  const ImageShape output = pool.window.output(pool.input);
  const Extent size = pool.window.size;
  check_limit("the number of pixels in the window", size.area(), 1,
              pool.kind == Pool::Kind::average ? max_average_taps : max_pool_taps);
  for (const auto side : {&Padding::top, &Padding::bottom, &Padding::left, &Padding::right}) {
    check_range("the padding with zeros", pool.zeros.*side, 0, pool.window.padding.*side);
  }
  const int64_t taps =
      std::min(size.height, pool.input.height) * std::min(size.width, pool.input.width);
  check_limit("the number of values pooled", element_count(output.shape()) * taps, 1,
              max_pooled_values);
  validate(pool.from);
  validate(pool.to);
  validate(pool.clamp);
  const Inferred result = under_window(pool.input, pool.window, output, type);
  return pool.kind == Pool::Kind::max ? selected_from(inputs[0], result) : result;
}

Inferred infer(const Reshape& reshape, const Operands& inputs) {
  check_same_size(inputs[0].shape, reshape.shape);
  Inferred result{reshape.shape, inputs[0].type};
  result.parallel_axes.push_back(all_parallel(reshape.shape));
  return selected_from(inputs[0], std::move(result));
}

Inferred infer(const Concatenate& concatenate, const Operands& inputs) {
  const Value& first = inputs[0];
  const int64_t axis = concatenate.axis;
  check_range("the axis", axis, 0, std::ssize(first.shape) - (concatenate.new_axis ? 0 : 1));
  Inferred result{concatenate.shape_of_part(first.shape), inputs.type_among({first.type})};
  for (std::size_t index = 1; index < inputs.size(); ++index) {
    const Shape& part = inputs[index].shape;
    Shape others = first.shape;
    if (!concatenate.new_axis && part.size() == others.size()) others[axis] = part[axis];
    if (part != others) {
      throw InputError(fmt::format("{} and {} cannot be joined along axis {}",
                                   to_string(first.shape), to_string(part), axis));
    }
    result.shape[axis] += concatenate.shape_of_part(part)[axis];
  }
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    result.parallel_axes.push_back(
        parallel_except({axis}, concatenate.shape_of_part(inputs[index].shape), result.shape));
  }
  return selected_from(first, std::move(result));
}

Inferred infer(const Pad& pad, const Operands& inputs) {
  Shape shape = inputs[0].shape;
  for (const auto& amounts : {pad.before, pad.after}) {
    check_one_for_each_axis("pads", amounts.size(), inputs[0].shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      check_limit("the padding", amounts[axis], 0, max_tensor_elements);
      shape[axis] += amounts[axis];
    }
  }
  const ElementType type = inputs[0].type;
  const double least = size_of(type) > 1 ? INT32_MIN : lowest_of(type);
  const double most = size_of(type) > 1 ? INT32_MAX : least + 255;
  if (type != float32 && std::clamp(std::trunc(pad.value), least, most) != pad.value) {
    throw InputError(fmt::format("{} cannot be padded with {}", name_of(type), pad.value));
  }
  return moved_along({}, inputs, shape);
}

Inferred infer(const Transpose& transpose, const Operands& inputs) {
  const Value& input = inputs[0];
  Inferred result{Indexing::dense(input.shape).transposed(transpose.axes).shape, input.type};
  result.parallel_axes.push_back(Indexing::dense(result.shape).transposed(inverse(transpose.axes)));
  return selected_from(input, std::move(result));
}

Inferred infer(const StridedSlice& slice, const Operands& inputs) {
  check_one_for_each_axis("ranges", slice.ranges.size(), inputs[0].shape);
  Indexing part = Indexing::dense(inputs[0].shape);
  Axes stepped;
  for (int64_t axis = 0; const auto& [first, count, step] : slice.ranges) {
    if (step != 1) stepped.push_back(axis);
    part = part.slice(axis++, first, count, step);
  }
  return moved_along(stepped, inputs, part.shape);
}

Inferred infer(const Repeat& repeat, const Operands& inputs) {
  Shape shape = inputs[0].shape;
  check_one_for_each_axis("multiples", repeat.times.size(), shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    check_limit("a multiple", repeat.times[axis], 1, max_tensor_elements);
    shape[axis] *= repeat.times[axis];
  }
  return moved_along({}, inputs, shape);
}

Inferred infer(const Resize& resize, const Operands& inputs) {
  Shape shape = inputs[0].shape;
  check_nhwc(shape);
  Axes reordered;
  for (const auto& [axis, sources] : {std::pair{1, &resize.rows}, {2, &resize.columns}}) {
    check_limit("the new size", std::ssize(*sources), 1, max_resized_length);
    for (const int64_t source : *sources) check_range("a source", source, 0, shape[axis] - 1);
    shape[axis] = std::ssize(*sources);
    if (std::ranges::adjacent_find(*sources, std::greater_equal()) != sources->end()) {
      reordered.push_back(axis);
    }
  }
  Inferred result = moved_along(reordered, inputs, shape);
  result.parameter_bytes = 8 * (shape[1] + shape[2]);
  return result;
}

Inferred infer(const Lookup& lookup, const Operands& inputs) {
  check_byte_type(lookup.result);
  inputs.type_among({int8, uint8});
  return inputs.elementwise(lookup.result);
}

Inferred infer(const Multiply& multiply, const Operands& inputs) {
  validate_product(multiply.a, multiply.b, multiply.product, multiply.clamp);
  return inputs.elementwise(inputs.type_among({int8}));
}

Inferred infer(const MatMul& mat_mul, const Operands& inputs) {
  validate_product(mat_mul.a, mat_mul.b, mat_mul.product, mat_mul.clamp);
  const ElementType type = inputs.type_among({int8, float32});
  const Matrices a(inputs[0].shape, mat_mul.transposes_a);
  const Matrices b(inputs[1].shape, mat_mul.transposes_b);
  if (a.columns != b.rows) {
    throw InputError(fmt::format("matrices of {}x{} and {}x{} have no product", a.rows, a.columns,
                                 b.rows, b.columns));
  }
  Inferred result{broadcast_shape(a.stack, b.stack), type};
  result.shape.insert(result.shape.end(), {a.rows, b.columns});
  result.parallel_axes.push_back(a.parallel_axes(result.shape, b.columns, 0));
  result.parallel_axes.push_back(b.parallel_axes(result.shape, 0, 1));
  result.macs = element_count(result.shape) * a.columns;
  check_limit("the number of multiplications", result.macs, 1, max_float_macs);
  return result;
}

Inferred infer(const Softmax& softmax, const Operands& inputs) {
  const ElementType type = inputs.type_among({int8, float32});
  if (std::isnan(softmax.factor) || softmax.factor <= 0x1p-26) {
    throw UnsupportedError(
        fmt::format("beta times the input's scale is {}, but must be over 2^-26", softmax.factor));
  }
  return inputs.along({std::ssize(inputs[0].shape) - 1}, inputs[0].shape, type);
}

Inferred infer(const L2Normalize& normalize, const Operands& inputs) {
  const ElementType type = inputs.type_among({int8, float32});
  const Shape& shape = inputs[0].shape;
  validate(normalize.from);
  if (type == int8) {
    // So that the sum of squares fits in 32 bits.
    check_limit("the length of a row", as_image(shape).channels, 1, int64_t{1} << 15);
  }
  return inputs.along({std::ssize(shape) - 1}, shape, type);
}

Inferred infer(const Sum& sum, const Operands& inputs) {
  const ElementType type = inputs.type_among({int8, float32});
  validate(sum.from);
  validate(sum.to);
  Shape shape = inputs[0].shape;
  for (const int64_t axis : sum.axes) {
    check_range("an axis", axis, 0, std::ssize(shape) - 1);
    shape[axis] = 1;
  }
  if (type == int8) {
    check_limit("the number of terms", element_count(inputs[0].shape) / element_count(shape), 1,
                max_pool_taps);
  }
  return inputs.along(sum.axes, shape, type);
}

Inferred infer(const Interpolate& interpolate, const Operands& inputs) {
  const ElementType type = inputs.type_among({int8, float32});
  Shape shape = inputs[0].shape;
  check_nhwc(shape);
  for (const auto& [axis, mixtures] :
       {std::pair{1, &interpolate.rows}, {2, &interpolate.columns}}) {
    check_limit("the new size", std::ssize(*mixtures), 1, max_resized_length);
    for (const auto& [first, second, share] : *mixtures) {
      for (const int64_t source : {first, second})
        check_range("a source", source, 0, shape[axis] - 1);
      if (std::isnan(share) || share < 0 || share > 1) {
        throw InputError(fmt::format("a share is {}, but must be from 0 to 1", share));
      }
      if (const float steps = std::ldexp(share, Interpolate::share_bits);
          type == int8 && steps != std::floor(steps)) {
        throw InputError(fmt::format("a share is {}, but must be a multiple of 1/1024", share));
      }
    }
    shape[axis] = std::ssize(*mixtures);
  }
  validate(interpolate.from);
  validate(interpolate.to);
  check_ratio(interpolate.from.scale / interpolate.to.scale);
  Inferred result = inputs.along({1, 2}, shape, type);
  const bool rescales = type == int8 && interpolate.to.rounding == Rounding::onnx;
  result.quantization = rescales ? interpolate.to : inputs[0].quantization;
  result.parameter_bytes = int64_t{sizeof(Interpolate::Mixture)} * (shape[1] + shape[2]);
  return result;
}

Inferred infer(const Prelu& prelu, const Operands& inputs) {
  validate_product(prelu.from, prelu.slopes, prelu.to, {});
  check_ratio(prelu.from.scale / prelu.to.scale);
  return inputs.elementwise(inputs.type_among({int8, float32}));
}

Inferred infer(const SquaredDifference& difference, const Operands& inputs) {
  for (const Quantization& each : {difference.a, difference.b, difference.square}) validate(each);
  return inputs.elementwise(inputs.type_among({int8}));
}

Inferred infer(const Quantize& quantize, const Operands& inputs) {
  check_byte_type(quantize.result);
  validate(quantize.to, quantize.result);
  inputs.type_among({float32});
  Inferred result = inputs.elementwise(quantize.result);
  result.quantization = quantize.to;
  return result;
}

// No axis is parallel, since the range is that of the whole tensor.
Inferred infer(const DynamicQuantize& quantize, const Operands& inputs) {
  inputs.type_among({float32});
  if (quantize.part == DynamicQuantize::Part::values) return {inputs[0].shape, int8};
  return {Shape{}, quantize.part == DynamicQuantize::Part::scale ? float32 : int32};
}

Inferred infer(Arithmetic kind, const Operands& inputs) {
  switch (kind) {
    case Arithmetic::add:
    case Arithmetic::subtract:
    case Arithmetic::multiply:
      return inputs.elementwise(inputs.type_among({float32, int32, int64}));
    case Arithmetic::divide: return inputs.elementwise(inputs.type_among({float32}));
    case Arithmetic::minimum:
    case Arithmetic::maximum:
    case Arithmetic::lesser:
    case Arithmetic::greater:
      return inputs.elementwise(inputs.type_among({float32, int32, int64, int8}));
  }
  throw InputError("there is no such kind of arithmetic");
}

Inferred infer(const Where& /*where*/, const Operands& inputs) {
  if (inputs[0].type != int8) {
    throw InputError(fmt::format("its condition is {}, but must be int8", name_of(inputs[0].type)));
  }
  if (inputs[1].type != inputs[2].type) {
    throw InputError(fmt::format("it cannot choose between {} and {}", name_of(inputs[1].type),
                                 name_of(inputs[2].type)));
  }
  return inputs.elementwise(inputs[1].type);
}

Inferred infer(const ArgMax& arg_max, const Operands& inputs) {
  check_index_type(arg_max.result);
  Shape shape = inputs[0].shape;
  check_axis(arg_max.axis, shape);
  shape[arg_max.axis] = 1;
  return inputs.along({arg_max.axis}, shape, arg_max.result);
}

Inferred infer(const TopK& top, const Operands& inputs) {
  Shape shape = inputs[0].shape;
  check_axis(top.axis, shape);
  check_range("k", top.count, 1, shape[top.axis]);
  shape[top.axis] = top.count;
  return inputs.along({top.axis}, shape, int64);
}

Inferred infer(const Gather& gather, const Operands& inputs) {
  const Shape& source = inputs[0].shape;
  const Shape& indices = inputs[1].shape;
  check_axis(gather.axis, source);
  check_index_type(inputs[1].type);
  Inferred result{source, inputs[0].type};
  Shape& shape = result.shape;
  shape.insert(shape.erase(shape.begin() + gather.axis), indices.begin(), indices.end());
  element_count(shape);

  Shape with_one_axis = source;
  with_one_axis[gather.axis] = element_count(indices);
  const int64_t slice = Indexing::dense(source).strides[gather.axis];
  result.parallel_axes.push_back(parallel_except({gather.axis}, source, with_one_axis));
  result.parallel_axes.push_back({{element_count(indices)}, {slice}});
  return selected_from(inputs[0], std::move(result));
}

Inferred infer(const GatherElements& gather, const Operands& inputs) {
  const Shape& source = inputs[0].shape;
  const Shape& indices = inputs[1].shape;
  check_axis(gather.axis, source);
  check_index_type(inputs[1].type);
  Shape reach = source;
  reach[gather.axis] = max_tensor_elements;
  if (!std::ranges::equal(indices, reach, std::less_equal())) {
    throw InputError(fmt::format("indices of {} do not fit {} beside axis {}", to_string(indices),
                                 to_string(source), gather.axis));
  }
  Inferred result = moved_along({gather.axis}, inputs, indices);
  reach[gather.axis] = indices[gather.axis];
  result.parallel_axes.push_back({indices, parallel_except({}, reach, indices).strides});
  return result;
}

Inferred infer(const FloatConvolution& layer, const Operands& inputs) {
  validate(layer);
  Inferred result = convolved(layer.shape(), inputs[0], inputs.type_among({float32}));
  result.parameter_bytes = 4 * (std::ssize(layer.weights.values) + std::ssize(layer.bias));
  return result;
}

Inferred infer(const Rescale& rescale, const Operands& inputs) {
  inputs.type_among({int32});
  const Shape& shape = inputs[0].shape;
  validate(rescale, as_image(shape).channels);
  return inputs.along({std::ssize(shape) - 1}, shape, int8);
}

}  // namespace vtakit
