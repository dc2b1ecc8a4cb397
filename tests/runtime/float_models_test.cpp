// Graphs and ONNX models that have float layers.

#include <nlohmann/json.hpp>

#include "place/place.hpp"
#include "support/float_layers.hpp"
#include "support/onnx_model.hpp"
#include "support/plain_operators.hpp"
#include "vtakit/runtime/network.hpp"

namespace vtakit::test {
namespace {

using namespace compiler;

using FloatCases = WithData;

TEST_F(FloatCases, AreWithinTheirTolerance) {
  for (const fs::path& folder : cases("float")) {
    SCOPED_TRACE(folder);
    CompiledNetwork network(load_model(folder / "model.onnx"));
    const AnyTensor found =
        network.run(*make_backend("fast"), {file_tensor(folder / "input.npy")})[0];
    const AnyTensor expected = file_tensor(folder / "expected.npy");
    const double tolerance = file_json(folder / "case.json")["tolerance"];
    EXPECT_EQ(shape_of(found), shape_of(expected));
    EXPECT_THAT(numbers_in(found),
                testing::Pointwise(testing::DoubleNear(tolerance), numbers_in(expected)));
  }
}

/// Any of the nodes that may be fused, each on one of the last few results.
Graph random_float_graph(Random& random, const ImageShape& image) {
  Graph graph;
  const ValueId planes =
      graph.add_input("x", shape_in(ImageOrder::nchw, image), ElementType::float32);
  std::vector<ValueId> values{graph.add(Transpose{nchw_to_nhwc}, {planes})};
  const auto recent = [&] {
    return values[std::max<int64_t>(std::ssize(values) - random.pick({1, 1, 1, 1, 2, 3}), 0)];
  };
  // Five layers keep the sums within what float32 holds exactly.
  for (int layers = 0; layers < 5;) {
    const int64_t kind = random.between(0, 5);
    layers += kind < 2 ? 1 : 0;
    if (kind == 0) {
      values.push_back(
          graph.add(float_layer(random, image, image.channels, 3, image.channels), {recent()}));
    }
    if (kind == 1) {
      values.push_back(graph.add(float_layer(random, image, image.channels, 1), {recent()}));
    }
    if (kind == 2) {
      values.push_back(graph.add(Clip{-2, static_cast<float>(random.between(3, 9))}, {recent()}));
    }
    if (kind == 3) values.push_back(graph.add(Arithmetic::add, {recent(), recent()}));
    if (kind == 4 && random.one_in(3)) graph.add_output(recent());
    if (kind == 5 && random.one_in(3)) {
      const ValueId turned = graph.add(Transpose{nhwc_to_nchw}, {recent()});
      values.push_back(graph.add(Transpose{nchw_to_nhwc}, {turned}));
    }
  }
  graph.add_output(graph.add(Transpose{nhwc_to_nchw}, {values.back()}));
  return graph;
}

TEST(FloatFusion, ChangesNoResult) {
  const auto backend = make_backend("fast");
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const Graph graph = random_float_graph(random, {2, 3, 3, 3});
    const std::vector<AnyTensor> inputs{whole_floats(random, {2, 3, 3, 3})};
    CompiledNetwork network(graph);
    ASSERT_TRUE(network.run(*backend, inputs) == plain_run(graph, inputs)) << seed;
    ASSERT_TRUE(std::ranges::none_of(network.layers(), &LayerInfo::on_device));
  }
}

TEST(FloatFusion, MakesOneStepOfASeparableResidualBlock) {
  Random random(1);
  const ImageShape image{1, 4, 4, 3};
  Graph graph;
  const ValueId x = graph.add_input("x", image.shape(), ElementType::float32);
  ValueId y = graph.add(float_layer(random, image, 3, 3, 3), {x});
  y = graph.add(float_layer(random, image, 3, 1), {graph.add(Clip{0, 6}, {y})});
  graph.add_output(graph.add(Clip::relu(), {graph.add(Arithmetic::add, {x, y})}));
  EXPECT_EQ(place(graph, Config()).steps.size(), 1U);
}

using OnnxFloat = Onnx;

TEST_F(OnnxFloat, ConvolutionNormalisationAndRelu) {
  const auto one = [&](double value) { return constant(f32, {1}, {value}); };
  const auto sums =
      node("Conv", {input(f32, {1, 1, 1, 3}), constant(f32, {1, 1, 1, 2}, {10, -1}), one(0.5)});
  const auto scaled =
      node("BatchNormalization", {sums, one(4), one(1), one(10), one(4)}, real("epsilon", 0));
  EXPECT_THAT(run(node("Relu", {scaled}), {1, 2, 3}, Shape{1, 1, 1, 2}), ElementsAre(0, 16));
  EXPECT_THAT(ops(scaled), testing::Not(testing::Contains("BatchNormalization")));
}

TEST_F(OnnxFloat, ALayerWithTwoReadersRunsOnce) {
  const auto x = node("Conv", {input(f32, {1, 1, 1, 2}), constant(f32, {1, 1, 1, 1}, {2})});
  const auto y = node("Mul", {x, node("Add", {x, scalar(f32, 3)})});
  EXPECT_THAT(run(y, {1, -2}), ElementsAre(10, 4));
  EXPECT_EQ(std::ranges::count(ops(y), "Conv"), 1);
}

TEST_F(OnnxFloat, SumOfSeveralInputs) {
  const auto x = input(f32, {2});
  EXPECT_THAT(run(node("Sum", {x, node("Relu", {x}), constant(f32, {2}, {10, 20})}), {-1, 2}),
              ElementsAre(9, 24));
}

TEST_F(OnnxFloat, TransposedConvolution) {
  const auto y =
      node("ConvTranspose", {input(f32, {1, 1, 2}), constant(f32, {1, 1, 3}, {1, 10, 100})},
           integers("strides", {2}));
  EXPECT_THAT(run(y, {1, 2}), ElementsAre(1, 10, 102, 20, 200));
}

TEST_F(OnnxFloat, DenseLayerAfterAFlattenedImage) {
  const auto image = node("Conv", {input(f32, {1, 1, 1, 2}), constant(f32, {2, 1, 1, 1}, {1, 10})});
  const auto y =
      node("Gemm",
           {node("Flatten", {image}), constant(f32, {1, 4}, {1, 2, 3, 4}), constant(f32, {1}, {7})},
           integer("transB", 1) + real("alpha", 2));
  EXPECT_THAT(run(y, {1, 2}), ElementsAre(2 * (1 + 4 + 30 + 80) + 7));
}

TEST_F(OnnxFloat, OnlyALayerWithQuantisedInputAndWeightsIsOffloaded) {
  const auto first = node("Conv", {input(f32, {1, 1, 1, 2}), weights({1, 1, 1, 1}, {2})});
  const auto body = qdq(node("Conv", {qdq(first), weights({1, 1, 1, 1}, {3})}));
  const auto last = node("Conv", {body, constant(f32, {1, 1, 1, 1}, {0.25})});
  EXPECT_THAT(run(last, {0.6, -2}), ElementsAre(0.75, -3));
  const CompiledNetwork network(graph({last}));
  std::vector<bool> offloaded;
  for (const LayerInfo& layer : network.layers()) {
    if (layer.macs > 0) offloaded.push_back(layer.on_device);
  }
  EXPECT_THAT(offloaded, ElementsAre(false, true, false));
}

}  // namespace
}  // namespace vtakit::test
