// The RTL through its two ports, with nothing to validate a program first.

#include <nlohmann/json.hpp>

#include "hw/built_configs.hpp"
#include "support/instructions.hpp"
#include "support/random_programs.hpp"
#include "support/stream_order.hpp"
#include "testbench.hpp"
#include "vtakit/isa/program_folder.hpp"

namespace vtakit::test {
namespace {

using enum MemoryType;

class Core : public testing::TestWithParam<bool> {
 protected:
  int64_t run(const Program& program, const PortBases& bases = {}) {
    memory_ = program.memory;
    return bench_.run(program, memory_, {}, bases);
  }

  /// The kind and the index that the core reports.
  std::string outcome(const std::vector<Instruction>& stream, const PortBases& bases = {}) {
    try {
      run(program_of(stream), bases);
    } catch (const Fault& fault) {
      EXPECT_EQ(bench_.read(Register::control), 6U);
      return std::string(name_of(fault.finding().kind)) + ' ' +
             std::to_string(bench_.read(Register::fault_index));
    }
    return "done";
  }

  /// As the third of four instructions, after uop 0 has been set to zeros.
  std::string outcome_of(const Operation& operation) {
    return outcome({{load_row(uop, 0, 0, 1)}, no_op(Module::store), {operation}, finish});
  }

