// Tokens from launch to launch, and the trace of a deadlock, on every back end that runs here.

#include <sstream>

#include "support/fixtures.hpp"
#include "support/token_programs.hpp"
#include "support/traces.hpp"
#include "testbench.hpp"
#include "vtakit/hw/cosim.hpp"
#include "vtakit/sim/trace/trace_files.hpp"

namespace vtakit::test {
namespace {

constexpr TokenCounts in_each_queue(int64_t count) { return {{count, count, count, count}}; }

class OnEachBackend : public testing::TestWithParam<std::string> {
 protected:
  static std::unique_ptr<Backend> fresh() {
    if (GetParam() == "cosim") return std::make_unique<Cosimulation>();
    if (GetParam() == "rtl") return make_rtl_backend({}, {.start_seed = 1});
    return make_backend(GetParam());
  }

  /// What a tracer writes of a program that must deadlock.
  std::string record_of_deadlock(std::unique_ptr<Tracer> (*make)(std::ostream&),
                                 const Program& program) {
    std::ostringstream out;
    const auto tracer = make(out);
    backend_->add_tracer(*tracer);
    EXPECT_EQ(fault_of([&] { backend_->run(program); }).message,
              fault_of([&] { validate(program); }).message);
    tracer->close();
    return out.str();
  }

