#include "support/fixtures.hpp"
#include "support/instructions.hpp"
#include "vtakit/isa/disassembly.hpp"

namespace vtakit::test {
namespace {

/// Each value at the lowest bit of its field.
InstructionWord bits(std::initializer_list<std::pair<int, uint64_t>> fields) {
  InstructionWord word{};
  for (const auto& [position, value] : fields) word[position / 64] |= value << (position % 64);
  return word;
}

void expect_coded_as(const Instruction& instruction, const InstructionWord& word,
                     const Config& config = {}) {
  EXPECT_EQ(encode(instruction, config), word);
  EXPECT_EQ(decode(word, config), instruction);
}

constexpr LoopNest loops{11, 12, 13, 14, {15, 16}, {17, 18}};

TEST(Encoding, TransfersHaveVtasBitPositions) {
  const Transfer transfer{MemoryType::acc_8bit, 0xfedc, 0xfedcba98, 3, 4, 5, 6, 7, 8, 9};
  InstructionWord word = bits({{3, 1},
                               {6, 1},
                               {7, 5},
                               {10, 0xfedc},
                               {26, 0xfedcba98},
                               {64, 3},
                               {80, 4},
                               {96, 5},
                               {112, 6},
                               {116, 7},
                               {120, 8},
                               {124, 9}});
  expect_coded_as({Load{transfer}, both(pop_prev, push_next)}, word);
  word[0] |= 1;
  expect_coded_as({Store{transfer}, both(pop_prev, push_next)}, word);
}

TEST(Encoding, GemmHasVtasBitPositions) {
  expect_coded_as({Gemm{loops, {19, 20}, true}, pop_next}, bits({{0, 2},
                                                                 {4, 1},
                                                                 {7, 1},
                                                                 {8, 11},
                                                                 {21, 12},
                                                                 {35, 13},
                                                                 {49, 14},
                                                                 {64, 15},
                                                                 {75, 16},
                                                                 {86, 17},
                                                                 {97, 18},
                                                                 {108, 19},
                                                                 {118, 20}}));
}

TEST(Encoding, AluHasVtasBitPositions) {
  expect_coded_as({Alu{loops, AluOp::mul, true, -2}, push_prev}, bits({{0, 4},
                                                                       {5, 1},
                                                                       {8, 11},
                                                                       {21, 12},
                                                                       {35, 13},
                                                                       {49, 14},
                                                                       {64, 15},
                                                                       {75, 16},
                                                                       {86, 17},
                                                                       {97, 18},
                                                                       {108, 4},
                                                                       {111, 1},
                                                                       {112, 0xfffe}}));
}

TEST(Encoding, FinishIsItsOpcode) { expect_coded_as({Finish{}}, {3, 0}); }

TEST(Encoding, FlagsCanBeAddedLater) {
  InstructionWord word = bits({{0, 3}, {3, 1}, {70, 1}});
  add_flags(word, {.pop_next = true, .push_next = true}, Config());
  EXPECT_EQ(word, bits({{0, 3}, {3, 1}, {4, 1}, {6, 1}, {70, 1}}));
}

TEST(Encoding, AFactorThatFitsMovesIntoTheFirstWord) {
  const Config config = Config().with({"LOG_UOP_BUFF_SIZE=11", "LOG_ACC_BUFF_SIZE=15"});
  expect_coded_as({Gemm{loops, {19, 20}}},
                  bits({{0, 2},
                        {8, 11},
                        {17, 12},
                        {27, 13},
                        {41, 14},
                        {55, 15},
                        {64, 16},
                        {73, 17},
                        {84, 18},
                        {95, 19},
                        {105, 20}}),
                  config);
}

TEST(Encoding, UopSourceIsAsWideAsTheDeeperBuffer) {
  EXPECT_EQ(encode(Uop{1, 2, 3}, Config()), 1U | 2U << 11 | 3U << 22);
  EXPECT_EQ(encode(Uop{1, 2, 3}, Config().with({"LOG_ACC_BUFF_SIZE=15"})), 1U | 2U << 9 | 3U << 20);
  EXPECT_EQ(encode(Uop{1, 2, 3}, Config().with({"LOG_INP_BUFF_SIZE=12"})),
            1U | 2U << 11 | 3U << 22);
}

TEST(Encoding, AnyBitsDecodeToSomethingThatEncodes) {
  Random random(1);
  const auto word = [&] {
    return static_cast<uint64_t>(random.between(0, UINT32_MAX) << 32 |
                                 random.between(0, UINT32_MAX));
  };
  for (const auto& [name, config] : all_configs()) {
    for (int i = 0; i < 2000; ++i) {
      const InstructionWord bits{word(), word()};
      const Instruction instruction = decode(bits, config);
      const InstructionWord clean = encode(instruction, config);
      ASSERT_EQ(decode(clean, config), instruction) << name;
      ASSERT_EQ((clean[0] & ~bits[0]) | (clean[1] & ~bits[1]), 0U) << name;
      const Uop uop = decode_uop(static_cast<uint32_t>(word()), config);
      ASSERT_EQ(decode_uop(encode(uop, config), config), uop) << name;
    }
  }
}

TEST(Encoding, RefusesAValueThatItsFieldCannotHold) {
  EXPECT_THAT(refusal([] { encode({load_row(MemoryType::inp, 0, 0, 65536)}, Config()); }),
              HasSubstr("x_size is 65536"));
  EXPECT_THAT(refusal([] { encode(Uop{-1, 0, 0}, Config()); }), HasSubstr("dst is -1"));
}

TEST(Disassembly, NamesEveryFieldThatIsSet) {
  EXPECT_EQ(disassemble({load_row(MemoryType::wgt, 0, 7, 2), push_next}),
            "LOAD WGT dram_base=7 y_size=1 x_size=2 x_stride=2 push_next");
  EXPECT_EQ(disassemble({Alu{{.uop_end = 1}, AluOp::shr, true, -3}}),
            "ALU SHR uop_end=1 iter_out=0 iter_in=0 use_imm imm=-3");
  EXPECT_EQ(disassemble({Unassigned{6}}), "OPCODE_6");
}

}  // namespace
}  // namespace vtakit::test
