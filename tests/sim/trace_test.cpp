#include <numeric>

#include "support/fixtures.hpp"
#include "support/instructions.hpp"
#include "support/random_programs.hpp"
#include "support/traces.hpp"
#include "vtakit/isa/assembly.hpp"
#include "vtakit/isa/token_pairs.hpp"
#include "vtakit/sim/trace/profile.hpp"

namespace vtakit::test {
namespace {

Config extended() { return Config().with({"ISA=vtax"}); }

const char* const chain = R"(
    .memory 0x10000
    .layer first
    LOAD INP x_size=10 x_pad_0=3 push_next
    GEMM reset uop_end=1 iter_in=100 pop_prev push_next
    .layer second
    STORE x_size=1 pop_prev push_prev
    FINISH pop_next)";

// Worked from docs/model.md. Fetch has its 8 beats from cycle 28, and dispatches from 36.
TEST(Trace, ShowsEachInstructionAndStallOfAChain) {
  const Trace trace = trace_of(*make_backend("model"), assemble(chain));
  EXPECT_THAT(trace.tracks.at("fetch"), ElementsAre(Slice{"fetch", "read instructions", 28, 36}));
  EXPECT_THAT(trace.tracks.at("load"), ElementsAre(Slice{"stall", "wait for fetch", 0, 37},
                                                   Slice{"instruction", "LOAD INP", 37, 89, 0},
                                                   Slice{"stall", "wait for memory", 41, 68}));
  EXPECT_THAT(trace.tracks.at("compute"),
              ElementsAre(Slice{"stall", "wait for a token from load", 0, 89},
                          Slice{"instruction", "GEMM", 89, 195, 1},
                          Slice{"stall", "wait for a token from store", 195, 226},
                          Slice{"instruction", "FINISH", 226, 228, 3}));
  EXPECT_THAT(trace.tracks.at("bus reads"),
              ElementsAre(Slice{"bus", "fetch", 28, 36}, Slice{"bus", "load", 68, 88}));
  EXPECT_EQ(trace.cycles("bus writes", "store"), 2);
  EXPECT_THAT(trace.tracks.at("layers"),
              ElementsAre(Slice{"layer", "first", 0, 195}, Slice{"layer", "second", 195, 228}));
  EXPECT_THAT(trace.arrows, ElementsAre(std::pair(0, 1), std::pair(1, 2), std::pair(2, 3)));
}

TEST(Trace, AgreesWithTheModelsOwnBooks) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const Program program = random_program(seed < 6 ? Config() : extended(), seed);
    const auto books = *make_backend("model", program.config)->run(program).statistics.modules;
    const Trace trace = trace_of(*make_backend("model", program.config), program);
    int64_t instructions = 0;
    for (const Module module : executing_modules) {
      const std::string track(name_of(module));
      int64_t running = 0;
      for (const Slice& slice : trace.slices(track, "instruction")) {
        running += slice.end - slice.begin;
        ++instructions;
      }
      EXPECT_EQ(trace.cycles(track, "wait for memory"), books[module].memory_wait);
      // The books do not count the drain of a REDUCE while compute waits for what follows it.
      if (program.config.core().features.extended && module == Module::compute) continue;
      EXPECT_EQ(running, books[module].busy + books[module].memory_wait);
    }
    EXPECT_EQ(instructions, instruction_count(program));

    const TokenPairs pairs(decode_stream(program));
    std::vector<std::pair<int64_t, int64_t>> arrows;
    for (const TokenQueue queue : token_queues) {
      for (const int64_t popper : pairs.poppers(queue)) {
        arrows.emplace_back(*pairs.pusher_for(popper, queue), popper);
      }
    }
    EXPECT_THAT(trace.arrows, testing::UnorderedElementsAreArray(arrows));
  }
}

