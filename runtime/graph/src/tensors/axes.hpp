#pragma once

// Orders of axes.

#include <numeric>

#include "vtakit/runtime/view.hpp"

namespace vtakit {

/// Every axis in its place.
inline Axes same_axes(std::size_t rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// The order that undoes a transpose by `axes`.
inline Axes inverse(const Axes& axes) {
  Axes result(axes.size());
  for (int64_t position = 0; const int64_t axis : axes) result[axis] = position++;
  return result;
}

/// What is given for each axis, after a transpose by `axes`.
template <class T>
std::vector<T> permuted(const std::vector<T>& values, const Axes& axes) {
  std::vector<T> result;
  result.reserve(axes.size());
  for (const int64_t axis : axes) result.push_back(values[axis]);
  return result;
}

}  // namespace vtakit
