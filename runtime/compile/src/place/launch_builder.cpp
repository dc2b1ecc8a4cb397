#include "place/launch_builder.hpp"

namespace vtakit::compiler {

void LaunchBuilder::begin_node(std::size_t index, ValueId result) {
  node_ = index;
  result_ = result;
}

TensorId LaunchBuilder::add_tensor(DeviceTensor tensor) {
  launch_.tensors.push_back(tensor);
  return launch_.tensors.size() - 1;
}

TensorId LaunchBuilder::add_feed(Feed feed, const ImageShape& image) {
  feed.tensor = add_tensor({feed.value, image});
  return launch_.feeds.emplace_back(std::move(feed)).tensor;
}

TensorId LaunchBuilder::add_layer(DeviceOperator operation, std::vector<TensorId> inputs,
                                  const ImageShape& image, int64_t planes) {
  const TensorId output = add_tensor({result_, image, planes});
  launch_.layers.push_back({node_, std::move(operation), std::move(inputs), output});
  return output;
}

TensorId LaunchBuilder::add_view(DeviceTensor::View view, const ImageShape& image) {
  return add_tensor({.value = result_, .image = image, .view_of = view});
}

TensorId LaunchBuilder::copy(TensorId source) {
  return add_layer(Copy{}, {source}, image_of(source));
}

TensorId LaunchBuilder::regroup(TensorId source, const ImageShape& image) {
  const DeviceTensor& tensor = launch_.tensors[source];
  if (tensor.part_of ||
      (tensor.view_of && !std::holds_alternative<Regrouping>(tensor.view_of->how))) {
    source = copy(source);
  }
  regrouped_.insert(source);
  return add_view({source, Regrouping{}}, image);
}

TensorId LaunchBuilder::join(const std::vector<Part>& parts, ImageAxis axis) {
  std::vector<TensorId> own;
  std::set<TensorId> claimed;
  for (const auto& [id, extent] : parts) {
    const DeviceTensor& tensor = launch_.tensors[id];
    const bool is_free =
        !tensor.part_of && !tensor.view_of && !regrouped_.contains(id) && claimed.insert(id).second;
    own.push_back(is_free ? id : copy(id));
  }

  ImageShape image = parts.front().extent;
  ImageShape corner{0, 0, 0, 0};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const int64_t length = parts[i].extent.*axis;
    launch_.tensors[own[i]].part_of = {launch_.tensors.size(), corner, parts[i].extent};
    image.*axis = corner.*axis + length;
    corner.*axis += axis == &ImageShape::channels ? round_up(length, config_->block()) : length;
  }
  return add_tensor({result_, image});
}

}  // namespace vtakit::compiler