TEST(Trace, ShowsAFullTokenQueue) {
  const Trace trace = trace_of(*make_backend("model"), program_that_fills_a_token_queue());
  EXPECT_GT(trace.cycles("load", "wait for room in a token queue"), 10'000);
  for (const auto& [pusher, popper] : trace.arrows) {
    ASSERT_EQ(popper - pusher, token_queue_depth + 5);
  }
}

TEST(Log, IsTheSameUnderAnyTimingAndFirstDiffersWhereTheDataDoes) {
  Program program = random_program(Config(), 2);
  const std::string log = log_of(*make_backend("fast"), program);
  EXPECT_EQ(std::ranges::count(log, '\n'), std::ssize(program.instructions));
  EXPECT_EQ(log_of(*make_backend("model"), program), log);
  EXPECT_EQ(log_of(*make_backend("model", Config().with({"DRAM_LATENCY=500"})), program), log);

  // These digests are FNV-1a of 16 zeros, and of "a" and 15 zeros.
  program = assemble(
      ".memory 32\nLOAD INP x_size=1\nLOAD INP dram_base=1 x_size=1\nFINISH\n.org 16\n.int8 97");
  EXPECT_EQ(log_of(*make_backend("model"), program),
            "0     0 load    69691905 LOAD INP y_size=1 x_size=1 x_stride=1\n"
            "0     1 load    a99d4ea4 LOAD INP dram_base=1 y_size=1 x_size=1 x_stride=1\n"
            "0     2 compute -        FINISH\n");
}

TEST(Log, HasALineForEachReduceThatNoTimingChanges) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    const Program program = random_program(extended(), seed);
    const std::string log = log_of(*make_backend("fast", extended()), program);
    EXPECT_THAT(log, HasSubstr(" REDUCE "));
    EXPECT_EQ(std::ranges::count(log, '\n'), instruction_count(program));
    EXPECT_EQ(log_of(*make_backend("model", extended()), program), log);
  }
}

TEST(Tracers, AreRefusedByABackendThatShowsTooLittle) {
  const Program program = assemble(chain);
  EXPECT_THAT(refusal([&] { trace_of(*make_backend("fast"), program); }),
              HasSubstr("when instructions run"));
  EXPECT_THAT(refusal([&] { log_of(*make_backend("driver:" VTAKIT_MOCK_DRIVER), program); }),
              HasSubstr("what instructions write"));
}

LaunchProfile profile_of(const Program& program) {
  Profiler profiler;
  const auto backend = make_backend("model", program.config);
  backend->add_tracer(profiler);
  backend->run(program);
  backend->run(program);
  EXPECT_THAT(profiler.launches(), ElementsAre(testing::_, profiler.launches().at(0)));
  return *profiler.launches().at(0);
}

TEST(Profile, AddedTwiceSeesALaunchOnce) {
  Profiler profiler;
  const auto backend = make_backend("model");
  backend->add_tracer(profiler);
  backend->add_tracer(profiler);
  backend->run(assemble(chain));
  EXPECT_THAT(profiler.launches(), testing::SizeIs(1));
}

TEST(Profile, SplitsTheCriticalPathOfAChain) {
  const LaunchProfile profile = profile_of(assemble(chain));
  EXPECT_THAT(profile.layers.at(0).critical, ElementsAre(106, 0, 25, 0, 37 + 27));
  EXPECT_THAT(profile.layers.at(1).critical, ElementsAre(0, 0, 0, 4, 27 + 2));
}

