#include "vtakit/isa/validate.hpp"

#include <cstring>

#include "support/fixtures.hpp"
#include "support/instructions.hpp"

namespace vtakit::test {
namespace {

using enum MemoryType;

ValidStream validate_with_finish(std::vector<Instruction> stream,
                                 const Bytes& memory = Bytes(1 << 16)) {
  stream.push_back({Finish{}});
  return validate(program_of(stream, memory));
}

std::string fault_in(const std::vector<Instruction>& stream, const Bytes& memory = Bytes(1 << 16)) {
  try {
    validate_with_finish(stream, memory);
  } catch (const Fault& fault) {
    return fault.what();
  }
  return "";
}

TEST(Validate, RefusesUnassignedCodes) {
  EXPECT_EQ(fault_in({{Unassigned{5}}}),
            "illegal-instruction: instruction 0 has the unassigned opcode 5 (REDUCE needs "
            "ISA=vtax): OPCODE_5");
  EXPECT_THAT(fault_in({{load_row(out, 0, 0, 1)}}), HasSubstr("memory type 4"));
  EXPECT_THAT(fault_in({{load_row(static_cast<MemoryType>(6), 0, 0, 1)}}),
              HasSubstr("SCALE, which needs ISA=vtax"));
  EXPECT_THAT(fault_in({{with_immediate(static_cast<AluOp>(7), 0)}}), HasSubstr("ALU opcode 7"));
}

TEST(Validate, RangesEndExactlyAtTheBuffersAndMemory) {
  EXPECT_EQ(fault_in({{load_row(inp, 2040, 4088, 8)}, {store_row(2047, 4095, 1)}}), "");
  EXPECT_THAT(fault_in({{load_row(inp, 2041, 0, 8)}}),
              HasSubstr("buffer-range: instruction 0 writes up to INP entry 2048"));
  EXPECT_THAT(fault_in({{store_row(2048, 0, 1)}}), HasSubstr("OUT entry 2048"));
  EXPECT_THAT(fault_in({{load_row(inp, 0, 4089, 8)}}),
              HasSubstr("dram-range: instruction 0 reads up to address 0x1000f"));
  EXPECT_THAT(fault_in({{load_row(wgt, 0, 1 << 24, 1)}}), HasSubstr("address 0x1000000ff"));
  EXPECT_THAT(
      fault_in({{Load{{.type = acc_8bit, .sram_base = 2047, .x_size = 1, .pad_bottom = 2}}}}),
      HasSubstr("ACC entry 2048"));
}

TEST(Validate, FollowsTheUopsThatALoopUses) {
  Bytes memory(64);
  const uint32_t word = encode(Uop{2000, 2040, 0}, Config());
  std::memcpy(&memory[20], &word, sizeof word);
  const Instruction uops{load_row(uop, 0, 5, 1)};
  EXPECT_EQ(fault_in({uops, {Gemm{over_entries(8)}}}, memory), "");
  EXPECT_THAT(fault_in({uops, {Gemm{over_entries(9)}}}, memory),
              HasSubstr("instruction 1 reads up to INP entry 2048"));
  EXPECT_THAT(fault_in({uops, {Alu{over_entries(9)}}}, memory),
              HasSubstr("reads up to ACC entry 2048"));
  EXPECT_THAT(fault_in({{Gemm{{.uop_end = 8193, .iter_out = 1, .iter_in = 1}}}}),
              HasSubstr("UOP entry 8192"));

  // What is not read is not checked, and uops that a STORE may replace are not known.
  EXPECT_EQ(
      fault_in({uops, {Gemm{over_entries(48), {}, true}}, {with_immediate(AluOp::add, 0, 48)}},
               memory),
      "");
  EXPECT_EQ(fault_in({{store_row(0, 1, 1)}, uops, {Gemm{over_entries(9)}}}, memory), "");
  const Instruction around{Store{{out, 0, 0, 2, 1, 2}}};
  const Instruction later{store_row(0, 1, 1), pop_prev};
  EXPECT_THAT(fault_in({around, later, uops, {Gemm{over_entries(9)}, push_next}}, memory),
              HasSubstr("buffer-range"));
}

TEST(Validate, OrdersByTokensNotByPosition) {
  const ValidStream stream =
      validate_with_finish({tokens_only(Module::store, pop_prev),
                            tokens_only(Module::compute, both(pop_prev, push_next)),
                            tokens_only(Module::load, push_next)});
  EXPECT_THAT(stream.schedule.order, ElementsAre(2, 1, 0, 3));
}

TEST(Validate, ADeadlockNamesWhoWaitsForWhom) {
  const Finding finding = fault_of([] {
    validate_with_finish({tokens_only(Module::load, both(pop_next, push_next)),
                          tokens_only(Module::compute, both(pop_prev, push_prev))});
  });
  EXPECT_EQ(finding.kind, FindingKind::deadlock);
  EXPECT_THAT(finding.instructions, ElementsAre(0, 1));
  EXPECT_THAT(
      finding.message,
      HasSubstr(
          "instruction 0 waits in load for a token from compute: LOAD INP pop_next push_next"));
}

TEST(Validate, AFullInstructionQueueBlocksFetch) {
  const auto with_waiting = [](int count) {
    std::vector stream{tokens_only(Module::load, pop_next)};
    repeat(stream, count - 1, no_op(Module::load));
    stream.push_back(tokens_only(Module::compute, push_prev));
    return fault_in(stream);
  };
  EXPECT_EQ(with_waiting(512), "");
  EXPECT_THAT(
      with_waiting(513),
      HasSubstr("instruction 512 waits in fetch for room in the instruction queue of load"));
}

TEST(Validate, AFullTokenQueueBlocksItsProducer) {
  const auto with_pushes = [](int count) {
    return fault_in(std::vector(count, tokens_only(Module::load, push_next)));
  };
  EXPECT_EQ(with_pushes(1024), "");
  EXPECT_THAT(with_pushes(1025),
              HasSubstr("instruction 1024 waits in load for room in the token queue to compute"));
}

TEST(Validate, RangeFaultsComeBeforeDeadlocks) {
  EXPECT_THAT(fault_in({tokens_only(Module::store, pop_prev), {store_row(2048, 0, 1)}}),
              HasSubstr("buffer-range"));
}

TEST(Validate, NeedsAFinish) {
  EXPECT_EQ(fault_of([] { validate(program_of({no_op(Module::load)})); }).kind,
            FindingKind::no_finish);
  EXPECT_EQ(fault_of([] { validate(program_of({})); }).kind, FindingKind::no_finish);
}

TEST(Validate, WarnsOfALeftoverToken) {
  const auto warnings = find_warnings(validate_with_finish({tokens_only(Module::compute, push_prev),
                                                            tokens_only(Module::compute, push_prev),
                                                            tokens_only(Module::load, pop_next)}));
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_EQ(warnings[0].kind, FindingKind::leftover_token);
  EXPECT_THAT(warnings[0].instructions, ElementsAre(1));
}

TEST(Validate, RefusesAProgramThatWouldRunForHours) {
  const Gemm endless{{.uop_end = 8192, .iter_out = 16383, .iter_in = 16383}};
  EXPECT_THAT(refusal([&] { validate_with_finish({{endless}}); }),
              HasSubstr("steps in one launch"));
}

}  // namespace
}  // namespace vtakit::test
