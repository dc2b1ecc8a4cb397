#include "support/graphs.hpp"
#include "support/tflite_json.hpp"
#include "vtakit/runtime/model_file.hpp"
#include "vtakit/runtime/network.hpp"

namespace vtakit::test {
namespace {

using nlohmann::json;

class Tflite : public testing::Test {
 protected:
  json& tensor(int index) { return model_["subgraphs"][0]["tensors"][index]; }
  json& op() { return model_["subgraphs"][0]["operators"][0]; }

  std::vector<int8_t> run(const ImportOptions& options = {}) const {
    const Tensor<int8_t> input{{1, 2, 2, 2}, {0, 0, 2, 1, -20, 0, 100, 100}};
    return bytes_from(parse_model(tflite_file(model_), options), {input});
  }

  /// The refusal of the model with `value` at `place`.
  std::string refused(json& place, const json& value) {
    const json before = std::exchange(place, value);
    std::string message = refusal([&] { parse_model(tflite_file(model_)); });
    place = before;
    return message;
  }

  json model_ = one_convolution_model();
};

TEST_F(Tflite, ImportsAConvolution) { EXPECT_THAT(run(), ElementsAre(5, 7, -5, 127)); }

TEST_F(Tflite, TakesTheBiasAsOptional) {
  op()["inputs"][2] = -1;
  EXPECT_THAT(run(), ElementsAre(0, 2, -10, 127));
}

TEST_F(Tflite, TurnsActivationsIntoBounds) {
  tensor(3)["quantization"]["zero_point"][0] = -4;
  op()["options"]["activation"] = "RELU";
  EXPECT_THAT(run(), ElementsAre(1, 3, -4, 127));
  op()["options"]["activation"] = "RELU6";
  EXPECT_THAT(run(), ElementsAre(-1, -1, -4, -1));
  op()["options"]["activation"] = "RELU_N1_TO_1";
  EXPECT_THAT(run(), ElementsAre(-3, -3, -5, -3));
}

TEST_F(Tflite, FlattensTheInputOfADenseLayer) {
  model_["operator_codes"][0] = {{"small_code", 9}};
  model_["buffers"][1]["data"] = {1, 1, 1, 1};
  tensor(1)["shape"] = {1, 4};
  tensor(3)["shape"] = {2, 1};
  op().erase("options");
  op().erase("options_type");
  EXPECT_THAT(run(), ElementsAre(7, 95));
}

TEST_F(Tflite, ImportsADepthwiseConvolution) {
  model_["operator_codes"][0]["code"] = "DEPTHWISE_CONV_2D";
  op()["options_type"] = "DepthwiseConv2DOptions";
  op()["inputs"] = {0, 1};
  tensor(3)["shape"] = {1, 2, 2, 2};
  EXPECT_THAT(run(), ElementsAre(0, 0, 1, 1, -10, 0, 50, 100));
}

TEST_F(Tflite, SizesFreeAxesByTheInput) {
  for (const int index : {0, 3}) {
    tensor(index)["signature"] = {-1, -1, -1, tensor(index)["shape"][3]};
  }
  const Graph graph = parse_model(tflite_file(model_), {.input_shapes = {{9, 5, 7, 2}}});
  EXPECT_EQ(graph[graph.outputs()[0]].shape, (Shape{1, 5, 7, 1}));
  EXPECT_THAT(run(), ElementsAre(5, 7, -5, 127));
}

TEST_F(Tflite, CutsAFreeFirstAxisOnlyIfItIsABatch) {
  const auto first_input = [&] {
    const Graph graph = parse_model(tflite_file(model_), {.input_shapes = {{9, 2, 2, 2}}});
    return std::pair(graph[graph.inputs()[0]].first_axis, graph[graph.inputs()[0]].shape[0]);
  };
  EXPECT_EQ(first_input(), std::pair(FirstAxis::fixed, int64_t{1}));
  tensor(0)["signature"] = {-1, 2, 2, 2};
  EXPECT_EQ(first_input(), std::pair(FirstAxis::batch, int64_t{1}));
  model_["operator_codes"][0]["code"] = "MEAN";
  model_["buffers"][2]["data"] = {0, 0, 0, 0};
  op() = {{"inputs", {0, 2}}, {"outputs", {3}}};
  tensor(3)["shape"] = {2, 2, 2};
  EXPECT_EQ(first_input(), std::pair(FirstAxis::sized, int64_t{9}));
}

TEST_F(Tflite, RunsServingDefaultOrTheSignatureThatIsNamed) {
  EXPECT_THAT(refusal([&] { run({.signature = "other"}); }), HasSubstr("has no signatures"));
  json unbiased = model_["subgraphs"][0];
  unbiased["operators"][0]["inputs"][2] = -1;
  model_["subgraphs"].push_back(unbiased);
  model_["signatures"] = json::parse(R"([
    {"key": "biased"},
    {"key": "serving_default", "subgraph": 1,
     "inputs": [{"name": "image", "tensor": 0}], "outputs": [{"name": "score", "tensor": 3}]}])");
  EXPECT_THAT(run(), ElementsAre(0, 2, -10, 127));
  EXPECT_THAT(run({.signature = "biased"}), ElementsAre(5, 7, -5, 127));
  const Graph graph = parse_model(tflite_file(model_));
  EXPECT_EQ(port_name(graph[graph.inputs()[0]]), "\"x\" (image)");
  EXPECT_EQ(port_name(graph[graph.outputs()[0]]), "\"y\" (score)");
  EXPECT_THAT(refusal([&] { run({.signature = "lost"}); }), HasSubstr(": biased, serving_default"));
  EXPECT_THAT(refused(model_["signatures"][1]["subgraph"], 2), HasSubstr("no subgraph 2"));

