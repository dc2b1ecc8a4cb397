// ISA=vtax: its configs, its encoding, what is illegal, and what the checker finds.

#include <fmt/format.h>

#include "support/audit.hpp"
#include "support/conflicts.hpp"
#include "support/fixtures.hpp"
#include "support/instructions.hpp"
#include "support/random_programs.hpp"
#include "support/stream_order.hpp"
#include "vtakit/isa/assembly.hpp"
#include "vtakit/isa/check.hpp"
#include "vtakit/isa/disassembly.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/isa/program_folder.hpp"
#include "vtakit/sim/backend.hpp"
#include "vtakit/sim/restore.hpp"

namespace vtakit::test {
namespace {

Config vtax_with(Config::Settings settings = {}) {
  settings.emplace_back("ISA=vtax");
  return Config().with(settings);
}

/// Of UOP, WGT, INP and ACC.
std::vector<int> field_widths(const Config& config) {
  return {config.field_bits(MemoryType::uop), config.field_bits(MemoryType::wgt),
          config.field_bits(MemoryType::inp), config.field_bits(MemoryType::acc)};
}

TEST(ExtendedConfig, IsWrittenOnlyForVtax) {
  EXPECT_EQ(Config().with({"ISA=vta"}).to_json(), Config().to_json());
  EXPECT_THAT(Config().to_json(), testing::Not(HasSubstr("ISA")));
  EXPECT_THAT(vtax_with().settings(), ElementsAre("ISA=vtax"));
  EXPECT_TRUE(Config::parse(vtax_with().to_json()).core().features.extended);
  EXPECT_EQ(Config().depth(MemoryType::scale), 0);
  EXPECT_EQ(vtax_with().depth(MemoryType::scale) * vtax_with().element_bytes(MemoryType::scale),
            8192);
  EXPECT_THAT(refusal([] { vtax_with({"TARGET=pynq"}); }),
              HasSubstr("TARGET pynq has the HLS core"));
  EXPECT_THAT(refusal([] { Config().with({"ISA=vtay"}); }), HasSubstr("one of vta, vtax"));
}

TEST(ExtendedConfig, CapsFieldsOnlyWhereVtaCannotHoldThem) {
  const Config deepest = vtax_with({"LOG_UOP_BUFF_SIZE=18", "LOG_WGT_BUFF_SIZE=24",
                                    "LOG_INP_BUFF_SIZE=20", "LOG_ACC_BUFF_SIZE=22"});
  for (const MemoryType type : Config().buffers()) EXPECT_EQ(deepest.depth(type), 65536);
  EXPECT_THAT(field_widths(deepest), ElementsAre(13, 10, 11, 11));
  EXPECT_THAT(field_widths(vtax_with({"LOG_INP_BUFF_SIZE=20", "LOG_ACC_BUFF_SIZE=15"})),
              ElementsAre(13, 10, 11, 9));
  EXPECT_THAT(field_widths(vtax_with({"LOG_INP_BUFF_SIZE=16", "LOG_WGT_BUFF_SIZE=17"})),
              ElementsAre(13, 9, 12, 11));
  EXPECT_THAT(refusal([] { vtax_with({"LOG_INP_BUFF_SIZE=21"}); }),
              HasSubstr("sram_base overflows"));
}

TEST(ExtendedEncoding, ReduceLiesAsTheManualSays) {
  const Instruction instruction{Reduce{.kind = Reduce::Kind::maximum,
                                       .result = Reduce::Result::table,
                                       .wide = true,
                                       .table = 1,
                                       .uop_begin = 0xabcd,
                                       .uop_count = 0x1234,
                                       .blocks = 0x321,
                                       .rows = 0x4567,
                                       .columns = 0x89ab,
                                       .dst = 0xd001,
                                       .src = 0x5001,
                                       .wgt = 0xe001,
                                       .scale = 0x21,
                                       .dst_factors = {0xd002, 0xd003},
                                       .src_factors = {0x5002, 0x5003},
                                       .wgt_block = 0xe002,
                                       .scale_per_block = true,
                                       .zero_point = -2,
                                       .lead = 0xcd,
                                       .trail = 0xef,
                                       .taps = 9},
                                pop_next};
  const Program program = program_of({instruction, {Finish{}}}, {}, vtax_with());
  EXPECT_THAT(program.instructions,
              ElementsAre(InstructionWord{0x09fe'5234'abcd'7915, 0xefcd'89ab'4567'8721},
                          InstructionWord{0xe001'd003'd002'd001, 0xe002'5003'5002'5001},
                          InstructionWord{3, 0}));
  EXPECT_EQ(instruction_count(program), 2);
  EXPECT_EQ(decode_stream(program).front(), instruction);
  EXPECT_THAT(refusal([&] { encode(instruction, program.config); }),
              HasSubstr("does not fit in one slot"));
  EXPECT_THAT(refusal([] { program_of({{Reduce{.zero_point = 128}}}, {}, vtax_with()); }),
              HasSubstr("zero_point is 128"));
  EXPECT_EQ(disassemble({one_entry(Reduce::Kind::window, 3), push_next}),
            "REDUCE WINDOW SUM clear uop_count=3 blocks=1 rows=1 columns=1 push_next");
}

/// Instructions 0 to 4 fill the start of each buffer but ACC and OUT. Uop 1 is blank.
Program after_loads(const std::string& text) {
  Program program = assemble(R"(.config ISA=vtax
      .memory 0x10000
      .uops three
      .uop
      .uop dst=1 src=2047 wgt=1023
      .uop src=1
      LOAD INP dram_base=1 x_size=4
      LOAD WGT dram_base=1 x_size=1
      LOAD SCALE dram_base=1 x_size=1
      LOAD TABLE dram_base=1 x_size=1 push_next
      LOAD UOP uops=three pop_prev
      )" + text);
  program.source = {};
  return program;
}

std::string first_fault(const Program& program) {
  const Verdict verdict = check(program);
  return verdict.faults.empty() ? "" : verdict.faults.front().message;
}

std::string first_fault(const std::string& text) {
  return first_fault(after_loads(text + "\nFINISH"));
}

TEST(ExtendedFaults, IllegalFormsAreRefusedEvenWithoutSteps) {
  for (const auto& [text, complaint] : std::initializer_list<std::pair<const char*, const char*>>{
           {"MATRIX spare_15", "sets a spare bit"},
           {"MATRIX spare_47", "sets a spare bit"},
           {"kind=4", "has the unassigned kind 4"},
           {"kind=7", "has the unassigned kind 7"},
           {"PRODUCT clear", "is a PRODUCT with clear"},
           {"PRODUCT SCALED", "is a PRODUCT with clear, or with a result"},
           {"MAXIMUM", "is a MAXIMUM of 0 taps, but must have 1 to 16"},
           {"MAXIMUM taps=17", "is a MAXIMUM of 17 taps"}}) {
    EXPECT_THAT(first_fault(fmt::format("REDUCE MAXIMUM taps=16\nREDUCE {}", text)),
                HasSubstr(fmt::format("illegal-instruction: instruction 6 {}", complaint)));
  }
  Program cut = after_loads("FINISH\nREDUCE MATRIX");
  cut.instructions.pop_back();
  EXPECT_THAT(first_fault(cut), HasSubstr("instruction 6 is half of a REDUCE"));
}

TEST(ExtendedFaults, OnVtaEveryNewCodeIsIllegal) {
  for (const Operation& operation :
       {Operation(one_entry(Reduce::Kind::matrix)), Operation(load_row(MemoryType::scale, 0, 0, 1)),
        Operation(load_row(MemoryType::table, 0, 0, 0))}) {
    const Program program = program_of({no_op(Module::load), {operation}, {Finish{}}});
    for (const Config& device : {Config(), vtax_with()}) {
      for (const char* name : {"fast", "model"}) {
        EXPECT_THAT(
            fault_of([&] { make_backend(name, device)->run(program); }).message,
            AllOf(HasSubstr("illegal-instruction: instruction 1"), HasSubstr("needs ISA=vtax")));
      }
    }
  }
}

TEST(ExtendedFaults, AFolderReadAsVtaFaultsAtItsFirstNewCode) {
  const TempDir dir;
  OutputFiles files;
  write_program(assemble(".config ISA=vtax\nLOAD INP\nREDUCE MATRIX\nFINISH"), dir.path(), files);
  files.commit();
  EXPECT_THAT(read_program(dir.path()).source.lines, ElementsAre(2, 3, 4));
  EXPECT_THAT(first_fault(read_program(dir.path(), std::nullopt, {"ISA=vta"})),
              AllOf(HasSubstr("instruction 1 has the unassigned opcode 5"), HasSubstr("input:3")));
}

TEST(ExtendedFaults, OnlyWhatAStepTouchesMustBeInRangeAndDefined) {
  for (const auto& [text, fault] : std::initializer_list<std::pair<const char*, const char*>>{
           {"MATRIX uops=three blocks=2 dst=2047", "writes up to ACC entry 2048"},
           {"MATRIX uops=three src=2047", "reads up to INP entry 2048"},
           {"WINDOW uops=three blocks=2 wgt_block=1024", "reads up to WGT entry 1024"},
           {"MATRIX BYTE uops=three blocks=2 scale=31 scale_per_block",
            "reads up to SCALE entry 32"},
           {"WINDOW uop_bgn=8191 uop_count=3 lead=1", "reads up to UOP entry 8192"},
           {"WINDOW uops=three lead=5 trail=2 src_column=2048", "reads up to INP entry 2048"},
           {"WINDOW uops=three lead=5 src_column=3", "reads INP entries 4, which nothing"},
           {"MATRIX BYTE uops=three scale=1", "reads SCALE entries 1, which nothing"},
           {"MATRIX TABLE uops=three table=1", "reads TABLE entries 1, which nothing"}}) {
    EXPECT_THAT(first_fault(fmt::format("REDUCE clear {}", text)), HasSubstr(fault));
  }
  for (const char* text :
       {"MATRIX uop_bgn=1 uop_count=1 src=65535 wgt=65535 scale=63 table=1",
        "WINDOW uops=three lead=5 trail=3 src_column=2048", "WINDOW uops=three lead=4 src_column=3",
        "WINDOW uop_bgn=2 uop_count=8191", "MAXIMUM uops=three taps=1 wgt=65535",
        "MATRIX uops=three rows=0 dst=65535"}) {
    EXPECT_EQ(first_fault(fmt::format("REDUCE clear {}", text)), "") << text;
  }
  EXPECT_THAT(first_fault("REDUCE MATRIX uops=three"), HasSubstr("reads ACC entries 0, which"));
  EXPECT_THAT(
      first_fault("REDUCE MATRIX SCALED clear uops=three push_next\nSTORE x_size=1 pop_prev"),
      HasSubstr("reads OUT entries 0, which no GEMM or ALU step, and no BYTE or TABLE"));
}

TEST(ExtendedFaults, RacesAreFoundInTheNewBuffers) {
  for (const char* buffer : {"SCALE", "TABLE"}) {
    const Program program = after_loads(fmt::format(
        "REDUCE MATRIX TABLE clear uops=three\nLOAD {} x_size=1 push_next\nFINISH pop_prev",
        buffer));
    EXPECT_THAT(first_fault(program),
                HasSubstr(fmt::format(
                    "race: instruction 6 may write {} entries 0 before instruction 5", buffer)));
    EXPECT_EQ(audit(program), "instruction 6: a race");
  }
}

TEST(ExtendedFaults, OnlyAResultThatWritesOutRacesWithAStore) {
  const auto beside_a_store = [](const char* result) {
    return after_loads(fmt::format(R"(REDUCE MATRIX BYTE clear uops=three push_next
                                      STORE dram_base=9 x_size=1 pop_prev push_prev
                                      REDUCE MATRIX {} uops=three
                                      FINISH pop_next)",
                                   result));
  };
  EXPECT_EQ(audit(beside_a_store("SCALED")), "");
  EXPECT_EQ(audit(beside_a_store("BYTE")), "instruction 7: a race");
  EXPECT_THAT(first_fault(beside_a_store("BYTE")), HasSubstr("7 may write OUT entries 0"));
}

TEST(ExtendedFaults, ReduceTakesTwoPlacesInTheQueue) {
  const auto deadlocks = [](int reduces, int others) {
    std::vector<Instruction> stream{tokens_only(Module::compute, pop_prev)};
    repeat(stream, others, no_op(Module::compute));
    repeat(stream, reduces, {Reduce{}});
    stream.insert(stream.end(), {tokens_only(Module::load, push_next), {Finish{}}});
    return first_fault(program_of(stream, {}, vtax_with())).starts_with("deadlock");
  };
  EXPECT_FALSE(deadlocks(255, 1));
  EXPECT_TRUE(deadlocks(255, 2));
  EXPECT_TRUE(deadlocks(256, 0));
}

TEST(ExtendedFaults, TheCheckerFollowsEntriesAndNotSteps) {
  EXPECT_EQ(first_fault("REDUCE WINDOW clear uops=three blocks=4 rows=65535 columns=65535"), "");
  EXPECT_THAT(
      refusal([] { first_fault("REDUCE WINDOW uops=three blocks=1023 rows=65535 columns=65535"); }),
      HasSubstr("over the limit of 68719476736 steps"));
}

TEST(ExtendedFaults, NoNewCodeIsPortable) {
  const Program program = after_loads(R"(REDUCE MATRIX BYTE clear uops=three push_next
                                         STORE dram_base=9 x_size=1 pop_prev push_prev
                                         FINISH pop_next)");
  const auto about = [](const char* name) {
    return testing::Field(
        &Finding::message,
        HasSubstr(fmt::format("uses {}, which only the core of ISA=vtax has", name)));
  };
  EXPECT_THAT(check(program, {.portable = true}).warnings,
              ElementsAre(about("SCALE"), about("TABLE"), about("REDUCE")));
}

TEST(ExtendedBuffers, FilesOfBothVersionsOpen) {
  SavedBuffers saved = undefined_buffers(Config());
  saved[MemoryType::out].defined[0] = true;
  saved[MemoryType::out].contents[0] = 7;
  const Bytes five = to_bytes(saved);
  ASSERT_TRUE(as_text(five).starts_with("VTABUF1\n"));

  SavedBuffers extended = parse_saved_buffers(five, vtax_with());
  EXPECT_TRUE(extended[MemoryType::out] == saved[MemoryType::out]);
  EXPECT_EQ(extended[MemoryType::scale].defined, std::vector<bool>(32));
  extended[MemoryType::table].defined[1] = true;
  extended[MemoryType::table].contents.back() = 9;
  const Bytes seven = to_bytes(extended);
  EXPECT_TRUE(as_text(seven).starts_with("VTABUF2\n"));
  EXPECT_EQ(seven.size(), five.size() + 16 + std::size_t{32 + 2} * 257);
  EXPECT_TRUE(parse_saved_buffers(seven, vtax_with()) == extended);
  EXPECT_THAT(refusal([&] { parse_saved_buffers(seven, Config()); }), HasSubstr("need ISA=vtax"));
}

using ExtendedPrograms = OnEachConfig;

TEST_P(ExtendedPrograms, RestoreEveryBuffer) {
  Random random(5);
  Program program{.config = config(), .buffers = undefined_buffers(config())};
  Buffers expected(config());
  for (const MemoryType type : config().buffers()) {
    const int64_t size = config().element_bytes(type);
    for (const int64_t entry :
         {int64_t{0}, random.between(0, config().depth(type) - 1), config().depth(type) - 1}) {
      uint8_t* element = &(*program.buffers)[type].contents[entry * size];
      std::ranges::copy(random.tensor({size}).values, element);
      expected.set(type, entry, element, config());
    }
  }
  EXPECT_TRUE(make_executor_for(program, KernelSet::reference)->buffers() == expected);
}

TEST_P(ExtendedPrograms, PassTheCheckerAndRunAlikeOnEachBackEnd) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const Program program = random_program(config(), seed);
    ASSERT_EQ(first_fault(program), "") << seed;
    const Bytes expected = run_in_stream_order(program);
    for (const char* name : {"fast", "model"}) {
      EXPECT_TRUE(same(make_backend(name, config())->run(program).memory, expected))
          << seed << name;
    }
  }
}

