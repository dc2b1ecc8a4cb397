#pragma once

// What a node of a graph can do. Each operator holds all the scales that it needs.

#include <array>
#include <functional>

#include "vtakit/runtime/convolution_layer.hpp"
#include "vtakit/runtime/float_layer.hpp"
#include "vtakit/runtime/tiling.hpp"
#include "vtakit/runtime/view.hpp"

namespace vtakit {

// On the device. An input may have any shape with as many elements as the operator's image.

struct QuantizedConvolution {
  Convolution layer;
  OutputStage stage;
  ForcedTiling tiling;
};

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

/// Of two int8 inputs, which broadcast as NumPy's do.
struct Add {
  Quantization a;
  Quantization b;
  Quantization sum;
  Clamp clamp;
  bool subtracts = false;
};

// These move elements of any type. The first three cost nothing where the device can absorb them.

struct Reshape {
  Shape shape;
};

struct Concatenate {
  int64_t axis = 0;
  /// Whether each input first gets that axis, with the size 1.
  bool new_axis = false;

  Shape shape_of_part(Shape input) const {
    if (new_axis) input.insert(input.begin() + axis, 1);
    return input;
  }
};

struct Pad {
  /// One for each axis.
  std::vector<int64_t> before;
  std::vector<int64_t> after;
  /// As it is stored.
  double value = 0;
};

struct Transpose {
  Axes axes;
};

struct StridedSlice {
  struct Range {
    int64_t first = 0;
    int64_t count = 1;
    int64_t step = 1;
  };
  /// One for each axis.
  std::vector<Range> ranges;
};

/// As numpy.tile.
struct Repeat {
  /// One for each axis.
  std::vector<int64_t> times;
};

inline constexpr int64_t max_resized_length = int64_t{1} << 16;

/// Nearest-neighbour resizing of NHWC data: the source of each row, and of each column.
struct Resize {
  std::vector<int64_t> rows;
  std::vector<int64_t> columns;
};

// On the host, as are FloatConvolution, Clip, and a Rescale of int32 sums with their channels last.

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
};

/// Of two int8 inputs, which broadcast.
struct Multiply {
  Quantization a;
  Quantization b;
  Quantization product;
  Clamp clamp;
};

/// Over the last axis: of float32, or of int8 as TFLite does it, to the scale 1/256 and the zero
/// point -128.
struct Softmax {
  /// For int8, beta times the input's scale.
  double factor = 1;
};

/// From float32 to int8 or uint8.
struct Quantize {
  Quantization to;
  ElementType result = ElementType::int8;
};

/// From any integers to float32.
struct Dequantize {
  Quantization from;
};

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

/// Of two float32 inputs, which broadcast. Two int32 inputs wrap, and cannot be divided; two int8
/// inputs can only be compared.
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

/// Of float32, element by element.
struct Map {
  std::function<float(float)> function;
};

using Operator =
    std::variant<QuantizedConvolution, Pool, Add, Reshape, Concatenate, Pad, Transpose,
                 StridedSlice, Repeat, Resize, Lookup, Multiply, Softmax, Quantize, Dequantize,
                 DynamicQuantize, Arithmetic, Map, FloatConvolution, Clip, Rescale>;

}  // namespace vtakit
