#include "apps/command.hpp"

namespace vtakit::test {
namespace {

class Bench : public WithData {
 protected:
  /// Stands in for Vela. Its estimate is 1,000 times the number of the NPU, as in 55,000.
  static constexpr const char* mock_vela = R"sh(#!/bin/sh
[ "$1" != --version ] || exec echo 0.0.1
echo "CPU operators = 0 (0.0%)"
echo "$*" | sed -E 's|.*--accelerator-config ethos-u([0-9]+).*|Total cycles  \1000 cycles/batch|'
)sh";

  Outcome run(const std::string& option, const std::string& value) const {
    const fs::path vela = dir_.write("vela", mock_vela);
    fs::permissions(vela, fs::perms::owner_all);
    return run_process({"/usr/bin/env", "python3", "-B",
                        source_dir() / "tests/bench/targets/main.py", "--build",
                        fs::path(VTAKIT_CLI).parent_path(), "--data", data_dir(), "--vela", vela,
                        "--brief", option, value});
  }

  TempDir dir_;
};

// Its figures mean nothing here; it checks every result, and fails on a wrong one.
TEST_F(Bench, MeasuresEverything) {
  case_folder("programs");
  const Outcome outcome = run("--driver", VTAKIT_MOCK_DRIVER);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("geometric mean"), HasSubstr("model/portable"),
                                 HasSubstr("ten times the area"), HasSubstr("--jobs 2"),
                                 HasSubstr("Vela 0.0.1"), HasSubstr("kws on rtl")));
}

TEST_F(Bench, SaysWhatItSkipsWithoutADriverOrTvmsStreams) {
  fs::create_directory_symlink(fs::absolute(case_folder("networks")), dir_ / "networks");
  const Outcome outcome = run("--data", dir_.path());
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("needs --driver"), HasSubstr("need --data"),
                                 HasSubstr("ten times the area"), HasSubstr("kws on rtl")));
}

TEST_F(Bench, SetsBothCoresBesideVelaWithoutADriver) {
  const Outcome outcome = run("--only", "ethos-u");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::ContainsRegex("kws +[0-9,]+ +[0-9,]+ +55,000 +65,000 +85,000"));
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("Time to simulate")));
}

}  // namespace
}  // namespace vtakit::test
