// Offloads a 3x3 box filter, and prints one result and what it cost.

#include "vtakit/runtime/convolution.hpp"

#include <iostream>

int main() try {
  using namespace vtakit;

  Convolution layer{
      .input = {.height = 8, .width = 8, .channels = 1},
      .weights = {{1, 3, 3, 1}, std::vector<int8_t>(9, 1)},
  };
  layer.padding = layer.window().same_padding(layer.input);
  CompiledConvolution filter(layer, Rescale{.scales = {1.0 / 9}});

  const auto device = make_backend("model");
  const Tensor<int8_t> image{{1, 8, 8, 1}, std::vector<int8_t>(64, 90)};
  const Tensor<int8_t> blurred = filter.run(*device, image);

  std::cout << "corner " << int{blurred.values[0]} << ", "
            << vtakit::instruction_count(filter.program()) << " instructions, "
            << filter.statistics().cycles.value_or(0) << " cycles on the device\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
