#include <limits>

#include "backends.hpp"
#include "executors.hpp"
#include "fixed_uops.hpp"
#include "model/core.hpp"
#include "model/dram.hpp"
#include "model/private_kernel.hpp"
#include "vtakit/base/stopwatch.hpp"
#include "vtakit/isa/memory_timing.hpp"

namespace vtakit::backends {
namespace {

/// One core and one memory, in a kernel of their own. It is elaborated once, for many launches.
class Platform {
 public:
  explicit Platform(Executor& executor) : executor_(executor) {
    const model::PrivateKernel::Turn turn(kernel_);
    const Config& config = executor.config();
    const auto latency = static_cast<double>(MemoryTiming(config.timing()).latency());
    const sc_core::sc_time period = model::clock_period(config);
    core_.emplace(
        "core", executor,
        [this](const Retirement& retirement) {
          notify([&] { tracer_->retire(retirement, {executor_.buffers(), shown_memory_}); });
        },
        [this](const Beats& beats) { notify([&] { tracer_->move(beats); }); });
    dram_.emplace("dram", std::span<uint8_t>(), period * latency);
    core_->memory.bind(dram_->socket);
    // That elaborates it. SystemC warns of a start in which no time passes.
    sc_core::sc_start(period);
  }
  Platform(const Platform&) = delete;
  Platform& operator=(const Platform&) = delete;
  ~Platform() {
    const model::PrivateKernel::Turn turn(kernel_);
    dram_.reset();
    core_.reset();
  }

  /// Simulated time cannot be set back, and so runs out.
  bool has_time_left() const { return ticks_ < std::numeric_limits<int64_t>::max() / 16; }

  /// `image` is the program's memory; the tracer sees `shown_memory`. After a call that throws, the
  /// platform is of no more use.
  Statistics run(const Program& program, const ValidStream& stream, std::span<uint8_t> image,
                 std::span<const uint8_t> shown_memory, Tracer& tracer) {
    std::span<const Instruction> validated;
    if (has_fixed_uops(stream.instructions, executor_.config())) validated = stream.instructions;
    const model::PrivateKernel::Turn turn(kernel_);
    const Stopwatch stopwatch;
    tracer_ = &tracer;
    shown_memory_ = shown_memory;
    dram_->attach(image, bytes_of(program.instructions));
    core_->set_tokens(program.tokens);
    core_->launch({.stream_address = dram_->stream_address(),
                   .instruction_count = std::ssize(program.instructions),
                   .run_ahead = true,
                   .validated = validated});
    try {
      sc_core::sc_start();
    } catch (const sc_core::sc_report& report) {
      throw InternalError(std::string("the model stopped: ") + report.get_msg());
    }
    if (interruption_) std::rethrow_exception(interruption_);
    if (const auto& fault = core_->fault()) throw Fault(*fault);
    ticks_ = sc_core::sc_time_stamp().value();

    Statistics statistics;
    statistics.run_seconds = stopwatch.seconds();
    statistics.cycles = core_->counters().cycles;
    statistics.modules = core_->counters().modules;
    return statistics;
  }

 private:
  /// SystemC would turn an exception into a report of its own.
  template <class Action>
  void notify(const Action& tell_tracer) {
    try {
      if (!interruption_) tell_tracer();
    } catch (...) {
      interruption_ = std::current_exception();
      sc_core::sc_pause();
    }
  }

  Executor& executor_;
  model::PrivateKernel kernel_;
  std::optional<model::Core> core_;
  std::optional<model::Dram> dram_;
  uint64_t ticks_ = 0;

  // Of the run under way.
  Tracer* tracer_ = nullptr;
  std::span<const uint8_t> shown_memory_;
  std::exception_ptr interruption_;
};

/// `model` and `timing`, which differ in their executor. The buffers are the executor's, and so
/// outlive a platform.
class ModelBackend final : public Backend {
 public:
  ModelBackend(std::unique_ptr<Executor> executor, bool computes_values)
      : Backend(executor->config()),
        executor_(std::move(executor)),
        computes_values_(computes_values),
        platform_(std::make_unique<Platform>(*executor_)) {}

  bool counts_cycles() const override { return true; }
  bool computes_values() const override { return computes_values_; }
  Visibility visibility() const override { return Visibility::cycles; }

 private:
  RunResult execute(const Program& program, const ValidStream& stream, Tracer& tracer) override {
    if (!computes_values_ && stream.computes_uops) {
      throw UnsupportedError(
          "the program loads uops that it has stored, so its time depends on its values; use the "
          "back end model");
    }
    std::unique_ptr<Platform> platform = std::move(platform_);
    if (!platform || !platform->has_time_left()) platform = std::make_unique<Platform>(*executor_);

    RunResult result;
    if (computes_values_) result.memory = program.memory;
    // Without values nothing is stored, so the program's own memory will do.
    Bytes& image = computes_values_ ? result.memory : const_cast<Bytes&>(program.memory);
    result.statistics = platform->run(program, stream, image, result.memory, tracer);
    platform_ = std::move(platform);
    return result;
  }

  std::unique_ptr<Executor> executor_;
  bool computes_values_;
  /// None after a run that has failed.
  std::unique_ptr<Platform> platform_;
};

}  // namespace

std::unique_ptr<Backend> make_model_backend(const Config& config, KernelSet kernels) {
  return std::make_unique<ModelBackend>(make_executor(config, kernels), true);
}

std::unique_ptr<Backend> make_timing_backend(const Config& config) {
  return std::make_unique<ModelBackend>(execution::make_uop_executor(config), false);
}

}  // namespace vtakit::backends
