#include "tflite/operators.hpp"

#include <algorithm>
#include <limits>

#include "importer.hpp"

namespace vtakit {
namespace tflite {
namespace {

struct Entry {
  BuiltinOperator code;
  OperatorReader::Translate translate;
  std::string_view runs_on;
  std::string_view limits;
};

using enum BuiltinOperator;
constexpr float unbounded = std::numeric_limits<float>::infinity();
constexpr std::string_view if_quantised = "device; host if float";
constexpr std::string_view absorbed = "device, for free; or host";

constexpr Entry entries[]{
    {CONV_2D, conv_2d, if_quantised, "any kernel, stride, dilation and groups"},
    {DEPTHWISE_CONV_2D, depthwise_conv_2d, if_quantised,
     "any kernel, stride, dilation and multiplier"},
    {TRANSPOSE_CONV, transpose_conv, if_quantised,
     "an output shape that follows from constants and shapes"},
    {FULLY_CONNECTED, fully_connected, if_quantised,
     "no shuffled weights; rounds as `--arithmetic` says"},
    {MAX_POOL_2D, max_pool_2d, if_quantised, ""},
    {AVERAGE_POOL_2D, average_pool_2d, if_quantised, ""},
    {MEAN, mean, if_quantised, "constant axes that are neighbours"},
    {REDUCE_MAX, reduce_max, if_quantised,
     "constant axes that are neighbours; one scale in and out"},
    {ADD, add, if_quantised, "the inputs broadcast"},
    {SUB, sub, if_quantised, "the inputs broadcast"},

    {RESHAPE, reshape, absorbed, "a shape that follows from constants and shapes"},
    {SQUEEZE, squeeze, absorbed, ""},
    {EXPAND_DIMS, expand_dims, absorbed, "a constant axis"},
    {CONCATENATION, concatenation, absorbed,
     "one scale for all; free if each part begins a block of channels"},
    {PAD, pad, absorbed, "constant pads; free for rows and columns before a convolution or pool"},
    {PADV2, pad, absorbed, "as PAD, with a constant value"},
    {SHAPE, shape, "import", "slices, sums and products of shapes are worked out there too"},
    {GATHER, gather, "import", "of a shape"},
    {REDUCE_PROD, reduce_prod, "import", "of a shape"},

    {TRANSPOSE, transpose, "host", "a constant order"},
    {PACK, pack, "host", "one scale for all"},
    {SLICE, slice, "host", "constant bounds"},
    {STRIDED_SLICE, strided_slice, "host",
     "constant bounds; no ellipsis_mask, new_axis_mask or offset"},
    {RESIZE_NEAREST_NEIGHBOR, resize_nearest_neighbor, "host",
     "a size that follows from constants and shapes"},
    {TILE, tile, "host", "constant multiples"},
    {SPACE_TO_BATCH_ND, space_to_batch_nd, "host",
     "one or two spatial axes; constant blocks and pads"},
    {BATCH_TO_SPACE_ND, batch_to_space_nd, "host",
     "one or two spatial axes; constant blocks and crops"},
    {MINIMUM, [](OperatorReader& op) { return extreme(op, Arithmetic::lesser); }, "host",
     "one scale for all"},
    {MAXIMUM, [](OperatorReader& op) { return extreme(op, Arithmetic::greater); }, "host",
     "one scale for all"},
    {MUL, mul, "host", "the inputs broadcast; rounds as `--arithmetic` says"},
    {DIV, divide, "host", "float32; the inputs broadcast"},
    {SOFTMAX, softmax, "host", "for int8, an output with the scale 1/256 and the zero point -128"},
    {QUANTIZE, quantize, "host", "from float32, int8 or uint8, to int8 or uint8"},
    {DEQUANTIZE, dequantize, "host", "from int8, uint8 or constant float16"},
    {RELU, [](OperatorReader& op) { return clip(op, 0, unbounded); }, "host", ""},
    {RELU6, [](OperatorReader& op) { return clip(op, 0, 6); }, "host", ""},
    {RELU_N1_TO_1, [](OperatorReader& op) { return clip(op, -1, 1); }, "host", ""},
    {RELU_0_TO_1, [](OperatorReader& op) { return clip(op, 0, 1); }, "host", ""},
    {LEAKY_RELU, leaky_relu, "host", ""},
    {HARD_SWISH, hard_swish, "host", ""},
    {LOGISTIC, logistic, "host", ""},
    {TANH, tanh, "host", ""},
    {NEG, neg, "host", "float32"},
    {ELU, elu, "host", ""},
    {GELU, gelu, "host", ""},
};

const Entry* entry_of(BuiltinOperator code) {
  return std::ranges::find(entries, code, &Entry::code);
}

}  // namespace

bool is_supported(BuiltinOperator code) { return entry_of(code) != std::end(entries); }

void translate(BuiltinOperator code, const Operator& op, TensorReader& tensors, Graph& graph,
               TfliteArithmetic arithmetic) {
  OperatorReader(code, op, tensors, graph, arithmetic).add_to_graph(entry_of(code)->translate);
}

}  // namespace tflite

std::vector<OperatorSupport> tflite_operators() {
  std::vector<OperatorSupport> rows;
  for (const tflite::Entry& entry : tflite::entries) {
    rows.push_back({EnumNameBuiltinOperator(entry.code), entry.runs_on, entry.limits});
  }
  return rows;
}

}  // namespace vtakit
