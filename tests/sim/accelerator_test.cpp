// The TLM component, driven through its registers as a host would.

#include "vtakit/sim/accelerator.hpp"

#include <tlm_utils/simple_initiator_socket.h>

#include "model/core.hpp"
#include "model/dram.hpp"
#include "model/private_kernel.hpp"
#include "sim/slow_memory.hpp"
#include "support/instructions.hpp"
#include "support/random_programs.hpp"
#include "support/stream_order.hpp"
#include "support/token_programs.hpp"
#include "vtakit/sim/backend.hpp"

namespace vtakit::test {
namespace {

struct RegisterPort : sc_core::sc_module {
  explicit RegisterPort(const sc_core::sc_module_name& name) : sc_module(name) {}
  tlm_utils::simple_initiator_socket<RegisterPort, 64> socket{"socket"};
};

/// The host acts while the simulation rests.
template <class Memory>
class Board {
 public:
  explicit Board(const Config& config = {}) : vta("vta", config) {
    host_.socket.bind(vta.registers);
    vta.memory.bind(memory_.socket);
    vta.interrupt.bind(interrupt);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
  }

  tlm::tlm_response_status access(tlm::tlm_command command, Register which, uint32_t& value,
                                  unsigned length = 4, uint8_t enable = TLM_BYTE_ENABLED) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(0x43c0'0000 + static_cast<uint64_t>(which));
    payload.set_data_ptr(reinterpret_cast<uint8_t*>(&value));
    payload.set_data_length(length);
    payload.set_streaming_width(length);
    payload.set_byte_enable_ptr(&enable);
    payload.set_byte_enable_length(1);
    sc_core::sc_time delay;
    host_.socket->b_transport(payload, delay);
    sc_core::sc_start(2 * delay);
    return payload.get_response_status();
  }
  void write(Register which, uint32_t value) { access(tlm::TLM_WRITE_COMMAND, which, value); }
  uint32_t read(Register which) {
    uint32_t value = 0xbad;
    access(tlm::TLM_READ_COMMAND, which, value);
    return value;
  }

  void launch(const Program& program) {
    std::ranges::copy(program.memory, bytes_.begin());
    std::ranges::copy(bytes_of(program.instructions), &bytes_[stream_address]);
    write(Register::stream, stream_address);
    write(Register::count, static_cast<uint32_t>(program.instructions.size()));
    write(Register::control, start_bit);
  }
  Bytes run(const Program& program) {
    launch(program);
    if (sc_core::sc_pending_activity()) sc_core::sc_start();
    return {bytes_.begin(), bytes_.begin() + std::ssize(program.memory)};
  }

 private:
  static constexpr uint32_t stream_address = 1 << 19;

  model::PrivateKernel kernel_;
  model::PrivateKernel::Turn turn_{kernel_};
  Bytes bytes_ = Bytes(1 << 20);
  RegisterPort host_{"host"};
  Memory memory_{"memory", bytes_, model::clock_period(Config()) * 24};

 public:
  Accelerator<32, 64> vta;
  sc_core::sc_signal<bool> interrupt{"interrupt"};
};

TEST(Accelerator, TakesTheCyclesOfTheModelBackEnd) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const Config config = Config().with({seed % 2 == 0 ? "ISA=vta" : "ISA=vtax"});
    const Program program = random_program(config, seed);
    const auto cycles = make_backend("model", config)->run(program).statistics.cycles;
    Board<model::Dram> board(config);
    EXPECT_TRUE(same(board.run(program), run_in_stream_order(program)));
    EXPECT_EQ(board.read(Register::control), done_bit);
    int64_t steps = 0;
    for (const Instruction& each : decode_stream(program)) steps += steps_of(each.operation);
    EXPECT_EQ(board.read(Register::steps), steps);
    EXPECT_EQ(board.read(Register::cycles), cycles);
    EXPECT_EQ(board.vta.cycles(), cycles);
  }
}

TEST(Accelerator, KeepsTokensUntilAFaultOrAReset) {
  Board<model::Dram> board;
  board.run(program_that_leaves_tokens(3));
  board.run(program_that_takes_tokens(2));
  EXPECT_EQ(board.read(Register::control), done_bit);
  EXPECT_THAT(board.vta.tokens(), ElementsAre(1, 1, 1, 1));

  board.run(assemble("STORE sram_base=9999 x_size=1\nFINISH"));
  EXPECT_THAT(board.vta.tokens(), ElementsAre(0, 0, 0, 0));

  board.run(program_that_leaves_tokens());
  board.write(Register::inp_base, 1);
  board.run(assemble("FINISH"));
  EXPECT_THAT(board.vta.tokens(), ElementsAre(0, 0, 0, 0));

  board.vta.reset();
  EXPECT_EQ(board.read(Register::control), 0U);
  board.launch(program_that_leaves_tokens());
  EXPECT_THAT(refusal([&] { board.vta.reset(); }), HasSubstr("while it runs"));
  sc_core::sc_start();
  EXPECT_THAT(board.vta.tokens(), ElementsAre(1, 1, 1, 1));
  board.vta.reset();
  board.run(program_that_takes_tokens());
  EXPECT_EQ(board.vta.fault().value_or(Finding{}).kind, FindingKind::deadlock);
}

