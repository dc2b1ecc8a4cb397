#pragma once

#include <optional>
#include <string>
#include <vector>

#include "vtakit/runtime/operators.hpp"

namespace vtakit {

inline constexpr int64_t max_graph_layers = int64_t{1} << 16;
/// Of all tensors and weights together.
inline constexpr int64_t max_graph_bytes = int64_t{1} << 32;

/// An index into `Graph::values`.
using ValueId = std::size_t;

/// What a model makes of axis 0 of an input.
enum class FirstAxis : uint8_t {
  /// It fixes the size. A longer array holds several samples.
  fixed,
  /// It leaves the size free, and treats each index alike and apart. The graph is that of one.
  batch,
  /// It leaves the size free, but the axis is no batch. The graph is right for its own size only.
  sized,
};

/// A tensor that flows between operators.
struct Value {
  std::string name;
  Shape shape;
  ElementType type = ElementType::int8;
  /// What the stored values mean, for whoever feeds or reads the graph. Operators have their own.
  std::optional<Quantization> quantization;
  std::optional<AnyTensor> constant;
  /// Of an input.
  FirstAxis first_axis = FirstAxis::fixed;
  /// Of an input or an output: what a TFLite signature calls it.
  std::string signature_name;
};

struct Node {
  std::string name;
  /// What the model's format calls the operator.
  std::string op;
  Operator operation;
  std::vector<ValueId> inputs;
  ValueId output = 0;
};

/// A tensor as the model's file has it, and the value that holds it.
struct FileTensor {
  std::string name;
  /// Of the file's node that computes it.
  std::string node;
  std::string op;
  Shape shape;
  ValueId value = 0;
  /// Where its elements lie in the value, if not in the file's order.
  std::optional<Indexing> places;
};

/// What can be said of a new node beyond its operator.
struct NodeDetails {
  /// Of the node and of its result.
  std::string name;
  /// By default the operator's own name.
  std::string op;
  /// Another shape for the result, with as many elements.
  std::optional<Shape> shape;
  std::optional<Quantization> quantization;
};

/// A network, whatever file it came from. Every Graph that exists is consistent and within the
/// limits: the functions that add to one throw InputError otherwise.
class Graph {
 public:
  ValueId add_input(std::string name, Shape shape, ElementType type = ElementType::int8,
                    std::optional<Quantization> quantization = {});
  ValueId add_constant(std::string name, AnyTensor tensor);
  /// Returns the result, whose shape and type follow from the operator.
  ValueId add(Operator operation, std::vector<ValueId> inputs, NodeDetails details = {});
  void add_output(ValueId id, std::optional<std::string> new_name = {});
  void set_first_axis(ValueId id, FirstAxis kind) { values_.at(id).first_axis = kind; }
  void set_signature_name(ValueId id, std::string name) {
    values_.at(id).signature_name = std::move(name);
  }
  /// `tensor.value` is the result of a node.
  void add_file_tensor(FileTensor tensor);
  /// `node` is the index of a convolution among the nodes.
  void force_tiling(std::size_t node, const ForcedTiling& tiling);

  /// For passes. Takes all nodes out, and hands each in turn to `rework`, which may change it,
  /// `add` others before it, and then `put_back` a node with its result. Values keep their ids.
  void rebuild(const std::function<void(Node)>& rework);
  /// `node.output` exists already, and must have the size and type that the operator gives.
  void put_back(Node node);

  /// The reference is good until the next value is added.
  const Value& operator[](ValueId id) const;
  const std::vector<Value>& values() const { return values_; }
  /// Each after those that it reads from.
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<ValueId>& inputs() const { return inputs_; }
  const std::vector<ValueId>& outputs() const { return outputs_; }
  /// In the file's order. Those that are never computed by themselves are missing.
  const std::vector<FileTensor>& file_tensors() const { return file_tensors_; }

 private:
  Value result_of(const Operator& operation, const std::vector<ValueId>& inputs) const;
  ValueId add_value(Value value, int64_t further_bytes = 0);
  void count_bytes(int64_t more);

  std::vector<Value> values_;
  std::vector<Node> nodes_;
  std::vector<ValueId> inputs_;
  std::vector<ValueId> outputs_;
  std::vector<FileTensor> file_tensors_;
  int64_t bytes_ = 0;
};

/// As the frameworks count them; 0 for all but convolutions.
int64_t macs_of(const Node& node);

/// As in `CONV_2D "stem"`, for messages.
std::string describe(std::string_view op, std::string_view name);
/// As in `"StatefulPartitionedCall:1" (boxes)`: its name, and any that a signature gives it.
std::string port_name(const Value& port);

}  // namespace vtakit