TEST_P(ExtendedPrograms, HaveTheFootprintsOfTheirSteps) {
  const auto executor = make_executor(config(), KernelSet::reference);
  Program program = random_program(config(), 9, 300);
  for (const Instruction& instruction : decode_stream(program)) {
    const Operation& operation = instruction.operation;
    const auto& uops = executor->buffers().uop;
    if (std::holds_alternative<Reduce>(operation)) {
      const Touched expected = touched_by(operation, config(), uops);
      Touched found;
      for (const Access& access : exact_footprint(operation, config(), uops)) {
        for (int64_t place = access.begin; place < access.end; ++place) {
          (access.writes ? found.written : found.read).emplace(access.space, place);
        }
      }
      ASSERT_TRUE(found == expected) << disassemble(instruction);
      for (const auto [space, begin, end, writes] : footprint(operation, config(), uops)) {
        const auto& places = writes ? expected.written : expected.read;
        EXPECT_EQ(places.lower_bound({space, 0})->second, begin);
        EXPECT_EQ(std::prev(places.lower_bound({space, INT64_MAX}))->second, end - 1);
      }
    }
    executor->execute({0, instruction}, program.memory);
  }
}

INSTANTIATE_TEST_SUITE_P(, ExtendedPrograms, testing::ValuesIn(extended_configs()), config_name);