TEST(Accelerator, AddsEachBaseToItsPort) {
  for (const Config& config : {Config(), Config().with({"ISA=vtax"})}) {
    Board<model::Dram> board(config);
    const auto [program, bases, expected] = with_port_bases(random_program(config, 7));
    for (const auto& [which, type] : {std::pair{Register::uop_base, MemoryType::uop},
                                      {Register::inp_base, MemoryType::inp},
                                      {Register::wgt_base, MemoryType::wgt},
                                      {Register::acc_base, MemoryType::acc},
                                      {Register::out_base, MemoryType::out}}) {
      board.write(which, static_cast<uint32_t>(bases[type]));
      EXPECT_EQ(board.read(which), bases[type]);
    }
    EXPECT_TRUE(same(board.run(program), expected));
  }
}

TEST(Accelerator, WorksWithATargetThatOnlyBlocks) {
  Board<BlockingMemory> board;
  const Program program = random_program(Config(), 8);
  EXPECT_TRUE(same(board.run(program), run_in_stream_order(program)));
}

TEST(Accelerator, InterruptsWhenEnabledUntilCleared) {
  Board<model::Dram> board;
  board.run(program_of({{Finish{}}}));
  EXPECT_EQ(board.read(Register::irq_pending), 1U);
  EXPECT_FALSE(board.interrupt.read());
  board.write(Register::irq_enable, 1);
  EXPECT_TRUE(board.interrupt.read());
  board.write(Register::irq_pending, 0);
  EXPECT_TRUE(board.interrupt.read());
  board.write(Register::irq_pending, 1);
  EXPECT_FALSE(board.interrupt.read());

  board.run(program_of({{Finish{}}}));
  EXPECT_TRUE(board.interrupt.read());
  board.launch(program_of({{Finish{}}}));
  EXPECT_FALSE(board.interrupt.read());
}

TEST(Accelerator, KeepsItsSettingsDuringARun) {
  Board<model::Dram> board;
  board.launch(program_of({{Finish{}}}));
  board.write(Register::count, 9);
  board.write(Register::control, 0);
  EXPECT_EQ(board.read(Register::count), 1U);
  EXPECT_EQ(board.read(Register::control), start_bit);
}

TEST(Accelerator, ShowsAFaultAndRunsAgain) {
  Board<model::Dram> board;
  const Instruction idle = no_op(Module::compute);
  const auto code_of = [&](const std::vector<Instruction>& stream) {
    board.run(program_of(stream));
    return board.read(Register::fault);
  };
  EXPECT_EQ(code_of({idle, {load_row(MemoryType::inp, 2047, 0, 2)}, {Finish{}}}), 2U);
  EXPECT_EQ(board.read(Register::fault_index), 1U);
  EXPECT_EQ(board.read(Register::control), done_bit | fault_bit);
  EXPECT_THAT(board.vta.fault().value().message, HasSubstr("INP entry 2048"));
  EXPECT_EQ(code_of({{load_row(MemoryType::inp, 0, 1 << 20, 1)}, {Finish{}}}), 3U);
  EXPECT_EQ(code_of({{Finish{}, pop_prev}}), 4U);
  EXPECT_EQ(code_of({idle}), 5U);
  EXPECT_EQ(code_of({}), 5U);
  EXPECT_EQ(code_of({{Finish{}}}), 0U);
  board.write(Register::acc_base, 4);
  EXPECT_EQ(code_of({{Finish{}}}), 3U);
}

TEST(Accelerator, TakesOnlyWholeRegisters) {
  Board<model::Dram> board;
  uint32_t value = 5;
  EXPECT_EQ(board.access(tlm::TLM_WRITE_COMMAND, Register::count, value, 2),
            tlm::TLM_BURST_ERROR_RESPONSE);
  EXPECT_EQ(board.access(tlm::TLM_WRITE_COMMAND, Register::count, value, 4, TLM_BYTE_DISABLED),
            tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  EXPECT_EQ(board.read(Register::count), 0U);
  EXPECT_EQ(board.read(Register{0x100}), 0U);
}

}  // namespace
}  // namespace vtakit::test
