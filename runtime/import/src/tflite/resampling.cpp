// TFLite's operators that take each index of an axis from a list of sources.

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "check_limit.hpp"
#include "importer.hpp"
#include "tflite/operators.hpp"

namespace vtakit::importer::tflite {
namespace {

std::vector<int64_t> nearest_sources(int64_t from, int64_t to,
                                     const ResizeNearestNeighborOptions* options) {
  check_limit("the new size", to, 1, max_resized_length);
  const bool align_corners = options != nullptr && options->align_corners();
  const float centre = options != nullptr && options->half_pixel_centers() ? 0.5F : 0;
  const int64_t ends = align_corners && to > 1 ? 1 : 0;
  const float scale = static_cast<float>(from - ends) / static_cast<float>(to - ends);
  std::vector<int64_t> sources(to);
  for (int64_t i = 0; i < to; ++i) {
    const float place = (static_cast<float>(i) + centre) * scale;
    sources[i] =
        std::min(static_cast<int64_t>(align_corners ? std::round(place) : place), from - 1);
  }
  return sources;
}

Translation resize_nearest_neighbor(OperatorReader& op) {
  const ImageShape image = op.image(0);
  const std::vector<int64_t> size = op.integers(1, 2);
  const auto* options = op.options<ResizeNearestNeighborOptions>();
  return {Resize{nearest_sources(image.height, size[0], options),
                 nearest_sources(image.width, size[1], options)}};
}

/// Along one axis, where each new pixel lies among the old.
using Places = std::vector<double>;

/// For int8, the step from one place to the next is rounded to 1024ths.
Places bilinear_places(OperatorReader& op, int64_t from, int64_t to) {
  check_limit("the new size", to, 1, max_resized_length);
  const auto* options = op.options<ResizeBilinearOptions>();
  const bool align_corners = options != nullptr && options->align_corners();
  const bool is_centred = options != nullptr && options->half_pixel_centers();
  if (align_corners && is_centred) {
    throw InputError("it has both align_corners and half_pixel_centers");
  }
  const int64_t ends = align_corners && to > 1 ? 1 : 0;
  const float scale = static_cast<float>(from - ends) / static_cast<float>(to - ends);
  const int64_t step = (1024 * (from - ends) + (to - ends) / 2) / (to - ends);
  const int64_t start = is_centred ? step / 2 - 512 : 0;
  const float centre = is_centred ? 0.5F : 0;
  const bool is_in_float = op.is_float() || op.is_unsigned();
  Places places(to);
  for (int64_t i = 0; i < to; ++i) {
    places[i] = is_in_float ? (static_cast<float>(i) + centre) * scale - centre
                            : static_cast<double>(start + i * step) / 1024;
  }
  return places;
}

std::vector<Interpolate::Mixture> mixtures_at(const Places& places, int64_t length) {
  std::vector<Interpolate::Mixture> mixtures(places.size());
  std::ranges::transform(places, mixtures.begin(),
                         [&](double place) { return mixture_at(place, length); });
  return mixtures;
}

/// Whether all are multiples of 1/128. Then float32 mixes four bytes exactly, in any order.
bool are_round(const Places& places) {
  return std::ranges::all_of(places, [](double place) { return std::fmod(place, 0x1p-7) == 0; });
}

/// One of the two neighbours of each place, and its weight.
struct Neighbours {
  Neighbours(const Places& places, int64_t length, bool is_second) {
    for (const double place : places) {
      const int64_t first = std::clamp<int64_t>(std::llround(std::floor(place)), 0, length - 1);
      const int64_t second = std::min<int64_t>(std::llround(std::ceil(place)), length - 1);
      const float share = static_cast<float>(place) - static_cast<float>(first);
      sources.push_back(is_second ? second : first);
      weights.push_back(is_second ? share : 1 - share);
    }
  }