TEST(ExtendedGenerator, DrawsEveryKindAndResultAndReachesDeepEntries) {
  const Config config = extended_configs().back().config;
  std::set<std::string> forms;
  std::set<Space> deep;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    for (const Instruction& instruction : decode_stream(random_program(config, seed))) {
      const auto* reduce = std::get_if<Reduce>(&instruction.operation);
      if (reduce == nullptr || reduce->steps() == 0) continue;
      forms.insert(mnemonic(*reduce));
      if (reduce->uop_begin >= 8192) deep.insert(Space::uop);
      if (reduce->src >= 2048) deep.insert(Space::inp);
      if (reduce->dst >= 2048) deep.insert(Space::acc);
      if (reduce->wgt >= 1024 && reduce->counts_as_gemm()) deep.insert(Space::wgt);
    }
  }
  // PRODUCT has only one result.
  EXPECT_EQ(forms.size(), 3 * 4 + 1);
  EXPECT_EQ(deep.size(), 4);
}

using StockPrograms = WithData;

TEST_F(StockPrograms, GiveTheSameMemoryOnVtaxAndOnLargerBuffers) {
  const Config larger = vtax_with({"LOG_UOP_BUFF_SIZE=16", "LOG_WGT_BUFF_SIZE=20",
                                   "LOG_INP_BUFF_SIZE=20", "LOG_ACC_BUFF_SIZE=19"});
  int on_larger = 0;
  for (const fs::path& folder : cases("programs")) {
    Program program = read_program(folder, std::nullopt, {"ISA=vtax"});
    const Bytes expected = file_bytes(folder / "expected.bin");
    EXPECT_TRUE(same(make_backend("model", program.config)->run(program).memory, expected))
        << folder;
    if (program.config.geometry() != Geometry()) continue;
    program.config = larger;
    EXPECT_TRUE(same(make_backend("fast", larger)->run(program).memory, expected)) << folder;
    ++on_larger;
  }
  EXPECT_GT(on_larger, 0);
}

}  // namespace
}  // namespace vtakit::test
