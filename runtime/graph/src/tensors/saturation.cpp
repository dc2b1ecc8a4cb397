#include <set>

#include <fmt/format.h>

#include "vtakit/runtime/samples.hpp"

namespace vtakit {
namespace {

/// Calibration clips far fewer. Unscaled pixels give more, even those of a thin stroke on black.
constexpr double warning_share = 0.05;

/// How the real values of `input` become integers: by its own scale, or in the first node that
/// quantises them unchanged.
std::optional<Quantize> quantization_of(const Graph& graph, ValueId input) {
  const Value& port = graph[input];
  if (size_of(port.type) == 1 && port.quantization) return Quantize{*port.quantization, port.type};
  std::set<ValueId> copies{input};
  for (const Node& node : graph.nodes()) {
    if (!copies.contains(node.inputs.front())) continue;
    const Operator& operation = node.operation;
    if (const auto* quantize = std::get_if<Quantize>(&operation)) return *quantize;
    if (std::holds_alternative<Reshape>(operation) || std::holds_alternative<Pad>(operation) ||
        std::holds_alternative<Transpose>(operation)) {
      copies.insert(node.output);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> saturation_warning(const Graph& graph, ValueId input,
                                              const NpyArray& array) {
  if (array.kind != NpyArray::Kind::floating) return std::nullopt;
  const std::optional<Quantize> quantize = quantization_of(graph, input);
  if (!quantize) return std::nullopt;
  const float least = quantize->to.dequantize(lowest_of(quantize->result));
  const float most = quantize->to.dequantize(lowest_of(quantize->result) + 255);
  // A range often ends a step short, as at 255/256 for values up to 1.
  const double slack = 1.5 * quantize->to.scale;
  const int64_t count = element_count(array.shape);
  int64_t beyond = 0;
  for (int64_t i = 0; i < count; ++i) {
    const double value = array.at(i);
    if (value < least - slack || value > most + slack) ++beyond;
  }
  const double share = static_cast<double>(beyond) / static_cast<double>(count);
  if (share <= warning_share) return std::nullopt;
  return fmt::format(
      "{:.0f}% of the values saturate, since the input {} is quantised from {:.4g} to {:.4g}; "
      "scale them as the model was trained",
      100 * share, port_name(graph[input]), least, most);
}

}  // namespace vtakit
