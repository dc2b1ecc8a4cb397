#include <algorithm>

#include "inference.hpp"
#include "onnx/translations.hpp"

namespace vtakit::onnx {
namespace {

constexpr Quantization unscaled{.rounding = Rounding::onnx};

Pool pool_over(const Flow& nchw, Pool::Kind kind, const Window& window) {
  return {kind, as_image(permuted(nchw.shape, nchw_to_nhwc)), window, {}, unscaled, unscaled};
}

Window whole_image(const Flow& nchw) { return {.size = {nchw.shape[2], nchw.shape[3]}}; }

/// What ceil_mode adds at the end of an axis: room for one more window, if a part of the axis is
/// left over and that window would not begin in the padding.
int64_t overhang(int64_t length, int64_t before, int64_t after, int64_t span, int64_t stride) {
  const int64_t slack = before + length + after - span;
  if (slack <= -stride) return 0;
  const int64_t last_start = round_up(slack, stride);
  return last_start < before + length ? last_start - slack : 0;
}

/// Where a stride is so long that SAME would need a negative padding, a pool takes it, and skips
/// the first pixels. A convolution does not.
Flow trimmed(Call& call, const Flow& x) {
  const auto auto_pad = call.attribute<std::string>("auto_pad", "");
  if (!auto_pad.starts_with("SAME")) return x;
  const Window window = read_window(call, x, call.attribute<Integers>("kernel_shape"));
  const auto kept = [&](int64_t length, int64_t span, int64_t stride) {
    const int64_t unread = (length - 1) % stride + 1 - span;
    const int64_t skipped =
        std::max<int64_t>(auto_pad == "SAME_UPPER" ? unread : unread - 1, 0) / 2;
    return StridedSlice::Range{skipped, length - skipped};
  };
  const Flow image = as_nchw(x);
  const auto rows = kept(image.shape[2], window.span().height, window.stride.height);
  const auto columns = kept(image.shape[3], window.span().width, window.stride.width);
  if (rows.first == 0 && columns.first == 0) return x;
  const StridedSlice slice{{{0, x.shape[0]}, rows, columns, {0, x.shape[1]}}};
  return with_rank_of(x, moved(call, slice, {image}, nchw_to_nhwc));
}

Pool read_pool(Call& call, const Flow& x, Pool::Kind kind) {
  Pool pool =
      pool_over(as_nchw(x), kind, read_window(call, x, call.attribute<Integers>("kernel_shape")));
  Window& window = pool.window;
  Padding& pads = window.padding;
  const Padding given = pads;
  if (call.flag("ceil_mode")) {
    const Extent span = window.span();
    pads.bottom +=
        overhang(pool.input.height, pads.top, pads.bottom, span.height, window.stride.height);
    pads.right +=
        overhang(pool.input.width, pads.left, pads.right, span.width, window.stride.width);
  }
  if (kind == Pool::Kind::mean && call.flag("count_include_pad")) {
    // The overhang is no padding. Only ONNX Runtime's own QLinearAveragePool counts it as such.
    pool.zeros = call.label().op == "AveragePool" ? given : pads;
  }
  return pool;
}

Flow maximum(Call& call, const Flow& x, const Pool& pool) {
  return with_rank_of(x, moved(call, pool, {as_nchw(x)}, nchw_to_nhwc));
}

Flow mean(Call& call, const Flow& x, const Pool& pool) {
  const Label label = call.label();
  const Flow image = as_nchw(x);
  const Value input{.shape = pool.input.shape()};
  const Shape shape = infer_result(pool, std::array{&input}).shape;
  const auto real = [=](Draft& draft) {
    return draft.add(pool, {value_of(draft, image, nchw_to_nhwc)}, label);
  };
  const std::optional<Flow> integers = integers_of(call.draft(), image);
  if (!integers) {
    return with_rank_of(x, flow_of(x.type, shape, nchw_to_nhwc, real(call.draft()), label));
  }
  const auto quantized = [=](Draft& draft, const Quantization& to) {
    Pool rescaling = pool;
    rescaling.from = *integers->meaning;
    rescaling.to = to;
    return draft.add(rescaling, {value_of(draft, *integers, nchw_to_nhwc)}, label, {}, to);
  };
  return with_rank_of(x, flow_of(x.type, shape, nchw_to_nhwc, Deferred{real, quantized}, label));
}

/// ONNX Runtime's own pools may have their channels last.
template <class Action>
Flow with_channels_first(Call& call, const Flow& x, Action action) {
  if (!call.flag("channels_last")) return action(x);
  const Axes back = channels_last(x.rank());
  return transposed(call.draft(), action(transposed(call.draft(), x, inverse(back))), back);
}

/// An order in which the reduced axes are neighbours, and are followed by one that is kept if
/// there is any: that one fills the device's lanes.
Axes axes_for_reducing(const Flow& x, const std::vector<bool>& reduced) {
  Axes axes;
  Axes middle;
  Axes last;
  for (const int64_t axis : natural_axes(x)) {
    Axes& kept = middle.empty() ? axes : last;
    (reduced[axis] ? middle : kept).push_back(axis);
  }
  if (last.empty() && !axes.empty()) {
    last = {axes.back()};
    axes.pop_back();
  }
  for (const Axes& part : {middle, last}) axes.insert(axes.end(), part.begin(), part.end());
  return axes;
}

Flow reduce(Call& call, const Flow& x, Pool::Kind kind) {
  const bool keeps_axes = call.one_of("keepdims", {1, 0}) == 1;
  Integers numbers = call.integers("axes", 1).value_or(Integers());
  if (!call.flag("noop_with_empty_axes") && numbers.empty()) numbers = same_axes(x.rank());
  if (numbers.empty()) return x;
  const std::vector<bool> reduced = chosen_axes(numbers, x.rank());
  Shape with_ones = x.shape;
  Shape result_shape;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (reduced[axis]) with_ones[axis] = 1;
    if (!reduced[axis] || keeps_axes) result_shape.push_back(with_ones[axis]);
  }

