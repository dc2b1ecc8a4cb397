#include <set>

#include <fmt/format.h>

#include "hw/built_configs.hpp"
#include "rtl_library.hpp"
#include "support/cycle_errors.hpp"
#include "support/graphs.hpp"
#include "support/random_layers.hpp"
#include "support/random_programs.hpp"
#include "vtakit/isa/program_folder.hpp"
#include "vtakit/runtime/convolution.hpp"
#include "vtakit/runtime/model_file.hpp"
#include "vtakit/runtime/network.hpp"
#include "vtakit/runtime/samples.hpp"

namespace vtakit::test {
namespace {

void expect_equal_cycles(const CycleErrors& errors) {
  EXPECT_GT(errors.launches, 0);
  EXPECT_TRUE(errors.all_exact()) << errors.exact << " of " << errors.launches
                                  << " are exact, and the worst is off by " << errors.worst_cycles;
}

using Cosim = OnEachConfig;

TEST_P(Cosim, GeneratedProgramsAgreeUnderStallsFromARandomStart) {
  Cosimulation cosim(config(), {.stall_seed = 5, .start_seed = 6});
  ASSERT_TRUE(cosim.in_lock_step());
  for (uint64_t seed = 0; seed < 60; ++seed) {
    ASSERT_NO_THROW(cosim.run(random_program(config(), seed))) << "seed " << seed;
  }
}

TEST_P(Cosim, TheModelKeepsTheRtlsTime) {
  for (const int latency : {8, 24, 100}) {
    SCOPED_TRACE(latency);
    Cosimulation cosim(config().with({fmt::format("DRAM_LATENCY={}", latency)}));
    CycleErrors errors;
    errors.watch(cosim);
    for (uint64_t seed = 100; seed < 130; ++seed) cosim.run(random_program(config(), seed));
    expect_equal_cycles(std::exchange(errors, {}));

    Random random(latency);
    for (int round = 0; round < 4; ++round) {
      const Convolution layer = random_convolution(random);
      CompiledConvolution(layer, random_rescale(random, layer), cosim.config())
          .run(cosim, random.tensor(layer.input.shape()));
    }
    const fs::path digits = source_dir() / "examples/digits";
    CompiledNetwork(load_model(digits / "model.tflite"), cosim.config())
        .run(cosim, std::vector{file_tensor(digits / "sample.npy")});
    expect_equal_cycles(errors);
  }
}

TEST_P(Cosim, TheModelKeepsTheRtlsTimeOnASlowMemory) {
  // A cap far below the bus's rate; one that only reads and writes together exceed; bursts alone;
  // and all at once, in no whole numbers of cycles.
  const std::array<Config::Settings, 4> memories{
      {{"DRAM_MBPS=300"},
       {fmt::format("DRAM_MBPS={}", 110 * config().bus_bytes()), "DRAM_LATENCY=1"},
       {"DRAM_BURST_NS=70"},
       {"DRAM_MBPS=1777", "DRAM_BURST_NS=13.7", "DRAM_LATENCY_NS=150", "CLOCK_MHZ=333"}}};
  for (uint64_t seed = 200; const Config::Settings& memory : memories) {
    SCOPED_TRACE(memory.front());
    Cosimulation cosim(config().with(memory));
    const auto ideal =
        make_backend("timing", cosim.config().with({"DRAM_MBPS=0", "DRAM_BURST_NS=0"}));
    CycleErrors errors;
    errors.watch(cosim);
    int64_t lost = 0;
    for (int round = 0; round < 8; ++round) {
      const Program program = random_program(config(), seed++);
      lost += cosim.run(program).statistics.cycles.value() -
              ideal->run(program).statistics.cycles.value();
    }
    const fs::path digits = source_dir() / "examples/digits";
    CompiledNetwork(load_model(digits / "model.tflite"), cosim.config())
        .run(cosim, std::vector{file_tensor(digits / "sample.npy")});
    expect_equal_cycles(errors);
    EXPECT_GT(lost, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(, Cosim, testing::ValuesIn(built_configs()), config_name);

TEST(UnobservedCosim, ComparesEveryStore) {
  Cosimulation cosim(Config(), {.library = VTAKIT_UNOBSERVED_RTL, .stall_seed = 7});
  ASSERT_FALSE(cosim.in_lock_step());
  for (uint64_t seed = 0; seed < 20; ++seed) {
    ASSERT_NO_THROW(cosim.run(random_program(Config(), seed))) << "seed " << seed;
  }
}

TEST(RtlBackend, CountsEachLayerAsTheModelDoes) {
  const fs::path digits = source_dir() / "examples/digits";
  CompiledNetwork network(load_model(digits / "model.tflite"));
  const auto layer_cycles = [&](Backend& backend) {
    network.run(backend, std::vector{file_tensor(digits / "sample.npy")});
    std::vector<std::optional<int64_t>> cycles;
    for (const LayerStatistics& layer : network.statistics().layers) cycles.push_back(layer.cycles);
    return cycles;
  };
  Cosimulation cosim;
  EXPECT_EQ(layer_cycles(cosim), layer_cycles(*make_backend("model")));
  EXPECT_EQ(layer_cycles(*make_rtl_backend()), layer_cycles(*make_backend("model")));
  EXPECT_EQ(layer_cycles(*make_rtl_backend(Config(), {.library = VTAKIT_UNOBSERVED_RTL})).front(),
            std::nullopt);
}

TEST(RtlBackend, ReportsProgress) {
  std::vector<int64_t> retired;
  const auto rtl = make_rtl_backend(
      Config(), {.on_progress = [&](const RtlProgress& now) { retired.push_back(now.retired); }});
  const Instruction slow{Gemm{{.uop_end = 1, .iter_out = 1, .iter_in = 5000}}};
  rtl->run(program_of({slow, slow, slow, {Finish{}}}));
  EXPECT_THAT(retired, ElementsAre(0, 1, 2));
}

TEST(RtlBackend, StallsAreRepeatableAndCostCycles) {
  const Program program = random_program(Config(), 3);
  const auto cycles = [&](std::optional<uint32_t> seed) {
    return make_rtl_backend(Config(), {.stall_seed = seed})->run(program).statistics.cycles;
  };
  EXPECT_EQ(cycles(1), cycles(1));
  EXPECT_NE(cycles(1), cycles(2));
  EXPECT_GT(cycles(1), cycles(std::nullopt));
}

/// On every config and bus whose RTL is built, which is at least three configs.
class ReferenceCasesOnRtl : public WithData {
 protected:
  static void for_each_program(const std::function<void(const Program&, const Bytes&)>& visit) {
    std::set<std::string> configs;
    for (const fs::path& folder : cases("programs")) {
      for (const char* bus : {"LOG_BUS_WIDTH=6", "LOG_BUS_WIDTH=7"}) {
        const Program program = read_program(folder, std::nullopt, {bus});
        if (!fs::exists(rtl::own_library(program.config))) continue;
        SCOPED_TRACE(folder.string() + ' ' + bus);
        configs.insert(program.config.with({"LOG_BUS_WIDTH=6"}).to_json());
        visit(program, file_bytes(folder / "expected.bin"));
      }
    }
    EXPECT_GE(configs.size(), 3U);
    RecordProperty("configs", static_cast<int>(configs.size()));
  }
};

TEST_F(ReferenceCasesOnRtl, ProgramsGiveTheExpectedMemoryInTheModelsTime) {
  CycleErrors errors;
  for_each_program([&](const Program& program, const Bytes& expected) {
    const RunResult result = make_rtl_backend(program.config)->run(program);
    EXPECT_TRUE(same(result.memory, expected));
    errors.add(make_backend("model", program.config)->run(program).statistics.cycles.value(),
               result.statistics.cycles.value());
  });
  expect_equal_cycles(errors);
}

TEST_F(ReferenceCasesOnRtl, ProgramsGiveTheExpectedMemoryUnderStalls) {
  uint32_t seed = 0;
  for_each_program([&](const Program& program, const Bytes& expected) {
    ++seed;
    EXPECT_TRUE(same(make_rtl_backend(program.config, {.stall_seed = seed, .start_seed = seed})
                         ->run(program)
                         .memory,
                     expected));
  });
}

TEST_F(ReferenceCasesOnRtl, DepthwiseNetworksAreExact) {
  for (const char* name : {"vww", "kws"}) {
    const fs::path folder = data_dir() / "networks" / name;
    CompiledNetwork network(load_model(folder / "model.tflite"));
    EXPECT_TRUE(same(network.run(*make_rtl_backend(), {file_tensor(folder / "input.npy")})[0],
                     file_tensor(folder / "expected.npy")))
        << name;
  }
}

TEST_F(ReferenceCasesOnRtl, NewerNetworksAreExactOnVtaxInTheModelsTime) {
  const Config vtax = Config().with({"ISA=vtax"});
  for (const char* name :
       {"efficientnet", "detector", "mobilenet_v3", "segmenter", "transformer"}) {
    SCOPED_TRACE(name);
    const fs::path folder = data_dir() / "modern" / name;
    CompiledNetwork network(load_model(folder / "model.tflite"), vtax);
    EXPECT_TRUE(same(network.run(*make_rtl_backend(vtax), inputs_in(folder))[0],
                     file_tensor(folder / "expected.npy")));
    EXPECT_EQ(
        network.statistics().cycles.value(),
        make_backend("timing", vtax)->run(*network.programs().front()).statistics.cycles.value());
  }
}

TEST_F(ReferenceCasesOnRtl, Resnet8RunsThreeTimesWithoutAReset) {
  const fs::path folder = data_dir() / "networks/resnet8";
  CompiledNetwork network(load_model(folder / "model.tflite"));
  const Graph& graph = network.graph();
  const Samples inputs(load_npy(folder / "samples.npy"), graph[graph.inputs()[0]]);
  const Samples expected(load_npy(folder / "samples_expected.npy"), graph[graph.outputs()[0]]);
  for (const RtlOptions& options : {RtlOptions{}, RtlOptions{.stall_seed = 8, .start_seed = 8}}) {
    const auto rtl = make_rtl_backend(Config(), options);
    // With the trained weights, these three have outputs that are not saturated.
    for (const int64_t sample : {3, 7, 9}) {
      EXPECT_TRUE(same(network.run(*rtl, std::vector{inputs[sample]})[0], expected[sample]));
    }
  }
}

}  // namespace
}  // namespace vtakit::test
