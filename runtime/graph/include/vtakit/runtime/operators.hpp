#pragma once

// What a node of a graph can do. Each operator holds all the scales that it needs, and is followed
// by its traits and by `infer`, which checks it against its inputs (see traits.hpp). A short
// `infer` is written here, and a long one in src/inference.cpp.

#include <array>
#include <functional>

#include "vtakit/runtime/convolution_layer.hpp"
#include "vtakit/runtime/float_layer.hpp"
#include "vtakit/runtime/tiling.hpp"
#include "vtakit/runtime/traits.hpp"

namespace vtakit {

// On the device. An input may have any shape with as many elements as the operator's image.

struct QuantizedConvolution {
  Convolution layer;
  OutputStage stage;
  ForcedTiling tiling;
};
template <>
inline constexpr Traits traits<QuantizedConvolution>{
    "CONV_2D", 1, Runs::on_device, "a convolution or a dense layer of int8, with its output stage"};
Inferred infer(const QuantizedConvolution& convolution, const Operands& inputs);

inline constexpr int64_t max_pool_taps = int64_t{1} << 23;
inline constexpr int64_t max_pooled_values = int64_t{1} << 36;
inline constexpr int64_t max_average_taps = 4'000'000;

/// Of int8 on the device, or of float32 on the host.
struct Pool {
  enum class Kind : uint8_t {
    /// The largest stored value.
    max,
    /// The average of the stored values, with ties away from zero: TFLite's AVERAGE_POOL_2D.
    average,
    /// The average of the real values, quantised as `to` says: TFLite's MEAN, and ONNX's pools.
    mean,
  };

  Kind kind = Kind::max;
  ImageShape input;
  Window window;
  /// The inner part of the window's padding that holds real zeros. The rest holds no values at all.
  Padding zeros;
  Quantization from;
  Quantization to;
  Clamp clamp;
  /// Of a float maximum: whether NaN and -infinity count as in NumPy. Otherwise they are passed
  /// over.
  bool keeps_nan = false;

  /// The mean over each whole image.
  static Pool global_mean(const ImageShape& input, Quantization from, Quantization to) {
    return {Kind::mean, input, {.size = {input.height, input.width}}, {}, from, to};
  }
};
template <>
inline constexpr Traits traits<Pool>{"POOL", 1, Runs::on_device,
                                     "the maximum or the average under a window"};
Inferred infer(const Pool& pool, const Operands& inputs);

/// Of two int8 inputs, which broadcast as NumPy's do.
struct Add {
  Quantization a;
  Quantization b;
  Quantization sum;
  Clamp clamp;
  bool subtracts = false;
};
template <>
inline constexpr Traits traits<Add>{"ADD", 2, Runs::on_device,
                                    "the sum or the difference of int8, rescaled"};
inline Inferred infer(const Add& add, const Operands& inputs) {
  for (const Quantization& each : {add.a, add.b, add.sum}) validate(each);
  validate(add.clamp);
  return inputs.elementwise(inputs.type_among({ElementType::int8}));
}

/// Of two int8 inputs, which broadcast.
struct Multiply {
  Quantization a;
  Quantization b;
  Quantization product;
  Clamp clamp;
};
template <>
inline constexpr Traits traits<Multiply>{"MUL", 2, Runs::on_device,
                                         "the product of int8, rescaled"};
Inferred infer(const Multiply& multiply, const Operands& inputs);

/// Any function from int8 or uint8 to int8 or uint8.
struct Lookup {
  /// Indexed by the input's byte.
  std::array<uint8_t, 256> table{};
  ElementType result = ElementType::int8;

  /// From stored value to stored value, saturated.
  static Lookup of_stored(const std::function<int64_t(int32_t)>& function,
                          ElementType input = ElementType::int8,
                          ElementType result = ElementType::int8);
  /// Dequantises int8, applies `function`, and quantises to int8.
  static Lookup of_real(const std::function<float(float)>& function, Quantization from,
                        Quantization to);

  Lookup followed_by(const Lookup& next) const;
};
template <>
inline constexpr Traits traits<Lookup>{"LOOKUP", 1, Runs::on_device,
                                       "any function of a byte, from a table"};
Inferred infer(const Lookup& lookup, const Operands& inputs);

// These move elements of any type. The first three cost nothing where the device can absorb them.

struct Reshape {
  Shape shape;
};
template <>
inline constexpr Traits traits<Reshape>{"RESHAPE", 1, Runs::on_device,
                                        "the same elements in another shape"};
Inferred infer(const Reshape& reshape, const Operands& inputs);

struct Concatenate {
  int64_t axis = 0;
  /// Whether each input first gets that axis, with the size 1.
  bool new_axis = false;

