#include "channel_tables.hpp"

#include "host_operators.hpp"
#include "place/input_tables.hpp"

namespace vtakit::stepping {

// The nodes themselves run on a column of all bytes, which a constant for each channel widens.
ChannelTables::ChannelTables(std::span<const std::size_t> nodes, const Graph& graph) {
  const ValueId source = compiler::argument_of(graph.nodes()[nodes.front()], graph);
  AnyTensor table = zeros(graph[source].type, {256, 1});
  for (int byte = 0; std::byte & each : storage_of(table)) each = static_cast<std::byte>(byte++);
  for (const std::size_t index : nodes) {
    const Node& node = graph.nodes()[index];
    const ValueId argument = compiler::argument_of(node, graph);
    AnyTensor constant;
    std::vector<const AnyTensor*> operands;
    for (const ValueId input : node.inputs) {
      operands.push_back(input == argument ? &table : &constant);
      if (input == argument) continue;
      constant = graph[input].constant.value();
      shape_of(constant) = {element_count(graph[input].shape)};
    }
    table = host::evaluate(node.operation, operands);
  }
  entries_ = std::get<Tensor<int8_t>>(std::move(table));
}

Tensor<int8_t> ChannelTables::operator()(const AnyTensor& input) const {
  const auto bytes = storage_of(input);
  const auto channels = static_cast<std::size_t>(entries_.shape.back());
  auto result = Tensor<int8_t>::zeros(shape_of(input));
  for (std::size_t pixel = 0; pixel < bytes.size(); pixel += channels) {
    for (std::size_t c = 0; c < channels; ++c) {
      result.values[pixel + c] =
          entries_.values[std::to_integer<std::size_t>(bytes[pixel + c]) * channels + c];
    }
  }
  return result;
}

}  // namespace vtakit::stepping
