#include <set>

#include "support/fixtures.hpp"
#include "support/random_programs.hpp"
#include "vtakit/isa/assembly.hpp"
#include "vtakit/sim/backend.hpp"

namespace vtakit::test {
namespace {

// Worked from docs/model.md. Fetch has its 6 beats from cycle 28, and dispatches from 34. So the
// GEMM runs from 35 to 1,041. The LOAD starts at 36, and has its 2,000 beats from 64.
TEST(LayerAccounting, BooksALoadToTheLayersInWhoseCyclesItRuns) {
  const Program program = assemble(R"(
      .memory 0x10000
      .layer first
      GEMM uop_end=1 iter_in=1000
      .layer second
      LOAD INP sram_base=1 x_size=1000 push_next
      FINISH pop_prev)");
  const Statistics timed = make_backend("model")->run(program).statistics;
  EXPECT_EQ(timed.launches, 1);
  EXPECT_EQ(timed.layers.at(0).cycles, 1041);
  EXPECT_EQ(timed.layers.at(0).concurrent.gemm_steps, 1000);
  EXPECT_EQ(timed.layers.at(0).concurrent.bytes_loaded, 8 * (1041 - 64));
  EXPECT_EQ(timed.layers.at(1).concurrent.bytes_loaded, 8 * (2064 - 1041));
  EXPECT_EQ(timed.layers.at(1).work.bytes_loaded, 16'000);

  for (const LayerStatistics& layer : make_backend("fast")->run(program).statistics.layers) {
    EXPECT_EQ(layer.concurrent, layer.work);
  }
}

/// Layers of random lengths, some empty, that cover the program.
void cut_into_layers(Program& program, Random& random) {
  const int64_t count = std::ssize(program.instructions);
  for (int64_t begin = 0; begin < count; begin = program.layers.back().end) {
    program.layers.push_back({"", "", begin, std::min(begin + random.between(0, 9), count)});
  }
}

/// When the data of LOADs was on the bus.
struct ReadBeats final : Tracer {
  void move(const Beats& beats) override {
    if (beats.module == Module::fetch || beats.module == Module::store) return;
    for (int64_t i = 0; i < beats.count; ++i) cycles.insert(beats.first_cycle + i);
  }
  int64_t between(int64_t begin, int64_t end) const {
    return std::distance(cycles.lower_bound(begin), cycles.lower_bound(end));
  }

  std::set<int64_t> cycles;
};

class TallyOn : public OnEachConfig {};

TEST_P(TallyOn, GivesNoLayerMoreThanItsCyclesHoldAndLosesNothing) {
  int64_t overfull = 0;
  for (uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    Program program = random_program(config(), seed);
    cut_into_layers(program, random);
    ReadBeats reads;
    const auto backend = make_backend("model", config());
    backend->add_tracer(reads);
    const Statistics statistics = backend->run(program).statistics;

    const int64_t bus = config().bus_bytes();
    LayerStatistics sum{.cycles = 0};
    for (const LayerStatistics& layer : statistics.layers) {
      const int64_t begin = sum.cycles.value();
      const int64_t cycles = layer.cycles.value();
      EXPECT_LE(layer.concurrent.bytes_loaded, bus * reads.between(begin, begin + cycles));
      EXPECT_LE(layer.concurrent.bytes_stored, bus * cycles);
      EXPECT_LE(layer.concurrent.gemm_steps + layer.concurrent.alu_steps, cycles);
      overfull += layer.work.bytes_loaded > bus * cycles;
      sum += layer;
    }
    EXPECT_EQ(sum.concurrent, statistics.work);
    EXPECT_EQ(sum.cycles, statistics.cycles);
  }
  EXPECT_GT(overfull, 0) << "no layer's own bytes would have passed the bus's";
}

INSTANTIATE_TEST_SUITE_P(, TallyOn, testing::ValuesIn(reference_configs()), config_name);

}  // namespace
}  // namespace vtakit::test
