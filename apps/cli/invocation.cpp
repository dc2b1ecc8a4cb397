#include "invocation.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "common/backend_choice.hpp"
#include "common/backend_files.hpp"
#include "interrupt_guard.hpp"
#include "vtakit/base/stopwatch.hpp"
#include "vtakit/isa/program_folder.hpp"

namespace vtakit::apps {
namespace {

/// A line every two seconds, so that short runs have none.
class ProgressLog {
 public:
  void operator()(const RtlProgress& progress) {
    if (since_last_.seconds() < 2) return;
    since_last_ = {};
    spdlog::info("RTL at cycle {}{}", fmt::group_digits(progress.cycle),
                 progress.retired > 0 ? fmt::format(", {} of this launch's {} instructions done",
                                                    progress.retired, progress.instructions)
                                      : "");
  }

 private:
  Stopwatch since_last_;
};

void warn_of(const Config& config) {
  if (const auto warning = config.warning()) spdlog::warn("{}", *warning);
}

}  // namespace

ExitStatus Invocation::perform(const std::function<ExitStatus(Invocation&)>& command) {
  const InterruptGuard guard([this] { files.discard(); });
  const InputWatch watch([this](const Path& input) { protect(input); });
  claim_common_outputs();
  if (options_.technology) report.technology = Technology::load(*options_.technology);

  ExitStatus status = wrong_result;
  try {
    status = command(*this);
    if (backend_) print_outcome();
  } catch (const Mismatch& mismatch) {
    fmt::print("MISMATCH at {}\n", mismatch.what());
    report.matches = false;
    report.divergence = mismatch.divergence();
  } catch (const Fault& fault) {
    spdlog::error("{}", fault.what());
    report.faults.push_back(fault.finding());
  } catch (const RtlError&) {
    // Waves tell even of a core that fails in its reset.
    recordings_ ? discard_results() : files.discard_results();
    commit();
    throw;
  }

  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw InputError("cannot write to standard output");
  }
  if (status != success) {
    discard_results();
  } else if (recordings_) {
    recordings_->close(report.config, report.passes(), page_subject(report));
  }
  if (options_.json) {
    // It may lie in a new folder of a dump that was discarded.
    const Path folder = options_.json->parent_path();
    if (!folder.empty() && !std::filesystem::exists(folder)) files.make_folder(folder);
    files.write(*options_.json, bytes_of(to_json(report)));
  }
  commit();
  return status;
}

void Invocation::claim_common_outputs() {
  // The others may lie in the folder that it makes.
  if (options_.dump) dump_.emplace(*options_.dump, files, "--dump");
  if (options_.json) claim(*options_.json, "--json");
  if (options_.trace) claim(*options_.trace, "--trace");
  if (options_.page) claim(*options_.page, "--report");
  if (options_.rtl.waves) claim(*options_.rtl.waves, "--waves");
  claim_driver_variables(options_.backend.value_or(""), files);
}

void Invocation::claim(const Path& output, const std::string& role) {
  if (files.claim(output, role) == OutputFiles::Destination::standard_output) {
    // std::cout, through which the output goes, keeps the stream that it began with.
    stdout = stderr;
  }
}

void Invocation::protect(const Path& input) {
  if (std::error_code absent; std::filesystem::is_regular_file(input, absent) &&
                              std::filesystem::equivalent(input, "/dev/stdout", absent)) {
    throw InputError("standard output goes to the input " + printable(input.string()));
  }
  files.protect(input);
}

void Invocation::expect_launches(int64_t launches) {
  if (dump_) dump_->expect(launches);
}

void Invocation::commit() {
  // That completes the waves.
  backend_.reset();
  files.commit();
}

void Invocation::discard_results() {
  if (recordings_ && recordings_->has_launch()) {
    recordings_->close(report.config, 1, page_subject(report));
    files.discard_results();
  } else {
    files.discard();
  }
}

void Invocation::print_outcome() {
  for (const Finding& fault : report.faults) spdlog::error("{}", fault.message);
  if (!report.faults.empty()) return;
  limits_.add_to(report);
  if (report.cosim) {
    const auto& cosimulation = dynamic_cast<const Cosimulation&>(*backend_);
    report.cosim = {cosimulation.in_lock_step(), cosimulation.rtl_cycles(),
                    options_.rtl.stall_seed.has_value()};
    report.matches = true;
  }
  fmt::print("{}", to_text(report));
}

Config Invocation::config() const {
  const Config config = options_.config ? Config::load(*options_.config, options_.settings)
                                        : Config().with(options_.settings);
  warn_of(config);
  return config;
}

Program Invocation::read_program(const Path& folder) const {
  Program program = vtakit::read_program(folder, options_.config, options_.settings);
  warn_of(program.config);
  return program;
}

std::unique_ptr<Backend> Invocation::chosen_backend(const Config& config) {
  const std::string name = options_.backend.value_or(report.cosim ? "rtl" : "model");
  const KernelSet kernels =
      options_.kernels ? parse_kernel_set(*options_.kernels) : default_kernel_set();
  spdlog::debug("back end {}, kernels {}", printable(name), name_of(kernels));

  RtlOptions rtl = options_.rtl;
  rtl.on_progress = ProgressLog();
  if (auto chosen = rtl_named(name, rtl)) {
    if (rtl.waves) chosen->waves = files.open_by_name(*rtl.waves);
    return report.cosim ? std::make_unique<Cosimulation>(config, *chosen, kernels)
                        : make_rtl_backend(config, *chosen);
  }
  if (report.cosim) throw InputError("cosim takes --backend rtl or rtl:LIBRARY");
  if (rtl.stall_seed || rtl.start_seed || rtl.waves) {
    throw InputError("--stalls, --random-start and --waves need --backend rtl");
  }
  return make_backend(name, config, kernels);
}

void Invocation::require_values(std::string_view option) const {
  if (backend_->computes_values()) return;
  throw InputError(fmt::format("{} needs values, and the back end timing computes none", option));
}

bool Invocation::allows_jobs() const {
  return !dump_ && !recordings_ && !report.cosim && !options_.rtl.stall_seed &&
         !options_.backend.value_or("").starts_with("driver:");
}

Backend& Invocation::open_backend(const Config& config) {
  backend_ = chosen_backend(config);
  protect_loaded_code(files);
  backend_->observe_launches([this](const Program& program, const RunResult& result) {
    spdlog::debug("ran {} instructions on {} bytes of memory in {:.3f} ms",
                  instruction_count(program), program.memory.size(),
                  1e3 * result.statistics.run_seconds);
    if (dump_) dump_->add(program, backend_->computes_values() ? &result : nullptr);
  });
  if (options_.trace || options_.page || options_.rtl.waves) {
    recordings_.emplace(options_.trace, options_.page, *backend_, profiler_, files);
  }
  report.config = config;
  return *backend_;
}

}  // namespace vtakit::apps
