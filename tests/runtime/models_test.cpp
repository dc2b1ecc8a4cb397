// Whole model files, against the frameworks' own results.

#include "support/graphs.hpp"
#include "support/manual_rows.hpp"
#include "support/plain_operators.hpp"
#include "vtakit/runtime/model_file.hpp"
#include "vtakit/runtime/samples.hpp"

namespace vtakit::test {
namespace {

void expect_samples_exact(const fs::path& folder, const Config& config) {
  CompiledNetwork network(load_model(folder / "model.tflite"), config);
  const Graph& graph = network.graph();
  const auto backend = make_backend("fast", config);
  const Samples inputs(load_npy(folder / "samples.npy"), graph[graph.inputs()[0]]);
  Samples outputs(graph[graph.outputs()[0]]);
  for (int64_t i = 0; i < inputs.count(); ++i) {
    outputs.push_back(network.run(*backend, {inputs[i]})[0]);
  }
  EXPECT_TRUE(same(outputs.stacked(), file_tensor(folder / "samples_expected.npy"))) << folder;
}

class ReferenceModels : public WithData, public testing::WithParamInterface<NamedConfig> {
 protected:
  static void expect_exact(const fs::path& folder) {
    SCOPED_TRACE(folder);
    const Config& config = GetParam().config;
    CompiledNetwork network(load_model(folder / "model.tflite"), config);
    const AnyTensor expected = file_tensor(folder / "expected.npy");
    EXPECT_TRUE(same(run_audited(network, inputs_in(folder), config)[0], expected));
    EXPECT_TRUE(same(network.run(*make_backend("fast", config), inputs_in(folder))[0], expected));
    for (const LayerInfo& layer : network.layers()) EXPECT_TRUE(layer.on_device || layer.macs == 0);
  }
};

TEST_P(ReferenceModels, OperatorsMatchTflite) {
  for (const fs::path& folder : cases("ops")) expect_exact(folder);
}

TEST_P(ReferenceModels, NetworksMatchTflite) {
  for (const fs::path& folder : cases("networks")) expect_exact(folder);
}

INSTANTIATE_TEST_SUITE_P(, ReferenceModels, testing::ValuesIn(reference_configs()), config_name);

using ReferenceNetworks = WithData;

TEST_F(ReferenceNetworks, MatchTfliteOnEverySample) {
  for (const fs::path& folder : cases("networks")) expect_samples_exact(folder, Config());
}

TEST_F(ReferenceNetworks, AreOneLaunchEach) {
  for (const fs::path& folder : cases("networks")) {
    const CompiledNetwork network(load_model(folder / "model.tflite"));
    EXPECT_EQ(network.programs().size(), 1U) << folder;
    for (const LayerInfo& layer : network.layers()) {
      EXPECT_EQ(layer.on_device, layer.op != "SOFTMAX");
    }
  }
}

TEST_F(ReferenceNetworks, OfUint8AreOneLaunchToo) {
  const Graph graph = load_model(case_folder("public/uint8_mobilenet_v1") / "model.tflite");
  for (const Config& config : {Config(), Config().with({"ISA=vtax"})}) {
    EXPECT_EQ(CompiledNetwork(graph, config).programs().size(), 1U);
  }
}

TEST_F(ReferenceNetworks, GiveEitherArithmeticsDenseLayers) {
  const fs::path folder = case_folder("public/dense_rounding");
  for (const auto& [arithmetic, expected] : {std::pair{TfliteArithmetic::micro, "expected.npy"},
                                             {TfliteArithmetic::litert, "expected_litert.npy"}}) {
    const Graph graph = load_model(folder / "model.tflite", {.arithmetic = arithmetic});
    for (const auto& [name, config] : reference_configs()) {
      CompiledNetwork network(graph, config);
      EXPECT_TRUE(
          same(run_audited(network, inputs_in(folder), config)[0], file_tensor(folder / expected)))
          << name << ' ' << expected;
    }
  }
}

using TheManual = WithData;

TEST_F(TheManual, NamesWhatTheOperatorsOfTheReferenceModelsBecome) {
  for (const auto& [kind, file] :
       {std::pair{"ops", "model.tflite"}, {"onnx", "model.onnx"}, {"float", "model.onnx"}}) {
    for (const fs::path& folder : cases(kind)) parse_as_the_manual_says(file_bytes(folder / file));
  }
}

using PlainOperators = WithData;

// The property tests rest on these.
TEST_F(PlainOperators, MatchTflite) {
  for (const fs::path& folder : cases("ops")) {
    EXPECT_TRUE(same(plain_run(load_model(folder / "model.tflite"), inputs_in(folder))[0],
                     file_tensor(folder / "expected.npy")))
        << folder;
  }
}

using TheExampleModel = OnEachConfig;

TEST_P(TheExampleModel, MatchesTflite) {
  expect_samples_exact(source_dir() / "examples/digits", config());
}

INSTANTIATE_TEST_SUITE_P(, TheExampleModel, testing::ValuesIn(all_configs()), config_name);
INSTANTIATE_TEST_SUITE_P(Vtax, TheExampleModel, testing::ValuesIn(extended_configs()), config_name);

TEST(Network, CountsEachCycleInOneLayer) {
  const fs::path digits = source_dir() / "examples/digits";
  CompiledNetwork network(load_model(digits / "model.tflite"));
  run_audited(network, {file_tensor(digits / "sample.npy")});
  const Statistics& statistics = network.statistics();
  ASSERT_EQ(statistics.layers.size(), network.layers().size());
  LayerStatistics sum;
  for (const LayerStatistics& layer : statistics.layers) sum += layer;
  EXPECT_EQ(sum.work, statistics.work);
  EXPECT_EQ(sum.cycles, statistics.cycles.value());
}

}  // namespace
}  // namespace vtakit::test
