// The page of --report, in headless Chromium. page_probe.js uses it there, and tells what it sees.

#include <cstdlib>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "apps/command.hpp"
#include "support/instructions.hpp"
#include "support/traces.hpp"

namespace vtakit::test {
namespace {

using nlohmann::json;
using testing::Not;

class Page : public Cli {
 protected:
  void SetUp() override {
    const char* chosen = std::getenv("VTAKIT_TEST_BROWSER");
    browser_ = chosen != nullptr ? chosen : "/usr/bin/chromium-headless-shell";
    if (fs::exists(browser_)) return;
    const char* ci = std::getenv("CI");
    ASSERT_FALSE(ci != nullptr && std::string_view(ci) == "true") << "CI needs " << browser_;
    GTEST_SKIP() << "no browser at " << browser_ << "; set VTAKIT_TEST_BROWSER";
  }

  json seen_after(std::vector<std::string> command) const {
    command.insert(command.end(), {"--report", output_, "--json", json_});
    const Outcome ran = vtakit(command);
    EXPECT_EQ(ran.status, 0) << ran.err;
    const fs::path probed = dir_.write(
        "probed.html", file_text(output_) + "<script>" +
                           file_text(source_dir() / "tests/apps/page_probe.js") + "</script>");
    // The sandbox needs privileges that containers lack, and the page is our own.
    const Outcome shown = run_process(
        {"/usr/bin/env", "DBUS_SYSTEM_BUS_ADDRESS=disabled:", "DBUS_SESSION_BUS_ADDRESS=disabled:",
         browser_, "--no-sandbox", "--disable-gpu", "--window-size=1200,900",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr",
         "--user-data-dir=" + (dir_ / "profile").string(), "--dump-dom",
         "file://" + probed.string()});
    EXPECT_THAT(shown.err, Not(HasSubstr(":CONSOLE")));
    const std::size_t begin = shown.out.find("<pre>") + 5;
    return json::parse(shown.out.substr(begin, shown.out.find("</pre>") - begin));
  }