TEST(Profile, NamesWhatLimitsEachLayerAndLeavesOutWhatIsHidden) {
  const LaunchProfile profile = profile_of(assemble(R"(
      .memory 0x10000
      .layer gemm
      LOAD INP x_size=200
      GEMM uop_end=1 iter_in=1000
      .layer alu
      ALU ADD imm=1 uop_end=1 iter_in=1000 push_prev
      .layer loads
      GEMM uop_end=1 iter_in=500
      LOAD INP x_size=1000 pop_next push_next
      LOAD ACC pop_prev push_next
      .layer stores
      STORE x_size=500 pop_prev push_prev
      .layer waiting
      LOAD ACC x_size=1 pop_next
      LOAD ACC x_size=1
      FINISH)"));
  std::vector<Activity> limits;
  limits.reserve(profile.layers.size());
  for (const LayerProfile& layer : profile.layers) limits.push_back(layer.limit());
  EXPECT_THAT(limits, ElementsAre(Activity::gemm, Activity::alu, Activity::loads, Activity::stores,
                                  Activity::waiting));
  for (int64_t index = 0; const InstructionProfile& instruction : profile.instructions) {
    EXPECT_EQ(instruction.critical, index != 0 && index != 3) << index;
    ++index;
  }
}

TEST(Profile, BlamesAFullQueueOnWhatKeptItFull) {
  std::vector<Instruction> stream;
  repeat(stream, instruction_queue_depth + 100, {with_immediate(AluOp::add, 1, 100)});
  stream.push_back({Load{{.type = MemoryType::inp, .y_size = 500, .x_size = 4}}});
  repeat(stream, 20, stream.back());
  stream.push_back({Finish{}});
  // The loads are fetched once 99 ALU instructions of 105 cycles have run, and end last.
  const PerActivity critical = profile_of(program_of(stream)).layers.at(0).critical;
  EXPECT_EQ(critical[Activity::alu], 99 * 105);
  EXPECT_EQ(critical[Activity::loads], 21 * (4000 + 2));
}

TEST(Profile, KnowsThatAReduceTakesTwoPlacesInTheQueue) {
  Reduce reduce = one_entry(Reduce::Kind::matrix);
  reduce.columns = 100;
  std::vector<Instruction> stream;
  repeat(stream, instruction_queue_depth / 2 + 100, {reduce});
  repeat(stream, 21, {Load{{.type = MemoryType::inp, .y_size = 500, .x_size = 4}}});
  stream.push_back({Finish{}});
  // The loads are fetched once about 100 of them have run, and end last.
  const PerActivity critical =
      profile_of(program_of(stream, Bytes(1 << 16), extended())).layers.at(0).critical;
  EXPECT_THAT(critical[Activity::gemm], AllOf(testing::Ge(95 * 100), testing::Le(110 * 100)));
  EXPECT_EQ(critical[Activity::loads], 21 * (4000 + 2));
}

TEST(Profile, GivesNoLayerMoreStepsThanCyclesThoughReducesOverlap) {
  std::vector<Instruction> stream;
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    Reduce reduce =
        one_entry(random.pick({Reduce::Kind::matrix, Reduce::Kind::window, Reduce::Kind::product}));
    reduce.columns = random.pick({1, 2, 3, 40});
    reduce.dst_factors.inner = 1;
    reduce.dst = int64_t{i} % 8 * 40;
    stream.push_back({reduce});
  }
  stream.push_back({Finish{}});
  Program program = program_of(stream, {}, extended());
  for (int64_t index = 0; index < 200; ++index)
    program.layers.push_back({"", "", index, index + 1});
  for (const LayerProfile& layer : profile_of(program).layers) {
    const Work& done = layer.statistics.concurrent;
    EXPECT_EQ(done, layer.statistics.work);
    EXPECT_LE(done.gemm_steps + done.alu_steps, layer.period.cycles()) << layer.layer.begin;
    EXPECT_EQ(std::reduce(layer.critical.begin(), layer.critical.end()), layer.period.cycles());
  }
  EXPECT_EQ(
      trace_of(*make_backend("model", extended()), program).slices("compute", "instruction").size(),
      stream.size());
}

TEST(Profile, TheCriticalPathCoversEveryCycle) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    Program program = random_program(Config(), seed);
    program.layers = {{"a", "", 5, 20}, {"b", "", 20, 20}, {"c", "", 30, 60}};
    int64_t cycles = 0;
    for (const LayerProfile& layer : profile_of(program).layers) {
      EXPECT_EQ(std::reduce(layer.critical.begin(), layer.critical.end()), layer.period.cycles());
      cycles += layer.period.cycles();
    }
    EXPECT_EQ(cycles, make_backend("model")->run(program).statistics.cycles);
  }
}

}  // namespace
}  // namespace vtakit::test
