#include "vtakit/isa/check.hpp"

#include <regex>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/conflicts.hpp"
#include "support/fixtures.hpp"
#include "support/random_programs.hpp"
#include "support/stream_order.hpp"
#include "vtakit/isa/assembly.hpp"
#include "vtakit/isa/program_folder.hpp"
#include "vtakit/isa/token_pairs.hpp"
#include "vtakit/sim/backend.hpp"
#include "vtakit/sim/debug/replay.hpp"

namespace vtakit::test {
namespace {

using testing::Not;
using testing::StartsWith;

/// Instructions 0 and 1 load uop 0, which is all zeros, and uop 1, whose entries are all 1.
Program after_uops(const std::string& text) {
  Program program = assemble(
      ".memory 0x10000\n.uops zero\n.uop\n.uops one\n.uop dst=1 src=1 wgt=1\n"
      "LOAD UOP uops=zero\nLOAD UOP uops=one\n" +
      text);
  program.source = {};
  program.regions.clear();
  return program;
}

std::string joined(const std::vector<Finding>& findings) {
  std::string all;
  for (const Finding& finding : findings) all += finding.message + '\n';
  return all;
}

std::string faults_in(const std::string& text) {
  return joined(check_any(after_uops(text)).faults);
}

using CheckWithData = WithData;

TEST_F(CheckWithData, NamesTheKindAndAnInstructionOfEachFaultyCase) {
  for (const fs::path& folder : cases("faulty")) {
    SCOPED_TRACE(folder);
    const nlohmann::json facts = file_json(folder / "case.json");
    const Verdict verdict = check(read_program(folder));
    const bool only_warns = facts["fault"] == "leftover-token";
    ASSERT_EQ(verdict.faults.size(), only_warns ? 0U : 1U) << joined(verdict.faults);
    const Finding& finding = (only_warns ? verdict.warnings : verdict.faults).at(0);
    EXPECT_EQ(name_of(finding.kind), facts["fault"].get<std::string>());
    const std::vector<int64_t> culprits = facts["names_one_of"];
    if (culprits.empty()) continue;
    EXPECT_THAT(finding.instructions, testing::Contains(testing::AnyOfArray(culprits)));
  }
}

TEST_F(CheckWithData, FindsNoFaultInAnyReferenceProgram) {
  for (const fs::path& folder : cases("programs")) {
    EXPECT_EQ(joined(check(read_program(folder), {.portable = true}).faults), "") << folder;
  }
}

TEST(Check, ARaceNamesBothInstructionsTheEntriesAndTheToken) {
  EXPECT_EQ(faults_in(R"(LOAD WGT x_size=1
                         LOAD INP x_size=8 push_next
                         GEMM reset uops=zero
                         GEMM uops=zero iter_in=4 src_factor_in=2 pop_prev
                         LOAD INP sram_base=2 x_size=4 push_next
                         FINISH pop_prev)"),
            "race: instruction 6 may write INP entries 2, 4 before instruction 5 has read them\n"
            "  5 compute: GEMM uop_end=1 iter_out=1 iter_in=4 src_factor_in=2 pop_prev\n"
            "  6 load: LOAD INP sram_base=2 y_size=1 x_size=4 x_stride=4 push_next\n"
            "  to order them, add push_prev to instruction 5 and pop_next to instruction 6\n");
}

TEST(Check, InterleavedEntriesAndRowsDoNotRace) {
  const auto with = [](const char* uops, int element) {
    return faults_in(fmt::format(R"(GEMM reset uops=zero iter_in=8 dst_factor_in=1 push_next
                                    STORE sram_base=2 dram_base=100 y_size=2 x_size=1 x_stride=0 pop_prev
                                    STORE sram_base=2 dram_base=200 y_size=1 x_size=1
                                    STORE sram_base=2 dram_base=202 x_size=1 push_prev
                                    LOAD INP dram_base={} y_size=4 x_size=1 x_stride=2 push_next
                                    ALU ADD imm=1 uops={} iter_in=2 dst_factor_in=4
                                    FINISH pop_prev pop_next)",
                                 element, uops));
  };
  EXPECT_EQ(with("one", 199), "");
  EXPECT_THAT(with("one", 202),
              AllOf(StartsWith("race: instruction 6 may read the bytes 0xca0 to 0xcaf before "
                               "instruction 5 has written"),
                    HasSubstr("through a new compute no-op in front of instruction 6")));
  EXPECT_EQ(with("zero", 199), "");
  EXPECT_THAT(with("zero dst_factor_out=3 iter_out=2", 199),
              HasSubstr("may write OUT entries 3 before instruction 3"));
}

TEST(Check, TheRemedyAllowsForFlagsThatAreTaken) {
  const std::string reset = "GEMM reset uops=zero";
  EXPECT_THAT(
      faults_in(reset + " push_next\nSTORE x_size=1\nSTORE pop_prev push_prev\nFINISH pop_next"),
      HasSubstr("move pop_prev from instruction 4 to instruction 3"));
  EXPECT_THAT(
      faults_in("LOAD ACC push_next\n" + reset +
                "\nSTORE x_size=1 pop_prev push_prev\nFINISH pop_next"),
      HasSubstr(
          "add push_next to instruction 3 and pop_prev to a new no-op in front of instruction 4"));
  EXPECT_THAT(
      faults_in("LOAD ACC push_next\n" + reset + "\nSTORE x_size=1 push_prev\nFINISH pop_next"),
      HasSubstr("have store pop (pop_prev) 2 more tokens by instruction 4"));
  EXPECT_THAT(faults_in(reset + " push_next\nSTORE x_size=1 pop_prev push_prev\nLOAD INP x_size=1 "
                                "push_next\nFINISH pop_next pop_prev"),
              HasSubstr("in front of instruction 4: move pop_next from instruction 5 to the no-op; "
                        "then add push_prev to the no-op and pop_next to instruction 4"));
}

/// Five tiles through two halves of each buffer, with all four queues in use.
std::string double_buffered_tiles() {
  std::string text;
  for (int tile = 0; tile < 5; ++tile) {
    const int half = tile % 2;
    const char* uops = half == 0 ? "zero" : "one";
    const char* reuse = tile >= 2 ? " pop_next" : "";
    const char* release = tile < 3 ? " push_prev" : "";
    text += fmt::format(
        "LOAD INP sram_base={0} x_size=1{2}\nLOAD WGT sram_base={0} x_size=1 push_next\n"
        "GEMM reset uops={1}{2}\nGEMM uops={1} pop_prev{3}\nALU ADD imm=1 uops={1} push_next\n"
        "STORE sram_base={0} dram_base={4} x_size=1 pop_prev{5}\n",
        half, uops, reuse, release, 100 + tile, tile == 3 ? "" : " push_prev");
  }
  return text + "FINISH pop_next";
}

TEST(Check, ALostFlagIsOneFaultWithARemedyThatWorks) {
  const std::string text = double_buffered_tiles();
  ASSERT_EQ(faults_in(text), "");
  const std::regex flag(" (push|pop)_(prev|next)");
  for (auto lost = std::sregex_iterator(text.begin(), text.end(), flag);
       lost != std::sregex_iterator(); ++lost) {
    std::string damaged = std::string(text).erase(lost->position(), lost->length());
    SCOPED_TRACE(damaged);
    const Verdict verdict = check(after_uops(damaged));
    ASSERT_EQ(verdict.faults.size(), 1U) << joined(verdict.faults);
    std::smatch remedy;
    ASSERT_TRUE(std::regex_search(verdict.faults[0].message, remedy,
                                  std::regex(", add( \\w+) to instruction (\\d+)$")))
        << verdict.faults[0].message;
    EXPECT_EQ(remedy.str(1), lost->str());

    std::size_t line = 0;
    for (int index = 2; index < std::stoi(remedy.str(2)); ++index)
      line = damaged.find('\n', line) + 1;
    damaged.insert(std::min(damaged.find('\n', line), damaged.size()), remedy.str(1));
    EXPECT_EQ(faults_in(damaged), "") << verdict.faults[0].message;
  }
}

TEST(Check, GuessesNothingFromUopsThatWereNeverLoaded) {
  const std::string faults =
      faults_in("LOAD INP x_size=1\nGEMM uop_bgn=5 uop_end=6\nSTORE x_size=1\nFINISH");
  EXPECT_THAT(faults,
              AllOf(StartsWith("undefined-read: instruction 3 reads UOP"), Not(HasSubstr("race"))));
}

TEST(Check, ARaceDoesNotHideEntriesThatNothingEverWrites) {
  EXPECT_THAT(faults_in("LOAD WGT x_size=1\nLOAD ACC x_size=1\nLOAD INP x_size=1\nGEMM uops=zero "
                        "iter_in=3 src_factor_in=1\nFINISH"),
              AllOf(HasSubstr("race: "), HasSubstr("reads INP entries 1-2, which nothing")));
}

TEST(Check, AReadThatRacesWithTheFirstWriteIsOnlyARace) {
  EXPECT_THAT(faults_in("STORE x_size=1 push_prev\nGEMM reset uops=zero\nFINISH pop_next"),
              AllOf(StartsWith("race: instruction 3 may write OUT entries 0"),
                    Not(HasSubstr("undefined"))));
}

TEST(Check, FindsReadsOfEntriesNeverWritten) {
  EXPECT_THAT(
      faults_in("LOAD ACC sram_base=1 x_size=2\nALU ADD imm=1 uops=zero iter_in=6 "
                "dst_factor_in=1\nFINISH"),
      StartsWith(
          "undefined-read: instruction 3 reads ACC entries 0, 3-5, which nothing has written"));
  EXPECT_THAT(
      faults_in("LOAD ACC x_size=1 push_next\nSTORE x_size=1 pop_prev push_prev\nFINISH pop_next"),
      HasSubstr("reads OUT entries 0, which no GEMM or ALU step has written"));
  EXPECT_THAT(faults_in("GEMM reset uop_bgn=1 uop_end=3\nFINISH"),
              HasSubstr("reads UOP entries 2,"));
  // Pads are written, and what is ignored is not read.
  EXPECT_EQ(faults_in("LOAD ACC x_size=1 y_size=0 y_pad_0=2\nALU ADD imm=1 uops=one iter_in=2 "
                      "src_factor_in=9\nFINISH"),
            "");
}

TEST(Check, TakesSavedBuffersAsWritten) {
  const std::string saved = ".buffer ACC at=1\n.zero 64\n.buffer UOP at=7\n.uop dst=";
  EXPECT_EQ(faults_in("ALU ADD imm=1 uop_bgn=7 uop_end=8\nFINISH\n" + saved + "1"), "");
  EXPECT_THAT(faults_in("ALU ADD imm=1 uop_bgn=7 uop_end=8\nFINISH\n" + saved + "2"),
              HasSubstr("reads ACC entries 2,"));
}

TEST(Check, FinishMustFollowAllWorkButNoEmptyInstruction) {
  EXPECT_THAT(
      faults_in("LOAD INP x_size=1\nFINISH"),
      AllOf(StartsWith("early-finish: instruction 3 may report completion before instruction 2"),
            HasSubstr("add push_next to instruction 2 and pop_prev to instruction 3")));
  EXPECT_THAT(faults_in("FINISH\nGEMM reset uops=zero\nFINISH"),
              HasSubstr("move FINISH behind it"));
  EXPECT_EQ(faults_in("LOAD INP y_size=3\nFINISH\nSTORE\nGEMM"), "");
}

TEST(Check, ADeadlockShowsAModuleThatWillNeverPush) {
  EXPECT_THAT(faults_in("FINISH pop_prev"),
              HasSubstr("for a token from load: FINISH pop_prev\n  load has nothing left to run"));
}

TEST(Check, FollowsUopsThatTheProgramComputed) {
  // Each byte of the stored uop is 1, which makes its dst 0x101.
  const auto with_defined = [](int entry) {
    return fmt::format(R"(LOAD ACC sram_base={} x_size=1
                          GEMM reset uops=zero
                          ALU ADD imm=1 uops=zero push_next
                          STORE dram_base=4 x_size=1 pop_prev push_prev
                          LOAD UOP dram_base=16 x_size=1 pop_next
                          ALU ADD imm=1 uops=zero
                          FINISH)",
                       entry);
  };
  EXPECT_EQ(faults_in(with_defined(0x101)), "");
  EXPECT_THAT(faults_in(with_defined(0x100)), HasSubstr("reads ACC entries 257,"));
  EXPECT_THAT(refusal([&] { check(after_uops(with_defined(0x101))); }),
              HasSubstr("uops that it stored"));
}

