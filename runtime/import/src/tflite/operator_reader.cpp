#include "tflite/operator_reader.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "check_limit.hpp"
#include "inference.hpp"

namespace vtakit::importer::tflite {
namespace {

/// More than any list of sizes or pads has.
constexpr int64_t max_integers = 64;
constexpr int64_t max_operands = 4096;

/// Arithmetic on shapes is done at once, since later layers need its results to be planned.
std::optional<AnyTensor> fold(const Graph& graph, const Translation& translation,
                              const std::vector<ValueId>& inputs, Evaluator evaluate) {
  std::vector<const Value*> values;
  for (const ValueId input : inputs) {
    if (!graph[input].constant || graph[input].type != ElementType::int32) return std::nullopt;
    values.push_back(&graph[input]);
  }
  std::vector<OperatorReader::Step> steps{{translation.operation, translation.shape}};
  steps.insert(steps.end(), translation.then.begin(), translation.then.end());
  Value result{.type = ElementType::int32};
  for (const auto& [operation, new_shape] : steps) {
    const Shape shape = infer_result(operation, values).shape;
    if (element_count(shape) > max_integers) return std::nullopt;
    std::vector<const AnyTensor*> tensors(values.size());
    std::ranges::transform(values, tensors.begin(),
                           [](const Value* each) { return &*each->constant; });
    result.constant = evaluate(operation, tensors);
    result.shape = new_shape.value_or(shape);
    check_same_size(shape, result.shape);
    shape_of(*result.constant) = result.shape;
    values = {&result};
  }
  return result.constant;
}

}  // namespace

OperatorReader::OperatorReader(BuiltinOperator code, const Operator& op, int64_t output,
                               TensorReader& tensors, Graph& graph, TfliteArithmetic arithmetic)
    : code_(code),
      arithmetic_(arithmetic),
      name_(EnumNameBuiltinOperator(code)),
      op_(op),
      tensors_(tensors),
      graph_(graph),
      operands_(to_vector(op.inputs())),
      output_(output),
      result_index_(op.outputs()->Get(static_cast<flatbuffers::uoffset_t>(output))),
      result_(tensors.declared(result_index_)) {}

int32_t OperatorReader::index(std::size_t position) const {
  if (position >= operands_.size()) throw InputError("it has too few inputs");
  return operands_[position];
}

ImageShape OperatorReader::image(std::size_t position) {
  const Shape sizes = shape(position);
  if (sizes.size() != 4) {
    throw InputError(fmt::format("its input is {}, not NHWC", to_string(sizes)));
  }
  return as_image(sizes);
}

vtakit::Quantization OperatorReader::quantization(std::size_t position, bool any_bytes) {
  const Value value = tensors_.declared(index(position));
  if (value.type != ElementType::int8 && !(any_bytes && value.quantization)) {
    throw UnsupportedError(
        fmt::format("its input \"{}\" is {}: each layer must be all float32 or all int8",
                    printable(value.name), name_of(value.type)));
  }
  return *value.quantization;
}

const AnyTensor& OperatorReader::constant(std::size_t position) {
  const Value& value = graph_[id(position)];
  if (!value.constant) {
    throw UnsupportedError(
        fmt::format("its input \"{}\" must be a constant", printable(value.name)));
  }
  return *value.constant;
}

std::vector<int64_t> OperatorReader::integers(std::size_t position) {
  const auto* list = std::get_if<vtakit::Tensor<int32_t>>(&constant(position));
  if (list == nullptr || std::ssize(list->values) > max_integers) {
    throw InputError(fmt::format("its input {} must be a short list of integers", position));
  }
  return {list->values.begin(), list->values.end()};
}

std::vector<int64_t> OperatorReader::integers(std::size_t position, std::size_t count) {
  std::vector<int64_t> list = integers(position);
  if (list.size() != count) {
    throw InputError(
        fmt::format("its input {} has {} numbers, but must have {}", position, list.size(), count));
  }
  return list;
}

double OperatorReader::scalar(std::size_t position) {
  if (element_count(shape(position)) != 1) {
    throw InputError(fmt::format("its input {} must be one number", position));
  }
  return std::visit([](const auto& one) { return static_cast<double>(one.values[0]); },
                    constant(position));
}

Weights OperatorReader::weights(std::size_t position, std::size_t rank, int filter_axis) const {
  return tensors_.weights(index(position), rank, filter_axis);
}

std::vector<int32_t> OperatorReader::bias(std::size_t position) const {
  return is_given(position) ? tensors_.bias(index(position)) : std::vector<int32_t>();
}

vtakit::Tensor<float> OperatorReader::float_weights(std::size_t position, std::size_t rank) const {
  return tensors_.reals(index(position), rank);
}

std::vector<float> OperatorReader::float_bias(std::size_t position) const {
  return is_given(position) ? tensors_.reals(index(position)).values : std::vector<float>();
}

vtakit::Quantization OperatorReader::result_quantization() const {
  if (!result_.quantization) {
    throw UnsupportedError(fmt::format(
        "its output is {}: each layer must be all float32 or all int8", name_of(result_.type)));
  }
  return *result_.quantization;
}

void OperatorReader::check_scale_is_kept(std::size_t position) {
  if (result_.quantization && quantization(position, /*any_bytes=*/true) != result_.quantization) {
    throw UnsupportedError("its inputs and output must have one scale and zero point");
  }
}

Clamp OperatorReader::clamp_of(const Clip& clip) const {
  if (clip == Clip{}) return {};
  return {result_quantization().quantize(clip.min), result_quantization().quantize(clip.max)};
}

Clip OperatorReader::clip_of(Activation activation) {
  switch (activation) {
    case Activation::NONE: return {};
    case Activation::RELU: return Clip::relu();
    case Activation::RELU_N1_TO_1: return {-1, 1};
    case Activation::RELU6: return {0, 6};
    default:
      throw UnsupportedError(fmt::format("the fused activation {} ({}) is not supported",
                                         static_cast<int>(activation),
                                         EnumNameActivation(activation)));
  }
}

void OperatorReader::add_to_graph(Translate translate, Evaluator evaluate) {
  const std::string subject = describe(name_, result_.name);
  std::vector<ValueId> inputs;
  Translation translation = with_context(subject, [&] {
    check_limit("the number of inputs", std::ssize(operands_), 1, max_operands);
    Translation found = translate(*this);
    for (const std::size_t position : found.operands) inputs.push_back(id(position));
    if (found.constant) return found;
    // The translation has chosen the operands, not the file.
    blaming_vtakit([&] { check_input_count(found.operation, inputs.size()); });
    found.constant = fold(graph_, found, inputs, evaluate);
    if (found.constant) found.then.clear();
    return found;
  });
  ValueId output = translation.constant
                       ? graph_.add_constant(result_.name, *std::move(translation.constant))
                       : graph_.add(std::move(translation.operation), inputs,
                                    {result_.name, name_, translation.shape, result_.quantization});
  for (auto& [operation, shape] : translation.then) {
    output = graph_.add(std::move(operation), {output},
                        {result_.name, name_, shape, result_.quantization});
  }
  with_context(subject, [&] { tensors_.define(result_index_, output); });
  tensors_.follow_sizes(code_, operands_, result_index_);
  if (graph_[output].constant) return;
  graph_.add_file_tensor({result_.name, result_.name, name_, graph_[output].shape, output});
}

}  // namespace vtakit::importer::tflite
