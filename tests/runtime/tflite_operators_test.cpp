// Each TFLite operator on int8 in a model of its own, with results worked by hand.

#include "support/tflite_model.hpp"

namespace vtakit::test {
namespace {

using nlohmann::json;
using Int8s = Tensor<int8_t>;

const Int8s image{{1, 2, 3, 1}, {1, 2, 3, 4, 5, 9}};

TEST(TfliteOperators, Activations) {
  // The real inputs are -4, -1, 0, 0.5 and 8.
  const TfliteModel model(Int8s{{5}, {-7, -1, 1, 2, 17}}, {0.5F, 1});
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
  const TfliteModel m(Int8s{{5}, {-15, 1, 2, 9, 65}}, {0.25F, 1});
  const TfliteModel::Details fiftieths{.quantization = {0.02F, -100}};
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
  TfliteModel m(Int8s{{2, 2}, {-7, -1, 1, 7}}, {0.5F, 1});
  const int row = m.constant<int8_t>({2}, {2, -3});
  const TfliteModel::Details quarters{.quantization = {0.25F, -100}};
  EXPECT_TRUE(same(m.run("PRELU", {0, row}, quarters), Int8s{{2, 2}, {-128, -88, -100, -88}}));
  EXPECT_TRUE(
      same(m.run("SQUARED_DIFFERENCE", {0, row}, quarters), Int8s{{2, 2}, {44, -84, -84, 44}}));
}

TEST(TfliteOperators, Normalisations) {
  const TfliteModel m(Int8s{{3, 2}, {4, -3, 1, 1, 127, -128}}, {0.25F, 1});
  // The logarithms are -0.16 and -1.91, -0.69 twice, and 0 and -63.75.
  EXPECT_TRUE(same(m.run("LOG_SOFTMAX", {0}, {.quantization = {1.0F / 16, 127}}),
                   Int8s{{3, 2}, {124, 96, 116, 116, 127, -128}}));
  EXPECT_TRUE(same(m.run("L2_NORMALIZATION", {0}, {.quantization = {1.0F / 128, 0}}),
                   Int8s{{3, 2}, {77, -102, 0, 0, 89, -92}}));
  EXPECT_THAT(refusal([&] { m.run("LOG_SOFTMAX", {0}, {}); }), HasSubstr("the scale 1/16"));
  EXPECT_THAT(refusal([&] { m.run("L2_NORMALIZATION", {0}, {}); }), HasSubstr("the scale 1/128"));
}

TEST(TfliteOperators, ReductionsOverAxesThatLieApart) {
  TfliteModel m(Int8s{{2, 2, 2}, {1, 2, 10, 20, 3, 6, 30, 40}}, {1, 1});
  const int outer = m.list({2, 0});
  const TfliteModel::Details kept{.quantization = {1, 1}};
  EXPECT_TRUE(same(m.run("MEAN", {0, outer}, kept), Int8s{{2}, {3, 25}}));
  EXPECT_TRUE(same(m.run("REDUCE_MAX", {0, outer}, kept), Int8s{{2}, {6, 40}}));
  EXPECT_TRUE(same(m.run("SUM", {0, outer}, {"ReducerOptions", R"({"keep_dims": true})", {2, -5}}),
                   Int8s{{1, 2, 1}, {-1, 43}}));
}

TEST(TfliteOperators, ActivationsThatTheConverterLeavesInFloat) {
  TfliteModel m(Tensor<float>{{2}, {-3, 100}});
  const TfliteModel::Details floats{.type = "FLOAT32"};
  EXPECT_TRUE(same(m.run("ELU", {m.op("NEG", {0}, floats)}, floats), Tensor<float>{{2}, {3, -1}}));
}

TEST(TfliteOperators, AFloatFunctionBetweenBytesIsOneTable) {
  TfliteModel m(Int8s{{3}, {-2, 0, 4}}, {0.5F, 0});
  const TfliteModel::Details floats{.type = "FLOAT32"};
  const int reals = m.op("ELU", {m.op("DEQUANTIZE", {0}, floats)}, floats);
  const TfliteModel::Details hundredths{.quantization = {0.01F, -100}};
  EXPECT_TRUE(same(m.run("QUANTIZE", {reals}, hundredths), Int8s{{3}, {-128, -100, 100}}));
  const Graph graph = m.graph("QUANTIZE", {reals}, hundredths);
  ASSERT_EQ(graph.nodes().size(), 1U);
  EXPECT_EQ(graph.nodes()[0].op, "ELU");
}

TEST(TfliteOperators, AReluJoinsTheLayerBeforeIt) {
  TfliteModel m(image);
  const int difference = m.op("SUB", {0, m.constant<int8_t>({}, {3})}, {});
  EXPECT_TRUE(same(m.run("RELU", {difference}, {}), Int8s{image.shape, {0, 0, 0, 1, 2, 6}}));
  EXPECT_EQ(m.graph("RELU", {difference}, {}).nodes().size(), 1U);
}

TEST(TfliteOperators, BatchMatMul) {
  // Less the zero point, the rows are (0, 1, 2) and (3, 4, 8).
  const TfliteModel m(Int8s{{1, 2, 3}, image.values}, {0.5F, 1});
  const auto product = [&](const char* options) {
    return m.run("BATCH_MATMUL", {0, 0}, {"BatchMatMulOptions", options, {0.25F, -10}});
  };
  EXPECT_TRUE(same(product(R"({"adj_y": true})"), Int8s{{1, 2, 2}, {-5, 10, 10, 79}}));
  EXPECT_TRUE(
      same(product(R"({"adj_x": true})"), Int8s{{1, 3, 3}, {-1, 2, 14, 2, 7, 24, 14, 24, 58}}));
  EXPECT_THAT(refusal([&] { product("{}"); }), HasSubstr("2x3 and 2x3 have no product"));

  TfliteModel reals(Tensor<float>{{2, 1, 2}, {1, 2, 3, 4}});
  const TfliteModel::Details floats{.type = "FLOAT32"};
  EXPECT_TRUE(same(reals.run("BATCH_MATMUL", {0, reals.reals({2, 1}, {0.5, 10})}, floats),
                   Tensor<float>{{2, 1, 1}, {20.5, 41.5}}));
  const int bytes = reals.constant<int8_t>({2, 1}, {1, 2});
  EXPECT_THROW(reals.run("BATCH_MATMUL", {0, bytes}, floats), UnsupportedError);
}

TEST(TfliteOperators, ChangesOfType) {
  EXPECT_TRUE(same(TfliteModel(Tensor<float>{{2}, {-0.75F, 9}})
                       .run("QUANTIZE", {0}, {.quantization = {0.5F, 3}}),
                   Int8s{{2}, {1, 21}}));
  const TfliteModel pixels(Tensor<uint8_t>{{2}, {0, 200}}, {0.5F, 100});
  EXPECT_TRUE(same(pixels.run("QUANTIZE", {0}, {.quantization = {1, -1}}), Int8s{{2}, {-51, 49}}));
  EXPECT_TRUE(
      same(pixels.run("DEQUANTIZE", {0}, {.type = "FLOAT32"}), Tensor<float>{{2}, {-50, 50}}));
  EXPECT_TRUE(same(TfliteModel(Int8s{{1}, {-3}})
                       .run("QUANTIZE", {0}, {.quantization = {1, 128}, .type = "UINT8"}),
                   Tensor<uint8_t>{{1}, {125}}));
}

TEST(TfliteOperators, SparseConstants) {
  // Blocks of 1x2: the second of the first row, and both of the second.
  TfliteModel m(Tensor<float>{{1}, {0}});
  const int sparse = m.reals({2, 4}, {1, 2, 3, 4, 5, 6});
  m.tensor(sparse)["sparsity"] = json::parse(R"({
    "order": [0, 1, 2], "blocked_axes": [1],
    "levels": [{"length": 2},
               {"is_listed": true, "cuts_type": "Uint8List", "cuts": {"values": [0, 1, 3]},
                "indices_type": "Uint8List", "indices": {"values": [1, 0, 1]}},
               {"length": 2}]})");
  const TfliteModel::Details reals{.type = "FLOAT32"};
  const int dense = m.op("DENSIFY", {sparse}, reals);
  EXPECT_TRUE(
      same(m.run("ADD", {0, dense}, reals), Tensor<float>{{2, 4}, {0, 0, 1, 2, 3, 4, 5, 6}}));
  for (const auto& [place, value] : {std::pair{"/order/2", 1},
                                     {"/blocked_axes/0", 2},
                                     {"/levels/2/length", 3},
                                     {"/levels/1/cuts/values/1", 4},
                                     {"/levels/1/indices/values/0", 2}}) {
    TfliteModel damaged = m;
    damaged.tensor(sparse)["sparsity"][json::json_pointer(place)] = value;
    EXPECT_THAT(refusal([&] { damaged.run("ADD", {0, dense}, reals); }),
                HasSubstr("sparsity is inconsistent"))
        << place;
  }
}

TEST(TfliteOperators, Windows) {
  TfliteModel m(image);
  const TfliteModel::Details pool{
      "Pool2DOptions", R"({"stride_w": 2, "stride_h": 2, "filter_w": 2, "filter_h": 2})"};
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
  TfliteModel m(image);
  const int column = m.constant<int8_t>({2, 1, 1}, {-2, 3});
  EXPECT_TRUE(same(m.run("ADD", {0, column}, {}), Int8s{image.shape, {-1, 0, 1, 7, 8, 12}}));
  EXPECT_TRUE(same(m.run("MUL", {0, column}, {"MulOptions", R"({"activation": "RELU"})"}),
                   Int8s{image.shape, {0, 0, 0, 12, 15, 27}}));
}

TEST(TfliteOperators, Movement) {
  TfliteModel m(image);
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
  TfliteModel m(image);
  const int three = m.constant<int8_t>({}, {3});
  EXPECT_TRUE(same(m.run("SUB", {three, 0}, {}), Int8s{image.shape, {2, 1, 0, -1, -2, -6}}));
  EXPECT_TRUE(same(m.run("MINIMUM", {0, three}, {}), Int8s{image.shape, {1, 2, 3, 3, 3, 3}}));
  EXPECT_TRUE(same(m.run("MAXIMUM", {0, three}, {}), Int8s{image.shape, {3, 3, 3, 4, 5, 9}}));
}

TEST(TfliteOperators, TilesAndBlocks) {
  TfliteModel m(image);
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
  TfliteModel m(image);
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
  TfliteModel m(Int8s{{1, 2, 2, 1}, {0, 10, -30, 0}});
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
  TfliteModel m(image);
  const int width = m.list({-2});
  EXPECT_TRUE(
      same(m.run("SPLIT", {width, 0}, {.outputs = 3, .result = 1}), Int8s{{1, 2, 1, 1}, {2, 5}}));
  EXPECT_TRUE(same(m.run("SPLIT_V", {0, m.list({1, -1}), width}, {.outputs = 2, .result = 1}),
                   Int8s{{1, 2, 2, 1}, {2, 3, 5, 9}}));
  TfliteModel::Details rows{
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
  TfliteModel m(image);
  const int sevens = m.op("FILL", {m.list({2, 3, 1}), m.constant<int8_t>({}, {7})}, {});
  EXPECT_TRUE(same(m.run("ADD", {0, sevens}, {}), Int8s{image.shape, {8, 9, 10, 11, 12, 16}}));
  const TfliteModel::Details columns{"GatherOptions", R"({"axis": 2})"};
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
  EXPECT_TRUE(
      same(TfliteModel(deep).run("DEPTH_TO_SPACE", {0}, {"DepthToSpaceOptions", two}), wide));
  EXPECT_TRUE(
      same(TfliteModel(wide).run("SPACE_TO_DEPTH", {0}, {"SpaceToDepthOptions", two}), deep));
  EXPECT_THROW(TfliteModel(wide).run("DEPTH_TO_SPACE", {0}, {"DepthToSpaceOptions", two}),
               InputError);
}

TEST(TfliteOperators, ArithmeticOnShapesIsDoneAtImport) {
  TfliteModel m(image);
  const TfliteModel::Details integers{.type = "INT32"};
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

}  // namespace
}  // namespace vtakit::test
