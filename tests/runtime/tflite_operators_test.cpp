// Each TFLite operator in a model of its own, with results worked by hand.

#include "support/graphs.hpp"
#include "support/manual_rows.hpp"
#include "support/tflite_json.hpp"

namespace vtakit::test {
namespace {

using nlohmann::json;
using Int8s = Tensor<int8_t>;

/// Tensor 0 is the input, and the last operator's result is the output.
class Model {
 public:
  explicit Model(AnyTensor input, Quantization quantization = {}) : input_(std::move(input)) {
    constexpr std::array types{"INT8", "UINT8", "INT32", "FLOAT32"};
    add_tensor(types.at(input_.index()), quantization);
    tensors_[0]["shape"] = shape_of(input_);
  }

  template <class T>
  int constant(const Shape& shape, const std::vector<T>& values,
               const char* type = sizeof(T) == 1 ? "INT8" : "INT32") {
    const int index = add_tensor(type, {});
    tensors_[index].update({{"shape", shape}, {"buffer", buffers_.size()}});
    buffers_.push_back({{"data", Bytes(bytes_of(values).begin(), bytes_of(values).end())}});
    return index;
  }
  int reals(const Shape& shape, const std::vector<float>& values) {
    return constant(shape, values, "FLOAT32");
  }
  int list(const std::vector<int32_t>& values) { return constant({std::ssize(values)}, values); }

  json& tensor(int index) { return tensors_[index]; }

  struct Details {
    const char* options_type = nullptr;
    const char* options = "{}";
    Quantization quantization;
    const char* type = "INT8";
    /// How many outputs it has, and which of them counts as its result.
    int outputs = 1;
    int result = 0;
  };

  int op(const char* code, const std::vector<int>& inputs, const Details& details) {
    std::vector<int> outputs(details.outputs);
    for (int& output : outputs) output = add_tensor(details.type, details.quantization);
    operators_.push_back(
        {{"opcode_index", codes_.size()}, {"inputs", inputs}, {"outputs", outputs}});
    if (details.options_type != nullptr) {
      operators_.back().update(
          {{"options_type", details.options_type}, {"options", json::parse(details.options)}});
    }
    codes_.push_back({{"code", code}});
    return outputs[details.result];
  }

  /// With one more operator.
  Graph graph(const char* code, const std::vector<int>& inputs, const Details& details) const {
    Model whole = *this;
    const int output = whole.op(code, inputs, details);
    const json subgraph{{"tensors", whole.tensors_},
                        {"inputs", {0}},
                        {"outputs", {output}},
                        {"operators", whole.operators_}};
    return parse_as_the_manual_says(tflite_file({{"version", 3},
                                                 {"operator_codes", whole.codes_},
                                                 {"buffers", buffers_},
                                                 {"subgraphs", json::array({subgraph})}}));
  }

  AnyTensor run(const char* code, const std::vector<int>& inputs, const Details& details) const {
    CompiledNetwork network(graph(code, inputs, details));
    return run_audited(network, {input_})[0];
  }

 private:
  int add_tensor(const char* type, Quantization q) {
    tensors_.push_back(
        {{"type", type}, {"quantization", {{"scale", {q.scale}}, {"zero_point", {q.zero_point}}}}});
    return static_cast<int>(tensors_.size()) - 1;
  }

