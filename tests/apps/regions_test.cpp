// A dumped network names its tensors, even those whose memory is reused.

#include <sstream>

#include "apps/command.hpp"
#include "support/graphs.hpp"
#include "vtakit/isa/assembly.hpp"

namespace vtakit::test {
namespace {

/// Adds the input, 1, to itself and then to each result, so that `sum1` to `sum4` hold 2 to 5.
Program chain_of_sums() {
  Graph graph;
  const ValueId one = graph.add_input("the one", {16});
  ValueId last = one;
  for (const char* name : {"sum1;fused", "sum2", "sum3", "sum4"}) {
    last = graph.add(Add{}, {last, one}, {name});
  }
  graph.add_output(last);
  CompiledNetwork network(graph);
  run_audited(network, {Tensor<int8_t>{{16}, std::vector<int8_t>(16, 1)}});
  return *network.programs().front();
}

using Regions = Cli;

TEST_F(Regions, LetWhyFollowEachTensorWhereverTheDebuggerIs) {
  const Program program = chain_of_sums();
  const auto address_of = [&](const char* name) {
    return std::ranges::find(program.regions, name, &Region::name)->address;
  };
  ASSERT_EQ(address_of("sum1"), address_of("sum3"));

  const fs::path folder = save(program);
  const auto debug = [&](const std::string& script) {
    return run_process(
               {"/bin/sh", "-c", R"(printf "$2" | "$0" debug "$1")", VTAKIT_CLI, folder, script})
        .out;
  };
  for (const std::string start : {"", "continue\n"}) {
    EXPECT_THAT(debug(start + "why sum1+3"),
                AllOf(HasSubstr("(sum1+0x3) = 2\n"), HasSubstr("(the_one+0x3)")));
    EXPECT_THAT(debug(start + "why sum3+3"),
                AllOf(HasSubstr("(sum3+0x3) = 4\n"), HasSubstr("(sum2+0x3)")));
    EXPECT_THAT(debug(start + "why sum4"), HasSubstr("(sum4+0x0) = 5\n"));
  }
  EXPECT_THAT(debug("regions"),
              AllOf(HasSubstr(": the_one\n"), HasSubstr(": sum3, from instruction")));
}

TEST_F(Regions, SurviveTheFolderAndTheListing) {
  const Program program = chain_of_sums();
  std::ostringstream listing;
  write_listing(program, listing);
  EXPECT_EQ(assemble(listing.str()).regions, program.regions);
  EXPECT_EQ(read_program(save(program)).regions, program.regions);
}

}  // namespace
}  // namespace vtakit::test
