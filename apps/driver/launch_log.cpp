#include "driver/launch_log.hpp"

#include <fmt/format.h>

#include "common/backend_choice.hpp"
#include "common/backend_files.hpp"
#include "common/figures_json.hpp"
#include "vtakit/sim/trace/trace_files.hpp"

namespace vtakit::apps::driver {
namespace {

Json figures_of(const Totals& totals, const Verdict& verdict, const Config& config) {
  Json object = json_of(totals, config);
  object["faults"] = json_of(verdict.faults);
  object["warnings"] = json_of(verdict.warnings);
  return object;
}

void keep_first(std::vector<Finding>& kept, const std::vector<Finding>& more) {
  for (const Finding& finding : more) {
    if (std::ssize(kept) < max_findings_of_a_kind) kept.push_back(finding);
  }
}

struct NoTrace final : Tracer {
  Visibility needs() const override { return Visibility::result; }
};

/// `%p` stands for the process's number. A child adds that anyway, to spare its parent's file.
std::filesystem::path for_this_process(const std::filesystem::path& pattern, bool is_child) {
  const std::string number = std::to_string(getpid());
  std::string text = pattern.string();
  if (const std::size_t place = text.rfind("%p"); place != std::string::npos) {
    return text.replace(place, 2, number);
  }
  if (!is_child) return pattern;
  const std::filesystem::path named = pattern.has_filename() ? pattern : pattern.parent_path();
  return named.parent_path() / (named.stem().string() + '.' + number + named.extension().string());
}

}  // namespace

LaunchLog::LaunchLog(DriverSettings settings) : settings_(std::move(settings)) { open(false); }

void LaunchLog::follow_fork() {
  if (files_->process != getpid()) open(true);
}

void LaunchLog::open(bool is_child) {
  auto files = std::make_unique<Files>();
  OutputFiles& outputs = files->outputs;
  if (settings_.config_file) outputs.protect(*settings_.config_file);
  if (const auto rtl = rtl_named(settings_.backend); rtl && rtl->library)
    outputs.protect(*rtl->library);
  protect_loaded_code(outputs);

  // The others may lie in the folder that it makes.
  if (settings_.dump) {
    files->dump.emplace(for_this_process(*settings_.dump, is_child), outputs, "VTAKIT_DUMP")
        .expect_any();
  }
  if (settings_.statistics) {
    files->statistics
            .emplace(for_this_process(*settings_.statistics, is_child), "VTAKIT_STATS", outputs)
            .addition()
        << "{\"launches\":[";
  }
  files->trace = std::make_unique<NoTrace>();
  if (settings_.trace) {
    const std::filesystem::path file = for_this_process(*settings_.trace, is_child);
    files->trace =
        make_trace_for(file, files->trace_file.emplace(file, "VTAKIT_TRACE", outputs).addition());
  }
  files_ = std::move(files);
  if (files_->statistics && !files_->statistics->would_replace()) complete_statistics();
  if (files_->trace_file && !files_->trace_file->would_replace()) complete_trace();
}

std::optional<std::string> LaunchLog::summary() const {
  if (files_->statistics || launches() == 0 || files_->process != getpid()) return std::nullopt;
  const Totals& totals = files_->totals;
  return fmt::format(
      "{} launch{}, {} instructions{}", launches(), launches() == 1 ? "" : "es",
      fmt::group_digits(totals.work.instructions),
      totals.cycles ? fmt::format(", {} device cycles", fmt::group_digits(*totals.cycles)) : "");
}

void LaunchLog::add(const Program* program, const RunResult* result, const Verdict& verdict) {
  Files& files = *files_;
  // Only now is the RTL loaded.
  if (files.launches == 0) protect_loaded_code(files.outputs);
  const Totals figures =
      result != nullptr ? static_cast<const Totals&>(result->statistics) : Totals();
  files.totals += figures;
  keep_first(files.findings.faults, verdict.faults);
  keep_first(files.findings.warnings, verdict.warnings);
  if (files.statistics) {
    files.statistics->addition() << (files.launches > 0 ? ",\n" : "\n")
                                 << text_of(figures_of(figures, verdict, settings_.config));
  }
  ++files.launches;
  if (files.statistics) complete_statistics();
  if (files.trace_file) complete_trace();
  if (files.dump) dump(program, result);
}

void LaunchLog::complete_statistics() {
  GrowingFile& file = *files_->statistics;
  // The totals' members follow the list.
  const std::string totals =
      text_of(figures_of(files_->totals, files_->findings, settings_.config), 2);
  file.complete([&] { file.addition() << "\n]," << totals.substr(1) << '\n'; });
}

void LaunchLog::complete_trace() {
  files_->trace->flush();
  files_->trace_file->complete([&] { files_->trace->close(); });
}

void LaunchLog::dump(const Program* program, const RunResult* result) {
  try {
    program != nullptr ? files_->dump->add(*program, result) : files_->dump->skip();
    files_->outputs.commit();
  } catch (const InputError&) {
    // The next launch may fare better.
    files_->outputs.discard();
    throw;
  }
}

}  // namespace vtakit::apps::driver
