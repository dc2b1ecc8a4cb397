#pragma once

#include <sstream>

#include "common/dump.hpp"
#include "common/recordings.hpp"
#include "report/layer_limits.hpp"
#include "report/report.hpp"

namespace vtakit::apps {

struct RunSettings {
  std::string backend;
  bool traces = false;
  std::optional<std::filesystem::path> page;
  std::optional<std::filesystem::path> dump;
  std::optional<std::filesystem::path> technology;
  /// What the subject of the run was read from.
  std::vector<std::filesystem::path> sources;
  /// Only Python's main thread handles signals.
  bool takes_signals = false;
  /// Whether the JSON has each layer, with its limit. A sweep does without, to save time.
  bool lists_layers = false;
};

struct RunOutcome {
  /// The outputs as .npy files, or a program's final memory.
  std::vector<Bytes> arrays;
  std::string json;
  std::string text;
  std::optional<std::string> trace;
  /// About the inputs.
  std::vector<std::string> warnings;
};

/// A fresh device, with what is to be recorded of it. It is used without the GIL.
class Run {
 public:
  Run(const RunSettings& settings, const Config& config);

  Backend& backend() { return *backend_; }
  /// Throws InputError if the dump has no place for them.
  void expect_launches(int64_t launches) {
    if (dump_) dump_->expect(launches);
  }
  /// Writes the files. Until then, none is touched.
  RunOutcome finish(std::vector<Bytes> arrays);

  Report report;

 private:
  bool lists_layers_;
  OutputFiles files_;
  std::optional<Dump> dump_;
  Profiler profiler_;
  std::optional<Recordings> recordings_;
  LayerLimits limits_{profiler_};
  std::ostringstream trace_text_;
  std::unique_ptr<Tracer> trace_;
  std::unique_ptr<Backend> backend_;
};

}  // namespace vtakit::apps