  Shape shape_of_part(Shape input) const {
    if (new_axis) input.insert(input.begin() + axis, 1);
    return input;
  }
};
template <>
inline constexpr Traits traits<Concatenate>{"CONCATENATION", any_number, Runs::on_device,
                                            "tensors joined along an axis"};
Inferred infer(const Concatenate& concatenate, const Operands& inputs);

struct Pad {
  /// One for each axis.
  std::vector<int64_t> before;
  std::vector<int64_t> after;
  /// As it is stored.
  double value = 0;
};
template <>
inline constexpr Traits traits<Pad>{"PAD", 1, Runs::on_device, "a tensor within a constant border"};
Inferred infer(const Pad& pad, const Operands& inputs);

struct Transpose {
  Axes axes;
};
template <>
inline constexpr Traits traits<Transpose>{"TRANSPOSE", 1, Runs::on_device,
                                          "the axes in another order"};
Inferred infer(const Transpose& transpose, const Operands& inputs);

struct StridedSlice {
  struct Range {
    int64_t first = 0;
    int64_t count = 1;
    int64_t step = 1;
  };
  /// One for each axis.
  std::vector<Range> ranges;
};
template <>
inline constexpr Traits traits<StridedSlice>{"STRIDED_SLICE", 1, Runs::on_device,
                                             "evenly spaced indices of each axis"};
Inferred infer(const StridedSlice& slice, const Operands& inputs);

/// As numpy.tile.
struct Repeat {
  /// One for each axis.
  std::vector<int64_t> times;
};
template <>
inline constexpr Traits traits<Repeat>{"TILE", 1, Runs::on_device,
                                       "a tensor repeated along its axes"};
Inferred infer(const Repeat& repeat, const Operands& inputs);

inline constexpr int64_t max_resized_length = int64_t{1} << 16;

/// Nearest-neighbour resizing of NHWC data: the source of each row, and of each column.
struct Resize {
  std::vector<int64_t> rows;
  std::vector<int64_t> columns;
};
template <>
inline constexpr Traits traits<Resize>{"RESIZE", 1, Runs::on_device,
                                       "an image from its nearest pixels"};
Inferred infer(const Resize& resize, const Operands& inputs);

// The device has these only for int8.

/// The products of the matrices in the last two axes of two inputs, whose other axes broadcast.
/// Both are float32, or both int8. Constant weights are better off in a convolution.
///
/// For int8 it is the sums of (a - its zero point) * (b - its zero point), in 32 bits, times
/// a.scale * b.scale / product.scale. It rounds once if `product.rounding` is ONNX's, and otherwise
/// twice.
struct MatMul {
  /// Whether an input has its last two axes the other way round.
  bool transposes_a = false;
  bool transposes_b = false;
  Quantization a;
  Quantization b;
  Quantization product;
  Clamp clamp;
};
template <>
inline constexpr Traits traits<MatMul>{"MATMUL", 2, Runs::on_device,
                                       "the matrix product of two tensors, of float32 or of int8"};
Inferred infer(const MatMul& mat_mul, const Operands& inputs);

/// Over the last axis: of float32, or of int8 as TFLite does it, to the scale 1/256 and the zero
/// point -128.
struct Softmax {
  /// For int8, beta times the input's scale.
  double factor = 1;
};
template <>
inline constexpr Traits traits<Softmax>{"SOFTMAX", 1, Runs::on_device,
                                        "the softmax along the last axis"};
Inferred infer(const Softmax& softmax, const Operands& inputs);

/// Over the last axis: of float32, or of int8 as TFLite does it, to the scale 1/16 and the zero
/// point 127.
struct LogSoftmax {
  /// Of an int8 input.
  double scale = 1;
};
template <>
inline constexpr Traits traits<LogSoftmax>{"LOG_SOFTMAX", 1, Runs::on_host,
                                           "the logarithm of the softmax along the last axis"};
inline Inferred infer(const LogSoftmax& log_softmax, const Operands& inputs) {
  return infer(Softmax{log_softmax.scale}, inputs);
}

/// Over the last axis: of float32, where a length counts as at least 1e-6, or of int8 as TFLite
/// does it, to the scale 1/128 and the zero point 0.
struct L2Normalize {
  Quantization from;
};
template <>
inline constexpr Traits traits<L2Normalize>{"L2_NORMALIZE", 1, Runs::on_host,
                                            "each row of the last axis over its length"};
Inferred infer(const L2Normalize& normalize, const Operands& inputs);

/// (x - mean) / sqrt(variance + epsilon), over the last axis of float32: a layer normalisation
/// before its gains and offsets.
struct Standardize {
  float epsilon = 0;
};
template <>
inline constexpr Traits traits<Standardize>{
    "STANDARDIZE", 1, Runs::on_host,
    "each row of the last axis with the mean 0 and the variance 1"};
inline Inferred infer(const Standardize& /*standardize*/, const Operands& inputs) {
  const Shape& shape = inputs[0].shape;
  return inputs.along({std::ssize(shape) - 1}, shape, inputs.type_among({ElementType::float32}));
}

/// Of float32, or of int8 as TFLite does it. The axes stay, with the size 1.
struct Sum {
  Axes axes;
  Quantization from;
  Quantization to;
};
template <>
inline constexpr Traits traits<Sum>{"SUM", 1, Runs::on_host, "the sum along some axes"};
Inferred infer(const Sum& sum, const Operands& inputs);

/// Bilinear resizing of NHWC data, of float32 or int8. Stored integers are mixed exactly. If
/// `to.rounding` is ONNX's, the mixture is then rescaled with one rounding. Otherwise it keeps its
/// scale, and is rounded with ties away from zero.
struct Interpolate {
  /// For int8, a share is a multiple of 2^-10.
  static constexpr int share_bits = 10;

