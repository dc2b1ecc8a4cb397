#include "onnx/operator_reader.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace vtakit::importer::onnx {

OperatorReader::OperatorReader(const Context& context, const NodeRecord& node,
                               std::vector<const LazyTensor*> inputs, bool feeds_image)
    : context_(context),
      node_(node),
      inputs_(std::move(inputs)),
      feeds_image_(feeds_image),
      inputs_read_(inputs_.size()) {}

bool OperatorReader::has(std::size_t index) {
  return index < inputs_.size() && inputs_[index] != nullptr && input_or_empty(index).storage;
}

const LazyTensor& OperatorReader::input_or_empty(std::size_t index) {
  if (index >= inputs_.size() || inputs_[index] == nullptr) {
    throw InputError(fmt::format("input {} is missing", index));
  }
  inputs_read_[index] = true;
  return *inputs_[index];
}

const LazyTensor& OperatorReader::input(std::size_t index, std::initializer_list<DataType> types) {
  const LazyTensor& tensor = input_or_empty(index);
  if (!tensor.storage) throw UnsupportedError(describe_input(index) + " has no elements");
  if (!std::empty(types) && std::ranges::count(types, tensor.type) == 0) {
    std::vector<std::string> names;
    for (const DataType type : types) names.push_back(name_of(type));
    const std::string complaint = fmt::format("{} is {}, but must be {}", describe_input(index),
                                              name_of(tensor.type), fmt::join(names, " or "));
    // Where one integer type is asked for, as of a zero point, that is ONNX's own rule.
    if (types.size() == 1 && *types.begin() != DataType::float32) throw InputError(complaint);
    throw UnsupportedError(complaint);
  }
  return tensor;
}

std::vector<double> OperatorReader::numbers(std::size_t index,
                                            std::initializer_list<DataType> types) {
  if (!input_or_empty(index).storage) return {};
  const LazyTensor& tensor = input(index, types);
  return with_context(describe_input(index), [&] { return numbers_of(builder(), tensor); });
}

Integers OperatorReader::integers(std::size_t index) {
  std::vector<double> values = numbers(index, {DataType::int64, DataType::int32});
  for (double& value : values) value = std::clamp<double>(value, INT32_MIN, INT32_MAX);
  return {values.begin(), values.end()};
}

double OperatorReader::number(std::size_t index, DataType type) {
  const std::vector<double> values = numbers(index, {type});
  if (values.size() != 1) throw InputError(describe_input(index) + " must have one element");
  return values.front();
}

std::optional<Integers> OperatorReader::integers(std::string_view name, std::size_t index) {
  if (const auto* values = find<Integers>(name)) return *values;
  return has(index) ? std::optional(integers(index)) : std::nullopt;
}

std::string OperatorReader::describe_input(std::size_t index) const {
  return describe("input", node_.inputs[index]);
}

std::size_t OperatorReader::choice(std::string_view name,
                                   std::initializer_list<std::string_view> choices) {
  const auto* value = find<std::string>(name);
  if (value == nullptr) return 0;
  const auto* found = std::ranges::find(choices, *value);
  if (found != choices.end()) return found - choices.begin();
  object(name, fmt::format("is \"{}\", but only {} is supported", printable(*value),
                           fmt::join(choices, " or ")));
  return 0;
}

int64_t OperatorReader::one_of(std::string_view name, std::initializer_list<int64_t> choices) {
  const auto value = attribute<int64_t>(name, *choices.begin());
  if (std::ranges::count(choices, value) > 0) return value;
  object(name, fmt::format("is {}, but only {} is supported", value, fmt::join(choices, " or ")));
  return *choices.begin();
}

void OperatorReader::refuse(std::string_view attribute, std::string_view complaint) {
  throw InputError(fmt::format("{} {}", describe("the attribute", attribute), complaint));
}

void OperatorReader::object(std::string_view attribute, std::string_view complaint) {
  objections_.push_back(fmt::format("{} {}", describe("the attribute", attribute), complaint));
}

Axes OperatorReader::best_axes(std::span<const LazyTensor> operands) const {
  const std::size_t rank = operands.front().rank();
  if (feeds_image_) return channels_last(rank);
  // An operand that lies in another order than ONNX's most likely comes from the device.
  Axes best = same_axes(rank);
  std::pair<int64_t, bool> best_claim;
  for (const LazyTensor& operand : operands) {
    if (operand.is_constant) continue;
    Axes axes = stored_axes(operand);
    const std::pair claim{element_count(operand.shape), !std::ranges::is_sorted(axes)};
    if (claim <= best_claim) continue;
    best = std::move(axes);
    best_claim = claim;
  }
  return best;
}

void OperatorReader::object_to_unread() {
  for (const auto& [name, value] : node_.attributes) {
    if (!attributes_read_.contains(name)) object(name, "is not supported");
  }
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    if (inputs_[index] != nullptr && !inputs_read_[index]) {
      objections_.push_back(describe_input(index) + " is not supported");
    }
  }
}

const Attribute* OperatorReader::ask(std::string_view name) {
  const auto found = node_.attributes.find(name);
  if (found == node_.attributes.end()) return nullptr;
  attributes_read_.insert(found->first);
  return &found->second;
}

}  // namespace vtakit::importer::onnx
