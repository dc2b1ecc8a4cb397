// What vtax gains. Its results are held by the tests of each layer, which run on both cores.

#include <map>

#include <nlohmann/json.hpp>

#include "support/graphs.hpp"
#include "support/onnx_model.hpp"
#include "support/plain_operators.hpp"
#include "support/random_layers.hpp"
#include "vtakit/runtime/convolution.hpp"
#include "vtakit/runtime/model_file.hpp"

namespace vtakit::test {
namespace {

const Config& vtax() {
  static const Config config = Config().with({"ISA=vtax"});
  return config;
}

Statistics statistics_of(const Operator& operation, const std::vector<AnyTensor>& inputs) {
  CompiledNetwork network(graph_of(operation, inputs), vtax());
  run_audited(network, inputs, vtax());
  return network.statistics();
}

TEST(Vtax, RescalesEverySumExactlyAtNoCost) {
  // The biases are the sums: with inputs of 0, each channel tries one against one scale.
  Random random(51);
  constexpr int64_t channels = 4096;
  for (const Rounding rounding : {Rounding::tflite, Rounding::onnx}) {
    Convolution layer{.input = {1, 1, 1, 1}, .weights = Tensor<int8_t>::zeros({channels, 1, 1, 1})};
    Rescale rescale{.zero_point = 3, .rounding = rounding};
    std::vector<int8_t> expected;
    for (int64_t channel = 0; channel < channels; ++channel) {
      const int exponent = random.int32(-34, 12);
      const double scale =
          random.one_in(4) ? std::ldexp(1, exponent) : random.scale(exponent, exponent + 1);
      const double tie = (static_cast<double>(random.between(-130, 130)) + 0.5) / scale;
      const int64_t sum =
          std::clamp<int64_t>(std::llround(tie) + random.between(-1, 1), INT32_MIN, INT32_MAX);
      layer.bias.push_back(static_cast<int32_t>(sum));
      rescale.scales.push_back(scale);
      expected.push_back(static_cast<int8_t>(
          std::clamp<int64_t>(3 + plain_scale(sum, scale, rounding), -128, 127)));
    }
    CompiledConvolution compiled(layer, rescale, vtax());
    EXPECT_EQ(
        compiled.run(*make_backend("model", vtax()), Tensor<int8_t>::zeros({1, 1, 1, 1})).values,
        expected);
    EXPECT_EQ(compiled.statistics().work.gemm_steps, channels / 16);
    EXPECT_EQ(compiled.statistics().work.alu_steps, 0);
  }
}

TEST(Vtax, TakesThreeTapsAStepInDepthwiseLayersAndPools) {
  Random random(52);
  const ImageShape pixels{1, 40, 40, 32};
  const Window window{.size = {3, 3}, .padding = {1, 1, 1, 1}};
  const Convolution layer{.input = pixels,
                          .weights = random.tensor({32, 3, 3, 1}),
                          .padding = window.padding,
                          .groups = 32};
  for (const Operator& operation : std::vector<Operator>{
           QuantizedConvolution{layer, Rescale{{0.01}}}, Pool{Pool::Kind::max, pixels, window},
           Pool{Pool::Kind::average, pixels, window}}) {
    const Statistics statistics = statistics_of(operation, {random.tensor(pixels.shape())});
    // Each row of a tile first fills the window.
    EXPECT_LT(statistics.work.gemm_steps + statistics.work.alu_steps, 3.5 * 40 * 40 * 2);
  }
}

TEST(Vtax, AddsAndMultipliesAtTheRateOfTheBus) {
  Random random(53);
  const Shape shape{1, 64, 64, 64};
  const int64_t beats = 2 * element_count(shape) / vtax().bus_bytes();
  for (const Operator& operation : std::vector<Operator>{Add{{0.3F, 1}, {0.4F, -2}, {0.5F, 3}},
                                                         Multiply{{0.3F, 1}, {0.4F, -2}, {9, 3}}}) {
    const Statistics statistics =
        statistics_of(operation, {random.tensor(shape), random.tensor(shape)});
    EXPECT_GT(statistics.cycles.value(), beats);
    EXPECT_LT(statistics.cycles.value(), 1.07 * static_cast<double>(beats));
  }
}

/// The six reference configs, and one with buffers of a megabyte and more.
std::vector<NamedConfig> vtax_reference_configs() {
  std::vector<NamedConfig> configs = reference_configs();
  for (NamedConfig& each : configs) each.config = each.config.with({"ISA=vtax"});
  configs.push_back({"megabytes", vtax().with({"LOG_UOP_BUFF_SIZE=18", "LOG_INP_BUFF_SIZE=20",
                                               "LOG_WGT_BUFF_SIZE=24", "LOG_ACC_BUFF_SIZE=22"})});
  return configs;
}

class VtaxReferenceModels : public WithData, public testing::WithParamInterface<NamedConfig> {};

TEST_P(VtaxReferenceModels, MatchTheFrameworks) {
  const Config& config = GetParam().config;
  const auto backend = make_backend("model", config);
  for (const char* kind : {"ops", "networks", "onnx"}) {
    for (const fs::path& folder : cases(kind)) {
      const bool is_onnx = fs::exists(folder / "model.onnx");
      CompiledNetwork network(load_model(folder / (is_onnx ? "model.onnx" : "model.tflite")),
                              config);
      const AnyTensor found = network.run(*backend, inputs_in(folder)).front();
      const AnyTensor expected = file_tensor(folder / "expected.npy");
      const double tolerance =
          is_onnx ? file_json(folder / "case.json")["tolerance"].get<double>() : 0;
      EXPECT_THAT(numbers_in(found),
                  testing::Pointwise(testing::DoubleNear(tolerance), numbers_in(expected)))
          << folder;
      if (!is_onnx) continue;
      CompiledNetwork on_vta(load_model(folder / "model.onnx"));
      EXPECT_TRUE(same(found, on_vta.run(*make_backend("fast"), inputs_in(folder)).front()))
          << folder;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, VtaxReferenceModels, testing::ValuesIn(vtax_reference_configs()),
                         config_name);

using VtaxNetworks = WithData;

TEST_F(VtaxNetworks, OfTodayAreWholeOnTheDevice) {
  const std::map<std::string, int64_t> limits{{"efficientnet", 4'200'000},
                                              {"detector", 4'200'000},
                                              {"mobilenet_v3", 1'000'000},
                                              {"segmenter", 1'300'000},
                                              {"transformer", 6'000'000}};
  for (const auto& [name, limit] : limits) {
    SCOPED_TRACE(name);
    const fs::path folder = data_dir() / "modern" / name;
    const Graph graph = load_model(folder / "model.tflite");
    const AnyTensor expected = file_tensor(folder / "expected.npy");
    EXPECT_TRUE(same(CompiledNetwork(graph).run(*make_backend("fast"), inputs_in(folder)).front(),
                     expected));
    CompiledNetwork network(graph, vtax());
    EXPECT_TRUE(
        same(network.run(*make_backend("model", vtax()), inputs_in(folder)).front(), expected));
    EXPECT_LE(network.statistics().cycles.value(), limit);
    EXPECT_EQ(network.programs().size(), 1);
    EXPECT_TRUE(std::ranges::all_of(network.layers(), &LayerInfo::on_device));
  }
}

TEST_F(VtaxNetworks, StayWithinTheirCycles) {
  const auto cycles_of = [](const std::string& name, const Config& config) {
    const fs::path folder = data_dir() / "networks" / name;
    CompiledNetwork network(load_model(folder / "model.tflite"), config);
    network.run(*make_backend("model", config), inputs_in(folder));
    return network.statistics().cycles.value();
  };
  const std::map<std::string, int64_t> limits{{"resnet18", 7'250'000}, {"mobilenet_v2", 2'450'000},
                                              {"vww", 108'000},        {"resnet8", 72'000},
                                              {"kws", 28'000},         {"autoencoder", 40'000}};
  for (const auto& [name, limit] : limits) EXPECT_LE(cycles_of(name, vtax()), limit) << name;
  EXPECT_LE(cycles_of("resnet18", vtax().with({"LOG_BLOCK=5", "LOG_BUS_WIDTH=8"})), 2'100'000);
}

}  // namespace
}  // namespace vtakit::test
