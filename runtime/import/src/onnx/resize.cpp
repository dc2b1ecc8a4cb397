// Resizing. Ties depend on the last bit, so coordinates are computed in float32, in ONNX Runtime's
// order.

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "importer.hpp"
#include "inference.hpp"
#include "onnx/translations.hpp"

namespace vtakit::importer::onnx {
namespace {

enum class Coordinates : uint8_t {
  half_pixel,
  half_pixel_symmetric,
  pytorch_half_pixel,
  align_corners,
  asymmetric,
  tf_half_pixel_for_nn,
  tf_crop_and_resize,
};

/// The last is that of opset 10 and before: up when shrinking, and otherwise down.
enum class Nearest : uint8_t { round_prefer_floor, round_prefer_ceil, floor, ceil, by_scale };

enum class Filter : uint8_t { nearest, linear, cubic };

struct Mode {
  Filter filter = Filter::nearest;
  Coordinates coordinates = Coordinates::asymmetric;
  Nearest nearest = Nearest::by_scale;
  /// Of the cubic filter: its slope at the distance 1, and whether pixels beyond the edge count for
  /// nothing. Otherwise they repeat the edge.
  float slope = -0.75F;
  bool excludes_outside = false;
};

/// What becomes of one axis.
struct AxisResize {
  int64_t from = 1;
  int64_t to = 1;
  float scale = 1;
  /// The part that tf_crop_and_resize takes.
  float start = 0;
  float end = 1;