TEST(Check, TakesNoTimeOverTheStepsOfALoop) {
  // 2^28 steps each; following them one by one would pass the test's time limit.
  std::string text = "LOAD ACC x_size=1\n";
  for (int i = 0; i < 250; ++i) text += "ALU ADD imm=1 uops=zero iter_out=16383 iter_in=16383\n";
  EXPECT_EQ(faults_in(text + "FINISH"), "");
}

TEST(Check, StopsListingEchoesAndSaysWhereEachFaultIsFrom) {
  std::string text = ".uops zero\n.uop\nLOAD UOP uops=zero\n.layer \"a\\x1bb\"\n";
  for (int i = 1; i <= 50; ++i) {
    text += fmt::format("ALU ADD imm=1 uops=zero iter_in=2 dst_factor_in={}\n", i);
  }
  const Verdict verdict = check(assemble(text + "FINISH", {.file_name = "folder/x.vta"}));
  ASSERT_EQ(std::ssize(verdict.faults), max_findings_of_a_kind);
  EXPECT_THAT(verdict.faults[1].message,
              HasSubstr("instruction 2 is from layer \"a\\x1bb\", x.vta:6"));
}

std::string warnings_of(const std::string& text) {
  return joined(check(after_uops(text), {.portable = true}).warnings);
}

