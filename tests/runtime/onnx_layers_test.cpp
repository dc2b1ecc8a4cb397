// Convolutions and dense layers. The expected values are worked out by hand.

#include "support/onnx_model.hpp"

namespace vtakit::test {
namespace {

using OnnxLayers = Onnx;

TEST_F(OnnxLayers, ConvTakesScalesAndZeroPointsForEachChannel) {
  const auto x = dq(input(u8, {1, 2, 1, 2}), 0.5, 100, u8);
  const auto w = node("DequantizeLinear",
                      {constant(u8, {2, 2, 1, 1}, {3, 1, 255, 0}), constant(f32, {2}, {2, 0.25}),
                       constant(u8, {2}, {2, 4})},
                      integer("axis", 0));
  const auto b =
      node("DequantizeLinear", {constant(s32, {2}, {5, -8}), constant(f32, {2}, {1, 0.125})},
           integer("axis", 0));
  // The pixels are (0, 10) and (1, -3), and the filters (2, -2) + 5 and (62.75, -1) - 1.
  const auto y = q(node("Conv", {x, w, b}), 1, 20, u8);
  EXPECT_EQ(run(y, {100, 102, 120, 94}), (Numbers{5, 33, 9, 85}));
  EXPECT_EQ(ops(y), (Names{"Cast", "Transpose", "Conv", "Transpose", "Cast"}));
}

TEST_F(OnnxLayers, ConvPadsStridesAndDilates) {
  const auto x = image({1, 1, 3, 3});
  const auto w = weights({1, 1, 2, 2}, {1, 1, 1, 1});
  const auto conv = [&](const std::string& attributes) {
    return run(q(node("Conv", {x, w}, attributes)), counting(9));
  };
  EXPECT_EQ(conv(text("auto_pad", "VALID")), (Numbers{12, 16, 24, 28}));
  EXPECT_EQ(conv(integers("pads", {1, 0, 0, 0})), (Numbers{3, 5, 12, 16, 24, 28}));
  EXPECT_EQ(conv(integers("pads", {0, 0, 0, 1})), (Numbers{12, 16, 9, 24, 28, 15}));
  EXPECT_EQ(conv(integers("dilations", {2, 1})), (Numbers{18, 22}));
  const auto strides = integers("strides", {2, 2});
  EXPECT_EQ(conv(strides + text("auto_pad", "SAME_UPPER")), (Numbers{12, 9, 15, 9}));
  EXPECT_EQ(conv(strides + text("auto_pad", "SAME_LOWER")), (Numbers{1, 5, 11, 28}));
}

TEST_F(OnnxLayers, ConvMayHaveOneAxisAndGroups) {
  const auto y = node("Conv", {image({1, 2, 3}), weights({2, 1, 2}, {1, 10, -1, 0})},
                      integer("group", 2) + integers("pads", {1, 0}));
  EXPECT_EQ(run(q(y), counting(6), Shape{1, 2, 3}), (Numbers{10, 21, 32, 0, -4, -5}));
}

TEST_F(OnnxLayers, ABiasOfAnyScaleComesOutRight) {
  const auto x = image({1, 1, 1, 2});
  const auto biased = [&](double weight_scale, const std::string& bias, double scale) {
    const auto w = dq(constant(s8, {1, 1, 1, 1}, {2}), weight_scale);
    return run(q(node("Conv", {x, w, bias}), scale), {1, -2});
  };
  EXPECT_EQ(biased(1, dq(constant(s32, {1}, {7}), 4, 1, s32), 1), (Numbers{26, 20}));
  EXPECT_EQ(biased(1, constant(f32, {1}, {10.1}), 4), (Numbers{3, 2}));
  // Between two sums, where the output's steps are finer than theirs.
  EXPECT_EQ(biased(1, constant(f32, {1}, {0.375}), 0.125), (Numbers{19, -29}));
  // Far beyond int32 in the units of the sums.
  EXPECT_EQ(biased(1e-12, constant(f32, {1}, {-50}), 1), (Numbers{-50, -50}));
}

TEST_F(OnnxLayers, AFloatResultIsScaledFromTheDevicesSums) {
  const auto w = dq(constant(s8, {1, 1, 1, 1}, {100}), 0.5);
  const auto y = node("Conv", {image({1, 1, 1, 2}), w, constant(f32, {1}, {0.25})});
  EXPECT_EQ(run(y, {100, -3}), (Numbers{5000.25, -149.75}));
  EXPECT_EQ(launches(y), 1);
}

TEST_F(OnnxLayers, QLinearConvAddsItsBiasToTheSums) {
  const auto y = node("QLinearConv",
                      {input(u8, {1, 1, 1, 2}), scalar(f32, 0.5), scalar(u8, 10),
                       constant(s8, {2, 1, 1, 1}, {3, -1}), constant(f32, {2}, {1, 4}),
                       scalar(s8, 0), scalar(f32, 2), scalar(u8, 50), constant(s32, {2}, {4, 1})});
  EXPECT_EQ(run(y, {14, 2}), (Numbers{54, 45, 47, 59}));
}

TEST_F(OnnxLayers, ConvIntegerGivesExactSums) {
  const auto y = node("ConvInteger",
                      {input(u8, {1, 1, 1, 2}), constant(u8, {2, 1, 1, 2}, {255, 0, 0, 255}),
                       scalar(u8, 1), constant(u8, {2}, {0, 255})},
                      integers("pads", {0, 1, 0, 0}));
  EXPECT_EQ(run(y, {255, 0}), (Numbers{0, 64770, 0, -64770}));
}

TEST_F(OnnxLayers, AZeroPointMayBeFoundAtRunTime) {
  // The range is -55 to 200, so the scale is 1 and the zero point 55.
  const Numbers x{-55, 200, 3, 0, 1, 2};
  const Names parts = nodes("DynamicQuantizeLinear", {input(f32, {1, 1, 2, 3})}, 3);
  EXPECT_EQ(run(parts[0], x), (Numbers{0, 255, 58, 55, 56, 57}));
  EXPECT_EQ(run(parts[2], x), Numbers{55});
  const auto sums = node(
      "ConvInteger", {parts[0], constant(u8, {1, 1, 2, 2}, {2, 3, 4, 5}), parts[2], scalar(u8, 1)},
      integers("pads", {1, 1, 0, 0}));
  const auto scale = node("Mul", {parts[1], scalar(f32, 0.5)});
  EXPECT_EQ(run(node("Mul", {node("Cast", {sums}, integer("to", f32)), scale}), x),
            (Numbers{-110, 317.5, 306, -55, 174.5, 108.5}));
  EXPECT_EQ(run(node("MatMulInteger", {parts[0], constant(s8, {3, 1}, {1, 2, -1}), parts[2]}), x),
            (Numbers{342, 0}));
}

TEST_F(OnnxLayers, ConvTransposeTakesEveryWayToGiveItsSize) {
  const auto x = image({1, 1, 2});
  const auto w = weights({1, 1, 3}, {1, 2, 3});
  const auto spread = [&](const std::string& attributes) {
    return run(q(node("ConvTranspose", {x, w}, integers("strides", {2}) + attributes)), {1, 10});
  };
  EXPECT_EQ(spread(""), (Numbers{1, 2, 13, 20, 30}));
  EXPECT_EQ(spread(integers("pads", {2, 0}) + integers("output_padding", {1})),
            (Numbers{13, 20, 30, 0}));
  EXPECT_EQ(spread(integers("dilations", {2})), (Numbers{1, 0, 12, 0, 23, 0, 30}));
  EXPECT_EQ(spread(text("auto_pad", "SAME_UPPER")), (Numbers{1, 2, 13, 20}));
  EXPECT_EQ(spread(text("auto_pad", "SAME_LOWER")), (Numbers{2, 13, 20, 30}));
  EXPECT_EQ(spread(integers("output_shape", {2})), (Numbers{13, 20}));
  EXPECT_EQ(spread(integers("output_shape", {1, 1, 6})), (Numbers{1, 2, 13, 20, 30, 0}));
}

TEST_F(OnnxLayers, ConvTransposeSharesItsScalesAmongGroups) {
  const auto w = node("DequantizeLinear",
                      {constant(s8, {4, 2, 1, 1}, counting(8)), constant(f32, {2}, {1, 2})});
  const auto y = node("ConvTranspose", {image({1, 4, 1, 1}), w}, integer("group", 2));
  EXPECT_EQ(run(q(y), counting(4)), (Numbers{7, 20, 43, 100}));
}

TEST_F(OnnxLayers, GemmTransposesAndScales) {
  const auto a = image({2, 2});
  const auto b = weights({2, 2}, {1, 0, 10, -1});
  const auto gemm = [&](const Names& inputs, const std::string& attributes) {
    return run(q(node("Gemm", inputs, attributes)), counting(4));
  };
  EXPECT_EQ(gemm({a, b}, ""), (Numbers{21, -2, 43, -4}));
  EXPECT_EQ(gemm({a, b}, integer("transA", 1)), (Numbers{31, -3, 42, -4}));
  EXPECT_EQ(gemm({a, b}, integer("transB", 1) + real("alpha", -2)), (Numbers{-2, -16, -6, -52}));
  EXPECT_EQ(gemm({a, b, constant(f32, {2}, {1, 2})}, real("beta", 3)), (Numbers{24, 4, 46, 2}));
  EXPECT_EQ(gemm({a, b, constant(f32, {2, 1}, {1, 2})}, ""), (Numbers{22, -1, 45, -2}));
}

TEST_F(OnnxLayers, MatMulAddAndReluAreOneLayer) {
  // As PyTorch writes it: float weights, quantised for each output and then transposed.
  const Names channels{constant(f32, {2}, {0.5, 2}), constant(s8, {2}, {0, 0})};
  const auto stored =
      node("QuantizeLinear", {constant(f32, {2, 2}, {1.1, 2, -4, 2.2}), channels[0], channels[1]},
           integer("axis", 0));
  const auto w = node("DequantizeLinear", {stored, channels[0], channels[1]}, integer("axis", 0));
  const auto product = node("MatMul", {image({1, 2, 2}), node("Transpose", {w})});
  const auto y = q(node("Relu", {node("Add", {constant(f32, {2}, {1, 2}), product})}));
  EXPECT_EQ(run(y, counting(4), Shape{1, 2, 2}), (Numbers{6, 2, 12, 0}));
  EXPECT_EQ(ops(y), Names{"MatMul"});
}

TEST_F(OnnxLayers, DenseLayersHaveIntegerForms) {
  const auto a = input(u8, {1, 2});
  const auto b = constant(s8, {2, 2}, {1, 2, 3, 4});
  const auto zeros = constant(s8, {2}, {0, 1});
  EXPECT_EQ(run(node("MatMulInteger", {a, b, scalar(u8, 1), zeros}), {2, 11}), (Numbers{31, 31}));
  Names inputs{a, scalar(f32, 1), scalar(u8, 1), b, constant(f32, {2}, {1, 2}), zeros};
  Names with_bias = inputs;
  with_bias.push_back(constant(s32, {2}, {1, -1}));
  EXPECT_EQ(run(node("ms.QGemm", with_bias), {2, 11}), (Numbers{32, 60}));
  const auto by_row = node("ms.QGemm", {constant(u8, {2, 2}, {2, 11, 1, 1}), inputs[1], inputs[2],
                                        b, inputs[4], zeros, constant(s32, {2, 1}, {1, 5})});
  EXPECT_EQ(run(by_row, {0, 0}), (Numbers{32, 64, 5, 10}));
  for (Names* list : {&inputs, &with_bias}) {
    list->insert(list->end(), {scalar(f32, 3), scalar(u8, 5)});
  }
  EXPECT_EQ(run(node("QLinearMatMul", inputs), {2, 11}), (Numbers{15, 26}));
  EXPECT_EQ(run(node("ms.QGemm", with_bias, integer("transB", 1)), {2, 11}), (Numbers{12, 26}));
}

TEST_F(OnnxLayers, AProductOfTwoTensorsIsOfIntegersOnlyIfItsResultIsQuantised) {
  const auto x = dq(input(s8, {2, 2}), 0.5, 1);
  const auto product = node("MatMul", {x, node("Transpose", {x})});
  // The rows are (0, 0.5) and (1, 1.5).
  EXPECT_EQ(run(product, counting(4)), (Numbers{0.25, 0.75, 0.75, 3.25}));
  EXPECT_EQ(ops(product), (Names{"DequantizeLinear", "MatMul"}));
  const auto y = q(node("Relu", {product}), 0.375, -3);
  EXPECT_EQ(run(y, counting(4)), (Numbers{-2, -1, -1, 6}));
  EXPECT_EQ(ops(y), Names{"MatMul"});
}

TEST_F(OnnxLayers, FlatteningAnImageReordersTheWeights) {
  const auto flat = qdq(node("Flatten", {on_device(image({1, 2, 2, 1}), 2)}));
  const auto y = q(node("MatMul", {flat, weights({4}, {27, 9, 3, 1})}));
  EXPECT_EQ(run(y, counting(4), Shape{1}), Numbers{58});
  EXPECT_EQ(ops(y), (Names{"Transpose", "Conv", "Reshape", "MatMul", "Reshape"}));
  EXPECT_EQ(launches(y), 1);
}

}  // namespace
}  // namespace vtakit::test
