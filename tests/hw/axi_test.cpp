// The testbench's own checks, against a master that is played by hand.

#include "support/fixtures.hpp"
#include "testbench.hpp"

namespace vtakit::test {
namespace {

using namespace rtl;

constexpr AddressChannel burst_at(uint32_t address, uint8_t beats) {
  return {true, 0, static_cast<uint8_t>(beats - 1), 3, 1, address};
}
constexpr WriteChannel beat(bool last, uint64_t strobe = 0xff) {
  return {true, last, strobe, {1, 2, 3, 4, 5, 6, 7, 8}};
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const RtlError& error) {
    return error.what();
  }
  return "";
}

/// With nothing ever ready.
std::string checked(const std::vector<Outputs>& cycles, const Inputs& in = {}) {
  AxiChecker checker(Config().with({"MAX_BURST=16"}));
  return error_of([&] {
    for (int64_t cycle = 0; const Outputs& out : cycles) checker.check(in, out, cycle++);
  });
}

TEST(AxiChecker, HoldsBurstsToTheRules) {
  EXPECT_EQ(checked({{.ar = burst_at(4096 - 128, 16)}}), "");
  EXPECT_THAT(checked({{.ar = burst_at(4096 - 120, 16)}}), HasSubstr("crosses a 4 KiB boundary"));
  EXPECT_THAT(checked({{.aw = burst_at(0, 17)}}), HasSubstr("on AW that is longer than MAX_BURST"));
  EXPECT_THAT(checked({{.ar = {.valid = true, .size = 4, .burst = 1}}}),
              HasSubstr("wider than the bus"));
  EXPECT_THAT(checked({{.ar = {.valid = true, .burst = 2}}}), HasSubstr("not INCR"));
}

TEST(AxiChecker, WantsAnOfferKeptUntilItIsTaken) {
  EXPECT_EQ(checked({{.ar = burst_at(0, 1)}, {}}),
            "the RTL withdrew AR before it was taken at cycle 1");
  EXPECT_THAT(checked({{.aw = burst_at(0, 1)}, {.aw = burst_at(8, 1)}}), HasSubstr("changed AW"));
  EXPECT_THAT(checked({{.w = beat(false)}, {.w = beat(true)}}), HasSubstr("changed W"));
  EXPECT_EQ(checked({{.ar = burst_at(0, 1)}, {}}, {.ar_ready = true}), "");
  EXPECT_THAT(checked({{.w = beat(true)}}, {.reset = true}), HasSubstr("during reset"));
  EXPECT_THAT(checked({{.host = {.b_valid = true}}}), HasSubstr("before it had taken a request"));
  EXPECT_THAT(checked({{.host = {.ar_ready = true}}, {.host = {.r_valid = true}}, {}},
                      {.host = {.ar_valid = true}}),
              HasSubstr("changed a response"));
}

class Memory : public testing::Test {
 protected:
  void SetUp() override { memory_.attach(bytes_, {}, {}); }

  /// Returns the slave's pins in that cycle.
  Inputs cycle(Outputs out = {}) {
    out.r_ready = out.b_ready = true;
    memory_.drive(in_, cycle_);
    const Inputs driven = in_;
    memory_.sample(in_, out, cycle_++);
    return driven;
  }

  Bytes bytes_ = Bytes(32, 9);
  AxiMemory memory_{Config().with({"DRAM_LATENCY=2"}), std::nullopt};
  Inputs in_;
  int64_t cycle_ = 0;
};

TEST_F(Memory, AnswersAReadAfterTheLatency) {
  cycle({.ar = burst_at(24, 2)});
  EXPECT_FALSE(cycle().r.valid);
  const ResponseChannel first = cycle().r;
  EXPECT_TRUE(first.valid && !first.last && first.response == 0 && first.data[7] == 9);
  const ResponseChannel beyond = cycle().r;
  EXPECT_TRUE(beyond.valid && beyond.last && beyond.response == 3);
  EXPECT_TRUE(memory_.idle());
}

TEST_F(Memory, WritesTheStrobedBytesOnlyWithItsResponse) {
  cycle({.w = beat(true, 0x06)});
  cycle({.aw = burst_at(8, 1)});
  EXPECT_FALSE(cycle().b.valid);
  EXPECT_EQ(bytes_[9], 9);
  EXPECT_TRUE(cycle().b.valid);
  EXPECT_THAT(std::vector(&bytes_[8], &bytes_[12]), ElementsAre(9, 2, 3, 9));
}

TEST_F(Memory, TiesDataToItsAddress) {
  const auto writing = [&](const AddressChannel& aw, const WriteChannel& w) {
    SetUp();
    return error_of([&] { cycle({.aw = aw, .w = w}); });
  };
  EXPECT_THAT(writing(burst_at(0, 2), beat(true)), HasSubstr("WLAST before the end"));
  EXPECT_THAT(writing(burst_at(0, 1), beat(false)), HasSubstr("without WLAST"));
  EXPECT_THAT(writing(burst_at(2, 1), beat(true, 0xfe)), HasSubstr("WSTRB"));
  EXPECT_EQ(writing(burst_at(2, 1), beat(true, 0xfc)), "");
}

TEST(WidestMemory, ChecksAndWritesEveryLane) {
  Bytes bytes(64);
  const auto writing = [&](uint32_t address, uint8_t size, uint64_t strobe) {
    AxiMemory memory(Config().with({"LOG_BUS_WIDTH=9"}), std::nullopt);
    memory.attach(bytes, {}, {});
    Outputs out{.aw = {true, 0, 0, size, 1, address}, .w = {true, true, strobe}, .b_ready = true};
    out.w.data.fill(7);
    return error_of([&] {
      Inputs in;
      for (int64_t cycle = 0; cycle == 0 || !memory.idle(); ++cycle) {
        memory.drive(in, cycle);
        memory.sample(in, out, cycle);
        out.aw.valid = out.w.valid = false;
      }
    });
  };
  constexpr uint64_t last_lane = uint64_t{1} << 63;
  EXPECT_THAT(writing(0, 5, last_lane), HasSubstr("WSTRB"));
  EXPECT_THAT(writing(41, 6, uint64_t{1} << 40), HasSubstr("WSTRB"));
  EXPECT_EQ(writing(0, 6, last_lane | 1), "");
  Bytes expected(64);
  expected.front() = expected.back() = 7;
  EXPECT_EQ(bytes, expected);
}

TEST(StalledMemory, IsNeverReadyBeforeValid) {
  AxiMemory memory(Config(), 1);
  Inputs in;
  for (int64_t cycle = 0; cycle < 1000; ++cycle) {
    memory.drive(in, cycle);
    ASSERT_FALSE(in.ar_ready || in.aw_ready || in.w_ready);
    memory.sample(in, {}, cycle);
  }
}

TEST(Watchdog, BitesOnSilenceAndOnEndlessActivity) {
  const auto watching = [](bool alive) {
    Watchdog watchdog(program_of({{Finish{}}}), Config(), true, 0);
    return error_of([&] {
      for (int64_t cycle = 0; cycle < 1'000'000; ++cycle) {
        watchdog.check(alive || cycle == 5, cycle);
      }
    });
  };
  EXPECT_EQ(watching(false), "the RTL hung after its last sign of life at cycle 5");
  EXPECT_THAT(watching(true), HasSubstr("still running"));
}

}  // namespace
}  // namespace vtakit::test