  /// A row or a column of the result, as a mixture of two of the input's.
  struct Mixture {
    int64_t first = 0;
    int64_t second = 0;
    /// Of the second, from 0 to 1.
    float share = 0;
  };
  std::vector<Mixture> rows;
  std::vector<Mixture> columns;
  Quantization from;
  Quantization to;
};
template <>
inline constexpr Traits traits<Interpolate>{"INTERPOLATE", 1, Runs::on_device,
                                            "an image from the four pixels around each place"};
Inferred infer(const Interpolate& interpolate, const Operands& inputs);

/// The first input, times the second where it is negative. They broadcast, and are both float32, or
/// both int8 with TFLite's arithmetic.
struct Prelu {
  Quantization from;
  Quantization slopes;
  Quantization to;
};
template <>
inline constexpr Traits traits<Prelu>{"PRELU", 2, Runs::on_device,
                                      "a tensor whose negative elements are multiplied by slopes"};
Inferred infer(const Prelu& prelu, const Operands& inputs);

/// Of two int8 inputs, which broadcast, with TFLite's arithmetic.
struct SquaredDifference {
  Quantization a;
  Quantization b;
  Quantization square;
};
template <>
inline constexpr Traits traits<SquaredDifference>{"SQUARED_DIFFERENCE", 2, Runs::on_device,
                                                  "the square of a difference of int8, rescaled"};
Inferred infer(const SquaredDifference& difference, const Operands& inputs);

/// From float32 to int8 or uint8.
struct Quantize {
  Quantization to;
  ElementType result = ElementType::int8;
};
template <>
inline constexpr Traits traits<Quantize>{"QUANTIZE", 1, Runs::on_host, "float32 as int8 or uint8"};
Inferred infer(const Quantize& quantize, const Operands& inputs);

/// From int8, uint8 or int32 to float32.
struct Dequantize {
  Quantization from;
};
template <>
inline constexpr Traits traits<Dequantize>{"DEQUANTIZE", 1, Runs::on_host, "integers as float32"};
inline Inferred infer(const Dequantize& dequantize, const Operands& inputs) {
  using enum ElementType;
  validate(dequantize.from, inputs.type_among({int8, uint8, int32}));
  return inputs.elementwise(float32);
}

/// Quantises float32 to int8 over its own range and 0, as ONNX's DynamicQuantizeLinear does to
/// uint8. A node gives one of the three results.
struct DynamicQuantize {
  enum class Part : uint8_t {
    values,
    /// A float32 scalar.
    scale,
    /// An int32 scalar.
    zero_point,
  };

