// Usage: classify_digit MODEL SAMPLE.npy

#include <algorithm>
#include <iostream>

#include "vtakit/runtime/model_file.hpp"
#include "vtakit/runtime/network.hpp"
#include "vtakit/runtime/samples.hpp"

int main(int argc, char** argv) try {
  using namespace vtakit;
  if (argc != 3) throw InputError("give a model and a .npy file");

  CompiledNetwork network(load_model(argv[1]));
  const Graph& graph = network.graph();
  const Samples samples(load_npy(argv[2]), graph[graph.inputs()[0]]);
  const std::vector<AnyTensor> outputs = network.run(*make_backend("model"), {samples[0]});

  const std::vector<int8_t>& scores = std::get<Tensor<int8_t>>(outputs[0]).values;
  std::cout << "class " << std::ranges::max_element(scores) - scores.begin() << ", "
            << network.statistics().cycles.value_or(0) << " cycles on the device\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
