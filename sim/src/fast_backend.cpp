#include "backends.hpp"
#include "fixed_uops.hpp"
#include "vtakit/base/stopwatch.hpp"
#include "vtakit/sim/executor.hpp"

namespace vtakit::backends {
namespace {

/// Runs the instructions one after another, in an order that their tokens allow.
class FastBackend final : public Backend {
 public:
  FastBackend(const Config& config, KernelSet kernels)
      : Backend(config), executor_(make_executor(config, kernels)) {}

  bool counts_cycles() const override { return false; }
  Visibility visibility() const override { return Visibility::instructions; }

 private:
  RunResult execute(const Program& program, const ValidStream& stream, Tracer& tracer) override {
    RunResult result{program.memory};
    const bool is_checked = has_fixed_uops(stream.instructions, config());
    const Stopwatch stopwatch;
    for (const int64_t index : stream.schedule.order) {
      const Instruction& instruction = stream.instructions[index];
      if (is_checked) {
        executor_->execute_unchecked(instruction.operation, result.memory);
      } else {
        executor_->execute({index, instruction}, result.memory);
      }
      tracer.retire({index}, {executor_->buffers(), result.memory});
    }
    result.statistics.run_seconds = stopwatch.seconds();
    return result;
  }

  std::unique_ptr<Executor> executor_;
};

}  // namespace

std::unique_ptr<Backend> make_fast_backend(const Config& config, KernelSet kernels) {
  return std::make_unique<FastBackend>(config, kernels);
}

}  // namespace vtakit::backends
