#pragma once

#include "support/graphs.hpp"
#include "support/manual_rows.hpp"
#include "support/tflite_json.hpp"

namespace vtakit::test {

/// Tensor 0 is the input, and the last operator's result is the output.
class TfliteModel {
 public:
  using json = nlohmann::json;

  explicit TfliteModel(AnyTensor input, Quantization quantization = {}) : input_(std::move(input)) {
    constexpr std::array types{"INT8", "UINT8", "INT32", "FLOAT32"};
    add_tensor(types.at(input_.index()), quantization);
    tensors_[0]["shape"] = shape_of(input_);
  }

  template <class T>
  int constant(const Shape& shape, const std::vector<T>& values,
               const char* type = sizeof(T) == 1 ? "INT8" : "INT32") {
    const int index = add_tensor(type, {});
    tensors_[index].update({{"shape", shape}, {"buffer", buffers_.size()}});
    buffers_.push_back({{"data", Bytes(bytes_of(values).begin(), bytes_of(values).end())}});
    return index;
  }
  int reals(const Shape& shape, const std::vector<float>& values) {
    return constant(shape, values, "FLOAT32");
  }
  int list(const std::vector<int32_t>& values) { return constant({std::ssize(values)}, values); }

  json& tensor(int index) { return tensors_[index]; }

  struct Details {
    const char* options_type = nullptr;
    const char* options = "{}";
    Quantization quantization;
    const char* type = "INT8";
    /// How many outputs it has, and which of them counts as its result.
    int outputs = 1;
    int result = 0;
  };

  int op(const char* code, const std::vector<int>& inputs, const Details& details) {
    std::vector<int> outputs(details.outputs);
    for (int& output : outputs) output = add_tensor(details.type, details.quantization);
    operators_.push_back(
        {{"opcode_index", codes_.size()}, {"inputs", inputs}, {"outputs", outputs}});
    if (details.options_type != nullptr) {
      operators_.back().update(
          {{"options_type", details.options_type}, {"options", json::parse(details.options)}});
    }
    codes_.push_back({{"code", code}});
    return outputs[details.result];
  }

  /// With one more operator.
  Graph graph(const char* code, const std::vector<int>& inputs, const Details& details) const {
    TfliteModel whole = *this;
    const int output = whole.op(code, inputs, details);
    const json subgraph{{"tensors", whole.tensors_},
                        {"inputs", {0}},
                        {"outputs", {output}},
                        {"operators", whole.operators_}};
    return parse_as_the_manual_says(tflite_file({{"version", 3},
                                                 {"operator_codes", whole.codes_},
                                                 {"buffers", buffers_},
                                                 {"subgraphs", json::array({subgraph})}}));
  }

  AnyTensor run(const char* code, const std::vector<int>& inputs, const Details& details) const {
    CompiledNetwork network(graph(code, inputs, details));
    return run_audited(network, {input_})[0];
  }

 private:
  int add_tensor(const char* type, Quantization q) {
    tensors_.push_back(
        {{"type", type}, {"quantization", {{"scale", {q.scale}}, {"zero_point", {q.zero_point}}}}});
    return static_cast<int>(tensors_.size()) - 1;
  }

  AnyTensor input_;
  json tensors_ = json::array();
  json operators_ = json::array();
  json codes_ = json::array();
  json buffers_ = json::array({json::object()});
};

}  // namespace vtakit::test
