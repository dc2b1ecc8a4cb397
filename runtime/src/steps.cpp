#include "steps.hpp"

#include <ranges>
#include <utility>

#include "host_operators.hpp"
#include "tensors/gather.hpp"
#include "vtakit/base/stopwatch.hpp"
#include "vtakit/isa/check.hpp"

namespace vtakit::stepping {
namespace {

CompiledFloatConvolution compile_float(const compiler::FloatLayers& layers, const Node& node) {
  return with_context(describe(node.op, node.name), [&] {
    return layers.second ? CompiledFloatConvolution(layers.first, *layers.second)
                         : CompiledFloatConvolution(layers.first);
  });
}

/// The user did not write it, so a fault is vtakit's, unless the device has made it up.
RunResult run_own_program(Backend& backend, const Program& program) {
  try {
    return backend.run(program);
  } catch (const Fault& fault) {
    if (check(program).faults.empty()) throw;
    throw InternalError(fault.what());
  }
}

void mark_last_reads(std::vector<NetworkStep>& steps, const Graph& graph) {
  std::vector<bool> read_later(graph.values().size());
  for (const ValueId output : graph.outputs()) read_later[output] = true;
  for (NetworkStep& step : std::views::reverse(steps)) {
    for (const ValueId value :
         std::visit([&](const auto& action) { return action.inputs(graph); }, step.action)) {
      if (!read_later[value]) step.last_reads.push_back(value);
      read_later[value] = true;
    }
  }
}

}  // namespace

void HostStep::run(const Graph& graph, HostValues& values) const {
  const Node& node = graph.nodes()[node_];
  std::vector<const AnyTensor*> operands;
  operands.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) operands.push_back(&values[input]);
  try {
    values.set(node.output, host::evaluate(node.operation, operands));
  } catch (InputError& error) {
    error.add_context(describe(node.op, node.name));
    throw;
  }
}

FloatStep::FloatStep(const compiler::FloatLayers& layers, const Graph& graph)
    : convolution_(compile_float(layers, graph.nodes()[layers.node])),
      inputs_(layers.inputs),
      output_(layers.output),
      how_{.order = layers.input_order,
           .output_order = layers.output_order,
           .accumulates = layers.inputs.size() > 1} {}

void FloatStep::run(HostValues& values) {
  const Shape shape = shape_in(*how_.output_order, convolution_.output());
  AnyTensor result = how_.accumulates ? values[inputs_[1]] : zeros(ElementType::float32, shape);
  const std::span image(std::get<Tensor<float>>(values[inputs_[0]]).values);
  convolution_.run({image, shape_in(how_.order, convolution_.input())},
                   {std::span(std::get<Tensor<float>>(result).values), shape}, how_);
  values.set(output_, std::move(result));
}

LaunchStep::LaunchStep(compiler::CompiledLaunch launch, const Graph& graph, int64_t lanes)
    : launch_(std::move(launch)) {
  for (const compiler::Feed& feed : std::exchange(launch_.feeds, {})) {
    if (!feed.tables.empty()) tables_.try_emplace(feed.tensor, feed.tables, graph);
    const std::optional<AnyTensor>& constant = graph[feed.value].constant;
    if (!constant) launch_.feeds.push_back(feed);
    for (int64_t lane = 0; constant && lane < lanes; ++lane) write(feed, *constant, lane);
  }
}

std::vector<ValueId> LaunchStep::inputs(const Graph& /*graph*/) const {
  std::vector<ValueId> values;
  values.reserve(launch_.feeds.size());
  for (const compiler::Feed& feed : launch_.feeds) values.push_back(feed.value);
  return values;
}

int64_t LaunchStep::address_of(compiler::TensorId tensor, int64_t lane) const {
  return launch_.tensors[tensor].address + lane * launch_.program.config.block();
}

void LaunchStep::write(const compiler::Feed& feed, const AnyTensor& value, int64_t lane) {
  std::optional<AnyTensor> looked_up;
  if (!feed.tables.empty()) looked_up = tables_.at(feed.tensor)(value);
  const AnyTensor& tensor = looked_up ? *looked_up : value;
  std::optional<AnyTensor> rearranged;
  if (feed.broadcast_to) rearranged = broadcast(tensor, *feed.broadcast_to);
  if (feed.folding) rearranged = (*feed.folding)(std::get<Tensor<int8_t>>(tensor));
  launch_.tensors[feed.tensor].layout.write(
      storage_of(rearranged ? *rearranged : tensor),
      std::span(launch_.program.memory).subspan(address_of(feed.tensor, lane)));
}

Statistics LaunchStep::run(Backend& backend, std::span<HostValues> lanes) {
  const Stopwatch packing;
  for (int64_t lane = 0; lane < std::ssize(lanes); ++lane) {
    for (const compiler::Feed& feed : launch_.feeds) write(feed, lanes[lane][feed.value], lane);
  }
  const double packing_seconds = packing.seconds();
  RunResult result = run_own_program(backend, launch_.program);
  const Stopwatch unpacking;
  for (int64_t lane = 0; lane < std::ssize(lanes); ++lane) {
    for (const auto& [value, tensor] : launch_.results) {
      launch_.tensors[tensor].layout.read(
          std::span(result.memory).subspan(address_of(tensor, lane)),
          storage_of(lanes[lane].make(value)));
    }
  }
  result.statistics.packing_seconds = packing_seconds + unpacking.seconds();
  return std::move(result.statistics);
}

std::vector<NetworkStep> take_steps(compiler::CompiledGraph& compiled, int64_t lanes) {
  const Graph& graph = compiled.graph;
  const Overloaded prepare{[&](compiler::HostLayer layer) { return NetworkStep{HostStep(layer)}; },
                           [&](compiler::FloatLayers&& layers) {
                             return NetworkStep{FloatStep(std::exchange(layers, {}), graph)};
                           },
                           [&](compiler::CompiledLaunch&& launch) {
                             return NetworkStep{LaunchStep(std::move(launch), graph, lanes)};
                           }};
  std::vector<NetworkStep> steps;
  for (auto& step : std::exchange(compiled.steps, {})) {
    steps.push_back(std::visit(prepare, std::move(step)));
  }
  mark_last_reads(steps, graph);
  return steps;
}

}  // namespace vtakit::stepping
