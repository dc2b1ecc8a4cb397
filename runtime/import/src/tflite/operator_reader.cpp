#include "tflite/operator_reader.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "check_limit.hpp"
#include "inference.hpp"

namespace vtakit::importer::tflite {
namespace {

/// More than any list of sizes or pads has.
constexpr int64_t max_integers = 64;
/// Further operands have the positions from here on.
constexpr int64_t max_operands = 4096;

/// Arithmetic on shapes is done at once, since later layers need its results to be planned.
std::optional<AnyTensor> fold(const Graph& graph, const OperatorReader::Step& step,
                              const std::vector<ValueId>& inputs, Evaluator evaluate) {
  std::vector<const AnyTensor*> tensors;
  for (const ValueId input : inputs) {
    const Value& value = graph[input];
    if (!value.constant || size_of(value.type) == 1 ||
        (!is_index(value.type) && element_count(value.shape) > max_integers)) {
      return std::nullopt;
    }
    tensors.push_back(&*value.constant);
  }
  // The host compiles these before it runs them.
  if (std::holds_alternative<FloatConvolution>(step.operation)) return std::nullopt;
  const Shape shape = infer_result(step.operation, graph, inputs).shape;
  if (element_count(shape) > max_integers) return std::nullopt;
  AnyTensor result = evaluate(step.operation, tensors);
  check_same_size(shape, shape_of(result) = step.shape.value_or(shape));
  return result;
}

[[noreturn]] void refuse_unquantized(const std::string& role, const Value& value) {
  if (value.type == ElementType::int8) throw UnsupportedError(role + " has no scale");
  throw UnsupportedError(
      fmt::format("{} is {}: each layer must be all float32, all int8 or all uint8", role,
                  name_of(value.type)));
}

}  // namespace

std::vector<int64_t> indices_in(const AnyTensor& tensor) {
  if (const auto* narrow = std::get_if<vtakit::Tensor<int32_t>>(&tensor)) {
    return {narrow->values.begin(), narrow->values.end()};
  }
  std::vector<int64_t> wide = std::get<vtakit::Tensor<int64_t>>(tensor).values;
  for (int64_t& value : wide) value = std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
  return wide;
}

OperatorReader::OperatorReader(BuiltinOperator code, const Operator& op, int64_t output,
                               TensorReader& tensors, Graph& graph, TfliteArithmetic arithmetic,
                               Evaluator evaluate)
    : code_(code),
      arithmetic_(arithmetic),
      evaluate_(evaluate),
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

ValueId OperatorReader::id(std::size_t position) {
  return position < max_operands ? tensors_.value(index(position))
                                 : further_operands_.at(position - max_operands);
}

ImageShape OperatorReader::image(std::size_t position) {
  const Shape sizes = shape(position);
  if (sizes.size() != 4) {
    throw InputError(fmt::format("its input is {}, not NHWC", to_string(sizes)));
  }
  return as_image(sizes);
}

vtakit::Quantization OperatorReader::quantization(std::size_t position) const {
  const Value value = tensors_.declared(index(position));
  if (!value.quantization) refuse_unquantized(describe("its input", value.name), value);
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
  const AnyTensor& list = constant(position);
  if (!is_index(type_of(list)) || element_count(shape_of(list)) > max_integers) {
    throw InputError(fmt::format("its input {} must be a short list of integers", position));
  }
  return indices_in(list);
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

Weights OperatorReader::weights(std::size_t position, std::size_t image, std::size_t rank,
                                int filter_axis) const {
  return tensors_.weights(index(position), tensors_.type(index(image)), rank, filter_axis);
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
  if (!result_.quantization) refuse_unquantized("its output", result_);
  return *result_.quantization;
}

void OperatorReader::check_scale_is_kept(std::size_t position) const {
  if (result_.quantization && quantization(position) != result_.quantization) {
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

std::size_t OperatorReader::as_operand(ValueId id) {
  further_operands_.push_back(id);
  return max_operands + further_operands_.size() - 1;
}

ValueId OperatorReader::add_node(Step step, const std::vector<std::size_t>& operands,
                                 const std::optional<vtakit::Quantization>& quantization) {
  std::vector<ValueId> inputs(operands.size());
  std::ranges::transform(operands, inputs.begin(), [&](std::size_t each) { return id(each); });
  // The translation has chosen the operands, not the file.
  blaming_vtakit([&] { check_input_count(step.operation, inputs.size()); });
  if (std::optional<AnyTensor> known = fold(graph_, step, inputs, evaluate_)) {
    return graph_.add_constant(result_.name, *std::move(known));
  }
  return graph_.add(std::move(step.operation), std::move(inputs),
                    {result_.name, name_, step.shape, quantization});
}

std::size_t OperatorReader::add(vtakit::Operator operation,
                                const std::vector<std::size_t>& operands,
                                const std::optional<Shape>& shape) {
  return as_operand(add_node({std::move(operation), shape}, operands, std::nullopt));
}

std::size_t OperatorReader::add_constant(AnyTensor tensor) {
  return as_operand(graph_.add_constant(result_.name, std::move(tensor)));
}

ValueId OperatorReader::add_translation(Translation translation) {
  if (translation.constant) {
    return graph_.add_constant(result_.name, *std::move(translation.constant));
  }
  ValueId output = add_node({std::move(translation.operation), translation.shape},
                            translation.operands, result_.quantization);
  for (Step& step : translation.then) {
    output = add_node(std::move(step), {as_operand(output)}, result_.quantization);
  }
  return output;
}

void OperatorReader::add_to_graph(Translate translate) {
  try {
    check_limit("the number of inputs", std::ssize(operands_), 1, max_operands);
    tensors_.define(result_index_, add_translation(translate(*this)));
  } catch (Error& error) {
    // The graph names the node in its own complaints.
    const std::string subject = describe(name_, result_.name);
    if (!std::string_view(error.what()).starts_with(subject + ": ")) error.add_context(subject);
    throw;
  }
  tensors_.follow_sizes(code_, operands_, result_index_);
  if (!tensors_.is_computed(result_index_)) return;
  const ValueId output = tensors_.is_output(result_index_) ? tensors_.port(result_index_)
                                                           : tensors_.value(result_index_);
  graph_.add_file_tensor({result_.name, result_.name, name_, graph_[output].shape, output});
}

}  // namespace vtakit::importer::tflite