TEST(Portability, EachRuleHasItsWarning) {
  const std::string pass = "ALU ADD imm=0 uops=zero ";
  std::string flood;
  for (int i = 0; i < 256; ++i) flood += "LOAD INP push_next\n";
  for (const auto& [text, complaint] : std::initializer_list<std::pair<std::string, const char*>>{
           {"LOAD INP x_size=1", "address 0"},
           {"LOAD UOP sram_base=2047 dram_base=1 x_size=2", "beyond the 2048"},
           {"LOAD UOP dram_base=1 y_size=2 x_size=1", "several rows of uops"},
           {"LOAD WGT dram_base=1 x_size=1 x_pad_0=1", "pads a buffer other than INP"},
           {"LOAD INP y_size=1", "a size of 0"},
           {"LOAD ACC_8BIT dram_base=1 x_size=1", "ACC_8BIT"},
           {"STORE INP dram_base=1 x_size=1", "a type other than OUT"},
           {"GEMM reset uops=zero\nSTORE dram_base=1 x_size=1", "a LOAD or a reset wrote last"},
           {pass + "\nSTORE dram_base=1 x_size=1\nLOAD ACC dram_base=9 x_size=1",
            "may still be reading"},
           {"GEMM uops=zero iter_in=0", "empty loop"},
           {"ALU MUL imm=2 uops=zero", "MUL"},
           {pass + "iter_in=2 dst_factor_in=1", "src other than dst"},
           {"ALU SHR imm=16 uops=zero", "outside -16 to 15"},
           {"ALU SHR uops=zero", "shifts by a tensor"},
           {"GEMM uops=zero iter_out=2 iter_in=2 dst_factor_in=1",
            "within 2 steps of the last time, which the HLS core gets wrong"},
           {"ALU ADD uops=zero iter_in=9 dst_factor_in=4 src_factor_in=3",
            "within 2 steps of writing it, which the HLS and Chisel cores get wrong"},
           {"STORE pop_prev\nLOAD ACC push_next", "from later in the stream"},
           {"LOAD INP pop_prev", "flag that its module lacks"},
           {flood, "256th waiting token"},
           {"LOAD INP", "may not be the last to run"},
           {".buffer ACC\n.zero 64\nALU ADD imm=1 uops=zero", "what an earlier launch left"}}) {
    EXPECT_THAT(warnings_of(text + "\nFINISH"), HasSubstr(complaint)) << text;
  }
  Program garbage = after_uops("FINISH");
  garbage.instructions.back()[1] = 1;
  EXPECT_THAT(joined(check(garbage, {.portable = true}).warnings), HasSubstr("unused bits"));
  EXPECT_THAT(check(garbage).warnings, IsEmpty());
  EXPECT_THAT(joined(check(assemble(".config LOG_BLOCK=5\nFINISH"), {.portable = true}).warnings),
              HasSubstr("only the default config"));
}

