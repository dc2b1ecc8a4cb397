#include "vtakit/sim/backend.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "backends.hpp"
#include "vtakit/sim/restore.hpp"

namespace vtakit {
namespace {

/// Passes a launch's events on, and notes when each instruction retired.
class Audience final : public Tracer {
 public:
  Audience(const Backend& backend, std::span<Tracer* const> tracers, std::size_t timed_instructions)
      : backend_(backend), tracers_(tracers), retired_at_(timed_instructions) {}

  void retire(const Retirement& retirement, const MachineState& state) override {
    if (!retired_at_.empty()) retired_at_[retirement.index] = retirement.end_cycle;
    for (Tracer* tracer : tracers_) tracer->retire(retirement, state);
    backend_.poll();
  }
  void move(const Beats& beats) override {
    for (Tracer* tracer : tracers_) tracer->move(beats);
  }
  void hang(const Stall& stall) override {
    for (Tracer* tracer : tracers_) tracer->hang(stall);
  }

  std::span<const int64_t> retired_at() const { return retired_at_; }

 private:
  const Backend& backend_;
  std::span<Tracer* const> tracers_;
  std::vector<int64_t> retired_at_;
};

void tally(Statistics& statistics, const Program& program, const ValidStream& stream,
           std::span<const int64_t> retired_at) {
  const auto work_between = [&](int64_t begin, int64_t end) {
    Work work;
    for (int64_t index = begin; index < end; ++index) {
      work += work_of(stream.instructions.at(index).operation, program.config);
    }
    return work;
  };
  statistics.work = work_between(0, std::ssize(stream.instructions));

  int64_t previous_end = 0;
  statistics.layers.resize(program.layers.size());
  for (std::size_t number = 0; number < program.layers.size(); ++number) {
    const Layer& layer = program.layers[number];
    LayerStatistics& figures = statistics.layers[number];
    figures.work = work_between(layer.begin, layer.end);
    if (retired_at.empty()) continue;
    int64_t end = previous_end;
    for (int64_t i = layer.begin; i < layer.end; ++i) end = std::max(end, retired_at[i]);
    figures.cycles = end - std::exchange(previous_end, end);
  }
}

}  // namespace

RunResult Backend::run(const Program& program) {
  if (program.config.geometry() != config_.geometry()) {
    throw InputError(
        "the program was made for other batch, block or buffer sizes than the device's");
  }
  const bool is_traced = std::ranges::any_of(
      tracers_, [](const Tracer* tracer) { return tracer->needs() > Visibility::result; });
  const ValidStream stream = is_traced ? validate_instructions(program) : validate(program);
  if (program.buffers) {
    set_tokens({});
    prepare(restoring_program(*program.buffers, config_));
  }
  set_tokens(program.tokens);

  Audience audience(*this, tracers_,
                    visibility() == Visibility::cycles ? stream.instructions.size() : 0);
  for (Tracer* tracer : tracers_) tracer->begin_launch(program, stream);
  RunResult result = launch(program, stream, audience);
  tally(result.statistics, program, stream, audience.retired_at());
  for (Tracer* tracer : tracers_) tracer->end_launch(result.statistics);
  if (on_launch_) on_launch_(program, result);
  return result;
}

void Backend::prepare(const Program& program) {
  Tracer nobody;
  launch(program, validate(program), nobody);
}

RunResult Backend::launch(const Program& program, const ValidStream& stream, Tracer& tracer) {
  const Schedule& schedule = stream.schedule;
  // That is all that a run which fails leaves.
  tokens_ = {};
  try {
    RunResult result = execute(program, stream, tracer);
    if (!schedule.fault) {
      result.tokens = tokens_ = schedule.leftover;
      return result;
    }
  } catch (const Fault& fault) {
    // The schedule's account of a deadlock is the same on every back end.
    if (!schedule.fault || fault.finding().kind != schedule.fault->kind) throw;
  }
  for (const Stall& stall : schedule.stalls) tracer.hang(stall);
  throw Fault(*schedule.fault);
}

void Backend::set_tokens(const TokenCounts& tokens) {
  if (tokens != tokens_) prepare(token_setting_program(tokens_, tokens, config_));
}

void Backend::add_tracer(Tracer& tracer) {
  if (tracer.needs() > visibility()) {
    throw InputError(
        fmt::format("this needs a back end that shows {}, or RTL with the observation port",
                    tracer.needs() == Visibility::cycles ? "when instructions run: model"
                                                         : "what instructions write: model, fast"));
  }
  tracers_.push_back(&tracer);
}

std::unique_ptr<Backend> make_backend(std::string_view name, const Config& config,
                                      KernelSet kernels) {
  constexpr std::string_view driver = "driver:";
  if (name == "model") return make_model_backend(config, kernels);
  if (name == "fast") return make_fast_backend(config, kernels);
  if (name.starts_with(driver) && name != driver) {
    return make_driver_backend(config, name.substr(driver.size()));
  }
  throw InputError(fmt::format("unknown back end \"{}\"; choose model, fast or driver:LIBRARY",
                               printable(name)));
}

}  // namespace vtakit
