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
  RunResult execute(const Program& program, const ValidStream& stream, Tracer& tracer) override {
    RunResult result{program.memory};
    const auto since_launch = [this](int64_t cycle) { return cycle - testbench_.launch_cycle(); };
    PerBuffer<int64_t> depths;
    for (const MemoryType buffer : all_buffers) depths[buffer] = config().depth(buffer);
    const Probes probes{
        .on_buffer_write =
            [&](MemoryType buffer, int64_t entry, const uint8_t* element, int64_t /*cycle*/) {
              if (entry < depths[buffer]) buffers_.set(buffer, entry, element, config());
            },
        .on_retire =
            [&](Module module, int64_t index, int64_t cycle) {
              if (index >= std::ssize(stream.instructions)) {
                throw RtlError("retired an instruction beyond the stream", cycle);
              }
              const auto [first_cycle, active] = testbench_.activity(module);
              const int64_t start = active > 0 ? since_launch(first_cycle) : 0;
              const int64_t end = since_launch(cycle) + 1;
              tracer.retire({index, start, end, active > 0 ? end - start - active : 0},
                            {buffers_, result.memory});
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
