#include "vtakit/sim/backend.hpp"

#include <future>

#include <nlohmann/json.hpp>

#include "support/fixtures.hpp"
#include "support/instructions.hpp"
#include "support/random_programs.hpp"
#include "support/stream_order.hpp"
#include "vtakit/isa/program_folder.hpp"

namespace vtakit::test {
namespace {

constexpr std::array own_backends{"fast", "model"};

void expect_cycles_add_up(const Statistics& statistics) {
  if (!statistics.modules) return;
  for (const auto& [busy, token_wait, memory_wait, idle] : *statistics.modules) {
    EXPECT_GE(std::min({busy, token_wait, memory_wait, idle}), 0);
    EXPECT_EQ(busy + token_wait + memory_wait + idle, statistics.cycles);
  }
}

using ReferencePrograms = WithData;

TEST_F(ReferencePrograms, GiveTheExpectedMemoryWithEveryKernelSet) {
  for (const fs::path& folder : cases("programs")) {
    const Program program = read_program(folder);
    const Bytes expected = file_bytes(folder / "expected.bin");
    for (const char* name : own_backends) {
      for (const KernelSet kernels : supported_kernel_sets()) {
        const RunResult result = make_backend(name, program.config, kernels)->run(program);
        EXPECT_TRUE(same(result.memory, expected))
            << folder << ' ' << name << ' ' << name_of(kernels);
        expect_cycles_add_up(result.statistics);
      }
    }
  }
}

TEST_F(ReferencePrograms, DoTheWorkThatFsimCounted) {
  int counted = 0;
  for (const fs::path& folder : cases("programs")) {
    if (!folder.filename().string().starts_with("tvm-resnet18")) continue;
    const nlohmann::json facts = file_json(folder / "case.json");
    Work expected{facts["instructions"], facts["gemm_uops"], facts["alu_uops"], 0,
                  facts["store_bytes"]};
    for (const auto& bytes : facts["load_bytes"]) expected.bytes_loaded += bytes.get<int64_t>();
    EXPECT_EQ(make_backend("fast")->run(read_program(folder)).statistics.work, expected) << folder;
    ++counted;
  }
  EXPECT_GT(counted, 0);
}

TEST_F(ReferencePrograms, FaultyOnesAreRefusedAsTheirCaseSays) {
  for (const fs::path& folder : cases("faulty")) {
    SCOPED_TRACE(folder);
    const nlohmann::json facts = file_json(folder / "case.json");
    const std::string kind = facts["fault"];
    const Program program = read_program(folder);
    for (const std::string name : {"fast", "model", "driver:" VTAKIT_MOCK_DRIVER}) {
      const auto run = [&] { make_backend(name, program.config)->run(program); };
      if (kind == "race" || kind == "undefined-read" || kind == "early-finish") {
        EXPECT_NO_THROW(run());
        continue;
      }
      const Finding finding =
          kind == "leftover-token" ? find_warnings(validate(program)).at(0) : fault_of(run);
      EXPECT_EQ(name_of(finding.kind), kind);
      const std::vector<int64_t> culprits = facts["names_one_of"];
      if (culprits.empty()) continue;
      EXPECT_THAT(finding.instructions, testing::Contains(testing::AnyOfArray(culprits)));
    }
  }
}

using RandomPrograms = OnEachConfig;

TEST_P(RandomPrograms, GiveTheSameMemoryUnderAnyTiming) {
  const std::array<Config::Settings, 4> timings{
      {{},
       {"DRAM_LATENCY=1", "LOG_BUS_WIDTH=9"},
       {"DRAM_MBPS=90", "DRAM_BURST_NS=333"},
       {"DRAM_LATENCY=300", "LOG_BUS_WIDTH=5", "MAX_BURST=3"}}};
  for (uint64_t seed = 100; seed < 112; ++seed) {
    const Program program = random_program(config(), seed);
    const Bytes expected = run_in_stream_order(program);
    ASSERT_TRUE(same(make_backend("fast", config())->run(program).memory, expected))
        << "seed " << seed;
    for (const Config::Settings& timing : timings) {
      const RunResult result = make_backend("model", config().with(timing))->run(program);
      ASSERT_TRUE(same(result.memory, expected)) << "seed " << seed;
      expect_cycles_add_up(result.statistics);
    }
  }
}

TEST_P(RandomPrograms, TakeTheSameCyclesWithoutValuesAndOnAUsedPlatform) {
  for (const Config& machine : {config(), config().with({"DRAM_MBPS=333", "DRAM_BURST_NS=55"})}) {
    const auto timing = make_backend("timing", machine);
    for (uint64_t seed = 120; seed < 123; ++seed) {
      const Program program = random_program(config(), seed);
      const Bytes before = program.memory;
      const RunResult timed = timing->run(program);
      const Statistics expected = make_backend("model", machine)->run(program).statistics;
      EXPECT_EQ(timed.statistics.cycles, expected.cycles) << "seed " << seed;
      EXPECT_TRUE(timed.statistics.modules == expected.modules) << "seed " << seed;
      EXPECT_THAT(timed.memory, IsEmpty());
      EXPECT_TRUE(same(program.memory, before));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, RandomPrograms, testing::ValuesIn(all_configs()), config_name);

TEST(Backends, TimingRefusesUopsThatTheProgramComputes) {
  const Program program = program_of({{store_row(0, 0, 1), push_prev},
                                      {load_row(MemoryType::uop, 0, 0, 1), pop_next},
                                      {Finish{}}});
  EXPECT_THAT(refusal([&] { make_backend("timing")->run(program); }),
              HasSubstr("depends on its values"));
}

TEST(Backends, OneModelCanRunWhileAnotherWaits) {
  const Program program = random_program(Config(), 1);
  const auto alone = make_backend("model")->run(program).statistics.cycles;
  const auto outer = make_backend("model");
  int polls = 0;
  outer->set_poll([&] {
    if (++polls != 3) return;
    EXPECT_EQ(make_backend("timing")->run(program).statistics.cycles, alone);
  });
  EXPECT_EQ(outer->run(program).statistics.cycles, alone);
  EXPECT_GT(polls, 3);
}

TEST(Backends, TheModelOutlastsSimulatedTime) {
  // Each run is 2,147 simulated seconds, and 63 bits of picoseconds hold 4,295 of them.
  const auto backend = make_backend("timing", Config().with({"CLOCK_MHZ=1"}));
  std::vector<Instruction> stream(8, {Gemm{{.uop_end = 1, .iter_out = 16'383, .iter_in = 16'383}}});
  stream.push_back({Finish{}});
  const Program program = program_of(stream);
  const auto first = backend->run(program).statistics.cycles;
  for (int run = 0; run < 4500; ++run) ASSERT_EQ(backend->run(program).statistics.cycles, first);
}

TEST_F(ReferencePrograms, TakeAboutTheTimeOfAPynqBoard) {
  double errors = 0;
  int count = 0;
  for (const fs::path& folder : cases("programs")) {
    const nlohmann::json facts = file_json(folder / "case.json");
    if (!facts.contains("tophub_board_seconds")) continue;
    const Program program = read_program(folder, std::nullopt, {"TARGET=pynq"});
    const auto cycles = make_backend("timing", program.config)->run(program).statistics.cycles;
    errors += std::abs(latency_seconds(cycles.value(), 1, program.config) /
                           facts["tophub_board_seconds"].front().get<double>() -
                       1);
    ++count;
  }
  ASSERT_GT(count, 0);
  EXPECT_LT(errors / count, 0.15);
}

TEST(Backends, KeepBuffersFromRunToRunButGiveNoTokensUnasked) {
  for (const char* name : own_backends) {
    const auto backend = make_backend(name);
    backend->run(program_of({{with_immediate(AluOp::add, 42), push_next}, {Finish{}}}));
    EXPECT_EQ(backend->run(program_of({{store_row(0, 0, 1)}, {Finish{}}})).memory[0], 42) << name;
    EXPECT_EQ(fault_of([&] {
                backend->run(program_of({tokens_only(Module::store, pop_prev), {Finish{}}}));
              }).kind,
              FindingKind::deadlock);
  }
}

TEST(Backends, LetTokensOverruleTheStreamsOrder) {
  const Program program = program_of(
      {{store_row(0, 0, 1), pop_prev}, {Finish{}}, {with_immediate(AluOp::add, 7), push_next}});
  for (const char* name : own_backends) {
    EXPECT_EQ(make_backend(name)->run(program).memory[0], 7) << name;
  }
}

TEST(Backends, CheckUopsThatAnEarlierProgramLeft) {
  Program leaves = program_of({{load_row(MemoryType::uop, 1, 0, 1)}, {Finish{}}});
  std::fill_n(leaves.memory.begin(), 4, 0xff);
  const Gemm both_uops{{.uop_end = 2, .iter_out = 1, .iter_in = 2, .dst = {0, 1}}};
  const Program uses = program_of({{load_row(MemoryType::uop, 0, 0, 1)}, {both_uops}, {Finish{}}});
  for (const char* name : {"fast", "model", "timing"}) {
    const auto backend = make_backend(name);
    backend->run(leaves);
    EXPECT_EQ(fault_of([&] { backend->run(uses); }).kind, FindingKind::buffer_range) << name;
  }
}

TEST(Backends, CheckUopsThatARacingStoreOverwrites) {
  // No token keeps the STORE behind the LOAD of uops, which a GEMM holds up.
  const auto over_uop = [](int64_t number, int64_t steps) {
    return Gemm{{.uop_begin = number,
                 .uop_end = number + 1,
                 .iter_out = 1,
                 .iter_in = steps,
                 .dst = {0, 1}}};
  };
  const Program program = program_of({{load_row(MemoryType::uop, 0, 100, 1)},
                                      {with_immediate(AluOp::add, -1), push_next},
                                      {over_uop(0, 1000)},
                                      {load_row(MemoryType::uop, 1, 0, 1)},
                                      {over_uop(1, 2)},
                                      {store_row(0, 0, 1), pop_prev},
                                      {Finish{}}});
  EXPECT_EQ(fault_of([&] { make_backend("model")->run(program); }).kind, FindingKind::buffer_range);
}

TEST(Backends, CheckUopsThatTheProgramComputed) {
  // Every byte of the stored uop is 0xff, which makes each index the last of its buffer.
  const Program program = program_of({{with_immediate(AluOp::add, -1), push_next},
                                      {store_row(0, 0, 1), both(pop_prev, push_prev)},
                                      {load_row(MemoryType::uop, 0, 0, 1), pop_next},
                                      {with_immediate(AluOp::add, 0, 2)},
                                      {Finish{}}});
  for (const char* name : {"fast", "model", "driver:" VTAKIT_MOCK_DRIVER}) {
    EXPECT_THAT(fault_of([&] { make_backend(name)->run(program); }).message,
                HasSubstr("instruction 3 writes up to ACC entry 2048"));
  }
}

TEST(Backends, WithDifferentConfigsRunOnDifferentThreads) {
  std::vector<std::future<bool>> runs;
  for (const NamedConfig& each : reference_configs()) {
    runs.push_back(std::async(std::launch::async, [config = each.config] {
      const Program program = random_program(config, 5);
      return make_backend("model", config)->run(program).memory == run_in_stream_order(program);
    }));
  }
  for (auto& run : runs) EXPECT_TRUE(run.get());
}

TEST(Backends, RefuseWhatTheyCannotRun) {
  EXPECT_THAT(refusal([] { make_backend("fpga"); }), HasSubstr("unknown back end \"fpga\""));
  EXPECT_THAT(refusal([] {
                make_backend("fast", Config().with({"LOG_BLOCK=5"}))->run(program_of({{Finish{}}}));
              }),
              HasSubstr("other batch, block or buffer sizes"));
}

TEST(Backends, StopWhenThePollThrowsAndRunAgain) {
  struct Stop : std::exception {};
  const Program program = random_program(Config(), 1);
  for (const char* name : {"fast", "model"}) {
    const auto backend = make_backend(name);
    int polls = 0;
    backend->set_poll([&] {
      if (++polls == 20) throw Stop();
    });
    EXPECT_THROW(backend->run(program), Stop);
    EXPECT_EQ(polls, 20);
    EXPECT_TRUE(same(backend->run(program).memory, run_in_stream_order(program)));
  }
}

TEST(Backends, OfDifferentConfigsRunOnThreadsOfTheirOwn) {
  std::vector<std::future<bool>> results;
  for (const NamedConfig& named : reference_configs()) {
    results.push_back(std::async(std::launch::async, [config = named.config] {
      const auto backend = make_backend("model", config);
      return std::ranges::all_of(std::array{1, 2, 3, 4}, [&](uint64_t seed) {
        const Program program = random_program(config, seed);
        return backend->run(program).memory == run_in_stream_order(program);
      });
    }));
  }
  for (std::future<bool>& result : results) EXPECT_TRUE(result.get());
}

}  // namespace
}  // namespace vtakit::test
