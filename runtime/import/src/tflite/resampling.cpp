// TFLite's operators that take each index of an axis from a list of sources.

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>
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

/// For int8, the step from one place to the next is rounded to 1024ths.
std::vector<Interpolate::Mixture> bilinear_sources(OperatorReader& op, int64_t from, int64_t to) {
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
  const bool is_float = op.is_float();
  std::vector<Interpolate::Mixture> mixtures(to);
  for (int64_t i = 0; i < to; ++i) {
    const double place = is_float ? (static_cast<float>(i) + centre) * scale - centre
                                  : static_cast<double>(start + i * step) / 1024;
    mixtures[i] = mixture_at(place, from);
  }
  return mixtures;
}

Translation resize_bilinear(OperatorReader& op) {
  const ImageShape image = op.image(0);
  const std::vector<int64_t> size = op.integers(1, 2);
  return {Interpolate{bilinear_sources(op, image.height, size[0]),
                      bilinear_sources(op, image.width, size[1])}};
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
  const auto* indices = std::get_if<vtakit::Tensor<int32_t>>(&op.constant(1));
  if (indices == nullptr) throw InputError("its indices must be integers");
  const std::vector<int64_t> sources(indices->values.begin(), indices->values.end());
  for (const int64_t index : sources) check_range("an index", index, 0, shape[axis] - 1);

  Translation picked{Reshape{image_from_axis(shape, axis, 0)}};
  shape.insert(shape.erase(shape.begin() + axis), indices->shape.begin(), indices->shape.end());
  picked.then.push_back({Resize{sources, {0}}, shape});
  return picked;
}

}  // namespace

std::vector<Row> resampling_rows() {
  using enum BuiltinOperator;
  return {
      {RESIZE_NEAREST_NEIGHBOR, resize_nearest_neighbor, becomes<Resize>(),
       "a size that follows from constants and shapes"},
      {RESIZE_BILINEAR, resize_bilinear, becomes<Interpolate>(),
       "a size that follows from constants and shapes"},
      {MIRROR_PAD, mirror_pad, becomes<Reshape, Resize>(), "constant pads"},
      {GATHER, gather, becomes<Reshape, Resize>(), "constant indices; no batch_dims"},
  };
}

}  // namespace vtakit::importer::tflite