  AnyTensor input_;
  json tensors_ = json::array();
  json operators_ = json::array();
  json codes_ = json::array();
  json buffers_ = json::array({json::object()});
};

const Int8s image{{1, 2, 3, 1}, {1, 2, 3, 4, 5, 9}};

TEST(TfliteOperators, Activations) {
  // The real inputs are -4, -1, 0, 0.5 and 8.
  const Model model(Int8s{{5}, {-7, -1, 1, 2, 17}}, {0.5F, 1});
  const auto values = [&](const char* code, float scale, const char* type = nullptr,
                          const char* options = "{}") {
    return std::get<Int8s>(model.run(code, {0}, {type, options, {scale, -10}})).values;
  };
  EXPECT_THAT(values("RELU", 0.25F), ElementsAre(-10, -10, -10, -8, 22));
  EXPECT_THAT(values("RELU6", 0.25F), ElementsAre(-10, -10, -10, -8, 14));
  EXPECT_THAT(values("RELU_N1_TO_1", 0.25F), ElementsAre(-14, -14, -10, -8, -6));
  EXPECT_THAT(values("RELU_0_TO_1", 0.25F), ElementsAre(-10, -10, -10, -8, -6));
  EXPECT_THAT(values("LEAKY_RELU", 0.25F, "LeakyReluOptions", R"({"alpha": 0.25})"),
              ElementsAre(-14, -11, -10, -8, 22));
  // -1 gives -1/3, and 0.5 gives 0.29.
  EXPECT_THAT(values("HARD_SWISH", 0.1F), ElementsAre(-10, -13, -10, -7, 70));
  EXPECT_THAT(values("LOGISTIC", 0.01F), ElementsAre(-8, 17, 40, 52, 90));
  EXPECT_THAT(values("TANH", 0.01F), ElementsAre(-110, -86, -10, 36, 90));
  EXPECT_THAT(values("ELU", 0.01F), ElementsAre(-108, -73, -10, 40, 127));
  EXPECT_THAT(values("GELU", 0.01F), ElementsAre(-10, -26, -10, 25, 127));
  EXPECT_THAT(values("GELU", 0.01F, "GeluOptions", R"({"approximate": true})"),
              ElementsAre(-10, -26, -10, 25, 127));
}

TEST(TfliteOperators, FunctionsOfAByte) {
  // The real inputs are -4, 0, 0.25, 2 and 16.
  const Model m(Int8s{{5}, {-15, 1, 2, 9, 65}}, {0.25F, 1});
  const Model::Details fiftieths{.quantization = {0.02F, -100}};
  EXPECT_TRUE(
      same(m.run("ABS", {0}, {.quantization = {0.125F, -9}}), Int8s{{5}, {23, -9, -7, 7, 119}}));
  EXPECT_TRUE(same(m.run("EXP", {0}, fiftieths), Int8s{{5}, {-99, -50, -36, 127, 127}}));
  EXPECT_TRUE(
      same(m.run("SQRT", {0}, {.quantization = {0.125F, 0}}), Int8s{{5}, {0, 0, 4, 11, 32}}));
  EXPECT_TRUE(
      same(m.run("LOG", {0}, {.quantization = {0.125F, 0}}), Int8s{{5}, {-128, -128, -11, 6, 22}}));
  EXPECT_TRUE(same(m.run("RSQRT", {0}, {.quantization = {0.01F, -100}}),
                   Int8s{{5}, {127, 127, 100, -29, -75}}));
}

TEST(TfliteOperators, SlopesAndSquaredDifferences) {
  // The real inputs are -4, -1, 0 and 3.
  Model m(Int8s{{2, 2}, {-7, -1, 1, 7}}, {0.5F, 1});
  const int row = m.constant<int8_t>({2}, {2, -3});
  const Model::Details quarters{.quantization = {0.25F, -100}};
  EXPECT_TRUE(same(m.run("PRELU", {0, row}, quarters), Int8s{{2, 2}, {-128, -88, -100, -88}}));
  EXPECT_TRUE(
      same(m.run("SQUARED_DIFFERENCE", {0, row}, quarters), Int8s{{2, 2}, {44, -84, -84, 44}}));
}

TEST(TfliteOperators, Normalisations) {
  const Model m(Int8s{{3, 2}, {4, -3, 1, 1, 127, -128}}, {0.25F, 1});
  // The logarithms are -0.16 and -1.91, -0.69 twice, and 0 and -63.75.
  EXPECT_TRUE(same(m.run("LOG_SOFTMAX", {0}, {.quantization = {1.0F / 16, 127}}),
                   Int8s{{3, 2}, {124, 96, 116, 116, 127, -128}}));
  EXPECT_TRUE(same(m.run("L2_NORMALIZATION", {0}, {.quantization = {1.0F / 128, 0}}),
                   Int8s{{3, 2}, {77, -102, 0, 0, 89, -92}}));
  EXPECT_THAT(refusal([&] { m.run("LOG_SOFTMAX", {0}, {}); }), HasSubstr("the scale 1/16"));
  EXPECT_THAT(refusal([&] { m.run("L2_NORMALIZATION", {0}, {}); }), HasSubstr("the scale 1/128"));
}

TEST(TfliteOperators, ReductionsOverAxesThatLieApart) {
  Model m(Int8s{{2, 2, 2}, {1, 2, 10, 20, 3, 6, 30, 40}}, {1, 1});
  const int outer = m.list({2, 0});
  const Model::Details kept{.quantization = {1, 1}};
  EXPECT_TRUE(same(m.run("MEAN", {0, outer}, kept), Int8s{{2}, {3, 25}}));
  EXPECT_TRUE(same(m.run("REDUCE_MAX", {0, outer}, kept), Int8s{{2}, {6, 40}}));
  EXPECT_TRUE(same(m.run("SUM", {0, outer}, {"ReducerOptions", R"({"keep_dims": true})", {2, -5}}),
                   Int8s{{1, 2, 1}, {-1, 43}}));
}

TEST(TfliteOperators, ActivationsThatTheConverterLeavesInFloat) {
  Model m(Tensor<float>{{2}, {-3, 100}});
  const Model::Details floats{.type = "FLOAT32"};
  EXPECT_TRUE(same(m.run("ELU", {m.op("NEG", {0}, floats)}, floats), Tensor<float>{{2}, {3, -1}}));
}

TEST(TfliteOperators, AFloatFunctionBetweenBytesIsOneTable) {
  Model m(Int8s{{3}, {-2, 0, 4}}, {0.5F, 0});
  const Model::Details floats{.type = "FLOAT32"};
  const int reals = m.op("ELU", {m.op("DEQUANTIZE", {0}, floats)}, floats);
  const Model::Details hundredths{.quantization = {0.01F, -100}};
  EXPECT_TRUE(same(m.run("QUANTIZE", {reals}, hundredths), Int8s{{3}, {-128, -100, 100}}));
  const Graph graph = m.graph("QUANTIZE", {reals}, hundredths);
  ASSERT_EQ(graph.nodes().size(), 1U);
  EXPECT_EQ(graph.nodes()[0].op, "ELU");
}

TEST(TfliteOperators, AReluJoinsTheLayerBeforeIt) {
  Model m(image);
  const int difference = m.op("SUB", {0, m.constant<int8_t>({}, {3})}, {});
  EXPECT_TRUE(same(m.run("RELU", {difference}, {}), Int8s{image.shape, {0, 0, 0, 1, 2, 6}}));
  EXPECT_EQ(m.graph("RELU", {difference}, {}).nodes().size(), 1U);
}

TEST(TfliteOperators, BatchMatMul) {
  // Less the zero point, the rows are (0, 1, 2) and (3, 4, 8).
  const Model m(Int8s{{1, 2, 3}, image.values}, {0.5F, 1});
  const auto product = [&](const char* options) {
    return m.run("BATCH_MATMUL", {0, 0}, {"BatchMatMulOptions", options, {0.25F, -10}});
  };
  EXPECT_TRUE(same(product(R"({"adj_y": true})"), Int8s{{1, 2, 2}, {-5, 10, 10, 79}}));
  EXPECT_TRUE(
      same(product(R"({"adj_x": true})"), Int8s{{1, 3, 3}, {-1, 2, 14, 2, 7, 24, 14, 24, 58}}));
  EXPECT_THAT(refusal([&] { product("{}"); }), HasSubstr("2x3 and 2x3 have no product"));

  Model reals(Tensor<float>{{2, 1, 2}, {1, 2, 3, 4}});
  const Model::Details floats{.type = "FLOAT32"};
  EXPECT_TRUE(same(reals.run("BATCH_MATMUL", {0, reals.reals({2, 1}, {0.5, 10})}, floats),
                   Tensor<float>{{2, 1, 1}, {20.5, 41.5}}));
  const int bytes = reals.constant<int8_t>({2, 1}, {1, 2});
  EXPECT_THROW(reals.run("BATCH_MATMUL", {0, bytes}, floats), UnsupportedError);
}

TEST(TfliteOperators, ChangesOfType) {
  EXPECT_TRUE(
      same(Model(Tensor<float>{{2}, {-0.75F, 9}}).run("QUANTIZE", {0}, {.quantization = {0.5F, 3}}),
           Int8s{{2}, {1, 21}}));
  const Model pixels(Tensor<uint8_t>{{2}, {0, 200}}, {0.5F, 100});
  EXPECT_TRUE(same(pixels.run("QUANTIZE", {0}, {.quantization = {1, -1}}), Int8s{{2}, {-51, 49}}));
  EXPECT_TRUE(
      same(pixels.run("DEQUANTIZE", {0}, {.type = "FLOAT32"}), Tensor<float>{{2}, {-50, 50}}));
  EXPECT_TRUE(same(
      Model(Int8s{{1}, {-3}}).run("QUANTIZE", {0}, {.quantization = {1, 128}, .type = "UINT8"}),
      Tensor<uint8_t>{{1}, {125}}));
}

using Uint8s = Tensor<uint8_t>;

TEST(TfliteUnsigned, WeightsHaveNineBits) {
  // Less their zero points, the inputs are 1 and -2, and the weights 245 and -10, 0 and 20.
  Model m(Uint8s{{1, 2}, {201, 198}}, {1, 200});
  const int weights = m.constant<uint8_t>({2, 2}, {255, 0, 10, 30}, "UINT8");
  m.tensor(weights)["quantization"]["zero_point"][0] = 10;
  const Model::Details result{.quantization = {5, 100}, .type = "UINT8"};
  EXPECT_TRUE(same(m.run("FULLY_CONNECTED", {0, weights}, result), Uint8s{{1, 2}, {153, 92}}));
  m.tensor(weights)["quantization"]["scale"] = {1, 2};
  EXPECT_THAT(refusal([&] { m.run("FULLY_CONNECTED", {0, weights}, result); }),
              HasSubstr("one scale and one zero point"));
}

TEST(TfliteUnsigned, TiesGoUpwards) {
  Model m(Uint8s{{1, 1, 2, 2}, {0, 200, 1, 203}});
  const Model::Details pairs{
      "Pool2DOptions",
      R"({"padding": "VALID", "stride_w": 1, "stride_h": 1, "filter_w": 2, "filter_h": 1})",
      {},
      "UINT8"};
  EXPECT_TRUE(same(m.run("AVERAGE_POOL_2D", {0}, pairs), Uint8s{{1, 1, 1, 2}, {1, 202}}));
  const Model::Details corners{"ResizeBilinearOptions", R"({"align_corners": true})", {}, "UINT8"};
  EXPECT_TRUE(same(m.run("RESIZE_BILINEAR", {0, m.list({1, 3})}, corners),
                   Uint8s{{1, 1, 3, 2}, {0, 200, 1, 202, 1, 203}}));
  EXPECT_TRUE(same(m.run("RESIZE_BILINEAR", {0, m.list({1, 4})}, corners),
                   Uint8s{{1, 1, 4, 2}, {0, 200, 0, 201, 1, 202, 1, 203}}));
}

TEST(TfliteUnsigned, AConcatenationRescales) {
  Model m(Uint8s{{2}, {4, 255}}, {2, 5});
  const int kept = m.constant<uint8_t>({1}, {7}, "UINT8");
  m.tensor(kept)["quantization"]["zero_point"][0] = 10;
  EXPECT_TRUE(
      same(m.run("CONCATENATION", {0, kept}, {"ConcatenationOptions", "{}", {1, 10}, "UINT8"}),
           Uint8s{{3}, {8, 255, 7}}));
  EXPECT_THAT(refusal([&] { m.run("L2_NORMALIZATION", {0}, {.type = "UINT8"}); }),
              HasSubstr("not supported for uint8"));
}

TEST(TfliteIndices, AreFoundAndFollowed) {
  Model m(Uint8s{{2, 3}, {9, 200, 200, 130, 3, 127}});
  const int last = m.list({-1});
  const Model::Details wide{.type = "INT64"};
  const Model::Details narrow{.type = "INT32"};
  const Model::Details bytes{.type = "UINT8"};
  EXPECT_TRUE(same(m.run("ARG_MAX", {0, last}, wide), Tensor<int64_t>{{2}, {1, 0}}));
  EXPECT_TRUE(same(m.run("REDUCE_MIN", {0, last}, bytes), Uint8s{{2}, {9, 3}}));
  const int least = m.op("ARG_MIN", {0, last}, narrow);
  EXPECT_TRUE(same(m.run("GATHER", {0, least}, {"GatherOptions", R"({"axis": 1})", {}, "UINT8"}),
                   Uint8s{{2, 2}, {9, 200, 130, 3}}));
  EXPECT_TRUE(same(m.run("GATHER_ND", {0, least}, bytes), Uint8s{{}, {200}}));
  const int numbers = m.op("CAST", {0}, narrow);
  EXPECT_TRUE(same(m.run("FLOOR_DIV", {numbers, m.list({10})}, narrow),
                   Tensor<int32_t>{{2, 3}, {0, 20, 20, 13, 0, 12}}));
  const int is_large = m.op("GREATER", {numbers, m.list({127})}, {.type = "BOOL"});
  EXPECT_TRUE(same(m.run("SELECT_V2", {is_large, last, numbers}, narrow),
                   Tensor<int32_t>{{2, 3}, {9, -1, -1, -1, 3, 127}}));
  EXPECT_THAT(refusal([&] { m.run("GATHER_ND", {0, m.list({0, 3})}, bytes); }),
              HasSubstr("an index is 3"));
}

TEST(TfliteOperators, SparseConstants) {
  // Blocks of 1x2: the second of the first row, and both of the second.
  Model m(Tensor<float>{{1}, {0}});
  const int sparse = m.reals({2, 4}, {1, 2, 3, 4, 5, 6});
  m.tensor(sparse)["sparsity"] = json::parse(R"({
    "order": [0, 1, 2], "blocked_axes": [1],
    "levels": [{"length": 2},
               {"is_listed": true, "cuts_type": "Uint8List", "cuts": {"values": [0, 1, 3]},
                "indices_type": "Uint8List", "indices": {"values": [1, 0, 1]}},
               {"length": 2}]})");
  const Model::Details reals{.type = "FLOAT32"};
  const int dense = m.op("DENSIFY", {sparse}, reals);
  EXPECT_TRUE(
      same(m.run("ADD", {0, dense}, reals), Tensor<float>{{2, 4}, {0, 0, 1, 2, 3, 4, 5, 6}}));
  for (const auto& [place, value] : {std::pair{"/order/2", 1},
                                     {"/blocked_axes/0", 2},
                                     {"/levels/2/length", 3},
                                     {"/levels/1/cuts/values/1", 4},
                                     {"/levels/1/indices/values/0", 2}}) {
    Model damaged = m;
    damaged.tensor(sparse)["sparsity"][json::json_pointer(place)] = value;
    EXPECT_THAT(refusal([&] { damaged.run("ADD", {0, dense}, reals); }),
                HasSubstr("sparsity is inconsistent"))
        << place;
  }
}

TEST(TfliteOperators, Windows) {
  Model m(image);
  const Model::Details pool{"Pool2DOptions",
                            R"({"stride_w": 2, "stride_h": 2, "filter_w": 2, "filter_h": 2})"};
  EXPECT_TRUE(same(m.run("MAX_POOL_2D", {0}, pool), Int8s{{1, 1, 2, 1}, {5, 9}}));
  EXPECT_TRUE(same(m.run("AVERAGE_POOL_2D", {0}, pool), Int8s{{1, 1, 2, 1}, {3, 6}}));
  EXPECT_TRUE(same(m.run("MEAN", {0, m.list({2, 1})}, {}), Int8s{{1, 1}, {4}}));
  EXPECT_TRUE(same(m.run("MEAN", {0, m.list({-2})}, {"ReducerOptions", R"({"keep_dims": true})"}),
                   Int8s{{1, 2, 1, 1}, {2, 6}}));
  EXPECT_TRUE(same(m.run("REDUCE_MAX", {0, m.list({1})}, {}), Int8s{{1, 3, 1}, {4, 5, 9}}));

  // The whole rows are 1 10 102 20 203 30 300 and so on, of which SAME drops the last.
  const int weights = m.constant<int8_t>({1, 1, 3, 1}, {1, 10, 100});
  EXPECT_TRUE(same(m.run("TRANSPOSE_CONV", {m.list({1, 2, 6, 1}), weights, 0},
                         {"TransposeConvOptions", R"({"stride_w": 2, "stride_h": 1})"}),
                   Int8s{{1, 2, 6, 1}, {1, 10, 102, 20, 127, 30, 4, 40, 127, 50, 127, 90}}));
}

TEST(TfliteOperators, PairsThatBroadcast) {
  Model m(image);
  const int column = m.constant<int8_t>({2, 1, 1}, {-2, 3});
  EXPECT_TRUE(same(m.run("ADD", {0, column}, {}), Int8s{image.shape, {-1, 0, 1, 7, 8, 12}}));
  EXPECT_TRUE(same(m.run("MUL", {0, column}, {"MulOptions", R"({"activation": "RELU"})"}),
                   Int8s{image.shape, {0, 0, 0, 12, 15, 27}}));
}

TEST(TfliteOperators, Movement) {
  Model m(image);
  EXPECT_TRUE(same(m.run("SQUEEZE", {0}, {}), Int8s{{2, 3}, image.values}));
  EXPECT_TRUE(same(m.run("SQUEEZE", {0}, {"SqueezeOptions", R"({"axes": [-1]})"}),
                   Int8s{{1, 2, 3}, image.values}));
  EXPECT_TRUE(
      same(m.run("EXPAND_DIMS", {0, m.list({2})}, {}), Int8s{{1, 2, 1, 3, 1}, image.values}));
  EXPECT_TRUE(same(m.run("RESHAPE", {0}, {"ReshapeOptions", R"({"new_shape": [-1, 2]})"}),
                   Int8s{{3, 2}, image.values}));
  EXPECT_TRUE(same(m.run("TRANSPOSE", {0, m.list({0, 2, 1, 3})}, {}),
                   Int8s{{1, 3, 2, 1}, {1, 4, 2, 5, 3, 9}}));
  EXPECT_TRUE(same(m.run("SLICE", {0, m.list({0, 1, 1, 0}), m.list({1, 1, -1, 1})}, {}),
                   Int8s{{1, 1, 2, 1}, {5, 9}}));
  EXPECT_TRUE(same(
      m.run("STRIDED_SLICE", {0, m.list({0, -1, 0}), m.list({1, 0, 0}), m.list({1, 1, -2})},
            {"StridedSliceOptions", R"({"begin_mask": 4, "end_mask": 4, "shrink_axis_mask": 2})"}),
      Int8s{{1, 2, 1}, {9, 4}}));
  EXPECT_TRUE(same(m.run("CONCATENATION", {0, 0}, {"ConcatenationOptions", R"({"axis": -2})"}),
                   Int8s{{1, 2, 6, 1}, {1, 2, 3, 1, 2, 3, 4, 5, 9, 4, 5, 9}}));
  EXPECT_THAT(refusal([&] { m.run("CONCATENATION", {0, 0}, {"ConcatenationOptions", "{}", {2}}); }),
              HasSubstr("one scale"));

  const int pads = m.constant<int32_t>({4, 2}, {0, 0, 0, 0, 0, 1, 0, 0});
  EXPECT_TRUE(same(m.run("PAD", {0, pads}, {.quantization = {1, -5}}),
                   Int8s{{1, 2, 4, 1}, {1, 2, 3, -5, 4, 5, 9, -5}}));
  EXPECT_TRUE(same(m.run("PADV2", {0, pads, m.constant<int8_t>({}, {7})}, {}),
                   Int8s{{1, 2, 4, 1}, {1, 2, 3, 7, 4, 5, 9, 7}}));
}

TEST(TfliteOperators, DifferencesAndExtremes) {
  Model m(image);
  const int three = m.constant<int8_t>({}, {3});
  EXPECT_TRUE(same(m.run("SUB", {three, 0}, {}), Int8s{image.shape, {2, 1, 0, -1, -2, -6}}));
  EXPECT_TRUE(same(m.run("MINIMUM", {0, three}, {}), Int8s{image.shape, {1, 2, 3, 3, 3, 3}}));
  EXPECT_TRUE(same(m.run("MAXIMUM", {0, three}, {}), Int8s{image.shape, {3, 3, 3, 4, 5, 9}}));
}

TEST(TfliteOperators, TilesAndBlocks) {
  Model m(image);
  EXPECT_TRUE(same(m.run("TILE", {0, m.list({1, 1, 2, 1})}, {}),
                   Int8s{{1, 2, 6, 1}, {1, 2, 3, 1, 2, 3, 4, 5, 9, 4, 5, 9}}));
  const int blocks = m.list({2, 2});
  const int margin = m.constant<int32_t>({2, 2}, {0, 0, 1, 0});
  EXPECT_TRUE(same(m.run("SPACE_TO_BATCH_ND", {0, blocks, margin}, {}),
                   Int8s{{4, 1, 2, 1}, {0, 2, 1, 3, 0, 5, 4, 9}}));
  EXPECT_TRUE(same(m.run("BATCH_TO_SPACE_ND",
                         {m.op("SPACE_TO_BATCH_ND", {0, blocks, margin}, {}), blocks, margin}, {}),
                   image));
}

TEST(TfliteOperators, ResizeInEachMode) {
  Model m(image);
  const auto row = [&](const char* options) {
    return std::get<Int8s>(m.run("RESIZE_NEAREST_NEIGHBOR", {0, m.list({1, 5})},
                                 {"ResizeNearestNeighborOptions", options}))
        .values;
  };
  EXPECT_THAT(row("{}"), ElementsAre(1, 1, 2, 2, 3));
  EXPECT_THAT(row(R"({"align_corners": true})"), ElementsAre(1, 2, 2, 3, 3));
  EXPECT_THAT(row(R"({"half_pixel_centers": true})"), ElementsAre(4, 4, 5, 9, 9));
}

TEST(TfliteOperators, BilinearResizeInEachMode) {
  Model m(Int8s{{1, 2, 2, 1}, {0, 10, -30, 0}});
  const auto pixels = [&](int32_t height, int32_t width, const char* options) {
    return std::get<Int8s>(m.run("RESIZE_BILINEAR", {0, m.list({height, width})},
                                 {"ResizeBilinearOptions", options}))
        .values;
  };
  EXPECT_THAT(pixels(1, 4, "{}"), ElementsAre(0, 5, 10, 10));
  EXPECT_THAT(pixels(3, 3, R"({"align_corners": true})"),
              ElementsAre(0, 5, 10, -15, -5, 5, -30, -15, 0));
  // Ties go away from zero.
  EXPECT_THAT(pixels(2, 4, R"({"half_pixel_centers": true})"),
              ElementsAre(0, 3, 8, 10, -30, -23, -8, 0));
  EXPECT_THAT(
      refusal([&] { pixels(2, 4, R"({"align_corners": true, "half_pixel_centers": true})"); }),
      HasSubstr("both"));
}

TEST(TfliteOperators, SeveralOutputs) {
  Model m(image);
  const int width = m.list({-2});
  EXPECT_TRUE(
      same(m.run("SPLIT", {width, 0}, {.outputs = 3, .result = 1}), Int8s{{1, 2, 1, 1}, {2, 5}}));
  EXPECT_TRUE(same(m.run("SPLIT_V", {0, m.list({1, -1}), width}, {.outputs = 2, .result = 1}),
                   Int8s{{1, 2, 2, 1}, {2, 3, 5, 9}}));
  Model::Details rows{
      .options_type = "UnpackOptions", .options = R"({"axis": 1})", .outputs = 2, .result = 1};
  EXPECT_TRUE(same(m.run("UNPACK", {0}, rows), Int8s{{1, 3, 1}, {4, 5, 9}}));
  rows.outputs = 3;
  EXPECT_THAT(refusal([&] { m.run("UNPACK", {0}, rows); }), HasSubstr("number of outputs is 3"));
  EXPECT_THAT(refusal([&] { m.run("SPLIT", {width, 0}, {.outputs = 2}); }),
              HasSubstr("equal parts"));
  EXPECT_THAT(refusal([&] { m.run("SPLIT_V", {0, m.list({1, 1}), width}, {.outputs = 2}); }),
              HasSubstr("do not cut 3"));
  EXPECT_THAT(refusal([&] { m.run("RELU", {0}, {.outputs = 2}); }),
              HasSubstr("must have one output"));
}

TEST(TfliteOperators, FillsGathersAndMirrors) {
  Model m(image);
  const int sevens = m.op("FILL", {m.list({2, 3, 1}), m.constant<int8_t>({}, {7})}, {});
  EXPECT_TRUE(same(m.run("ADD", {0, sevens}, {}), Int8s{image.shape, {8, 9, 10, 11, 12, 16}}));
  const Model::Details columns{"GatherOptions", R"({"axis": 2})"};
  EXPECT_TRUE(
      same(m.run("GATHER", {0, m.list({2, 0})}, columns), Int8s{{1, 2, 2, 1}, {3, 1, 9, 4}}));
  EXPECT_THAT(refusal([&] { m.run("GATHER", {0, m.list({3})}, columns); }),
              HasSubstr("an index is 3"));

  const auto mirrored = [&](const std::vector<int32_t>& pads, const char* options) {
    return m.run("MIRROR_PAD", {0, m.constant({4, 2}, pads)}, {"MirrorPadOptions", options});
  };
  EXPECT_TRUE(same(mirrored({0, 0, 0, 1, 2, 0, 0, 0}, "{}"),
                   Int8s{{1, 3, 5, 1}, {3, 2, 1, 2, 3, 9, 5, 4, 5, 9, 3, 2, 1, 2, 3}}));
  EXPECT_TRUE(same(mirrored({0, 0, 0, 0, 0, 1, 1, 0}, R"({"mode": "SYMMETRIC"})"),
                   Int8s{{1, 2, 4, 2}, {1, 1, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 9, 9, 9, 9}}));
  EXPECT_THAT(refusal([&] { mirrored({0, 0, 2, 0, 0, 0, 0, 0}, "{}"); }),
              HasSubstr("mirrored pad is 2"));
}

TEST(TfliteOperators, BetweenDepthAndSpace) {
  const Int8s deep{{1, 1, 2, 4}, {1, 2, 3, 4, 5, 6, 7, 8}};
  const Int8s wide{{1, 2, 4, 1}, {1, 2, 5, 6, 3, 4, 7, 8}};
  const char* two = R"({"block_size": 2})";
  EXPECT_TRUE(same(Model(deep).run("DEPTH_TO_SPACE", {0}, {"DepthToSpaceOptions", two}), wide));
  EXPECT_TRUE(same(Model(wide).run("SPACE_TO_DEPTH", {0}, {"SpaceToDepthOptions", two}), deep));
  EXPECT_THROW(Model(wide).run("DEPTH_TO_SPACE", {0}, {"DepthToSpaceOptions", two}), InputError);
}

TEST(TfliteOperators, ArithmeticOnShapesIsDoneAtImport) {
  Model m(image);
  const Model::Details integers{.type = "INT32"};
  const int height =
      m.op("STRIDED_SLICE", {m.op("SHAPE", {0}, integers), m.list({1}), m.list({2}), m.list({1})},
           {"StridedSliceOptions", R"({"shrink_axis_mask": 1})", {}, "INT32"});
  const int all = m.op("MUL", {height, m.constant<int32_t>({}, {3})}, integers);
  const int shape = m.op("PACK", {m.constant<int32_t>({}, {-1}), all}, integers);
  EXPECT_TRUE(same(m.run("RESHAPE", {0, shape}, {}), Int8s{{1, 6}, image.values}));
  const int sides = m.op("GATHER", {m.op("SHAPE", {0}, integers), m.list({2, 1})}, integers);
  const int area = m.op("REDUCE_PROD", {sides, m.list({0})},
                        {"ReducerOptions", R"({"keep_dims": true})", {}, "INT32"});
  EXPECT_TRUE(same(m.run("RESHAPE", {0, area}, {}), Int8s{{6}, image.values}));
}

using Reals = Tensor<float>;

Model::Details in_float(const char* options_type = nullptr, const char* options = "{}") {
  return {options_type, options, {}, "FLOAT32"};
}

TEST(TfliteFloat, Layers) {
  Model model(Reals{{1, 1, 2, 2}, {1, 2, 3, -4}});
  const int bias = model.reals({2}, {0.5, 0});
  EXPECT_TRUE(same(model.run("CONV_2D", {0, model.reals({2, 1, 1, 2}, {1, 1, 3, 0}), bias},
                             in_float("Conv2DOptions",
                                      R"({"stride_w": 1, "stride_h": 1, "activation": "RELU6"})")),
                   Reals{{1, 1, 2, 2}, {3.5, 3, 0, 6}}));
  EXPECT_TRUE(
      same(model.run("DEPTHWISE_CONV_2D", {0, model.reals({1, 1, 2, 2}, {1, 10, 100, 1000}), bias},
                     in_float("DepthwiseConv2DOptions",
                              R"({"padding": "VALID", "stride_w": 1, "stride_h": 1})")),
           Reals{{1, 1, 1, 2}, {301.5, -3980}}));
  EXPECT_TRUE(same(model.run("TRANSPOSE_CONV",
                             {model.list({1, 1, 4, 1}), model.reals({1, 1, 2, 2}, {1, 0, 0, 1}), 0},
                             in_float("TransposeConvOptions", R"({"stride_w": 2, "stride_h": 1})")),
                   Reals{{1, 1, 4, 1}, {1, 2, 3, -4}}));
  // 1, 2, -1 and 0.5 as float16.
  const int halves =
      model.constant<std::uint16_t>({1, 4}, {0x3c00, 0x4000, 0xbc00, 0x3800}, "FLOAT16");
  EXPECT_TRUE(same(model.run("FULLY_CONNECTED",
                             {0, model.op("DEQUANTIZE", {halves}, in_float()), -1}, in_float()),
                   Reals{{1, 1}, {1 + 4 - 3 - 2}}));
}

TEST(TfliteFloat, PoolsAndElementwiseOperators) {
  Model model(Reals{{1, 1, 2, 1}, {-4, 1.5}});
  const auto values = [&](const char* code, const std::vector<int>& inputs,
                          const Model::Details& details) {
    return std::get<Reals>(model.run(code, inputs, details)).values;
  };
  const int two = model.reals({1}, {2});
  const char* relu = R"({"activation": "RELU"})";
  const char* window =
      R"({"padding": "VALID", "stride_w": 1, "stride_h": 1, "filter_w": 2, "filter_h": 1, "activation": "RELU_N1_TO_1"})";
  EXPECT_THAT(values("ADD", {0, two}, in_float("AddOptions", relu)), ElementsAre(0, 3.5));
  EXPECT_THAT(values("SUB", {two, 0}, in_float()), ElementsAre(6, 0.5));
  EXPECT_THAT(values("MUL", {0, two}, in_float()), ElementsAre(-8, 3));
  EXPECT_THAT(values("DIV", {0, two}, in_float("DivOptions", relu)), ElementsAre(0, 0.75));
  EXPECT_THAT(values("RELU_N1_TO_1", {0}, in_float()), ElementsAre(-1, 1));
  EXPECT_THAT(values("HARD_SWISH", {0}, in_float()), ElementsAre(0, 1.125));
  EXPECT_THAT(values("LEAKY_RELU", {0}, in_float("LeakyReluOptions", R"({"alpha": 0.5})")),
              ElementsAre(-2, 1.5));
  EXPECT_THAT(values("AVERAGE_POOL_2D", {0}, in_float("Pool2DOptions", window)), ElementsAre(-1));
  EXPECT_THAT(values("MAX_POOL_2D", {0}, in_float("Pool2DOptions", window)), ElementsAre(1));
  EXPECT_THAT(values("MEAN", {0, model.list({1, 2})}, in_float()), ElementsAre(-1.25));
}

TEST(TfliteFloat, PowersAndNormalisations) {
  Model model(Reals{{1, 1, 2, 1}, {-4, 0.25}});
  const auto expect = [&](const char* code, const std::vector<int>& inputs,
                          const std::vector<float>& values) {
    EXPECT_THAT(std::get<Reals>(model.run(code, inputs, in_float())).values,
                testing::Pointwise(testing::FloatNear(1e-5F), values))
        << code;
  };
  const int sizes = model.op("ABS", {0}, in_float());
  const int row = model.op("SQUEEZE", {0}, in_float());
  const int two = model.reals({1}, {2});
  expect("SQRT", {sizes}, {2, 0.5});
  expect("RSQRT", {sizes}, {0.5, 2});
  expect("SQUARE", {0}, {16, 0.0625});
  expect("EXP", {0}, {0.018316F, 1.284025F});
  expect("PRELU", {0, two}, {-8, 0.25});
  expect("SQUARED_DIFFERENCE", {0, two}, {36, 3.0625});
  expect("SUM", {0, model.list({2})}, {-3.75});
  expect("RESIZE_BILINEAR", {0, model.list({1, 4})}, {-4, -1.875, 0.25, 0.25});
  expect("LOG_SOFTMAX", {row}, {-4.264163F, -0.014163F});
  expect("L2_NORMALIZATION", {row}, {-0.998053F, 0.062378F});
}

TEST(TfliteFloat, RefusesQuantisedWeightsOnFloatActivations) {
  Model model(Reals{{1, 1}, {1}});
  EXPECT_THAT(refusal([&] {
                model.run("FULLY_CONNECTED", {0, model.constant<int8_t>({1, 1}, {1})}, in_float());
              }),
              HasSubstr("dynamic-range"));
}

TEST(TfliteOperators, ExtremesGiveTheSecondOperandBesideANan) {
  Model model(Tensor<float>{{3}, {NAN, 1, 1}});
  const int other = model.reals({3}, {2, NAN, 2});
  for (const auto& [code, last] : {std::pair{"MINIMUM", 1.0F}, {"MAXIMUM", 2.0F}}) {
    EXPECT_THAT(std::get<Tensor<float>>(model.run(code, {0, other}, {.type = "FLOAT32"})).values,
                ElementsAre(2, testing::IsNan(), last));
  }
}

}  // namespace
}  // namespace vtakit::test
