// asm, disasm, check, debug and --trace, as a user runs them.

#include <sstream>

#include <nlohmann/json.hpp>

#include "apps/command.hpp"
#include "support/traces.hpp"
#include "vtakit/runtime/npy.hpp"

namespace vtakit::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::Not;

const fs::path examples = source_dir() / "examples/assembly";

class Tools : public Cli {
 protected:
  fs::path assembled(const fs::path& source) const {
    const Outcome outcome = vtakit({"asm", source, "-o", dir_ / "program"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return dir_ / "program";
  }

  Outcome debug(const fs::path& source, std::string_view script) const {
    return run_process({"/bin/sh", "-c", R"("$0" debug "$1" <"$2")", VTAKIT_CLI, assembled(source),
                        dir_.write("script", script)});
  }

  /// Adds 1 to entries 0 and 2, twice, in two layers, and stores entry 2.
  fs::path counter() const {
    return dir_.write(
        "c.vta", R"(.config LOG_BLOCK=1 LOG_INP_BUFF_SIZE=8 LOG_WGT_BUFF_SIZE=8 LOG_ACC_BUFF_SIZE=8
        .region start
        .int32 10, 20, 30, 40, 50, 60
        .region result bytes=2
        .uops only
        .uop
        LOAD UOP uops=only
        LOAD ACC dram_base=start x_size=3
        .layer "net/first;fused"
        ALU ADD imm=1 uops=only iter_in=2 dst_factor_in=2
        .layer "net/second"
        ALU ADD imm=1 uops=only iter_in=2 dst_factor_in=2 push_next
        STORE sram_base=2 dram_base=result x_size=1 pop_prev push_prev
        FINISH pop_next)");
  }

  /// A MATRIX with a blank uop, and then a WINDOW through the table, for two entries of two lanes.
  fs::path reducer() const {
    return dir_.write("r.vta", R"(.config ISA=vtax LOG_BLOCK=1
        .region x
        .int8 10, 20, 30, 40
        .region w
        .int8 1, 2, 3, 4
        .region s
        .scale bias=5 multiplier=3 shift=4 zero_point=1 max=100 channels=2
        .region t
        .table -x
        .region result bytes=4
        .uops both
        .uop
        .uop dst=1
        LOAD UOP uops=both
        LOAD INP dram_base=x x_size=2
        LOAD WGT dram_base=w x_size=1
        LOAD SCALE dram_base=s x_size=1
        LOAD TABLE dram_base=t x_size=1 push_next
        REDUCE MATRIX clear uops=both columns=2 dst_column=1 src_column=1 zero_point=2 pop_prev
        REDUCE WINDOW TABLE uop_count=1 columns=2 dst_column=1 src_column=1 zero_point=2 push_next
        STORE dram_base=result x_size=2 pop_prev push_prev
        FINISH pop_next)");
  }
};

TEST_F(Tools, TheExampleMultipliesMatricesAndIsPortable) {
  const fs::path program = assembled(examples / "matmul.vta");
  EXPECT_EQ(vtakit({"check", program, "--portable"}).out,
            "11 instructions; faults: 0, warnings: 0\n");
  ASSERT_EQ(vtakit({"exec", program, "-o", output_}).status, 0);

  const Bytes memory = file_bytes(output_);
  const auto a = std::get<Tensor<int8_t>>(file_tensor(examples / "a.npy")).values;
  const auto w = std::get<Tensor<int8_t>>(file_tensor(examples / "w.npy")).values;
  const int64_t c = read_program(program).regions.at(3).address;
  for (int m = 0; m < 16; ++m) {
    for (int n = 0; n < 32; ++n) {
      int sum = n < 16 ? 10 * n : std::max(10 * (16 - n), -99);
      for (int k = 0; k < 32; ++k) {
        sum += a[32 * m + k] * w[512 * (n / 16) + 256 * (k / 16) + 16 * (n % 16) + k % 16];
      }
      ASSERT_EQ(static_cast<int8_t>(memory[c + int64_t{32} * m + n]),
                std::clamp(sum >> 4, -128, 127))
          << m << ", " << n;
    }
  }
}

TEST_F(Tools, ADumpedLaunchSurvivesItsListing) {
  ASSERT_EQ(vtakit({"run", model, "-i", sample, "--dump", dir_ / "dump"}).status, 0);
  const fs::path launch = dir_ / "dump/0000";
  const std::string listing = vtakit({"disasm", launch}).out;
  EXPECT_THAT(listing, HasSubstr(".layer \"stem\" op=\"CONV_2D\" macs=9216"));
  ASSERT_EQ(vtakit({"disasm", launch, "-o", output_}).status, 0);
  EXPECT_EQ(file_text(output_), listing);
  EXPECT_THAT(vtakit({"disasm", launch, "--no-data"}).out, Not(HasSubstr(".hex")));

  const fs::path program = assembled(output_);
  for (const char* file : {"config.json", "insn.bin", "dram.bin"}) {
    EXPECT_TRUE(same(file_bytes(program / file), file_bytes(launch / file))) << file;
  }
}

TEST_F(Tools, AsmReplacesAFolderWholeOrNotAtAll) {
  const fs::path program = assembled(dir_.write("saved.vta", "FINISH\n.buffer ACC\n.int32 1"));
  const auto refused_text = [&](std::string_view text) {
    return refused({"asm", dir_.write("bad.vta", text), "-o", program});
  };
  EXPECT_THAT(refused_text("FINISH\n.int8 \"none.npy\""),
              ContainsRegex("bad.vta:2:7: cannot read .*none.npy"));
  std::string floats(as_text(to_npy(Tensor<int8_t>{{4}, {0, 0, 0, 0x3f}})));
  floats.replace(floats.find("|i1"), 3, "<f4").replace(floats.find("(4"), 2, "(1");
  dir_.write("half.npy", floats);
  EXPECT_THAT(refused_text(".int8 \"half.npy\""),
              HasSubstr("is 0.5, which is no 8-bit or 32-bit integer"));
  EXPECT_TRUE(fs::exists(program / "buffers.bin"));
  assembled(dir_.write("plain.vta", "FINISH"));
  EXPECT_FALSE(fs::exists(program / "buffers.bin"));
}

TEST_F(Tools, CheckAndExecReportARaceUnlessToldNotTo) {
  const fs::path program = assembled(examples / "race.vta");
  const Outcome checked = vtakit({"check", program, "--json", json_});
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.out, HasSubstr("race: instruction 4 may read INP entries 0-31"));
  EXPECT_EQ(file_json(json_)["faults"][0]["instructions"], json({1, 4}));

  const Outcome ran =
      vtakit({"exec", program, "-o", output_, "--trace", dir_ / "trace", "--json", json_});
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.out, "");
  EXPECT_EQ(file_json(json_)["faults"][0]["kind"], "race");
  EXPECT_EQ(file_text(output_), "precious");
  EXPECT_FALSE(fs::exists(dir_ / "trace"));
  EXPECT_EQ(vtakit({"exec", program, "--no-check"}).status, 0);
}

