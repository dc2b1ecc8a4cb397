#pragma once

#include "vtakit/runtime/tensor.hpp"

namespace vtakit {

/// Whose results to give, where the frameworks differ.
enum class Rounding : uint8_t {
  /// Real numbers round with ties away from zero, and a rescale rounds twice.
  tflite,
  /// Real numbers round with ties to even, and a rescale rounds once, with ties upwards.
  onnx,
  /// As `tflite`, but a rescale is a product in float64, rounded once with ties away from zero.
  /// A `Multiply` still rounds twice, but works out its scale in float64.
  litert,
};

/// real value = scale * (stored value - zero_point)
struct Quantization {
  float scale = 1;
  int32_t zero_point = 0;
  Rounding rounding = Rounding::tflite;

  /// The nearest value that `type`, int8 or uint8, can store. NaN gives the lowest.
  int32_t quantize(float real, ElementType type = ElementType::int8) const;
  float dequantize(int32_t stored) const {
    return scale * static_cast<float>(int64_t{stored} - zero_point);
  }
  bool operator==(const Quantization&) const = default;
};

/// The bounds of an int8 result, as a fused activation narrows them.
struct Clamp {
  int32_t min = -128;
  int32_t max = 127;
};

/// Throws InputError unless the scale is positive and `type` can store the zero point.
void validate(const Quantization& quantization, ElementType type = ElementType::int8);
void validate(const Clamp& clamp);

}  // namespace vtakit
