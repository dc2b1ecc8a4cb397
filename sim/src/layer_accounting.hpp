#pragma once

// Counts a launch's work, and shares its cycles out among its layers.
//
// A layer's cycles run from the previous layer's last retirement to its own. But the modules work
// ahead, so a layer's instructions need not lie within its cycles:
//
//   load     [ a: inputs ][ b: weights .......... ][ b: inputs ]
//   compute               [ a: GEMM ]                           [ b: GEMM ]
//   cycles   |<-------- a --------->|<---------------- b ---------------->|
//
// All of b's bytes over b's cycles could be more than the bus carries. So each instruction's work
// is also attributed to the layers in whose cycles it was done: a transfer's beat by beat, and a
// loop nest's evenly over its run.

#include <vector>

#include "vtakit/isa/validate.hpp"
#include "vtakit/sim/statistics.hpp"
#include "vtakit/sim/trace/timeline.hpp"

namespace vtakit::backends {

class LayerAccounting {
 public:
  /// Only a back end that `shows_cycles` gives its layers any.
  LayerAccounting(const Program& program, const ValidStream& stream, bool shows_cycles);

  /// The launch's events, with the retirements in the order of time.
  void move(const Beats& beats);
  void retire(const Retirement& retirement);

  /// Fills in the work, the count of launches and the layers.
  void finish(Statistics& statistics);

 private:
  struct LayerAccount {
    int64_t unretired = 0;
    /// Final once the layer is closed.
    int64_t end_cycle = 0;
    Work concurrent;
  };

  Work work_between(int64_t begin, int64_t end) const;
  void attribute(const Work& work, const std::vector<Period>& busy);
  void close_layer();

  const Program& program_;
  const std::vector<Instruction>& stream_;
  /// Empty on a back end that shows no cycles.
  std::vector<LayerAccount> layers_;
  /// The layer whose cycles are passing. Those before it are closed.
  std::size_t open_ = 0;
  /// When each module's present instruction has had the bus.
  PerModule<std::vector<Period>> beats_;
  PerModule<int64_t> last_retirement_{};
};

}  // namespace vtakit::backends