 private:
  fs::path browser_;
};

std::string grouped(int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

void expect_joules(const std::string& shown, double joules) {
  EXPECT_NEAR(std::stod(shown) * (shown.ends_with(" nJ") ? 1e-9 : 1e-6), joules, joules / 100);
}

constexpr std::size_t cycles_column = 4;
constexpr std::size_t gemm_column = 6;
constexpr std::size_t limit_column = 12;

void expect_all_within_the_machine(const json& seen) {
  EXPECT_GT(seen["points"], 0);
  EXPECT_EQ(seen["pointsAboveRoof"], 0);
  for (const json& cells : seen["layers"]) {
    for (const std::string cell : cells) {
      if (cell.ends_with('%')) {
        EXPECT_LE(std::stod(cell), 100) << cells;
      }
    }
  }
}

TEST_F(Page, ShowsOneSampleOfANetwork) {
  const json seen = seen_after({"run", model, "-i", digits / "samples.npy"});
  const json figures = file_json(json_);
  const int64_t cycles = figures["cycles"].get<int64_t>() / 100;
  EXPECT_EQ(seen["summary"]["cycles"], grouped(cycles));
  EXPECT_EQ(seen["summary"]["launches"], "1");
  EXPECT_EQ(seen["summary"]["MACs"], grouped(figures["device_macs"]));
  EXPECT_EQ(seen["summary"]["GEMM use"], percent(figures["use"]["gemm"]));
  EXPECT_EQ(seen["summary"]["MAC use"], percent(figures["use"]["macs"]));
  EXPECT_EQ(seen["host"], json({{"layers", "1"}, {"MACs", "0"}, {"output elements", "10"}}));
  EXPECT_EQ(seen["operators"].back(), json({"SOFTMAX", "host", "1", "-", "-", "-"}));
  EXPECT_EQ(seen["sections"].back(), "Layers");
  EXPECT_EQ(seen["estimates"]["LUTs"], grouped(figures["area"]["luts"]));
  expect_joules(seen["estimates"]["energy"], figures["energy"]["joules"]);

  std::size_t row = 0;
  std::size_t multiplying = 0;
  for (const json& layer : figures["layers"]) {
    if (layer["where"] == "device" && layer["instructions"] == 0) continue;
    const json& cells = seen["layers"].at(row++);
    EXPECT_EQ(cells[0], layer["name"]);
    EXPECT_EQ(cells[1], layer["op"].get<std::string>() + layer["shape"].get<std::string>());
    EXPECT_EQ(cells[2], layer["where"]);
    if (layer["where"] == "host") continue;
    EXPECT_EQ(cells[cycles_column], grouped(layer["cycles"].get<int64_t>() / 100));
    for (std::size_t column = gemm_column;
         const char* unit : {"gemm", "macs", "alu", "read_bus", "write_bus"}) {
      EXPECT_EQ(cells[column++], percent(layer["use"][unit])) << unit;
    }
    EXPECT_EQ(cells[limit_column], layer["limit"]);
    expect_joules(cells.back(), layer["energy"]["joules"]);
    multiplying += layer["macs"] > 0;
  }
  EXPECT_EQ(seen["layers"].size(), row);
  EXPECT_EQ(seen["points"], multiplying);
  EXPECT_EQ(seen["pointsAboveRoof"], 0);
  EXPECT_EQ(seen["steps"].size(), 8U);
  EXPECT_EQ(seen["whole"], "cycles 0 to " + grouped(cycles));
  EXPECT_EQ(seen["firstLayer"],
            "cycles 0 to " + seen["layers"][0][cycles_column].get<std::string>());
}

TEST_F(Page, ShowsTheExtendedCoreAndItsInstructions) {
  const fs::path program = dir_ / "blur";
  ASSERT_EQ(vtakit({"asm", source_dir() / "examples/assembly/blur.vta", "-o", program}).status, 0);
  const json seen = seen_after({"exec", program});
  expect_all_within_the_machine(seen);
  EXPECT_THAT(seen["machine"].get<std::string>(), HasSubstr("The vtax core"));
  // The STORE follows three instructions of two slots each.
  EXPECT_THAT(seen["steps"].dump(), AllOf(testing::ContainsRegex(R"("8",[^]]*REDUCE WINDOW TABLE)"),
                                          testing::ContainsRegex(R"("10",[^]]*STORE OUT)")));
}

TEST_F(Page, KeepsALayerThatLoadsEarlyUnderTheRoof) {
  // The second layer has nearly all its bytes before its cycles begin, and each states more MACs
  // than its steps can do, as one with padding does.
  Program program = program_of({{Gemm{over_entries(2000)}},
                                {load_row(MemoryType::inp, 0, 0, 1000), push_next},
                                {Gemm{over_entries(20)}, pop_prev},
                                {Finish{}}});
  program.layers = {{"first", "", 0, 1, 1'024'000}, {"second", "", 1, 4, 10'240}};
  expect_all_within_the_machine(seen_after({"exec", save(program), "--no-check"}));
  const json second = file_json(json_)["layers"][1];
  EXPECT_GT(second["own_bytes_loaded"], 8 * second["cycles"].get<int64_t>());
}

TEST_F(Page, KeepsEfficientNetUnderTheRoofOfAWideArray) {
  const fs::path folder = case_folder("modern/efficientnet");
  const json seen = seen_after({"run", folder / "model.tflite", "-i", folder / "input.npy", "--set",
                                "LOG_BLOCK=6", "--set", "LOG_BUS_WIDTH=7"});
  expect_all_within_the_machine(seen);
  EXPECT_EQ(seen["summary"]["launches"], "66");
  // Between each two launches is one of its 65 sigmoids, which vta has no table for.
  EXPECT_EQ(seen["host"]["layers"], "65");
}

TEST_F(Page, HasATimelineThatZoomsAndExplains) {
  const json seen =
      seen_after({"exec", save(program_of({{with_immediate(AluOp::add, 1, 2000)}, {Finish{}}})),
                  "--no-check"});
  // Fetch takes 33 cycles, the ALU 2,005 and FINISH 2.
  EXPECT_EQ(seen["whole"], "cycles 0 to 2,040");
  EXPECT_EQ(seen["zoomedByButton"], "cycles 510 to 1,530");
  EXPECT_EQ(seen["zoomedByWheel"], "cycles 0 to 1,020");
  EXPECT_EQ(seen["computeColor"], "#cc79a7");
  EXPECT_THAT(seen["tip"].get<std::string>(),
              AllOf(HasSubstr("instruction 0: ALU ADD"),
                    HasSubstr("works 2,005 cycles, waits 33 for fetch")));
  EXPECT_EQ(seen["layers"][0][limit_column], "ALU");
  EXPECT_EQ(seen["summary"]["MAC use"], "-");
  EXPECT_EQ(seen["host"], nullptr);
  EXPECT_EQ(seen["path"][1], "ALU 98.3%");
}

TEST_F(Page, AndTheTraceKeepNamesAsText) {
  const std::string name =
      "</script><img src=x onerror=alert(1)><!--<script>\"'\\\n\x1b&amp;%DATA%\u2028é";
  Program program =
      program_of({{load_row(MemoryType::inp, 0, 0, 1)}, {Gemm{over_entries(9)}}, {Finish{}}});
  program.layers = {{name, name, 0, 3, 99}};
  const json seen = seen_after({"exec", save(program), "--no-check", "--trace", dir_ / "trace"});
  EXPECT_EQ(seen["layers"][0][0], name);
  EXPECT_EQ(seen["layers"][0][1], name);
  EXPECT_EQ(seen["loading"], 0);
  EXPECT_EQ(parse_trace(file_text(dir_ / "trace")).tracks.at("layers").at(0).name, name);
}

TEST_F(Page, StaysLightForALongProgram) {
  std::vector<Instruction> stream;
  for (int i = 0; i < 150'000; ++i) {
    stream.insert(stream.end(), {{load_row(MemoryType::inp, 0, i % 999, 1), push_next},
                                 {Gemm{over_entries(40 + i % 9)}, pop_prev}});
  }
  stream.push_back({Finish{}});
  const json seen = seen_after({"exec", save(program_of(stream)), "--no-check"});
  EXPECT_LT(fs::file_size(output_), 4U << 20);
  EXPECT_EQ(seen["whole"], "cycles 0 to " + grouped(file_json(json_)["cycles"]));
  EXPECT_EQ(seen["computeColor"], "#0072b2");
}

}  // namespace
}  // namespace vtakit::test
