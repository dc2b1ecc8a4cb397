// Follows the samples through a graph. A tensor of N samples has a stride: element i belongs to
// sample i / stride % N. For an input of Nx4x3 it is 12. A reshape keeps it, whatever axes it
// merges; a transpose to 4xNx3 makes it 3.
//
// Any other operator must leave alone the axis in which the samples then lie, or it might mix them
// or tell them apart. The axis is a batch if they come through to axis 0 of every output.

#include "batch_proof.hpp"

#include <algorithm>
#include <map>

#include "inference.hpp"
#include "vtakit/runtime/samples.hpp"

namespace vtakit {
namespace {

/// Index j of `axis` belongs to sample j / run % N.
struct SampleAxis {
  std::size_t axis = 0;
  int64_t run = 1;

  bool operator==(const SampleAxis&) const = default;
};

/// The stride of the samples in a node's result; none if the node does not keep them apart.
class SampleTracker {
 public:
  using Stride = std::optional<int64_t>;

  /// An input without a stride is the same for all samples. At least one has a stride.
  SampleTracker(const Graph& graph, const Node& node, const std::map<ValueId, int64_t>& strides,
                int64_t samples)
      : samples_(samples) {
    for (const ValueId id : node.inputs) {
      inputs_.push_back(&graph[id]);
      strides_.push_back(strides.contains(id) ? Stride(strides.at(id)) : std::nullopt);
    }
    result_ = infer_result(node.operation, inputs_).shape;
  }

  Stride operator()(const Reshape& /*reshape*/) const { return strides_[0]; }
  Stride operator()(const Lookup& /*lookup*/) const { return strides_[0]; }
  Stride operator()(const Quantize& /*quantize*/) const { return strides_[0]; }
  Stride operator()(const Dequantize& /*dequantize*/) const { return strides_[0]; }
  Stride operator()(const Map& /*map*/) const { return strides_[0]; }
  Stride operator()(const Clip& /*clip*/) const { return strides_[0]; }

  /// Its range is that of the whole tensor.
  Stride operator()(const DynamicQuantize& /*quantize*/) const { return std::nullopt; }

  Stride operator()(const Add& /*add*/) const { return through_pair(); }
  Stride operator()(const Multiply& /*multiply*/) const { return through_pair(); }
  Stride operator()(Arithmetic /*kind*/) const { return through_pair(); }

  Stride operator()(const QuantizedConvolution& convolution) const {
    return through_window(convolution.layer.input, convolution.layer.window(), true);
  }
  Stride operator()(const FloatConvolution& layer) const {
    return through_window(layer.input, layer.window(), true);
  }
  Stride operator()(const Pool& pool) const {
    return through_window(pool.input, pool.window, false);
  }

  Stride operator()(const Softmax& /*softmax*/) const {
    return through([&](std::size_t axis) { return axis + 1 != result_.size(); });
  }
  Stride operator()(const Rescale& /*rescale*/) const {
    return through([&](std::size_t axis) { return axis + 1 != result_.size(); });
  }
  Stride operator()(const Pad& pad) const {
    return through([&](std::size_t axis) { return pad.before[axis] + pad.after[axis] == 0; });
  }
  Stride operator()(const StridedSlice& slice) const {
    return through([&](std::size_t axis) { return slice.ranges[axis].step == 1; });
  }
  Stride operator()(const Repeat& repeat) const {
    return through([&](std::size_t axis) { return repeat.times[axis] == 1; });
  }
  Stride operator()(const Resize& resize) const {
    return through([&](std::size_t axis) {
      const auto& sources = axis == 1 ? resize.rows : resize.columns;
      return axis == 0 || axis == 3 ||
             std::ranges::adjacent_find(sources, std::greater_equal()) == sources.end();
    });
  }

  Stride operator()(const Transpose& transpose) const {
    std::optional<SampleAxis> place = locate(0, inputs_[0]->shape);
    if (!place) return std::nullopt;
    const Axes& axes = transpose.axes;
    place->axis = std::ranges::find(axes, static_cast<int64_t>(place->axis)) - axes.begin();
    return in_result(*place);
  }

  Stride operator()(const Concatenate& concatenate) const {
    const auto place_in = [&](std::size_t input) {
      return locate(input, concatenate.shape_of_part(inputs_[input]->shape));
    };
    const std::optional<SampleAxis> place = place_in(0);
    if (!place || static_cast<int64_t>(place->axis) == concatenate.axis) return std::nullopt;
    for (std::size_t input = 1; input < inputs_.size(); ++input) {
      if (place_in(input) != place) return std::nullopt;
    }
    return in_result(*place);
  }

