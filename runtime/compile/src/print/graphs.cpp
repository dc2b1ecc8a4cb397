#include <fmt/format.h>
#include <fmt/ostream.h>

#include "print/print.hpp"
#include "print/window_text.hpp"

namespace vtakit::compiler {
namespace {

std::string padding_text(const Padding& padding) {
  if (padding == Padding{}) return "";
  return fmt::format(", padding top {} bottom {} left {} right {}", padding.top, padding.bottom,
                     padding.left, padding.right);
}

std::string text_of(const ConvolutionShape& layer) {
  return fmt::format("{} filters, window {}{}", layer.filters, window_text(layer),
                     padding_text(layer.window.padding));
}

std::string text_of(const Rescale& rescale) {
  return fmt::format("rescale{} to zero point {}, clamp from {} to {}",
                     rescale.scales.size() > 1 ? " each channel" : "", rescale.zero_point,
                     rescale.clamp.min, rescale.clamp.max);
}

std::string text_of(const QuantizedConvolution& convolution) {
  const Overloaded stage_text{
      [](const Rescale& rescale) { return text_of(rescale); },
      [](const Shift& shift) { return fmt::format("shift by {}", shift.bits); },
      [](const RawSums& /*sums*/) { return std::string("raw sums"); }};
  return fmt::format("{}, input zero point {}{}; {}", text_of(convolution.layer.shape()),
                     convolution.layer.input_zero_point,
                     convolution.layer.bias.empty() ? "" : ", bias",
                     std::visit(stage_text, convolution.stage));
}

std::string text_of(const Pool& pool) {
  constexpr EnumArray<Pool::Kind, const char*, 3> kinds{{"maximum", "average", "mean"}};
  return fmt::format("{}, window {}{}", kinds[pool.kind], window_text(pool.window),
                     padding_text(pool.window.padding));
}

std::string text_of(const Add& add) { return add.subtracts ? "difference" : "sum"; }

std::string text_of(const Multiply& /*multiply*/) { return "product"; }
std::string text_of(const SquaredDifference& /*op*/) { return "squared difference"; }
std::string text_of(const Prelu& /*op*/) { return "negative elements times their slopes"; }
std::string text_of(const PreluLayer& layer) { return text_of(layer.prelu); }
std::string text_of(const Resize& /*resize*/) { return "nearest pixels"; }
std::string text_of(const Interpolate& /*op*/) { return "mixed pixels"; }
std::string text_of(const Copy& /*op*/) { return "a copy"; }
std::string text_of(const Fill& fill) { return fmt::format("all {}", fill.value); }
std::string text_of(const Selection& /*op*/) { return "some channels of each pixel"; }
std::string text_of(const ChannelMean& /*op*/) { return "the mean of each pixel's channels"; }
std::string text_of(const Packing& /*op*/) { return "packed as weights"; }
std::string text_of(const Transposition& /*op*/) { return "unpacked and transposed"; }
std::string text_of(const MatrixProduct& /*op*/) { return "matrix product"; }
std::string text_of(const Softmax& /*op*/) { return ""; }
std::string text_of(const SoftmaxScales& /*op*/) {
  return "1 / each sum of exponentials, as a scale";
}
std::string text_of(const SoftmaxShares& /*op*/) { return "the exponentials, rescaled"; }

std::string text_of(const MatMul& op) {
  return fmt::format("{} times {}", op.transposes_a ? "transposed" : "matrices",
                     op.transposes_b ? "transposed" : "matrices");
}

std::string text_of(const Repeat& repeat) {
  return fmt::format("times ({})", fmt::join(repeat.times, ", "));
}

std::string text_of(const Transpose& transpose) {
  return fmt::format("axes ({})", fmt::join(transpose.axes, ", "));
}

std::string text_of(const StridedSlice& slice) {
  std::vector<std::string> axes;
  axes.reserve(slice.ranges.size());
  for (const auto& [first, count, step] : slice.ranges) {
    axes.push_back(
        fmt::format("{} from {}{}", count, first, step != 1 ? fmt::format(" by {}", step) : ""));
  }
  return fmt::to_string(fmt::join(axes, ", "));
}

std::string text_of(const Lookup& /*lookup*/) { return "through a table"; }

std::string text_of(const Concatenate& concatenate) {
  return fmt::format("along {}axis {}", concatenate.new_axis ? "the new " : "", concatenate.axis);
}

std::string text_of(const Pad& pad) {
  return fmt::format("with {}, before ({}), after ({})", pad.value, fmt::join(pad.before, ", "),
                     fmt::join(pad.after, ", "));
}

std::string text_of(const Reshape& /*reshape*/) { return ""; }

/// The graph's name for the operator, if the model has another, and what decides its work.
std::string summary_of(const Node& node) {
  const std::string details = std::visit(
      []<class Op>(const Op& each) -> std::string {
        if constexpr (std::is_same_v<Op, FloatConvolution>) {
          return text_of(each.shape());
        } else if constexpr (HostOnly<Op>) {
          return "";
        } else {
          return text_of(each);
        }
      },
      node.operation);
  const std::string_view name = traits_of(node.operation).name;
  std::vector<std::string_view> parts;
  if (name != node.op) parts.push_back(name);
  if (!details.empty()) parts.emplace_back(details);
  return parts.empty() ? "" : fmt::format(": {}", fmt::join(parts, ", "));
}

std::string declared(const Graph& graph, ValueId id) {
  return fmt::format("%{} {} {}", id, name_of(graph[id].type), to_string(graph[id].shape));
}

std::string listed(char sign, const std::vector<std::size_t>& ids) {
  return fmt::format("{}{}", sign, fmt::join(ids, std::string(", ") + sign));
}

std::string heading_of(const Graph& graph, std::size_t index) {
  const Node& node = graph.nodes()[index];
  return fmt::format("layer {}, {}", index, describe(node.op, node.name));
}

void print_launch(std::ostream& out, const PlacedLaunch& launch, const Graph& graph) {
  const auto tensor = [&](TensorId id) {
    const auto& [value, image, planes, part_of, view_of] = launch.tensors[id];
    return fmt::format("t{} {} {}{}{}", id, short_name(graph[value].name), to_string(image.shape()),
                       part_of ? fmt::format(" (a part of t{})", part_of->whole) : "",
                       view_of ? fmt::format(" (a view of t{})", view_of->source) : "");
  };
  for (const auto& [value, id, broadcast_to, folding, tables] : launch.feeds) {
    fmt::print(out, "  the host writes %{} as {}{}{}{}\n", value, tensor(id),
               tables.empty() ? "" : ", through a table", broadcast_to ? ", broadcast" : "",
               folding ? ", with the taps of each window as channels" : "");
  }
  for (TensorId id = 0; id < launch.tensors.size(); ++id) {
    if (launch.tensors[id].view_of) fmt::print(out, "  {}\n", tensor(id));
  }
  for (const auto& [node, operation, inputs, output, table] : launch.layers) {
    fmt::print(out, "  {}\n    {} from {}: {}{}\n", heading_of(graph, node), tensor(output),
               inputs.empty() ? "nothing" : listed('t', inputs),
               std::visit([](const auto& each) { return text_of(each); }, operation),
               table ? ", then through a table" : "");
  }
  for (const auto& [value, id] : launch.results) {
    fmt::print(out, "  the host reads t{} as %{}\n", id, value);
  }
}

}  // namespace

void print(std::ostream& out, const Graph& graph) {
  const auto print_value = [&](const char* what, ValueId id) {
    fmt::print(out, "{} {} \"{}\"\n", what, declared(graph, id), printable(graph[id].name));
  };
  for (const ValueId input : graph.inputs()) print_value("input", input);
  for (ValueId id = 0; id < graph.values().size(); ++id) {
    if (graph[id].constant) print_value("constant", id);
  }
  for (std::size_t index = 0; const Node& node : graph.nodes()) {
    fmt::print(out, "{}\n  {} from {}{}\n", heading_of(graph, index++),
               declared(graph, node.output), listed('%', node.inputs), summary_of(node));
  }
  for (const ValueId output : graph.outputs()) print_value("output", output);
}

void print(std::ostream& out, const Placement& placement, const Graph& graph) {
  int64_t launches = 0;
  const auto print_host = [&](std::size_t node) {
    fmt::print(out, "host: {}\n  {}\n", heading_of(graph, node),
               placement.host_reasons[node].value());
  };
  const Overloaded print_step{[&](const HostLayer& layer) { print_host(layer.node); },
                              [&](const FloatLayers& layers) {
                                print_host(layers.node);
                                fmt::print(out, "  in one pass from {} to %{}\n",
                                           listed('%', layers.inputs), layers.output);
                              },
                              [&](const PlacedLaunch& launch) {
                                fmt::print(out, "launch {}\n", launches++);
                                print_launch(out, launch, graph);
                              }};
  for (const auto& step : placement.steps) std::visit(print_step, step);
}

}  // namespace vtakit::compiler
