#include "tile/tile.hpp"

#include <algorithm>
#include <utility>

#include "tile/layers.hpp"
#include "tile/performed_macs.hpp"

namespace vtakit::compiler {
namespace {

/// An array for each tensor, but the parts of a concatenation lie inside the whole, and a view
/// inside its source.
void lay_out_tensors(TiledLaunch& tiled, const std::vector<DeviceTensor>& tensors, BatchLanes lanes,
                     const Graph& graph, const Config& config) {
  for (const DeviceTensor& tensor : tensors) {
    const TensorLayout& layout = tiled.tensors.emplace_back(
        tensor.image, config, lanes, static_cast<ArrayId>(tiled.arrays.size()));
    if (tensor.part_of || tensor.view_of) continue;
    tiled.arrays.push_back({short_name(graph[tensor.value].name), MemoryType::inp,
                            tensor.planes * layout.plane_elements()});
  }
  for (TensorId id = tensors.size(); id-- > 0;) {
    if (const auto& part = tensors[id].part_of) {
      tiled.tensors[id] =
          tiled.tensors[part->whole].crop(part->corner, part->extent).folded(tensors[id].image);
    }
  }
  // No view is a part, and each comes after its source.
  for (TensorId id = 0; id < tensors.size(); ++id) {
    const auto& view = tensors[id].view_of;
    if (!view) continue;
    const TensorLayout& source = tiled.tensors[view->source];
    const ImageShape& image = tensors[id].image;
    tiled.tensors[id] = std::visit(
        Overloaded{
            [&](const Crop& crop) {
              return source.sampled_images(crop.images)
                  .sampled(crop.rows, crop.columns)
                  .crop({0, 0, 0, crop.first_channel}, image);
            },
            [&](const PixelOrder& order) { return source.reordered(order); },
            [&](Regrouping /*all*/) { return TensorLayout(image, config, lanes, source.array()); }},
        view->how);
  }
}

void tile_layer(TaskBuilder& builder, TiledLaunch& tiled, const DeviceLayer& layer) {
  const TensorLayout& input =
      tiled.tensors[layer.inputs.empty() ? layer.output : layer.inputs.front()];
  const TensorLayout& output = tiled.tensors[layer.output];
  const auto operand = [&](std::size_t index) {
    return tiled.tensors[layer.inputs[index]].broadcast(output.shape());
  };
  const auto second = [&] { return tiled.tensors[layer.inputs[1]]; };
  const bool is_extended = builder.config().core().features.extended;
  TiledLayer& result = tiled.layers.back();
  builder.set_table(layer.table);
  const Overloaded lower{
      [&](const QuantizedConvolution& convolution) {
        result.plan = tile_convolution(builder, convolution, input, output);
        result.skipped_macs =
            std::max<int64_t>(result.macs - performed_macs(convolution.layer.shape()), 0);
      },
      [&](const Pool& pool) { tile_pool(builder, pool, input, output); },
      [&](const Add& add) {
        (is_extended ? tile_add_by_reduce : tile_add)(builder, add, operand(0), operand(1), output);
      },
      [&](const Multiply& op) {
        (is_extended ? tile_multiply_by_reduce : tile_multiply)(builder, op, operand(0), operand(1),
                                                                output);
      },
      [&](const SquaredDifference& op) {
        tile_squared_difference(builder, op, operand(0), operand(1), output);
      },
      [&](const PreluLayer& op) { tile_prelu(builder, op, input, operand(1), output); },
      [&](Copy /*op*/) {
        is_extended ? tile_copy(builder, input, output)
                    : tile_pool(builder, {.input = input.shape()}, input, output);
      },
      [&](const Fill& fill) { tile_fill(builder, fill, output); },
      [&](const Resize& op) { tile_resize(builder, op, input, output); },
      [&](const Interpolate& op) { tile_interpolation(builder, op, input, output); },
      [&](const Selection& op) { tile_selection(builder, op, input, output); },
      [&](const ChannelMean& op) { tile_channel_mean(builder, op, input, output); },
      [&](Packing /*op*/) { tile_packing(builder, input, output); },
      [&](Transposition /*op*/) { tile_transposition(builder, input, output); },
      [&](const MatrixProduct& op) { tile_matrix_product(builder, op, input, second(), output); },
      [&](SoftmaxScales /*op*/) { tile_softmax_scales(builder, input, output); },
      [&](SoftmaxShares /*op*/) { tile_softmax_shares(builder, input, second(), output); },
  };
  std::visit(lower, layer.operation);
}

/// What a step costs beside the array's. A src that moves takes a cycle of its own to read.
int64_t pass_cycles(const Step& step, const TiledLaunch& launch) {
  const auto of_compute = [&](const ComputeStep& compute) {
    const int64_t uops = std::ssize(launch[compute.uops]);
    return std::visit(Overloaded{[&](const Gemm& gemm) {
                                   return gemm.reset ? gemm.iter_out * gemm.iter_in * uops : 0;
                                 },
                                 [&](const Alu& alu) {
                                   return alu.iter_out * alu.iter_in * uops *
                                          (!alu.use_imm && alu.src.inner != 0 ? 2 : 1);
                                 }},
                      compute.loops);
  };
  const auto of_reduce = [](const ExtendedStep& reduce) -> int64_t {
    return reduce.loops.counts_as_gemm() ? 0 : reduce.loops.steps();
  };
  return std::visit(Overloaded{of_compute, of_reduce, [](const LoadStep&) { return int64_t{0}; },
                               [](const StoreStep&) { return int64_t{0}; }},
                    step);
}

AluCycles alu_cycles_of(const TiledLayer& layer, const TiledLaunch& launch, bool has_rescale) {
  AluCycles cycles;
  for (const TaskGroup& group : layer.groups) {
    for (const TileTask& task : group.tasks) {
      for (std::size_t i = 0; i < task.steps.size(); ++i) {
        (has_rescale && task.epilogue && i >= *task.epilogue ? cycles.rescale : cycles.other) +=
            pass_cycles(task.steps[i], launch);
      }
    }
  }
  return cycles;
}

}  // namespace

TiledLaunch tile(PlacedLaunch launch, BatchLanes lanes, const Graph& graph, const Config& config) {
  TiledLaunch tiled;
  lay_out_tensors(tiled, launch.tensors, lanes, graph, config);
  for (const Feed& feed : launch.feeds) tiled.inputs.push_back(tiled.tensors[feed.tensor].array());
  for (const Result& result : launch.results) {
    tiled.outputs.push_back(tiled.tensors[result.tensor].array());
  }

  TaskBuilder builder(tiled, config);
  for (DeviceLayer& layer : launch.layers) {
    const Node& node = graph.nodes()[layer.node];
    if (tiled.layers.empty() || tiled.layers.back().node != layer.node) {
      tiled.layers.push_back({layer.node, node.name, node.op, node.macs});
    }
    // Its weights are of no use once they are packed.
    with_context(describe(node.op, node.name),
                 [&] { tile_layer(builder, tiled, std::exchange(layer, {})); });
  }
  for (TiledLayer& layer : tiled.layers) {
    const Operator& operation = graph.nodes()[layer.node].operation;
    const bool is_own_work =
        std::holds_alternative<Add>(operation) || std::holds_alternative<Softmax>(operation);
    layer.alu_cycles = alu_cycles_of(layer, tiled, /*has_rescale=*/!is_own_work);
  }
  return tiled;
}

}  // namespace vtakit::compiler
