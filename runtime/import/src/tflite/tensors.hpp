#pragma once

#include <cstring>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "importer.hpp"
#include "schema_generated.h"

namespace vtakit::importer::tflite {

/// A list of numbers from the file; one that is absent is empty.
template <class T>
std::vector<T> to_vector(const flatbuffers::Vector<T>* list) {
  // By bytes, since the verifier does not insist that wide numbers are aligned.
  std::vector<T> values(list != nullptr ? list->size() : 0);
  if (!values.empty()) std::memcpy(values.data(), list->Data(), values.size() * sizeof(T));
  return values;
}

/// Throws InputError for an index that the list does not have.
template <class Table>
const Table& item(const flatbuffers::Vector<flatbuffers::Offset<Table>>* list, int64_t index,
                  const char* what) {
  if (list == nullptr || index < 0 || index >= list->size()) {
    throw InputError(std::string("the model has no ") + what + ' ' + std::to_string(index));
  }
  return *list->Get(static_cast<flatbuffers::uoffset_t>(index));
}

/// A name from the file, cut short: many tensors may share one long string.
inline std::string short_text(const flatbuffers::String* text) {
  constexpr std::size_t longest = 1024;
  return std::string(flatbuffers::GetStringView(text).substr(0, longest));
}

/// Whether it is a type of sizes and indices.
constexpr bool is_index(ElementType type) {
  return type == ElementType::int32 || type == ElementType::int64;
}

/// A uint8 less 128, as an int8; and back.
Lookup to_signed();
Lookup to_unsigned();

struct Weights {
  vtakit::Tensor<int8_t> tensor;
  /// One, or one for each index of the filters' axis.
  std::vector<float> scales;
  int32_t zero_point = 0;
};

/// Reads the tensors of a verified model by their index, and refuses what vtakit cannot run.
///
/// A tensor of uint8 is held as int8, with 128 taken from its values and its zero point alike. That
/// keeps every real value, so the graph needs no operators for uint8. Only its *ports*, the inputs
/// and outputs, have the file's type.
class TensorReader {
 public:
  TensorReader(std::span<const uint8_t> file, const SubGraph& subgraph, Import& import);

  DeclaredInput declared_input(int32_t index) const;
  void add_input(int32_t index, const Shape& shape);
  /// For the result of an operator that is refused: an input as the file declares it, so that the
  /// operators behind can be tried too. What might have been a constant gets none.
  void stand_in(int32_t index, bool is_computed);
  /// Whether it has a value, and that is no constant.
  bool is_computed(int32_t index) const;
  /// An input, an earlier result, or a constant, which is added to the graph at its first use.
  ValueId value(int32_t index);
  /// The same, if the graph has it already.
  std::optional<ValueId> find(int32_t index) const;
  /// The same two in the file's own type, for an input or an output.
  ValueId port(int32_t index);
  std::optional<ValueId> find_port(int32_t index) const;
  bool is_output(int32_t index) const { return outputs_.contains(index); }
  TensorType type(int32_t index) const { return item(subgraph_.tensors(), index, "tensor").type(); }
  /// The name, type and quantisation that an operator's result is to have.
  Value declared(int32_t index) const;
  /// Makes `id` that result. Throws InputError if the file says that it is something else.
  void define(int32_t index, ValueId id);
  /// Notes whether an operator's result stems from shapes, or else which of them the operator used.
  void follow_sizes(BuiltinOperator code, std::span<const int32_t> operands, int32_t result);

  Weights weights(int32_t index, TensorType type, std::size_t rank, int filter_axis) const;
  std::vector<int32_t> bias(int32_t index) const;
  /// The weights or the bias of a float layer.
  vtakit::Tensor<float> reals(int32_t index, std::optional<std::size_t> rank = {}) const;

 private:
  template <class Read>
  auto with_tensor(int32_t index, Read read) const;
  std::span<const uint8_t> data_of(const Tensor& tensor) const;
  template <class T>
  vtakit::Tensor<T> constant(const Tensor& tensor) const;
  vtakit::Tensor<int8_t> signed_bytes(const Tensor& tensor) const;
  AnyTensor any_constant(const Tensor& tensor) const;

  std::span<const uint8_t> file_;
  const SubGraph& subgraph_;
  Import& import_;
  Graph& graph_;
  std::set<int32_t> outputs_;
  std::map<int32_t, ValueId> ids_;
  std::map<int32_t, ValueId> ports_;
  /// The constants that stem from shapes.
  std::set<int32_t> sizes_;
  /// Whether an input has other sizes than the file wrote.
  bool is_resized_ = false;
};

}  // namespace vtakit::importer::tflite