  Part part = Part::values;
};
template <>
inline constexpr Traits traits<DynamicQuantize>{"DYNAMIC_QUANTIZE", 1, Runs::on_host,
                                                "float32 as int8, over the tensor's own range"};
Inferred infer(const DynamicQuantize& quantize, const Operands& inputs);

/// Of two float32 inputs, which broadcast. Two of int32 or int64 wrap, and cannot be divided; two
/// of int8 can only be compared.
enum class Arithmetic : uint8_t {
  add,
  subtract,
  multiply,
  divide,
  /// NaN if either input is, as in ONNX.
  minimum,
  maximum,
  /// The second input if either is NaN, as in TFLite.
  lesser,
  greater,
};
template <>
inline constexpr Traits traits<Arithmetic>{
    "ARITHMETIC", 2, Runs::on_host,
    "a sum, difference, product, quotient, minimum or maximum, without scales"};
Inferred infer(Arithmetic kind, const Operands& inputs);

/// Of float32, element by element.
struct Map {
  std::function<float(float)> function;
};
template <>
inline constexpr Traits traits<Map>{"MAP", 1, Runs::on_host, "any function of a float32"};
inline Inferred infer(const Map& map, const Operands& inputs) {
  if (!map.function) throw InputError("it has no function");
  return inputs.elementwise(inputs.type_among({ElementType::float32}));
}

/// The stored numbers in another type, without scales. An integer wraps. A float is truncated and
/// saturates, and NaN gives 0.
struct Cast {
  ElementType result = ElementType::float32;
};
template <>
inline constexpr Traits traits<Cast>{"CAST", 1, Runs::on_host, "the same numbers in another type"};
inline Inferred infer(const Cast& cast, const Operands& inputs) {
  return inputs.elementwise(cast.result);
}

// Conditions. A truth value is an int8 that is 0 or 1.

/// Whether it holds between the stored values of two inputs of any one type, which broadcast.
enum class Relation : uint8_t { equal, less, less_or_equal };
template <>
inline constexpr Traits traits<Relation>{"COMPARE", 2, Runs::on_host,
                                         "whether one element equals another, or is less"};
inline Inferred infer(Relation /*relation*/, const Operands& inputs) {
  inputs.type_among({inputs[0].type});
  return inputs.elementwise(ElementType::int8);
}

/// The second input where the first is true, and elsewhere the third. All three broadcast.
struct Where {};
template <>
inline constexpr Traits traits<Where>{"WHERE", 3, Runs::on_host,
                                      "the elements of one tensor or another, by a condition"};
Inferred infer(const Where& where, const Operands& inputs);

// Indices, of int32 or int64. The tensors that they point into have any type.

/// The index of the largest stored value along an axis, which stays, with the size 1.
struct ArgMax {
  int64_t axis = 0;
  ElementType result = ElementType::int64;
  bool seeks_smallest = false;
  /// Of equal values. By default the first counts.
  bool takes_last = false;
};
template <>
inline constexpr Traits traits<ArgMax>{"ARG_MAX", 1, Runs::on_host,
                                       "the index of the largest or the smallest along an axis"};
Inferred infer(const ArgMax& arg_max, const Operands& inputs);

/// The int64 indices of the `count` largest stored values along an axis, the largest first. Equal
/// values keep their order, and NaN is larger than any. A `GatherElements` gives the values.
struct TopK {
  int64_t axis = 0;
  int64_t count = 1;
  bool seeks_smallest = false;
};
template <>
inline constexpr Traits traits<TopK>{"TOP_K", 1, Runs::on_host,
                                     "the indices of the k largest or smallest along an axis"};
Inferred infer(const TopK& top, const Operands& inputs);

/// As numpy.take: the axes of the second input, the indices, stand in for one axis of the first.
/// An index beyond that axis ends the run with an InputError.
struct Gather {
  int64_t axis = 0;
  /// Whether a negative index counts from the end, as in ONNX. TFLite refuses it.
  bool counts_from_end = false;
};
template <>
inline constexpr Traits traits<Gather>{"GATHER", 2, Runs::on_host,
                                       "the slices of a tensor at computed indices"};
Inferred infer(const Gather& gather, const Operands& inputs);

/// For each index of the second input, the element of the first that has this index on `axis`, and
/// the index's own place on the other axes. Indices are as for ONNX's `Gather`.
struct GatherElements {
  int64_t axis = 0;
};
template <>
inline constexpr Traits traits<GatherElements>{"GATHER_ELEMENTS", 2, Runs::on_host,
                                               "one element for each index, along an axis"};
Inferred infer(const GatherElements& gather, const Operands& inputs);

// These two are in float_layer.hpp.

template <>
inline constexpr Traits traits<FloatConvolution>{"FLOAT_CONV_2D", 1, Runs::on_host,
                                                 "a convolution or a dense layer of float32"};
Inferred infer(const FloatConvolution& layer, const Operands& inputs);

template <>
inline constexpr Traits traits<Clip>{"CLIP", 1, Runs::on_host, "float32 between two bounds"};
inline Inferred infer(const Clip& clip, const Operands& inputs) {
  validate(clip);
  return inputs.elementwise(inputs.type_among({ElementType::float32}));
}

// A convolution's output stage (convolution_layer.hpp) by itself, on sums with their channels last.

template <>
inline constexpr Traits traits<Rescale>{"RESCALE", 1, Runs::on_device,
                                        "a convolution's int32 sums as int8"};
Inferred infer(const Rescale& rescale, const Operands& inputs);

using Operator =
    std::variant<QuantizedConvolution, Pool, Add, Reshape, Concatenate, Pad, Transpose,
                 StridedSlice, Repeat, Resize, Lookup, Multiply, Softmax, Quantize, Dequantize,
                 DynamicQuantize, Arithmetic, Map, FloatConvolution, Clip, Rescale, MatMul,
                 LogSoftmax, L2Normalize, Standardize, Sum, Interpolate, Prelu, SquaredDifference,
                 Cast, Relation, Where, ArgMax, TopK, Gather, GatherElements>;

const Traits& traits_of(const Operator& operation);

}  // namespace vtakit
