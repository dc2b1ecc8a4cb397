#include <algorithm>
#include <charconv>
#include <cmath>
#include <random>

#include <fmt/format.h>

#include "invocation.hpp"
#include "vtakit/base/stopwatch.hpp"
#include "vtakit/runtime/convolution.hpp"
#include "vtakit/runtime/reference.hpp"

namespace vtakit::apps {
namespace {

/// Numbers with `x` or `,` between them. One number stands for `count` equal ones if `spread`.
std::vector<int64_t> parse_numbers(std::string_view text, std::size_t count, bool spread,
                                   const char* option, const char* form) {
  std::vector<int64_t> numbers;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data();; ++next) {
    const auto [stop, error] = std::from_chars(next, end, numbers.emplace_back());
    next = stop;
    if (error != std::errc() || (next != end && *next != 'x' && *next != 'X' && *next != ',')) {
      numbers.clear();
    }
    if (numbers.empty() || next == end) break;
  }
  if (spread && numbers.size() == 1) numbers.assign(count, int64_t{numbers[0]});
  if (numbers.size() != count) {
    throw InputError(fmt::format("{} is \"{}\", but must be {}", option, printable(text), form));
  }
  return numbers;
}

Extent parse_extent(const std::string& text, const char* option) {
  const auto numbers = parse_numbers(text, 2, true, option, "HEIGHTxWIDTH, as in 3x3");
  return {numbers[0], numbers[1]};
}

/// Without weights' values.
Convolution parse_layer(const ConvOptions& options) {
  const Shape input =
      parse_numbers(options.input, 4, false, "--input", "NxHxWxC, as in 1x56x56x64");
  with_context("--input", [&] { element_count(input); });
  const Extent kernel = parse_extent(options.kernel, "--kernel");
  Convolution layer{.input = as_image(input),
                    .stride = parse_extent(options.stride, "--stride"),
                    .dilation = parse_extent(options.dilation, "--dilation"),
                    .groups = options.groups};
  layer.weights.shape = {options.filters, kernel.height, kernel.width,
                         ceil_div(input[3], options.groups)};
  with_context("the weights", [&] { element_count(layer.weights.shape); });
  if (options.pad == "same" || options.pad == "SAME") {
    layer.padding = layer.window().same_padding(layer.input);
  } else if (options.pad != "valid" && options.pad != "VALID") {
    const auto pads = parse_numbers(options.pad, 4, true, "--pad", "same, valid, N or T,B,L,R");
    layer.padding = {pads[0], pads[1], pads[2], pads[3]};
  }
  const Shape output = layer.output().shape();
  with_context("the output", [&] { element_count(output); });
  return layer;
}

/// The same numbers with any standard library, which its distributions do not promise.
class RandomData {
 public:
  explicit RandomData(uint32_t seed) : engine_(seed) {}

  int32_t between(int64_t least, int64_t most) {
    return static_cast<int32_t>(least + static_cast<int64_t>(engine_() % (most - least + 1)));
  }
  Tensor<int8_t> tensor(const Shape& shape) {
    auto result = Tensor<int8_t>::zeros(shape);
    for (int8_t& value : result.values) value = static_cast<int8_t>(engine_());
    return result;
  }

 private:
  std::mt19937_64 engine_;
};

/// Also gives the layer a zero point and biases, and is chosen so that outputs fill the range.
Rescale random_rescale(Convolution& layer, RandomData& random) {
  constexpr double byte_deviation = 74;
  const auto terms =
      static_cast<double>(layer.weights.values.size()) / static_cast<double>(layer.filters());
  const double sum_deviation = byte_deviation * byte_deviation * std::sqrt(terms);
  layer.input_zero_point = random.between(-20, 20);
  Rescale rescale{.zero_point = random.between(-20, 20)};
  for (int64_t filter = 0; filter < layer.filters(); ++filter) {
    layer.bias.push_back(random.between(-std::llround(sum_deviation), std::llround(sum_deviation)));
    rescale.scales.push_back(random.between(20'000, 60'000) / 1e3 / sum_deviation);
  }
  return rescale;
}

template <class Stage>
ExitStatus run_and_verify(Invocation& invocation, Backend& backend, const Convolution& layer,
                          const Stage& stage, const ForcedTiling& tiling, RandomData& random) {
  Report& report = invocation.report;
  const Stopwatch stopwatch;
  CompiledConvolution compiled(layer, stage, backend.config(), tiling);
  report.compile_seconds = stopwatch.seconds();

  const Tensor<int8_t> input = random.tensor(layer.input.shape());
  const Tensor<int8_t> output = compiled.run(backend, input);
  report.statistics = compiled.statistics();
  report.layers = compiled.layers();
  report.accesses = count_accesses(compiled.program());
  report.accesses->layers.resize(report.layers.size());
  const PlannedTiling& plan = compiled.info().plan.value();
  fmt::print("Tiling: {}, about {} cycles\n", to_string(plan.tiling),
             fmt::group_digits(plan.estimated_cycles));
  if (!backend.computes_values()) return success;

  const Tensor<int8_t> expected = reference_convolution(layer, stage, input);
  const auto [found, wanted] = std::ranges::mismatch(output.values, expected.values);
  report.matches = found == output.values.end();
  if (found != output.values.end()) {
    fmt::print("MISMATCH: output element {} is {}, but the reference gives {}\n\n",
               found - output.values.begin(), *found, *wanted);
    return wrong_result;
  }
  fmt::print("The {} output matches the reference.\n\n", to_string(output.shape));
  return success;
}

}  // namespace

ExitStatus conv_command(Invocation& invocation, const ConvOptions& options) {
  Convolution layer = parse_layer(options);
  const ForcedTiling tiling =
      with_context("--tiling", [&] { return parse_tiling(options.tiling); });
  Backend& backend = invocation.open_backend(invocation.config());
  invocation.find_limits();
  check_fits(layer, backend.config());
  RandomData random(options.seed);
  layer.weights = random.tensor(layer.weights.shape);
  if (!options.shift) {
    const Rescale rescale = random_rescale(layer, random);
    return run_and_verify(invocation, backend, layer, rescale, tiling, random);
  }
  for (int64_t filter = 0; filter < layer.filters(); ++filter) {
    layer.bias.push_back(random.between(0, 127));
  }
  return run_and_verify(invocation, backend, layer, Shift{*options.shift}, tiling, random);
}

}  // namespace vtakit::apps
