// The core by itself, on platforms other than the back end's, and without validation before it.

#include "model/core.hpp"

#include <random>

#include <tlm_utils/simple_initiator_socket.h>

#include "model/dram.hpp"
#include "model/private_kernel.hpp"
#include "sim/slow_memory.hpp"
#include "support/instructions.hpp"
#include "support/random_programs.hpp"
#include "support/stream_order.hpp"
#include "vtakit/sim/backend.hpp"

namespace vtakit::test {
namespace {

const Config slow_memory = Config().with({"DRAM_MBPS=700", "DRAM_BURST_NS=45"});

/// The back end's memory behind a socket that passes on everything but DMI.
class DramWithoutDmi : public sc_core::sc_module {
 public:
  DramWithoutDmi(const sc_core::sc_module_name& name, Bytes& bytes, const sc_core::sc_time& latency)
      : sc_module(name), dram_("dram", bytes, latency) {
    onwards_.bind(dram_.socket);
    socket.register_nb_transport_fw(this, &DramWithoutDmi::transport);
  }

  tlm_utils::simple_target_socket<DramWithoutDmi> socket{"socket"};

 private:
  tlm::tlm_sync_enum transport(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                               sc_core::sc_time& delay) {
    return onwards_->nb_transport_fw(payload, phase, delay);
  }

  model::Dram dram_;
  tlm_utils::simple_initiator_socket<DramWithoutDmi> onwards_{"onwards"};
};

/// The image lies at the bottom of memory, and the stream above it.
template <class Memory>
class Platform {
 public:
  explicit Platform(const Config& config = {})
      : executor_(make_executor(config, default_kernel_set())) {
    core.memory.bind(memory_.socket);
  }

  Bytes run(const Program& program, const PortBases& bases = {}) {
    std::ranges::copy(program.memory, bytes_.begin());
    std::ranges::copy(bytes_of(program.instructions), &bytes_[stream_address]);
    const std::vector<Instruction> decoded =
        run_ahead ? decode_stream(program) : std::vector<Instruction>();
    core.launch({stream_address, std::ssize(program.instructions), bases, run_ahead, decoded});
    sc_core::sc_start();
    return {bytes_.begin(), bytes_.begin() + std::ssize(program.memory)};
  }

  Finding fault_in(const std::vector<Instruction>& stream) {
    run(program_of(stream));
    return core.fault().value_or(Finding{.message = "no fault"});
  }

 private:
  static constexpr uint64_t stream_address = 1 << 19;

  model::PrivateKernel kernel_;
  model::PrivateKernel::Turn turn_{kernel_};
  Bytes bytes_ = Bytes(1 << 20);
  std::unique_ptr<Executor> executor_;
  Memory memory_{"memory", bytes_, model::clock_period(Config()) * 24};

 public:
  bool run_ahead = false;
  /// Each retirement and each run of beats: an index or a module, and two cycles.
  std::vector<std::array<int64_t, 3>> events;
  model::Core core{
      "core", *executor_,
      [this](const Retirement& done) {
        events.push_back({done.index, done.start_cycle, done.end_cycle});
      },
      [this](const Beats& beats) {
        events.push_back({-1 - static_cast<int64_t>(beats.module), beats.first_cycle, beats.count});
      }};
};

template <class Memory>
class CoreOn : public testing::Test {};
using Memories = testing::Types<model::Dram, DramWithoutDmi, BlockingMemory, ErraticMemory>;
TYPED_TEST_SUITE(CoreOn, Memories);

TYPED_TEST(CoreOn, GivesExactResultsLaunchAfterLaunch) {
  Platform<TypeParam> platform;
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const Program program = random_program(Config(), seed);
    ASSERT_TRUE(same(platform.run(program), run_in_stream_order(program))) << "seed " << seed;
    ASSERT_FALSE(platform.core.fault());
    for (const auto& [busy, token_wait, memory_wait, idle] : platform.core.counters().modules) {
      EXPECT_GE(std::min({busy, token_wait, memory_wait, idle}), 0);
      EXPECT_EQ(busy + token_wait + memory_wait + idle, platform.core.counters().cycles);
    }
  }
}

TYPED_TEST(CoreOn, ReportsEachFaultAndRecovers) {
  Platform<TypeParam> platform;
  const Instruction finish{Finish{}};
  EXPECT_THAT(platform.fault_in({{Unassigned{}}, finish}).message,
              HasSubstr("illegal-instruction: instruction 0"));
  EXPECT_THAT(platform.fault_in({{store_row(2048, 0, 1)}, finish}).message,
              HasSubstr("buffer-range: instruction 0"));
  EXPECT_THAT(platform.fault_in({{load_row(MemoryType::wgt, 0, 4090, 20)}, finish}).message,
              HasSubstr("dram-range: instruction 0 has a burst"));
  EXPECT_THAT(platform.fault_in({{store_row(0, 1 << 16, 1)}, finish}).message,
              HasSubstr("dram-range"));
  EXPECT_EQ(platform.fault_in({tokens_only(Module::compute, push_next)}).kind,
            FindingKind::no_finish);
  EXPECT_THAT(platform.fault_in({finish, tokens_only(Module::store, pop_prev)}).message,
              HasSubstr("instruction 1 waits in store"));
  EXPECT_EQ(platform.fault_in({}).kind, FindingKind::no_finish);
  EXPECT_EQ(platform.fault_in({finish}).message, "no fault");
}

TYPED_TEST(CoreOn, RunsAheadWithoutChangingAnything) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const Config config = seed % 2 == 0 ? Config() : slow_memory;
    const auto observe = [&, program = random_program(config, seed)](bool run_ahead) {
      Platform<TypeParam> platform(config);
      platform.run_ahead = run_ahead;
      const Bytes memory = platform.run(program);
      // Within a cycle, SystemC runs the modules in any order.
      std::ranges::sort(platform.events);
      return std::tuple(memory, platform.core.counters(), platform.events);
    };
    const auto on_time = observe(false);
    EXPECT_TRUE(observe(true) == on_time) << "seed " << seed;
  }
}

