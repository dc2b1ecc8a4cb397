#include "emit/token_pass.hpp"

#include "support/audit.hpp"
#include "support/fixtures.hpp"
#include "support/instructions.hpp"

namespace vtakit::test {
namespace {

using namespace compiler;

using enum MemoryType;

std::vector<Instruction> with_tokens(const std::vector<Operation>& operations) {
  const std::vector<Uop> uops(1);
  Program program;
  TokenPass pass(program.config);
  for (const Operation& operation : operations) {
    pass.append(operation, footprint(operation, program.config, uops));
  }
  program.instructions = std::move(pass).finish();
  return decode_stream(program);
}

std::vector<TokenFlags> flags_of(const std::vector<Instruction>& stream) {
  std::vector<TokenFlags> flags;
  flags.reserve(stream.size());
  for (const Instruction& instruction : stream) flags.push_back(instruction.flags);
  return flags;
}

constexpr TokenFlags none;
const Gemm reset{over_entries(4), {}, true};
const Gemm multiply{over_entries(4)};
const std::vector<Operation> one_tile{
    load_row(uop, 0, 0, 1), load_row(inp, 0, 100, 4), load_row(wgt, 0, 1, 1), reset, multiply,
    store_row(0, 200, 4)};

TEST(TokenPass, OrdersOnlyWhatConflicts) {
  EXPECT_THAT(flags_of(with_tokens(one_tile)),
              ElementsAre(none, none, push_next, none, both(pop_prev, push_next),
                          both(pop_prev, push_prev), pop_next, none));
}

TEST(TokenPass, LetsTheOtherHalfOfABufferLoadEarly) {
  const auto stream = with_tokens(
      {multiply, load_row(inp, 4, 0, 4), load_row(inp, 3, 0, 1), load_row(inp, 0, 0, 1)});
  EXPECT_THAT(flags_of(stream), ElementsAre(push_prev, none, pop_next, push_next, pop_prev, none));
}

TEST(TokenPass, ChainsAStoreToALoadThroughCompute) {
  const auto stream = with_tokens({store_row(0, 50, 4), load_row(inp, 0, 53, 1)});
  EXPECT_THAT(flags_of(stream), ElementsAre(push_prev, both(pop_next, push_prev),
                                            both(pop_next, push_next), pop_prev, none));
  EXPECT_EQ(stream[1].operation, no_op(Module::compute).operation);
}

TEST(TokenPass, LetsALoadWaitOnlyForTheStoreThatItReads) {
  // The second reset waits for the first store anyway, and so can relay.
  const auto stream = with_tokens(
      {reset, store_row(0, 50, 4), reset, store_row(0, 60, 4), load_row(inp, 0, 53, 1)});
  EXPECT_THAT(flags_of(stream),
              ElementsAre(push_next, both(pop_prev, push_prev),
                          both(both(pop_next, push_next), push_prev), both(pop_prev, push_prev),
                          both(pop_next, push_next), both(pop_prev, pop_next), none));
}

// The lowering's tests rely on the audit, so it must be able to fail.
TEST(Audit, MissesNoTokenPair) {
  const std::vector<Instruction> stream = with_tokens(one_tile);
  EXPECT_EQ(audit(program_of(stream)), "");
  const auto without = [&](int pusher, bool TokenFlags::* push, int popper,
                           bool TokenFlags::* pop) {
    std::vector<Instruction> broken = stream;
    broken[pusher].flags.*push = broken[popper].flags.*pop = false;
    return audit(program_of(broken));
  };
  EXPECT_EQ(without(2, &TokenFlags::push_next, 4, &TokenFlags::pop_prev), "instruction 4: a race");
  EXPECT_EQ(without(4, &TokenFlags::push_next, 5, &TokenFlags::pop_prev), "instruction 5: a race");
  EXPECT_EQ(without(5, &TokenFlags::push_prev, 6, &TokenFlags::pop_next),
            "instruction 7: FINISH is early");
  EXPECT_THAT(audit(program_of(with_tokens({one_tile[0], one_tile[1], one_tile[2], multiply}))),
              HasSubstr("never written"));
  EXPECT_THAT(audit(program_of(with_tokens({one_tile[0], reset, one_tile[5]}))),
              HasSubstr("no step computed"));
}

}  // namespace
}  // namespace vtakit::test