  bool changes() const { return scale != 1 || start != 0 || end != 1; }
  void set_size(float size) {
    if (std::isnan(size) || size < 1 || size > max_resized_length) {
      throw UnsupportedError(
          fmt::format("a new size is {}, but must be from 1 to {}", size, max_resized_length));
    }
    to = static_cast<int64_t>(size);
  }
  void set_scale(double factor) {
    scale = static_cast<float>(factor);
    if (scale != 1) set_size(std::floor(scale * static_cast<float>(from)));
  }
};

float coordinate(Coordinates kind, const AxisResize& axis, float x) {
  const auto from = static_cast<float>(axis.from);
  const auto to = static_cast<float>(axis.to);
  const float centred = (x + 0.5F) / axis.scale - 0.5F;
  switch (kind) {
    case Coordinates::half_pixel: return centred;
    case Coordinates::half_pixel_symmetric: {
      const float offset = from / 2 * (1 - to / (axis.scale * from));
      return static_cast<float>(offset + (x + 0.5) / axis.scale - 0.5);
    }
    case Coordinates::pytorch_half_pixel: return axis.to > 1 ? centred : 0;
    case Coordinates::align_corners: return axis.to > 1 ? x * (from - 1) / (to - 1) : 0;
    case Coordinates::asymmetric: return x / axis.scale;
    case Coordinates::tf_half_pixel_for_nn: return (x + 0.5F) / axis.scale;
    case Coordinates::tf_crop_and_resize: break;
  }
  if (axis.to == 1) return (axis.start + axis.end) / 2 * (from - 1);
  return axis.start * (from - 1) + x * (axis.end - axis.start) * (from - 1) / (to - 1);
}

float rounded(Nearest kind, const AxisResize& axis, float x) {
  switch (kind) {
    case Nearest::round_prefer_floor: return x - std::floor(x) == 0.5F ? x - 0.5F : std::round(x);
    case Nearest::round_prefer_ceil: return std::round(x);
    case Nearest::floor: return std::floor(x);
    case Nearest::ceil: return std::ceil(x);
    case Nearest::by_scale: break;
  }
  return axis.scale < 1 ? std::ceil(x) : std::floor(x);
}

/// Where index `i` of the result lies in the input.
float place_of(const Mode& mode, const AxisResize& axis, int64_t i) {
  if (!axis.changes()) return static_cast<float>(i);
  const float x = coordinate(mode.coordinates, axis, static_cast<float>(i));
  if (mode.coordinates == Coordinates::tf_crop_and_resize &&
      (x < 0 || x > static_cast<double>(axis.from - 1))) {
    throw UnsupportedError("a region that reaches outside the image is not supported");
  }
  return x;
}

Integers sources_of(GraphBuilder& builder, const Mode& mode, const AxisResize& axis) {
  builder.charge(8 * axis.to);
  Integers sources = same_axes(axis.to);
  const auto last = static_cast<double>(axis.from - 1);
  for (int64_t& source : sources) {
    const float x = place_of(mode, axis, source);
    source = static_cast<int64_t>(std::fmin(std::fmax(rounded(mode.nearest, axis, x), 0), last));
  }
  return sources;
}

std::vector<Interpolate::Mixture> mixtures_of(GraphBuilder& builder, const Mode& mode,
                                              const AxisResize& axis) {
  builder.charge(int64_t{sizeof(Interpolate::Mixture)} * axis.to);
  std::vector<Interpolate::Mixture> mixtures(axis.to);
  for (int64_t i = 0; i < axis.to; ++i)
    mixtures[i] = mixture_at(place_of(mode, axis, i), axis.from);
  return mixtures;
}

/// Rounds the shares as int8 needs them, and gives the largest change.
float round_shares(std::vector<Interpolate::Mixture>& mixtures) {
  constexpr float whole = 1 << Interpolate::share_bits;
  float change = 0;
  for (Interpolate::Mixture& mixture : mixtures) {
    const float share = std::round(mixture.share * whole) / whole;
    change = std::max(change, std::abs(share - std::exchange(mixture.share, share)));
  }
  return change;
}

/// `operation` on int8. None if the result's steps are so fine that rounded shares could move it by
/// a whole one.
std::optional<Interpolate> on_integers(Interpolate operation, const Quantization& from,
                                       const Quantization& to) {
  const float change = round_shares(operation.rows) + round_shares(operation.columns);
  if (255 * change * from.scale >= to.scale) return std::nullopt;
  operation.from = from;
  operation.to = to;
  return operation;
}

/// Of the transpose of `image` by `order`.
LazyTensor interpolated(OperatorReader& op, const LazyTensor& image, const Mode& mode,
                        const std::vector<AxisResize>& axes, const Axes& order) {
  const Interpolate operation{mixtures_of(op.builder(), mode, axes[order[1]]),
                              mixtures_of(op.builder(), mode, axes[order[2]])};
  const Shape shape = infer_shape(operation, {permuted(image.shape, order)}, ElementType::float32);
  const Label label = op.label();
  const auto add = [=](GraphBuilder& builder, const Interpolate& form, const LazyTensor& input) {
    builder.charge(int64_t{sizeof(Interpolate::Mixture)} * (shape[1] + shape[2]));
    return builder.add(form, {value_of(builder, input, order)}, label);
  };
  const auto result = [&](Storage::Form form) {
    return lazy_tensor(image.type, shape, order, std::move(form), label);
  };
  if (op.float_or_bytes(0).type != DataType::float32) {
    const Quantization kept = image.quantization.value_or(Quantization{.rounding = Rounding::onnx});
    LazyTensor y = result(add(op.builder(), *on_integers(operation, kept, kept), image));
    y.quantization = image.quantization;
    return y;
  }
  const auto real = [=](GraphBuilder& builder) { return add(builder, operation, image); };
  const std::optional<LazyTensor> integers = integers_of(op.builder(), image);
  if (!integers) return result(real(op.builder()));
  const auto quantized = [=](GraphBuilder& builder, const Quantization& to) {
    const std::optional<Interpolate> form = on_integers(operation, *integers->quantization, to);
    return form ? std::optional(add(builder, *form, *integers)) : std::nullopt;
  };
  return result(Deferred{real, quantized});
}

/// Keys's kernel, for a `distance` up to 2.
float cubic_weight(float distance, float slope) {
  if (distance <= 1) return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1;
  return slope * (((distance - 5) * distance + 8) * distance - 4);
}

/// Along one axis. Vision transformers fit their position embeddings to the image in this way.
Tensor<float> resized_cubically(GraphBuilder& builder, const Tensor<float>& input, const Mode& mode,
                                const AxisResize& axis, std::size_t number) {
  Shape shape = input.shape;
  shape[number] = axis.to;
  builder.charge(16 * element_count(shape));
  auto result = Tensor<float>::zeros(shape);
  const int64_t inner = Indexing::dense(shape).strides[number];
  for (int64_t row = 0; row < std::ssize(result.values) / inner; ++row) {
    const double place = std::fmin(std::fmax(place_of(mode, axis, row % axis.to), -1), axis.from);
    const std::span sums(&result.values[row * inner], inner);
    float total = 0;
    for (const int64_t tap : {-1, 0, 1, 2}) {
      const int64_t wanted = static_cast<int64_t>(std::floor(place)) + tap;
      const int64_t source = std::clamp<int64_t>(wanted, 0, axis.from - 1);
      if (mode.excludes_outside && source != wanted) continue;
      const float weight = cubic_weight(
          static_cast<float>(std::abs(place - static_cast<double>(wanted))), mode.slope);
      const float* next = &input.values[(row / axis.to * axis.from + source) * inner];
      for (float& sum : sums) sum += weight * *next++;
      total += weight;
    }
    for (float& sum : sums) sum /= total;
  }
  return result;
}

Filter read_filter(OperatorReader& op) {
  const auto filter = static_cast<Filter>(op.choice("mode", {"nearest", "linear", "cubic"}));
  if (filter != Filter::cubic) return filter;
  if (op.input(0).is_constant && op.input(0).type == DataType::float32) return filter;
  op.object("mode", "is \"cubic\", which is supported only for float32 constants");
  return Filter::nearest;
}

std::vector<AxisResize> unchanged(const LazyTensor& x) {
  as_nchw(x);
  std::vector<AxisResize> axes;
  for (const int64_t size : x.shape) axes.push_back({size, size});
  return axes;
}

LazyTensor resized(OperatorReader& op, const LazyTensor& x, const Mode& mode,
                   std::vector<AxisResize> axes) {
  if (std::ranges::all_of(axes, [](const AxisResize& axis) { return axis.to == axis.from; }) &&
      mode.coordinates != Coordinates::tf_crop_and_resize) {
    return x;
  }
  if (mode.filter == Filter::cubic) {
    auto elements = std::get<Tensor<float>>(constant_elements(op.builder(), x));
    for (std::size_t number = 0; number < axes.size(); ++number) {
      if (!axes[number].changes()) continue;
      elements = resized_cubically(op.builder(), elements, mode, axes[number], number);
    }
    return constant_tensor(op.builder(), x.type, std::move(elements));
  }
  if (x.rank() == 3) axes.insert(axes.begin() + 2, AxisResize{});
  const LazyTensor image = as_nchw(x);
  for (const Axes& order : {op.best_axes({&image, 1}), nchw_to_nhwc, same_axes(4)}) {
    if (axes[order[0]].changes() || axes[order[3]].changes()) continue;
    if (mode.filter == Filter::linear)
      return with_rank_of(x, interpolated(op, image, mode, axes, order));
    const Resize operation{sources_of(op.builder(), mode, axes[order[1]]),
                           sources_of(op.builder(), mode, axes[order[2]])};
    return with_rank_of(x, selected(op, operation, {image}, order));
  }
  throw UnsupportedError("only the height and the width can be resized");
}

void check_count(std::string_view what, std::size_t found, std::size_t wanted) {
  if (found != wanted) {
    throw InputError(fmt::format("it has {} {}, but must have {}", found, what, wanted));
  }
}

void read_sizes(OperatorReader& op, const std::vector<AxisResize*>& axes) {
  const std::size_t policy =
      op.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  const Integers sizes = op.integers(3);
  check_count("sizes", sizes.size(), axes.size());
  std::vector<float> scales;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (sizes[i] != axes[i]->from) axes[i]->set_size(static_cast<float>(sizes[i]));
    axes[i]->scale = static_cast<float>(sizes[i]) / static_cast<float>(axes[i]->from);
    scales.push_back(axes[i]->scale);
  }
  if (policy == 0) return;
  const float common = policy == 1 ? std::ranges::min(scales) : std::ranges::max(scales);
  for (AxisResize* axis : axes) {
    axis->scale = common;
    axis->set_size(std::round(common * static_cast<float>(axis->from)));
  }
}

LazyTensor upsample(OperatorReader& op) {
  const Mode mode{read_filter(op)};
  const LazyTensor& x = op.input(0);
  std::vector<AxisResize> axes = unchanged(x);
  const auto* listed = op.find<std::vector<float>>("scales");
  const std::vector<double> scales = listed != nullptr
                                         ? std::vector<double>(listed->begin(), listed->end())
                                         : op.numbers(1, {DataType::float32});
  check_count("scales", scales.size(), axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) axes[i].set_scale(scales[i]);
  return resized(op, x, mode, axes);
}

LazyTensor resize(OperatorReader& op) {
  if (op.opset() < 11) return upsample(op);
  op.one_of("antialias", {0});
  op.allow("extrapolation_value");  // It is for regions outside the image.
  const Mode mode{
      read_filter(op),
      static_cast<Coordinates>(
          op.choice("coordinate_transformation_mode",
                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                     "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"})),
      static_cast<Nearest>(
          op.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
      op.attribute<float>("cubic_coeff_a", -0.75F), op.flag("exclude_outside")};

  const LazyTensor& x = op.input(0);
  std::vector<AxisResize> axes = unchanged(x);
  const auto numbers = op.attribute<Integers>("axes", same_axes(x.rank()));
  chosen_axes(numbers, x.rank());
  std::vector<AxisResize*> chosen;
  chosen.reserve(numbers.size());
  for (const int64_t number : numbers) chosen.push_back(&axes[absolute_axis(number, x.rank())]);

  if (op.has(1) && mode.coordinates == Coordinates::tf_crop_and_resize) {
    const std::vector<double> region = op.numbers(1, {DataType::float32, DataType::float64});
    check_count("bounds of a region", region.size(), 2 * chosen.size());
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      chosen[i]->start = static_cast<float>(region[i]);
      chosen[i]->end = static_cast<float>(region[chosen.size() + i]);
    }
  }
  if (op.has(2) == op.has(3)) throw InputError("it must have either scales or sizes");
  if (op.has(2)) {
    op.allow("keep_aspect_ratio_policy");  // It is for sizes.
    const std::vector<double> scales = op.numbers(2, {DataType::float32});
    check_count("scales", scales.size(), chosen.size());
    for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i]->set_scale(scales[i]);
  } else {
    read_sizes(op, chosen);
  }
  return resized(op, x, mode, axes);
}

}  // namespace

std::vector<Row> resize_rows() {
  using enum AxisUse;
  return {
      {"Resize", resize, kept, becomes<Resize, Interpolate>(),
       "nearest or linear, and cubic for constants; height and width; no extrapolation; a mixture "
       "of bytes is "
       "rounded, where ONNX Runtime truncates it"},
      {"Upsample", upsample, kept, becomes<Resize, Interpolate>(), "as Resize"},
  };
}

}  // namespace vtakit::importer::onnx
