#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "import_model.hpp"
#include "onnx/model.hpp"
#include "place/offload.hpp"
#include "vtakit/isa/program.hpp"
#include "vtakit/runtime/model_file.hpp"

namespace vtakit {
namespace {

std::string table_of(std::vector<importer::OperatorSupport> operators) {
  std::ranges::sort(operators, {}, &importer::OperatorSupport::name);
  std::string text = "| Operator | Becomes | Limits |\n|---|---|---|\n";
  for (const auto& [name, becomes, limits] : operators) {
    text += fmt::format("| {} | {} | {}{}|\n", name,
                        becomes.empty() ? "nothing" : fmt::to_string(fmt::join(becomes, ", ")),
                        limits, limits.empty() ? "" : " ");
  }
  return text;
}

/// Those of the device come first.
template <class... Operators>
std::string table_of(std::type_identity<std::variant<Operators...>> /*all*/) {
  std::vector<Operator> operators{Operators{}...};
  std::ranges::sort(operators, {}, [](const Operator& each) {
    return std::pair(traits_of(each).runs == Runs::on_host, traits_of(each).name);
  });
  std::string text = "| Operator | Gives | Runs on the |\n|---|---|---|\n";
  for (const Operator& each : operators) {
    text += fmt::format("| {} | {} | {} |\n", traits_of(each).name, traits_of(each).summary,
                        compiler::where_it_runs(each));
  }
  return text;
}

std::string power_of_two(int64_t limit) {
  return fmt::format("2^{}", std::bit_width(static_cast<uint64_t>(limit - 1)));
}

int64_t gibibytes(int64_t bytes) { return ceil_div(bytes, int64_t{1} << 30); }

}  // namespace

std::string operator_manual() {
  return fmt::format(
      R"(# Operators and limits

`vtakit operators` prints this page from the importers' and the compiler's own tables. Each operator of
a model becomes some of the graph's, and those decide where it runs. Whatever is not listed is refused
by name, and one refusal lists all such operators, attributes and types.
You can [add an operator](adding-an-operator.md).

## The graph

What the device cannot take runs on the host, and `vtakit run -v` names the condition that failed. On
the device most PADs cost nothing, and nor do most RESHAPEs, CONCATENATIONs, slices and TRANSPOSEs that
keep the last axis. A config is *tiny* if its block is under 4, a buffer has under 64 entries, or INP or
ACC has under four for each lane of a block.

{}
When a model is loaded, these passes simplify its graph. Its layers are numbered afterwards.

| In the graph | Becomes |
|---|---|
| what no output needs, and a RESHAPE that keeps the shape | nothing |
| two TRANSPOSEs in a row; one that moves no element | one; a RESHAPE |
| elementwise operators from a tensor of bytes to another, with single constants at most: DEQUANTIZE, MAP and QUANTIZE, or x · sigmoid(x). ADDs alone stay | one LOOKUP that gives the same bytes, or nothing |
| constant factors and terms for each filter behind a FLOAT_CONV_2D, as of a batch normalisation | a part of its weights and bias |
| a LOOKUP that only clamps, behind a CONV_2D, POOL, ADD, MUL or MATMUL | a part of that layer |

The last two need a result that nothing else reads.

## TFLite

Each layer is all int8, all uint8 or all float32, and a model may mix the kinds. Quantised activations
have one scale. Quantised weights are constant: int8 with the zero point 0 and one scale or one for
each filter, or uint8 with one scale and any zero point. Float weights may be stored as float16, or
sparse. The fused activations are RELU, RELU6 and RELU_N1_TO_1. Indices are int32 or int64, and a
BOOL output is an int8 of 0 or 1. Stateful models, LSTM operators, int16, quantised weights on float
activations (dynamic-range quantisation) and custom operators are refused.

A uint8 tensor is held as int8, 128 lower, so its layers run where int8's do. A LOOKUP named QUANTIZE
converts each uint8 input and output. A weight less its zero point may need 9 bits; the blocks that
hold such a weight take a second pass of the array.

Quantised results are, bit for bit, those of the kernels that `--arithmetic` names. The default XNNPACK
kernels of TFLite and LiteRT round differently from both.

| `--arithmetic` | Kernels | FULLY_CONNECTED | MUL |
|---|---|---|---|
| `micro`, the default | TFLite's integer kernels: TFLite Micro's, and the reference kernels up to TensorFlow 2.19 | rounds twice, as convolutions do | has its scale in float32 |
| `litert` | the reference kernels of LiteRT 2, and of TensorFlow from 2.20 | rounds once, a product in float64 | has it in float64 |

A model with signatures runs `serving_default`, or its only one, unless `--signature` names another.
Inputs and outputs have the order and names that the interpreter's `get_input_details` and
`get_output_details` give, and the signature's names beside those. A tensor whose `shape` is right loads
even if its `shape_signature` disagrees.

{}
## ONNX

Activations are int8 or uint8 with one scale. Weights are constant int8 or uint8, with one scale and
zero point, or one for each filter. ONNX Runtime requantises in float32, and the device with one
rounding of a 31-bit product, so a layer's result may differ from its by one step. Such steps can add up
over a deep network. ONNX Runtime's default kernels [can be much further off](quantising.md#checking-against-onnx-runtime).

Models may be float32, QDQ, QOperator, dynamically quantised or a mixture, of any IR version and
opset 7 or later. A convolution or a matrix product is quantised if both its operands
are. External data must lie within the model's folder. ONNX Runtime's quantiser leaves ConvTranspose
in float unless the format is QDQ.

Inputs and outputs are float32, int8, uint8, int32, int64 or bool. A bool is a uint8 of 0 or 1, and
takes an array of either type. A computed index beyond its axis ends the run with an error.

A linear Resize between a DequantizeLinear and a QuantizeLinear is of int8, with its shares rounded to
1024ths, unless that could move a result by a whole step. A Mul or a Div by one positive number joins
the scale of a quantised matrix product that it feeds, or of a product of two activations that it follows.

Wherever an operator needs its input in another order or type, the importer adds a TRANSPOSE, RESHAPE,
QUANTIZE, DEQUANTIZE or LOOKUP; it adds none that no operator needs. A quantised layer whose result is
wanted as float32 gives int32 sums, which the host scales.

{}
## Free axes

The input arrays size the axes that a model leaves free. A free axis 0 is cut into samples only if the
graph shows it to be a batch: every operator treats its indices alike and apart, and it arrives as axis
0 of every output. Either way, the result is the framework's for the whole array.

| Model | Axis 0 of the array |
|---|---|
| [N, 3, 224, 224] to [N, 1000] | is cut: N runs, with figures for one |
| [height, width, 3]; a softmax, mean, slice or join along axis 0; an output that has the axis elsewhere, or not at all | sets the size: one run |
| dynamically quantised, since its ranges span the whole array | sets the size |
| several inputs whose arrays hold unequal numbers of samples | sets the size |
| fixes the size, or takes none but 1, as behind a reshape to [1, 1000] | is cut into samples of that size |

An array with one more axis than the input is always a stack of samples. So `x[:, None]` runs each row
of `x` alone, and `x[None]` runs all as one sample. The outputs are joined along their axis 0.

## Limits

Beyond these, a model is refused before it runs.

| What | At most |
|---|---|
| a model file | {} GiB |
| an ONNX file | {} protobuf fields; 2 GiB of external data; constants of 16 MiB plus 16 times its size |
| a graph | {} layers; {} GiB of tensors and weights in all |
| a tensor | {} elements, {} axes |
| a pool's window | {} pixels; {} for AVERAGE_POOL_2D |
| a resized image | {} rows or columns |
| device memory, over all of a network's launches | {} GiB |
| instructions, likewise | {} |
| GEMM and ALU steps, likewise | {} |
| multiplications on the host | {} |

## Published networks

Of 141 published networks, 105 in TFLite and 36 in ONNX, 114 load. On one input each, and on both
cores, none gives a wrong answer: integers equal those of TensorFlow 2.19's reference kernels, and
floats are within 0.1% of the output's largest value, against those or ONNX Runtime without
optimisations. The exceptions are outputs of seven networks where a sigmoid gives nearly 0
throughout: those differ from ONNX Runtime's by at most 2e-7.

| Refused for | Networks |
|---|---|
| a custom operator | 11 |
| an LSTM or SVDF operator | 9 |
| ONNX's If | 3 |
| dynamic-range weights | 2 |
| ONNX's ReduceMin; a Clip with computed bounds | 1 each |

The share that loads depends on the sources, since most refusals are by design. These are all the
networks of the following, but for copies, tests of single operators and files compiled for other
accelerators:

| Files | Sources |
|---|---|
| under 4 MiB, on GitHub | google-coral/test_data, mlcommons/tiny, tensorflow/tflite-micro, ARM-software/ML-examples, Infineon/deepcraft-model-zoo-for-psoc, NXP/eiq-model-zoo, openmv/openmv, sipeed/TinyMaix, kendryte/nncase, espressif/esp-dl, ShiqiYu/libfacedetection.train, Linzaer/Ultra-Light-Fast-Generic-Face-Detector-1MB |
| up to 16 MiB, on PyPI | mediapipe 0.10.21, basic-pitch 0.4.0, magika 1.0.3, nudenet 3.4.2, openwakeword 0.4.0, rapidocr-onnxruntime 1.4.4, silero-vad 6.3 |
)",
      table_of(std::type_identity<Operator>()), table_of(importer::tflite_operators()),
      table_of(importer::onnx_operators()), gibibytes(max_model_bytes),
      power_of_two(importer::onnx::max_fields), fmt::group_digits(max_graph_layers),
      gibibytes(max_graph_bytes), power_of_two(max_tensor_elements), max_tensor_rank,
      power_of_two(max_pool_taps), fmt::group_digits(max_average_taps),
      fmt::group_digits(max_resized_length), gibibytes(max_memory_bytes),
      power_of_two(max_instructions), power_of_two(max_steps), power_of_two(max_float_macs));
}

}  // namespace vtakit