  Draft& draft = call.draft();
  const Axes axes = axes_for_reducing(x, reduced);
  Flow nhwc = transposed(draft, x, axes);
  Shape pooled = permuted(with_ones, axes);
  if (x.rank() != 4 || reduced[axes.front()] || reduced[axes.back()]) {
    // It is no image, so the reduced axes become one row.
    int64_t batch = 1;
    for (std::size_t i = 0; !reduced[axes[i]]; ++i) batch *= pooled[i];
    pooled = {batch, 1, 1, element_count(with_ones) / batch};
    nhwc = reshaped(nhwc, {batch, 1, element_count(x.shape) / element_count(pooled), pooled[3]});
  }
  const Flow image = transposed(draft, nhwc, nhwc_to_nchw);
  Pool pool =
      pool_over(image, kind, {.size = {nhwc.shape[1] / pooled[1], nhwc.shape[2] / pooled[2]}});
  pool.keeps_nan = kind == Pool::Kind::max;
  Flow y = kind == Pool::Kind::max ? maximum(call, image, pool) : mean(call, image, pool);
  y = reshaped(transposed(draft, y, nchw_to_nhwc), permuted(with_ones, axes));
  return reshaped(transposed(draft, y, inverse(axes)), result_shape);
}

}  // namespace

Flow max_pool(Call& call) {
  call.allow("storage_order");  // It is for the indices, which are refused.
  const Flow x = trimmed(call, call.float_or_bytes(0));
  return maximum(call, x, read_pool(call, x, Pool::Kind::max));
}

Flow global_max_pool(Call& call) {
  const Flow& x = call.float_or_bytes(0);
  return maximum(call, x, pool_over(as_nchw(x), Pool::Kind::max, whole_image(as_nchw(x))));
}

Flow average_pool(Call& call, const Flow& x) {
  return with_channels_first(call, x, [&](const Flow& image) {
    const Flow inner = trimmed(call, image);
    return mean(call, inner, read_pool(call, inner, Pool::Kind::mean));
  });
}

Flow global_average_pool(Call& call, const Flow& x) {
  return with_channels_first(call, x, [&](const Flow& image) {
    const Flow nchw = as_nchw(image);
    return mean(call, image, pool_over(nchw, Pool::Kind::mean, whole_image(nchw)));
  });
}

Flow reduce_max(Call& call) { return reduce(call, call.float_or_bytes(0), Pool::Kind::max); }
Flow reduce_mean(Call& call, const Flow& x) { return reduce(call, x, Pool::Kind::mean); }

}  // namespace vtakit::onnx