  model_["signatures"][1]["key"] = "plain";
  EXPECT_THAT(refusal([&] { run(); }), HasSubstr("name one of its signatures: biased, plain"));
  model_["signatures"].erase(0);
  EXPECT_THAT(run(), ElementsAre(0, 2, -10, 127));
}

TEST_F(Tflite, RoundsOnlyADenseLayerAsLitertDoes) {
  // The sums are 10, 14, -10 and 310. A seventh of 10 is 1.43, which two roundings take to 2.
  tensor(3)["quantization"]["scale"][0] = 7;
  const ImportOptions litert{.arithmetic = parse_arithmetic("litert")};
  EXPECT_THAT(run(litert), ElementsAre(2, 2, -2, 44));
  model_["operator_codes"][0]["code"] = "FULLY_CONNECTED";
  tensor(1)["shape"] = {1, 2};
  tensor(3)["shape"] = {4, 1};
  op() = {{"inputs", {0, 1, 2}}, {"outputs", {3}}};
  EXPECT_THAT(run(), ElementsAre(2, 2, -2, 44));
  EXPECT_THAT(run(litert), ElementsAre(1, 2, -1, 44));
  EXPECT_THAT(refusal([] { parse_arithmetic("xnnpack"); }), HasSubstr("micro or litert"));
}

TEST_F(Tflite, HoldsTheFixedAxesOfADynamicShapeToTheFile) {
  tensor(3)["shape"] = {1, 2, 9, 1};
  EXPECT_THAT(refused(tensor(3)["signature"], {-1, 2, 9, 1}),
              HasSubstr("declared ?x2x9x1, but would be 1x2x2x1"));
}

TEST_F(Tflite, TakesAStaleSignatureBesideARightShape) {
  tensor(3)["signature"] = {-1, 2, 9, 1};
  EXPECT_THAT(run(), ElementsAre(5, 7, -5, 127));
}

TEST_F(Tflite, NamesEveryUnsupportedOperatorAtOnce) {
  model_["operator_codes"] = json::parse(
      R"([{"code": "LSTM"}, {"code": "SIGN", "small_code": 127}, {"code": "CUSTOM", "custom_name": "Mine\u001b"}, {"code": 999}])");
  for (const int code : {1, 2, 3, 1}) {
    model_["subgraphs"][0]["operators"].push_back({{"opcode_index", code}});
  }
  EXPECT_EQ(
      refusal([&] { run(); }),
      R"(operators that are not supported: CUSTOM "Mine\x1b", LSTM, SIGN (2 times), operator 999)");
}

TEST_F(Tflite, ListsEachKindOfObstacleOnce) {
  json& subgraph = model_["subgraphs"][0];
  model_["operator_codes"].push_back({{"code", "LSTM"}});
  const auto append = [&](const json& pattern, const json& changes, const char* type) {
    const int last = subgraph["outputs"][0];
    const auto next = subgraph["tensors"].size();
    json result = tensor(0);
    result.update({{"name", "t" + std::to_string(next)}, {"type", type}});
    subgraph["tensors"].push_back(result);
    json added = pattern;
    added["inputs"][0] = last;
    added["outputs"][0] = next;
    added.update(changes, /*merge_objects=*/true);
    subgraph["operators"].push_back(added);
    subgraph["outputs"][0] = next;
  };
  const json convolution = op();
  const json with_tanh{{"options", {{"activation", "TANH"}}}};
  append(convolution, {{"opcode_index", 1}}, "INT8");
  for (int i = 0; i < 3; ++i) append(convolution, with_tanh, "INT8");
  append(convolution, {{"opcode_index", 1}}, "FLOAT32");
  append(convolution, json::object(), "FLOAT32");
  append(convolution, {{"opcode_index", 1}}, "INT16");
  EXPECT_EQ(refusal([&] { run(); }), R"(operators that are not supported: LSTM (3 times)
  CONV_2D "t5": the fused activation 4 (TANH) is not supported (and 2 more like it)
  CONV_2D "t9": tensor "w": quantised weights on float activations (dynamic-range quantisation) are not supported
  tensor "t10": its type is INT16, which is not supported)");
}

TEST_F(Tflite, DoesNotBlameALayerForWeightsThatAnObstacleWithheld) {
  model_["operator_codes"].push_back({{"code", "SIGN"}});
  json& subgraph = model_["subgraphs"][0];
  for (const int result : {4, 5}) {
    subgraph["tensors"].push_back(tensor(1));
    tensor(result).erase("buffer");
  }
  op()["inputs"][1] = 5;
  subgraph["operators"] = {{{"opcode_index", 1}, {"inputs", {1}}, {"outputs", {4}}},
                           {{"opcode_index", 1}, {"inputs", {4}}, {"outputs", {5}}},
                           op()};
  EXPECT_EQ(refusal([&] { run(); }), "operators that are not supported: SIGN (2 times)");
}

TEST_F(Tflite, CutsLongNamesShortInARefusal) {
  tensor(3)["name"] = "first" + std::string(500, '-') + "last";
  EXPECT_THAT(refused(tensor(3)["type"], "INT16"),
              testing::MatchesRegex(R"(tensor "first-{26}\.\.\.-{28}last": its type .*)"));
}

TEST_F(Tflite, RefusesWhatItWouldGetWrong) {
  EXPECT_THAT(refused(tensor(0)["type"], "FLOAT32"), HasSubstr("dynamic-range"));
  EXPECT_THAT(refused(tensor(0)["type"], "INT16"), HasSubstr("tensor \"x\": its type is INT16"));
  EXPECT_THAT(refused(tensor(0)["type"], "UINT8"), HasSubstr("INT8, but this layer needs UINT8"));
  EXPECT_THAT(refused(tensor(2)["type"], "INT64"), HasSubstr("its type is INT64"));
  EXPECT_THAT(refused(tensor(0)["quantization"]["scale"], {1, 2}), HasSubstr("per-channel scales"));
  EXPECT_THAT(refused(tensor(3)["quantization"], json::object()),
              HasSubstr("its output has no scale"));
  EXPECT_THAT(refused(tensor(1)["quantization"]["zero_point"], {3}),
              HasSubstr("zero point other than 0"));
  EXPECT_THAT(refused(tensor(1)["quantization"], {{"scale", {1, 1}}, {"axis", 3}}),
              HasSubstr("along axis 3"));
  EXPECT_THAT(refused(tensor(1)["buffer"], 0), HasSubstr("must be a constant"));
  EXPECT_THAT(refused(tensor(1)["shape"], {2, 1, 1, 2}), HasSubstr("2 bytes do not fit"));
  EXPECT_THAT(refused(tensor(3)["shape"], {1, 3, 2, 1}), HasSubstr("CONV_2D \"y\""));
  EXPECT_THAT(refused(tensor(0)["shape"], {1, -1, 2, 2}), HasSubstr("has no elements"));
  EXPECT_THAT(refused(op()["inputs"], {0, 9}), HasSubstr("no tensor 9"));
  EXPECT_THAT(refused(op()["options"], json::object()), HasSubstr("the stride is 0"));
  EXPECT_THAT(refused(op()["options"], {{"stride_w", 1}, {"stride_h", 1}, {"activation", "TANH"}}),
              HasSubstr("TANH"));
  EXPECT_THAT(refused(model_["buffers"][1], {{"offset", 100'000}, {"size", 2}}),
              HasSubstr("beyond the end"));
  EXPECT_THAT(refused(model_["subgraphs"], json::array()), HasSubstr("no subgraph"));
}

TEST_F(Tflite, TellsWhatIsNotSupportedFromWhatIsDamaged) {
  const auto is_unsupported = [&](json& place, const json& value) {
    const json before = std::exchange(place, value);
    const bool result = is_refused_as_unsupported([&] { parse_model(tflite_file(model_)); });
    place = before;
    return result;
  };
  EXPECT_TRUE(is_unsupported(model_["operator_codes"][0]["code"], "LSTM"));
  EXPECT_TRUE(is_unsupported(tensor(0)["type"], "INT16"));
  EXPECT_TRUE(is_unsupported(tensor(0)["shape"], {1, 1 << 20, 1 << 20, 2}));
  EXPECT_TRUE(is_unsupported(tensor(1)["quantization"]["zero_point"], {3}));
  EXPECT_TRUE(is_unsupported(tensor(1)["buffer"], 0));
  EXPECT_FALSE(is_unsupported(tensor(0)["shape"], {1, -1, 2, 2}));
  EXPECT_FALSE(is_unsupported(tensor(1)["shape"], {2, 1, 1, 2}));
  EXPECT_FALSE(is_unsupported(op()["inputs"], {0, 9}));
  EXPECT_FALSE(is_unsupported(op()["options"], json::object()));
  // A free axis makes the importer try several sizes.
  tensor(0)["signature"] = {-1, 2, 2, 2};
  EXPECT_TRUE(is_unsupported(tensor(1)["quantization"]["zero_point"], {3}));
}

TEST(TfliteFile, IsRefusedAtEveryTruncation) {
  const Bytes file = file_bytes(source_dir() / "examples/digits/model.tflite");
  for (std::size_t size = 0; size + 16 < file.size(); size += 13) {
    const Bytes part(file.begin(), file.begin() + static_cast<int64_t>(size));
    ASSERT_THAT(refusal([&] { parse_model(part); }), HasSubstr(size < 8 ? "TFLite" : "truncated"))
        << size;
  }
}

TEST(TfliteFile, WithAnyByteDamagedIsRefusedOrCompiles) {
  const Bytes file = tflite_file(one_convolution_model());
  int refusals = 0;
  for (std::size_t position = 0; position < file.size(); ++position) {
    for (const int flip : {0x01, 0x10, 0x80}) {
      Bytes damaged = file;
      damaged[position] ^= static_cast<uint8_t>(flip);
      refusals +=
          refusal([&] { const CompiledNetwork network(parse_model(damaged)); }).empty() ? 0 : 1;
    }
  }
  EXPECT_GT(refusals, std::ssize(file));
}

}  // namespace
}  // namespace vtakit::test
