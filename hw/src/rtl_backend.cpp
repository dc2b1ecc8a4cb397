#include <utility>

#include "testbench.hpp"
#include "vtakit/base/stopwatch.hpp"

namespace vtakit {
namespace rtl {
namespace {

class RtlBackend final : public Backend {
 public:
  RtlBackend(const Config& config, const RtlOptions& options)
      : Backend(config), testbench_(config, options), buffers_(config) {}

  bool counts_cycles() const override { return true; }
  Visibility visibility() const override {
    return testbench_.has_observation_port() ? Visibility::cycles : Visibility::result;
  }

 private:
  /// Of a module's present instruction.
  struct Activity {
    int64_t first_cycle = 0;
    int64_t cycles = 0;
  };

  RunResult execute(const Program& program, const ValidStream& stream, Tracer& tracer) override {
    RunResult result{program.memory};
    const auto since_launch = [this](int64_t cycle) { return cycle - testbench_.launch_cycle(); };
    PerModule<Activity> activity;
    const Probes probes{
        .on_buffer_write =
            [this](MemoryType buffer, int64_t entry, const uint8_t* element, int64_t /*cycle*/) {
              if (entry < config().depth(buffer)) buffers_.set(buffer, entry, element, config());
            },
        .on_retire =
            [&](Module module, int64_t index, int64_t cycle) {
              if (index >= std::ssize(stream.instructions)) {
                throw RtlError("retired an instruction beyond the stream", cycle);
              }
              const auto [start, active] = std::exchange(activity[module], {});
              const int64_t end = since_launch(cycle) + 1;
              tracer.retire({index, start, end, active > 0 ? end - start - active : 0},
                            {buffers_, result.memory});
            },
        .on_active =
            [&](Module module, int64_t cycle) {
              if (activity[module].cycles++ == 0) {
                activity[module].first_cycle = since_launch(cycle);
              }
            },
        .on_beat = [&](Module module,
                       int64_t cycle) { tracer.move({module, since_launch(cycle), 1}); }};
    const Stopwatch stopwatch;
    try {
      result.statistics.cycles = testbench_.run(program, result.memory, probes);
    } catch (const RtlError&) {
      // A core without fault status can only hang on such a program.
      if (const auto& fault = stream.schedule.fault) throw Fault(*fault);
      throw;
    }
    result.statistics.run_seconds = stopwatch.seconds();
    return result;
  }

  Testbench testbench_;
  /// The core's, as the observation port has shown them.
  Buffers buffers_;
};

}  // namespace
}  // namespace rtl

std::unique_ptr<Backend> make_rtl_backend(const Config& config, const RtlOptions& options) {
  return std::make_unique<rtl::RtlBackend>(config, options);
}

}  // namespace vtakit
