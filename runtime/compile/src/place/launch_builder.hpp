#pragma once

#include <set>

#include "place/place.hpp"

namespace vtakit::compiler {

using ImageAxis = int64_t ImageShape::*;
inline constexpr std::array axes_from_the_last{&ImageShape::channels, &ImageShape::width,
                                               &ImageShape::height};

/// Adds tensors and layers to a launch, on behalf of one node at a time.
class LaunchBuilder {
 public:
  LaunchBuilder(const Config& config, BatchLanes lanes) : config_(&config), lanes_(lanes) {}

  const Config& config() const { return *config_; }
  bool images_share_elements() const { return lanes_ == BatchLanes::images; }
  PlacedLaunch& launch() { return launch_; }
  const PlacedLaunch& launch() const { return launch_; }
  ImageShape image_of(TensorId tensor) const { return launch_.tensors[tensor].image; }

  void begin_node(std::size_t index, ValueId result);

  /// Each of these returns the new tensor.
  TensorId add_feed(Feed feed, const ImageShape& image);
  TensorId add_layer(DeviceOperator operation, std::vector<TensorId> inputs,
                     const ImageShape& image, int64_t planes = 1);
  TensorId add_view(DeviceTensor::View view, const ImageShape& image);
  TensorId copy(TensorId source);
  /// The elements of `source` in their order, spare lanes and all. It is copied first unless it has
  /// an array to itself.
  TensorId regroup(TensorId source, const ImageShape& image);

  struct Part {
    TensorId tensor;
    /// See `DeviceTensor::Part`.
    ImageShape extent;
  };
  /// Lets the parts lie inside one tensor, each beginning a block. Those that must lie elsewhere
  /// are copied.
  TensorId join(const std::vector<Part>& parts, ImageAxis axis);

 private:
  TensorId add_tensor(DeviceTensor tensor);

  const Config* config_;
  BatchLanes lanes_;
  PlacedLaunch launch_;
  std::size_t node_ = 0;
  ValueId result_ = 0;
  std::set<TensorId> regrouped_;
};

}  // namespace vtakit::compiler
