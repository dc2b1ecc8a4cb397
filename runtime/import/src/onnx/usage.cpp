#include "onnx/usage.hpp"

#include <algorithm>
#include <ranges>

#include "onnx/operators.hpp"

namespace vtakit::importer::onnx {

Names find_images(const Model& model) {
  Names images;
  for (const NodeRecord& node : std::views::reverse(model.nodes)) {
    const Row* row = find_row(node.full_op());
    const AxisUse use = row != nullptr ? row->axes : AxisUse::other;
    const auto is_image = [&](const std::string& name) { return images.contains(name); };
    if (use == AxisUse::image && !node.inputs.empty()) images.insert(node.inputs.front());
    if (use == AxisUse::kept && std::ranges::any_of(node.outputs, is_image)) {
      images.insert(node.inputs.begin(), node.inputs.end());
    }
  }
  return images;
}

Readers readers_in(const Model& model) {
  Readers readers;
  for (const NodeRecord& node : model.nodes) {
    for (const std::string& input : node.inputs) ++readers[input];
  }
  for (const Port& output : model.outputs) ++readers[output.name];
  readers.erase("");
  return readers;
}

std::map<std::string_view, std::string_view> find_quantized_forms(const Model& model,
                                                                  const Readers& readers) {
  std::map<std::string_view, std::string_view> forms;
  for (const NodeRecord& node : model.nodes) {
    if (node.op == "QuantizeLinear" && !node.outputs.empty() &&
        readers.at(node.inputs.front()) == 1) {
      forms[node.inputs.front()] = node.outputs.front();
    }
  }
  return forms;
}

}  // namespace vtakit::importer::onnx
