#include "driver/device.hpp"

#include <utility>

#include "common/backend_choice.hpp"
#include "driver/launch_check.hpp"

namespace vtakit::apps::driver {

Device::Device(const DriverSettings& settings, const DeviceMemory& memory, LaunchLog& log,
               Counters& counters)
    : checks_(settings.checks),
      assumes_config_(!settings.config_file),
      memory_(memory),
      log_(log),
      counters_(counters),
      buffers_(settings.config),
      backend_(backend_named(settings.backend, settings.config)) {
  with_context("VTAKIT_TRACE", [&] { backend_->add_tracer(log); });
  if (backend_->visibility() < buffers_.needs()) shadow_ = make_backend("fast", settings.config);
  (shadow_ ? shadow_ : backend_)->add_tracer(buffers_);
}

Verdict Device::launch(int64_t stream_address, int64_t count) {
  std::optional<CapturedLaunch> launch;
  std::optional<SavedBuffers> buffers;
  std::optional<RunResult> result;
  Verdict verdict;
  try {
    Program& program = launch.emplace(memory_, stream_address, count, backend_->config()).program();
    if (has_run_) program.buffers = buffers_.saved();
    tokens_.lend_to(program);
    if (checks_) verdict = verdict_on(program);
    // The back end holds these already, and must not spend time on loading them.
    buffers = std::exchange(program.buffers, std::nullopt);
    // A trace is to show what leads up to a deadlock.
    if (verdict.faults.empty() || (verdict.faults.front().kind == FindingKind::deadlock &&
                                   log_.needs() > Visibility::result)) {
      result = run(program);
      launch->write_back(result->memory);
      tokens_.take_back(program.tokens, result->tokens);
      counters_.add(program, result->statistics);
    }
  } catch (const Fault& fault) {
    verdict.faults = {fault.finding()};
  }
  if (!result) {
    tokens_.clear();
    counters_.add_fault();
  }
  if (launch) {
    launch->program().buffers = std::move(buffers);
    for (Finding& fault : verdict.faults) launch->quote_as_given(fault);
    for (Finding& warning : verdict.warnings) launch->quote_as_given(warning);
  }
  if (assumes_config_) suspect_config(verdict);
  log_.add(launch ? &launch->program() : nullptr, result ? &*result : nullptr, verdict);
  return verdict;
}

Verdict Device::verdict_on(const Program& program) const {
  Verdict verdict = check_launch(program);
  if (!verdict.faults.empty()) return verdict;
  if (const auto warning = tokens_.warning_about_the_rest(program))
    verdict.warnings.push_back(*warning);
  return verdict;
}

RunResult Device::run(const Program& program) {
  has_run_ = true;
  if (shadow_) {
    // The shadow alone would run a part of a launch that deadlocks.
    validate(program);
    shadow_->run(program);
  }
  return backend_->run(program);
}

}  // namespace vtakit::apps::driver
