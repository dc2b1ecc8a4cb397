#include "vtakit/runtime/window.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "check_limit.hpp"

namespace vtakit {
namespace {

void check_ranges(const Window& window) {
  for (const auto& [name, extent] : {std::pair{"the window's size", window.size},
                                     {"the stride", window.stride},
                                     {"the dilation", window.dilation}}) {
    check_limit(name, extent.height, 1, max_tensor_elements);
    check_limit(name, extent.width, 1, max_tensor_elements);
  }
}

void check_ranges(const Padding& padding) {
  for (const int64_t pad : {padding.top, padding.bottom, padding.left, padding.right}) {
    check_limit("the padding", pad, 0, max_tensor_elements);
  }
}

}  // namespace

Extent Window::span() const {
  return {(size.height - 1) * dilation.height + 1, (size.width - 1) * dilation.width + 1};
}

Padding Window::same_padding(const ImageShape& input) const {
  check_ranges(*this);
  const auto total = [](int64_t length, int64_t step, int64_t reach) {
    return std::max<int64_t>((ceil_div(length, step) - 1) * step + reach - length, 0);
  };
  const int64_t rows = total(input.height, stride.height, span().height);
  const int64_t columns = total(input.width, stride.width, span().width);
  return {rows / 2, rows - rows / 2, columns / 2, columns - columns / 2};
}

ImageShape Window::output(const ImageShape& input) const {
  check_ranges(*this);
  check_ranges(padding);
  const Extent padded{input.height + padding.top + padding.bottom,
                      input.width + padding.left + padding.right};
  if (span().height > padded.height || span().width > padded.width) {
    throw InputError(fmt::format("the window spans {}x{}, but the padded input is only {}x{}",
                                 span().height, span().width, padded.height, padded.width));
  }
  return {input.batch, (padded.height - span().height) / stride.height + 1,
          (padded.width - span().width) / stride.width + 1, input.channels};
}

ImageShape Window::transposed_output(const ImageShape& input, Extent extra) const {
  check_ranges(*this);
  check_ranges(padding);
  check_ranges(Padding{.bottom = extra.height, .right = extra.width});
  const Extent whole{(input.height - 1) * stride.height + span().height + extra.height,
                     (input.width - 1) * stride.width + span().width + extra.width};
  const ImageShape result{input.batch, whole.height - padding.top - padding.bottom,
                          whole.width - padding.left - padding.right, input.channels};
  if (result.height < 1 || result.width < 1) {
    throw InputError(
        fmt::format("the padding leaves nothing of the {}x{} output", whole.height, whole.width));
  }
  return result;
}

}  // namespace vtakit
