#pragma once

#include "vtakit/runtime/network.hpp"
#include "vtakit/runtime/samples.hpp"

namespace vtakit::apps {

struct SampleResults {
  /// One for each output of the network, with the samples stacked along axis 0.
  std::vector<AnyTensor> outputs;
  /// Summed over the passes.
  Statistics statistics;
};

/// The cores that this process may use.
int64_t available_cores();

/// Runs every sample, on `jobs` processes, since SystemC has one kernel to a process. Each has its
/// own copy of `backend`, so with several jobs nothing may depend on seeing all launches.
SampleResults run_samples(CompiledNetwork& network, Backend& backend,
                          const std::vector<Samples>& inputs, int64_t jobs);

}  // namespace vtakit::apps
