#pragma once

#include "support/fixtures.hpp"
#include "vtakit/runtime/network.hpp"

namespace vtakit::test {

/// Runs on the model, and audits each launch.
std::vector<AnyTensor> run_audited(CompiledNetwork& network, const std::vector<AnyTensor>& inputs,
                                   const Config& config = {});

/// The same for a sample from `inputs_of` in each batch lane, each of which must give what
/// the plain operators do for `graph`.
void expect_plain_results(CompiledNetwork& network, const Graph& graph, const Config& config,
                          const std::function<std::vector<AnyTensor>(int64_t lane)>& inputs_of);

/// Those of a reference case.
std::vector<AnyTensor> inputs_in(const fs::path& folder);

/// The values of the first output, which is int8.
std::vector<int8_t> bytes_from(const Graph& graph, const std::vector<AnyTensor>& inputs);

/// One operator on `inputs`, all of which are inputs of the graph.
Graph graph_of(const Operator& operation, const std::vector<AnyTensor>& inputs);
AnyTensor result_of(const Operator& operation, const std::vector<AnyTensor>& inputs,
                    const Config& config = {});

/// Whether `action` throws an UnsupportedError, and not another InputError. The test fails if it
/// throws neither.
bool is_refused_as_unsupported(const std::function<void()>& action);

}  // namespace vtakit::test
