#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "commands.hpp"
#include "common/dump.hpp"
#include "common/recordings.hpp"
#include "report/layer_limits.hpp"
#include "report/report.hpp"

namespace vtakit::apps {

/// What the commands share: the options that choose a device, the report, and the files to write.
class Invocation {
 public:
  explicit Invocation(CommonOptions options) : options_(std::move(options)) {}

  /// Runs `command`. Its files are written only if it succeeds; the JSON report, the trace and the
  /// page are also written after a fault or a mismatch, since they tell of those.
  ExitStatus perform(const std::function<ExitStatus(Invocation&)>& command);

  const CommonOptions& options() const { return options_; }
  /// Call it before the work, and before printing: an output that is standard output has that to
  /// itself, and the text goes to standard error. Inputs need no call; reading one protects it.
  void claim(const Path& output, const std::string& role);
  /// Refuses to go on if the dump has no place for them.
  void expect_launches(int64_t launches);
  /// The config that the options choose.
  Config config() const;
  /// With what the options change in its config.
  Program read_program(const Path& folder) const;
  /// Makes `open_backend` give the model and the RTL in lock step.
  void use_cosimulation() { report.cosim.emplace(); }
  Backend& open_backend(const Config& config);
  /// Has the report say what limits each layer on the open back end.
  void find_limits() { limits_.watch(*backend_); }
  /// Throws InputError if the open back end computes none.
  void require_values(std::string_view option) const;
  /// Whether copies of the back end in other processes would give all that the options ask for.
  bool allows_jobs() const;

  Report report;
  OutputFiles files;

 private:
  void claim_common_outputs();
  void protect(const Path& input);
  std::unique_ptr<Backend> chosen_backend(const Config& config);
  void print_outcome();
  /// Keeps the recordings, if they have anything to tell.
  void discard_results();
  void commit();

  CommonOptions options_;
  std::unique_ptr<Backend> backend_;
  std::optional<Dump> dump_;
  Profiler profiler_;
  std::optional<Recordings> recordings_;
  LayerLimits limits_{profiler_};
};

}  // namespace vtakit::apps
