#include "backends.hpp"
#include "model/core.hpp"
#include "model/dram.hpp"
#include "model/private_kernel.hpp"
#include "vtakit/base/stopwatch.hpp"

namespace vtakit::backends {
namespace {

/// Runs each program on a platform of one core and one memory. The buffers belong to the
/// executor, and so outlive the platform; each new core is given the program's tokens.
class ModelBackend final : public Backend {
 public:
  ModelBackend(const Config& config, KernelSet kernels)
      : Backend(config), executor_(make_executor(config, kernels)) {}

  bool counts_cycles() const override { return true; }
  Visibility visibility() const override { return Visibility::cycles; }

 private:
  RunResult execute(const Program& program, const ValidStream& /*stream*/,
                    Tracer& tracer) override {
    // The stream goes behind the image, where validation has shown that no transfer reaches.
    const auto stream = bytes_of(program.instructions);
    const auto stream_address = round_up(std::ssize(program.memory), burst_boundary_bytes);
    RunResult result;
    result.memory.reserve(stream_address + stream.size());
    result.memory.assign(program.memory.begin(), program.memory.end());
    result.memory.resize(stream_address);
    result.memory.insert(result.memory.end(), stream.begin(), stream.end());

    const model::PrivateKernel kernel;
    const Stopwatch stopwatch;
    const MachineState state{executor_->buffers(), result.memory};
    // SystemC would turn an exception into a report of its own.
    std::exception_ptr interruption;
    const auto notify = [&](const auto& tell_tracer) {
      try {
        if (!interruption) tell_tracer();
      } catch (...) {
        interruption = std::current_exception();
        sc_core::sc_pause();
      }
    };
    model::Core core(
        "core", *executor_,
        [&](const Retirement& retirement) { notify([&] { tracer.retire(retirement, state); }); },
        [&](const Beats& beats) { notify([&] { tracer.move(beats); }); });
    model::Dram dram("dram", result.memory,
                     model::clock_period(config()) * static_cast<double>(config().dram_latency()));
    core.memory.bind(dram.socket);
    core.set_tokens(program.tokens);
    core.launch({.stream_address = static_cast<uint64_t>(stream_address),
                 .instruction_count = std::ssize(program.instructions),
                 .run_ahead = true});
    try {
      sc_core::sc_start();
    } catch (const sc_core::sc_report& report) {
      throw InternalError(std::string("the model stopped: ") + report.get_msg());
    }
    if (interruption) std::rethrow_exception(interruption);
    if (const auto& fault = core.fault()) throw Fault(*fault);

    result.statistics.run_seconds = stopwatch.seconds();
    result.statistics.cycles = core.counters().cycles;
    result.statistics.modules = core.counters().modules;
    result.memory.resize(program.memory.size());
    return result;
  }

  std::unique_ptr<Executor> executor_;
};

}  // namespace

std::unique_ptr<Backend> make_model_backend(const Config& config, KernelSet kernels) {
  return std::make_unique<ModelBackend>(config, kernels);
}

}  // namespace vtakit::backends