  static constexpr Instruction finish{Finish{}};
  rtl::Testbench bench_{Config(),
                        GetParam() ? RtlOptions{.stall_seed = 1, .start_seed = 1} : RtlOptions{}};
  Bytes memory_;
};

TEST_P(Core, HasTheChiselCoresRegisters) {
  EXPECT_EQ(bench_.read(Register::control), 0U);
  for (const uint32_t address : {0x08, 0x0c, 0x10, 0x14, 0x18, 0x1c, 0x20}) {
    bench_.write(static_cast<Register>(address), address * 0x01020304);
  }
  for (const uint32_t address : {0x08, 0x0c, 0x10, 0x14, 0x18, 0x1c, 0x20}) {
    EXPECT_EQ(bench_.read(static_cast<Register>(address)), address * 0x01020304);
  }
  bench_.write(static_cast<Register>(0x108), 1);
  EXPECT_EQ(bench_.read(static_cast<Register>(0x108)), 0U);

  const int64_t cycles = run(program_of({{load_row(uop, 0, 0, 1)},
                                         {Gemm{over_entries(30), {}, true}},
                                         {with_immediate(AluOp::add, 1, 12)},
                                         finish}));
  EXPECT_EQ(bench_.read(Register::control), 2U);
  // Without stalls: 37 to fetch, then a LOAD of 30, a GEMM of 36, an ALU of 17 and FINISH.
  EXPECT_EQ(bench_.read(Register::cycles), GetParam() ? cycles : 37 + 30 + 36 + 17 + 2);
  EXPECT_EQ(bench_.read(Register::steps), 42U);
  EXPECT_EQ(bench_.read(Register::fault), 0U);
  EXPECT_EQ(bench_.read(Register::irq_pending), 0U);
}

TEST_P(Core, KeepsOneBitOfItsInterruptEnable) {
  EXPECT_EQ(bench_.read(Register::irq_enable), 0U);
  bench_.write(Register::irq_enable, 0xff);
  EXPECT_EQ(bench_.read(Register::irq_enable), 1U);
  bench_.write(Register::irq_enable, 0xfe);
  EXPECT_EQ(bench_.read(Register::irq_enable), 0U);
}

TEST_P(Core, ReportsIllegalInstructions) {
  EXPECT_EQ(outcome_of(Unassigned{5}), "illegal-instruction 2");
  EXPECT_EQ(outcome_of(load_row(out, 0, 0, 1)), "illegal-instruction 2");
  EXPECT_EQ(outcome_of(load_row(scale, 0, 0, 1)), "illegal-instruction 2");
  EXPECT_EQ(outcome_of(load_row(table, 0, 0, 1)), "illegal-instruction 2");
  EXPECT_EQ(outcome_of(with_immediate(static_cast<AluOp>(7), 0)), "illegal-instruction 2");
}

TEST_P(Core, ChecksEachBufferToItsLastEntry) {
  const auto reaching = [](int64_t count, Factors dst, Factors src) {
    return LoopNest{0, 1, 1, count, dst, src};
  };
  for (const int64_t past : {0, 1}) {
    for (const Operation& operation : std::initializer_list<Operation>{
             load_row(uop, 8190, 0, 2 + past), load_row(wgt, 1023, 0, 1 + past),
             load_row(acc_8bit, 2047 + past, 0, 1),
             Load{{inp, 2036 + past, 0, 1, 2, 2, 1, 1, 1, 1}},
             Store{{out, 2042 + past, 100, 2, 3, 3}}, Gemm{reaching(2048 + past, {0, 1}, {})},
             Gemm{reaching(2048 + past, {}, {0, 1})}, Gemm{reaching(1024 + past, {}, {}), {0, 1}},
             Alu{reaching(2048 + past, {}, {0, 1})}, Gemm{{8191, 8192 + past, 1, 1}, {}, true}}) {
      EXPECT_EQ(outcome_of(operation), past == 0 ? "done" : "buffer-range 2") << operation.index();
    }
  }
  EXPECT_EQ(outcome_of(Load{{inp, 0, 0, 65535, 65535, 0, 15, 15, 15, 15}}), "buffer-range 2");
}

TEST_P(Core, ReportsErrorResponsesAndAddressesThatWouldWrap) {
  EXPECT_EQ(outcome_of(load_row(inp, 0, 4090, 7)), "dram-range 2");
  EXPECT_EQ(outcome_of(load_row(acc, 0, 1024, 1)), "dram-range 2");
  EXPECT_EQ(outcome_of(store_row(0, 4095, 2)), "dram-range 2");
  EXPECT_EQ(outcome_of(load_row(wgt, 0, 1 << 24, 1)), "dram-range 2");
  EXPECT_EQ(outcome_of(store_row(0, 1 << 28, 1)), "dram-range 2");
  EXPECT_EQ(outcome({{load_row(inp, 0, 0, 1)}, finish}, {{0, 0, 4, 0, 0}}), "dram-range 0");

  // Outside a run the testbench maps no memory, so that fetch itself is refused.
  bench_.write(Register::control, 1);
  while ((bench_.read(Register::control) & 2) == 0) bench_.write(Register::count, 2);
  EXPECT_EQ(bench_.read(Register::fault), 3U);
}

TEST_P(Core, ReportsWhatWouldHangAndRecovers) {
  EXPECT_EQ(outcome({finish, tokens_only(Module::store, pop_prev)}), "deadlock 1");
  EXPECT_EQ(outcome({no_op(Module::load), tokens_only(Module::compute, push_next)}), "no-finish 1");
  // The fault has cleared that token.
  EXPECT_EQ(outcome({tokens_only(Module::store, pop_prev), finish}), "deadlock 0");
  EXPECT_THAT(outcome({}), HasSubstr("no-finish"));
  const Program program = random_program(Config(), 1);
  run(program);
  EXPECT_TRUE(same(memory_, run_in_stream_order(program)));
}

TEST_P(Core, HasQueuesOfExactlyTheStatedDepths) {
  const auto with_waiting = [&](int count) {
    std::vector stream{tokens_only(Module::load, pop_next)};
    repeat(stream, count - 1, no_op(Module::load));
    stream.push_back({Finish{}, push_prev});
    return outcome(stream);
  };
  EXPECT_EQ(with_waiting(512), "done");
  EXPECT_EQ(with_waiting(513), "deadlock 0");

  std::vector pushes(1025, tokens_only(Module::load, push_next));
  pushes.push_back(finish);
  EXPECT_EQ(outcome(pushes), "deadlock 1024");
  pushes.back().flags = pop_prev;
  EXPECT_EQ(outcome(pushes), "done");
}

TEST_P(Core, AddsEachPortsOwnBase) {
  const auto [program, bases, expected] = with_port_bases(random_program(Config(), 2));
  run(program, bases);
  EXPECT_TRUE(same(memory_, expected));
}

INSTANTIATE_TEST_SUITE_P(, Core, testing::Bool(),
                         [](const auto& each) { return each.param ? "stalled" : "free"; });

using Rates = OnEachConfig;

TEST_P(Rates, AreOneStepOrOneBeatACycle) {
  const auto rtl = make_rtl_backend(config());
  const auto extra_cycles = [&](const auto& operation_of) {
    const auto cycles = [&](int64_t count) {
      return rtl->run(program_of({{operation_of(count)}, {Finish{}}}, Bytes(1 << 17), config()))
          .statistics.cycles.value();
    };
    return cycles(32) - cycles(16);
  };
  const auto on_one_entry = [](int64_t count) {
    return LoopNest{.uop_end = 1, .iter_out = 1, .iter_in = count};
  };
  EXPECT_EQ(extra_cycles([&](int64_t n) { return Gemm{on_one_entry(n)}; }), 16);
  // Only here does a step need the result of the one before.
  EXPECT_EQ(extra_cycles([&](int64_t n) { return Alu{on_one_entry(n), AluOp::mul}; }), 32);
  EXPECT_EQ(extra_cycles([](int64_t n) { return with_immediate(AluOp::mul, 3, n); }), 16);
  EXPECT_EQ(extra_cycles([](int64_t n) { return with_immediate(AluOp::shr, 1, n); }), 16);
  EXPECT_EQ(extra_cycles([](int64_t n) { return Alu{over_entries(n)}; }), 32);
  for (const MemoryType type : {uop, wgt, inp, acc, acc_8bit}) {
    EXPECT_EQ(extra_cycles([&](int64_t n) { return load_row(type, 0, 0, n); }),
              16 * config().element_bytes(type) / config().bus_bytes())
        << name_of(type);
  }
  EXPECT_EQ(extra_cycles([](int64_t n) { return store_row(0, 0, n); }),
            16 * config().lanes() / config().bus_bytes());
}

INSTANTIATE_TEST_SUITE_P(, Rates, testing::ValuesIn(built_vta_configs()), config_name);

using FaultyPrograms = WithData;

TEST_F(FaultyPrograms, EndInAReportFromTheCoreItself) {
  rtl::Testbench bench(Config(), {.stall_seed = 2});
  for (const fs::path& folder : cases("faulty")) {
    // The last one may have left tokens.
    bench.abandon();
    SCOPED_TRACE(folder);
    const nlohmann::json facts = file_json(folder / "case.json");
    const std::string kind = facts["fault"];
    Program program = read_program(folder);
    const auto run = [&] { bench.run(program, program.memory); };
    if (kind == "race" || kind == "undefined-read" || kind == "early-finish" ||
        kind == "leftover-token") {
      EXPECT_NO_THROW(run());
      continue;
    }
    const Finding finding = fault_of(run);
    EXPECT_EQ(name_of(finding.kind), kind);
    const std::vector<int64_t> culprits = facts["names_one_of"];
    if (culprits.empty()) continue;
    EXPECT_THAT(finding.instructions, ElementsAre(testing::AnyOfArray(culprits)));
  }
}

}  // namespace
}  // namespace vtakit::test
