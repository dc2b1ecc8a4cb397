#pragma once

#include "onnx/constants.hpp"

namespace vtakit::importer::onnx {

using Integers = std::vector<int64_t>;

/// One node of the model, for the function that translates it. It notes which inputs and
/// attributes were asked for, so that all others can be refused.
class OperatorReader {
 public:
  struct Context {
    GraphBuilder& builder;
    ConstantReader& constants;
    int64_t opset;
  };

  /// `feeds_image` says that a convolution or a pool will read the result as NCHW.
  OperatorReader(const Context& context, const NodeRecord& node,
                 std::vector<const LazyTensor*> inputs, bool feeds_image);

  GraphBuilder& builder() const { return context_.builder; }
  ConstantReader& constants() const { return context_.constants; }
  int64_t opset() const { return context_.opset; }
  Label label() const { return {node_.op, node_.name}; }
  std::size_t input_count() const { return inputs_.size(); }
  std::size_t output_count() const { return node_.outputs.size(); }
  /// False for an output that is left out.
  bool has_output(std::size_t index) const {
    return index < output_count() && !node_.outputs[index].empty();
  }

  /// False for an input that is left out, or has no elements.
  bool has(std::size_t index);
  const LazyTensor& input_or_empty(std::size_t index);
  /// If `types` are given, it must have one of them.
  const LazyTensor& input(std::size_t index, std::initializer_list<DataType> types = {});
  const LazyTensor& float_or_bytes(std::size_t index) {
    return input(index, {DataType::float32, DataType::int8, DataType::uint8});
  }
  /// Of any type whose stored values are in the order of its own.
  const LazyTensor& ordered(std::size_t index) {
    using enum DataType;
    return input(index, {float32, int8, uint8, int32, int64, boolean});
  }
  /// The elements of an input that must be a constant.
  std::vector<double> numbers(std::size_t index, std::initializer_list<DataType> types);
  /// These saturate as int32, which is beyond any size, so that sums of them are safe.
  Integers integers(std::size_t index);
  /// The same for one that must have a single element.
  double number(std::size_t index, DataType type);
  /// A list that older opsets have as an attribute, and newer ones as an input.
  std::optional<Integers> integers(std::string_view name, std::size_t index);
  /// As in `input "w"`.
  std::string describe_input(std::size_t index) const;

  /// Null if the node does not have it.
  template <class T>
  const T* find(std::string_view name) {
    const Attribute* attribute = ask(name);
    if (attribute != nullptr && !std::holds_alternative<T>(*attribute)) {
      refuse(name, "has the wrong type");
    }
    return std::get_if<T>(attribute);
  }
  template <class T>
  T attribute(std::string_view name, std::optional<T> otherwise = {}) {
    if (const T* value = find<T>(name)) return *value;
    if (!otherwise) refuse(name, "is missing");
    return *std::move(otherwise);
  }
  /// These two take the first choice by default, and in place of one that they `object` to.
  std::size_t choice(std::string_view name, std::initializer_list<std::string_view> choices);
  int64_t one_of(std::string_view name, std::initializer_list<int64_t> choices);
  bool flag(std::string_view name) { return one_of(name, {0, 1}) == 1; }
  /// For an attribute that, whatever its value, has no bearing on the result.
  void allow(std::string_view name) { ask(name); }
  [[noreturn]] static void refuse(std::string_view attribute, std::string_view complaint);
  /// For a value that ONNX may well allow. The model will be refused, but the translation goes on,
  /// and may find more.
  void object(std::string_view attribute, std::string_view complaint);
  const std::vector<std::string>& objections() const { return objections_; }

  /// For an operator that can work in any order of axes, the one that saves transposes.
  Axes best_axes(std::span<const LazyTensor> operands) const;
  /// The results after the first.
  std::vector<LazyTensor>& further_results() { return further_results_; }
  void object_to_unread();

 private:
  const Attribute* ask(std::string_view name);

  Context context_;
  const NodeRecord& node_;
  std::vector<const LazyTensor*> inputs_;
  bool feeds_image_;
  std::vector<bool> inputs_read_;
  std::set<std::string_view> attributes_read_;
  std::vector<LazyTensor> further_results_;
  std::vector<std::string> objections_;
};

}  // namespace vtakit::importer::onnx
