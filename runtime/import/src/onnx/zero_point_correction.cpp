#include "onnx/zero_point_correction.hpp"

#include "arithmetic/weight_sums.hpp"
#include "check_limit.hpp"

namespace vtakit::importer::onnx {
namespace {

/// Runs of outputs that have the same taps inside the image. Without padding there is one, which
/// broadcasts.
std::vector<Zone> zones_of(GraphBuilder& builder, const WindowAxis& axis) {
  const Slice all_taps{0, axis.taps};
  if (axis.taps_inside(0) == all_taps && axis.taps_inside(axis.outputs - 1) == all_taps) {
    return {{{0, 1}, all_taps}};
  }
  check_limit("the length of a padded axis", axis.outputs, 1, max_resized_length);
  builder.charge(axis.outputs);
  return axis.zones();
}

std::vector<int64_t> zone_numbers(const std::vector<Zone>& zones) {
  std::vector<int64_t> numbers;
  for (int64_t number = 0; const Zone& zone : zones) {
    numbers.resize(zone.outputs.end(), number++);
  }
  return numbers;
}

/// For each zone of rows, zone of columns and filter, the sum of the weights that meet the image.
Tensor<int32_t> weight_sums(const Convolution& layer, const std::vector<Zone>& rows,
                            const std::vector<Zone>& columns) {
  const auto [filters, height, width, channels] = as_image(layer.weights.shape);
  auto sums = Tensor<int32_t>::zeros({1, std::ssize(rows), std::ssize(columns), filters});
  for (int64_t filter = 0; filter < filters; ++filter) {
    const SummedAreaTable weights(layer, filter, {0, height}, {0, width});
    for (int64_t zone = 0; zone < std::ssize(rows) * std::ssize(columns); ++zone) {
      sums.values[zone * filters + filter] = static_cast<int32_t>(
          weights.over(rows[zone / columns.size()].taps, columns[zone % columns.size()].taps));
    }
  }
  return sums;
}

}  // namespace

ValueId add_zero_point_correction(GraphBuilder& builder, const Convolution& layer,
                                  ValueId zero_point, Label label) {
  const WindowAxes axes = axes_of(layer.window(), layer.input);
  const std::vector<Zone> rows = zones_of(builder, axes.rows);
  const std::vector<Zone> columns = zones_of(builder, axes.columns);
  const bool is_uniform = rows.size() == 1 && columns.size() == 1;
  builder.charge(4 * element_count({std::ssize(rows), std::ssize(columns), layer.filters()}));
  Tensor<int32_t> sums = weight_sums(layer, rows, columns);
  if (is_uniform) sums.shape = {layer.filters()};
  const ValueId shares =
      builder.add(Arithmetic::multiply, {builder.add_constant(std::move(sums)), zero_point},
                  {"Mul", label.name});
  if (is_uniform) return shares;
  return builder.add(Resize{zone_numbers(rows), zone_numbers(columns)}, {shares},
                     {"Resize", label.name});
}

}  // namespace vtakit::importer::onnx
