#include "inference.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "vtakit/base/range_check.hpp"

namespace vtakit {
namespace {

using enum ElementType;

Value tensor_of(Shape shape, ElementType type) { return {.shape = std::move(shape), .type = type}; }

void check_byte_type(ElementType result) {
  if (size_of(result) != 1) throw InputError("its result must be int8 or uint8");
}

class Inference {
 public:
  explicit Inference(std::span<const Value* const> inputs) : inputs_(inputs) {}

  Value operator()(const QuantizedConvolution& convolution) const {
    validate(convolution.layer, convolution.stage);
    check_same_size(only({int8}).shape, convolution.layer.input.shape());
    return tensor_of(convolution.layer.output().shape(),
                     std::holds_alternative<RawSums>(convolution.stage) ? int32 : int8);
  }

  Value operator()(const Pool& pool) const {
    const Value& input = only({int8, float32});
    check_same_size(input.shape, pool.input.shape());
    const Shape shape = pool.window.output(pool.input).shape();
    const Extent size = pool.window.size;
    check_range("the number of pixels in the window", size.area(), 1,
                pool.kind == Pool::Kind::average ? max_average_taps : max_pool_taps);
    for (const auto side : {&Padding::top, &Padding::bottom, &Padding::left, &Padding::right}) {
      check_range("the padding with zeros", pool.zeros.*side, 0, pool.window.padding.*side);
    }
    const int64_t taps =
        std::min(size.height, pool.input.height) * std::min(size.width, pool.input.width);
    check_range("the number of values pooled", element_count(shape) * taps, 1, max_pooled_values);
    validate_all({pool.from, pool.to}, pool.clamp);
    return pool.kind == Pool::Kind::max ? moved(shape) : tensor_of(shape, input.type);
  }

  Value operator()(const Add& add) const {
    validate_all({add.a, add.b, add.sum}, add.clamp);
    return broadcast_pair({int8});
  }

  Value operator()(const Reshape& reshape) const {
    check_same_size(only().shape, reshape.shape);
    return moved(reshape.shape);
  }

  Value operator()(const Concatenate& concatenate) const {
    if (inputs_.empty()) throw InputError("it has no inputs");
    const Value& first = *inputs_.front();
    const int64_t axis = concatenate.axis;
    check_range("the axis", axis, 0, std::ssize(first.shape) - (concatenate.new_axis ? 0 : 1));
    Shape shape = concatenate.shape_of_part(first.shape);
    for (const Value* part : inputs_.subspan(1)) {
      check_type(*part, {first.type});
      Shape others = first.shape;
      if (!concatenate.new_axis && part->shape.size() == others.size()) {
        others[axis] = part->shape[axis];
      }
      if (part->shape != others) {
        throw InputError(fmt::format("{} and {} cannot be joined along axis {}",
                                     to_string(first.shape), to_string(part->shape), axis));
      }
      shape[axis] += concatenate.shape_of_part(part->shape)[axis];
    }
    return moved(shape);
  }

  Value operator()(const Pad& pad) const {
    Shape shape = only().shape;
    for (const auto& amounts : {pad.before, pad.after}) {
      check_one_for_each_axis("pads", amounts.size());
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        check_range("the padding", amounts[axis], 0, max_tensor_elements);
        shape[axis] += amounts[axis];
      }
    }
    const ElementType type = only().type;
    const double least = type == int32 ? INT32_MIN : lowest_of(type);
    const double most = type == int32 ? INT32_MAX : least + 255;
    if (type != float32 && std::clamp(std::trunc(pad.value), least, most) != pad.value) {
      throw InputError(fmt::format("{} cannot be padded with {}", name_of(type), pad.value));
    }
    return moved(shape);
  }

  Value operator()(const Transpose& transpose) const {
    return moved(Indexing::dense(only().shape).transposed(transpose.axes).shape);
  }

  Value operator()(const StridedSlice& slice) const {
    check_one_for_each_axis("ranges", slice.ranges.size());
    Indexing part = Indexing::dense(only().shape);
    for (int64_t axis = 0; const auto& [first, count, step] : slice.ranges) {
      part = part.slice(axis++, first, count, step);
    }
    return moved(part.shape);
  }

  Value operator()(const Repeat& repeat) const {
    check_one_for_each_axis("multiples", repeat.times.size());
    Shape shape = only().shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      check_range("a multiple", repeat.times[axis], 1, max_tensor_elements);
      shape[axis] *= repeat.times[axis];
    }
    return moved(shape);
  }

  Value operator()(const Resize& resize) const {
    Shape shape = only().shape;
    if (shape.size() != 4) {
      throw InputError(fmt::format("its input is {}, not NHWC", to_string(shape)));
    }
    for (const auto& [axis, sources] : {std::pair{1, &resize.rows}, {2, &resize.columns}}) {
      check_range("the new size", std::ssize(*sources), 1, max_resized_length);
      for (const int64_t source : *sources) check_range("a source", source, 0, shape[axis] - 1);
      shape[axis] = std::ssize(*sources);
    }
    return moved(shape);
  }

