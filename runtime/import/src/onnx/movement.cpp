// Operators that join, cut and pad tensors.

#include <algorithm>

#include <fmt/format.h>

#include "importer.hpp"
#include "onnx/translations.hpp"
#include "vtakit/base/range_check.hpp"

namespace vtakit::onnx {
namespace {

using Ranges = std::vector<StridedSlice::Range>;

Flow joined(Call& call, const std::vector<Flow>& parts) {
  const Flow& first = parts.front();
  const int64_t axis = absolute_axis(call.attribute<int64_t>("axis"), first.rank());
  for (const Flow& part : parts) {
    Shape aligned = part.shape;
    if (part.rank() == first.rank()) aligned[axis] = first.shape[axis];
    if (aligned != first.shape || part.type != first.type) {
      throw InputError(fmt::format("{} {} and {} {} cannot be joined along axis {}",
                                   name_of(first.type), to_string(first.shape), name_of(part.type),
                                   to_string(part.shape), axis));
    }
  }
  if (parts.size() == 1) return first;
  const Axes axes = call.best_axes(parts);
  return moved(call, Concatenate{inverse(axes)[axis]}, parts, axes);
}

Ranges whole_ranges(const Flow& x) {
  Ranges ranges;
  for (const int64_t size : x.shape) ranges.push_back({0, size});
  return ranges;
}

Flow sliced(Call& call, const Flow& x, const Ranges& ranges) {
  Shape shape;
  for (const auto& range : ranges) shape.push_back(range.count);
  if (x.is_constant && count_or_zero(shape) == 0) return {x.type, shape, {}, {}, true};
  const auto forwards = [](const auto& range) { return range.step > 0; };
  if (shape == x.shape && std::ranges::all_of(ranges, forwards)) return x;
  const Axes axes = call.best_axes({&x, 1});
  return moved(call, StridedSlice{permuted(ranges, axes)}, {x}, axes);
}

Flow filled(Call& call, const Flow& x, Pad pad) {
  const Axes axes = call.best_axes({&x, 1});
  if (x.rank() == 3 && axes == channels_last(3)) {
    // A layer with one axis absorbs only the pad of the image that it reads.
    for (Integers* amounts : {&pad.before, &pad.after}) amounts->insert(amounts->begin() + 2, 0);
    return with_rank_of(x, filled(call, as_nchw(x), pad));
  }
  return moved(call, Pad{permuted(pad.before, axes), permuted(pad.after, axes), pad.value}, {x},
               axes);
}

/// ONNX's rules, which for a negative step are not quite Python's.
StridedSlice::Range range_of(int64_t begin, int64_t end, int64_t step, int64_t length) {
  if (step == 0) throw InputError("a step is 0");
  step = std::clamp(step, -length, length);
  const auto bounded = [&](int64_t index, int64_t least) {
    return std::clamp(index < 0 ? index + length : index, least, step > 0 ? length : length - 1);
  };
  begin = bounded(begin, 0);
  end = bounded(end, step > 0 ? 0 : -1);
  const int64_t distance = std::max<int64_t>(step > 0 ? end - begin : begin - end, 0);
  return {begin, ceil_div(distance, std::abs(step)), step};
}

}  // namespace

Flow concat(Call& call) {
  std::vector<Flow> parts;
  for (std::size_t index = 0; index < call.input_count(); ++index) {
    if (call.has(index)) parts.push_back(call.input(index));
  }
  if (parts.empty()) throw InputError("its inputs have no elements");
  return joined(call, parts);
}

Flow qlinear_concat(Call& call) {
  std::vector<Flow> parts{dequantize(call, 2, 3)};
  for (std::size_t index = 5; index < call.input_count(); index += 3) {
    parts.push_back(dequantize(call, index, index + 1));
  }
  return quantize(call, joined(call, parts), 0, call.input(2).type);
}

Flow gather(Call& call) {
  const Flow& x = call.input(0);
  const int64_t axis = absolute_axis(call.attribute<int64_t>("axis", 0), x.rank());
  const Shape& index_shape = call.input(1).shape;
  const int64_t length = x.shape[axis];
  // Each run of neighbouring indices is one slice.
  Ranges runs;
  for (int64_t index : call.integers(1)) {
    check_range("an index", index, -length, length - 1);
    if (index < 0) index += length;
    if (runs.empty() || runs.back().first + runs.back().count != index) runs.push_back({index, 0});
    ++runs.back().count;
  }
  check_range("the number of runs of indices", std::ssize(runs), 1, 64);
  call.draft().spend(256 * std::ssize(runs));
  Ranges ranges = whole_ranges(x);
  std::vector<Flow> parts;
  for (const auto& run : runs) {
    ranges[axis] = run;
    parts.push_back(sliced(call, x, ranges));
  }
  Shape shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), index_shape.begin(), index_shape.end());
  if (parts.size() == 1) return reshaped(parts.front(), shape);
  const Axes axes = call.best_axes({&x, 1});
  return reshaped(moved(call, Concatenate{inverse(axes)[axis]}, parts, axes), shape);
}

