#include "hw/built_configs.hpp"
#include "support/random_programs.hpp"
#include "support/traces.hpp"
#include "vtakit/hw/cosim.hpp"

namespace vtakit::test {
namespace {

void expect_traces_agree(const Program& program) {
  const Trace model = trace_of(*make_backend("model", program.config), program);
  const Trace rtl = trace_of(*make_rtl_backend(program.config), program);
  for (const char* track : {"launches", "fetch", "load", "compute", "bus reads"}) {
    EXPECT_TRUE(rtl.tracks.at(track) == model.tracks.at(track)) << track;
  }
  // The model has a write's latency before its beats, and the RTL after them.
  EXPECT_TRUE(rtl.slices("store", "instruction") == model.slices("store", "instruction"));
  EXPECT_EQ(rtl.cycles("store", "wait for memory"), model.cycles("store", "wait for memory"));
  EXPECT_EQ(rtl.cycles("bus writes", "store"), model.cycles("bus writes", "store"));
  EXPECT_EQ(rtl.arrows, model.arrows);
}

using RtlTraces = OnEachConfig;

TEST_P(RtlTraces, AreTheModels) { expect_traces_agree(random_program(config(), 11)); }

TEST_P(RtlTraces, LogWhatTheModelDoesEvenUnderStalls) {
  const Program program = random_program(config(), 12, 40);
  const RtlOptions rough{.stall_seed = 1, .start_seed = 2};
  EXPECT_EQ(log_of(*make_rtl_backend(config(), rough), program),
            log_of(*make_backend("model", config()), program));
  EXPECT_FALSE(trace_of(*make_rtl_backend(config(), rough), program).arrows.empty());
}

INSTANTIATE_TEST_SUITE_P(, RtlTraces, testing::ValuesIn(built_configs()), config_name);

TEST(RtlTrace, ShowsAFullTokenQueueAsTheModelDoes) {
  expect_traces_agree(program_that_fills_a_token_queue());
}

TEST(RtlTrace, NeedsTheObservationPort) {
  const auto backend = make_rtl_backend({}, {.library = VTAKIT_UNOBSERVED_RTL});
  EXPECT_THAT(refusal([&] { log_of(*backend, program_of({{Finish{}}})); }),
              HasSubstr("observation port"));
}

TEST(Rtl, StartsFromSavedBuffersAndCountsNoCyclesForThat) {
  const Config config = built_vta_configs().back().config;
  const Program program = program_with_saved_buffers(config);
  const RunResult expected = make_backend("model", config)->run(program);
  EXPECT_TRUE(
      same(make_rtl_backend(config, {.start_seed = 3})->run(program).memory, expected.memory));
  Cosimulation cosimulation(config, {.start_seed = 3});
  cosimulation.run(program);
  EXPECT_EQ(cosimulation.rtl_cycles(), expected.statistics.cycles);
}

}  // namespace
}  // namespace vtakit::test
