// The passes that simplify a model's graph.

#include <cmath>

#include "host_operators.hpp"
#include "passes/passes.hpp"
#include "support/float_layers.hpp"
#include "support/graphs.hpp"
#include "support/plain_operators.hpp"

namespace vtakit::test {
namespace {

Graph simplified(const Graph& graph) { return simplify(graph, host::evaluate); }

std::vector<std::string_view> operators_in(const Graph& graph) {
  std::vector<std::string_view> names;
  for (const Node& node : graph.nodes()) names.push_back(traits_of(node.operation).name);
  return names;
}

Lookup clamping(int32_t least, int32_t most) {
  return Lookup::of_stored([=](int32_t x) { return std::clamp(x, least, most); });
}

/// One of every kind of node that a pass looks for, on int8 of 3x3x3.
ValueId add_simplifiable(Graph& graph, Random& random, ValueId x, ValueId y) {
  const auto scale = [&] {
    return Quantization{random.pick({0.1F, 0.1F, 0.07F}), random.pick({0, 0, -5})};
  };
  const auto real = [&](ValueId id) { return graph.add(Dequantize{scale()}, {id}); };
  const auto stored = [&](ValueId id) { return graph.add(Quantize{scale()}, {id}); };
  const auto constant = [&] {
    return graph.add_constant("c", random.tensor(random.one_in(3) ? Shape{3} : Shape{}));
  };
  switch (random.between(0, 10)) {
    case 0: return graph.add(Add{scale(), scale(), scale()}, {x, y});
    case 1: return graph.add(MatMul{.product = {500}}, {x, y});
    case 2: return graph.add(Multiply{scale(), scale(), {1}}, {x, y});
    case 3: return graph.add(Multiply{scale(), scale(), {1}}, {constant(), x});
    case 4: return graph.add(Arithmetic::greater, {x, constant()});
    case 5: return graph.add(clamping(random.int32(-128, 0), random.int32(0, 127)), {x});
    case 6: return stored(real(x));
    case 7: {
      const ValueId wave = graph.add(Map{[](float v) { return std::sin(v); }}, {real(x)});
      return stored(graph.add(Arithmetic::subtract, {wave, real(y)}));
    }
    case 8: return graph.add(Reshape{{3, 3, 3}}, {x});
    default: return graph.add(Transpose{random.pick<Axes>({{1, 0, 2}, {1, 2, 0}, {2, 0, 1}})}, {x});
  }
}

TEST(Simplify, ChangesNoByte) {
  std::size_t before = 0;
  std::size_t after = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    Graph graph;
    std::vector values{graph.add_input("x", {3, 3, 3})};
    const auto recent = [&] {
      return values[std::max<int64_t>(std::ssize(values) - random.pick({1, 1, 1, 2, 3}), 0)];
    };
    while (values.size() < 9) {
      const ValueId x = recent();
      values.push_back(add_simplifiable(graph, random, x, recent()));
      if (random.one_in(6)) graph.add_output(values.back());
    }
    graph.add_output(values.back());
    const Graph simpler = simplified(graph);
    const std::vector<AnyTensor> inputs{random.tensor({3, 3, 3})};
    ASSERT_TRUE(plain_run(simpler, inputs) == plain_run(graph, inputs)) << seed;
    before += remove_dead_nodes(graph).nodes().size();
    after += simpler.nodes().size();
  }
  EXPECT_LT(after, before * 3 / 4);
}

TEST(Simplify, DropsDeadNodesWithTheirConstantsAndFileTensors) {
  Graph graph;
  const ValueId x = graph.add_input("x", {2});
  const ValueId dead = graph.add(Add{}, {x, graph.add_constant("c", Tensor<int8_t>::zeros({2}))});
  const ValueId y = graph.add(Add{}, {x, x}, {"y"});
  graph.add_file_tensor({"dead", "", "", {2}, dead});
  graph.add_file_tensor({"y", "", "", {2}, y});
  graph.add_output(y);
  const Graph simpler = simplified(graph);
  EXPECT_EQ(simpler.values().size(), 2U);
  ASSERT_EQ(simpler.file_tensors().size(), 1U);
  EXPECT_EQ(simpler[simpler.file_tensors()[0].value].name, "y");
}

TEST(Simplify, CancelsTransposesAndConversionsButKeepsTheirNamesForCompare) {
  Graph graph;
  const Quantization fine{0.1F, 3};
  const ValueId x = graph.add_input("x", {1, 2, 3, 4});
  ValueId y = graph.add(Add{}, {x, x}, {.name = "sum", .quantization = fine});
  y = graph.add(Transpose{nchw_to_nhwc}, {graph.add(Transpose{nhwc_to_nchw}, {y})});
  y = graph.add(Quantize{fine}, {graph.add(Dequantize{fine}, {y})});
  graph.add_file_tensor({"again", "", "", {1, 2, 3, 4}, y});
  graph.add_output(graph.add(Add{}, {y, y}));
  const Graph simpler = simplified(graph);
  EXPECT_THAT(operators_in(simpler), ElementsAre("ADD", "ADD"));
  EXPECT_EQ(simpler[simpler.file_tensors().at(0).value].name, "sum");
}

TEST(Simplify, StartsATableAtBytesThatAreNeededAnyway) {
  Graph graph;
  const ValueId x = graph.add_input("x", {4});
  const ValueId other = graph.add_input("other", {4});
  const ValueId relu = graph.add(clamping(0, 127), {graph.add(Add{}, {x, x})});
  const ValueId gate = graph.add(Lookup::of_stored(std::negate()), {relu});
  graph.add_output(graph.add(Add{}, {relu, other}));
  graph.add_output(graph.add(Multiply{}, {relu, gate}));
  EXPECT_THAT(operators_in(simplified(graph)), ElementsAre("ADD", "ADD", "LOOKUP"));
}

TEST(Simplify, MakesOneTableOfAHardSwishThatIsSpelledOut) {
  Graph graph;
  const ValueId x = graph.add_input("x", {256});
  const ValueId three = graph.add_constant("three", Tensor<int8_t>{{}, {30}});
  const ValueId gate = graph.add(Add{{0.1F}, {0.1F}, {6 / 255.0F, -128}}, {x, three});
  graph.add_output(graph.add(Multiply{{0.1F}, {1 / 255.0F, -128}, {0.06F, -100}}, {x, gate}));
  const Graph simpler = simplified(graph);
  EXPECT_THAT(operators_in(simpler), ElementsAre("LOOKUP"));
  const std::vector<AnyTensor> inputs{Random(8).tensor({256})};
  EXPECT_TRUE(same(plain_run(simpler, inputs)[0], plain_run(graph, inputs)[0]));
}

TEST(Simplify, TakesASubtractionOfANumberIntoATable) {
  for (const bool number_first : {false, true}) {
    Graph graph;
    const ValueId x = graph.add_input("x", {256});
    const ValueId halved =
        graph.add(Lookup::of_stored([](int32_t value) { return value / 2; }), {x});
    const ValueId number = graph.add_constant("number", Tensor<int8_t>{{1}, {37}});
    const Add difference{{0.3F, 4}, {0.11F, -9}, {0.2F, 7}, {-100, 90}, /*subtracts=*/true};
    graph.add_output(
        graph.add(difference, {number_first ? number : halved, number_first ? halved : number}));
    const Graph extended = simplified(graph);
    EXPECT_EQ(extended.nodes().size(), 1);
    const std::vector<AnyTensor> inputs{Random(7).tensor({256})};
    EXPECT_TRUE(same(plain_run(extended, inputs)[0], plain_run(graph, inputs)[0]));
  }
}

TEST(Simplify, MakesNoTableOfElementsFromDifferentPlaces) {
  Graph graph;
  const ValueId row = graph.add_input("x", {1, 2});
  const ValueId column = graph.add(clamping(-9, 9), {row}, {.shape = Shape{2, 1}});
  graph.add_output(graph.add(Multiply{}, {row, column}));
  EXPECT_THAT(bytes_from(simplified(graph), {Tensor<int8_t>{{1, 2}, {2, 3}}}),
              ElementsAre(4, 6, 6, 9));
}

TEST(Simplify, FoldsOnlyWhatIsTheSameForAllPixelsOfAFilter) {
  Random random(1);
  const ImageShape image{1, 3, 3, 3};
  const std::vector<AnyTensor> inputs{whole_floats(random, image.shape())};
  const auto nodes_left = [&](const Shape& factors, const Shape& terms, const Clip& clip) {
    Graph graph;
    FloatConvolution layer = float_layer(random, image, 3, 1);
    layer.clip = clip;
    ValueId y = graph.add(layer, {graph.add_input("x", image.shape(), ElementType::float32)});
    y = graph.add(Arithmetic::multiply,
                  {graph.add_constant("g", whole_floats(random, factors)), y});
    y = graph.add(Arithmetic::add, {y, graph.add_constant("t", whole_floats(random, terms))});
    graph.add_output(y);
    const Graph simpler = simplified(graph);
    EXPECT_TRUE(plain_run(simpler, inputs) == plain_run(graph, inputs));
    return simpler.nodes().size();
  };
  EXPECT_EQ(nodes_left({3}, {1, 1, 1, 3}, {}), 1U);
  EXPECT_EQ(nodes_left({}, {3, 1}, {}), 2U);
  EXPECT_EQ(nodes_left({3, 3}, {3}, {}), 3U);
  EXPECT_EQ(nodes_left({3}, {3}, Clip::relu()), 3U);
}

TEST(Graph, BlamesAPassThatBreaksItOnVtakit) {
  Graph graph = graph_of(Transpose{{1, 0}}, {Tensor<int8_t>::zeros({2, 3})});
  Node node = graph.take_nodes().front();
  node.operation = Transpose{{0, 0}};
  EXPECT_THROW(graph.put_back(node), InternalError);
  node.operation = Dequantize{};
  EXPECT_THROW(graph.put_back(node), InternalError);
}

}  // namespace
}  // namespace vtakit::test