Flow pad(Call& call) {
  call.choice("mode", {"constant"});
  const Flow& x = call.input(0);
  const Integers pads = call.integers("pads", 1).value_or(Integers());
  const double value = call.has(2) ? call.number(2, x.type) : call.attribute<float>("value", 0);
  const Integers padded = call.has(3) ? call.integers(3) : same_axes(x.rank());
  chosen_axes(padded, x.rank());
  if (pads.size() != 2 * padded.size()) {
    throw InputError(fmt::format("it has {} pads for {} axes", pads.size(), padded.size()));
  }
  for (const int64_t amount : pads) {
    check_range("a pad", amount, -max_tensor_elements, max_tensor_elements);
  }

  // A negative pad cuts.
  Ranges kept = whole_ranges(x);
  Integers before(x.rank());
  Integers after(x.rank());
  for (std::size_t i = 0; i < padded.size(); ++i) {
    const int64_t axis = absolute_axis(padded[i], x.rank());
    const int64_t front = pads[i];
    const int64_t back = pads[padded.size() + i];
    before[axis] = std::max<int64_t>(front, 0);
    after[axis] = std::max<int64_t>(back, 0);
    kept[axis].first = before[axis] - front;
    kept[axis].count -= kept[axis].first + after[axis] - back;
    if (kept[axis].count < 1) throw InputError("its pads leave nothing of its input");
  }
  Flow inner = sliced(call, x, kept);
  if (std::ranges::all_of(pads, [](int64_t amount) { return amount <= 0; })) return inner;
  return filled(call, inner, {before, after, stored_number(call.draft(), x.type, value)});
}

Flow slice(Call& call) {
  const Flow& x = call.input(0);
  const Integers starts = call.integers("starts", 1).value_or(Integers());
  const Integers ends = call.integers("ends", 2).value_or(Integers());
  const Integers axes = call.integers("axes", 3).value_or(same_axes(starts.size()));
  const Integers steps = call.has(4) ? call.integers(4) : Integers(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    throw InputError("its starts, ends, axes and steps differ in number");
  }
  chosen_axes(axes, x.rank());
  Ranges ranges = whole_ranges(x);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = absolute_axis(axes[i], x.rank());
    ranges[axis] = range_of(starts[i], ends[i], steps[i], x.shape[axis]);
  }
  return sliced(call, x, ranges);
}

Flow split(Call& call) {
  const Flow& x = call.input(0);
  const int64_t axis = absolute_axis(call.attribute<int64_t>("axis", 0), x.rank());
  const int64_t length = x.shape[axis];
  const auto count = static_cast<int64_t>(call.output_count());
  check_range("the number of outputs", count, 1, length);
  call.one_of("num_outputs", {count});
  Integers even(count, ceil_div(length, count));
  even.back() = length - (count - 1) * even.front();
  const Integers sizes = call.integers("split", 1).value_or(even);

  Ranges ranges = whole_ranges(x);
  std::vector<Flow> parts;
  int64_t first = 0;
  for (const int64_t size : sizes) {
    if (std::ssize(sizes) != count) break;
    check_range("the size of a part", size, 1, length - first);
    ranges[axis] = {first, size};
    parts.push_back(sliced(call, x, ranges));
    first += size;
  }
  if (first != length) {
    throw InputError(fmt::format("its sizes do not cut {} into {} parts", length, count));
  }
  call.further_results().assign(parts.begin() + 1, parts.end());
  return parts.front();
}

}  // namespace vtakit::onnx
