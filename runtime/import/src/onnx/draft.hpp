#pragma once

#include <map>
#include <set>

#include "onnx/model.hpp"
#include "onnx/order.hpp"
#include "vtakit/runtime/graph.hpp"

namespace vtakit::onnx {

/// The node of the model that something stems from.
struct Label {
  std::string_view op;
  std::string_view name;
};

/// The graph while it grows. It computes at once what depends on constants alone, and may hold
/// nodes that no output turns out to need.
class Draft {
 public:
  /// Allows more work, in proportion to the bytes of a file.
  void earn(int64_t file_bytes);
  /// Throws InputError if the model asks for more work than its size explains.
  void spend(int64_t bytes);

  /// As `stored_type` says, whatever the user gives.
  ValueId add_input(const std::string& name, const Shape& shape, DataType type);
  ValueId add_constant(AnyTensor tensor);
  /// A float64 constant can only be moved and cast. So the graph holds its elements as these
  /// indices, which move as well and lose no bits.
  int32_t add_double(double number);
  double double_at(int32_t index) const { return doubles_[index]; }
  ValueId add(Operator operation, std::vector<ValueId> inputs, Label label,
              std::optional<Shape> shape = {}, std::optional<Quantization> meaning = {});
  void add_output(ValueId id, const std::string& name, DataType type,
                  std::optional<Quantization> meaning);

  /// A value of `shape` whose elements `order` finds in `id`. It costs a node only once.
  ValueId arrange(ValueId id, const Order& order, const Shape& shape);
  /// The same as a tensor. Throws InputError unless `id` is a constant.
  AnyTensor read(ValueId id, const Order& order, const Shape& shape);
  /// If `id` holds the elements of an input, that input gets the first meaning that is noted.
  void note_meaning(ValueId id, const Quantization& meaning);
  void note_tensor(FileTensor tensor);

  const Value& operator[](ValueId id) const { return graph_[id]; }
  Graph finish() const;

 private:
  std::optional<ValueId> fold(const Operator& operation, const std::vector<ValueId>& inputs,
                              const std::optional<Shape>& shape);

  Graph graph_;
  std::vector<double> doubles_;
  int64_t earned_ = int64_t{1} << 24;
  int64_t spent_ = 0;
  std::map<std::tuple<ValueId, Order, Shape>, ValueId> arranged_;
  /// The input whose elements a value holds, with their meaning unchanged.
  std::map<ValueId, ValueId> origins_;
  std::map<ValueId, Quantization> input_meanings_;
  /// The inputs and outputs, whose names are taken.
  std::set<ValueId> ports_;
};

}  // namespace vtakit::onnx