 private:
  /// Where an input, taken as `shape`, has its samples, if one axis holds them.
  std::optional<SampleAxis> locate(std::size_t input, const Shape& shape) const {
    if (!strides_[input]) return std::nullopt;
    const int64_t stride = *strides_[input];
    const std::vector<int64_t> steps = Indexing::dense(shape).strides;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (stride % steps[axis] == 0 && steps[axis] * shape[axis] % (stride * samples_) == 0) {
        return SampleAxis{axis, stride / steps[axis]};
      }
    }
    return std::nullopt;
  }

  int64_t in_result(const SampleAxis& place) const {
    return place.run * Indexing::dense(result_).strides[place.axis];
  }

  /// For an operator that keeps the axes of its input, taken as `shape`. It must also keep the size
  /// of the samples' axis.
  Stride through(const Shape& shape, const auto& leaves_alone) const {
    const std::optional<SampleAxis> place = locate(0, shape);
    if (!place || result_[place->axis] != shape[place->axis] || !leaves_alone(place->axis)) {
      return std::nullopt;
    }
    return in_result(*place);
  }
  Stride through(const auto& leaves_alone) const {
    return through(inputs_[0]->shape, leaves_alone);
  }

  /// A dense layer or a reduction may have the samples as rows or columns.
  Stride through_window(const ImageShape& image, const Window& window, bool mixes_channels) const {
    const Padding& pads = window.padding;
    const std::array alone{
        true, window.size.height == 1 && window.stride.height == 1 && pads.top + pads.bottom == 0,
        window.size.width == 1 && window.stride.width == 1 && pads.left + pads.right == 0,
        !mixes_channels};
    return through(image.shape(), [&](std::size_t axis) { return alone[axis]; });
  }

  /// The two have their samples in one place, or one is broadcast along that axis.
  Stride through_pair() const {
    std::array shapes{inputs_[0]->shape, inputs_[1]->shape};
    for (Shape& shape : shapes) shape.insert(shape.begin(), result_.size() - shape.size(), 1);
    const std::size_t first = strides_[0] ? 0 : 1;
    const std::size_t other = 1 - first;
    const std::optional<SampleAxis> place = locate(first, shapes[first]);
    if (!place) return std::nullopt;
    const bool agree =
        strides_[other] ? locate(other, shapes[other]) == place : shapes[other][place->axis] == 1;
    return agree ? Stride(in_result(*place)) : std::nullopt;
  }

  int64_t samples_;
  std::vector<const Value*> inputs_;
  std::vector<Stride> strides_;
  Shape result_;
};

/// That each sample meets the same operators, however many there are: x / len(x) is no batch.
bool does_the_same(const Import& one, const Import& many, int64_t samples) {
  const auto grows_along_one_axis = [&](Shape small, const Shape& large) {
    const auto differing = std::ranges::mismatch(small, large).in1;
    if (differing != small.end()) *differing *= samples;
    return small == large;
  };
  return one.sizes_used == many.sizes_used &&
         std::ranges::equal(one.shapes, many.shapes, grows_along_one_axis);
}

}  // namespace

bool is_batch(const Import& one, const Import& many, std::span<const std::size_t> inputs,
              int64_t samples) {
  if (!does_the_same(one, many, samples)) return false;
  const Graph& graph = many.graph;
  const auto outermost = [&](ValueId id) { return element_count(graph[id].shape) / samples; };
  std::map<ValueId, int64_t> strides;
  for (const std::size_t position : inputs) {
    strides[graph.inputs()[position]] = outermost(graph.inputs()[position]);
  }
  for (const Node& node : graph.nodes()) {
    if (std::ranges::none_of(node.inputs, [&](ValueId id) { return strides.contains(id); })) {
      continue;
    }
    const auto stride = std::visit(SampleTracker(graph, node, strides, samples), node.operation);
    if (!stride) return false;
    strides[node.output] = *stride;
  }
  return std::ranges::equal(one.graph.outputs(), graph.outputs(), [&](ValueId single, ValueId id) {
    return strides.contains(id) && strides[id] == outermost(id) &&
           graph[id].shape == Samples(one.graph[single]).stacked_shape(samples);
  });
}

}  // namespace vtakit
