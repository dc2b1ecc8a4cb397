// What vtax adds to the RTL, through its two ports, and its cycles beside the model's.

#include "hw/built_configs.hpp"
#include "support/instructions.hpp"
#include "support/random_programs.hpp"
#include "support/stream_order.hpp"
#include "testbench.hpp"
#include "vtakit/hw/cosim.hpp"

namespace vtakit::test {
namespace {

using Kind = Reduce::Kind;
using Result = Reduce::Result;

Config vtax() { return Config().with({"ISA=vtax"}); }

/// Uop 0, which is all zeros, for so many consecutive entries.
Reduce row_of(Kind kind, int64_t columns, Result result = Result::sum) {
  Reduce reduce = one_entry(kind);
  reduce.result = result;
  reduce.columns = columns;
  reduce.dst_factors.inner = 1;
  reduce.taps = 1;
  return reduce;
}

template <class Field, class Value>
Reduce with(Reduce reduce, Field Reduce::* field, Value value) {
  reduce.*field = value;
  return reduce;
}

class ExtendedCore : public testing::TestWithParam<bool> {
 protected:
  /// The kind and the index that the core reports.
  std::string outcome_of_program(Program program) {
    try {
      bench_.run(program, program.memory);
    } catch (const Fault& fault) {
      return std::string(name_of(fault.finding().kind)) + ' ' +
             std::to_string(bench_.read(Register::fault_index));
    }
    return "done";
  }

  std::string outcome(const std::vector<Instruction>& stream) {
    return outcome_of_program(program_of(stream, Bytes(1 << 16), vtax()));
  }

  /// As instruction 2, between two REDUCEs that overlap it, after two uops have been set to zeros.
  std::string outcome_of(const Operation& operation) {
    const Instruction neighbour{row_of(Kind::matrix, 40)};
    return outcome(
        {{load_row(MemoryType::uop, 0, 0, 2)}, neighbour, {operation}, neighbour, {Finish{}}});
  }

  rtl::Testbench bench_{vtax(),
                        GetParam() ? RtlOptions{.stall_seed = 1, .start_seed = 1} : RtlOptions{}};
};

TEST_P(ExtendedCore, ReportsIllegalInstructions) {
  const Reduce matrix = row_of(Kind::matrix, 1);
  for (const Operation& operation : std::initializer_list<Operation>{
           Unassigned{6}, Unassigned{7}, with(matrix, &Reduce::spare_15, true),
           with(matrix, &Reduce::spare_47, true), with(matrix, &Reduce::kind, Kind{4}),
           with(matrix, &Reduce::kind, Kind::product), row_of(Kind::product, 1, Result::byte),
           with(row_of(Kind::maximum, 0), &Reduce::taps, 0),
           with(row_of(Kind::maximum, 1), &Reduce::taps, 17)}) {
    EXPECT_EQ(outcome_of(operation), "illegal-instruction 2");
  }
  EXPECT_EQ(outcome_of(with(row_of(Kind::maximum, 1), &Reduce::taps, 16)), "done");

  Program cut_short = program_of({{Reduce{}}, {Finish{}}, {Reduce{}}}, {}, vtax());
  cut_short.instructions.pop_back();
  EXPECT_EQ(outcome_of_program(cut_short), "illegal-instruction 2");
}

TEST_P(ExtendedCore, ChecksEachBufferToItsLastEntry) {
  const Reduce matrix = row_of(Kind::matrix, 1, Result::byte);
  Reduce blocks = with(matrix, &Reduce::blocks, 3);
  blocks.scale_per_block = blocks.src_per_block = true;
  blocks.wgt_block = 2;
  // Its last two steps read nothing.
  Reduce window = with(row_of(Kind::window, 4), &Reduce::trail, 2);
  window.src_factors.inner = 1;
  for (const int64_t past : {0, 1}) {
    for (const Operation& operation : std::initializer_list<Operation>{
             load_row(MemoryType::scale, 30, 0, 2 + past),
             load_row(MemoryType::table, 1 + past, 0, 1), with(blocks, &Reduce::dst, 2045 + past),
             with(blocks, &Reduce::src, 2045 + past), with(blocks, &Reduce::wgt, 1019 + past),
             with(blocks, &Reduce::scale, 29 + past), with(window, &Reduce::src, 2046 + past),
             with(window, &Reduce::dst, 2044 + past), with(window, &Reduce::wgt, 1023 + past),
             with(with(window, &Reduce::trail, 4), &Reduce::uop_begin, 8191 + past),
             Gemm{over_entries(2048 + past), {}, true}, Gemm{over_entries(1024 + past), {0, 1}},
             Alu{{0, 1, 1, 2048 + past, {}, {0, 1}}}}) {
      EXPECT_EQ(outcome_of(operation), past == 0 ? "done" : "buffer-range 2") << operation.index();
    }
  }
  EXPECT_EQ(outcome_of(with(window, &Reduce::scale, 63)), "done");
  EXPECT_EQ(outcome_of(with(row_of(Kind::maximum, 1), &Reduce::wgt, 65535)), "done");
}

TEST_P(ExtendedCore, GivesAReduceTwoPlacesInTheQueue) {
  const auto with_waiting = [&](int reduces, int others) {
    std::vector<Instruction> stream{{Reduce{}, pop_prev}};
    repeat(stream, reduces - 1, {Reduce{}});
    repeat(stream, others, no_op(Module::compute));
    stream.push_back(tokens_only(Module::load, push_next));
    stream.push_back({Finish{}});
    return outcome(stream);
  };
  EXPECT_EQ(with_waiting(256, 0), "done");
  EXPECT_EQ(with_waiting(256, 1), "deadlock 0");
}

TEST_P(ExtendedCore, CountsTheTokensOfDrainingInstructions) {
  std::vector<Instruction> stream(1025, {Reduce{}, push_next});
  stream.push_back({Finish{}});
  EXPECT_EQ(outcome(stream), "deadlock 1024");
  stream.push_back(tokens_only(Module::store, pop_prev));
  EXPECT_EQ(outcome(stream), "done");
}

TEST_P(ExtendedCore, LoadsScalesAndTablesThroughThePortOfAcc) {
  const auto [program, bases, expected] = with_port_bases(random_program(vtax(), 2));
  Bytes memory = program.memory;
  bench_.run(program, memory, {}, bases);
  EXPECT_TRUE(same(memory, expected));
}

TEST_P(ExtendedCore, CountsTheStepsOfEachInstruction) {
  EXPECT_EQ(outcome_of(with(row_of(Kind::window, 4), &Reduce::lead, 3)), "done");
  EXPECT_EQ(bench_.read(Register::steps), 40U + 7 + 40);
  EXPECT_EQ(outcome_of(Alu{over_entries(5)}), "done");
  EXPECT_EQ(bench_.read(Register::steps), 40U + 5 + 40);
}

INSTANTIATE_TEST_SUITE_P(, ExtendedCore, testing::Bool(),
                         [](const auto& each) { return each.param ? "stalled" : "free"; });

class ExtendedRates : public OnEachConfig {
 protected:
  /// Of the model, which must be those of the RTL.
  int64_t cycles(std::vector<Instruction> stream) {
    stream.push_back({Finish{}});
    const int64_t before = cosim_.rtl_cycles();
    const RunResult result = cosim_.run(program_of(stream, Bytes(1 << 16), config()));
    EXPECT_EQ(result.statistics.cycles, cosim_.rtl_cycles() - before);
    return result.statistics.cycles.value();
  }

