#include "vtakit/isa/assembly.hpp"

#include <numeric>
#include <sstream>

#include <fmt/format.h>

#include "support/fixtures.hpp"
#include "support/instructions.hpp"
#include "support/random_programs.hpp"
#include "vtakit/isa/check.hpp"
#include "vtakit/isa/program_folder.hpp"
#include "vtakit/sim/backend.hpp"

namespace vtakit::test {
namespace {

using enum MemoryType;

std::string listing(const Program& program, bool with_data = true) {
  std::ostringstream out;
  write_listing(program, out, with_data);
  return out.str();
}

/// Returns the program that comes back.
Program expect_round_trip(const Program& program) {
  Program back = assemble(listing(program));
  EXPECT_EQ(back.config.to_json(), program.config.to_json());
  EXPECT_TRUE(decode_stream(back) == decode_stream(program));
  // Only unused bits may differ.
  EXPECT_TRUE(back.instructions == encode_stream(decode_stream(program), program.config));
  EXPECT_TRUE(same(back.memory, program.memory));
  EXPECT_EQ(back.layers, program.layers);
  EXPECT_EQ(back.regions, program.regions);
  EXPECT_TRUE(back.buffers == program.buffers);
  EXPECT_EQ(back.tokens, program.tokens);
  return back;
}

using AssemblyWithData = WithData;

TEST_F(AssemblyWithData, EveryProgramComesBackAndBehavesTheSame) {
  for (const fs::path& folder : cases("programs")) {
    SCOPED_TRACE(folder);
    const Program back = expect_round_trip(read_program(folder));
    EXPECT_TRUE(same(make_backend("fast", back.config)->run(back).memory,
                     file_bytes(folder / "expected.bin")));
  }
  for (const fs::path& folder : cases("faulty")) expect_round_trip(read_program(folder));
}

using Listings = OnEachConfig;

TEST_P(Listings, OfGeneratedProgramsAndOfNoiseComeBack) {
  const char* target = config().core().features.extended ? "TARGET=intelfocl" : "TARGET=ultra96";
  Program program = random_program(config().with({target, "CLOCK_MHZ=142.857"}), 3);
  expect_round_trip(program);
  Random random(4);
  for (InstructionWord& word : program.instructions) {
    for (uint64_t& half : word) {
      half = random.between(0, INT64_MAX - 1) * uint64_t{2} + random.between(0, 1);
    }
  }
  program.memory.resize(1001);
  expect_round_trip(program);
}

INSTANTIATE_TEST_SUITE_P(, Listings, testing::ValuesIn(all_configs()), config_name);
INSTANTIATE_TEST_SUITE_P(Extended, Listings, testing::ValuesIn(extended_configs()), config_name);

TEST(Listing, KeepsNamesRegionsAndSavedBuffers) {
  Program program = program_of(std::vector(5, Instruction{Finish{}}), Bytes(99, 7));
  program.layers = {
      {"\x1b[2J\n\"\\ #\xff\xc2\x9b", "", 1, 2, 3}, {"größe", "ADD", 3, 3}, {"", "x y", 3, 4}};
  program.regions = {{"a b", 50, 49}, {"a b", 0, 60}, {"BLOCK", 99, 0}};
  program.config = Config().with({"ISA=vtax"});
  SavedBuffers& buffers = program.buffers.emplace(undefined_buffers(program.config));
  for (const MemoryType type : all_buffers) {
    buffers[type].defined[1] = buffers[type].defined.back() = true;
    buffers[type].contents.back() = 9;
  }
  expect_round_trip(program);
  EXPECT_THAT(listing(program), AllOf(HasSubstr("größe"), testing::Not(HasSubstr("\x1b"))));
}

TEST(Listing, ShowsModulesUopsPairsAndLayers) {
  const Program program = assemble(R"(.uops four
      .uop dst=1
      .uop src=2
      .uop wgt=3
      .uop
      .layer stem op=CONV_2D macs=9
      LOAD UOP uops=four push_prev
      LOAD INP pop_next push_next
      GEMM uops=four pop_prev
      ALU MAX imm=0 uops=four push_next
      .endlayer
      GEMM uop_bgn=9 uop_end=10
      STORE x_size=9999)");
  EXPECT_EQ(listing(program, false), R"(
.layer "stem" op="CONV_2D" macs=9
    0 compute  LOAD UOP dram_base=1 y_size=1 x_size=4 x_stride=4 push_prev  # push_prev to 1; at 0x4 (four+0x0); input:7
    1 load     LOAD INP pop_next push_next  # pop_next from 0; push_next to 2; input:8
    2 compute  GEMM uop_end=4 iter_out=1 iter_in=1 pop_prev  # pop_prev from 1; input:9
               # uop 0: dst=1 src=0 wgt=0 | uop 1: dst=0 src=2 wgt=0 | uop 2: dst=0 src=0 wgt=3
               # uop 3: dst=0 src=0 wgt=0
    3 compute  ALU MAX uop_end=4 iter_out=1 iter_in=1 use_imm push_next  # push_next to nothing; input:10
               # the uops of instruction 2
.endlayer
    4 compute  GEMM uop_bgn=9 uop_end=10 iter_out=1 iter_in=1  # input:12
               # uop 9: unknown
    5 store    STORE OUT y_size=1 x_size=9999 x_stride=9999  # buffer-range; input:13

.memory 0x14
.region "four" at=0x4 bytes=0x10
)");
}

TEST(Assembler, PlacesRegionsAndCountsTheirElements) {
  const Program program = assemble(R"(
      .const N = (1 << 4) - 2 * 3 % 4 + -0b10 + 010   ; 22, and no octal
      LOAD ACC dram_base=late + 1, x_size = count(late)   ; before its region
      LOAD UOP uops=second
      ALU SHR imm=-N uops=second
      STORE dram_base=late x_size=count(late) x_stride=0
      .region bytes
      .int8 -128, 127, "file",
      .hex 0aFF 10
      .region late bytes=128
      .zero 4
      .int32 -2
      .uops first sram_base=5
      .uop dst=1
      .uops second
      .uop dst=2 src=1
      .uop wgt=1)",
                                   {.load_values = [](const std::string& name) {
                                     return std::vector{std::ssize(name), int64_t{-1}};
                                   }});
  EXPECT_THAT(program.regions, ElementsAre(Region{"bytes", 256, 7}, Region{"late", 512, 128},
                                           Region{"first", 640, 4}, Region{"second", 644, 8}));
  const auto bytes = [&](int begin, int end) {
    return Bytes(program.memory.begin() + begin, program.memory.begin() + end);
  };
  EXPECT_THAT(bytes(256, 263), ElementsAre(0x80, 0x7f, 4, 0xff, 0x0a, 0xff, 0x10));
  EXPECT_THAT(bytes(515, 521), ElementsAre(0, 0xfe, 0xff, 0xff, 0xff, 0));
  EXPECT_THAT(bytes(644, 652), ElementsAre(2, 8, 0, 0, 0, 0, 0x40, 0));
  EXPECT_TRUE(decode_stream(program) ==
              (std::vector<Instruction>{{load_row(acc, 0, 9, 2)},
                                        {load_row(uop, 6, 161, 2)},
                                        {Alu{{6, 8, 1, 1}, AluOp::shr, true, -22}},
                                        {Store{{out, 0, 32, 1, 8, 0}}}}));
  EXPECT_THAT(program.source.lines, ElementsAre(3, 4, 5, 6));
}

TEST(Assembler, TakesTextAsEditorsSaveIt) {
  const Program clean = assemble(".const n = 2\nLOAD INP x_size=n push_next\nFINISH pop_prev\n");
  for (const char* text :
       {"\xef\xbb\xbf.const n = 2\r\nLOAD INP x_size=n push_next\r\nFINISH pop_prev\r\n",
        ".const n=2\rLOAD INP x_size=n push_next\rFINISH pop_prev",
        "\t.CONST n = 0X2 # caf\xe9\nload\tinp X_SIZE=n, Push_Next \n9 COMPUTE finish "
        "pop_prev\n\n"}) {
    EXPECT_EQ(assemble(text).instructions, clean.instructions);
    EXPECT_EQ(assemble(text).source, clean.source);
  }
}

TEST(Assembler, TakesItsConfigFromTheTextOrTheCaller) {
  const char* text = ".config LOG_BLOCK=5, DRAM_LATENCY = 7\nLOAD INP x_size=BLOCK";
  EXPECT_EQ(std::get<Load>(decode_stream(assemble(text))[0].operation).x_size, 32);
  EXPECT_EQ(assemble(text, {.settings = {"DRAM_LATENCY=9"}}).config.dram_latency(), 9);
  EXPECT_EQ(assemble(text, {.config = Config()}).config.block(), 16);
}

TEST(Assembler, GivesTheLineAndColumnOfAMistake) {
  using namespace std::string_literals;
  for (const auto& [text, message] : std::initializer_list<std::pair<std::string, const char*>>{
           {"\n  MOVE", "2:3: unknown instruction MOVE"},
           {"GEMM iter=2", "1:6: unknown operand iter; choose from pop_prev"},
           {"ALU ADD reset", "1:9: unknown operand reset"},
           {"LOAD x_size=1", "1:1: LOAD must first name its buffer"},
           {"ALU imm=1", "1:1: ALU must name its operation"},
           {"LOAD INP WGT", "1:10: memory_type is given twice"},
           {"LOAD INP x_pad_0=16", "1:18: x_pad_0 is 16, but must be from 0 to 15"},
           {"ALU ADD imm=32768", "1:13: imm is 32768, but must be from -32768 to 32767"},
           {"LOAD INP x_size=n", "1:17: n is not defined"},
           {"LOAD INP x_size=1.5", "1:17: this is not a whole number"},
           {"LOAD INP x_size 1", R"(1:17: expected "=", but found "1")"},
           {"LOAD INP x_size=(1 # )", "1:20: expected \")\", but the line ends"},
           {"LOAD INP x_size=1/0", "1:18: 1 / 0 has no 64-bit value"},
           {".const n = 1 << 62 << 1", "1:20: 4611686018427387904 << 1 has no"},
           {".const n = 99999999999999999999", "1:12: this number is too large"},
           {".const n = " + std::string(999, '('), "1:77: the expression is nested too deeply"},
           {".const n = 1\n.region n", "2:9: n is defined already"},
           {".region r at=8\nLOAD INP dram_base=r",
            "2:20: the address of r is 8, which is no multiple"},
           {".region r\nLOAD INP x_size=r", "2:17: r is a region"},
           {".region r\nGEMM uops=r", "2:11: r is not a block of uops"},
           {".region r bytes=1\n.int8 1, 2", "2:1: this ends 1 bytes beyond its region"},
           {".zero 8\n.org 7\n.int8 1", "3:1: this data, from 0x7 to 0x7, overlaps"},
           {".org 0x7fffffff\n.int32 1", "2:1: over the limit"},
           {".int8 128", "1:7: the value is 128"},
           {".int8 1 2", "1:9: expected a comma"},
           {".int8 \"big\"", "1:7: element 1 of big is 200, which does not fit int8"},
           {R"(.int8 "data\a.npy")", "1:12: the escapes are"},
           {".hex 0a1", "1:8: expected two hexadecimal digits"},
           {".layer \"größe\" ?", "1:16: expected the end of the line"},
           {".layer \"open", "1:8: this string is never closed"},
           {".word 1", "1:2: unknown directive .word"},
           {".config TARGET=sim LOG_BLOK=5\nFINISH", "1:20: unknown config key"},
           {".const n = 1\n.config LOG_BLOCK=5", "2:1: .config must come before"},
           {"0 load GEMM", "1:3: this instruction runs in compute"},
           {"FINISH\xc2\xa0", R"(1:7: expected an operand, but found "\xa0")"},
           {"\xff\xfe"
            "F\0I\0"s,
            "1:4: a zero byte: the file is binary or UTF-16"},
           {"REDUCE MATRIX", "1:1: REDUCE needs .config ISA=vtax"},
           {".buffer SCALE", "1:9: the buffers are UOP, WGT, INP, ACC and OUT"},
           {".config ISA=vtax\nREDUCE BYTE", "2:1: REDUCE must name its kind: MATRIX, WINDOW"},
           {".config ISA=vtax\nREDUCE MATRIX zero_point=128",
            "2:26: zero_point is 128, but must be from -128 to 127"},
           {".config ISA=vtax\nOPCODE_5\nFINISH", "2:1: this opcode is REDUCE's"},
           {".scale shift=64", "1:14: shift is 64, but must be from 0 to 63"},
           {".table 1 / x", "1:10: 1 / 0 has no 64-bit value"},
           {"# nothing", " there is no instruction"}}) {
    const AssemblyOptions options{.file_name = "x.vta", .load_values = [](const std::string&) {
                                    return std::vector<int64_t>{1, 200};
                                  }};
    EXPECT_THAT(refusal([&, &source = text] { assemble(source, options); }),
                testing::StartsWith("x.vta:"s + message));
  }
}

TEST(Assembler, WritesScalesAndTables) {
  const auto memory_of = [](const std::string& data) {
    const auto counting = [](const std::string& count) {
      std::vector<int64_t> values(std::stoi(count));
      std::iota(values.begin(), values.end(), -128);
      return values;
    };
    return assemble(data + "\nFINISH", {.load_values = counting}).memory;
  };
  EXPECT_THAT(
      memory_of(".scale bias=-2 multiplier=0x01020304 shift=33 twice zero_point=-1 min=-3 max=6"),
      ElementsAre(254, 255, 255, 255, 4, 3, 2, 1, 128 + 33, 255, 253, 6, 0, 0, 0, 0));
  const std::string plain = "\n.hex 00000000010000000000807f00000000";
  EXPECT_EQ(memory_of(".scale channels=2"), memory_of(plain + plain));

  const Bytes doubled = memory_of(".table 2 * x + 1");
  ASSERT_EQ(doubled.size(), 256);
  EXPECT_THAT((Bytes{doubled[0], doubled[3], doubled[127], doubled[128], doubled[255]}),
              ElementsAre(1, 7, 127, 128, 255));
  EXPECT_EQ(memory_of(".table \"256\""), memory_of(".table x"));
  EXPECT_THAT(refusal([&] { memory_of(".table \"255\""); }), HasSubstr("has 256 values, not 255"));
}

TEST(Assembler, TheManualsExampleForVtaxGivesWhatItSays) {
  const std::string page = file_text(source_dir() / "docs/assembly.md");
  const std::size_t begin = page.find(".config ISA=vtax LOG_BLOCK");
  const Program program = assemble(page.substr(begin, page.find("```", begin) - begin));
  EXPECT_THAT(check(program).faults, IsEmpty());
  const Bytes memory = make_backend("fast", program.config)->run(program).memory;
  const auto result =
      memory.begin() + std::ranges::find(program.regions, "result", &Region::name)->address;
  EXPECT_THAT(page, HasSubstr(fmt::format(
                        "`{}`", fmt::join(std::vector<int8_t>(result, result + 16), " "))));
}

TEST(Assembly, RefusesTextThatCouldMeanTwoThings) {
  const auto refused = [](const char* text) { return refusal([&] { assemble(text); }); };
  EXPECT_THAT(refused("LOAD INP x_size=32//16 push_next"), HasSubstr("1:19: divide with /"));
  EXPECT_THAT(refused(".region a\n.int8 5 -3"), HasSubstr("2:9: this could be a sign"));
  EXPECT_THAT(refused(".region out\n.region w bytes=16\nSTORE dram_base=out x_size=1"),
              HasSubstr("out is empty"));
}

}  // namespace
}  // namespace vtakit::test
