#include "support/fixtures.hpp"

namespace vtakit::test {
namespace {

std::string refused(const Config::Settings& settings) {
  return refusal([&] { Config().with(settings); });
}
std::string refused_text(std::string_view json) {
  return refusal([&] { Config::parse(json); });
}

TEST(Config, DefaultIsVtasDefault) {
  const Config config;
  EXPECT_EQ(config.depth(MemoryType::uop), 8192);
  EXPECT_EQ(config.depth(MemoryType::wgt), 1024);
  EXPECT_EQ(config.depth(MemoryType::inp), 2048);
  EXPECT_EQ(config.depth(MemoryType::out), 2048);
  EXPECT_EQ(config.element_bytes(MemoryType::wgt), 256);
  EXPECT_EQ(config.element_bytes(MemoryType::acc), 64);
  EXPECT_EQ(config.element_bytes(MemoryType::acc_8bit), 16);
  EXPECT_EQ(config.dram_latency(), 24);
}

TEST(Config, TimingDefaultsFollowTheTarget) {
  const Config ultra = Config::parse(R"({"TARGET": "zcu104", "HW_VER": "0.0.1"})");
  EXPECT_EQ(ultra.bus_bytes(), 16);
  EXPECT_EQ(ultra.clock_mhz(), 333);
  EXPECT_EQ(ultra.with({"TARGET=pynq"}).bus_bytes(), 8);
  EXPECT_EQ(ultra.with({"CLOCK_MHZ=142.5"}).with({"TARGET=pynq"}).clock_mhz(), 142.5);
  EXPECT_EQ(Config().with({"TARGET=de10nano"}).max_burst(), 16);
}

TEST(Config, WarnsOfTheOldLayoutUnlessItIsTheStaleSample) {
  EXPECT_THAT(Config::parse(R"({"TARGET": "pynq", "HW_VER": "0.0.1"})").warning(),
              testing::Optional(HasSubstr("narrower memory_type and alu_opcode")));
  EXPECT_FALSE(Config::parse(R"({"TARGET": "zcu104", "HW_VER": "0.0.1"})").warning());
  EXPECT_FALSE(Config().warning());
}

TEST(Config, SurvivesWritingAndReading) {
  for (const auto& [name, config] : all_configs()) {
    const Config read = Config::parse(config.with({"DRAM_LATENCY=7"}).to_json());
    EXPECT_EQ(read.geometry(), config.geometry()) << name;
    EXPECT_EQ(read.dram_latency(), 7);
  }
}

TEST(Config, ReadsFilesAsPeopleSaveThem) {
  EXPECT_EQ(Config::parse("\xEF\xBB\xBF{\r\n  // wider\r\n  \"LOG_BLOCK\": 5.0\r\n}\r\n").block(),
            32);
}

TEST(Config, SettingsCanMendAFile) {
  EXPECT_EQ(Config::parse(R"({"LOG_BLOCK": 3})", {"LOG_BLOCK=5"}).block(), 32);
}

TEST(Config, NamesTheFieldThatOverflows) {
  EXPECT_THAT(refused({"LOG_BLOCK=3"}), HasSubstr("uop field wgt overflows"));
  EXPECT_THAT(refused({"LOG_WGT_BUFF_SIZE=19"}), HasSubstr("uop field wgt overflows"));
  EXPECT_EQ(
      refused({"LOG_INP_BUFF_SIZE=16"}),
      "impossible config: the uop field src overflows: the word would have 33 bits, not 32. "
      "LOG_INP_BUFF_SIZE gives 4096 entries, against 2048 by default; lower that, or the size "
      "of another buffer. With ISA=vtax, each buffer may have up to 65536 entries");
  EXPECT_THAT(refused({"LOG_ACC_BUFF_SIZE=18"}), HasSubstr("uop field dst overflows"));
  EXPECT_THAT(refused({"LOG_UOP_BUFF_SIZE=16"}), HasSubstr("GEMM field uop_bgn overflows"));
  EXPECT_THAT(refused({"LOG_ACC_BUFF_SIZE=18", "LOG_WGT_BUFF_SIZE=16"}),
              HasSubstr("ALU field dst_factor_out overflows"));
  EXPECT_THAT(refused({"LOG_INP_BUFF_SIZE=21"}), HasSubstr("sram_base overflows"));
  EXPECT_THAT(refused({"LOG_BLOCK=7"}), HasSubstr("WGT element over 4096 bytes"));
  EXPECT_THAT(refused({"LOG_ACC_BUFF_SIZE=7"}), HasSubstr("LOG_ACC_BUFF_SIZE must be at least 8"));
}

TEST(Config, NamesWhatIsWrongWithAKey) {
  EXPECT_THAT(refused({"LOG_BLOK=4"}), HasSubstr("unknown config key \"LOG_BLOK\""));
  EXPECT_THAT(refused({"LOG_BLOCK"}), HasSubstr("not KEY=VALUE"));
  EXPECT_THAT(refused({"LOG_BLOCK=4.5"}),
              HasSubstr("LOG_BLOCK is 4.5, but must be a whole number"));
  EXPECT_THAT(refused({"LOG_BLOCK=four"}), HasSubstr("LOG_BLOCK is \"four\""));
  EXPECT_THAT(refused({"LOG_INP_WIDTH=2"}), HasSubstr("LOG_INP_WIDTH is 2, but must be 3"));
  EXPECT_THAT(refused({"DRAM_LATENCY=-1"}), HasSubstr("DRAM_LATENCY is -1"));
  EXPECT_THAT(refused({"TARGET=zynq"}), HasSubstr("one of sim, tsim, pynq"));
  EXPECT_THAT(refused_text(R"({"LOG_BLOCK": 4, "LOG_BLOCK": 5})"),
              HasSubstr("LOG_BLOCK is given twice"));
}

TEST(Config, RefusesWhatIsNoJsonObject) {
  EXPECT_THAT(refused_text("{\"LOG_BLOCK\": 4,\n"),
              AllOf(HasSubstr("not JSON"), HasSubstr("line 2")));
  EXPECT_THAT(refused_text("[4]"), HasSubstr("expected a JSON object"));
  EXPECT_THAT(refused_text(std::string(100'000, '[')), HasSubstr("nested too deeply"));
}

}  // namespace
}  // namespace vtakit::test
