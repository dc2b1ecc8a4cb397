#include "driver/launch_check.hpp"

#include <algorithm>

#include "vtakit/sim/debug/replay.hpp"

namespace vtakit::apps::driver {
namespace {

bool is_undefined_read(const Finding& finding) {
  return finding.kind == FindingKind::undefined_read;
}

/// A config sets the sizes of elements and buffers and where a loop's fields lie, but no token
/// flag.
bool depends_on_config(const Finding& finding) {
  constexpr std::array kinds{FindingKind::illegal_instruction, FindingKind::buffer_range,
                             FindingKind::dram_range, FindingKind::race,
                             FindingKind::undefined_read};
  return std::ranges::count(kinds, finding.kind) > 0;
}

}  // namespace

Verdict check_launch(const Program& program) {
  Verdict strict = check_any(program);
  if (std::ranges::none_of(strict.faults, is_undefined_read)) return strict;

  // The checker stops at uops that nothing loaded, and races may lie beyond. Here those are zeros.
  Program lenient = program;
  if (!lenient.buffers) lenient.buffers = undefined_buffers(program.config);
  for (SavedBuffer& buffer : *lenient.buffers) buffer.defined.assign(buffer.defined.size(), true);
  Verdict verdict = check_any(lenient);
  std::ranges::copy_if(strict.faults, std::inserter(verdict.warnings, verdict.warnings.begin()),
                       is_undefined_read);
  return verdict;
}

void suspect_config(Verdict& verdict) {
  for (std::vector<Finding>* findings : {&verdict.faults, &verdict.warnings}) {
    const auto first = std::ranges::find_if(*findings, depends_on_config);
    if (first == findings->end()) continue;
    first->message +=
        "\n  VTAKIT_CONFIG is not set: if the program was built for other than the default config, "
        "set it to that vta_config.json";
    return;
  }
}

}  // namespace vtakit::apps::driver
