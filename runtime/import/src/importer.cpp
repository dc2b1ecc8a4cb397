#include "importer.hpp"

#include <algorithm>

#include <fmt/format.h>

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

}  // namespace vtakit::importer