  std::vector<int64_t> sources;
  std::vector<float> weights;
};

/// The kernel for uint8, step by step, since each of its roundings in float32 can decide a tie.
Translation mixed_in_float(OperatorReader& op, const Places& rows, const Places& columns) {
  const ImageShape image = op.image(0);
  const std::size_t reals = op.add(Dequantize{{1, -128}}, {0});
  const auto weighed = [&](std::size_t operand, Shape shape, const std::vector<float>& weights) {
    const vtakit::Tensor<float> factors{std::move(shape), weights};
    return op.add(Arithmetic::multiply, {operand, op.add_constant(factors)});
  };
  std::optional<std::size_t> sum;
  for (const bool is_right : {false, true}) {
    for (const bool is_lower : {false, true}) {
      const Neighbours down(rows, image.height, is_lower);
      const Neighbours across(columns, image.width, is_right);
      std::size_t term = op.add(Resize{down.sources, across.sources}, {reals});
      term = weighed(term, {std::ssize(rows), 1, 1}, down.weights);
      term = weighed(term, {std::ssize(columns), 1}, across.weights);
      sum = sum ? op.add(Arithmetic::add, {*sum, term}) : term;
    }
  }
  const Map nearest{[](float x) { return std::trunc(x + 0.5F); }};
  return {Quantize{{1, -128}}, {op.add(nearest, {*sum})}};
}

Translation resize_bilinear(OperatorReader& op) {
  const ImageShape image = op.image(0);
  const std::vector<int64_t> size = op.integers(1, 2);
  const Places rows = bilinear_places(op, image.height, size[0]);
  const Places columns = bilinear_places(op, image.width, size[1]);
  Interpolate interpolate{mixtures_at(rows, image.height), mixtures_at(columns, image.width)};
  if (!op.is_unsigned()) return {interpolate};
  // One pixel is its own mixture.
  if (image.height * image.width == 1) {
    return {Resize{std::vector<int64_t>(size[0]), std::vector<int64_t>(size[1])}};
  }
  if (!are_round(rows) || !are_round(columns)) return mixed_in_float(op, rows, columns);
  // Its ties go upwards.
  interpolate.to.rounding = Rounding::onnx;
  return {interpolate};
}

/// `shape` as an image whose rows are `axis`, and whose columns are the `more` axes behind it.
Shape image_from_axis(const Shape& shape, int64_t axis, int64_t more) {
  const auto rows = shape.begin() + axis;
  return {element_count({shape.begin(), rows}), *rows, element_count({rows + 1, rows + 1 + more}),
          element_count({rows + 1 + more, shape.end()})};
}

// Two axes at a time, so that an image's padding is one RESIZE.
Translation mirror_pad(OperatorReader& op) {
  Shape shape = op.shape(0);
  const int64_t rank = std::ssize(shape);
  const std::vector<int64_t> pads = op.integers(1, 2 * shape.size());
  const MirrorPadMode mode = op.required<MirrorPadOptions>().mode();
  if (mode != MirrorPadMode::REFLECT && mode != MirrorPadMode::SYMMETRIC) {
    throw InputError("its mode is neither REFLECT nor SYMMETRIC");
  }
  const auto pad_axis = [&](int64_t axis) {
    std::vector<int64_t> sources = mirrored_sources(shape[axis], pads[2 * axis], pads[2 * axis + 1],
                                                    mode == MirrorPadMode::SYMMETRIC);
    shape[axis] = std::ssize(sources);
    return sources;
  };
  Translation padded{Reshape{shape}};
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (pads[2 * axis] == 0 && pads[2 * axis + 1] == 0) continue;
    const bool has_columns = axis + 2 < rank;
    (padded.then.empty() ? padded.shape : padded.then.back().shape) =
        image_from_axis(shape, axis, has_columns ? 1 : 0);
    Resize resize{pad_axis(axis), {0}};
    if (has_columns) resize.columns = pad_axis(++axis);
    padded.then.push_back({std::move(resize), shape});
  }
  return padded;
}

Translation gather(OperatorReader& op) {
  Shape shape = op.shape(0);
  const auto* options = op.options<GatherOptions>();
  const int64_t axis = absolute_axis(options != nullptr ? options->axis() : 0, shape.size());
  if (options != nullptr) check_limit("batch_dims", options->batch_dims(), 0, 0);
  if (!is_index(op.type(1))) throw InputError("its indices must be integers");
  const Shape indices = op.shape(1);
  if (!op.is_constant(1) || element_count(indices) > max_resized_length) {
    return {Gather{axis}, {0, 1}};
  }
  const std::vector<int64_t> sources = indices_in(op.constant(1));
  for (const int64_t index : sources) check_range("an index", index, 0, shape[axis] - 1);

  Translation picked{Reshape{image_from_axis(shape, axis, 0)}};
  shape.insert(shape.erase(shape.begin() + axis), indices.begin(), indices.end());
  picked.then.push_back({Resize{sources, {0}}, shape});
  return picked;
}

}  // namespace

std::vector<Row> resampling_rows() {
  using enum BuiltinOperator;
  return {
      {RESIZE_NEAREST_NEIGHBOR, resize_nearest_neighbor, becomes<Resize>(),
       "a size that follows from constants and shapes"},
      {RESIZE_BILINEAR, resize_bilinear,
       becomes<Interpolate, Resize, Dequantize, Arithmetic, Map, Quantize>(),
       "a size that follows from constants and shapes; uint8 is mixed in float32 unless the new "
       "pixels lie at multiples of 1/128"},
      {MIRROR_PAD, mirror_pad, becomes<Reshape, Resize>(), "constant pads"},
      {GATHER, gather, becomes<Reshape, Resize, Gather>(), "no batch_dims"},
  };
}

}  // namespace vtakit::importer::tflite
