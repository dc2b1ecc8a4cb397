#include "vtakit/hw/cosim.hpp"

#include "lock_step.hpp"
#include "vtakit/base/stopwatch.hpp"

namespace vtakit {
namespace rtl {
namespace {

/// Passes the model's events on as those of the co-simulation.
struct Relay final : Tracer {
  void retire(const Retirement& retirement, const MachineState& state) override {
    to->retire(retirement, state);
  }
  void move(const Beats& beats) override { to->move(beats); }

  Tracer* to = nullptr;
};

}  // namespace
}  // namespace rtl

struct Cosimulation::Parts {
  Parts(const Config& config, const RtlOptions& options, KernelSet kernels)
      : testbench(config, options),
        lock_step(config, kernels, testbench.has_observation_port()),
        model(make_backend("model", config, kernels)) {
    model->add_tracer(relay);
  }

  rtl::Testbench testbench;
  rtl::LockStep lock_step;
  rtl::Relay relay;
  std::unique_ptr<Backend> model;
};

Cosimulation::Cosimulation(const Config& config, const RtlOptions& options, KernelSet kernels)
    : Backend(config), parts_(std::make_unique<Parts>(config, options, kernels)) {}

Cosimulation::~Cosimulation() = default;

bool Cosimulation::in_lock_step() const { return parts_->testbench.has_observation_port(); }

void Cosimulation::prepare(const Program& program) {
  const int64_t cycles = rtl_cycles_;
  Backend::prepare(program);
  rtl_cycles_ = cycles;
  parts_->lock_step.discount_launch();
}

RunResult Cosimulation::execute(const Program& program, const ValidStream& stream, Tracer& tracer) {
  auto& [testbench, lock_step, relay, model] = *parts_;
  relay.to = &tracer;
  // The model goes first, so that a fault that the RTL then reports is the RTL's own.
  RunResult result;
  try {
    result = model->run(program);
  } catch (...) {
    // The RTL still holds the tokens that it would have started with.
    testbench.abandon();
    throw;
  }

  const Stopwatch stopwatch;
  Bytes memory = program.memory;
  try {
    rtl_cycles_ += testbench.run(program, memory, lock_step.begin(program, stream, memory));
  } catch (const RtlError& error) {
    lock_step.fail(error.what(), error.cycle());
  } catch (const Fault& fault) {
    lock_step.fail("the RTL reported a fault that the model does not have: " +
                       std::string(name_of(fault.finding().kind)),
                   testbench.cycle(), fault.finding().instructions.front());
  }
  lock_step.end(testbench.cycle());
  if (memory != result.memory) {
    lock_step.fail("each instruction agreed, but the final memories differ: the program has a race",
                   testbench.cycle());
  }
  result.statistics.run_seconds += stopwatch.seconds();
  return result;
}

}  // namespace vtakit
