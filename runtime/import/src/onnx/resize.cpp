// Nearest and linear resizing. Ties depend on the last bit, so coordinates are computed in float32,
// in ONNX Runtime's order.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "importer.hpp"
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

struct Mode {
  bool is_linear = false;
  Coordinates coordinates = Coordinates::asymmetric;
  Nearest nearest = Nearest::by_scale;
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

/// Of the transpose of `image` by `order`.
LazyTensor interpolated(OperatorReader& op, const LazyTensor& image, const Mode& mode,
                        const std::vector<AxisResize>& axes, const Axes& order) {
  if (image.type != DataType::float32) {
    throw UnsupportedError("the linear mode is supported only on float32");
  }
  GraphBuilder& builder = op.builder();
  const Interpolate operation{mixtures_of(builder, mode, axes[order[1]]),
                              mixtures_of(builder, mode, axes[order[2]])};
  const ValueId result = builder.add(operation, {value_of(builder, image, order)}, op.label());
  const Shape shape = builder[result].shape;
  return lazy_tensor(image.type, shape, order, result, op.label());
}

bool is_linear(OperatorReader& op) { return op.choice("mode", {"nearest", "linear"}) == 1; }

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
  if (x.rank() == 3) axes.insert(axes.begin() + 2, AxisResize{});
  const LazyTensor image = as_nchw(x);
  for (const Axes& order : {op.best_axes({&image, 1}), nchw_to_nhwc, same_axes(4)}) {
    if (axes[order[0]].changes() || axes[order[3]].changes()) continue;
    if (mode.is_linear) return with_rank_of(x, interpolated(op, image, mode, axes, order));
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
  const LazyTensor& x = op.input(0);
  std::vector<AxisResize> axes = unchanged(x);
  const auto* listed = op.find<std::vector<float>>("scales");
  const std::vector<double> scales = listed != nullptr
                                         ? std::vector<double>(listed->begin(), listed->end())
                                         : op.numbers(1, {DataType::float32});
  check_count("scales", scales.size(), axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) axes[i].set_scale(scales[i]);
  return resized(op, x, {is_linear(op)}, axes);
}

LazyTensor resize(OperatorReader& op) {
  if (op.opset() < 11) return upsample(op);
  op.one_of("antialias", {0});
  // These are for other modes, and for regions outside the image.
  for (const char* name : {"cubic_coeff_a", "exclude_outside", "extrapolation_value"}) {
    op.allow(name);
  }
  const Mode mode{
      is_linear(op),
      static_cast<Coordinates>(
          op.choice("coordinate_transformation_mode",
                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                     "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"})),
      static_cast<Nearest>(
          op.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}))};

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
       "the nearest mode, or the linear on float32; height and width; no extrapolation"},
      {"Upsample", upsample, kept, becomes<Resize, Interpolate>(), "as Resize"},
  };
}

}  // namespace vtakit::importer::onnx
