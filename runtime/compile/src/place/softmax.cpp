#include "place/softmax.hpp"

#include "place/exponential_planes.hpp"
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
  // With scales of 1, an ADD is exact.
  constexpr int32_t at_the_largest = 127;
  const Add difference{.sum = {.zero_point = at_the_largest}, .subtracts = true};
  std::vector<LaunchBuilder::Part> planes;
  for (const exponential_planes::Plane& plane : exponential_planes::all) {
    planes.push_back({builder.add_layer(difference, {columns, largest}, image), image});
    builder.launch().layers.back().table = Lookup::of_stored([&](int32_t stored) {
      const int64_t value = exponentials.values[at_the_largest - stored] + exponential_planes::half;
      return exponential_planes::zero_point - (value >> plane.first_bit) % (1 << plane.bits);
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
