// TFLite operators on floats, with results worked by hand.

#include "support/tflite_model.hpp"

namespace vtakit::test {
namespace {

using Reals = Tensor<float>;

TfliteModel::Details in_float(const char* options_type = nullptr, const char* options = "{}") {
  return {options_type, options, {}, "FLOAT32"};
}

TEST(TfliteFloat, Layers) {
  TfliteModel model(Reals{{1, 1, 2, 2}, {1, 2, 3, -4}});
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
  TfliteModel model(Reals{{1, 1, 2, 1}, {-4, 1.5}});
  const auto values = [&](const char* code, const std::vector<int>& inputs,
                          const TfliteModel::Details& details) {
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
  TfliteModel model(Reals{{1, 1, 2, 1}, {-4, 0.25}});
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
  TfliteModel model(Reals{{1, 1}, {1}});
  EXPECT_THAT(refusal([&] {
                model.run("FULLY_CONNECTED", {0, model.constant<int8_t>({1, 1}, {1})}, in_float());
              }),
              HasSubstr("dynamic-range"));
}

TEST(TfliteFloat, ExtremesGiveTheSecondOperandBesideANan) {
  TfliteModel model(Tensor<float>{{3}, {NAN, 1, 1}});
  const int other = model.reals({3}, {2, NAN, 2});
  for (const auto& [code, last] : {std::pair{"MINIMUM", 1.0F}, {"MAXIMUM", 2.0F}}) {
    EXPECT_THAT(std::get<Tensor<float>>(model.run(code, {0, other}, {.type = "FLOAT32"})).values,
                ElementsAre(2, testing::IsNan(), last));
  }
}

}  // namespace
}  // namespace vtakit::test
