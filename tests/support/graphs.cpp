#include "support/graphs.hpp"

#include "support/audit.hpp"
#include "support/plain_operators.hpp"

namespace vtakit::test {
namespace {

void audit_launches(const CompiledNetwork& network) {
  for (const Program* program : network.programs()) EXPECT_EQ(audit(*program), "");
}

}  // namespace

std::vector<AnyTensor> run_audited(CompiledNetwork& network, const std::vector<AnyTensor>& inputs,
                                   const Config& config) {
  audit_launches(network);
  return network.run(*make_backend("model", config), inputs);
}

void expect_plain_results(CompiledNetwork& network, const Graph& graph, const Config& config,
                          const std::function<std::vector<AnyTensor>(int64_t lane)>& inputs_of) {
  audit_launches(network);
  std::vector<std::vector<AnyTensor>> samples(network.samples_at_once());
  for (int64_t lane = 0; auto& inputs : samples) inputs = inputs_of(lane++);
  const auto found = network.run_together(*make_backend("model", config), samples);
  for (std::size_t lane = 0; lane < samples.size(); ++lane) {
    const std::vector<AnyTensor> expected = plain_run(graph, samples[lane]);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(same(found[lane][i], expected[i])) << "lane " << lane << ", output " << i;
    }
  }
}

std::vector<AnyTensor> inputs_in(const fs::path& folder) {
  std::vector<AnyTensor> inputs;
  for (const char* name : {"input.npy", "input0.npy", "input1.npy", "input2.npy"}) {
    if (fs::exists(folder / name)) inputs.push_back(file_tensor(folder / name));
  }
  return inputs;
}

std::vector<int8_t> bytes_from(const Graph& graph, const std::vector<AnyTensor>& inputs) {
  CompiledNetwork network(graph);
  return std::get<Tensor<int8_t>>(run_audited(network, inputs).at(0)).values;
}

Graph graph_of(const Operator& operation, const std::vector<AnyTensor>& inputs) {
  Graph graph;
  for (const AnyTensor& input : inputs) graph.add_input("x", shape_of(input), type_of(input));
  graph.add_output(graph.add(operation, graph.inputs(), {"only"}));
  return graph;
}

AnyTensor result_of(const Operator& operation, const std::vector<AnyTensor>& inputs,
                    const Config& config) {
  CompiledNetwork network(graph_of(operation, inputs), config);
  return run_audited(network, inputs, config).at(0);
}

bool is_refused_as_unsupported(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return dynamic_cast<const UnsupportedError*>(&error) != nullptr;
  }
  ADD_FAILURE() << "it was not refused";
  return false;
}

}  // namespace vtakit::test