  std::unique_ptr<Backend> backend_ = fresh();
};

TEST_P(OnEachBackend, AProgramStartsWithTheTokensThatItStates) {
  for (const int count : {1, 3, token_queue_depth}) {
    Program taker = program_that_takes_tokens(count);
    taker.tokens = backend_->run(program_that_leaves_tokens(count)).tokens;
    EXPECT_EQ(taker.tokens, in_each_queue(count));
    const RunResult in_turn = backend_->run(taker);
    const RunResult alone = fresh()->run(taker);
    EXPECT_EQ(in_turn.tokens, in_each_queue(0));
    EXPECT_EQ(in_turn.statistics.cycles, alone.statistics.cycles);
    EXPECT_EQ(alone.statistics.work.instructions, 3 * count + 1);
  }
}

TEST_P(OnEachBackend, AProgramIsNotAffectedByTokensThatItDoesNotState) {
  const Program program = program_that_relies_on_empty_queues();
  const auto cycles = fresh()->run(program).statistics.cycles;
  for (const int count : {1, token_queue_depth}) {
    backend_->run(program_that_leaves_tokens(count));
    backend_->run(program_that_leaves_tokens(count));
    const RunResult result = backend_->run(program);
    EXPECT_EQ(result.memory[0], 1);
    EXPECT_EQ(result.memory[16], 2);
    EXPECT_EQ(result.statistics.cycles, cycles);
  }
  backend_->run(program_that_leaves_tokens());
  EXPECT_EQ(fault_of([&] { backend_->run(program_that_takes_tokens()); }).kind,
            FindingKind::deadlock);
}

TEST_P(OnEachBackend, BuffersAndTokensAreRestoredTogether) {
  Program program = program_with_saved_buffers(Config());
  const Bytes expected = make_backend("fast")->run(program).memory;
  backend_->run(program_that_leaves_tokens(2));
  program.tokens[TokenQueue::load_to_compute] = 5;
  const RunResult result = backend_->run(program);
  EXPECT_TRUE(same(result.memory, expected));
  EXPECT_EQ(result.tokens, program.tokens);
}

TEST_P(OnEachBackend, ARunThatIsStoppedLeavesNoTokens) {
  struct Stop : std::exception {};
  Program program = program_that_leaves_tokens(4);
  program.tokens = in_each_queue(2);
  int polls = 0;
  backend_->set_poll([&] {
    if (++polls == 9) throw Stop();
  });
  EXPECT_THROW(backend_->run(program), Stop);
  EXPECT_EQ(backend_->run(program_that_relies_on_empty_queues()).memory[16], 2);
}

TEST_P(OnEachBackend, TheLogOfADeadlockHasWhatRanAndWhoWaits) {
  EXPECT_THAT(record_of_deadlock(make_commit_log, program_that_deadlocks()),
              testing::MatchesRegex(
                  "0     0 load    [0-9a-f]{8} LOAD INP [^\n]*\n"
                  "0     1 compute [0-9a-f]{8} GEMM [^\n]*\n"
                  "0     2 compute deadlock LOAD UOP [^\n]*# waits for a token from store\n"
                  "0     3 store   deadlock STORE [^\n]*# waits for a token from compute\n"));
}

using OnEachTimedBackend = OnEachBackend;

TEST_P(OnEachTimedBackend, TheTraceOfADeadlockHasWhatRanAndWhoWaits) {
  const Trace trace =
      parse_trace(record_of_deadlock(make_perfetto_trace, program_that_deadlocks()));
  const Slice gemm = trace.slices("compute", "instruction").at(0);
  const Slice launch = trace.tracks.at("launches").at(0);
  EXPECT_EQ(launch.name, "launch 0 (deadlock)");
  EXPECT_EQ(gemm.end - gemm.begin, 106);
  EXPECT_EQ(trace.tracks.at("compute").back(),
            (Slice{"stall", "wait for ever for a token from store", gemm.end, launch.end, 2}));
  EXPECT_THAT(
      trace.tracks.at("store"),
      ElementsAre(Slice{"stall", "wait for ever for a token from compute", 0, launch.end, 3}));
}

TEST_P(OnEachTimedBackend, TheTraceOfADeadlockShowsFullQueues) {
  Program program = program_that_leaves_tokens(instruction_queue_depth + 9);
  program.tokens[TokenQueue::load_to_compute] = token_queue_depth;
  const Trace trace = parse_trace(record_of_deadlock(make_perfetto_trace, program));
  EXPECT_EQ(trace.tracks.at("load").back().name,
            "wait for ever for room in the token queue to compute");
  EXPECT_EQ(trace.tracks.at("fetch").back().name,
            "wait for ever for room in the instruction queue of load");
}

TEST_P(OnEachTimedBackend, ATokenOfAnEarlierLaunchHasNoArrow) {
  const Program program = assemble(R"(.tokens load_to_compute=1
      LOAD INP push_next
      GEMM reset uop_end=1 iter_in=50
      LOAD UOP pop_prev
      FINISH pop_prev)");
  EXPECT_THAT(trace_of(*backend_, program).arrows, ElementsAre(std::pair(0, 3)));
}

INSTANTIATE_TEST_SUITE_P(, OnEachBackend, testing::Values("fast", "model", "rtl", "cosim"),
                         [](const auto& each) { return each.param; });
INSTANTIATE_TEST_SUITE_P(, OnEachTimedBackend, testing::Values("model", "rtl", "cosim"),
                         [](const auto& each) { return each.param; });

TEST(CoreTokens, OutliveALaunchButNotAFaultOrAReset) {
  rtl::Testbench bench(Config(), {.stall_seed = 3, .start_seed = 3});
  const auto runs = [&](Program program) {
    try {
      bench.run(program, program.memory);
      return true;
    } catch (const Fault&) {
      return false;
    }
  };
  EXPECT_FALSE(runs(program_that_takes_tokens()));
  EXPECT_TRUE(runs(program_that_leaves_tokens(2)));
  EXPECT_TRUE(runs(assemble("FINISH")));
  EXPECT_TRUE(runs(program_that_leaves_tokens(1)));
  EXPECT_TRUE(runs(program_that_takes_tokens(3)));

  for (const char* pop :
       {"LOAD INP pop_next", "LOAD UOP pop_prev", "LOAD UOP pop_next", "STORE pop_prev"}) {
    const Program taker = assemble(std::string(pop) + "\nFINISH");
    EXPECT_FALSE(runs(taker)) << pop;
    EXPECT_TRUE(runs(program_that_leaves_tokens()));
    EXPECT_FALSE(runs(assemble("STORE sram_base=9999 x_size=1\nFINISH")));
    EXPECT_FALSE(runs(taker)) << pop;
    EXPECT_TRUE(runs(program_that_leaves_tokens()));
    bench.abandon();
    EXPECT_FALSE(runs(taker)) << pop;
  }
}

}  // namespace
}  // namespace vtakit::test
