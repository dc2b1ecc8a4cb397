#include "testbench.hpp"

#include "support/fixtures.hpp"
#include "support/random_programs.hpp"
#include "support/stream_order.hpp"

namespace vtakit::test {
namespace {

/// What comes of a run of toy_core.v in one of its modes.
std::string outcome(int mode) {
  rtl::Testbench bench(Config(), {.library = VTAKIT_TOY_RTL});
  Program program = program_of(std::vector<Instruction>(mode));
  try {
    return std::to_string(bench.run(program, program.memory)) + " cycles";
  } catch (const RtlError& error) {
    return error.what();
  }
}

TEST(Testbench, RunsAUsersCoreInPlainVerilog) { EXPECT_EQ(outcome(1), "500 cycles"); }

TEST(Testbench, ReportsEachWayOfMisbehaving) {
  EXPECT_THAT(outcome(2), HasSubstr("hung"));
  EXPECT_THAT(outcome(3), HasSubstr("counted 250 cycles in register 0x04"));
  EXPECT_THAT(outcome(4), HasSubstr("interrupt before it was done"));
  EXPECT_THAT(outcome(5), HasSubstr("bursts still in flight"));
  EXPECT_THAT(outcome(6), HasSubstr("kept its interrupt up"));
  EXPECT_THAT(outcome(7), HasSubstr("stopped"));
  EXPECT_THAT(outcome(8), HasSubstr("stopped"));
  EXPECT_THAT(outcome(9), HasSubstr("0x28 must read 0"));
  EXPECT_THAT(outcome(10), HasSubstr("did not answer a register access"));
}

TEST(Testbench, ResetsACoreThatWasLeftInMidRun) {
  rtl::Testbench bench(Config(), {.stall_seed = 4, .start_seed = 4});
  const Program program = random_program(Config(), 4);
  const Bytes expected = run_in_stream_order(program);
  for (int writes = 1; writes < 3000; writes = 2 * writes + 1) {
    int left = writes;
    const rtl::Probes interrupt{
        .on_buffer_write = [&](MemoryType, int64_t, const uint8_t*, int64_t cycle) {
          if (--left == 0) throw RtlError("was interrupted", cycle);
        }};
    Bytes memory = program.memory;
    EXPECT_THROW(bench.run(program, memory, interrupt), RtlError);
    memory = program.memory;
    bench.run(program, memory);
    ASSERT_TRUE(same(memory, expected)) << writes;
  }
}

}  // namespace
}  // namespace vtakit::test
