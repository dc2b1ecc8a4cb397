#include "vtakit/sim/backend.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "backends.hpp"
#include "layer_accounting.hpp"
#include "vtakit/isa/disassembly.hpp"
#include "vtakit/sim/restore.hpp"

namespace vtakit {
namespace backends {
namespace {

/// Passes a launch's events on to its accounting and to each tracer.
class Broadcaster final : public Tracer {
 public:
  Broadcaster(const Backend& backend, std::span<Tracer* const> tracers, LayerAccounting& accounting)
      : backend_(backend), tracers_(tracers), accounting_(accounting) {}

  void retire(const Retirement& retirement, const MachineState& state) override {
    accounting_.retire(retirement);
    for (Tracer* tracer : tracers_) tracer->retire(retirement, state);
    backend_.poll();
  }
  void move(const Beats& beats) override {
    accounting_.move(beats);
    for (Tracer* tracer : tracers_) tracer->move(beats);
  }
  void hang(const Stall& stall) override {
    for (Tracer* tracer : tracers_) tracer->hang(stall);
  }

 private:
  const Backend& backend_;
  std::span<Tracer* const> tracers_;
  LayerAccounting& accounting_;
};

void check_device_has_features(const Program& program, const Config& device) {
  Features features = device.core().features;
  // In a program for vta, the codes of vtax are illegal on any device.
  features.extended |= !program.config.core().features.extended;
  if (has_every_feature(features)) return;
  for (int64_t index = 0; const Instruction& instruction : decode_stream(program)) {
    if (const auto missing = missing_feature(instruction.operation, features); !missing.empty()) {
      throw UnsupportedError(
          fmt::format("the core of TARGET {} has no {}, which instruction {} uses: {}; that of "
                      "TARGET sim has it{}",
                      device.target(), missing, index, disassemble(instruction),
                      needs_extended_core(instruction.operation) ? " with ISA=vtax" : ""));
    }
    ++index;
  }
}

}  // namespace
}  // namespace backends

RunResult Backend::run(const Program& program) {
  if (program.config.geometry() != config_.geometry()) {
    throw InputError(
        "the program was made for other batch, block or buffer sizes than the device's");
  }
  backends::check_device_has_features(program, config_);
  const bool is_traced = std::ranges::any_of(
      tracers_, [](const Tracer* tracer) { return tracer->needs() > Visibility::result; });
  const ValidStream stream = is_traced ? validate_instructions(program) : validate(program);
  if (program.buffers) {
    set_tokens({});
    prepare(restoring_program(*program.buffers, config_));
  }
  set_tokens(program.tokens);

  backends::LayerAccounting accounting(program, stream, visibility() == Visibility::cycles);
  backends::Broadcaster broadcaster(*this, tracers_, accounting);
  for (Tracer* tracer : tracers_) tracer->begin_launch(program, stream);
  RunResult result = launch(program, stream, broadcaster);
  accounting.finish(result.statistics);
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
  const bool lacks_values = tracer.needs() == Visibility::instructions && !computes_values();
  if (tracer.needs() > visibility() || lacks_values) {
    throw UnsupportedError(
        fmt::format("this needs a back end that shows {}, or RTL with the observation port",
                    tracer.needs() == Visibility::cycles ? "when instructions run: model, timing"
                                                         : "what instructions write: model, fast"));
  }
  if (std::ranges::find(tracers_, &tracer) == tracers_.end()) tracers_.push_back(&tracer);
}

std::unique_ptr<Backend> make_backend(std::string_view name, const Config& config,
                                      KernelSet kernels) {
  constexpr std::string_view driver = "driver:";
  if (name == "model") return backends::make_model_backend(config, kernels);
  if (name == "timing") return backends::make_timing_backend(config);
  if (name == "fast") return backends::make_fast_backend(config, kernels);
  if (name.starts_with(driver) && name != driver) {
    return backends::make_driver_backend(config, name.substr(driver.size()));
  }
  throw InputError(fmt::format(
      "unknown back end \"{}\"; choose model, timing, fast or driver:LIBRARY", printable(name)));
}

}  // namespace vtakit