TEST(Core, RunsAheadBehindFullQueuesWithoutChangingAnything) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const Config config = Config().with({seed % 2 == 0 ? "ISA=vta" : "ISA=vtax"});
    // Compute is held up until its queue is full, and then takes two cycles for some and more for
    // others, while the rest of each batch goes to other modules.
    std::vector<Instruction> stream{{load_row(MemoryType::uop, 0, 0, 1)}};
    repeat(stream, 2, {with_immediate(AluOp::add, 1, 2000)});
    std::mt19937_64 random(seed);
    std::vector choices{no_op(Module::load), no_op(Module::store), no_op(Module::compute),
                        no_op(Module::compute)};
    for (const int steps : {1, 2, 5, 30}) choices.push_back({with_immediate(AluOp::add, 1, steps)});
    if (config.core().features.extended) choices.push_back({Reduce{}});
    for (int i = 0; i < 2500; ++i) {
      stream.push_back(choices[random() % choices.size()]);
      // Some deadlock.
      if (i == 1000 && seed % 3 == 0) stream.push_back(tokens_only(Module::compute, pop_prev));
    }
    stream.push_back({Finish{}});

    const auto observe = [&](bool run_ahead) {
      Platform<model::Dram> platform(config);
      platform.run_ahead = run_ahead;
      platform.run(program_of(stream, Bytes(4096), config));
      std::ranges::sort(platform.events);
      return std::tuple(platform.core.fault().value_or(Finding{}).message, platform.core.counters(),
                        platform.events);
    };
    const auto on_time = observe(false);
    EXPECT_GT(std::get<1>(on_time).modules[Module::fetch].idle, 2000) << "seed " << seed;
    EXPECT_TRUE(observe(true) == on_time) << "seed " << seed;
  }
}

TEST(Core, QueuesAreBounded) {
  Platform<model::Dram> platform;
  const auto with_waiting = [&](int count) {
    std::vector stream{tokens_only(Module::load, pop_next)};
    repeat(stream, count - 1, no_op(Module::load));
    stream.push_back({Finish{}, push_prev});
    return platform.fault_in(stream).instructions;
  };
  EXPECT_THAT(with_waiting(512), IsEmpty());
  EXPECT_THAT(with_waiting(513), ElementsAre(0, 512));

  std::vector pushes(1025, tokens_only(Module::load, push_next));
  pushes.push_back({Finish{}});
  EXPECT_THAT(platform.fault_in(pushes).instructions, ElementsAre(1024));
  pushes.back().flags = pop_prev;
  EXPECT_THAT(platform.fault_in(pushes).instructions, IsEmpty());
}

TEST(Core, AddsEachPortsOwnBase) {
  Platform<model::Dram> platform;
  for (uint64_t seed = 0; seed < 3; ++seed) {
    const auto [program, bases, expected] = with_port_bases(random_program(Config(), seed));
    EXPECT_TRUE(same(platform.run(program, bases), expected));
  }
}

TEST(Core, ReportsAStreamOutsideMemory) {
  Platform<model::Dram> platform;
  platform.core.launch({.stream_address = 1 << 20, .instruction_count = 1});
  sc_core::sc_start();
  EXPECT_THAT(platform.core.fault().value_or(Finding{}).message,
              HasSubstr("instruction 0 cannot be fetched"));
}

template <class Memory>
model::RunCounters timing_on(const Program& program) {
  Platform<Memory> platform(program.config);
  platform.run(program);
  return platform.core.counters();
}

TEST(Core, TakesItsTimeFromTheTarget) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const Program program = random_program(seed % 2 == 0 ? Config() : slow_memory, seed);
    const model::RunCounters direct = timing_on<model::Dram>(program);
    EXPECT_EQ(timing_on<DramWithoutDmi>(program), direct);
    EXPECT_GT(timing_on<BlockingMemory>(program).cycles, direct.cycles);
  }
  // Four rows, served one after another: the LOAD starts at 33, and asks at 35.
  const Program rows = program_of({{Load{{MemoryType::inp, 0, 0, 4, 1, 2}}}, {Finish{}}});
  EXPECT_EQ(timing_on<BlockingMemory>(rows).cycles, 35 + 4 * 24 + 2 + 2 + 1);
}

}  // namespace
}  // namespace vtakit::test
