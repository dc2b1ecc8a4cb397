#include "place/softmax.hpp"

#include "place/moves.hpp"
#include "vtakit/isa/output_stage.hpp"

namespace vtakit::compiler {
namespace {

TensorId place_planes(LaunchBuilder& builder, const Softmax& softmax, TensorId columns) {
  const ImageShape image = builder.image_of(columns);
  const TensorId largest =
      builder.add_layer(Pool{.input = image, .window = {.size = {1, image.width}}}, {columns},
                        {1, 1, 1, image.channels});
  const Exponentials exponentials(softmax.factor);
  const Add difference{.sum = {1, 127}, .subtracts = true};
  constexpr std::array<std::pair<int, int>, 5> fields{
      {{0, 255}, {8, 255}, {16, 255}, {24, 255}, {12, 15}}};
  std::vector<LaunchBuilder::Part> planes;
  for (const auto& field : fields) {
    planes.push_back({builder.add_layer(difference, {columns, largest}, image), image});
    builder.launch().layers.back().table = Lookup::of_stored([&](int32_t stored) {
      const auto [shift, mask] = field;
      const int64_t value = exponentials.values[127 - stored] + ExponentialPlanes::half;
      return ExponentialPlanes::zero_point - (value >> shift & mask);
    });
  }
  return builder.join(planes, &ImageShape::height);
}

TensorId place_scales(LaunchBuilder& builder, TensorId planes) {
  const int64_t block = builder.config().block();
  const int64_t lanes = round_up(builder.image_of(planes).channels, block);
  const TensorId bytes =
      builder.add_layer(SoftmaxScales{}, {planes}, {1, 1, 1, lanes}, channel_scale_bytes);
  const TensorId scales =
      swapped(builder, builder.regroup(bytes, {1, 1, channel_scale_bytes, lanes}));
  return reshaped(builder, scales, {1, 1, lanes * channel_scale_bytes / block, block});
}

}  // namespace

TensorId place_softmax(LaunchBuilder& builder, const Softmax& softmax, TensorId rows) {
  const TensorId columns = swapped(builder, rows);
  const TensorId planes = place_planes(builder, softmax, columns);
  const TensorId scales = place_scales(builder, planes);
  return swapped(builder,
                 builder.add_layer(SoftmaxShares{}, {planes, scales}, builder.image_of(columns)));
}

}  // namespace vtakit::compiler
