#pragma once

#include <map>
#include <set>

#include "evaluator.hpp"
#include "onnx/layout.hpp"
#include "onnx/model.hpp"
#include "vtakit/runtime/graph.hpp"

namespace vtakit::importer::onnx {

/// The node of the model that something stems from.
struct Label {
  std::string_view op;
  std::string_view name;
};

/// The graph while it grows. It computes at once what depends on constants alone, and may hold
/// nodes that no output turns out to need.
class GraphBuilder {
 public:
  explicit GraphBuilder(Evaluator evaluate) : evaluate_(evaluate) {}

  /// A few bytes of a file can ask for huge constants. So whatever is computed or copied on import
  /// is charged to a budget, which grows in proportion to the bytes of the model's files.
  void extend_budget(int64_t file_bytes);
  /// Throws UnsupportedError if the budget does not cover it.
  void charge(int64_t bytes);

  /// As `stored_type` says, whatever the user gives. To the user, a bool is a uint8.
  ValueId add_input(const std::string& name, const Shape& shape, DataType type);
  ValueId add_constant(AnyTensor tensor);
  /// A float64 constant can only be moved and cast. So the graph holds its elements as these
  /// indices, which move as well and lose no bits.
  int32_t add_double(double number);
  double double_at(int32_t index) const { return doubles_[index]; }
  ValueId add(Operator operation, std::vector<ValueId> inputs, Label label,
              std::optional<Shape> shape = {}, std::optional<Quantization> quantization = {});
  void add_output(ValueId id, const std::string& name, DataType type,
                  std::optional<Quantization> quantization);

  /// A value of `shape` whose elements `layout` finds in `id`. It costs a node only once.
  ValueId arrange(ValueId id, const Layout& layout, const Shape& shape);
  /// The same as a tensor. Throws UnsupportedError unless `id` is a constant.
  AnyTensor read(ValueId id, const Layout& layout, const Shape& shape);
  /// If `id` holds the elements of an input, that input takes the first such note.
  void note_quantization(ValueId id, const Quantization& quantization);
  void note_tensor(FileTensor tensor);

  const Value& operator[](ValueId id) const { return graph_[id]; }
  Graph finish() &&;

 private:
  std::optional<ValueId> fold(const Operator& operation, const std::vector<ValueId>& inputs,
                              const std::optional<Shape>& shape);
  void note_origin(const Node& node);

  Evaluator evaluate_;
  Graph graph_;
  std::vector<double> doubles_;
  int64_t budget_ = int64_t{1} << 24;
  int64_t charged_ = 0;
  std::map<std::tuple<ValueId, Layout, Shape>, ValueId> arranged_;
  /// The input whose elements a value holds, with their quantisation unchanged.
  std::map<ValueId, ValueId> origins_;
  std::map<ValueId, Quantization> input_quantizations_;
  /// The inputs and outputs, whose names are taken.
  std::set<ValueId> ports_;
};

}  // namespace vtakit::importer::onnx