TEST_F(Tools, ADeadlockIsTracedAsFarAsItGoes) {
  const fs::path program =
      assembled(dir_.write("stuck.vta", "LOAD INP push_next\nFINISH pop_next"));
  for (std::vector<std::string> command : {std::vector<std::string>{"exec", program},
                                           {"exec", program, "--no-check"},
                                           {"exec", program, "--backend", "rtl"},
                                           {"cosim", program}}) {
    fs::remove(dir_ / "trace");
    command.insert(command.end(), {"--trace", dir_ / "trace", "--json", json_});
    EXPECT_EQ(vtakit(command).status, 1);
    EXPECT_EQ(file_json(json_)["faults"].size(), 1U);
    const Trace trace = parse_trace(file_text(dir_ / "trace"));
    EXPECT_EQ(trace.slices("load", "instruction").size(), 1U);
    EXPECT_THAT(trace.slices("compute", "stall").back().name,
                HasSubstr("for ever for a token from store"));
  }
}

TEST_F(Tools, APortabilityWarningLeavesTheStatusZero) {
  EXPECT_EQ(vtakit({"check", assembled(counter()), "--portable", "--json", json_}).status, 0);
  EXPECT_EQ(file_json(json_)["warnings"][0]["kind"], "not-portable");
  EXPECT_EQ(file_json(json_)["alu_steps"], 4);
}