  /// What they add between two REDUCEs, the first of which outlasts fetch.
  int64_t cycles_between(const std::vector<Operation>& operations) {
    const Instruction neighbour{with(row_of(Kind::matrix, 100), &Reduce::rows, 2)};
    std::vector stream{neighbour};
    for (const Operation& operation : operations) stream.push_back({operation});
    stream.push_back(neighbour);
    // Fetch takes longer to read more, and so both streams have one batch.
    const auto padded = [&](std::vector<Instruction> instructions) {
      const auto slots = std::ssize(encode_stream(instructions, config()));
      repeat(instructions, static_cast<int>(15 - slots), no_op(Module::store));
      return instructions;
    };
    return cycles(padded(stream)) - cycles(padded({neighbour, neighbour}));
  }

 private:
  Cosimulation cosim_{config()};
};

TEST_P(ExtendedRates, AreAStepACycleAndTwoCyclesAnInstruction) {
  Reduce tile = row_of(Kind::matrix, 5, Result::table);
  tile.blocks = 2;
  tile.rows = 3;
  EXPECT_EQ(cycles_between({tile}), 2 + 30);
  EXPECT_EQ(cycles_between({tile, Reduce{}, tile}), 32 + 2 + 32);
  tile.kind = Kind::maximum;
  tile.uop_count = 3;
  tile.lead = 5;
  EXPECT_EQ(cycles_between({tile}), 2 + (6 * 18));
}

TEST_P(ExtendedRates, LateResultsDrainAndAwaitTheirEntries) {
  const Reduce scaled = row_of(Kind::window, 20, Result::scaled);
  EXPECT_EQ(cycles_between({scaled}), 2 + 20 + 14);
  EXPECT_EQ(cycles_between({row_of(Kind::product, 20)}), 2 + 20 + 14);
  EXPECT_EQ(cycles_between({with(scaled, &Reduce::dst_factors, Factors{})}), 2 + 191 + 14);
  EXPECT_EQ(cycles_between({row_of(Kind::product, 0)}), 14 + 1);
}

TEST_P(ExtendedRates, StockInstructionsRunAlone) {
  EXPECT_EQ(cycles_between({Gemm{over_entries(20)}}), 14 + 2 + 20 + 14);
  EXPECT_EQ(cycles_between({with_immediate(AluOp::shr, 1, 20)}), 14 + 2 + 20 + 14);
  EXPECT_EQ(cycles_between({Alu{over_entries(20), AluOp::mul}}), 14 + 2 + 40 + 14);
}

TEST_P(ExtendedRates, AFullTokenQueueHoldsAReduceBack) {
  std::vector<Instruction> stream(1030, {Reduce{}, push_next});
  repeat(stream, 1030, tokens_only(Module::store, pop_prev));
  EXPECT_GT(cycles(stream), 2 * 1030);
}

TEST(ExtendedCosim, PadsSpareTheInputsOfTheReduceThatTheyAwait) {
  using enum MemoryType;
  const Program program = program_of({{load_row(wgt, 0, 0, 1)},
                                      {load_row(inp, 0, 0, 1), push_next},
                                      {row_of(Kind::matrix, 1), pop_prev},
                                      {row_of(Kind::matrix, 1), push_prev},
                                      {Load{{inp, 0, 0, 0, 1, 1, 1}}, pop_next},
                                      {with_immediate(AluOp::add, 0), push_next},
                                      {store_row(0, 16, 1), both(pop_prev, push_prev)},
                                      {Finish{}, pop_next}},
                                     Bytes(272, 1), vtax());
  EXPECT_EQ(Cosimulation(vtax()).run(program).memory[256], 16);
}

INSTANTIATE_TEST_SUITE_P(, ExtendedRates, testing::ValuesIn(built_vtax_configs()), config_name);

}  // namespace
}  // namespace vtakit::test
