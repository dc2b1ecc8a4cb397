// Each count is worked by hand from docs/model.md, for a 64-bit bus and a latency of 24.
//
// A transfer of B beats on a free bus takes 1 (request) + 2 (port registers) + 24 + B = 27 + B.
// So with n <= 16 instructions, number k enters its queue at 1 + (27 + 2n) + (k + 1) = 29 + 2n + k.

#include <cstring>

#include "model/core.hpp"
#include "support/fixtures.hpp"
#include "support/instructions.hpp"
#include "vtakit/sim/backend.hpp"

namespace vtakit::test {
namespace {

using enum MemoryType;
using model::RunCounters;

RunCounters timing_of(const Program& program, const Config::Settings& settings = {}) {
  const Statistics statistics =
      make_backend("model", Config().with(settings))->run(program).statistics;
  return {statistics.cycles.value(), statistics.modules.value()};
}

RunCounters timing_of(std::vector<Instruction> stream, const Config::Settings& settings = {}) {
  stream.push_back({Finish{}});
  return timing_of(program_of(stream), settings);
}

/// From its start to its end, for an instruction alone on the machine.
int64_t cycles_of(const Operation& operation, const Config::Settings& settings = {}) {
  const ModuleCycles cycles = timing_of({{operation}}, settings).modules[module_of(operation)];
  return cycles.busy + cycles.memory_wait - (module_of(operation) == Module::compute ? 2 : 0);
}

TEST(Timing, FinishAlone) {
  const RunCounters timing = timing_of(program_of({{Finish{}}}));
  EXPECT_EQ(timing.cycles, 31 + 2);
  EXPECT_EQ(timing.modules[Module::fetch],
            (ModuleCycles{.busy = 1 + 2 + 1, .memory_wait = 27, .idle = 2}));
  EXPECT_EQ(timing.modules[Module::compute], (ModuleCycles{.busy = 2, .idle = 31}));
  EXPECT_EQ(timing.modules[Module::store], (ModuleCycles{.idle = 33}));
}

TEST(Timing, FetchReadsSixteenInstructionsAtATime) {
  // 1 + (27 + 32) + 16 for the first batch, (27 + 2) + 1 for FINISH's, and 2 to run it.
  EXPECT_EQ(timing_of(std::vector(16, no_op(Module::load))).cycles, 76 + 30 + 2);
}

TEST(Timing, AFullQueueHoldsUpFetch) {
  // The GEMM starts at 61 and takes 10006. The next instruction then makes room for the 514th,
  // which is dispatched two cycles later; the STORE behind it follows, and takes 2 + 27 + 2000.
  std::vector<Instruction> stream{{Gemm{{.uop_end = 1, .iter_out = 1, .iter_in = 10'000}}}};
  repeat(stream, 513, no_op(Module::compute));
  stream.push_back({store_row(0, 0, 1000)});
  EXPECT_EQ(timing_of(stream).cycles, 10'067 + 2 + 1 + 2029);
}

TEST(Timing, GemmTakesACycleAStep) {
  EXPECT_EQ(cycles_of(Gemm{over_entries(100)}), 1 + 100 + 4 + 1);
  EXPECT_EQ(cycles_of(Gemm{{.uop_end = 5, .iter_out = 3, .iter_in = 7}, {}, true}),
            1 + 105 + 4 + 1);
  EXPECT_EQ(cycles_of(Gemm{over_entries(0)}), 2);
}

TEST(Timing, AluTakesASecondCycleForEachNewSource) {
  EXPECT_EQ(cycles_of(with_immediate(AluOp::mul, 3, 100)), 1 + 100 + 3 + 1);
  EXPECT_EQ(cycles_of(Alu{over_entries(100)}), 1 + 200 + 3 + 1);
  // The very first step also overwrites the source that the second one reads.
  EXPECT_EQ(
      cycles_of(Alu{{.uop_end = 1, .iter_out = 4, .iter_in = 25, .dst = {25, 1}, .src = {1, 0}}}),
      1 + 104 + 1 + 3 + 1);
}

TEST(Timing, AnAluStepWaitsACycleForTheResultOfTheStepBefore) {
  Alu on_one_entry = with_immediate(AluOp::mul, 3, 100);
  on_one_entry.dst = {0, 0};
  EXPECT_EQ(cycles_of(on_one_entry), 1 + 100 + 99 + 3 + 1);
  // Entries 0 1 2 | 2 3 4 | 4 5 6, and then 0 1 | 0 1 | 0 1, whose results are forwarded.
  Alu overlapping = on_one_entry;
  overlapping.iter_out = overlapping.iter_in = 3;
  overlapping.dst = {2, 1};
  EXPECT_EQ(cycles_of(overlapping), 1 + 9 + 2 + 3 + 1);
  overlapping.iter_in = 2;
  overlapping.dst = {0, 1};
  EXPECT_EQ(cycles_of(overlapping), 1 + 6 + 3 + 1);
  // Row r has the entries 0 to 4 and the source r, which all rows but the last overwrite before
  // their last step.
  EXPECT_EQ(
      cycles_of(Alu{{.uop_end = 1, .iter_out = 5, .iter_in = 5, .dst = {0, 1}, .src = {1, 0}}}),
      1 + 25 + 5 + 4 + 3 + 1);
}

TEST(Timing, AluSourcesAreFollowedAcrossUopsAndIterations) {
  // Sources 0 0 1 | 1 1 2 || 2 2 3 | 3 3 4: twelve steps, and five entries to read.
  Program program = program_of({{load_row(uop, 0, 0, 3)},
                                {Alu{{.uop_end = 3, .iter_out = 2, .iter_in = 2, .src = {2, 1}}}},
                                {Finish{}}});
  const std::array uops{encode(Uop{.dst = 10}, Config()), encode(Uop{.dst = 11}, Config()),
                        encode(Uop{.dst = 12, .src = 1}, Config())};
  std::memcpy(program.memory.data(), uops.data(), sizeof uops);
  EXPECT_EQ(timing_of(program).cycles, 35 + (2 + 27 + 2) + (1 + 12 + 5 + 3 + 1) + 2);
}

TEST(Timing, TransfersRunAtTheBusesRate) {
  EXPECT_EQ(cycles_of(load_row(inp, 0, 0, 1)), 2 + 27 + 2);
  EXPECT_EQ(cycles_of(load_row(wgt, 0, 0, 100)), 2 + 27 + 3200);
  EXPECT_EQ(cycles_of(load_row(wgt, 0, 0, 100), {"LOG_BUS_WIDTH=7", "DRAM_LATENCY=100"}),
            2 + 103 + 1600);
  EXPECT_EQ(cycles_of(load_row(acc_8bit, 0, 0, 10)), 2 + 27 + 20);
  EXPECT_EQ(cycles_of(store_row(0, 0, 1000)), 2 + 27 + 2000);
  // Two uops at an odd index straddle two beats.
  EXPECT_EQ(cycles_of(load_row(uop, 0, 2, 2)), 2 + 27 + 1);
  EXPECT_EQ(cycles_of(load_row(uop, 0, 1, 2)), 2 + 27 + 2);
}

TEST(Timing, TheOverheadsThatTheCompilerCountsAreTheModels) {
  const Config::Settings slow{"DRAM_LATENCY=70"};
  const Timing timing = Config().with(slow).timing();
  EXPECT_EQ(cycles_of(Gemm{over_entries(9)}, slow), 9 + timing.gemm_overhead());
  EXPECT_EQ(cycles_of(with_immediate(AluOp::add, 1, 9), slow), 9 + timing.alu_overhead());
  EXPECT_EQ(cycles_of(load_row(inp, 0, 0, 9), slow), 18 + timing.transfer_overhead());
  EXPECT_EQ(cycles_of(store_row(0, 0, 9), slow), 18 + timing.transfer_overhead());
}

TEST(Timing, EachPadTakesACycle) {
  EXPECT_EQ(cycles_of(Load{{inp, 0, 0, 2, 3, 3, 1, 1, 1, 1}}), 2 + (4 * 5 - 6) + 27 + 12);
  EXPECT_EQ(cycles_of(Load{{.type = inp, .x_size = 3, .pad_top = 2}}), 2 + 6);
}

TEST(Timing, OnlySixteenBurstsAreInFlight) {
  // The 17th row is requested when the first has arrived, 102 + 2 cycles after its request.
  const Load rows{{inp, 0, 0, 17, 1, 4}};
  EXPECT_EQ(cycles_of(rows, {"DRAM_LATENCY=100"}), 2 + 1 + 2 * (102 + 2));
  // Likewise for one row of 17 beats in bursts of one.
  EXPECT_EQ(cycles_of(load_row(uop, 0, 0, 34), {"MAX_BURST=1"}), 2 + 1 + 2 * (26 + 1));
}

TEST(Timing, ABurstEndsAt4KiB) {
  // Sixteen rows fill the window, unless one crosses the boundary and counts twice.
  const auto rows_from = [](int64_t element) {
    return cycles_of(Load{{inp, 0, element, 16, 2, 2}}, {"DRAM_LATENCY=100"});
  };
  EXPECT_EQ(rows_from(254), 2 + 103 + 64);
  EXPECT_EQ(rows_from(255), 2 + 1 + (102 + 2) + (102 + 4));
}

TEST(Timing, ReadsContendForTheBusAndWritesHaveTheirOwn) {
  const Instruction weights{load_row(wgt, 0, 0, 8)};
  // The weights' 256 beats end at 35 + 1 + 27 + 256. The 8 of ACC follow, and then FINISH.
  const RunCounters contended = timing_of({weights, {load_row(acc, 0, 0, 1)}});
  EXPECT_EQ(contended.cycles, 319 + 8 + 1 + 2);
  EXPECT_EQ(contended.modules[Module::compute],
            (ModuleCycles{.busy = 2 + 8 + 2, .memory_wait = 319 - 37, .idle = 36}));
  EXPECT_EQ(timing_of({weights, {store_row(0, 1000, 4)}}).cycles, 319 + 1);
}

TEST(Timing, ACapStretchesATransfer) {
  // 400 MB/s are half a beat a cycle, whatever the bus could carry.
  EXPECT_EQ(cycles_of(load_row(wgt, 0, 0, 100), {"DRAM_MBPS=400"}), 2 + 27 + 6400);
  EXPECT_EQ(cycles_of(load_row(wgt, 0, 0, 100), {"DRAM_MBPS=400", "LOG_BUS_WIDTH=8"}),
            2 + 27 + 6400);
  EXPECT_EQ(cycles_of(store_row(0, 0, 1000), {"DRAM_MBPS=400"}), 2 + 27 + 4000);
  EXPECT_EQ(cycles_of(load_row(wgt, 0, 0, 100), {"DRAM_MBPS=800"}), 2 + 27 + 3200);
}

TEST(Timing, ShortRowsCostMoreThanTheirBytes) {
  const Config::Settings settings{"DRAM_BURST_NS=100"};
  EXPECT_EQ(cycles_of(Load{{inp, 0, 0, 50, 1, 2}}, settings), 2 + 27 + 50 * 10);
  EXPECT_EQ(cycles_of(load_row(inp, 0, 0, 50), settings), 2 + 27 + 100);
}

TEST(Timing, ReadsAndWritesShareTheCap) {
  // Each alone could have the bus's rate. The LOAD asks at 37, and memory is busy from then on.
  const std::vector<Instruction> both_ways{{load_row(wgt, 0, 0, 100)}, {store_row(0, 2000, 1000)}};
  EXPECT_EQ(timing_of(both_ways).cycles, 37 + 26 + 3200 + 1);
  EXPECT_EQ(timing_of(both_ways, {"DRAM_MBPS=800"}).cycles, 37 + 26 + 3200 + 2000 + 1);
}

TEST(Timing, SecondsCountTheLaunchesToo) {
  EXPECT_DOUBLE_EQ(latency_seconds(500, 3, Config()), 5e-6);
  EXPECT_DOUBLE_EQ(latency_seconds(500, 3, Config().with({"CLOCK_MHZ=250", "LAUNCH_US=10"})),
                   32e-6);
}

TEST(Timing, TokensChainTheModules) {
  const RunCounters timing = timing_of({{load_row(inp, 0, 0, 10), push_next},
                                        {Gemm{over_entries(10)}, both(pop_prev, push_next)},
                                        {store_row(0, 100, 10), pop_prev}});
  // The LOAD starts at 37 and takes 49, the GEMM 16 and the STORE 49.
  EXPECT_EQ(timing.cycles, 37 + 49 + 16 + 49);
  EXPECT_EQ(timing.modules[Module::load], (ModuleCycles{22, 0, 27, 37 + 65}));
  EXPECT_EQ(timing.modules[Module::compute], (ModuleCycles{16 + 2, 86 - 38, 0, 38 + 47}));
  EXPECT_EQ(timing.modules[Module::store], (ModuleCycles{22, 102 - 39, 27, 39}));
}

TEST(Timing, LayersCountFromThePreviousOnesEnd) {
  Program program = program_of({{Gemm{over_entries(10)}}, {Gemm{over_entries(20)}}, {Finish{}}});
  program.layers = {{"a", "", 0, 1}, {"b", "", 1, 3}};
  const Statistics statistics = make_backend("model")->run(program).statistics;
  EXPECT_EQ(statistics.layers.at(0).cycles, 35 + 16);
  EXPECT_EQ(statistics.layers.at(1).cycles, 26 + 2);
  EXPECT_EQ(statistics.layers.at(1).work.gemm_steps, 20);
}

TEST(Timing, TheClockRateChangesNoCount) {
  EXPECT_EQ(cycles_of(load_row(inp, 0, 0, 1), {"CLOCK_MHZ=333.3", "DRAM_LATENCY=99999"}),
            2 + 100002 + 2);
}

}  // namespace
}  // namespace vtakit::test
