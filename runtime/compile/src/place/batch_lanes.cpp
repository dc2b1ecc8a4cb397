#include "place/batch_lanes.hpp"

#include <algorithm>

namespace vtakit::compiler {
namespace {

bool keeps_images_in_place(const DeviceTensor& tensor, const PlacedLaunch& launch) {
  const auto has_images_of = [&](TensorId other) {
    return tensor.image.batch == launch.tensors[other].image.batch;
  };
  if (tensor.part_of) return has_images_of(tensor.part_of->whole);
  if (!tensor.view_of) return true;
  const auto* order = std::get_if<PixelOrder>(&tensor.view_of->how);
  return has_images_of(tensor.view_of->source) && (order == nullptr || order->front() == 0);
}

// A layer's input has the images of its output, or a single one, which the host then writes into
// every lane.
bool can_spread_images(const PlacedLaunch& launch) {
  return std::ranges::all_of(launch.layers,
                             [&](const DeviceLayer& layer) {
                               return launch.tensors[layer.output].image.batch > 1;
                             }) &&
         std::ranges::all_of(launch.tensors, [&](const DeviceTensor& tensor) {
           return keeps_images_in_place(tensor, launch);
         });
}

}  // namespace

BatchLanes choose_batch_lanes(const Placement& placement) {
  BatchLanes lanes = BatchLanes::samples;
  for (const auto& step : placement.steps) {
    const auto* launch = std::get_if<PlacedLaunch>(&step);
    if (launch == nullptr) continue;
    if (!can_spread_images(*launch)) return BatchLanes::samples;
    lanes = BatchLanes::images;
  }
  return lanes;
}

}  // namespace vtakit::compiler
