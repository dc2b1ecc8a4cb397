// What the operators' own rules have in common, and the way to them from any `Operator`.

#include <algorithm>

#include <fmt/format.h>

#include "inference.hpp"
#include "parallel_axes.hpp"

namespace vtakit {

ElementType Operands::type_among(std::initializer_list<ElementType> supported) const {
  const auto complaint = [](const Value& value, std::initializer_list<ElementType> types) {
    std::vector<std::string_view> names;
    for (const ElementType type : types) names.push_back(name_of(type));
    return fmt::format("\"{}\" is {}, but must be {}", printable(value.name), name_of(value.type),
                       fmt::join(names, " or "));
  };
  const Value& first = *values_.front();
  if (std::ranges::count(supported, first.type) == 0) {
    throw UnsupportedError(complaint(first, supported));
  }
  for (const Value* value : values_) {
    if (value->type != first.type) throw InputError(complaint(*value, {first.type}));
  }
  return first.type;
}

Inferred Operands::elementwise(ElementType type) const {
  Inferred result{.shape = values_.front()->shape, .type = type, .is_elementwise = true};
  for (const Value* value : values_) result.shape = broadcast_shape(result.shape, value->shape);
  for (const Value* value : values_) {
    Shape aligned = value->shape;
    aligned.insert(aligned.begin(), result.shape.size() - aligned.size(), 1);
    result.parallel_axes.push_back(aligned == result.shape
                                       ? all_parallel(aligned)
                                       : parallel_except({}, aligned, result.shape));
  }
  return result;
}

Inferred Operands::along(const Axes& axes, Shape shape, ElementType type) const {
  const Shape& input = values_.front()->shape;
  if (shape.size() != input.size()) throw InternalError("`along` must keep the number of axes");
  Inferred result{std::move(shape), type};
  result.parallel_axes.push_back(parallel_except(axes, input, result.shape));
  return result;
}

const Traits& traits_of(const Operator& operation) {
  return std::visit([]<class Op>(const Op& /*op*/) -> const Traits& { return traits<Op>; },
                    operation);
}

Inferred infer_result(const Operator& operation, std::span<const Value* const> inputs) {
  check_input_count(operation, inputs.size());
  // No match here means that an operator lacks its `infer` in operators.hpp.
  return std::visit([&](const auto& op) { return infer(op, Operands(inputs)); }, operation);
}

Inferred infer_result(const Operator& operation, const Graph& graph,
                      const std::vector<ValueId>& inputs) {
  std::vector<const Value*> values;
  values.reserve(inputs.size());
  for (const ValueId id : inputs) values.push_back(&graph[id]);
  return infer_result(operation, values);
}

Shape infer_shape(const Operator& operation, const std::vector<Shape>& inputs, ElementType type) {
  std::vector<Value> values(inputs.size(), {.type = type});
  std::vector<const Value*> pointers(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    values[i].shape = inputs[i];
    pointers[i] = &values[i];
  }
  return infer_result(operation, pointers).shape;
}

void check_input_count(const Operator& operation, std::size_t count) {
  const std::size_t wanted = traits_of(operation).inputs;
  if (wanted != any_number && count != wanted) {
    throw InputError(fmt::format("it has {} inputs, but takes {}", count, wanted));
  }
  if (count == 0) throw InputError("it has no inputs");
}

void check_same_size(const Shape& from, const Shape& to) {
  if (element_count(from) != element_count(to)) {
    throw InputError(
        fmt::format("the shape {} cannot be taken as {}", to_string(from), to_string(to)));
  }
}

}  // namespace vtakit
