// Networks on the cores of real boards, which lack MUL and ACC_8BIT.

#include "support/graphs.hpp"
#include "support/plain_operators.hpp"
#include "support/random_layers.hpp"
#include "vtakit/runtime/convolution.hpp"
#include "vtakit/runtime/model_file.hpp"
#include "vtakit/runtime/reference.hpp"

namespace vtakit::test {
namespace {

const Config pynq = Config().with({"TARGET=pynq"});

std::unique_ptr<Backend> mock_pynq(const Config& config = pynq) {
  return make_backend("driver:" VTAKIT_MOCK_PYNQ_DRIVER, config);
}

/// Every MAC must be the device's, and nothing that the board lacks may reach it.
AnyTensor on_a_pynq(const fs::path& model, const AnyTensor& input) {
  CompiledNetwork network(load_model(model), pynq);
  for (const LayerInfo& layer : network.layers()) EXPECT_TRUE(layer.on_device || layer.macs == 0);
  const AnyTensor result = network.run(*mock_pynq(), {input})[0];
  EXPECT_TRUE(same(run_audited(network, {input}, pynq)[0], result));
  return result;
}

TEST(Board, ItsMockRejectsWhatIsLoweredForAnotherCore) {
  const fs::path digits = source_dir() / "examples/digits";
  CompiledNetwork network(load_model(digits / "model.tflite"));
  EXPECT_THAT([&] { network.run(*mock_pynq(Config()), {file_tensor(digits / "sample.npy")}); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("VTADeviceRun returned 1")));
}

TEST(Board, GivesWhatTheStandardCoreGives) {
  const fs::path digits = source_dir() / "examples/digits";
  const AnyTensor input = file_tensor(digits / "sample.npy");
  EXPECT_TRUE(same(on_a_pynq(digits / "model.tflite", input),
                   plain_run(load_model(digits / "model.tflite"), {input})[0]));
}

TEST(Board, LeavesTheRescaleToTheHost) {
  Random random(61);
  const auto board = mock_pynq();
  for (int round = 0; round < 30; ++round) {
    const Convolution layer = random_convolution(random);
    const Rescale stage = random_rescale(random, layer);
    const Tensor<int8_t> input = random.tensor(layer.input.shape());
    EXPECT_TRUE(same(CompiledConvolution(layer, stage, pynq).run(*board, input),
                     reference_convolution(layer, stage, input)))
        << describe(layer);
  }
}

TEST(Board, PoolsAndAddsExactly) {
  Random random(62);
  for (int round = 0; round < 150 && !HasFailure(); ++round) {
    const Window window = random_window(random);
    const ImageShape image = random_image(random, window, random.between(1, 20));
    const Pool pool = random_pool(random, window, image);
    const Add add{random_quantization(random), random_quantization(random),
                  random_quantization(random), random_clamp(random), random.one_in(3)};
    const Tensor<int8_t> a = random.tensor(image.shape());
    const Tensor<int8_t> b = random.tensor(image.shape());
    EXPECT_TRUE(same(result_of(pool, {a}, pynq), plain_pool(pool, a))) << "round " << round;
    EXPECT_TRUE(same(result_of(add, {a, b}, pynq), plain_add(add, a, b))) << "round " << round;
  }
}

TEST(Board, SaysWhyALayerIsOnTheHost) {
  const Tensor<int8_t> x = Tensor<int8_t>::zeros({1, 2, 2, 1});
  const auto reason = [](const Operator& operation, const std::vector<AnyTensor>& inputs) {
    return CompiledNetwork(graph_of(operation, inputs), pynq).layers().back().host_reason;
  };
  EXPECT_THAT(reason(Add{}, {x, x}), HasSubstr("only if the core has MUL and ACC_8BIT"));
  EXPECT_THAT(reason(Pool{Pool::Kind::average, as_image(x.shape)}, {x}), HasSubstr("has MUL"));
  EXPECT_THAT(
      reason(QuantizedConvolution{{as_image(x.shape), {{1, 1, 1, 1}, {1}}}, Rescale{{1}}}, {x}),
      HasSubstr("a core with MUL"));
  EXPECT_EQ(reason(Transpose{{0, 2, 1, 3}}, {x}), "vta cannot take it, though vtax may");
  EXPECT_EQ(reason(Pool{Pool::Kind::max, as_image(x.shape)}, {x}), "");
}

using BoardWithData = WithData;

TEST_F(BoardWithData, RunsWholeNetworksExactly) {
  for (const char* name : {"resnet8", "mobilenet_v2", "kws"}) {
    const fs::path folder = data_dir() / "networks" / name;
    EXPECT_TRUE(same(on_a_pynq(folder / "model.tflite", file_tensor(folder / "input.npy")),
                     file_tensor(folder / "expected.npy")))
        << name;
  }
}

TEST_F(BoardWithData, GivesOnnxModelsTheStandardCoresResults) {
  for (const fs::path& folder : cases("onnx")) {
    const AnyTensor input = file_tensor(folder / "input.npy");
    CompiledNetwork standard(load_model(folder / "model.onnx"));
    EXPECT_TRUE(same(on_a_pynq(folder / "model.onnx", input),
                     standard.run(*make_backend("fast"), {input})[0]))
        << folder;
  }
}

}  // namespace
}  // namespace vtakit::test
