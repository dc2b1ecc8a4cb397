#include "run.hpp"

#include <chrono>
#include <ctime>

#include "bindings.hpp"
#include "common/backend_choice.hpp"
#include "common/backend_files.hpp"
#include "vtakit/sim/trace/trace_files.hpp"

namespace vtakit::apps {
namespace {

/// Lets Python's signal handlers run now and then, and throws what they raise.
class SignalCheck {
 public:
  void operator()() {
    if (now() < due_) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    due_ = now() + interval;
  }

 private:
  static constexpr std::chrono::milliseconds interval{50};

  /// It is read after every instruction, and the precise clock takes several times as long.
  static std::chrono::nanoseconds now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  std::chrono::nanoseconds due_ = now() + interval;
};

}  // namespace

Run::Run(const RunSettings& settings, const Config& config) : lists_layers_(settings.lists_layers) {
  report.config = config;
  for (const auto& source : settings.sources) files_.protect(source);
  if (settings.technology) {
    files_.protect(*settings.technology);
    report.technology = Technology::load(*settings.technology);
  }
  if (settings.dump) dump_.emplace(*settings.dump, files_, "dump");
  if (settings.page) files_.claim(*settings.page, "report");
  claim_driver_variables(settings.backend, files_);

  RtlOptions rtl;
  if (settings.takes_signals) {
    rtl.on_progress = [this](const RtlProgress& /*progress*/) { backend_->poll(); };
  }
  backend_ = backend_named(settings.backend, config, rtl);
  if (settings.takes_signals) backend_->set_poll(SignalCheck());
  // A process may have hundreds of libraries.
  if (settings.dump || settings.page) protect_loaded_code(files_);
  if (dump_) {
    backend_->observe_launches([this](const Program& program, const RunResult& result) {
      dump_->add(program, backend_->computes_values() ? &result : nullptr);
    });
  }
  if (settings.page) recordings_.emplace(std::nullopt, settings.page, *backend_, profiler_, files_);
  if (lists_layers_) limits_.watch(*backend_);
  if (settings.traces) {
    trace_ = make_perfetto_trace(trace_text_);
    with_context("trace", [&] { backend_->add_tracer(*trace_); });
  }
}

RunOutcome Run::finish(std::vector<Bytes> arrays) {
  limits_.add_to(report);
  if (recordings_) recordings_->close(report.config, report.passes(), page_subject(report));
  files_.commit();
  RunOutcome outcome{std::move(arrays), to_json(report, lists_layers_), to_text(report)};
  if (trace_) {
    trace_->close();
    outcome.trace = std::move(trace_text_).str();
  }
  return outcome;
}

void bind_runs(nb::module_& module) {
  using OptionalPath = std::optional<std::filesystem::path>;
  nb::class_<RunSettings>(module, "RunSettings")
      .def(nb::init<std::string, bool, OptionalPath, OptionalPath, OptionalPath,
                    std::vector<std::filesystem::path>, bool, bool>(),
           nb::arg("backend"), nb::arg("traces"), nb::arg("page").none(), nb::arg("dump").none(),
           nb::arg("technology").none(), nb::arg("sources"), nb::arg("takes_signals"),
           nb::arg("lists_layers"));
  nb::class_<RunOutcome>(module, "RunOutcome")
      .def_prop_ro("arrays",
                   [](const RunOutcome& outcome) {
                     nb::list arrays;
                     for (const Bytes& array : outcome.arrays) arrays.append(to_python(array));
                     return arrays;
                   })
      .def_ro("json", &RunOutcome::json)
      .def_ro("text", &RunOutcome::text)
      .def_ro("warnings", &RunOutcome::warnings)
      .def_ro("trace", &RunOutcome::trace);
}

}  // namespace vtakit::apps
