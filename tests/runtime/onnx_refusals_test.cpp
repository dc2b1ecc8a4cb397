// What is not handled is refused by name.

#include <sstream>

#include "support/graphs.hpp"
#include "support/onnx_model.hpp"

namespace vtakit::test {
namespace {

Names lines_of(const std::string& message) {
  Names lines;
  std::istringstream stream(message);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

class OnnxRefusals : public Onnx {
 protected:
  /// Of the model so far with one more node, which the message must name.
  void expect(const std::string& op, const Names& inputs, const std::string& attributes,
              const std::string& words, int outputs = 1) const {
    OnnxModel model = *this;
    const std::string output = model.nodes(op, inputs, outputs, attributes).back();
    const std::string name = output.substr(0, output.find(':'));
    EXPECT_THAT(model.refused(output),
                AllOf(testing::StartsWith(op + " \"" + name + "\": "), HasSubstr(words)));
  }

  std::string stored_ = input(s8, {1, 2, 3, 3});
  std::string x_ = dq(stored_);
  std::string one_ = scalar(f32, 1);
};

TEST_F(OnnxRefusals, WhatNothingAskedFor) {
  expect("Relu", {x_}, integer("leak", 1), "the attribute \"leak\" is not supported");
  expect("Relu", {x_, stored_}, "", "input \"x\" is not supported");
  expect("MaxPool", {x_}, integers("kernel_shape", {1, 1}), ":1\" is not supported", 2);
  expect("LeakyRelu", {x_}, integer("alpha", 1), "\"alpha\" has the wrong type");
  expect("Concat", {x_, x_}, "", "\"axis\" is missing");
  expect("Add", {x_}, "", "input 1 is missing");
  expect("Relu", {"ghost"}, "", "tensor \"ghost\": nothing before defines it");
  expect("Constant", {}, text("value_string", "a"), "\"value_string\" is not supported");
}

TEST_F(OnnxRefusals, OtherKindsOfQuantisation) {
  const auto two = constant(f32, {2}, {1, 2});
  expect("QuantizeLinear", {x_, two}, "", "for weights only, not for activations");
  expect("DequantizeLinear", {stored_, two}, "", "for weights only, not for activations");
  expect("QuantizeLinear", {x_, one_, scalar(s16, 0)}, "", "the type int16 is not supported");
  expect("DequantizeLinear", {scalar(s4, 0), one_}, "", "the type int4 is not supported");
  expect("QuantizeLinear", {x_, scalar(f16, 0)}, "", "the type float16 is not supported");
  expect("QuantizeLinear", {x_, one_}, integer("output_dtype", s4), "\"output_dtype\" is int4");
  expect("DequantizeLinear", {stored_, one_}, integer("output_dtype", f16), "is float16");
  expect("QuantizeLinear", {x_, one_}, integer("block_size", 2), "\"block_size\" is 2");
  expect("QuantizeLinear", {x_, one_}, integer("precision", f16), "\"precision\" is 10");
  expect("QuantizeLinear", {x_, scalar(f32, 0)}, "", "the scale is 0");
  expect("QuantizeLinear", {x_, x_}, "", "it must be a constant");
  expect("DequantizeLinear", {stored_, one_, scalar(u8, 0)}, "", "is uint8, but must be int8");
  expect("Cast", {x_}, integer("to", f16), "\"to\" is float16");
}

TEST_F(OnnxRefusals, LayersThatTheDeviceCannotRun) {
  const auto stored = constant(s8, {2, 2, 1, 1}, counting(4));
  const auto w = dq(stored);
  const auto by_input = node("DequantizeLinear", {stored, constant(f32, {2}, {1, 2})});
  expect("Conv", {x_, by_input}, "", "along the axis of the outputs");
  expect("Conv", {x_, x_}, "", "its weights must be constant");
  expect("MatMulInteger", {stored_, stored_}, "", "the weights, must be constant");
  expect("MatMul", {x_, node("Flatten", {x_})}, "", "3x3 and 1x18 have no product");
  expect("MatMul", {x_, weights({2, 1}, {1, 2})}, "", "the product of 1x2x3x3 and 2x1");
  expect("Conv", {node("Unsqueeze", {x_, list({2})}), w}, "", "only images with 1 or 2 axes");
  expect("Conv", {x_, w, constant(f32, {3}, {1, 2, 3})}, "", "its bias is 3");
  expect("Conv", {x_, w}, integers("kernel_shape", {3, 3}), "does not match the weights");
  expect("Conv", {x_, w}, integers("strides", {1, 0}), "\"strides\" is 0");
  expect("Conv", {x_, w}, integers("pads", {1, 1}), "\"pads\" has 2 values, but must have 4");
  expect("Conv", {x_, w}, text("auto_pad", "FULL"), R"("auto_pad" is "FULL")");
  expect("Conv", {x_, w}, text("auto_pad", "VALID") + integers("pads", {1, 1, 1, 1}), "together");
  expect("ConvTranspose", {x_, w}, integer("group", 0), "\"group\" is 0");
}

TEST_F(OnnxRefusals, OtherModes) {
  const auto twice = constant(f32, {4}, {1, 1, 2, 2});
  expect("Resize", {x_, "", twice}, text("mode", "cubic"), R"("mode" is "cubic")");
  expect("Pow", {x_, twice}, "", "a single number");
  expect("Resize", {x_, "", twice}, integer("antialias", 1), "\"antialias\" is 1");
  expect("Resize", {x_, "", constant(f32, {4}, {1, 2, 2, 2})}, "", "only the height and the width");
  expect("Resize", {x_, constant(f32, {8}, {0, 0, 0, 0, 1, 1, 1, 2}), twice},
         text("coordinate_transformation_mode", "tf_crop_and_resize"), "outside the image");
  expect("Pad", {x_, list(Numbers(8, 1))}, text("mode", "wrap"), R"("mode" is "wrap")");
  expect("BatchNormalization", {x_}, integer("training_mode", 1), "\"training_mode\" is 1");
  expect("Dropout", {x_, "", scalar(boolean, 1)}, "", "training_mode");
  expect("Add", {stored_, stored_}, "", "arithmetic on int8 and int8");
}

TEST_F(OnnxRefusals, SizesThatDoNotFit) {
  expect("Identity", {constant(s8, {1 << 20, 1 << 10}, {1})}, "", "it has 1 values");
  expect("ConstantOfShape", {list({1 << 15, 1 << 15})}, "", "constants grow beyond the limit");
  expect("Pad", {list({1}), list({0, 1 << 29})}, "", "constants grow beyond the limit");
  expect("Resize", {x_, "", constant(f32, {4}, {1, 1, 1, 1e30})}, "", "a new size");
  expect("Div", {list({1}), list({0})}, "", "divides by 0");
  expect("Div", {list({0x1p53}), list({3})}, "", "beyond 2^52");
  expect("Range", {one_, one_, scalar(f32, 0)}, "", "it has no end");
  expect("Range", {one_, scalar(f32, 1e9), one_}, "", "constants grow beyond the limit");
  expect("TopK", {x_, list({4})}, "", "k is 4");
  expect("GatherElements", {x_, list({0})}, "", "differ in their number of axes");
  expect("GatherElements", {x_, constant(s64, {1, 3, 1, 1}, {0, 0, 0})}, "", "do not fit");
  expect("Equal", {x_, stored_}, "", "must have one type");
  expect("Transpose", {x_}, integers("perm", {0, 1, 1, 2}), "is no order of the axes");
  expect("Squeeze", {x_, list({0, -4})}, "", "names axis 0 twice");
  expect("Split", {x_, list({1, 1})}, integer("axis", 2), "do not cut 3 into 2 parts", 2);
  expect("Slice", {x_, list({0}), list({1}), list({0}), list({0})}, "", "a step is 0");
  expect("Tile", {x_, list({2})}, "", "1 repeats for 4 axes");
  expect("DepthToSpace", {x_}, integer("blocksize", 5), "no blocks of 5x5");
  expect("Pad", {x_, list(Numbers(8, 9))}, text("mode", "reflect"), "a mirrored pad is 9");
  expect("Gather", {x_, list({1})}, "", "an index is 1");
}

TEST_F(OnnxRefusals, TellWhatIsNotSupportedFromWhatIsDamaged) {
  const auto is_unsupported = [&](const char* op, const Names& inputs,
                                  const std::string& attributes = "") {
    OnnxModel model = *this;
    const std::string output = model.node(op, inputs, attributes);
    return is_refused_as_unsupported([&] { model.graph({output}); });
  };
  EXPECT_TRUE(is_unsupported("LSTM", {x_}));
  EXPECT_TRUE(is_unsupported("Conv", {x_, x_}));
  EXPECT_TRUE(is_unsupported("Pad", {x_, list(Numbers(8, 1))}, text("mode", "wrap")));
  EXPECT_TRUE(is_unsupported("QuantizeLinear", {x_, one_, scalar(s16, 0)}));
  EXPECT_TRUE(is_unsupported("ConstantOfShape", {list({1 << 15, 1 << 15})}));
  EXPECT_TRUE(is_unsupported("Pad", {x_, list(Numbers(8, 1000))}));
  EXPECT_FALSE(is_unsupported("Add", {x_}));
  EXPECT_FALSE(is_unsupported("Relu", {"ghost"}));
  EXPECT_FALSE(is_unsupported("DequantizeLinear", {stored_, one_, scalar(u8, 0)}));
  EXPECT_FALSE(is_unsupported("Transpose", {x_}, integers("perm", {0, 1, 1, 2})));
}

TEST_F(OnnxRefusals, NameEveryObstacleAtOnce) {
  const auto state = node("LSTM", {input(s16, {-1, -1}, "wide")});
  const auto twice = constant(f32, {4}, {1, 1, 2, 2});
  const auto resized =
      node("Resize", {state, "", twice}, text("mode", "cubic") + integer("antialias", 1));
  const auto rounded = node("QuantizeLinear", {resized, scalar(f16, 0)});
  // It is not known what this one reads, so it is no obstacle.
  const auto unknown = node("Conv", {x_, rounded});
  const auto wrapped = [&](const std::string& x) {
    return node("Pad", {x, list(Numbers(8, 1))}, text("mode", "wrap"));
  };
  EXPECT_THAT(lines_of(refused(wrapped(wrapped(unknown)))),
              ElementsAre("operators that are not supported: LSTM",
                          "  input \"wide\": the type int16 is not supported",
                          HasSubstr("\"antialias\" is 1"), HasSubstr(R"("mode" is "cubic")"),
                          HasSubstr("the type float16 is not supported"),
                          AllOf(HasSubstr(R"("mode" is "wrap")"), HasSubstr("1 more like it"))));
}

TEST_F(OnnxRefusals, GoOnWithTheShapeThatTheFileDeclares) {
  const auto state = node("LSTM", {x_});
  raw("value_info { name: '" + state +
      "' type { tensor_type { elem_type: 1 shape { dim { dim_value: 2 } } } } }");
  EXPECT_THAT(lines_of(refused(node("Pow", {x_, state}))),
              ElementsAre(HasSubstr("LSTM"), HasSubstr("it must be a constant")));
}

TEST_F(OnnxRefusals, WholeModels) {
  OnnxModel wide = *this;
  EXPECT_THAT(wide.refused(wide.node("Identity", {wide.scalar(f64, 1)})),
              HasSubstr("the type float64 is not supported"));
  opset = 6;
  EXPECT_THAT(refused(x_), HasSubstr("opset 6 is not supported"));
  opset = 13;
  OnnxModel sparse = *this;
  sparse.raw("sparse_initializer {}");
  EXPECT_THAT(sparse.refused(x_), HasSubstr("sparse tensors are not supported"));
  OnnxModel twice = *this;
  twice.input(s8, {1});
  EXPECT_THAT(twice.refused(x_), HasSubstr("tensor \"x\" is defined twice"));
  input(s16, {1}, "wide");
  EXPECT_EQ(refused(x_), "input \"wide\": the type int16 is not supported");
}

}  // namespace
}  // namespace vtakit::test
