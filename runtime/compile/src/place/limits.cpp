#include "place/limits.hpp"

#include <fmt/format.h>

#include "tile/tensor_layout.hpp"

namespace vtakit::compiler {
namespace {

int64_t elements_of(const ImageShape& image, const Config& config) {
  // The lanes are not chosen yet, and images take the least.
  return TensorLayout(image, config, BatchLanes::images).plane_elements();
}

void add_within(int64_t& total, int64_t more, int64_t limit, const char* what) {
  if (more > limit - total)
    throw UnsupportedError(fmt::format("over the limit of {} {}", limit, what));
  total += more;
}

}  // namespace

ResourceUse ResourceUse::of(const Convolution& layer, const Config& config) {
  const int64_t terms =
      layer.window().size.area() * ceil_div(layer.channels_per_group(), config.block());
  ImageShape places = layer.transposed ? layer.input : layer.output();
  places.channels = layer.filters();
  return {terms * ceil_div(layer.filters(), config.block()) * config.element_bytes(MemoryType::wgt),
          terms * elements_of(places, config)};
}

ResourceUse ResourceUse::of(const Node& node, const Config& config) {
  const Overloaded on_device{
      [&](const QuantizedConvolution& convolution) { return of(convolution.layer, config); },
      [&](const Pool& pool) {
        const int64_t outputs = elements_of(pool.window.output(pool.input), config);
        return ResourceUse{.steps = pool.window.size.area() * outputs};
      },
      // A core may lack what it takes.
      [&](const MatMul& /*mat_mul*/) { return ResourceUse{.host_macs = node.macs}; },
      // These take a few steps for each element at most, which the limit on memory bounds.
      []<OneOf<Add, Multiply, SquaredDifference, Prelu, Lookup, Softmax, Resize, Interpolate,
               StridedSlice, Transpose, Repeat, Rescale, Reshape, Concatenate, Pad>
             Op>(const Op& /*op*/) { return ResourceUse{}; }};
  return std::visit(
      [&]<class Op>(const Op& operation) {
        if constexpr (HostOnly<Op>) {
          return ResourceUse{.host_macs = node.macs};
        } else {
          return on_device(operation);
        }
      },
      node.operation);
}

void ResourceUse::add(const ResourceUse& more) {
  add_within(bytes, more.bytes, max_memory_bytes, "bytes of device memory");
  add_within(steps, more.steps, max_steps, "GEMM and ALU steps");
  add_within(instructions, more.instructions, max_instructions, "instructions");
  add_within(host_macs, more.host_macs, max_float_macs, "multiplications on the host");
}

void check_limits(const Graph& graph, const Config& config) {
  ResourceUse total;
  for (const Node& node : graph.nodes()) {
    with_context(describe(node.op, node.name), [&] { total.add(ResourceUse::of(node, config)); });
  }
}

void check_limits(const Convolution& layer, const Config& config) {
  ResourceUse tensors;
  tensors.add(
      {(elements_of(layer.input, config) + elements_of(layer.output(), config)) * config.lanes()});
  tensors.add(ResourceUse::of(layer, config));
}

}  // namespace vtakit::compiler
