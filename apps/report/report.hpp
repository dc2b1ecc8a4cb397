#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/utilisation.hpp"
#include "page/page.hpp"
#include "vtakit/estimate/accesses.hpp"
#include "vtakit/estimate/technology.hpp"
#include "vtakit/hw/cosim.hpp"
#include "vtakit/isa/check.hpp"
#include "vtakit/runtime/comparison.hpp"
#include "vtakit/sim/statistics.hpp"
#include "vtakit/sim/trace/profile.hpp"

namespace vtakit::apps {

struct CosimFigures {
  bool lock_step = false;
  std::optional<int64_t> rtl_cycles;
  bool stalled = false;
};

/// The first byte of memory that is not the expected one.
struct WrongByte {
  int64_t address = 0;
  int8_t found = 0;
  int8_t expected = 0;
  /// The last STORE to write it.
  std::optional<int64_t> instruction;
};

/// What a command found out.
struct Report {
  void set(Verdict verdict) {
    faults = std::move(verdict.faults);
    warnings = std::move(verdict.warnings);
  }

  /// These set what does not depend on the run. The program is a valid one.
  void describe(const CompiledNetwork& network, int64_t sample_count);
  void describe(const Program& program);
  /// How often the launches run.
  int64_t passes() const { return ceil_div(samples, samples_at_once); }
  /// The name of a layer's limit, if it has cycles and the back end shows where they go.
  std::optional<std::string_view> limit_of(std::size_t layer) const;

  Config config;
  Technology technology = Technology::shipped();
  /// Summed over the passes, with an entry for each of `layers`.
  Statistics statistics;
  std::vector<LayerInfo> layers;
  /// Empty, or with an entry for each of `layers`.
  std::vector<std::optional<Activity>> limits;
  /// Of one pass, with an entry for each of `layers`.
  std::optional<ProgramAccesses> accesses;
  int64_t samples = 1;
  int64_t samples_at_once = 1;
  std::optional<double> compile_seconds;
  /// Whether the result is the expected one, if there is such a thing.
  std::optional<bool> matches;
  /// For cosim, whose `statistics` are the model's.
  std::optional<CosimFigures> cosim;
  std::optional<Divergence> divergence;
  std::optional<WrongByte> wrong_byte;
  /// For compare, in place of all the rest.
  std::optional<Differences> differences;
  std::vector<Finding> faults;
  std::vector<Finding> warnings;
};

PageSubject page_subject(const Report& report);

/// Of one sample: what the device's cycles stand for, and what they leave out.
struct Placement {
  int64_t launches = 0;
  int64_t device_macs = 0;
  int64_t host_layers = 0;
  int64_t host_macs = 0;
  /// Of the host layers' results.
  int64_t host_elements = 0;
};

Placement placement(const Report& report);

/// Of the whole run, and then of each layer. There is none without cycles.
struct Utilisations {
  std::optional<Utilisation> run;
  std::vector<std::optional<Utilisation>> layers;
};

Utilisations utilisations(const Report& report);

/// The compute module's cycles. The four add up to the run's.
struct CycleSplit {
  int64_t gemm = 0;
  int64_t rescale = 0;
  int64_t other_alu = 0;
  /// For tokens, for its own loads, and for instructions to start and drain.
  int64_t waiting = 0;
};

/// Only for what vtakit lowered itself, on a back end that counts cycles.
std::optional<CycleSplit> cycle_split(const Report& report);

/// The table of layers, the modules' cycles, the device's time and what it leaves out, all for one
/// sample.
std::string to_text(const Report& report);
std::string to_json(const Report& report, bool lists_layers = true);

std::string to_text(const Differences& differences);
std::string to_json(const Differences& differences, int64_t samples);

}  // namespace vtakit::apps
