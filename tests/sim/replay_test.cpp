#include "vtakit/sim/debug/replay.hpp"

#include <map>
#include <numeric>
#include <set>

#include "support/conflicts.hpp"
#include "support/fixtures.hpp"
#include "support/random_programs.hpp"
#include "support/stream_order.hpp"
#include "support/traces.hpp"
#include "vtakit/isa/assembly.hpp"
#include "vtakit/sim/debug/derivation.hpp"

namespace vtakit::test {
namespace {

using Replays = OnEachConfig;

TEST_P(Replays, GiveTheSameStateStepByStepAndAfterGoingBack) {
  const Program program = random_program(config(), 7, 40);
  Replay whole(program, KernelSet::reference);
  Replay stepwise(program);
  for (; whole.next(); whole.finish_instruction()) {
    if (whole.position().done % 25 == 24) {
      const Replay::Position here = stepwise.position();
      stepwise.finish_instruction();
      stepwise.seek(here);
      ASSERT_TRUE(stepwise.buffers() == whole.buffers());
    }
    while (stepwise.position().done <= whole.position().done) stepwise.take_step();
  }
  EXPECT_TRUE(stepwise.buffers() == whole.buffers());
  EXPECT_TRUE(same(stepwise.memory(), run_in_stream_order(program)));
}

TEST_P(Replays, KnowTheLastWriterOfEveryPlace) {
  const Program program = random_program(config(), 8, 30);
  std::map<std::pair<Space, int64_t>, int64_t> writers;
  Replay replay(program);
  for (; replay.position().done < 60 && replay.next(); replay.finish_instruction()) {
    const Operation& operation = replay.stream()[*replay.next()].operation;
    for (const auto& place : touched_by(operation, config(), replay.buffers().uop).written) {
      writers[place] = *replay.next();
    }
  }
  Random random(1);
  for (const auto& [place, index] : writers) {
    if (place.first == Space::dram && !random.one_in(20)) continue;
    ASSERT_EQ(replay.last_write(place.first, place.second).value().index, index);
  }
}

int32_t alu_result(AluOp op, int64_t a, int64_t b) {
  const std::array results{std::min(a, b), std::max(a, b), a + b,
                           b >= 0 ? a >> b % 32 : a << -b % 32, a * b};
  return static_cast<int32_t>(results.at(static_cast<std::size_t>(op)));
}

/// The entry's new value, once its term and its sum are checked.
int32_t reduce_result(const Reduce& reduce, const Derivation::Reduction& reduction,
                      int64_t before) {
  const bool is_maximum = reduce.kind == Reduce::Kind::maximum;
  int64_t term = is_maximum ? INT32_MIN : 0;
  for (const auto& [place, input, weights, value] : reduction.parts) {
    int64_t product = 0;
    for (std::size_t k = 0; input && k < input->values.size(); ++k) {
      product += (input->values[k] - reduce.zero_point) * (weights ? weights->values[k] : 1);
    }
    EXPECT_EQ(value, product);
    term = is_maximum ? std::max(term, product) : term + product;
  }
  term = static_cast<int32_t>(term * (reduce.wide ? 65536 : 1));
  EXPECT_EQ(reduction.term, term);
  int64_t combined = is_maximum ? std::max(before, term) : before + term;
  if (reduce.kind == Reduce::Kind::product) combined = before * term;
  EXPECT_EQ(reduction.sum, static_cast<int32_t>(reduce.clear ? term : combined));
  return reduce.result == Reduce::Result::scaled ? static_cast<int32_t>(reduction.output->scaled)
                                                 : reduction.sum;
}

/// Works the links out again from the oldest on, using nothing else.
void expect_complete(const Derivation& derivation, const Replay& replay) {
  std::map<int64_t, int32_t> acc;
  for (auto link = derivation.links.rbegin(); link != derivation.links.rend(); ++link) {
    const Operation& operation = replay.stream()[link->index].operation;
    int64_t result = link->step ? 0 : link->after;
    if (const auto* alu = std::get_if<Alu>(&operation)) {
      result = alu_result(alu->op, acc.at(link->entries.dst),
                          alu->use_imm ? alu->imm : acc.at(link->entries.src));
    } else if (const auto* reduce = std::get_if<Reduce>(&operation)) {
      result = reduce_result(*reduce, link->reduction.value(),
                             reduce->clear ? 0 : acc.at(link->entries.dst));
    } else if (!link->operands.empty()) {
      const auto& inputs = link->operands[0].values;
      result = std::inner_product(inputs.begin(), inputs.end(), link->operands[1].values.begin(),
                                  int64_t{acc.at(link->entries.dst)});
    }
    ASSERT_EQ(link->after, static_cast<int32_t>(result));
    acc[link->entries.dst] = link->after;
  }
  if (const auto& reduction = derivation.links.at(0).reduction) {
    const Derivation::OutputStage& stage = reduction->output.value();
    EXPECT_EQ(stage.table ? stage.table->values.at(0) : stage.byte, derivation.value);
  } else {
    EXPECT_EQ(static_cast<int8_t>(acc.at(derivation.out_entry)), derivation.value);
  }
  EXPECT_THAT(derivation.inherited, IsEmpty());
}

TEST_P(Replays, DeriveAStoredByteFromItsLoads) {
  const Program program = random_program(config(), 9, 30);
  Replay replay(program);
  replay.seek({instruction_count(program)});
  Random random(2);
  int derived = 0;
  for (int i = 0; i < 25; ++i) {
    const int64_t size = std::ssize(program.memory);
    const int64_t address = i == 0 ? size - 1 : random.between(0, size - 1);
    const auto derivation = derive(replay, address);
    ASSERT_EQ(derivation.has_value(), replay.last_write(Space::dram, address).has_value());
    if (!derivation || derivation->cut_short) continue;
    expect_complete(*derivation, replay);
    ++derived;
  }
  EXPECT_GT(derived, 0);
}

TEST_P(Replays, AndEveryBackendStartFromSavedBuffers) {
  const Program program = program_with_saved_buffers(config());
  const SavedBuffers& saved = *program.buffers;
  const auto last = [&](MemoryType type) {
    const int64_t size = config().element_bytes(type);
    return std::span(saved[type].contents).subspan(last_in_reach(type, config()) * size, size);
  };
  // Only low bytes are stored, and so signs do not matter.
  Bytes expected(last(MemoryType::out).begin(), last(MemoryType::out).end());
  const int64_t block = config().block();
  for (int64_t lane = 0; lane < config().lanes(); ++lane) {
    const auto inputs = last(MemoryType::inp).subspan(lane / block * block, block);
    expected.push_back(static_cast<uint8_t>(std::inner_product(
        inputs.begin(), inputs.end(), &last(MemoryType::wgt)[lane % block * block],
        int{last(MemoryType::acc)[4 * lane]})));
  }

  EXPECT_THAT(check(program).faults, IsEmpty());
  for (const char* name : {"fast", "model"}) {
    const RunResult result = make_backend(name, config())->run(program);
    EXPECT_TRUE(same(result.memory, expected)) << name;
    EXPECT_LT(result.statistics.cycles.value_or(0), 400);
  }
  Replay replay(program);
  replay.seek({4});
  EXPECT_TRUE(same(replay.memory(), expected));
}

INSTANTIATE_TEST_SUITE_P(, Replays, testing::ValuesIn(all_configs()), config_name);
INSTANTIATE_TEST_SUITE_P(Extended, Replays, testing::ValuesIn(extended_configs()), config_name);

TEST(Derivation, ExplainsWhatEveryKindOfReduceStores) {
  std::set<std::pair<Reduce::Kind, bool>> kinds_and_tables;
  Random random(3);
  const Config config =
      Config().with({"ISA=vtax", "LOG_BLOCK=2", "LOG_BATCH=1", "LOG_INP_BUFF_SIZE=10",
                     "LOG_WGT_BUFF_SIZE=10", "LOG_ACC_BUFF_SIZE=11"});
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const Program program = random_program(config, seed, 60);
    for (Replay replay(program); replay.next();) {
      const auto store = store_of(replay.stream()[*replay.next()].operation);
      replay.finish_instruction();
      if (!store || store->memory_elements() == 0) continue;
      const MemoryRows rows = memory_rows(*store, config);
      const Derivation derivation =
          derive(replay, rows.address + random.between(0, rows.row_bytes - 1)).value();
      if (derivation.cut_short) continue;
      expect_complete(derivation, replay);
      for (const Derivation::Link& link : derivation.links) {
        const auto* reduce = std::get_if<Reduce>(&replay.stream()[link.index].operation);
        if (reduce != nullptr)
          kinds_and_tables.emplace(reduce->kind, reduce->result == Reduce::Result::table);
      }
    }
  }
  // A PRODUCT has no result.
  EXPECT_EQ(kinds_and_tables.size(), 7U);
}

TEST(Derivation, NamesTheAddressOfEachOperandAndPassesOverALateLoad) {
  const Program program = assemble(R"(
      .config LOG_BATCH=1
      .memory 0x1000
      .uops both
      .uop dst=1 src=0
      .uop dst=1 src=3
      LOAD UOP uops=both
      LOAD ACC_8BIT dram_base=8 x_size=2
      LOAD WGT dram_base=2 x_size=1
      LOAD INP dram_base=32 y_size=2 x_size=1 x_stride=5 x_pad_0=1 push_next
      GEMM uops=both pop_prev
      LOAD ACC x_size=2 push_next
      STORE dram_base=64 y_size=2 x_size=1 x_stride=3 pop_prev
      FINISH)");
  Replay replay(program);
  replay.seek({8});
  const Derivation derivation = derive(replay, 67 * 32 + 19).value();
  EXPECT_EQ(derivation.store, 6);
  EXPECT_EQ(derivation.out_entry, 1);
  ASSERT_EQ(derivation.links.size(), 3U);
  EXPECT_EQ(derivation.links[0].operands[0].address, 37 * 32 + 16);
  EXPECT_EQ(derivation.links[0].operands[1].address, 2 * 256 + 3 * 16);
  EXPECT_EQ(derivation.links[1].operands[0].loader, 3);
  EXPECT_EQ(derivation.links[1].operands[0].address, std::nullopt);
  EXPECT_EQ(derivation.links[2].address, 9 * 32 + 19);
}

TEST(Derivation, EndsAtItsLimit) {
  const Program program = assemble(
      ".memory 16\nALU ADD imm=1 uop_end=1 iter_in=10001 push_next\nSTORE x_size=1 pop_prev");
  Replay replay(program);
  replay.seek({2});
  const Derivation derivation = derive(replay, 0).value();
  EXPECT_TRUE(derivation.cut_short);
  EXPECT_EQ(derivation.links.back().before, 1);
}

}  // namespace
}  // namespace vtakit::test
