#pragma once

#include <cmath>

#include "vtakit/runtime/operators.hpp"

namespace vtakit {

/// These two are NaN if either operand is.
template <class T>
T minimum_of(T a, T b) {
  return b < a || std::isnan(b) ? b : a;
}
template <class T>
T maximum_of(T a, T b) {
  return b > a || std::isnan(b) ? b : a;
}

/// Calls `action` with the function of two `T` that `kind` stands for.
template <class T, class Action>
auto with_function(Arithmetic kind, Action action) {
  switch (kind) {
    case Arithmetic::add: return action([](T a, T b) { return a + b; });
    case Arithmetic::subtract: return action([](T a, T b) { return a - b; });
    case Arithmetic::multiply: return action([](T a, T b) { return a * b; });
    case Arithmetic::divide: return action([](T a, T b) { return a / b; });
    case Arithmetic::minimum: return action([](T a, T b) { return minimum_of(a, b); });
    case Arithmetic::maximum: return action([](T a, T b) { return maximum_of(a, b); });
    case Arithmetic::lesser: return action([](T a, T b) { return a < b ? a : b; });
    case Arithmetic::greater: return action([](T a, T b) { return a > b ? a : b; });
  }
  throw InternalError("a graph let an unknown kind of arithmetic through");
}

}  // namespace vtakit
