// What becomes of a free axis 0. tests/python/test_models.py holds many more graphs to ONNX
// Runtime.

#include "support/onnx_model.hpp"
#include "vtakit/runtime/samples.hpp"

namespace vtakit::test {
namespace {

class OnnxFreeAxis : public Onnx {
 protected:
  Value first_input(const std::string& y, const std::vector<Shape>& arrays) const {
    const Graph model = graph({y}, {.input_shapes = arrays});
    return model[model.inputs()[0]];
  }
};

TEST_F(OnnxFreeAxis, ThatIsNoBatchIsNeverCut) {
  const auto y = node("Softmax", {input(f32, {-1})});
  EXPECT_EQ(run(y, {7, 7, 7, 7}, Shape{4}, {.input_shapes = {{4}}}), Numbers(4, 0.25));
  const Value of_four = first_input(y, {{4}});
  EXPECT_EQ(count_samples({8}, of_four), std::nullopt);
  EXPECT_EQ(count_samples({2, 4}, of_four), 2);
  EXPECT_THAT(refusal([&] {
                Samples({.kind = NpyArray::Kind::floating, .shape = {4}}, first_input(y, {}));
              }),
              HasSubstr("takes 1, as it was sized when the model was loaded"));
}

TEST_F(OnnxFreeAxis, IsABatchWithoutAnArrayToo) {
  const Value input_of_one = first_input(node("Softmax", {input(f32, {-1, 3})}), {});
  EXPECT_EQ(input_of_one.first_axis, FirstAxis::batch);
  EXPECT_EQ(count_samples({8, 3}, input_of_one), 8);
}

TEST_F(OnnxFreeAxis, IsABatchOfMoreThanAGraphCouldHold) {
  const auto y = node("Relu", {input(f32, {-1, 3, 1024, 1024})});
  EXPECT_EQ(first_input(y, {{5000, 3, 1024, 1024}}).shape, (Shape{1, 3, 1024, 1024}));
}

TEST_F(OnnxFreeAxis, IsNotCutIfASliceEndsBeforeTheArrayDoes) {
  const auto y = node("Slice", {input(f32, {-1, 40000}), list({0}), list({260}), list({0})});
  EXPECT_EQ(first_input(y, {{300, 40000}}).shape, (Shape{300, 40000}));
}

TEST_F(OnnxFreeAxis, IsABatchOfMoreThanWasTried) {
  const auto y = node("Softmax", {input(f32, {-1, 40000})});
  EXPECT_EQ(first_input(y, {{300, 40000}}).first_axis, FirstAxis::batch);
}

TEST_F(OnnxFreeAxis, HasTheSizeOfOneSampleOfAStack) {
  EXPECT_EQ(first_input(node("Relu", {input(f32, {-1, 3})}), {{5, 2, 3}}).shape, (Shape{2, 3}));
}

TEST_F(OnnxFreeAxis, IsCutIfTheModelTakesNoSizeButOne) {
  const auto y = node("Reshape", {input(f32, {-1, 2, 3}), list({1, 6})});
  EXPECT_EQ(count_samples({4, 2, 3}, first_input(y, {{4, 2, 3}})), 4);
}

TEST_F(OnnxFreeAxis, IsNotCutIfTheModelTakesOneOtherSize) {
  const auto x = input(f32, {-1, 1});
  const auto y = node("ReduceMean", {node("Add", {x, constant(f32, {5, 1}, counting(5))})});
  EXPECT_EQ(first_input(y, {{5, 1}}).shape, (Shape{5, 1}));
  EXPECT_EQ(first_input(y, {}).first_axis, FirstAxis::sized);
}

TEST_F(OnnxFreeAxis, NeedsAnArrayIfOneRowIsTooFew) {
  const auto row = node("Unsqueeze", {input(f32, {-1}), list({0, 1})});
  const auto y = node("MaxPool", {row}, integers("kernel_shape", {3}));
  EXPECT_EQ(run(y, {4, 1, 2, 3}, Shape{1, 1, 2}, {.input_shapes = {{4}}}), (Numbers{4, 3}));
  EXPECT_THAT(refused(y), HasSubstr("leaves axis 0 free, and no input gives its size"));
}

TEST_F(OnnxFreeAxis, TakesArraysByName) {
  const auto y = node("Add", {input(f32, {1, -1}, "a"), input(f32, {1, -1}, "b")});
  const Graph model = graph({y}, {.input_shapes = {{1, 1}, {1, 4}}, .input_names = {"b", "a"}});
  EXPECT_EQ(model[model.inputs()[0]].shape, (Shape{1, 4}));
}

}  // namespace
}  // namespace vtakit::test