TEST(Portability, WhatIsJustInsideTheRulesHasNone) {
  EXPECT_EQ(warnings_of(R"(LOAD UOP sram_base=2046 dram_base=1 x_size=2
                           LOAD INP dram_base=1 x_size=1 x_pad_0=1
                           LOAD WGT dram_base=1 x_size=1 push_next
                           GEMM reset uops=zero iter_out=3 iter_in=3 dst_factor_in=1
                           GEMM uops=zero iter_out=2 iter_in=3 dst_factor_in=1 pop_prev
                           ALU SHR imm=-16 uops=zero push_next
                           STORE dram_base=1 x_size=3 pop_prev push_prev
                           FINISH pop_next)"),
            "");
}

using GeneratedPrograms = OnEachConfig;

TEST_P(GeneratedPrograms, HaveExactFootprints) {
  const Program program = random_program(config(), 1);
  for (Replay replay(program); replay.next(); replay.finish_instruction()) {
    const Operation& operation = replay.stream()[*replay.next()].operation;
    Touched found;
    for (const Access& access : exact_footprint(operation, config(), replay.buffers().uop)) {
      for (int64_t place = access.begin; place < access.end; ++place) {
        (access.writes ? found.written : found.read).emplace(access.space, place);
      }
    }
    ASSERT_TRUE(found == touched_by(operation, config(), replay.buffers().uop)) << *replay.next();
  }
}

