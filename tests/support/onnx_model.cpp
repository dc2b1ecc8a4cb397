#include "support/onnx_model.hpp"

#include <numeric>

#include <fmt/format.h>
#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

#include "support/manual_rows.hpp"
#include "vtakit/runtime/network.hpp"

namespace vtakit::test {
namespace {

std::string tensor_fields(OnnxType type, const Shape& shape, const Numbers& values) {
  const std::map<OnnxType, const char*> fields{{f32, "float"}, {f64, "double"}, {s64, "int64"}};
  return fmt::format("data_type: {} dims: [{}] {}_data: [{}]", int{type}, fmt::join(shape, ","),
                     fields.contains(type) ? fields.at(type) : "int32", fmt::join(values, ","));
}

std::string attribute(std::string_view name, std::string_view type, const std::string& field) {
  return fmt::format("attribute {{ name: '{}' type: {} {} }} ", name, type, field);
}

}  // namespace

std::string integer(std::string_view name, int64_t value) {
  return attribute(name, "INT", fmt::format("i: {}", value));
}

std::string integers(std::string_view name, const Shape& values) {
  return attribute(name, "INTS", fmt::format("ints: [{}]", fmt::join(values, ",")));
}

std::string real(std::string_view name, double value) {
  return attribute(name, "FLOAT", fmt::format("f: {}", value));
}

std::string text(std::string_view name, std::string_view value) {
  return attribute(name, "STRING", fmt::format("s: '{}'", value));
}

std::string tensor(std::string_view name, OnnxType type, const Shape& shape,
                   const Numbers& values) {
  return attribute(name, "TENSOR", "t { " + tensor_fields(type, shape, values) + " }");
}

std::string OnnxModel::input(OnnxType type, const Shape& shape, const std::string& name) {
  std::string axes;
  for (const int64_t size : shape) {
    axes += size < 0 ? "dim { dim_param: 'n' }" : fmt::format("dim {{ dim_value: {} }}", size);
  }
  raw(fmt::format(
      "input {{ name: '{}' type {{ tensor_type {{ elem_type: {} shape {{ {} }} }} }} }}", name,
      int{type}, axes));
  return name;
}

std::string OnnxModel::constant(OnnxType type, const Shape& shape, const Numbers& values) {
  std::string name = fmt::format("c{}", ++constants_);
  raw(fmt::format("initializer {{ name: '{}' {} }}", name, tensor_fields(type, shape, values)));
  return name;
}

std::string OnnxModel::node(std::string_view op, const Names& inputs,
                            const std::string& attributes) {
  return nodes(op, inputs, 1, attributes).front();
}

Names OnnxModel::nodes(std::string_view op, const Names& inputs, int outputs,
                       const std::string& attributes) {
  const bool is_contrib = op.starts_with("ms.");
  if (is_contrib) op.remove_prefix(3);
  const std::string name = fmt::format("{}{}", op, ++nodes_);
  std::string fields = attributes;
  for (const std::string& input : inputs) fields += fmt::format("input: '{}' ", input);
  Names results(outputs);
  for (int index = 0; std::string & result : results) {
    result = fmt::format("{}:{}", name, index++);
    fields += fmt::format("output: '{}' ", result);
  }
  raw(fmt::format("node {{ name: '{}' op_type: '{}' domain: '{}' {} }}", name, op,
                  is_contrib ? "com.microsoft" : "", fields));
  return results;
}

std::string OnnxModel::dq(const std::string& x, double scale, double zero, OnnxType type) {
  return node("DequantizeLinear", {x, scalar(f32, scale), scalar(type, zero)});
}

std::string OnnxModel::q(const std::string& x, double scale, double zero, OnnxType type) {
  return node("QuantizeLinear", {x, scalar(f32, scale), scalar(type, zero)});
}

std::string OnnxModel::on_device(const std::string& x, int64_t channels) {
  Numbers identity(channels * channels);
  for (int64_t i = 0; i < channels; ++i) identity[i * channels + i] = 1;
  return qdq(node("Conv", {x, weights({channels, channels, 1, 1}, identity)}));
}

Bytes OnnxModel::file(const Names& outputs) const {
  std::string fields = graph_;
  for (const std::string& output : outputs) {
    fields += fmt::format("output {{ name: '{}' }}", output);
  }
  ::onnx::ModelProto model;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
      fmt::format("ir_version: 12 opset_import {{ version: {} }} graph {{ {} }}", opset, fields),
      &model));
  const std::string bytes = model.SerializeAsString();
  return {bytes.begin(), bytes.end()};
}

Graph OnnxModel::graph(const Names& outputs, const ImportOptions& options) const {
  return parse_as_the_manual_says(file(outputs), options);
}

std::string OnnxModel::refused(const std::string& output, const ImportOptions& options) const {
  return refusal([&] { graph({output}, options); });
}

Numbers OnnxModel::run(const std::string& output, const Numbers& input,
                       const std::optional<Shape>& shape, const ImportOptions& options) const {
  CompiledNetwork network(graph({output}, options));
  std::vector<AnyTensor> inputs;
  for (const ValueId id : network.graph().inputs()) {
    inputs.push_back(zeros(network.graph()[id].type, network.graph()[id].shape));
    std::visit([&](auto& typed) { typed.values.assign(input.begin(), input.end()); },
               inputs.back());
  }
  const AnyTensor result = network.run(*make_backend("fast"), inputs).front();
  EXPECT_EQ(shape_of(result), shape.value_or(shape_of(result)));
  return numbers_in(result);
}

Names OnnxModel::ops(const std::string& output) const {
  const Graph imported = graph({output});
  Names names;
  for (const Node& node : imported.nodes()) names.push_back(node.op);
  return names;
}

int64_t OnnxModel::launches(const std::string& output) const {
  return std::ssize(CompiledNetwork(graph({output})).programs());
}

Numbers counting(int count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

Numbers numbers_in(const AnyTensor& tensor) {
  return std::visit(
      [](const auto& typed) { return Numbers(typed.values.begin(), typed.values.end()); }, tensor);
}

}  // namespace vtakit::test
