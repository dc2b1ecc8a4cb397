#include <sstream>

#include <nlohmann/json.hpp>

#include "apps/command.hpp"

namespace vtakit::test {
namespace {

using Compile = Cli;

std::vector<std::string> stages_in(const std::string& text) {
  std::vector<std::string> headings;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("== ")) headings.push_back(line.substr(3));
  }
  return headings;
}

TEST_F(Compile, WritesTheProgramsThatARunLaunches) {
  for (const std::string target : {"TARGET=sim", "TARGET=pynq"}) {
    ASSERT_EQ(vtakit({"compile", model, "--set", target, "-o", dir_ / "compiled"}).status, 0);
    ASSERT_EQ(vtakit({"run", model, "-i", sample, "--set", target, "--dump", dir_ / "run"}).status,
              0);
    int launches = 0;
    for (const fs::path& launch : fs::directory_iterator(dir_ / "run")) {
      const fs::path compiled = dir_ / "compiled" / launch.filename();
      EXPECT_EQ(file_text(compiled / "insn.bin"), file_text(launch / "insn.bin"));
      EXPECT_FALSE(fs::exists(compiled / "expected.bin"));
      EXPECT_EQ(vtakit({"exec", compiled}).status, 0);
      ++launches;
    }
    EXPECT_EQ(launches > 1, target == "TARGET=pynq");
  }
}

TEST_F(Compile, PrintsTheStagesInTheirOrder) {
  EXPECT_THAT(stages_in(vtakit({"compile", model, "--print", "all"}).out),
              ElementsAre("model", "graph", "placement", "tasks of launch 0", "buffers of launch 0",
                          "program of launch 0"));
  EXPECT_THAT(stages_in(vtakit({"compile", model, "--print", "tasks,model"}).out),
              ElementsAre("model", "tasks of launch 0"));
  EXPECT_THAT(vtakit({"compile", model}).out, testing::StartsWith("Launch 0: "));
  EXPECT_THAT(refused({"compile", model, "--print", "tiles"}), HasSubstr("placement, tasks"));
}

TEST_F(Compile, GivesTheSameReasonForAHostLayerAsRunDoes) {
  const std::string reason = "only if it is part of a convolution, on a core with MUL";
  EXPECT_THAT(vtakit({"compile", model, "--set", "TARGET=pynq", "--print", "placement"}).out,
              HasSubstr(reason));
  EXPECT_THAT(vtakit({"run", model, "-i", sample, "--set", "TARGET=pynq", "-v"}).err,
              HasSubstr(reason));
}

TEST_F(Compile, ConvCountsTheRescaleThatABoardLeavesOnTheHost) {
  ASSERT_EQ(vtakit({"conv", "--input", "1x8x8x16", "--filters", "16", "--kernel", "3x3", "--set",
                    "TARGET=pynq", "--json", json_})
                .status,
            0);
  EXPECT_EQ(file_json(json_)["host_layers"], 1);
}

TEST_F(Compile, TakesAForcedTiling) {
  EXPECT_THAT(vtakit({"compile", model, "--tiling", "0:inp=1,wgt=1,out=1", "--print", "tasks"}).out,
              HasSubstr("inp=1,wgt=1,out=1"));
  EXPECT_THAT(refused({"compile", model, "--tiling", "0:out=3"}), HasSubstr("the forced tiling"));
}

}  // namespace
}  // namespace vtakit::test
