#include <cmath>

#include <nlohmann/json.hpp>

#include "support/audit.hpp"
#include "support/random_layers.hpp"
#include "vtakit/isa/program_folder.hpp"
#include "vtakit/runtime/convolution.hpp"
#include "vtakit/runtime/model_file.hpp"
#include "vtakit/runtime/reference.hpp"

namespace vtakit::test {
namespace {

Convolution square_layer(int64_t size, int64_t channels, int64_t filters, int64_t kernel,
                         int64_t stride, int64_t groups = 1) {
  const int64_t pad = kernel / 2;
  Convolution layer{.input = {1, size, size, channels},
                    .stride = {stride, stride},
                    .padding = {pad, pad, pad, pad},
                    .groups = groups};
  layer.weights = Tensor<int8_t>::zeros({filters, kernel, kernel, channels / groups});
  for (int32_t filter = 0; filter < filters; ++filter) layer.bias.push_back(filter);
  return layer;
}

struct Timed {
  PlannedTiling plan;
  Statistics statistics;

  double cycles() const { return static_cast<double>(statistics.cycles.value()); }
  double error() const {
    return std::abs(static_cast<double>(plan.estimated_cycles) / cycles() - 1);
  }
};

Timed timed(const Convolution& layer, const ForcedTiling& forced = {}, const Config& config = {}) {
  CompiledConvolution compiled(layer, Shift{8}, config, forced);
  compiled.run(*make_backend("timing", config), Tensor<int8_t>::zeros(layer.input.shape()));
  return {compiled.info().plan.value(), compiled.statistics()};
}

/// Of the sizes that image classifiers have.
Convolution typical_layer(Random& random) {
  const int64_t size = random.between(6, 40);
  const int64_t channels = random.between(24, 3000 / size);
  const bool depthwise = random.one_in(5);
  return square_layer(size, channels, depthwise ? channels : random.between(24, 3000 / size),
                      depthwise ? 3 : random.pick({1, 3}), random.pick({1, 1, 2}),
                      depthwise ? channels : 1);
}

ForcedTiling random_tiling(Random& random) {
  ForcedTiling forced;
  const auto maybe = [&](auto& field, auto value) {
    if (random.one_in(2)) field = value;
  };
  maybe(forced.pixels, Extent{random.between(1, 4), random.between(1, 4)});
  maybe(forced.output_blocks, random.between(1, 3));
  maybe(forced.input_blocks, random.between(1, 2));
  maybe(forced.taps, Extent{random.between(1, 2), random.between(1, 2)});
  maybe(forced.outer, random.pick({LoopOrder::filters, LoopOrder::pixels}));
  maybe(forced.inp_slots, random.between(1, 5));
  maybe(forced.wgt_slots, random.between(1, 5));
  maybe(forced.out_slots, random.between(1, 2));
  return forced;
}

TEST(Planner, EstimatesWhatTheModelCounts) {
  Random random(51);
  for (const Config& config : {Config(), Config().with({"LOG_BUS_WIDTH=7", "DRAM_LATENCY=60"})}) {
    constexpr int layers = 30;
    double total = 0;
    for (int round = 0; round < layers; ++round) {
      const Convolution layer = typical_layer(random);
      const double error = timed(layer, {}, config).error();
      EXPECT_LT(error, 0.15) << describe(layer);
      total += error;
    }
    EXPECT_LT(total / layers, 0.03);
  }
}

TEST(Planner, EstimatesWhatASlowMemoryCosts) {
  Random random(54);
  for (const Config::Settings& memory : {Config::Settings{"DRAM_MBPS=100"},
                                         {"DRAM_MBPS=400", "DRAM_BURST_NS=300"},
                                         {"DRAM_MBPS=100", "ISA=vtax"}}) {
    constexpr int layers = 15;
    double total = 0;
    for (int round = 0; round < layers; ++round) {
      total += timed(typical_layer(random), {}, Config().with(memory)).error();
    }
    EXPECT_LT(total / layers, 0.08) << memory.back();
  }
}

ForcedTiling all_of(const Tiling& t) {
  return {.pixels = t.pixels,
          .output_blocks = t.output_blocks,
          .input_blocks = t.input_blocks,
          .taps = t.taps,
          .outer = t.outer,
          .inp_slots = t.inp_slots,
          .wgt_slots = t.wgt_slots,
          .out_slots = t.out_slots};
}

TEST(Planner, AStarvedBusGetsATilingThatMovesFewerBytes) {
  for (const char* isa : {"ISA=vta", "ISA=vtax"}) {
    SCOPED_TRACE(isa);
    const Config fed = Config().with({isa});
    const Config starved = fed.with({"DRAM_MBPS=50"});
    Random random(55);
    Totals usual;
    Totals thrifty;
    for (int round = 0; round < 20; ++round) {
      const Convolution layer = typical_layer(random);
      usual += timed(layer, all_of(timed(layer, {}, fed).plan.tiling), starved).statistics;
      thrifty += timed(layer, {}, starved).statistics;
    }
    EXPECT_LT(thrifty.work.bytes_loaded, usual.work.bytes_loaded);
    EXPECT_LT(thrifty.cycles.value(), usual.cycles.value());
  }
}

TEST(Planner, IsNotBeatenByMuch) {
  Random random(52);
  for (int round = 0; round < 8; ++round) {
    const Convolution layer = typical_layer(random);
    const double chosen = timed(layer).cycles();
    for (int rival = 0; rival < 10; ++rival) {
      const ForcedTiling forced{.output_blocks = random.between(1, ceil_div(layer.filters(), 16)),
                                .outer = random.pick({LoopOrder::filters, LoopOrder::pixels})};
      EXPECT_LT(chosen, 1.08 * timed(layer, forced).cycles()) << describe(layer);
    }
  }
}

TEST(Planner, AnyForcedTilingIsExactOrRefused) {
  Random random(53);
  const auto backend = make_backend("model");
  for (int accepted = 0; accepted < 80 && !HasFailure();) {
    const Convolution layer = random_convolution(random);
    const Rescale stage = random_rescale(random, layer);
    const ForcedTiling forced = random_tiling(random);
    const std::string message = refusal([&] {
      CompiledConvolution compiled(layer, stage, {}, forced);
      const Tiling tiling = compiled.info().plan->tiling;
      SCOPED_TRACE(describe(layer) + ", " + to_string(tiling));
      const Tensor<int8_t> input = random.tensor(layer.input.shape());
      EXPECT_TRUE(same(compiled.run(*backend, input), reference_convolution(layer, stage, input)));
      EXPECT_EQ(audit(compiled.program()), "");
      EXPECT_EQ(tiling.pixels, forced.pixels.value_or(tiling.pixels));
      EXPECT_EQ(tiling.wgt_slots, forced.wgt_slots.value_or(tiling.wgt_slots));
      ++accepted;
    });
    EXPECT_TRUE(message.empty() || message.find("the forced tiling") != std::string::npos)
        << message;
  }
}

TEST(Planner, SaysWhyAForcedTilingDoesNotFit) {
  const auto refused = [](const char* text) {
    return refusal([&] { timed(square_layer(56, 256, 256, 3, 1), parse_tiling(text)); });
  };
  EXPECT_THAT(refused("pixels=10x56,channels=4"),
              HasSubstr("it needs 2240 entries of INP, which has 2048"));
  EXPECT_THAT(refused("filters=16, channels=4, taps=3x3, wgt=2"),
              HasSubstr("it needs 1152 entries of WGT"));
  EXPECT_THAT(refused("pixels=20x56,out=2"), HasSubstr("it needs 2241 entries of ACC"));
  EXPECT_THAT(refused("filters=17"),
              HasSubstr("filters, in blocks, is 17, but must be from 1 to 16"));
  EXPECT_THAT(refused("pixels=8"), HasSubstr("\"pixels=8\": it needs HEIGHTxWIDTH"));
  EXPECT_THAT(refused("filter=2"), HasSubstr("the keys of a tiling are pixels, filters,"));
  EXPECT_THAT(refused("inp=0"), HasSubstr("a whole number from 1"));
  EXPECT_THAT(refused("out=1,out=2"), HasSubstr("given twice"));
}

TEST(Planner, LoadsWhatStaysResidentOnce) {
  // In whole copies of the weights, which leaves out the uops and the biases.
  const auto loaded = [](const std::string& tiling) {
    const ForcedTiling forced = parse_tiling("pixels=1x64,filters=2,channels=2," + tiling);
    return timed(square_layer(16, 64, 64, 1, 1), forced).statistics.work.bytes_loaded / 4096;
  };
  constexpr int inputs = 4;
  EXPECT_EQ(loaded("outer=filters,inp=8,wgt=2"), inputs + 1);
  EXPECT_EQ(loaded("outer=filters,inp=2,wgt=2"), 2 * inputs + 1);
  EXPECT_EQ(loaded("outer=pixels,inp=2,wgt=4"), inputs + 1);
  EXPECT_EQ(loaded("outer=pixels,inp=2,wgt=2"), inputs + 4);
}

TEST(Planner, LoadsTheNextLayersWeightsEarly) {
  const Convolution layer = square_layer(14, 128, 128, 3, 1);
  Graph graph;
  ValueId last = graph.add_input("x", layer.input.shape());
  for (int i = 0; i < 2; ++i) last = graph.add(QuantizedConvolution{layer, Shift{8}}, {last});
  graph.add_output(last);
  CompiledNetwork network(graph);
  network.run(*make_backend("model"), {Tensor<int8_t>::zeros(layer.input.shape())});
  EXPECT_LT(network.statistics().layers[1].cycles.value(),
            timed(layer).statistics.cycles.value() - 500);
}

TEST(Planner, LoadsNoPixelThatAStrideSkips) {
  EXPECT_LT(timed(square_layer(28, 64, 16, 1, 2)).statistics.work.bytes_loaded,
            14 * 14 * 64 + 16 * 64 + 1000);
}

using AgainstTvm = WithData;

TEST_F(AgainstTvm, NoTunedStreamTakesFewerCycles) {
  double product = 1;
  for (int number = 2; number <= 11; ++number) {
    const fs::path folder = case_folder("programs") / ("tvm-resnet18-c" + std::to_string(number));
    const nlohmann::json shape = file_json(folder / "case.json")["workload"];
    const auto tuned = static_cast<double>(
        make_backend("model")->run(read_program(folder)).statistics.cycles.value());
    const double ours = timed(square_layer(shape["height"], shape["in_filter"], shape["out_filter"],
                                           shape["hkernel"], shape["hstride"]))
                            .cycles();
    EXPECT_LE(ours, tuned) << folder;
    product *= ours / tuned;
  }
  EXPECT_LE(std::pow(product, 0.1), 0.94);
}

using Resnet18 = WithData;

TEST_F(Resnet18, TakesAtMostElevenMillionCycles) {
  const fs::path folder = data_dir() / "networks/resnet18";
  CompiledNetwork network(load_model(folder / "model.tflite"));
  network.run(*make_backend("model"), {file_tensor(folder / "input.npy")});
  EXPECT_LE(network.statistics().cycles.value(), 11'000'000);
}

}  // namespace
}  // namespace vtakit::test
