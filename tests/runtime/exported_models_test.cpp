// Models as converters and exporters write them, against the frameworks' own results.

#include <algorithm>
#include <string>

#include <nlohmann/json.hpp>

#include "support/graphs.hpp"
#include "support/manual_rows.hpp"
#include "support/onnx_model.hpp"

namespace vtakit::test {
namespace {

class ExportedModels : public WithData, public testing::WithParamInterface<const char*> {};

TEST_P(ExportedModels, AreWithinTheirTolerance) {
  const fs::path folder = case_folder(GetParam());
  const fs::path file =
      folder / (fs::exists(folder / "model.onnx") ? "model.onnx" : "model.tflite");
  const Graph graph = parse_as_the_manual_says(file_bytes(file));
  const auto outputs_on = [&](const Config& config) {
    return CompiledNetwork(graph, config).run(*make_backend("fast", config), inputs_in(folder));
  };
  const auto outputs = outputs_on({});
  const auto on_vtax = outputs_on(Config().with({"ISA=vtax"}));
  const double tolerance = file_json(folder / "case.json")["tolerance"];
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::string number = outputs.size() > 1 ? std::to_string(i) : "";
    const AnyTensor expected = file_tensor(folder / ("expected" + number + ".npy"));
    EXPECT_TRUE(same(on_vtax[i], outputs[i]));
    EXPECT_EQ(shape_of(outputs[i]), shape_of(expected));
    EXPECT_THAT(numbers_in(outputs[i]),
                testing::Pointwise(testing::DoubleNear(tolerance), numbers_in(expected)));
  }
}

INSTANTIATE_TEST_SUITE_P(
    , ExportedModels,
    testing::Values("modern/segmenter", "modern/transformer", "public/float_bilinear",
                    "public/float_l2_norm", "public/float_prelu", "public/log_softmax",
                    "public/onnx_exp", "public/shufflenet", "public/stale_signature",
                    "public/uint8_deeplab", "public/uint8_mobilenet_v1", "public/unrolled_lstm",
                    "pytorch/argmax", "pytorch/attention_matmul", "pytorch/bert",
                    "pytorch/bert_dynamic_opset14", "pytorch/convnext", "pytorch/detector",
                    "pytorch/efficientnet", "pytorch/mobilenetv3", "pytorch/l2norm",
                    "pytorch/pixelshuffle", "pytorch/prelu", "pytorch/reflect_pad",
                    "pytorch/segmenter", "pytorch/vit", "reported/mean_apart"),
    [](const testing::TestParamInfo<const char*>& each) {
      std::string name = each.param;
      std::ranges::replace(name, '/', '_');
      return name;
    });

using PytorchModels = WithData;

TEST_F(PytorchModels, HaveEveryQuantisedProductOnTheDevice) {
  for (const fs::path& folder : cases("pytorch")) {
    const CompiledNetwork network(load_model(folder / "model.onnx"));
    // Dynamic quantisation leaves attention's two products in float32.
    EXPECT_EQ(
        std::ranges::count_if(network.layers(),
                              [](const auto& layer) { return layer.macs > 0 && !layer.on_device; }),
        folder.filename() == "bert_dynamic_opset14" ? 2 : 0)
        << folder;
  }
}

TEST_F(PytorchModels, OfConvolutionsTakeOneLaunchOnVtax) {
  for (const char* name : {"efficientnet", "mobilenetv3", "reflect_pad", "segmenter"}) {
    const CompiledNetwork network(load_model(case_folder("pytorch") / name / "model.onnx"),
                                  Config().with({"ISA=vtax"}));
    EXPECT_EQ(network.programs().size(), 1) << name;
  }
}

}  // namespace
}  // namespace vtakit::test
