#include <algorithm>
#include <cmath>

#include "inference.hpp"
#include "onnx/translations.hpp"

namespace vtakit::importer::onnx {
namespace {

constexpr Quantization unscaled{.rounding = Rounding::onnx};

Pool pool_over(const LazyTensor& nchw, Pool::Kind kind, const Window& window) {
  return {kind, as_image(permuted(nchw.shape, nchw_to_nhwc)), window, {}, unscaled, unscaled};
}

Window whole_image(const LazyTensor& nchw) { return {.size = {nchw.shape[2], nchw.shape[3]}}; }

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
LazyTensor trimmed(OperatorReader& op, const LazyTensor& x) {
  const auto auto_pad = op.attribute<std::string>("auto_pad", "");
  if (!auto_pad.starts_with("SAME")) return x;
  const Window window = read_window(op, x, op.attribute<Integers>("kernel_shape"));
  const auto kept = [&](int64_t length, int64_t span, int64_t stride) {
    const int64_t unread = (length - 1) % stride + 1 - span;
    const int64_t skipped =
        std::max<int64_t>(auto_pad == "SAME_UPPER" ? unread : unread - 1, 0) / 2;
    return StridedSlice::Range{skipped, length - skipped};
  };
  const LazyTensor image = as_nchw(x);
  const auto rows = kept(image.shape[2], window.span().height, window.stride.height);
  const auto columns = kept(image.shape[3], window.span().width, window.stride.width);
  if (rows.first == 0 && columns.first == 0) return x;
  const StridedSlice slice{{{0, x.shape[0]}, rows, columns, {0, x.shape[1]}}};
  return with_rank_of(x, selected(op, slice, {image}, nchw_to_nhwc));
}

Pool read_pool(OperatorReader& op, const LazyTensor& x, Pool::Kind kind) {
  Pool pool =
      pool_over(as_nchw(x), kind, read_window(op, x, op.attribute<Integers>("kernel_shape")));
  Window& window = pool.window;
  Padding& pads = window.padding;
  const Padding given = pads;
  if (op.flag("ceil_mode")) {
    const Extent span = window.span();
    pads.bottom +=
        overhang(pool.input.height, pads.top, pads.bottom, span.height, window.stride.height);
    pads.right +=
        overhang(pool.input.width, pads.left, pads.right, span.width, window.stride.width);
  }
  if (kind == Pool::Kind::mean && op.flag("count_include_pad")) {
    // The overhang is no padding. Only ONNX Runtime's own QLinearAveragePool counts it as such.
    pool.zeros = op.label().op == "AveragePool" ? given : pads;
  }
  return pool;
}

LazyTensor maximum(OperatorReader& op, const LazyTensor& x, const Pool& pool) {
  return with_rank_of(x, selected(op, pool, {as_nchw(x)}, nchw_to_nhwc));
}

LazyTensor mean(OperatorReader& op, const LazyTensor& x, const Pool& pool) {
  const Label label = op.label();
  const LazyTensor image = as_nchw(x);
  const Shape shape = infer_shape(pool, {pool.input.shape()}, ElementType::float32);
  const auto real = [=](GraphBuilder& builder) {
    return builder.add(pool, {value_of(builder, image, nchw_to_nhwc)}, label);
  };
  const std::optional<LazyTensor> integers = integers_of(op.builder(), image);
  if (!integers) {
    return with_rank_of(x, lazy_tensor(x.type, shape, nchw_to_nhwc, real(op.builder()), label));
  }
  const auto quantized = [=](GraphBuilder& builder, const Quantization& to) {
    Pool rescaling = pool;
    rescaling.from = *integers->quantization;
    rescaling.to = to;
    return builder.add(rescaling, {value_of(builder, *integers, nchw_to_nhwc)}, label, {}, to);
  };
  return with_rank_of(x,
                      lazy_tensor(x.type, shape, nchw_to_nhwc, Deferred{real, quantized}, label));
}

/// ONNX Runtime's own pools may have their channels last.
template <class Action>
LazyTensor with_channels_first(OperatorReader& op, const LazyTensor& x, Action action) {
  if (!op.flag("channels_last")) return action(x);
  const Axes back = channels_last(x.rank());
  return transposed(op.builder(), action(transposed(op.builder(), x, inverse(back))), back);
}

/// An order in which the reduced axes are neighbours, and are followed by one that is kept if
/// there is any: that one fills the device's lanes.
Axes axes_for_reducing(const LazyTensor& x, const std::vector<bool>& reduced) {
  Axes axes;
  Axes middle;
  Axes last;
  for (const int64_t axis : stored_axes(x)) {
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

/// What the attributes of a reduction say.
struct Reduction {
  Reduction(OperatorReader& op, const LazyTensor& x) : with_ones(x.shape) {
    const bool keeps_axes = op.one_of("keepdims", {1, 0}) == 1;
    Integers numbers = op.integers("axes", 1).value_or(Integers());
    if (!op.flag("noop_with_empty_axes") && numbers.empty()) numbers = same_axes(x.rank());
    reduced = chosen_axes(numbers, x.rank());
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
      if (reduced[axis]) with_ones[axis] = 1;
      if (!reduced[axis] || keeps_axes) result_shape.push_back(with_ones[axis]);
    }
  }

  std::vector<bool> reduced;
  Shape with_ones;
  Shape result_shape;
};

LazyTensor reduce(OperatorReader& op, const LazyTensor& x, Pool::Kind kind) {
  const auto [reduced, with_ones, result_shape] = Reduction(op, x);
  if (std::ranges::count(reduced, true) == 0) return x;

  GraphBuilder& builder = op.builder();
  const Axes axes = axes_for_reducing(x, reduced);
  LazyTensor nhwc = transposed(builder, x, axes);
  Shape pooled = permuted(with_ones, axes);
  if (x.rank() != 4 || reduced[axes.front()] || reduced[axes.back()]) {
    // It is no image, so the reduced axes become one row.
    int64_t batch = 1;
    for (std::size_t i = 0; !reduced[axes[i]]; ++i) batch *= pooled[i];
    pooled = {batch, 1, 1, element_count(with_ones) / batch};
    nhwc = reshaped(nhwc, {batch, 1, element_count(x.shape) / element_count(pooled), pooled[3]});
  }
  const LazyTensor image = transposed(builder, nhwc, nhwc_to_nchw);
  Pool pool =
      pool_over(image, kind, {.size = {nhwc.shape[1] / pooled[1], nhwc.shape[2] / pooled[2]}});
  pool.keeps_nan = kind == Pool::Kind::max;
  LazyTensor y = kind == Pool::Kind::max ? maximum(op, image, pool) : mean(op, image, pool);
  y = reshaped(transposed(builder, y, nchw_to_nhwc), permuted(with_ones, axes));
  return reshaped(transposed(builder, y, inverse(axes)), result_shape);
}

LazyTensor max_pool(OperatorReader& op) {
  op.allow("storage_order");  // It is for the indices, which are refused.
  const LazyTensor x = trimmed(op, op.float_or_bytes(0));
  return maximum(op, x, read_pool(op, x, Pool::Kind::max));
}

LazyTensor global_max_pool(OperatorReader& op) {
  const LazyTensor& x = op.float_or_bytes(0);
  return maximum(op, x, pool_over(as_nchw(x), Pool::Kind::max, whole_image(as_nchw(x))));
}

LazyTensor average_pool(OperatorReader& op, const LazyTensor& x) {
  return with_channels_first(op, x, [&](const LazyTensor& image) {
    const LazyTensor inner = trimmed(op, image);
    return mean(op, inner, read_pool(op, inner, Pool::Kind::mean));
  });
}

LazyTensor global_average_pool(OperatorReader& op, const LazyTensor& x) {
  return with_channels_first(op, x, [&](const LazyTensor& image) {
    const LazyTensor nchw = as_nchw(image);
    return mean(op, image, pool_over(nchw, Pool::Kind::mean, whole_image(nchw)));
  });
}

LazyTensor reduce_max(OperatorReader& op) {
  return reduce(op, op.float_or_bytes(0), Pool::Kind::max);
}
LazyTensor reduce_mean(OperatorReader& op, const LazyTensor& x) {
  return reduce(op, x, Pool::Kind::mean);
}

LazyTensor reduce_sum(OperatorReader& op, const LazyTensor& x) {
  const auto [reduced, with_ones, result_shape] = Reduction(op, x);
  const Axes axes = stored_axes(x);
  Sum total;
  for (int64_t place = 0; place < std::ssize(axes); ++place) {
    if (reduced[axes[place]]) total.axes.push_back(place);
  }
  const ValueId result = op.builder().add(total, {value_of(op.builder(), x, axes)}, op.label());
  return reshaped(lazy_tensor(x.type, permuted(with_ones, axes), axes, result, op.label()),
                  result_shape);
}

LazyTensor reduce_l2(OperatorReader& op, const LazyTensor& x) {
  const LazyTensor squares = mapped(op.builder(), x, [](float v) { return v * v; }, op.label());
  return mapped(
      op.builder(), reduce_sum(op, squares), [](float v) { return std::sqrt(v); }, op.label());
}

}  // namespace

std::vector<Row> pool_rows() {
  using enum AxisUse;
  return {
      {"AveragePool", of_float<average_pool>, image, becomes<Pool, StridedSlice>(),
       "1-D or 2-D; what ceil_mode adds is never counted"},
      {"GlobalAveragePool", of_float<global_average_pool>, image, becomes<Pool>(), "1-D or 2-D"},
      {"GlobalMaxPool", global_max_pool, image, becomes<Pool>(), "1-D or 2-D"},
      {"MaxPool", max_pool, image, becomes<Pool, StridedSlice>(), "1-D or 2-D; no indices"},
      {"ReduceMax", reduce_max, other, becomes<Pool>(), "constant axes"},
      {"ReduceMean", of_float<reduce_mean>, other, becomes<Pool>(), "constant axes"},
      {"ReduceSum", of_float<reduce_sum>, other, becomes<Sum>(), "float32; constant axes"},
      {"ReduceL2", of_float<reduce_l2>, other, becomes<Map, Sum>(), "float32; constant axes"},
      {"com.microsoft.QLinearAveragePool", qlinear<average_pool>, image,
       becomes<Pool, StridedSlice>(),
       "1-D or 2-D; count_include_pad also counts what ceil_mode adds"},
      {"com.microsoft.QLinearGlobalAveragePool", qlinear<global_average_pool>, image,
       becomes<Pool>(), "1-D or 2-D"},
  };
}

}  // namespace vtakit::importer::onnx
