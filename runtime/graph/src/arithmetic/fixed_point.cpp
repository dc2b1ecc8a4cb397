#include "arithmetic/fixed_point.hpp"

#include <algorithm>
#include <cmath>

namespace vtakit {

Multiplier Multiplier::from(double scale, Rounding rounding) {
  Multiplier multiplier{.rounding = rounding};
  multiplier.mantissa = std::llround(std::ldexp(std::frexp(scale, &multiplier.exponent), 31));
  if (multiplier.mantissa > int32_max) {
    multiplier.mantissa /= 2;
    ++multiplier.exponent;
  }
  if (rounding == Rounding::litert) {
    multiplier.residue =
        std::ldexp(scale, 31 - multiplier.exponent) - static_cast<double>(multiplier.mantissa);
  }
  return multiplier.exponent < -31 ? Multiplier{.rounding = rounding} : multiplier;
}

}  // namespace vtakit
