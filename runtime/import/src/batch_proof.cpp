// Follows the samples through a graph. A tensor of N samples has a stride: element i belongs to
// sample i / stride % N. For an input of Nx4x3 it is 12. A reshape keeps it, whatever axes it
// merges; a transpose to 4xNx3 makes it 3.
//
// Through any node, the samples must lie in a parallel axis (traits.hpp), or it might mix them or
// tell them apart. The model's axis is a batch if they come through to axis 0 of every output.

#include "batch_proof.hpp"

#include <algorithm>
#include <map>

#include "inference.hpp"
#include "vtakit/runtime/samples.hpp"

namespace vtakit::importer {
namespace {

/// The stride in a node's result of samples that have `stride` in an input, if one of that input's
/// parallel axes holds them all.
std::optional<int64_t> carried_through(const Indexing& axes, int64_t stride, int64_t samples) {
  const std::vector<int64_t> steps = Indexing::dense(axes.shape).strides;
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    const bool holds_them =
        stride % steps[axis] == 0 && steps[axis] * axes.shape[axis] % (stride * samples) == 0;
    if (holds_them && axes.strides[axis] != 0) return stride / steps[axis] * axes.strides[axis];
  }
  return std::nullopt;
}

/// Whether an input without samples is broadcast along those of the result, which have `stride`.
bool is_the_same_for_all(const Indexing& axes, int64_t stride, int64_t samples) {
  for (std::size_t axis = 0; axis < axes.shape.size(); ++axis) {
    const int64_t step = axes.strides[axis];
    if (step == 0 || axes.shape[axis] == 1) continue;
    if (stride % (step * axes.shape[axis]) != 0 && step % (stride * samples) != 0) return false;
  }
  return true;
}

/// None if the node does not keep the samples apart. At least one of its inputs has a stride.
std::optional<int64_t> stride_in_result(const Graph& graph, const Node& node,
                                        const std::map<ValueId, int64_t>& strides,
                                        int64_t samples) {
  const std::vector<Indexing> axes = infer_result(node.operation, graph, node.inputs).parallel_axes;
  if (axes.size() != node.inputs.size()) return std::nullopt;
  std::optional<int64_t> result;
  for (std::size_t input = 0; input < axes.size(); ++input) {
    const auto stride = strides.find(node.inputs[input]);
    if (stride == strides.end()) continue;
    const std::optional<int64_t> carried = carried_through(axes[input], stride->second, samples);
    if (!carried || (result && result != carried)) return std::nullopt;
    result = carried;
  }
  for (std::size_t input = 0; input < axes.size(); ++input) {
    if (strides.contains(node.inputs[input])) continue;
    if (!is_the_same_for_all(axes[input], *result, samples)) return std::nullopt;
  }
  return result;
}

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
    const auto stride = stride_in_result(graph, node, strides, samples);
    if (!stride) return false;
    strides[node.output] = *stride;
  }
  return std::ranges::equal(one.graph.outputs(), graph.outputs(), [&](ValueId single, ValueId id) {
    return strides.contains(id) && strides[id] == outermost(id) &&
           graph[id].shape == Samples(one.graph[single]).stacked_shape(samples);
  });
}

}  // namespace vtakit::importer
