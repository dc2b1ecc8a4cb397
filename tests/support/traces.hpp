#pragma once

#include <map>
#include <string>
#include <vector>

#include "vtakit/sim/backend.hpp"

namespace vtakit::test {

struct Slice {
  std::string category;
  std::string name;
  int64_t begin = 0;
  int64_t end = 0;
  /// Of an instruction.
  int64_t index = -1;

  bool operator==(const Slice&) const = default;
};

struct Trace {
  /// By the track's name, in order of time.
  std::map<std::string, std::vector<Slice>> tracks;
  /// The indices of the instructions at the two ends of each.
  std::vector<std::pair<int64_t, int64_t>> arrows;

  std::vector<Slice> slices(const std::string& track, std::string_view category) const;
  /// Of a track's slices whose names begin so.
  int64_t cycles(const std::string& track, std::string_view name) const;
};

/// The test fails for what the Trace Event Format forbids: a slice that neither nests in another
/// nor follows it, or an arrow with an end outside every slice.
Trace parse_trace(const std::string& text);

/// These leave `backend` unfit for another run.
Trace trace_of(Backend& backend, const Program& program);
std::string log_of(Backend& backend, const Program& program);

/// The last entry that a field of a GEMM or of its uop can name.
int32_t last_in_reach(MemoryType type, const Config& config);
/// Starts from random buffers, and stores what depends on those entries of VTA's five.
Program program_with_saved_buffers(const Config& config);
/// Load runs ahead until its token queue is full.
Program program_that_fills_a_token_queue();

}  // namespace vtakit::test
