// Programs that start with the tokens of an earlier launch.

#include <sstream>

#include <nlohmann/json.hpp>

#include "support/fixtures.hpp"
#include "support/token_programs.hpp"
#include "vtakit/isa/program_folder.hpp"
#include "vtakit/sim/debug/replay.hpp"

namespace vtakit::test {
namespace {

std::vector<std::string_view> kinds_in(const std::vector<Finding>& findings) {
  std::vector<std::string_view> kinds(findings.size());
  std::ranges::transform(findings, kinds.begin(),
                         [](const Finding& each) { return name_of(each.kind); });
  return kinds;
}

TEST(StartingTokens, EndAFalseDeadlock) {
  Program program = program_that_takes_tokens(2);
  program.tokens = {{2, 2, 2, 1}};
  EXPECT_THAT(kinds_in(check(program).faults), ElementsAre("deadlock"));
  program.tokens = {{2, 2, 2, 3}};
  const Verdict verdict = check(program);
  EXPECT_THAT(verdict.faults, IsEmpty());
  // The one left over is not this program's doing.
  EXPECT_THAT(verdict.warnings, IsEmpty());
}

TEST(StartingTokens, OrderNothingAndMoveEveryLaterPair) {
  Program program = program_that_relies_on_empty_queues();
  EXPECT_THAT(check(program).faults, IsEmpty());
  program.tokens[TokenQueue::compute_to_store] = 1;
  const Verdict verdict = check(program);
  ASSERT_THAT(kinds_in(verdict.faults), testing::Contains("race"));
  EXPECT_THAT(verdict.faults[0].message, HasSubstr("move pop_prev from instruction 6"));
}

TEST(StartingTokens, TakeRoomInTheQueue) {
  Program program = program_that_leaves_tokens();
  const auto with = [&](int64_t count) {
    program.tokens[TokenQueue::compute_to_store] = count;
    return check(program, {.portable = true});
  };
  const auto may_overflow =
      testing::Contains(testing::Field(&Finding::message, HasSubstr("256th")));
  EXPECT_THAT(with(254).warnings, testing::Not(may_overflow));
  EXPECT_THAT(with(255).warnings, may_overflow);
  EXPECT_THAT(with(1023).faults, IsEmpty());
  EXPECT_THAT(kinds_in(with(1024).faults), ElementsAre("deadlock"));
  EXPECT_THAT(refusal([&] { with(1025); }), HasSubstr("compute_to_store starts with 1025"));
  EXPECT_THAT(refusal([&] { with(-1); }), HasSubstr("from 0 to 1024"));
}

TEST(StartingTokens, AreWrittenAndListedInAssembly) {
  const Program program = assemble(R"(.tokens Store_To_Compute=1, compute_to_load = 2*3
      STORE push_prev
      LOAD UOP pop_next
      FINISH pop_next)");
  EXPECT_THAT(program.tokens, ElementsAre(0, 6, 0, 1));
  std::ostringstream listing;
  write_listing(program, listing, false);
  EXPECT_THAT(listing.str(), AllOf(HasSubstr("push_prev to 2"), HasSubstr("pop_next from 0"),
                                   HasSubstr("pop_next from an earlier launch")));
  EXPECT_EQ(assemble(listing.str()).tokens, program.tokens);

  const auto complaint = [](const std::string& text) {
    return refusal([&] { assemble(text + "\nFINISH"); });
  };
  EXPECT_THAT(complaint(".tokens load_to_store=1"), HasSubstr("1:9: the queues are"));
  EXPECT_THAT(complaint(".tokens load_to_compute=1025"), HasSubstr("1024"));
  EXPECT_THAT(complaint(".tokens load_to_compute=1 load_to_compute=2"), HasSubstr("already"));
}

TEST(StartingTokens, AreKeptInAProgramFolder) {
  const TempDir folder;
  Program program = program_that_takes_tokens();
  program.tokens = {{1, 0, 1024, 7}};
  OutputFiles files;
  write_program(program, folder.path(), files);
  files.commit();
  EXPECT_EQ(read_program(folder.path()).tokens, program.tokens);
  EXPECT_EQ(file_json(folder / "program.json")["tokens"].dump(),
            R"({"compute_to_store":1024,"load_to_compute":1,"store_to_compute":7})");

  const auto complaint = [&](const std::string& tokens) {
    folder.write("program.json", R"({"version": 1, "tokens": )" + tokens + "}");
    return refusal([&] { read_program(folder.path()); });
  };
  EXPECT_EQ(complaint("{}"), "");
  EXPECT_THAT(complaint("[1]"), HasSubstr("must be an object"));
  EXPECT_THAT(complaint(R"({"store": 1})"), HasSubstr("\"store\" is not a token queue"));
  EXPECT_THAT(complaint(R"({"load_to_compute": -1})"), HasSubstr("not negative"));
  EXPECT_THAT(complaint(R"({"load_to_compute": 1025})"), HasSubstr("limit of 1024 tokens"));
}

TEST(StartingTokens, WaitInTheDebuggersQueuesAlsoAfterGoingBack) {
  const Program program = assemble(".tokens store_to_compute=1\nSTORE push_prev\nFINISH pop_next");
  Replay replay(program);
  const auto waiting = [&] {
    const auto pushers = replay.tokens(TokenQueue::store_to_compute);
    return std::vector(pushers.begin(), pushers.end());
  };
  replay.seek({2});
  EXPECT_THAT(waiting(), ElementsAre(0));
  replay.seek({1});
  EXPECT_THAT(waiting(), ElementsAre(earlier_launch, 0));
}

}  // namespace
}  // namespace vtakit::test