  Value operator()(const Lookup& lookup) const {
    check_byte_type(lookup.result);
    return tensor_of(only({int8, uint8}).shape, lookup.result);
  }

  Value operator()(const Multiply& multiply) const {
    validate_all({multiply.a, multiply.b, multiply.product}, multiply.clamp);
    if (!std::isfinite(multiply.a.scale * multiply.b.scale / multiply.product.scale)) {
      throw InputError("the ratio of its scales is beyond float32");
    }
    return broadcast_pair({int8});
  }

  Value operator()(const Softmax& softmax) const {
    const Value& input = only({int8, float32});
    if (std::isnan(softmax.factor) || softmax.factor <= 0x1p-26) {
      throw InputError(fmt::format("beta times the input's scale is {}, but must be over 2^-26",
                                   softmax.factor));
    }
    return tensor_of(input.shape, input.type);
  }

  Value operator()(const Quantize& quantize) const {
    check_byte_type(quantize.result);
    validate(quantize.to, quantize.result);
    return {.shape = only({float32}).shape, .type = quantize.result, .quantization = quantize.to};
  }

  Value operator()(const Dequantize& dequantize) const {
    const Value& input = only({int8, uint8, int32});
    validate(dequantize.from, input.type);
    return tensor_of(input.shape, float32);
  }

  Value operator()(const DynamicQuantize& quantize) const {
    const Value& input = only({float32});
    if (quantize.part == DynamicQuantize::Part::values) return tensor_of(input.shape, int8);
    return tensor_of({}, quantize.part == DynamicQuantize::Part::scale ? float32 : int32);
  }

  Value operator()(Arithmetic kind) const {
    if (kind >= Arithmetic::minimum) return broadcast_pair({float32, int32, int8});
    return kind == Arithmetic::divide ? broadcast_pair({float32})
                                      : broadcast_pair({float32, int32});
  }

  Value operator()(const Map& map) const {
    if (!map.function) throw InputError("it has no function");
    return tensor_of(only({float32}).shape, float32);
  }

  Value operator()(const FloatConvolution& layer) const {
    validate(layer);
    check_same_size(only({float32}).shape, layer.input.shape());
    return tensor_of(layer.output().shape(), float32);
  }

  Value operator()(const Clip& clip) const {
    validate(clip);
    return tensor_of(only({float32}).shape, float32);
  }

  Value operator()(const Rescale& rescale) const {
    const Shape& shape = only({int32}).shape;
    validate(rescale, as_image(shape).channels);
    return tensor_of(shape, int8);
  }

 private:
  using Types = std::initializer_list<ElementType>;

  static void validate_all(std::initializer_list<Quantization> quantizations, const Clamp& clamp) {
    for (const Quantization& quantization : quantizations) validate(quantization);
    validate(clamp);
  }

  static void check_type(const Value& value, Types allowed) {
    if (std::ranges::find(allowed, value.type) != allowed.end()) return;
    std::vector<std::string_view> names;
    for (const ElementType type : allowed) names.push_back(name_of(type));
    throw InputError(fmt::format("\"{}\" is {}, but must be {}", printable(value.name),
                                 name_of(value.type), fmt::join(names, " or ")));
  }

  void check_arity(std::size_t arity) const {
    if (inputs_.size() != arity) {
      throw InputError(fmt::format("it has {} inputs, but takes {}", inputs_.size(), arity));
    }
  }

  void check_one_for_each_axis(const char* what, std::size_t count) const {
    if (count != only().shape.size()) {
      throw InputError(fmt::format("there are {} {} for {}", count, what, to_string(only().shape)));
    }
  }

  const Value& only(Types allowed = {int8, uint8, int32, float32}) const {
    check_arity(1);
    check_type(*inputs_[0], allowed);
    return *inputs_[0];
  }

  Value broadcast_pair(Types allowed) const {
    check_arity(2);
    check_type(*inputs_[0], allowed);
    check_type(*inputs_[1], {inputs_[0]->type});
    return tensor_of(broadcast_shape(inputs_[0]->shape, inputs_[1]->shape), inputs_[0]->type);
  }

  /// Moving elements leaves what they mean.
  Value moved(Shape shape) const {
    return {.shape = std::move(shape),
            .type = inputs_[0]->type,
            .quantization = inputs_[0]->quantization};
  }

  std::span<const Value* const> inputs_;
};

}  // namespace

Value infer_result(const Operator& operation, std::span<const Value* const> inputs) {
  return std::visit(Inference(inputs), operation);
}

void check_same_size(const Shape& from, const Shape& to) {
  if (element_count(from) != element_count(to)) {
    throw InputError(
        fmt::format("the shape {} cannot be taken as {}", to_string(from), to_string(to)));
  }
}

}  // namespace vtakit
