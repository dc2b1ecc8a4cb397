#include <nlohmann/json.hpp>

#include "apps/command.hpp"
#include "support/instructions.hpp"

namespace vtakit::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;

const std::string unobserved = "rtl:" VTAKIT_UNOBSERVED_RTL;

class RtlCli : public Cli {
 protected:
  /// Adds to an entry that nothing has written, and stores it: right only from a start of zeros.
  fs::path careless_program() const {
    Program program = program_of({{load_row(MemoryType::uop, 0, 0, 1)},
                                  {with_immediate(AluOp::add, 5), push_next},
                                  {store_row(0, 1, 1), pop_prev},
                                  {Finish{}}},
                                 Bytes(32));
    program.layers = {{"careless", "ADD", 0, 4}};
    return save(program);
  }
};

TEST_F(RtlCli, RunsAModel) {
  EXPECT_THAT(vtakit({"run", model, "-i", sample, "--backend", "rtl", "--stalls", "1",
                      "--random-start", "2"})
                  .out,
              HasSubstr("top index 7"));
}

TEST_F(RtlCli, CosimPrintsBothCountsAndTheError) {
  const Outcome outcome = vtakit({"cosim", model, "-i", sample, "--stalls", "1", "--json", json_});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, ContainsRegex("agree on what every instruction wrote.*model [0-9,]+ "
                                         "cycles, RTL [0-9,]+ cycles, with stalls"));
  const json figures = file_json(json_);
  EXPECT_EQ(figures["model_cycles"], figures["cycles"]);
  EXPECT_GT(figures["rtl_cycles"], figures["model_cycles"]);
  EXPECT_THAT(vtakit({"cosim", careless_program(), "--no-check", "--backend", unobserved}).out,
              ContainsRegex("agree on every STORE.* error [-+]0\\.[0-9]+%"));
}

TEST_F(RtlCli, CosimLocatesAMismatch) {
  const Outcome outcome =
      vtakit({"cosim", careless_program(), "--no-check", "--random-start", "1", "--json", json_});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              ContainsRegex("MISMATCH at instruction 1 of launch 0, layer \"careless\", cycle "
                            "[0-9]+.*ALU.*ACC entry 0, lane 0: RTL -?[0-9]+, model 5"));
  EXPECT_EQ(file_json(json_)["mismatch"]["buffer"], "ACC");
  EXPECT_EQ(file_json(json_)["mismatch"]["model"], 5);

  EXPECT_EQ(vtakit({"cosim", careless_program(), "--no-check", "--random-start", "1", "--backend",
                    unobserved, "--json", json_})
                .status,
            1);
  EXPECT_EQ(file_json(json_)["mismatch"]["instruction"], 2);
  EXPECT_EQ(file_json(json_)["mismatch"]["address"], 16);
}

TEST_F(RtlCli, CosimReportsAFaultyProgram) {
  const Outcome outcome = vtakit({"cosim", save(program_of({{Finish{}, pop_prev}}))});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("deadlock"));
}

TEST_F(RtlCli, WritesWavesWholeOrForAWindow) {
  // An FST file's header has its first and last time, big-endian, after nine bytes.
  const auto times = [&](std::vector<std::string> more) {
    more.insert(more.begin(), {"exec", careless_program(), "--no-check", "--backend", "rtl",
                               "--waves", dir_ / "run.fst"});
    EXPECT_EQ(vtakit(more).status, 0);
    const Bytes file = file_bytes(dir_ / "run.fst");
    std::array<int64_t, 2> span{};
    for (std::size_t i = 0; i < 16; ++i) span.at(i / 8) = span.at(i / 8) << 8 | file.at(9 + i);
    return span;
  };
  EXPECT_THAT(times({}), ElementsAre(testing::Le(5), testing::Gt(1300)));
  EXPECT_THAT(times({"--wave-cycles", "40:60"}), ElementsAre(405, 610));
}

TEST_F(RtlCli, SaysHowToBuildWhatIsMissing) {
  const std::string program = careless_program();
  EXPECT_THAT(refused({"cosim", program, "--set", "MAX_BURST=77", "--set", "DRAM_LATENCY=9"}),
              HasSubstr("Run: vtakit build-rtl --set MAX_BURST=77\n"));
  EXPECT_THAT(refused({"cosim", program, "--set", "MAX_BURST=77", "--backend", unobserved}),
              HasSubstr("the config has MAX_BURST=77, but"));
  EXPECT_THAT(refused({"cosim", program, "--set", "LOG_BUS_WIDTH=10"}), HasSubstr("from 5 to 9"));
  EXPECT_THAT(refused({"cosim", program, "--backend", "rtl:" VTAKIT_MOCK_DRIVER}),
              HasSubstr("was not made by"));
  EXPECT_THAT(refused({"cosim", program, "--backend", "rtl:none.so"}),
              HasSubstr("cannot load the RTL"));
  EXPECT_THAT(refused({"cosim", program, "--backend", "fast"}),
              HasSubstr("cosim takes --backend rtl"));
  EXPECT_THAT(refused({"cosim", program, "-i", sample}), HasSubstr("-i is for a model file"));
  EXPECT_THAT(refused({"cosim", model}), HasSubstr("-i gives 0 arrays"));
  EXPECT_THAT(refused({"exec", program, "--stalls", "1"}), HasSubstr("need --backend rtl"));
  EXPECT_THAT(refused({"cosim", program, "--waves", dir_ / "w.fst", "--wave-cycles", "9:3"}),
              HasSubstr("FIRST <= LAST"));
}

}  // namespace
}  // namespace vtakit::test