TEST_F(Tools, AMismatchNamesTheStoreAndKeepsTheTrace) {
  const fs::path program = assembled(counter());
  const Outcome outcome = vtakit({"exec", program, "--expect", program / "dram.bin", "-o", output_,
                                  "--json", json_, "--trace", dir_ / "run.LOG"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(
      outcome.out,
      HasSubstr(
          "at 0x20 (result+0x0), is 0x34 and should be 0x00\n"
          "Instruction 4 (layer \"net/second\", c.vta:13) stored it, from lane 0 of OUT entry 2"));
  EXPECT_EQ(file_json(json_)["mismatch"],
            json({{"address", 32}, {"found", 52}, {"expected", 0}, {"instruction", 4}}));
  EXPECT_EQ(std::ranges::count(file_text(dir_ / "run.LOG"), '\n'), 6);
  EXPECT_EQ(file_text(output_), "precious");
  EXPECT_THAT(vtakit({"exec", program, "--expect", dir_.write("ones", std::string(40, 1))}).out,
              HasSubstr("No instruction stores it"));
}

TEST_F(Tools, ATraceHasEveryLaunchOfEverySample) {
  const Bytes images = load_npy(digits / "samples.npy").data;
  const fs::path two = dir_.write(
      "two.npy",
      as_text(to_npy(Tensor<int8_t>{{2, 8, 8, 1}, {images.begin(), images.begin() + 128}})));
  for (std::vector<std::string> command :
       {std::vector<std::string>{"run", model, "-i", two},
        {"run", model, "-i", two, "--backend", "rtl"},
        {"cosim", model, "-i", two},
        {"conv", "--input", "1x6x6x20", "--filters", "20", "--kernel", "3"}}) {
    command.insert(command.end(), {"--trace", output_, "--json", json_});
    ASSERT_EQ(vtakit(command).status, 0);
    const Trace trace = parse_trace(file_text(output_));
    const json figures = file_json(json_);
    EXPECT_EQ(trace.tracks.at("launches").back().end, figures["cycles"]);
    EXPECT_EQ(trace.cycles("layers", ""), figures["cycles"]);
    EXPECT_EQ(trace.tracks.at("layers").front().name,
              figures["layers"][0]["name"].get<std::string>());
    std::size_t instructions = 0;
    for (const char* track : {"load", "compute", "store"}) {
      instructions += trace.slices(track, "instruction").size();
    }
    EXPECT_EQ(instructions, figures["instructions"]);
  }
}

TEST_F(Tools, ARecordThatCannotBeMadeIsRefusedAndChangesNothing) {
  const fs::path program = assembled(counter());
  EXPECT_THAT(refused({"exec", program, "--backend", "fast", "--trace", output_}),
              HasSubstr("needs a back end that shows when"));
  EXPECT_THAT(refused({"exec", program, "--backend", "fast", "--report", output_}),
              HasSubstr("--report: this needs"));
  EXPECT_THAT(refused({"exec", program, "--trace", output_, "--report", output_}),
              HasSubstr("named for two outputs"));
  EXPECT_THAT(refused({"exec", program, "--trace", dir_ / "no/folder"}), HasSubstr("cannot write"));
  EXPECT_EQ(vtakit({"exec", program, "--trace", "/dev/full", "-o", output_}).status, 2);
  EXPECT_EQ(file_text(output_), "precious");
}

TEST_F(Tools, TheDebuggerStepsBothWaysByInstructionAndByUop) {
  const Outcome outcome = debug(
      counter(),
      "\xef\xbb\xbfstep 2\r\nUOP  # one\r\np acc 0 3\n\nwriter ACC 2\nwriter ACC 0\nuop 2\nuop -2\n"
      "print ACC 0\nback\nprint OUT 0\nback 9\nprint UOP 0\nstep 99\nprint result 2\nquit\nstep");
  EXPECT_EQ(outcome.err, "");
  const std::string first =
      "2 compute: ALU ADD uop_end=1 iter_out=1 iter_in=2 dst_factor_in=2 use_imm imm=1  # layer "
      "\"net/first...\", c.vta:10\n";
  const std::string step = "   step 1 of 2 (outer 0, inner 1, uop 0): ACC[2] = ADD(ACC[2], 1)\n";
  EXPECT_EQ(outcome.out,
            "=> " + first + "=> " + first + step +
                "ACC[0] = 11 21\nACC[1] = 30 40\nACC[2] = 50 60\n"
                "ACC[2] was last written by instruction 1\n"
                "   1 compute: LOAD ACC dram_base=1 y_size=1 x_size=3 x_stride=3  # c.vta:8\n"
                "ACC[0] was last written by step 0 of instruction 2\n=> " +
                first +
                "=> 3 compute: ALU ADD uop_end=1 iter_out=1 iter_in=2 dst_factor_in=2 use_imm "
                "imm=1 push_next  # layer \"net/second\", c.vta:12\n" +
                step + "=> " + first + step + "ACC[0] = 11 21\n=> " + first +
                "OUT[0] = 0 0\n"
                "=> 0 compute: LOAD UOP dram_base=9 y_size=1 x_size=1 x_stride=1  # c.vta:7\n"
                "UOP[0] = dst=0 src=0 wgt=0\nThe program has ended.\n0x20 (result+0x0) = 52 62\n");
}

TEST_F(Tools, TheDebuggerStopsAtBreakpointsAndWatchedWrites) {
  const auto output = [&](const char* script) { return debug(counter(), script).out; };
  EXPECT_THAT(output("break layer second\nbreak 4\nc\nc\ntokens"),
              ContainsRegex("Breakpoint 1\n=> 3 .*Breakpoint 2\n=> 4 .*compute to store: 1, pushed "
                            "by 3\nstore to compute: empty"));
  EXPECT_THAT(output("break 0\nstep 3\nrun"), HasSubstr("Breakpoint 1\n=> 0 "));
  EXPECT_THAT(output("watch ACC 1\nc\nc"),
              ContainsRegex("instruction 1 wrote ACC.1.\n  old: 0 0\n  new: 30 40\n=> 2 "
                            "[^\n]*\nThe program has ended"));
  EXPECT_EQ(output("c\nprint acc[1] 2"), output("c\nprint ACC 1 2"));
  EXPECT_THAT(output("watch result+1\nc"),
              HasSubstr("instruction 4 wrote 0x21 (result+0x1)\n  old: 0\n  new: 62\n"));
  EXPECT_THAT(
      output("c\nwatch OUT 2\nreverse\nreverse\ndelete 1\ninfo\nreverse"),
      ContainsRegex(
          "3 will write OUT.2.\n=> 3 .*2 will write.*No breakpoints or watchpoints.\n=> 0 "));
  EXPECT_THAT(output("goto 5\nwriter 0x21\nwriter 0\nlayers\nlist\nhelp"),
              ContainsRegex("written by instruction 4.*No instruction has written 0x0.*3 up to 6: "
                            "\"net/second\".*=> 5 .*why ADDRESS"));
}

TEST_F(Tools, CountedMovesStopAtBreakpointsAndWatchedWrites) {
  for (const auto& [script, ending] :
       {std::pair{"break 3\nstep 5", "Breakpoint 1\n=> 3 "},
        {"break 3\nstep 2", "instruction 3\n=> 2 "},
        {"break 3\nstep 5\nstep 2", "\n=> 5 "},
        {"break 3\nuop 99", "Breakpoint 1\n=> 3 [^\n]*\n   step 0 of 2"},
        {"watch ACC 2\nstep 2\nstep 9", "old: 50 60\n  new: 51 61\n=> 3 "},
        {"c\nbreak 3\nback 5", "Breakpoint 1\n=> 3 "},
        {"c\nbreak 3\nback 2", "instruction 3\n=> 4 "},
        {"c\nwatch ACC 2\nback 5", "3 will write ACC.2.\n=> 3 "},
        {"c\nbreak 3\nuop -99", "Breakpoint 1\n=> 3 [^\n]*\n   step 0 of 2"},
        {"c\nbreak 3\nuop -3", "instruction 3\n=> 3 [^\n]*\n   step 1 of 2"}}) {
    EXPECT_THAT(debug(counter(), script).out, ContainsRegex(ending + std::string("[^\n]*\n$")))
        << script;
  }
}

TEST_F(Tools, WhyFollowsAByteBackToItsLoad) {
  EXPECT_EQ(debug(counter(), "why result+1\nwhy start").out,
            "When the program ends, 0x21 (result+0x1) = 62\n"
            "    4 STORE: lane 1 of OUT[2], the low byte of that lane of ACC\n"
            "    3 ALU ADD, step 1: ACC[2] = 62 = ADD(61, 1)\n"
            "    2 ALU ADD, step 1: ACC[2] = 61 = ADD(60, 1)\n"
            "    1 LOAD ACC: ACC[2] = 60 from 0x1c (start+0x14)\n"
            "0x8 (start+0x0) = 10 from the start; no STORE writes it.\n");
}

TEST_F(Tools, TheDebuggerStepsThroughAReduceAndShowsItsBuffers) {
  const auto output = [&](const char* script) { return debug(reducer(), script).out; };
  EXPECT_THAT(
      output("goto 5\nwhere\nuop\nprint ACC 0\nuop\nprint ACC 0 2\nuop -1\nprint ACC 0"),
      AllOf(HasSubstr("step 0 of 4 (block 0, row 0, column 0, uop 0): takes INP[0] x WGT[0]\n"),
            HasSubstr("step 1 of 4 (block 0, row 0, column 0, uop 1): takes a blank; sets "
                      "ACC[0]\nACC[0] = 0 0\n"),
            HasSubstr("ACC[0] = 44 96\nACC[1] = 0 0\n"), testing::EndsWith("ACC[0] = 0 0\n")));
  EXPECT_THAT(output("break 6\nc\nuop\nwriter OUT 0\nwriter OUT 1\nwriter ACC 1"),
              AllOf(HasSubstr("Breakpoint 1\n=> 6 compute: REDUCE WINDOW TABLE"),
                    HasSubstr("takes INP[1]; updates ACC[1] with WGT[0], and sets OUT[1] by "
                              "SCALE[0] and TABLE[0]\n"),
                    HasSubstr("OUT[0] was last written by step 0 of instruction 6"),
                    HasSubstr("No instruction has written OUT[1]"),
                    HasSubstr("ACC[1] was last written by step 3 of instruction 5")));
  EXPECT_THAT(output("watch OUT 1\nwatch SCALE 0\nc\nc\nprint TABLE[0]"),
              AllOf(HasSubstr("instruction 3 wrote SCALE[0]"),
                    HasSubstr("new: bias=5 multiplier=3 shift=4 zero_point=1 min=-128 max=100 /\n"),
                    HasSubstr("Watchpoint 1: instruction 6 wrote OUT[1]"),
                    Not(HasSubstr("instruction 5 wrote")), HasSubstr("TABLE[0] = 0 -1 -2 -3 ")));
  EXPECT_THAT(debug(reducer(), "goto 9").err, HasSubstr("an instruction from 0 to 8"));
}

TEST_F(Tools, WhyFollowsAByteThroughTheOutputStageAndEachTerm) {
  EXPECT_EQ(debug(reducer(), "why result+3").out,
            R"(When the program ends, 0x503 (result+0x3) = -81
    7 STORE: lane 1 of OUT[1], from the output stage
    6 REDUCE WINDOW TABLE, step 1: ACC[1] = 422 = sum
        OUT[1] = -81 = byte 81 of TABLE[0], loaded by 4 from 0x451 (t+0x51)
        byte = 81 = min(max(1 + 80, -128), 100)
        scaled = 80 = (422 + 5) x 3 / 2^4, rounded once
          SCALE[0] channel 1, loaded by 3 from 0x310 (s+0x10)
        sum = 422 = 236 + 186
        term = 186 = the sum of
          tap 0: 114 = (40 - 2) x 3
            INP[1] lane 1, loaded by 1 from 0x103 (x+0x3)
            WGT[0] row 1, loaded by 2 from 0x202 (w+0x2)
          tap 1: 72 = (20 - 2) x 4
            INP[0] lane 1, loaded by 1 from 0x101 (x+0x1)
            WGT[0] row 1, loaded by 2 from 0x203 (w+0x3)
    5 REDUCE MATRIX SUM, step 3: ACC[1] = 236 = sum
        sum = 236 = the term alone
        term = 236 = the sum of
          uop 0: 236, the product of these, with a zero point of 2
            INP[1] row 0 = 30 40
              loaded by 1 from 0x102 (x+0x2)
            WGT[0] row 1 = 3 4
              loaded by 2 from 0x202 (w+0x2)
          uop 1: 0, a blank
)");
}

TEST_F(Tools, TheSummaryAndTheFiguresNameTheCoreAndCountAReduceOnce) {
  const Outcome outcome = vtakit({"exec", assembled(reducer()), "--json", json_});
  EXPECT_THAT(outcome.out, HasSubstr("9 instructions, 6 GEMM steps, 0 ALU steps, on vtax\n"));
  EXPECT_EQ(file_json(json_)["isa"], "vtax");
  EXPECT_THAT(vtakit({"exec", assembled(counter()), "--json", json_}).out,
              HasSubstr("steps, on vta\n"));
  EXPECT_EQ(file_json(json_)["isa"], "vta");
}

TEST_F(Tools, TheDebuggerTakesAFaultyProgramAsFarAsItGoes) {
  EXPECT_THAT(debug(dir_.write("range.vta", "LOAD INP\nSTORE x_size=1\nFINISH"), "c\nwhere").out,
              ContainsRegex("^dram-range: instruction 1 .*=> 1 store"));
  EXPECT_THAT(
      debug(dir_.write("stuck.vta", "LOAD INP push_next\nFINISH pop_next"), "c\ntokens").out,
      ContainsRegex("^deadlock: .*load to compute: 1, pushed by 0"));
  EXPECT_THAT(
      debug(dir_.write("late.vta", ".memory 64\nSTORE x_size=1 pop_prev\nFINISH"), "why 0").out,
      HasSubstr("no STORE writes it before the program gets stuck"));
}

TEST_F(Tools, AScriptEndsAtItsFirstMistake) {
  for (const auto& [line, complaint] : {std::pair{"jump", "unknown command \"jump\""},
                                        {"step two", "step: expected a count"},
                                        {"print ACC 32", "print: expected an entry from 0 to 31"},
                                        {"why 0x28", "why: 0x28 is outside memory"},
                                        {"watch \x1b", R"(watch: "\x1b" is no address)"},
                                        {"break layer net", "break: 2 layers have"},
                                        {"delete 3", "delete: there is no breakpoint"},
                                        {"continue 2", "continue: did not expect \"2\""}}) {
    const Outcome outcome = debug(counter(), std::string("\n") + line + "\nstep");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(std::string("line 2: ") + complaint));
  }
}

/// Lines of `...` in `shown` stand for any lines.
bool matches(const std::string& printed, std::string_view shown) {
  const std::size_t gap = shown.find("...\n");
  if (gap == std::string_view::npos) return printed == shown;
  if (!printed.starts_with(shown.substr(0, gap))) return false;
  for (std::size_t rest = gap; rest <= printed.size(); ++rest) {
    if (matches(printed.substr(rest), shown.substr(gap + 4))) return true;
  }
  return false;
}

TEST_F(Tools, TheWalkthroughPrintsWhatItShows) {
  std::vector<std::pair<std::string, std::string>> commands;
  std::istringstream page(file_text(source_dir() / "docs/introduction.md") +
                          file_text(source_dir() / "docs/architecture.md") +
                          file_text(source_dir() / "docs/debugging.md") +
                          file_text(source_dir() / "docs/debugger.md"));
  bool in_session = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) {
      in_session = line == "```console";
    } else if (in_session && line.starts_with("$ ")) {
      commands.emplace_back(line.substr(2), "");
    } else if (in_session) {
      commands.back().second += line + '\n';
    }
  }
  ASSERT_GT(commands.size(), 10U);

  fs::create_directory_symlink(source_dir() / "examples", dir_ / "examples");
  for (const auto& [command, shown] : commands) {
    const Outcome outcome =
        run_process({"/bin/sh", "-c", R"(cd "$0"; PATH=$1:$PATH; exec 2>&1; )" + command,
                     dir_.path(), fs::path(VTAKIT_CLI).parent_path()});
    EXPECT_TRUE(matches(outcome.out, shown)) << "$ " << command << '\n' << outcome.out;
  }
}

}  // namespace
}  // namespace vtakit::test
