#include "vtakit/runtime/convolution.hpp"

#include "place/limits.hpp"

namespace vtakit {
namespace {

Graph graph_of(const Convolution& layer, const OutputStage& stage, const ForcedTiling& tiling) {
  Graph graph;
  const ValueId input = graph.add_input("input", layer.input.shape());
  graph.add_output(graph.add(QuantizedConvolution{layer, stage, tiling}, {input},
                             {"conv", layer.transposed ? "TRANSPOSE_CONV" : "CONV_2D"}));
  return graph;
}

template <class T>
View<T> as_nhwc(const View<T>& view, const Shape& wanted, ImageOrder order, const char* role) {
  view.indexing.check(wanted, role);
  return order == ImageOrder::nchw ? view.transposed(nchw_to_nhwc) : view;
}

}  // namespace

void check_fits(const Convolution& layer, const Config& config) {
  compiler::check_limits(layer, config);
}

template <class Stage>
CompiledConvolution<Stage>::CompiledConvolution(const Convolution& layer, const Stage& stage,
                                                const Config& config, const ForcedTiling& tiling)
    : network_(graph_of(layer, stage, tiling), config) {}

template <class Stage>
Shape CompiledConvolution<Stage>::shape_of(ValueId value, ImageOrder order) const {
  if (order == ImageOrder::nchwc) throw InputError("only float32 images can be NCHWc");
  return shape_in(order, as_image(network_.graph()[value].shape));
}

template <class Stage>
auto CompiledConvolution<Stage>::run(Backend& backend, const View<const int8_t>& input,
                                     ImageOrder order) -> Tensor<Output> {
  auto output = Tensor<Output>::zeros(shape_of(network_.graph().outputs()[0], order));
  run(backend, input, output, order);
  return output;
}

template <class Stage>
void CompiledConvolution<Stage>::run(Backend& backend, const View<const int8_t>& input,
                                     const View<Output>& output, ImageOrder order) {
  const Graph& graph = network_.graph();
  network_.run(backend, {as_nhwc(input, shape_of(graph.inputs()[0], order), order, "the input")},
               {as_nhwc(output, shape_of(graph.outputs()[0], order), order, "the output")});
}

template class CompiledConvolution<Rescale>;
template class CompiledConvolution<Shift>;
template class CompiledConvolution<RawSums>;

}  // namespace vtakit
