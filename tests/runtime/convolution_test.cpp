#include "vtakit/runtime/convolution.hpp"

#include "support/audit.hpp"
#include "support/random_layers.hpp"
#include "vtakit/isa/validate.hpp"
#include "vtakit/runtime/reference.hpp"

namespace vtakit::test {
namespace {

template <class Predicate>
int64_t count_instructions(const Program& program, Predicate predicate) {
  return std::ranges::count_if(validate(program).instructions,
                               [&](const Instruction& each) { return predicate(each.operation); });
}

bool is_mul(const Operation& operation) {
  const auto* alu = std::get_if<Alu>(&operation);
  return alu != nullptr && alu->op == AluOp::mul;
}

bool loads_uops(const Operation& operation) {
  const auto* load = std::get_if<Load>(&operation);
  return load != nullptr && load->type == MemoryType::uop && load->x_size > 0;
}

template <class Stage>
Program expect_exact(const Convolution& layer, const Stage& stage, Backend& backend,
                     Random& random) {
  SCOPED_TRACE(describe(layer));
  CompiledConvolution compiled(layer, stage, backend.config());
  const Tensor<int8_t> input = random.tensor(layer.input.shape());
  EXPECT_TRUE(same(compiled.run(backend, input), reference_convolution(layer, stage, input)));
  EXPECT_EQ(audit(compiled.program()), "");
  return compiled.program();
}

Convolution layer_of(Random& random, const ImageShape& input, int64_t filters, Extent kernel) {
  Convolution layer{
      .input = input,
      .weights = random.tensor({filters, kernel.height, kernel.width, input.channels}),
      .input_zero_point = -7};
  layer.padding = layer.window().same_padding(input);
  return layer;
}

using Lowering = OnEachConfig;

TEST_P(Lowering, RandomLayersMatchThePlainConvolution) {
  Random random(21);
  // One device for all, so that each layer finds the last one's leavings in the buffers.
  const auto backend = make_backend("model", config());
  for (int round = 0; round < 30 && !HasFailure(); ++round) {
    const Convolution layer = random_convolution(random);
    expect_exact(layer, random_rescale(random, layer), *backend, random);
    const Program program =
        round % 2 == 0 ? expect_exact(layer, Shift{random.int32(0, 18), random_clamp(random)},
                                      *backend, random)
                       : expect_exact(layer, RawSums{}, *backend, random);
    EXPECT_EQ(count_instructions(program, is_mul), 0);
  }
}

TEST_P(Lowering, RandomDepthwiseLayersMatchThePlainConvolution) {
  Random random(23);
  const auto backend = make_backend("model", config());
  for (int round = 0; round < (config().core().features.extended ? 60 : 10) && !HasFailure();
       ++round) {
    const Window window{
        {random.between(1, 7), random.between(1, 7)},
        {random.between(1, 3), random.between(1, 3)},
        {random.pick({1, 1, 2, 3}), random.pick({1, 1, 2, 3})},
        {random.between(0, 4), random.between(0, 4), random.between(0, 4), random.between(0, 4)}};
    const int64_t channels = random.between(1, 40);
    Convolution layer{
        .input = random_image(random, window, channels),
        .weights = random.tensor({channels, window.size.height, window.size.width, 1}),
        .stride = window.stride,
        .dilation = window.dilation,
        .padding = window.padding,
        .groups = channels,
        .input_zero_point = random.int32(-128, 127)};
    if (random.one_in(5)) layer.weight_zero_points = {random.int32(-128, 127)};
    expect_exact(layer, random_rescale(random, layer), *backend, random);
  }
}

TEST_P(Lowering, LayersWithAFewWeightsOfNineBitsMatchThePlainConvolution) {
  Random random(31);
  const auto backend = make_backend("fast", config());
  for (int round = 0; round < 9 && !HasFailure(); ++round) {
    const int64_t channels = 3 * random.between(1, 24);
    const int64_t groups = std::array<int64_t, 3>{1, 3, channels}[round % 3];
    Convolution layer = layer_of(random, {1, 5, 6, channels / groups}, channels,
                                 {random.between(1, 5), random.between(1, 5)});
    layer.input.channels = channels;
    layer.groups = groups;
    layer.weight_zero_points = {-128};
    std::vector<int8_t>& weights = layer.weights.values;
    for (int8_t& weight : weights) weight = static_cast<int8_t>(weight | -128);
    // They take two summands, and three.
    for (const int8_t outlier : {int8_t{50}, int8_t{127}}) {
      weights[random.between(0, std::ssize(weights) - 1)] = outlier;
    }
    expect_exact(layer, random_rescale(random, layer), *backend, random);
  }
}

INSTANTIATE_TEST_SUITE_P(, Lowering, testing::ValuesIn(all_configs()), config_name);
INSTANTIATE_TEST_SUITE_P(Vtax, Lowering, testing::ValuesIn(extended_configs()), config_name);

using LargeLayers = OnEachConfig;

TEST_P(LargeLayers, AreTiledAlongEveryAxis) {
  Random random(22);
  const auto backend = make_backend("model", config());
  for (const Convolution& layer :
       {layer_of(random, {1, 30, 30, 70}, 70, {3, 3}), layer_of(random, {1, 2, 2600, 3}, 5, {2, 3}),
        layer_of(random, {1, 2, 2, 2100}, 40, {3, 3}), layer_of(random, {1, 5, 5, 2}, 2, {35, 35}),
        layer_of(random, {1, 260, 260, 33}, 1, {1, 1})}) {
    expect_exact(layer, random_rescale(random, layer), *backend, random);
  }
}

INSTANTIATE_TEST_SUITE_P(, LargeLayers, testing::ValuesIn(reference_configs()), config_name);
INSTANTIATE_TEST_SUITE_P(Vtax, LargeLayers,
                         testing::Values(extended_configs().front(), extended_configs().back()),
                         config_name);

TEST(Reference, MatchesAConvolutionWorkedByHand) {
  // The inputs less their zero point are 1 2 / 3 4, with a column of padding on the left.
  const Convolution layer{.input = {1, 2, 2, 1},
                          .weights = {{1, 2, 2, 1}, {1, 10, -1, 2}},
                          .bias = {100},
                          .padding = {.left = 1},
                          .input_zero_point = 5};
  const Tensor<int8_t> input{{1, 2, 2, 1}, {6, 7, 8, 9}};
  EXPECT_THAT(reference_convolution(layer, RawSums{}, input).values, ElementsAre(116, 126));
  EXPECT_THAT(reference_convolution(layer, Shift{2}, input).values, ElementsAre(104, 106));
  EXPECT_THAT(reference_convolution(layer, Rescale{{0.5}, -3, {-128, 58}}, input).values,
              ElementsAre(55, 58));
}

TEST(Reference, MatchesATransposedConvolutionWorkedByHand) {
  // The weights less their zero point are 1 2 3, so the whole output is 10 20 31 2 3, and a 0.
  const Convolution layer{.input = {1, 1, 2, 1},
                          .weights = {{1, 1, 3, 1}, {-3, -2, -1}},
                          .stride = {1, 2},
                          .padding = {.left = 1},
                          .weight_zero_points = {-4},
                          .transposed = true,
                          .output_padding = {0, 1}};
  EXPECT_THAT(reference_convolution(layer, RawSums{}, {{1, 1, 2, 1}, {10, 1}}).values,
              ElementsAre(20, 31, 2, 3, 0));
}

int64_t gemm_steps_of(const Convolution& layer) {
  CompiledConvolution compiled(layer, RawSums{});
  Tensor<int8_t> input = Tensor<int8_t>::zeros(layer.input.shape());
  compiled.run(*make_backend("fast"), input);
  return compiled.statistics().work.gemm_steps;
}

TEST(Convolution, MultipliesNoInsertedZeros) {
  const Convolution layer{.input = {1, 8, 8, 16},
                          .weights = Tensor<int8_t>::zeros({16, 4, 4, 16}),
                          .stride = {2, 2},
                          .transposed = true};
  EXPECT_EQ(gemm_steps_of(layer), 8 * 8 * 4 * 4);
  EXPECT_EQ(layer.shape().macs(), 8 * 8 * 4 * 4 * 256);
}

TEST(Convolution, TakesASecondPassOnlyOverBlocksWithWeightsOfNineBits) {
  Convolution layer{.input = {1, 8, 8, 64},
                    .weights = Tensor<int8_t>::zeros({64, 1, 1, 64}),
                    .weight_zero_points = {-8}};
  EXPECT_EQ(gemm_steps_of(layer), 8 * 8 * 16);
  layer.weights.values[1234] = 127;
  EXPECT_EQ(gemm_steps_of(layer), 8 * 8 * 17);
}

TEST(Convolution, FoldsTheTapsOfAThinInputIntoLanes) {
  Random random(27);
  EXPECT_EQ(gemm_steps_of(layer_of(random, {1, 20, 20, 3}, 16, {7, 7})), 400 * ceil_div(147, 16));
}

TEST(Convolution, KeepsNoPaddingInMemory) {
  Random random(28);
  Convolution layer = layer_of(random, {1, 4, 4, 16}, 16, {3, 3});
  layer.dilation = {100'000, 100'000};
  layer.padding = layer.window().same_padding(layer.input);
  EXPECT_LT(expect_exact(layer, RawSums{}, *make_backend("model"), random).memory.size(), 20'000U);
}

TEST(Convolution, TakesAndGivesNchw) {
  const Convolution swap{.input = {1, 1, 3, 2}, .weights = {{2, 1, 1, 2}, {0, 1, 10, 0}}};
  const Tensor<int8_t> planes{{1, 2, 1, 3}, {1, 2, 3, 4, 5, 6}};
  EXPECT_EQ(
      CompiledConvolution(swap, RawSums{}).run(*make_backend("fast"), planes, ImageOrder::nchw),
      (Tensor<int32_t>{{1, 2, 1, 3}, {4, 5, 6, 10, 20, 30}}));
}

/// Spreads the output over a larger array, in any order of axes and any direction along each.
template <class Stage>
void expect_only_the_view_written(const Convolution& layer, const Stage& stage, Random& random) {
  using Output = typename Stage::Output;
  const Tensor<int8_t> input = random.tensor(layer.input.shape());
  const Tensor<Output> result = reference_convolution(layer, stage, input);
  const Axes order = random.pick<Axes>({{0, 1, 2, 3}, {0, 3, 1, 2}, {0, 2, 1, 3}, {3, 2, 1, 0}});
  std::array<int64_t, 4> first{};
  std::array<int64_t, 4> step{};
  Shape whole(4);
  for (int axis = 0; axis < 4; ++axis) {
    step[axis] = random.pick({1, 2, -1});
    const int64_t span = (result.shape[axis] - 1) * std::abs(step[axis]);
    first[axis] = random.between(0, 1) + (step[axis] < 0 ? span : 0);
    whole[order[axis]] = span + 3;
  }
  Tensor<Output> array{whole, std::vector<Output>(element_count(whole), 77)};
  Tensor<Output> expected = array;
  for (int64_t index = 0; index < std::ssize(result.values); ++index) {
    Shape place(4);
    for (int64_t axis = 3, rest = index; axis >= 0; rest /= result.shape[axis--]) {
      place[order[axis]] = first[axis] + rest % result.shape[axis] * step[axis];
    }
    expected
        .values[((place[0] * whole[1] + place[1]) * whole[2] + place[2]) * whole[3] + place[3]] =
        result.values[index];
  }

  View view = View(array).transposed(order);
  for (int axis = 0; axis < 4; ++axis) {
    view = view.slice(axis, first[axis], result.shape[axis], step[axis]);
  }
  CompiledConvolution(layer, stage).run(*make_backend("fast"), input, view);
  EXPECT_TRUE(same(array, expected)) << describe(layer);
}

TEST(Convolution, WritesIntoAStridedViewAndNowhereElse) {
  Random random(29);
  for (int round = 0; round < 20; ++round) {
    const Convolution layer = random_convolution(random);
    expect_only_the_view_written(layer, random_rescale(random, layer), random);
    expect_only_the_view_written(layer, RawSums{}, random);
  }
}

TEST(View, RefusesWhatTheArrayDoesNotHave) {
  auto array = Tensor<int8_t>::zeros({2, 3});
  EXPECT_THAT(refusal([&] { View(array).slice(1, 1, 2, 2); }), HasSubstr("last index is 3"));
  EXPECT_THAT(refusal([&] { View(array).slice(2, 0, 1); }), HasSubstr("the axis is 2"));
  EXPECT_THAT(refusal([&] { View(array).transposed({1, 1}); }), HasSubstr("no order of the axes"));
  EXPECT_THAT(refusal([&] { View<int8_t>(array.values, {7}); }), HasSubstr("has 6 values"));
}

TEST(Convolution, CompilesOnceAndRunsManyTimesOnAnyBackend) {
  Random random(23);
  const Convolution layer = layer_of(random, {1, 6, 6, 20}, 20, {3, 3});
  CompiledConvolution compiled(layer, RawSums{});
  for (const char* name : {"model", "fast", "model"}) {
    const Tensor<int8_t> input = random.tensor(layer.input.shape());
    EXPECT_TRUE(same(compiled.run(*make_backend(name), input),
                     reference_convolution(layer, RawSums{}, input)));
    EXPECT_EQ(compiled.statistics().cycles.has_value(), name == std::string("model"));
    // Along each axis, 16 of the 18 taps lie inside the image.
    EXPECT_EQ(compiled.statistics().work.gemm_steps, 16 * 16 * 2 * 2);
  }
  EXPECT_EQ(compiled.program().layers.at(0).macs, 6 * 6 * 9 * 20 * 20);
}

TEST(Convolution, OverlapsLoadsAndStoresWithCompute) {
  Random random(24);
  const Convolution layer = layer_of(random, {1, 28, 28, 128}, 128, {3, 3});
  CompiledConvolution compiled(layer, Shift{8});
  compiled.run(*make_backend("model"), random.tensor(layer.input.shape()));
  const Statistics& statistics = compiled.statistics();
  EXPECT_GT(statistics.modules.value()[Module::load].busy, statistics.cycles.value() / 20);
  EXPECT_GT(statistics.modules.value()[Module::compute].busy, statistics.cycles.value() * 98 / 100);
}

TEST(Convolution, ReloadsUopsWhenALayerOutgrowsTheirBuffer) {
  Random random(25);
  const Convolution layer = layer_of(random, {1, 8, 8, 64}, 64, {3, 3});
  EXPECT_EQ(
      count_instructions(expect_exact(layer, Shift{9}, *make_backend("model"), random), loads_uops),
      1);
  const auto small = make_backend("model", Config().with({"LOG_UOP_BUFF_SIZE=5"}));
  EXPECT_GT(count_instructions(expect_exact(layer, Shift{9}, *small, random), loads_uops), 4);
}

TEST(Convolution, AvoidsTheHazardsOfLegacyCores) {
  Random random(26);
  const auto board = make_backend("driver:" VTAKIT_MOCK_DRIVER, Config().with({"TARGET=pynq"}));
  for (int round = 0; round < 20; ++round) {
    expect_exact(random_convolution(random), Shift{random.int32(0, 18)}, *board, random);
  }
}

TEST(Convolution, RefusesAnInconsistentLayer) {
  const Convolution good{.input = {1, 4, 4, 2}, .weights = Tensor<int8_t>::zeros({2, 3, 3, 2})};
  const auto refused = [&](const std::function<void(Convolution&, Rescale&)>& spoil) {
    Convolution layer = good;
    Rescale stage{{0.5}};
    spoil(layer, stage);
    return refusal([&] { const CompiledConvolution compiled(layer, stage); });
  };
  EXPECT_THAT(refused([](auto& layer, auto&) { layer.input.channels = 3; }),
              HasSubstr("2x3x3x2, but must be 2x3x3x3"));
  EXPECT_THAT(refused([](auto& layer, auto&) { layer.weights.values.pop_back(); }),
              HasSubstr("has 35 values"));
  EXPECT_THAT(refused([](auto& layer, auto&) { layer.weights = {}; }),
              HasSubstr("the weights have the shape"));
  EXPECT_THAT(refused([](auto& layer, auto&) { layer.groups = 0; }), HasSubstr("0 groups"));
  EXPECT_THAT(refused([](auto& layer, auto&) { layer.stride.width = 0; }),
              HasSubstr("the stride is 0"));
  EXPECT_THAT(refused([](auto& layer, auto&) { layer.dilation.height = 2; }),
              HasSubstr("spans 5x3"));
  EXPECT_THAT(refused([](auto& layer, auto&) { layer.bias = {1}; }),
              HasSubstr("1 biases for 2 filters"));
  EXPECT_THAT(refused([](auto& layer, auto&) { layer.input_zero_point = 128; }),
              HasSubstr("zero point is 128"));
  EXPECT_THAT(refused([](auto& layer, auto&) { layer.input.height = layer.input.width = 20'000; }),
              HasSubstr("device memory"));
  EXPECT_THAT(refused([](auto& layer, auto&) { layer.weight_zero_points = {1, 2, 3}; }),
              HasSubstr("3 weight zero points"));
  EXPECT_THAT(refused([](auto& layer, auto&) { layer.output_padding = {0, 1}; }),
              HasSubstr("only a transposed layer"));
  EXPECT_THAT(refused([](auto&, auto& stage) { stage.scales = {1, 1, 1}; }), HasSubstr("3 scales"));
  EXPECT_THAT(refused([](auto&, auto& stage) { stage.scales = {-1}; }), HasSubstr("a scale is -1"));
  EXPECT_THAT(refused([](auto&, auto& stage) { stage.clamp = {5, 4}; }), HasSubstr("upper bound"));
  EXPECT_THAT(refusal([&] {
                CompiledConvolution(good, Shift{})
                    .run(*make_backend("fast"), Tensor<int8_t>::zeros({1, 2, 4, 4}));
              }),
              HasSubstr("the input has the shape 1x2x4x4, but must be 1x4x4x2"));
}

}  // namespace
}  // namespace vtakit::test
