// The operators without weights. The expected values are worked out by hand.

#include <numbers>

#include "support/onnx_model.hpp"

namespace vtakit::test {
namespace {

using OnnxOperators = Onnx;

TEST_F(OnnxOperators, QuantizeRoundsTiesToEvenAndSaturates) {
  const auto x = input(f32, {4});
  const Numbers reals{1, 3, -5, 1000};
  EXPECT_EQ(run(q(x, 2, 1), reals), (Numbers{1, 3, -1, 127}));
  EXPECT_EQ(run(node("QuantizeLinear", {x, scalar(f32, 2)}), reals), (Numbers{0, 2, 0, 255}));
  const auto newer = integer("output_dtype", s8) + integer("saturate", 1) +
                     integer("block_size", 0) + integer("precision", f32);
  EXPECT_EQ(run(node("QuantizeLinear", {x, scalar(f32, 2)}, newer), reals),
            (Numbers{0, 2, -2, 127}));
}

TEST_F(OnnxOperators, CastsConvertValues) {
  const auto x = input(u8, {3});
  const auto cast = [&](const std::string& from, OnnxType to) {
    return node("Cast", {from}, integer("to", to));
  };
  EXPECT_EQ(run(cast(x, s8), {0, 127, 200}), (Numbers{0, 127, -56}));
  const auto quarter = node("Div", {cast(x, f32), cast(scalar(f64, -4), f32)});
  EXPECT_EQ(run(quarter, {0, 127, 200}), (Numbers{0, -31.75, -50}));
  EXPECT_EQ(run(cast(quarter, s8), {0, 127, 200}), (Numbers{0, -31, -50}));
  EXPECT_EQ(run(cast(constant(s64, {2}, {-1, 257}), u8), {0, 0, 0}), (Numbers{255, 1}));
}

TEST_F(OnnxOperators, GiveAndFollowIndices) {
  const auto x = image({2, 3});
  const Numbers values{4, 9, 9, 5, -1, 2};
  const auto best = node("ArgMax", {x}, integer("axis", 1));
  EXPECT_EQ(run(best, values, Shape{2, 1}), (Numbers{1, 0}));
  EXPECT_EQ(ops(best), Names{"ArgMax"});
  EXPECT_EQ(run(node("ArgMin", {x}, integer("keepdims", 0)), values, Shape{3}), (Numbers{0, 1, 1}));
  const Names top = nodes("TopK", {x, list({2})}, 2);
  EXPECT_EQ(run(top[0], values), (Numbers{9, 9, 5, 2}));
  EXPECT_EQ(run(top[1], values), (Numbers{1, 2, 0, 2}));
  EXPECT_EQ(run(node("Gather", {x, best}), values, Shape{2, 1, 3}), (Numbers{5, -1, 2, 4, 9, 9}));
  EXPECT_EQ(run(node("GatherElements", {x, best}), values), (Numbers{5, 4}));
}

TEST_F(OnnxOperators, CompareAndChoose) {
  const auto x = input(s64, {3});
  const auto ramp = node("Range", {scalar(s64, 0), scalar(s64, 3), scalar(s64, 1)});
  const auto is_same = node("Equal", {x, ramp});
  const auto is_less = node("Not", {node("GreaterOrEqual", {x, ramp})});
  EXPECT_EQ(run(node("Or", {is_same, is_less}), {5, 1, -4}), (Numbers{0, 1, 1}));
  const auto reals = node("Cast", {x}, integer("to", f32));
  EXPECT_EQ(run(node("Where", {is_same, scalar(f32, 0.5), reals}), {5, 1, -4}),
            (Numbers{5, 0.5, -4}));
}

TEST_F(OnnxOperators, ALinearResizeIsOfIntegersUnlessItsSharesAreTooCoarse) {
  const auto y =
      node("Resize", {image({1, 1, 1, 2}), "", "", list({1, 1, 1, 4})},
           text("mode", "linear") + text("coordinate_transformation_mode", "align_corners"));
  EXPECT_EQ(run(q(y, 0.5, 1), {3, 12}), (Numbers{7, 13, 19, 25}));
  EXPECT_THAT(ops(q(y, 0.5, 1)), testing::Not(testing::Contains("QuantizeLinear")));
  EXPECT_THAT(ops(q(y, 0.01)), testing::Contains("QuantizeLinear"));
}

TEST_F(OnnxOperators, AScalarBesideAProductOnlyChangesAScale) {
  const auto x = image({2, 2});
  const auto half = scalar(f32, 0.5);
  const auto product = node("MatMul", {node("Mul", {x, half}), node("Transpose", {x})});
  const auto y = q(node("Div", {product, scalar(f32, 0.25)}));
  EXPECT_EQ(run(y, {1, 2, 3, 4}), (Numbers{10, 22, 22, 50}));
  EXPECT_EQ(ops(y), Names{"MatMul"});
}

TEST_F(OnnxOperators, AnActivationIsOneTable) {
  const auto x = image({4});
  const auto expect = [&](const std::string& y, const Numbers& hundredths) {
    EXPECT_EQ(run(q(y, 0.01), {-2, -1, 0, 1}), hundredths) << y;
    EXPECT_EQ(ops(q(y, 0.01)).size(), 1) << y;
  };
  expect(node("Relu", {x}), {0, 0, 0, 100});
  expect(node("Clip", {x, "", scalar(f32, 0.5)}), {-128, -100, 0, 50});
  expect(node("Clip", {x}, real("min", -0.25) + real("max", 0.5)), {-25, -25, 0, 50});
  expect(node("LeakyRelu", {x}, real("alpha", 0.25)), {-50, -25, 0, 100});
  expect(node("Sigmoid", {x}), {12, 27, 50, 73});
  expect(node("Tanh", {x}), {-96, -76, 0, 76});
  expect(node("HardSigmoid", {x}), {10, 30, 50, 70});
  expect(node("HardSwish", {x}), {-33, -33, 0, 67});
  expect(node("Elu", {x}, real("alpha", 0.5)), {-43, -32, 0, 100});
  expect(node("Erf", {x}), {-100, -84, 0, 84});
  expect(node("Gelu", {x}), {-5, -16, 0, 84});
  expect(node("Gelu", {x}, text("approximate", "tanh")), {-5, -16, 0, 84});
  expect(node("Mul", {x, node("Sigmoid", {x})}), {-24, -27, 0, 73});
  expect(node("Sub", {scalar(f32, 0.25), node("Floor", {node("Div", {x, scalar(f32, 2)})})}),
         {125, 125, 25, 25});
}

TEST_F(OnnxOperators, AClampJoinsTheLayerBeforeItUnlessThatHasOtherReaders) {
  const auto x = on_device(image({1, 1, 1, 3}), 1);
  const auto clipped = qdq(node("Clip", {qdq(node("Relu", {x})), scalar(f32, -9), scalar(f32, 6)}));
  EXPECT_EQ(run(q(clipped), {-3, 4, 9}), (Numbers{0, 4, 6}));
  EXPECT_EQ(ops(q(clipped)), (Names{"Reshape", "Conv", "Reshape"}));
  EXPECT_EQ(run(q(node("Add", {x, clipped})), {-3, 4, 9}), (Numbers{-3, 8, 15}));
  const auto narrowed = node("Clip", {q(x), "", scalar(s8, 5)});
  EXPECT_EQ(run(narrowed, {-3, 4, 9}), (Numbers{-3, 4, 5}));
  EXPECT_EQ(ops(narrowed), (Names{"Reshape", "Conv", "Reshape"}));
  EXPECT_EQ(run(node("Clip", {q(x, 1, 200, u8), scalar(u8, 199), scalar(u8, 205)}), {-3, 4, 9}),
            (Numbers{199, 204, 205}));
}

TEST_F(OnnxOperators, LongChainsNeedNoDeepCalls) {
  std::string y = input(f32, {2});
  const auto one = scalar(f32, 1);
  for (int i = 0; i < 2000; ++i) y = node("Add", {y, one});
  const Names backwards{list({-1}), list({-9}), list({0}), list({-1})};
  for (int i = 0; i < 2001; ++i) {
    y = node("Slice", {y, backwards[0], backwards[1], backwards[2], backwards[3]});
  }
  EXPECT_EQ(run(y, {1, 2}), (Numbers{2002, 2001}));
}

TEST_F(OnnxOperators, QLinearTwinsHaveTheirScalesAsInputs) {
  const Names x{input(u8, {1, 1, 2}), scalar(f32, 0.5), scalar(u8, 4)};
  const auto twin = [&](const char* op, Names more, double scale, const std::string& attributes) {
    more.insert(more.begin(), x.begin(), x.end());
    more.insert(more.end(), {scalar(f32, scale), scalar(u8, 10)});
    return run(node(op, more, attributes), {2, 8});  // These are -1 and 2.
  };
  const Names other{constant(u8, {2}, {3, 5}), scalar(f32, 2), ""};
  EXPECT_EQ(twin("ms.QLinearAdd", other, 1, ""), (Numbers{15, 22}));
  EXPECT_EQ(twin("ms.QLinearMul", other, 2, ""), (Numbers{7, 20}));
  EXPECT_EQ(twin("ms.QLinearLeakyRelu", {}, 0.25, real("alpha", 0.5)), (Numbers{8, 18}));
  EXPECT_EQ(twin("ms.QLinearSigmoid", {}, 0.01, ""), (Numbers{37, 98}));
  EXPECT_EQ(twin("ms.QLinearSoftmax", {}, 0.01, integer("opset", 13)), (Numbers{15, 105}));
  EXPECT_EQ(twin("ms.QLinearGlobalAveragePool", {}, 0.25, ""), Numbers{12});
  EXPECT_EQ(twin("ms.QLinearGlobalAveragePool", {}, 0.25, integer("channels_last", 1)),
            (Numbers{6, 18}));
  EXPECT_EQ(twin("ms.QLinearAveragePool", {}, 0.25, integers("kernel_shape", {2})), Numbers{12});
}

TEST_F(OnnxOperators, ArithmeticBroadcastsInAnyLayout) {
  const auto x = on_device(image({1, 2, 1, 2}), 2);
  const auto by_channel = weights({2, 1, 1}, {10, 20});
  EXPECT_EQ(run(q(node("Add", {x, by_channel})), counting(4)), (Numbers{11, 12, 23, 24}));
  EXPECT_EQ(run(q(node("Mul", {weights({2}, {1, -1}), x})), counting(4)), (Numbers{1, -2, 3, -4}));
  EXPECT_EQ(run(node("Add", {x, by_channel}), counting(4)), (Numbers{11, 12, 23, 24}));
  EXPECT_EQ(run(node("Div", {x, constant(f32, {2}, {2, 8})}), counting(4)),
            (Numbers{0.5, 0.25, 1.5, 0.5}));
  const auto pair = [&](double a, double b) { return constant(f32, {2}, {a, b}); };
  EXPECT_EQ(run(node("Min", {node("Max", {x, pair(2, 0)}), pair(9, 3)}), counting(4)),
            (Numbers{2, 2, 3, 3}));
  const auto normalized =
      node("BatchNormalization", {x, pair(1, 8), pair(10, 0), pair(2, 1), pair(3, 15)},
           real("epsilon", 1));
  EXPECT_EQ(run(normalized, counting(4)), (Numbers{9.5, 10, 4, 6}));
}

TEST_F(OnnxOperators, SoftmaxFollowsItsOpset) {
  const auto y = q(node("Softmax", {image({1, 2, 2})}, integer("axis", 1)), 0.01);
  EXPECT_EQ(run(y, {0, 0, 0, 1}), (Numbers{50, 27, 50, 73}));
  opset = 11;
  EXPECT_EQ(run(y, {0, 0, 0, 1}), (Numbers{17, 17, 17, 48}));
}

TEST_F(OnnxOperators, PoolsAgreeOnTheDeviceAndOnTheHost) {
  const auto reals = input(f32, {1, 1, 1, 5});
  const auto expect = [&](const char* op, const std::string& attributes, const Numbers& expected) {
    const Numbers x{-6, -12, 18, 6, -24};
    EXPECT_EQ(run(node(op, {reals}, attributes), x), expected) << attributes;
    const auto y = q(node(op, {dq(q(reals, 2, 7), 2, 7)}, attributes), 0.25);
    EXPECT_EQ(run(dq(y, 0.25), x), expected) << attributes;
    EXPECT_EQ(launches(y), 1);
  };
  const auto pairs = integers("kernel_shape", {1, 2}) + integers("strides", {1, 2});
  const auto ceil = integer("ceil_mode", 1);
  expect("MaxPool", pairs, {-6, 18});
  expect("MaxPool", pairs + ceil, {-6, 18, -24});
  expect("MaxPool", pairs + integers("dilations", {1, 2}), {18, 18});
  // No window begins in the padding.
  expect("MaxPool", pairs + ceil + integers("pads", {0, 1, 0, 1}), {-6, 18, 6});
  expect("AveragePool", pairs + text("auto_pad", "SAME_LOWER"), {-6, 3, -9});
  const auto sparse = integers("kernel_shape", {1, 1}) + integers("strides", {1, 5});
  expect("MaxPool", sparse + text("auto_pad", "SAME_UPPER"), {18});
  expect("AveragePool", sparse + text("auto_pad", "SAME_LOWER"), {-12});
  const auto triples = integers("kernel_shape", {1, 3}) + integers("strides", {1, 2}) + ceil +
                       integers("pads", {0, 1, 0, 0});
  expect("AveragePool", triples, {-9, 4, -9});
  expect("AveragePool", triples + integer("count_include_pad", 1), {-6, 4, -9});
  expect("GlobalMaxPool", "", {18});
  opset = 18;
  expect("AveragePool", triples + integer("count_include_pad", 1), {-6, 4, -9});
}

TEST_F(OnnxOperators, OnlyQLinearAveragePoolCountsWhatCeilModeAdds) {
  const auto one = scalar(f32, 1);
  const auto zero = scalar(u8, 0);
  const auto y = node("ms.QLinearAveragePool", {input(u8, {1, 1, 1, 3}), one, zero, one, zero},
                      integers("kernel_shape", {1, 2}) + integers("strides", {1, 2}) +
                          integer("ceil_mode", 1) + integer("count_include_pad", 1));
  EXPECT_EQ(run(y, {100, 100, 100}), (Numbers{100, 50}));
}

TEST_F(OnnxOperators, ExtremesKeepANanOfEitherOperand) {
  const auto x = input(f32, {2, 2});
  const Numbers values{NAN, 1, -INFINITY, -INFINITY};
  const auto expect = [&](const std::string& y, const Numbers& expected) {
    EXPECT_THAT(run(y, values), testing::Pointwise(testing::NanSensitiveDoubleEq(), expected)) << y;
  };
  for (const std::string& zero : {scalar(f32, 0), constant(f32, {2}, {0, 0})}) {
    for (const Names& operands : {Names{x, zero}, Names{zero, x}}) {
      expect(node("Max", operands), {NAN, 1, 0, 0});
      expect(node("Min", operands), {NAN, 0, -INFINITY, -INFINITY});
    }
  }
  expect(node("Relu", {x}), {NAN, 1, 0, 0});
  expect(node("ReduceMax", {x, list({1})}), {NAN, -INFINITY});
}

TEST_F(OnnxOperators, Float64ConstantsKeepTheirBitsUntilACast) {
  input(f32, {1});
  const auto cast = [&](const std::string& from, OnnxType to) {
    return node("Cast", {from}, integer("to", to));
  };
  const auto doubles = constant(f64, {3}, {16'777'217, 0.999'999'999'9, 1e-60});
  EXPECT_EQ(run(cast(doubles, s32), {0}), (Numbers{16'777'217, 0, 0}));
  EXPECT_EQ(run(cast(cast(doubles, boolean), s32), {0}), (Numbers{1, 1, 1}));
  EXPECT_EQ(run(cast(doubles, f32), {0}), (Numbers{16'777'216, 1, 0}));
  EXPECT_EQ(run(cast(cast(scalar(s64, 16'777'219), f64), s32), {0}), (Numbers{16'777'219}));
  const auto picked = node("Gather", {doubles, list({1, 0})});
  const auto moved = node("Pad", {picked, list({1, 0}), scalar(f64, -16'777'219)});
  EXPECT_EQ(run(cast(moved, s32), {0}), (Numbers{-16'777'219, 0, 16'777'217}));
}

TEST_F(OnnxOperators, BatchNormalizationWithFiveOutputsIsTraining) {
  const auto one = constant(f32, {1}, {1});
  const Names inputs{input(f32, {2, 1}), one, one, one, one};
  for (const int64_t old : {7, 9, 13}) {
    opset = old;
    OnnxModel model = *this;
    EXPECT_THAT(model.refused(model.nodes("BatchNormalization", inputs, 5)[0]),
                HasSubstr("training mode"));
  }
}

TEST_F(OnnxOperators, DequantizeLinearTakesADynamicScale) {
  const Names parts = nodes("DynamicQuantizeLinear", {input(f32, {2, 2})}, 3);
  const auto y = node("DequantizeLinear", {node("Transpose", {parts[0]}), parts[1], parts[2]});
  // The scale is 2, and the zero point 5.
  EXPECT_EQ(run(y, {-10, 500, 6.5, 0}), (Numbers{-10, 6, 500, 0}));
}

TEST_F(OnnxOperators, ReductionsAreOverAnyAxes) {
  const auto x = image({1, 2, 2, 2});
  const auto tenths = [&](const std::string& y, const Shape& shape) {
    return run(q(y, 0.1), counting(8), shape);
  };
  EXPECT_EQ(tenths(node("GlobalAveragePool", {x}), {1, 2, 1, 1}), (Numbers{25, 65}));
  EXPECT_EQ(tenths(node("ReduceMean", {x, list({-1, -2})}), {1, 2, 1, 1}), (Numbers{25, 65}));
  EXPECT_EQ(
      tenths(node("ReduceMean", {x}, integers("axes", {1, 2}) + integer("keepdims", 0)), {1, 2}),
      (Numbers{40, 50}));
  EXPECT_EQ(tenths(node("ReduceMean", {x, list({2})}), {1, 2, 1, 2}), (Numbers{20, 30, 60, 70}));
  EXPECT_EQ(tenths(node("ReduceMean", {x}, integer("keepdims", 0)), {}), Numbers{45});
  EXPECT_EQ(tenths(node("ReduceMax", {x, list({1, 3})}), {1, 1, 2, 1}), (Numbers{60, 80}));
}

TEST_F(OnnxOperators, ConcatRequantisesOnlyWhatDiffers) {
  const auto x = input(s8, {1, 2});
  const auto y = q(node("Concat", {dq(x, 2), dq(x, 4, 1)}, integer("axis", -1)), 2);
  EXPECT_EQ(run(y, {3, 5}), (Numbers{3, 5, 4, 8}));
  EXPECT_EQ(ops(y).size(), 2);
  const auto zero = scalar(s8, 0);
  const auto twin = node("ms.QLinearConcat",
                         {scalar(f32, 1), zero, x, scalar(f32, 3), zero, x, scalar(f32, 1), zero},
                         integer("axis", 0));
  EXPECT_EQ(run(twin, {3, 5}, Shape{2, 2}), (Numbers{9, 15, 3, 5}));
}

TEST_F(OnnxOperators, PadFillsAndCuts) {
  const auto x = input(u8, {1, 2});
  const auto reals = dq(x, 2, 3, u8);
  EXPECT_EQ(run(node("Pad", {x, list({0, 1, 0, 0})}), {4, 5}), (Numbers{0, 4, 5}));
  EXPECT_EQ(run(node("Pad", {x, list({-1, 1}), scalar(u8, 200), list({-1})}), {4, 5}),
            (Numbers{5, 200}));
  EXPECT_EQ(run(node("Pad", {reals, list({1, 0, 0, 0})}), {4, 5}), (Numbers{0, 0, 2, 4}));
  const auto between_steps =
      node("Pad", {reals}, integers("pads", {0, 0, 0, 1}) + real("value", 0.5));
  EXPECT_EQ(run(between_steps, {4, 5}), (Numbers{2, 4, 0.5}));
  EXPECT_EQ(run(q(between_steps, 0.25), {4, 5}), (Numbers{8, 16, 2}));
}

TEST_F(OnnxOperators, ResizeHasEveryNearestMode) {
  const auto x = input(s8, {1, 1, 1, 4});
  const auto sized = [&](double size, const char* coordinates, const char* nearest) {
    const auto region = constant(f32, {8}, {0, 0, 0, 0.5, 1, 1, 1, 1});
    return run(
        node("Resize", {x, region, "", list({1, 1, 1, size})},
             text("coordinate_transformation_mode", coordinates) + text("nearest_mode", nearest)),
        counting(4));
  };
  EXPECT_EQ(sized(2, "half_pixel", "round_prefer_floor"), (Numbers{1, 3}));
  EXPECT_EQ(sized(2, "half_pixel", "round_prefer_ceil"), (Numbers{2, 4}));
  EXPECT_EQ(sized(1, "half_pixel", "floor"), Numbers{2});
  EXPECT_EQ(sized(1, "pytorch_half_pixel", "floor"), Numbers{1});
  EXPECT_EQ(sized(3, "align_corners", "ceil"), (Numbers{1, 3, 4}));
  EXPECT_EQ(sized(5, "asymmetric", "floor"), (Numbers{1, 1, 2, 3, 4}));
  EXPECT_EQ(sized(2, "tf_half_pixel_for_nn", "floor"), (Numbers{2, 4}));
  EXPECT_EQ(sized(3, "tf_crop_and_resize", "floor"), (Numbers{2, 3, 4}));
  const auto symmetric = text("coordinate_transformation_mode", "half_pixel_symmetric");
  EXPECT_EQ(run(node("Resize", {x, "", constant(f32, {1}, {0.4})},
                     symmetric + text("nearest_mode", "ceil") + integers("axes", {3})),
                counting(4)),
            Numbers{3});
  EXPECT_EQ(run(node("Resize", {x, "", "", list({2, 4})},
                     integers("axes", {2, 3}) + text("keep_aspect_ratio_policy", "not_smaller")),
                counting(4), Shape{1, 1, 2, 8}),
            (Numbers{1, 1, 2, 2, 3, 3, 4, 4, 1, 1, 2, 2, 3, 3, 4, 4}));
}

TEST_F(OnnxOperators, OlderResizesTakeScales) {
  opset = 10;
  const auto x = input(s8, {1, 1, 4});
  EXPECT_EQ(run(node("Upsample", {x, constant(f32, {3}, {1, 1, 1.5})}), counting(4)),
            (Numbers{1, 1, 2, 3, 3, 4}));
  EXPECT_EQ(run(node("Resize", {x, constant(f32, {3}, {1, 1, 0.6})}), counting(4)),
            (Numbers{1, 3}));
}

TEST_F(OnnxOperators, ElementsMoveAsInOnnxWhateverTheirLayout) {
  const auto x = q(on_device(image({1, 2, 1, 3}), 2));
  const auto expect = [&](const std::string& y, const Shape& shape, const Numbers& values) {
    EXPECT_EQ(run(y, counting(6), shape), values) << y;
  };
  expect(node("Reshape", {x, list({0, -1, 2})}), {1, 3, 2}, counting(6));
  expect(node("Flatten", {x}, integer("axis", -1)), {2, 3}, counting(6));
  expect(node("Squeeze", {x}), {2, 3}, counting(6));
  expect(node("Unsqueeze", {node("Squeeze", {x, list({0})})}, integers("axes", {-1})), {2, 1, 3, 1},
         counting(6));
  expect(node("Dropout", {node("Identity", {x}), scalar(f32, 0.5), scalar(boolean, 0)}),
         {1, 2, 1, 3}, counting(6));
  expect(node("Transpose", {x}), {3, 1, 2, 1}, {1, 4, 2, 5, 3, 6});
  expect(node("Transpose", {node("Reshape", {x, list({3, 2})})}), {2, 3}, {1, 3, 5, 2, 4, 6});
  expect(node("Slice", {x, list({9, 1}), list({-1e15, 1e15}), list({3, 1}), list({-2, 1})}),
         {1, 1, 1, 2}, {6, 4});
  expect(node("Gather", {x, scalar(s64, -1)}, integer("axis", 1)), {1, 1, 3}, {4, 5, 6});
  expect(node("Gather", {x, list({2, 0, 1})}, integer("axis", 3)), {1, 2, 1, 3},
         {3, 1, 2, 6, 4, 5});
  expect(nodes("Split", {x}, 2, integer("axis", 3) + integer("num_outputs", 2))[1], {1, 2, 1, 1},
         {3, 6});
  expect(nodes("Split", {x, list({1, 2})}, 2, integer("axis", 3))[1], {1, 2, 1, 2}, {2, 3, 5, 6});
}

TEST_F(OnnxOperators, PowersSumsAndNormalisations) {
  const auto x = input(f32, {1, 2, 2});
  const auto expect = [&](const std::string& y, const Shape& shape, const Numbers& values) {
    EXPECT_THAT(run(y, {3, -4, 1, 0}, shape), testing::Pointwise(testing::DoubleNear(1e-4), values))
        << y;
  };
  const Shape all{1, 2, 2};
  expect(node("Exp", {x}), all, {20.0855, 0.0183, std::numbers::e, 1});
  expect(node("Sqrt", {node("Pow", {x, scalar(f32, 2)})}), all, {3, 4, 1, 0});
  expect(node("Pow", {x, scalar(s64, 3)}), all, {27, -64, 1, 0});
  expect(node("Pow", {x, constant(f32, {1, 1, 1, 1}, {4})}), {1, 1, 2, 2}, {81, 256, 1, 0});
  expect(node("PRelu", {x, constant(f32, {2, 1}, {0.5, 9})}), all, {3, -2, 1, 0});
  expect(node("ReduceSum", {x, list({1})}), {1, 1, 2}, {4, -4});
  expect(node("ReduceSum", {node("Transpose", {x}), list({0})}, integer("keepdims", 0)), {2, 1},
         {-1, 1});
  expect(node("ReduceL2", {x, list({-1})}), {1, 2, 1}, {5, 1});
  expect(node("LogSoftmax", {x}, integer("axis", 1)), all, {-0.1269, -4.0181, -2.1269, -0.0181});
  const auto gains = constant(f32, {2}, {2, 3});
  expect(node("LayerNormalization", {x, gains, gains}), all, {4, 0, 4, 0});
  // The mean of all four is 0, and their variance 6.5.
  expect(node("LayerNormalization", {x, constant(f32, {2, 2}, {1, 1, 2, 2})},
              integer("axis", 1) + real("epsilon", 9.5)),
         all, {0.75, -1, 0.5, 0});
}

TEST_F(OnnxOperators, LinearResize) {
  const auto x = input(f32, {1, 1, 2, 2});
  const auto resized = [&](const Numbers& sizes, const char* coordinates) {
    return run(node("Resize", {x, "", "", list(sizes)},
                    text("mode", "linear") + text("coordinate_transformation_mode", coordinates)),
               {0, 10, -30, 0});
  };
  EXPECT_EQ(resized({1, 1, 2, 4}, "half_pixel"), (Numbers{0, 2.5, 7.5, 10, -30, -22.5, -7.5, 0}));
  EXPECT_EQ(resized({1, 1, 3, 3}, "align_corners"), (Numbers{0, 5, 10, -15, -5, 5, -30, -15, 0}));
  EXPECT_EQ(resized({1, 1, 1, 4}, "asymmetric"), (Numbers{0, 5, 10, 10}));
}

TEST_F(OnnxOperators, RepeatsMirrorsAndBlocks) {
  const auto x = input(s8, {2, 4});
  const auto expect = [&](const std::string& y, const Shape& shape, const Numbers& values) {
    EXPECT_EQ(run(y, counting(8), shape), values) << y;
  };
  const auto column = node("Slice", {x, list({0}), list({1}), list({1})});
  expect(node("Tile", {column, list({2, 2})}), {4, 2}, {1, 1, 5, 5, 1, 1, 5, 5});
  expect(node("Expand", {column, list({1, 1, 3})}), {1, 2, 3}, {1, 1, 1, 5, 5, 5});
  expect(node("Pad", {x, list({0, 2, 1, -1})}, text("mode", "reflect")), {3, 5},
         {3, 2, 1, 2, 3, 7, 6, 5, 6, 7, 3, 2, 1, 2, 3});
  const auto deep = node("Reshape", {x, list({1, 8, 1, 1})});
  const auto two = integer("blocksize", 2);
  expect(node("DepthToSpace", {deep}, two), {1, 2, 2, 2}, {1, 3, 5, 7, 2, 4, 6, 8});
  const auto wide = node("Reshape", {x, list({1, 4, 1, 2})});
  expect(node("DepthToSpace", {wide}, two + text("mode", "CRD")), {1, 1, 2, 4},
         {1, 3, 2, 4, 5, 7, 6, 8});
}

TEST_F(OnnxOperators, ShapeArithmeticIsDoneOnImport) {
  const auto x = input(s8, {-1, 4, 3});
  const auto one = node("Constant", {}, tensor("value", s64, {}, {1}));
  const auto size = node("Gather", {node("Shape", {x}), one});
  const auto half =
      node("Div", {node("Add", {size, one}), node("Constant", {}, integer("value_int", 2))});
  const auto nothing = node("ConstantOfShape", {list({0})}, tensor("value", s64, {1}, {0}));
  const auto rest = node("ConstantOfShape", {list({1})}, tensor("value", s64, {1}, {-1}));
  const auto shape = node("Concat",
                          {node("Shape", {x}, integer("start", -1)), nothing,
                           node("Unsqueeze", {half, list({0})}), rest},
                          integer("axis", 0));
  const auto y = node("Reshape", {x, shape});
  EXPECT_EQ(run(y, counting(12), Shape{3, 2, 2}), counting(12));
  EXPECT_EQ(ops(y), Names{"Reshape"});
}

}  // namespace
}  // namespace vtakit::test
