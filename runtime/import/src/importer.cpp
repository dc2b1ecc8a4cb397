#include "importer.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "check_limit.hpp"
#include "vtakit/base/range_check.hpp"

namespace vtakit::importer {

void check_declared(const Shape& declared, const Shape& found) {
  const auto agrees = [](int64_t wanted, int64_t size) {
    return wanted == free_axis || wanted == size;
  };
  if (std::ranges::equal(declared, found, agrees)) return;
  std::vector<std::string> sizes;
  sizes.reserve(declared.size());
  for (const int64_t size : declared) {
    sizes.push_back(size == free_axis ? "?" : std::to_string(size));
  }
  throw InputError(
      fmt::format("it is declared {}, but would be {}", fmt::join(sizes, "x"), to_string(found)));
}

int64_t absolute_axis(int64_t axis, std::size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  check_range("the axis", axis, -count, count - 1);
  return axis < 0 ? axis + count : axis;
}

Shape complete_shape(Shape wanted, const Shape& input) {
  if (const auto open = std::ranges::find(wanted, -1); open != wanted.end()) {
    *open = 1;
    *open = ceil_div(element_count(input), element_count(wanted));
  }
  return wanted;
}

StridedSlice::Range slice_range(int64_t begin, int64_t end, int64_t step, int64_t length) {
  if (step == 0) throw InputError("a slice's step is 0");
  step = std::clamp(step, -length, length);
  const auto clamped = [&](int64_t index) {
    return std::clamp(index < 0 ? index + length : index, step > 0 ? int64_t{0} : -1,
                      step > 0 ? length : length - 1);
  };
  const int64_t distance = (clamped(end) - clamped(begin)) * (step > 0 ? 1 : -1);
  if (distance <= 0) throw UnsupportedError("the slice is empty");
  return {clamped(begin), ceil_div(distance, std::abs(step)), step};
}

Interpolate::Mixture mixture_at(double place, int64_t length) {
  const int64_t last = length - 1;
  place = std::fmin(std::fmax(place, 0), static_cast<double>(last));
  const auto first = static_cast<int64_t>(place);
  // Halves, as in ONNX Runtime.
  if (first == last) return {last, last, 0.5F};
  return {first, first + 1, static_cast<float>(place - static_cast<double>(first))};
}

std::vector<int64_t> mirrored_sources(int64_t length, int64_t before, int64_t after,
                                      bool repeats_edge) {
  const int64_t edge = repeats_edge ? 1 : 0;
  for (const int64_t pad : {before, after})
    check_limit("a mirrored pad", pad, 0, length - 1 + edge);
  check_limit("the padded size", before + length + after, 1, max_resized_length);
  std::vector<int64_t> sources;
  sources.reserve(before + length + after);
  for (int64_t i = -before; i < length + after; ++i) {
    sources.push_back(i < 0 ? -i - edge : std::min(i, 2 * (length - 1) + edge - i));
  }
  return sources;
}

}  // namespace vtakit::importer