std::vector<Instruction> without_pair(std::vector<Instruction> stream, TokenQueue queue,
                                      std::size_t number) {
  const TokenPairs pairs(stream);
  const bool onwards = producer(queue) < consumer(queue);
  TokenFlags& pusher = stream[pairs.pushers(queue)[number]].flags;
  TokenFlags& popper = stream[pairs.poppers(queue)[number]].flags;
  (onwards ? pusher.push_next : pusher.push_prev) = false;
  (onwards ? popper.pop_prev : popper.pop_next) = false;
  return stream;
}

/// Where a race's remedy is just a push and a pop, those must end it.
void expect_remedy_works(std::vector<Instruction> stream, const Program& original,
                         const Finding& race) {
  const int64_t first = race.instructions[0];
  const int64_t second = race.instructions[1];
  for (const TokenQueue queue : token_queues) {
    if (producer(queue) != module_of(stream[first].operation) ||
        !race.message.ends_with(fmt::format("add {} to instruction {} and {} to instruction {}",
                                            push_flag_name(queue), first, pop_flag_name(queue),
                                            second))) {
      continue;
    }
    set_push(stream[first], queue);
    set_pop(stream[second], queue);
    for (const Finding& left : check(program_of(stream, original.memory, original.config)).faults) {
      EXPECT_NE(left.kind, FindingKind::deadlock);
      EXPECT_NE(left.instructions, race.instructions);
    }
  }
}

void expect_same_result_under_any_timing(const Program& program, const Bytes& expected) {
  EXPECT_TRUE(same(make_backend("fast", program.config)->run(program).memory, expected));
  for (const Config::Settings& timing : {Config::Settings{"DRAM_LATENCY=1", "LOG_BUS_WIDTH=10"},
                                         {"DRAM_LATENCY=1", "LOG_BUS_WIDTH=5", "MAX_BURST=1"},
                                         {"DRAM_LATENCY=24"},
                                         {"DRAM_LATENCY=3000", "MAX_BURST=3"}}) {
    EXPECT_TRUE(
        same(make_backend("model", program.config.with(timing))->run(program).memory, expected));
  }
}

// Takes out each push and its pop in turn, for good if no two instructions needed them.
TEST_P(GeneratedPrograms, AreFaultedJustWhenANeededTokenIsRemoved) {
  int needed = 0;
  int needless = 0;
  for (uint64_t seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    const Program original = random_program(config(), seed, 50);
    const Conflicts conflicts(original);
    const Bytes expected = run_in_stream_order(original);
    std::vector<Instruction> stream = decode_stream(original);
    ASSERT_EQ(joined(check(original).faults), "");
    for (const TokenQueue queue : token_queues) {
      for (std::size_t number = TokenPairs(stream).poppers(queue).size(); number-- > 0;) {
        const std::vector<Instruction> fewer = without_pair(stream, queue, number);
        const Program program = program_of(fewer, original.memory, config());
        const Verdict verdict = check(program);
        ASSERT_EQ(verdict.faults.empty(), conflicts.are_ordered_in(fewer))
            << joined(verdict.faults);
        if (verdict.faults.empty()) {
          ++needless;
          stream = fewer;
          expect_same_result_under_any_timing(program, expected);
        } else {
          ++needed;
          expect_remedy_works(fewer, original, verdict.faults[0]);
        }
      }
    }
  }
  RecordProperty("needed", needed);
  RecordProperty("needless", needless);
  EXPECT_GT(needed, 0);
  EXPECT_GT(needless, 0);
}

INSTANTIATE_TEST_SUITE_P(, GeneratedPrograms, testing::ValuesIn(all_configs()), config_name);
// The model's runs make these slow, and deep buffers more so.
INSTANTIATE_TEST_SUITE_P(Extended, GeneratedPrograms, testing::Values(extended_configs().front()),
                         config_name);

}  // namespace
}  // namespace vtakit::test
