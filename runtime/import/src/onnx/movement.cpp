// Operators that join, cut and pad tensors.

#include <algorithm>

#include <fmt/format.h>

#include "importer.hpp"
#include "onnx/translations.hpp"
#include "vtakit/base/range_check.hpp"

namespace vtakit::importer::onnx {
namespace {

using Ranges = std::vector<StridedSlice::Range>;

LazyTensor joined(OperatorReader& op, const std::vector<LazyTensor>& parts) {
  const LazyTensor& first = parts.front();
  const int64_t axis = absolute_axis(op.attribute<int64_t>("axis"), first.rank());
  for (const LazyTensor& part : parts) {
    Shape aligned = part.shape;
    if (part.rank() == first.rank()) aligned[axis] = first.shape[axis];
    if (aligned != first.shape || part.type != first.type) {
      throw InputError(fmt::format("{} {} and {} {} cannot be joined along axis {}",
                                   name_of(first.type), to_string(first.shape), name_of(part.type),
                                   to_string(part.shape), axis));
    }
  }
  if (parts.size() == 1) return first;
  const Axes axes = op.best_axes(parts);
  return selected(op, Concatenate{inverse(axes)[axis]}, parts, axes);
}

Ranges whole_ranges(const LazyTensor& x) {
  Ranges ranges;
  for (const int64_t size : x.shape) ranges.push_back({0, size});
  return ranges;
}

LazyTensor sliced(OperatorReader& op, const LazyTensor& x, const Ranges& ranges) {
  Shape shape;
  for (const auto& range : ranges) shape.push_back(range.count);
  if (x.is_constant && count_or_zero(shape) == 0) return {x.type, shape, {}, {}, true};
  const auto forwards = [](const auto& range) { return range.step > 0; };
  if (shape == x.shape && std::ranges::all_of(ranges, forwards)) return x;
  const Axes axes = op.best_axes({&x, 1});
  return selected(op, StridedSlice{permuted(ranges, axes)}, {x}, axes);
}

LazyTensor filled(OperatorReader& op, const LazyTensor& x, Pad pad) {
  const Axes axes = op.best_axes({&x, 1});
  if (x.rank() == 3 && axes == channels_last(3)) {
    // A layer with one axis absorbs only the pad of the image that it reads.
    for (Integers* amounts : {&pad.before, &pad.after}) amounts->insert(amounts->begin() + 2, 0);
    return with_rank_of(x, filled(op, as_nchw(x), pad));
  }
  return selected(op, Pad{permuted(pad.before, axes), permuted(pad.after, axes), pad.value}, {x},
                  axes);
}

/// Each padded axis in turn becomes the rows of an image, in the order in which `x` is stored. If
/// the next is padded too, it gives the columns.
LazyTensor reflected(OperatorReader& op, const LazyTensor& x, const Pad& pad) {
  const Axes axes = op.best_axes({&x, 1});
  const Integers before = permuted(pad.before, axes);
  const Integers after = permuted(pad.after, axes);
  const auto is_padded = [&](int64_t axis) {
    return axis < std::ssize(axes) && before[axis] + after[axis] > 0;
  };
  LazyTensor y = transposed(op.builder(), x, axes);
  for (int64_t axis = 0; axis < std::ssize(axes);) {
    if (!is_padded(axis)) {
      ++axis;
      continue;
    }
    Shape shape = y.shape;
    Shape image{element_count({shape.begin(), shape.begin() + axis}), 1, 1, 1};
    Resize resize{{0}, {0}};
    for (const auto& [side, sources] : {std::pair{1, &resize.rows}, {2, &resize.columns}}) {
      if (!is_padded(axis)) break;
      image[side] = shape[axis];
      *sources = mirrored_sources(shape[axis], before[axis], after[axis], /*repeats_edge=*/false);
      shape[axis++] = std::ssize(*sources);
      op.builder().charge(8 * std::ssize(*sources));
    }
    image[3] = element_count(y.shape) / element_count(image);
    y = reshaped(selected(op, resize, {reshaped(y, image)}, same_axes(4)), shape);
  }
  return transposed(op.builder(), y, inverse(axes));
}

LazyTensor repeated(OperatorReader& op, const LazyTensor& x, const Integers& times) {
  if (std::ranges::all_of(times, [](int64_t count) { return count == 1; })) return x;
  const Axes axes = op.best_axes({&x, 1});
  return selected(op, Repeat{permuted(times, axes)}, {x}, axes);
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

LazyTensor concat(OperatorReader& op) {
  std::vector<LazyTensor> parts;
  for (std::size_t index = 0; index < op.input_count(); ++index) {
    if (op.has(index)) parts.push_back(op.input(index));
  }
  if (parts.empty()) throw UnsupportedError("its inputs have no elements");
  return joined(op, parts);
}

LazyTensor qlinear_concat(OperatorReader& op) {
  std::vector<LazyTensor> parts{dequantize(op, 2, 3)};
  for (std::size_t index = 5; index < op.input_count(); index += 3) {
    parts.push_back(dequantize(op, index, index + 1));
  }
  return quantize(op, joined(op, parts), 0, op.input(2).type);
}

/// The runs of neighbours among the indices of input 1, if those are constant and the runs few.
/// Slices and a join can stay on the device.
std::optional<Ranges> runs_of_indices(OperatorReader& op, int64_t length) {
  constexpr std::size_t max_runs = 64;
  if (!op.input(1).is_constant) return std::nullopt;
  Ranges runs;
  for (int64_t index : op.integers(1)) {
    check_range("an index", index, -length, length - 1);
    if (index < 0) index += length;
    if (runs.empty() || runs.back().first + runs.back().count != index) runs.push_back({index, 0});
    ++runs.back().count;
  }
  return runs.size() <= max_runs ? std::optional(runs) : std::nullopt;
}

LazyTensor gather(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  const LazyTensor& indices = op.input(1, {DataType::int64, DataType::int32});
  const int64_t axis = absolute_axis(op.attribute<int64_t>("axis", 0), x.rank());
  Shape shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
  const Axes axes = op.best_axes({&x, 1});
  const int64_t place = inverse(axes)[axis];

  const std::optional<Ranges> runs = runs_of_indices(op, x.shape[axis]);
  if (!runs) {
    const LazyTensor list = reshaped(indices, {element_count(indices.shape)});
    const Gather operation{.axis = place, .counts_from_end = true};
    return reshaped(selected(op, operation, {x}, axes, value_of(op.builder(), list, {0})), shape);
  }
  op.builder().charge(256 * std::ssize(*runs));
  Ranges ranges = whole_ranges(x);
  std::vector<LazyTensor> parts;
  for (const auto& run : *runs) {
    ranges[axis] = run;
    parts.push_back(sliced(op, x, ranges));
  }
  return reshaped(parts.size() == 1 ? parts.front() : selected(op, Concatenate{place}, parts, axes),
                  shape);
}

LazyTensor pad(OperatorReader& op) {
  const bool reflects = op.choice("mode", {"constant", "reflect"}) == 1;
  const LazyTensor& x = op.input(0);
  const Integers pads = op.integers("pads", 1).value_or(Integers());
  const double value = op.has(2) ? op.number(2, x.type) : op.attribute<float>("value", 0);
  const Integers padded = op.has(3) ? op.integers(3) : same_axes(x.rank());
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
    if (kept[axis].count < 1) throw UnsupportedError("its pads leave nothing of its input");
  }
  LazyTensor inner = sliced(op, x, kept);
  if (std::ranges::all_of(pads, [](int64_t amount) { return amount <= 0; })) return inner;
  if (reflects) return reflected(op, inner, {before, after});
  return filled(op, inner, {before, after, stored_number(op.builder(), x.type, value)});
}

LazyTensor slice(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  const Integers starts = op.integers("starts", 1).value_or(Integers());
  const Integers ends = op.integers("ends", 2).value_or(Integers());
  const Integers axes = op.integers("axes", 3).value_or(same_axes(starts.size()));
  const Integers steps = op.has(4) ? op.integers(4) : Integers(starts.size(), 1);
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
  return sliced(op, x, ranges);
}

LazyTensor split(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  const int64_t axis = absolute_axis(op.attribute<int64_t>("axis", 0), x.rank());
  const int64_t length = x.shape[axis];
  const auto count = static_cast<int64_t>(op.output_count());
  check_range("the number of outputs", count, 1, length);
  op.one_of("num_outputs", {count});
  Integers even(count, ceil_div(length, count));
  even.back() = length - (count - 1) * even.front();
  const Integers sizes = op.integers("split", 1).value_or(even);

  Ranges ranges = whole_ranges(x);
  std::vector<LazyTensor> parts;
  int64_t first = 0;
  for (const int64_t size : sizes) {
    if (std::ssize(sizes) != count) break;
    check_range("the size of a part", size, 1, length - first);
    ranges[axis] = {first, size};
    parts.push_back(sliced(op, x, ranges));
    first += size;
  }
  if (first != length) {
    throw InputError(fmt::format("its sizes do not cut {} into {} parts", length, count));
  }
  op.further_results().assign(parts.begin() + 1, parts.end());
  return parts.front();
}

LazyTensor tile(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  const Integers times = op.integers(1);
  if (times.size() != x.rank()) {
    throw InputError(fmt::format("it has {} repeats for {} axes", times.size(), x.rank()));
  }
  return repeated(op, x, times);
}

LazyTensor expand(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  Integers times = broadcast_shape(x.shape, op.integers(1));
  element_count(times);
  Shape shape = x.shape;
  shape.insert(shape.begin(), times.size() - x.rank(), 1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) times[axis] /= shape[axis];
  return repeated(op, reshaped(x, shape), times);
}

LazyTensor depth_to_space(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  const auto block = op.attribute<int64_t>("blocksize");
  check_range("the block size", block, 1, max_resized_length);
  if (x.rank() != 4 || x.shape[1] % (block * block) != 0) {
    throw InputError(
        fmt::format("{} has no blocks of {}x{} channels", to_string(x.shape), block, block));
  }
  const int64_t depth = x.shape[1] / (block * block);
  const bool is_depth_first = op.choice("mode", {"DCR", "CRD"}) == 1;
  Shape six{x.shape[0], block, block, block, x.shape[2], x.shape[3]};
  six[is_depth_first ? 1 : 3] = depth;
  const Axes order = is_depth_first ? Axes{0, 1, 4, 2, 5, 3} : Axes{0, 3, 4, 1, 5, 2};
  return reshaped(transposed(op.builder(), reshaped(x, six), order),
                  {x.shape[0], depth, x.shape[2] * block, x.shape[3] * block});
}

LazyTensor space_to_depth(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  const auto block = op.attribute<int64_t>("blocksize");
  check_range("the block size", block, 1, max_resized_length);
  if (x.rank() != 4 || x.shape[2] % block != 0 || x.shape[3] % block != 0) {
    throw InputError(
        fmt::format("{} has no blocks of {}x{} pixels", to_string(x.shape), block, block));
  }
  const Shape six{x.shape[0], x.shape[1], x.shape[2] / block, block, x.shape[3] / block, block};
  return reshaped(transposed(op.builder(), reshaped(x, six), {0, 3, 5, 1, 2, 4}),
                  {six[0], six[1] * block * block, six[2], six[4]});
}

}  // namespace

std::vector<Row> movement_rows() {
  using enum AxisUse;
  return {
      {"Concat", concat, kept, becomes<Concatenate>(), ""},
      {"Gather", gather, other, becomes<StridedSlice, Concatenate, Gather>(),
       "a GATHER unless the indices are constant, in at most 64 runs of neighbours"},
      {"Pad", pad, kept, becomes<Pad, StridedSlice, Resize>(),
       "the constant or the reflect mode; constant pads and value"},
      {"DepthToSpace", depth_to_space, other, becomes<Transpose>(), ""},
      {"SpaceToDepth", space_to_depth, other, becomes<Transpose>(), ""},
      {"Expand", expand, other, becomes<Repeat>(),
       "a shape that follows from constants and shapes"},
      {"Tile", tile, kept, becomes<Repeat>(), "constant repeats"},
      {"Slice", slice, kept, becomes<StridedSlice>(), "constant bounds"},
      {"Split", split, kept, becomes<StridedSlice>(), "constant sizes"},
      {"com.microsoft.QLinearConcat", qlinear_concat, kept, becomes<Concatenate>(), ""},
  };
}

}  // namespace vtakit::importer::onnx
