#include "vtakit/runtime/quantization.hpp"

#include <cmath>

#include <fmt/format.h>

#include "vtakit/base/range_check.hpp"

namespace vtakit {

int32_t Quantization::quantize(float real, ElementType type) const {
  const float steps = real / scale;
  const float stored = (rounding == Rounding::onnx ? std::nearbyint(steps) : std::round(steps)) +
                       static_cast<float>(zero_point);
  const auto least = static_cast<float>(lowest_of(type));
  return static_cast<int32_t>(std::fmin(std::fmax(stored, least), least + 255));
}

void validate(const Quantization& quantization, ElementType type) {
  if (!std::isfinite(quantization.scale) || quantization.scale <= 0) {
    throw InputError(fmt::format("the scale is {}, but must be positive", quantization.scale));
  }
  if (size_of(type) == 1) {
    check_range("the zero point", quantization.zero_point, lowest_of(type), lowest_of(type) + 255);
  }
}

void validate(const Clamp& clamp) {
  check_range("the lower bound", clamp.min, -128, 127);
  check_range("the upper bound", clamp.max, clamp.min, 127);
}

}  // namespace vtakit
