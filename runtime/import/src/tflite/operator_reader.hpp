#pragma once

#include "tflite/tensors.hpp"

namespace vtakit::importer::tflite {

/// The numbers of a tensor of int32 or int64, saturated to 32 bits so that sums cannot overflow.
std::vector<int64_t> indices_in(const AnyTensor& tensor);

/// One operator of the file, as it gives one of its outputs. Operands go by their position among
/// its inputs. Those of uint8 appear as int8: see `TensorReader`.
class OperatorReader {
 public:
  OperatorReader(BuiltinOperator code, const Operator& op, int64_t output, TensorReader& tensors,
                 Graph& graph, TfliteArithmetic arithmetic, Evaluator evaluate);

  /// For the operators in which the two arithmetics differ.
  Rounding rounding() const {
    return arithmetic_ == TfliteArithmetic::litert ? Rounding::litert : Rounding::tflite;
  }

  std::size_t operands() const { return operands_.size(); }
  Shape shape(std::size_t position) { return graph_[id(position)].shape; }
  ElementType type(std::size_t position) { return graph_[id(position)].type; }
  bool is_float(std::size_t position = 0) { return type(position) == ElementType::float32; }
  ImageShape image(std::size_t position);
  /// For the operators whose kernels for uint8 differ from those for int8.
  bool is_unsigned(std::size_t position = 0) const {
    return tensors_.type(index(position)) == TensorType::UINT8;
  }
  bool is_constant(std::size_t position) { return graph_[id(position)].constant.has_value(); }
  /// Of an operand that must be quantised.
  vtakit::Quantization quantization(std::size_t position) const;
  /// Of a constant, such as a shape or a list of axes.
  std::vector<int64_t> integers(std::size_t position);
  /// The same for a list that must have `count` numbers.
  std::vector<int64_t> integers(std::size_t position, std::size_t count);
  /// Of a constant with one element.
  double scalar(std::size_t position);
  /// They have the type of the operand at `image`.
  Weights weights(std::size_t position, std::size_t image, std::size_t rank, int filter_axis) const;
  /// Empty if the operand is left out.
  std::vector<int32_t> bias(std::size_t position) const;
  /// The same two for a float layer.
  vtakit::Tensor<float> float_weights(std::size_t position, std::size_t rank) const;
  std::vector<float> float_bias(std::size_t position) const;
  /// Throws InputError unless the operand is one.
  const AnyTensor& constant(std::size_t position);

  /// Which of its outputs is the result, and how many there are.
  int64_t output() const { return output_; }
  int64_t outputs() const { return flatbuffers::VectorLength(op_.outputs()); }
  /// As the file declares it.
  const Value& result() const { return result_; }
  TensorType result_type() const { return tensors_.type(result_index_); }
  vtakit::Quantization result_quantization() const;
  /// For an operator that compares or mixes stored values.
  void check_scale_is_kept(std::size_t position) const;
  static Clip clip_of(Activation activation);
  Clamp clamp_of(const Clip& clip) const;

  template <class Options>
  const Options* options() const {
    return op_.options_as<Options>();
  }
  template <class Options>
  const Options& required() const {
    if (options<Options>() == nullptr) throw InputError("its options are missing");
    return *options<Options>();
  }
  template <class Options>
  Clip fused_clip() const {
    return options<Options>() != nullptr ? clip_of(options<Options>()->activation()) : Clip{};
  }
  template <class Options>
  Clamp fused_clamp() const {
    return clamp_of(fused_clip<Options>());
  }

  /// For a translation that is more than a chain: these put a part of it into the graph, and give a
  /// position by which its result is a further operand.
  std::size_t add(vtakit::Operator operation, const std::vector<std::size_t>& operands,
                  const std::optional<Shape>& shape = {});
  std::size_t add_constant(AnyTensor tensor);

  struct Step {
    vtakit::Operator operation;
    std::optional<Shape> shape;
  };
  /// What the operator comes to: `operation` on some operands, with its result taken as `shape`.
  struct Translation {
    vtakit::Operator operation;
    std::vector<std::size_t> operands{0};
    std::optional<Shape> shape;
    /// In place of all that, for a result that is known already.
    std::optional<AnyTensor> constant;
    /// Further operators, each on the result so far.
    std::vector<Step> then;

    Translation clipped(const Clip& clip) && {
      if (clip != Clip{}) then.push_back({clip});
      return std::move(*this);
    }
  };
  using Translate = Translation (*)(OperatorReader&);

  void add_to_graph(Translate translate);

 private:
  int32_t index(std::size_t position) const;
  ValueId id(std::size_t position);
  std::size_t as_operand(ValueId id);
  ValueId add_node(Step step, const std::vector<std::size_t>& operands,
                   const std::optional<vtakit::Quantization>& quantization);
  ValueId add_translation(Translation translation);
  bool is_given(std::size_t position) const {
    return position < operands_.size() && operands_[position] >= 0;
  }

  BuiltinOperator code_;
  TfliteArithmetic arithmetic_;
  Evaluator evaluate_;
  std::string name_;
  const Operator& op_;
  TensorReader& tensors_;
  Graph& graph_;
  std::vector<int32_t> operands_;
  std::vector<ValueId> further_operands_;
  int64_t output_;
  int32_t result_index_;
  Value result_;
};

using Translation = OperatorReader::Translation;

}  // namespace vtakit::importer::tflite
