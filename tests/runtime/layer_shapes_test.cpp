// How reports and the compiler's printouts describe a layer.

#include <sstream>

#include "support/graphs.hpp"

namespace vtakit::test {
namespace {

Tensor<int8_t> zeros_of(const Shape& shape) { return Tensor<int8_t>::zeros(shape); }

Graph graph_of_layer(const Convolution& layer) {
  return graph_of(QuantizedConvolution{layer, Rescale{{0.5}}}, {zeros_of(layer.input.shape())});
}

std::string last_shape_of(const Graph& graph) {
  return CompiledNetwork(graph).layers().back().shape;
}

TEST(LayerShapes, NameEachKindOfConvolution) {
  const ImageShape input{1, 8, 8, 16};
  const auto text_of = [](const Convolution& layer) {
    return last_shape_of(graph_of_layer(layer));
  };
  EXPECT_EQ(text_of({.input = input, .weights = zeros_of({4, 1, 3, 16}), .stride = {2, 1}}),
            "1x3, stride 2x1: 1x8x8x16 to 1x4x6x4");
  EXPECT_EQ(text_of({.input = input, .weights = zeros_of({4, 3, 3, 16}), .dilation = {2, 3}}),
            "3x3, dilation 2x3: 1x8x8x16 to 1x4x2x4");
  EXPECT_EQ(text_of({.input = input, .weights = zeros_of({8, 3, 3, 4}), .groups = 4}),
            "3x3 in 4 groups: 1x8x8x16 to 1x6x6x8");
  EXPECT_EQ(text_of({.input = input, .weights = zeros_of({32, 3, 3, 1}), .groups = 16}),
            "3x3 depthwise: 1x8x8x16 to 1x6x6x32");
  EXPECT_EQ(text_of({.input = input,
                     .weights = zeros_of({4, 2, 2, 16}),
                     .stride = {2, 2},
                     .transposed = true}),
            "2x2 transposed, stride 2x2: 1x8x8x16 to 1x16x16x4");
}

TEST(LayerShapes, ListAtMostFourInputs) {
  const auto joining = [](std::size_t count) {
    return last_shape_of(graph_of(Concatenate{}, std::vector<AnyTensor>(count, zeros_of({2, 3}))));
  };
  EXPECT_EQ(joining(4), "2x3, 2x3, 2x3, 2x3 to 8x3");
  EXPECT_EQ(joining(5), "2x3, 2x3, 2x3, 2x3, ... to 10x3");
}

TEST(LayerShapes, GainTheirPaddingInAPrintout) {
  std::ostringstream text;
  const CompiledNetwork network(graph_of_layer({.input = {1, 8, 8, 16},
                                                .weights = zeros_of({8, 3, 3, 4}),
                                                .stride = {2, 2},
                                                .padding = {0, 1, 2, 3},
                                                .groups = 4}),
                                Config(), {.out = &text, .stages = {Stage::graph}});
  EXPECT_THAT(text.str(), HasSubstr("8 filters, window 3x3 in 4 groups, stride 2x2, "
                                    "padding top 0 bottom 1 left 2 right 3,"));
}

}  // namespace
}  // namespace vtakit::test
