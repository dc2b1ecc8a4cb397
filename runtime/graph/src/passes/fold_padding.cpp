#include <map>
#include <tuple>

#include "passes/passes.hpp"

namespace vtakit {
namespace {

/// Takes the pad of `input` off `padded`, which may see the result in another shape, if it only
/// adds rows and columns to that.
std::optional<Padding> unpad(const Pad& pad, const Shape& input, ImageShape& padded) {
  Padding padding;
  int64_t stride = 1;
  for (std::size_t axis = input.size(); axis-- > 0;) {
    const int64_t size = pad.before[axis] + input[axis] + pad.after[axis];
    if (size > input[axis]) {
      if (stride == padded.channels && size == padded.width) {
        std::tie(padding.left, padding.right) = std::pair(pad.before[axis], pad.after[axis]);
      } else if (stride == padded.width * padded.channels && size == padded.height) {
        std::tie(padding.top, padding.bottom) = std::pair(pad.before[axis], pad.after[axis]);
      } else {
        return std::nullopt;
      }
    }
    stride *= size;
  }
  padded.height -= padding.top + padding.bottom;
  padded.width -= padding.left + padding.right;
  return padding;
}

bool absorb(const Pad& pad, const Shape& input, Convolution& layer) {
  if (layer.transposed || pad.value != layer.input_zero_point) return false;
  const auto padding = unpad(pad, input, layer.input);
  if (padding) layer.padding = layer.padding + *padding;
  return padding.has_value();
}

bool absorb(const Pad& pad, const Shape& input, Pool& pool) {
  const bool never_wins =
      pool.kind == Pool::Kind::max && pad.value == -128 && pool.zeros == Padding{};
  if (!never_wins && pad.value != pool.from.zero_point) return false;
  const auto padding = unpad(pad, input, pool.input);
  if (padding) pool.window.padding = pool.window.padding + *padding;
  if (padding && !never_wins) pool.zeros = pool.zeros + *padding;
  return padding.has_value();
}

bool absorb(const Pad& pad, const Shape& input, Operator& reader) {
  if (auto* convolution = std::get_if<QuantizedConvolution>(&reader)) {
    return absorb(pad, input, convolution->layer);
  }
  auto* pool = std::get_if<Pool>(&reader);
  return pool != nullptr && absorb(pad, input, *pool);
}

}  // namespace

Graph fold_padding(Graph graph) {
  struct Padded {
    Pad pad;
    ValueId source;
  };
  // The results of pads, in any shape.
  std::map<ValueId, Padded> padded;
  graph.rebuild([&](Node node) {
    ValueId& input = node.inputs.front();
    for (auto found = padded.find(input); found != padded.end(); found = padded.find(input)) {
      const auto& [pad, source] = found->second;
      if (!absorb(pad, graph[source].shape, node.operation)) break;
      input = source;
    }
    const auto* pad = std::get_if<Pad>(&node.operation);
    if (pad != nullptr && graph[input].type == ElementType::int8) {
      padded.emplace(node.output, Padded{*pad, input});
    } else if (std::holds_alternative<Reshape>(node.operation) && padded.contains(input)) {
      padded.emplace(node.output, padded.at(input));
    }
    graph.put_back(std::move(node));
  });
  return graph;
}

}  // namespace vtakit
