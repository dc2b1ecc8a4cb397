#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "vtakit/runtime/operators.hpp"

namespace vtakit {

inline constexpr int64_t max_graph_layers = int64_t{1} << 16;
/// Of all tensors and weights together.
inline constexpr int64_t max_graph_bytes = int64_t{1} << 32;

struct Node {
  std::string name;
  /// What the model's format calls the operator.
  std::string op;
  Operator operation;
  std::vector<ValueId> inputs;
  ValueId output = 0;
  /// The graph fills in these two: see `Inferred`.
  int64_t macs = 0;
  int64_t parameter_bytes = 0;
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
/// limits: the functions that add to one throw InputError otherwise, which for a limit or a type is
/// an UnsupportedError.
class Graph {
 public:
  ValueId add_input(std::string name, Shape shape, ElementType type = ElementType::int8,
                    std::optional<Quantization> quantization = {});
  ValueId add_constant(std::string name, AnyTensor tensor);
  /// Returns the result, whose shape and type follow from the operator.
  ValueId add(Operator operation, std::vector<ValueId> inputs, NodeDetails details = {});
  void add_output(ValueId id, std::optional<std::string> new_name = {});
  void set_first_axis(ValueId id, FirstAxis kind, std::optional<int64_t> proved_rows = {}) {
    values_.at(id).first_axis = kind;
    values_.at(id).proved_rows = proved_rows;
  }
  void set_signature_name(ValueId id, std::string name) {
    values_.at(id).signature_name = std::move(name);
  }
  void set_quantization(ValueId id, const Quantization& quantization);
  /// `tensor.value` is the result of a node.
  void add_file_tensor(FileTensor tensor);
  /// `node` is the index of a convolution among the nodes.
  void force_tiling(std::size_t node, const ForcedTiling& tiling);

  // For passes.

  /// Values keep their ids, and each needs a node to be put back unless nothing reads it any more.
  std::vector<Node> take_nodes();
  /// `node.output` exists already. Throws InternalError unless the node fits its inputs, and gives
  /// a result of that size and type.
  void put_back(Node node);
  /// Takes all nodes out, and hands each in turn to `rework`, which may change it, `add` others
  /// before it, and then `put_back` a node with its result.
  void rebuild(const std::function<void(Node)>& rework);
  /// Tells the file's tensors that other values hold the elements of these.
  void redirect_file_tensors(const std::map<ValueId, ValueId>& replacements);
  /// Drops the other nodes, and the values and file tensors that are then left over. The remaining
  /// values get new ids, in the order of their nodes.
  void keep_nodes(const std::vector<bool>& is_kept);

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
  ValueId add_value(Value value, int64_t further_bytes = 0);
  void count_bytes(int64_t more);
  void renumber_values();

  std::vector<Value> values_;
  std::vector<Node> nodes_;
  std::vector<ValueId> inputs_;
  std::vector<ValueId> outputs_;
  std::vector<FileTensor> file_tensors_;
  int64_t bytes_ = 0;
};

/// As in `CONV_2D "stem"`, for messages.
std::string describe(std::string_view op, std::string_view name);
/// As in `"StatefulPartitionedCall:1" (boxes)`: its name, and any that a signature gives it.
std::string port_name(const Value& port);

}  // namespace vtakit
