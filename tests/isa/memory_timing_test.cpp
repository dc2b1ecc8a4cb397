#include "vtakit/isa/memory_timing.hpp"

#include "support/fixtures.hpp"

namespace vtakit::test {
namespace {

MemoryTiming memory_with(const Config::Settings& settings) {
  return MemoryTiming(Config().with(settings).timing());
}

TEST(MemoryTiming, NothingWaitsByDefault) {
  MemoryTiming memory = memory_with({});
  for (int burst = 0; burst < 3; ++burst) EXPECT_EQ(memory.request(5, 256), 0);
}

TEST(MemoryTiming, ServesBurstsInTurn) {
  // The header's example: 8 bytes at 320 MB/s take 25 ns.
  MemoryTiming memory = memory_with({"DRAM_MBPS=320", "DRAM_BURST_NS=80"});
  EXPECT_EQ(memory.request(100, 2), 6);
  EXPECT_EQ(memory.request(100, 5), 16);
  EXPECT_EQ(memory.request(101, 4), 26);
  // Time in which it was free is not saved up.
  EXPECT_EQ(memory.request(1000, 4), 6);
  memory.restart();
  EXPECT_EQ(memory.request(0, 4), 6);
}

TEST(MemoryTiming, ABurstDoesNotStartBeforeItsTurn) {
  MemoryTiming memory = memory_with({"DRAM_MBPS=1600"});
  EXPECT_EQ(memory.request(0, 100), 0);
  EXPECT_EQ(memory.request(1, 100), 50 - 1);
}

TEST(MemoryTiming, KeepsFractionsOfACycle) {
  // 8/3 cycles a beat, which would be 3 if each were rounded.
  MemoryTiming memory = memory_with({"DRAM_MBPS=300"});
  for (int burst = 0; burst < 299; ++burst) memory.request(0, 1);
  EXPECT_NEAR(static_cast<double>(memory.request(0, 1)), 800 - 1, 1);
}

TEST(MemoryKeys, TheLatencyInNanosecondsFollowsTheClock) {
  const Config slow = Config().with({"DRAM_LATENCY_NS=300"});
  EXPECT_EQ(slow.dram_latency(), 30);
  EXPECT_EQ(slow.with({"CLOCK_MHZ=333"}).dram_latency(), 100);
  EXPECT_EQ(slow.with({"DRAM_LATENCY_NS=0.01"}).dram_latency(), 1);
  EXPECT_THAT(slow.settings(), ElementsAre("DRAM_LATENCY_NS=300.0"));
}

TEST(MemoryKeys, TheLatencyThatIsSetLastCounts) {
  const auto at_200_mhz = [](const Config::Settings& settings) {
    return Config().with(settings).with({"CLOCK_MHZ=200"}).dram_latency();
  };
  EXPECT_EQ(at_200_mhz({"DRAM_LATENCY=7", "DRAM_LATENCY_NS=300"}), 60);
  EXPECT_EQ(at_200_mhz({"DRAM_LATENCY_NS=300", "DRAM_LATENCY=7"}), 7);
  EXPECT_EQ(at_200_mhz({"DRAM_LATENCY=7", "DRAM_LATENCY_NS=0"}), 7);
  EXPECT_EQ(Config::parse(R"({"DRAM_LATENCY": 30, "DRAM_LATENCY_NS": 300})").dram_latency(), 30);
  EXPECT_THAT(refusal([] { Config::parse(R"({"DRAM_LATENCY": 7, "DRAM_LATENCY_NS": 300})"); }),
              HasSubstr("30 cycles at 100 MHz, but DRAM_LATENCY is 7"));
}

TEST(MemoryKeys, AreRefusedOutsideTheirRanges) {
  const auto refusal_of = [](const Config::Settings& settings) {
    return refusal([&] { Config().with(settings); });
  };
  EXPECT_THAT(refusal_of({"DRAM_MBPS=0.5"}), HasSubstr("at least 1, or 0 for no cap"));
  EXPECT_THAT(refusal_of({"DRAM_MBPS=-1"}), HasSubstr("DRAM_MBPS is -1"));
  EXPECT_THAT(refusal_of({"DRAM_BURST_NS=fast"}), HasSubstr("DRAM_BURST_NS is \"fast\""));
  EXPECT_THAT(refusal_of({"LAUNCH_US=1e9"}), HasSubstr("LAUNCH_US is"));
  EXPECT_THAT(refusal_of({"DRAM_LATENCY_NS=1000000", "CLOCK_MHZ=200"}),
              HasSubstr("at most 100000"));
}

TEST(MemoryKeys, ABoardImpliesThemAndAFileHasOnlyWhatDiffers) {
  const Config board = Config().with({"TARGET=pynq"});
  EXPECT_FALSE(MemoryTiming(board.timing()).is_ideal());
  EXPECT_THAT(board.settings(), ElementsAre("TARGET=pynq"));
  const Config lifted = Config::parse(board.with({"DRAM_MBPS=0", "DRAM_BURST_NS=0"}).to_json());
  EXPECT_TRUE(MemoryTiming(lifted.timing()).is_ideal());
}

}  // namespace
}  // namespace vtakit::test
