#include "place/offload.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "place/joined_images.hpp"
#include "place/moves.hpp"
#include "place/softmax.hpp"
#include "reach.hpp"

namespace vtakit::compiler {
namespace {

struct Condition {
  /// Continues "on the device, if".
  std::string_view text;
  bool (*holds)(const Candidate&);
  /// What the user of a layer that fails it is told, if `text` would mislead.
  std::string_view refusal;
};

using Conditions = std::vector<Condition>;

template <class Op>
const Op& operator_of(const Candidate& candidate) {
  return std::get<Op>(candidate.node.operation);
}

const Value& first_input_of(const Candidate& candidate) {
  return candidate.graph[candidate.node.inputs.front()];
}

constexpr Condition is_int8{"its input is int8", [](const Candidate& c) {
                              return first_input_of(c).type == ElementType::int8;
                            }};

Conditions conditions_of(const QuantizedConvolution& /*convolution*/) { return {}; }

// It stands alone only where `fit_to_core` or the user has put it.
Conditions conditions_of(const Rescale& /*rescale*/) {
  return {{"it is part of a convolution, on a core with MUL",
           [](const Candidate& /*candidate*/) { return false; }}};
}

Conditions conditions_of(const Pool& /*pool*/) {
  return {is_int8, {"it is a maximum or the core has MUL", [](const Candidate& c) {
                      return operator_of<Pool>(c).kind == Pool::Kind::max ||
                             c.config.core().features.mul;
                    }}};
}

constexpr Condition has_elementwise_alu{"the core has MUL and ACC_8BIT", [](const Candidate& c) {
                                          return c.config.core().features.mul &&
                                                 c.config.core().features.acc_8bit;
                                        }};

Conditions conditions_of(const Add& /*add*/) { return {has_elementwise_alu}; }
Conditions conditions_of(const Multiply& /*multiply*/) { return {has_elementwise_alu}; }

// The other conditions depend on where the layers around it would then run.
constexpr Condition is_on_vtax{"the core is vtax",
                               [](const Candidate& c) { return c.config.core().features.extended; },
                               "vta cannot take it, though vtax may"};

constexpr Condition follows_device_layer{"its input comes from the device",
                                         [](const Candidate& c) { return c.follows_device_layer; }};

constexpr Condition is_not_tiny{"the config is not tiny",
                                [](const Candidate& c) { return !is_tiny(c.config); }};

// All lanes share WGT and SCALE, so those cannot hold what differs from sample to sample.
constexpr Condition has_one_batch_lane{"LOG_BATCH is 0",
                                       [](const Candidate& c) { return c.config.batch() == 1; }};

constexpr Condition has_images_apart{
    "its batch lanes hold samples",
    [](const Candidate& c) { return c.lanes == BatchLanes::samples; },
    "the batch lanes hold the model's own images, which it might mix"};

Conditions conditions_of(const SquaredDifference& /*difference*/) { return {is_on_vtax}; }

Conditions conditions_of(const Prelu& /*prelu*/) {
  return {is_on_vtax, is_int8, is_not_tiny, {"only its slopes broadcast", [](const Candidate& c) {
                                               return element_count(first_input_of(c).shape) ==
                                                      element_count(c.graph[c.node.output].shape);
                                             }}};
}

Conditions conditions_of(const MatMul& /*mat_mul*/) {
  static_assert(max_matrices == 16384);
  return {is_int8,
          {"the core has MUL", [](const Candidate& c) { return c.config.core().features.mul; }},
          has_one_batch_lane,
          is_not_tiny,
          {"it gives at most 16384 matrices", [](const Candidate& c) {
             const Shape& a = first_input_of(c).shape;
             const Shape& b = c.graph[c.node.inputs[1]].shape;
             return element_count(broadcast_shape({a.begin(), a.end() - 2},
                                                  {b.begin(), b.end() - 2})) <= max_matrices;
           }}};
}

// A row has one lane, so a classifier's last would take longer than some of its layers.
Conditions conditions_of(const Softmax& /*softmax*/) {
  static_assert(max_softmax_length == 4095);
  return {is_on_vtax,
          is_int8,
          has_one_batch_lane,
          is_not_tiny,
          {"a row has at most 4095 elements",
           [](const Candidate& c) { return first_input_of(c).shape.back() <= max_softmax_length; }},
          {"it has several rows or the device reads its result", [](const Candidate& c) {
             const Shape& shape = first_input_of(c).shape;
             return element_count(shape) > shape.back() ||
                    c.destination == Destination::device_layer;
           }}};
}

// The host is as quick to apply a table to what it packs or unpacks anyway. See input_tables.hpp.
Conditions conditions_of(const Lookup& /*lookup*/) {
  return {is_on_vtax, follows_device_layer, {"it gives int8", [](const Candidate& c) {
                                               return operator_of<Lookup>(c).result ==
                                                      ElementType::int8;
                                             }}};
}

Conditions conditions_of(const StridedSlice& /*slice*/) {
  static_assert(max_selected_channels == 1 << 20);
  return {
      is_on_vtax,
      is_int8,
      follows_device_layer,
      {"it reverses no axis but the last",
       [](const Candidate& c) {
         const auto& ranges = operator_of<StridedSlice>(c).ranges;
         return !ranges.empty() && std::all_of(ranges.begin(), ranges.end() - 1, [](Range range) {
           return range.step > 0 || range.count == 1;
         });
       }},
      {"its last axis has at most 2^20 elements",
       [](const Candidate& c) { return first_input_of(c).shape.back() <= max_selected_channels; }},
      {"its batch lanes hold samples or it cuts only the last three axes", [](const Candidate& c) {
         Shape counts;
         for (const Range& range : operator_of<StridedSlice>(c).ranges)
           counts.push_back(range.count);
         return has_images_apart.holds(c) ||
                as_image(counts).batch == as_image(first_input_of(c).shape).batch;
       }}};
}

int64_t swapped_matrices(const Candidate& candidate) {
  return Permutation(first_input_of(candidate).shape, operator_of<Transpose>(candidate).axes)
      .swapped_matrices(candidate.config.block());
}

// The host is as quick to transpose what it unpacks anyway.
Conditions conditions_of(const Transpose& /*transpose*/) {
  return {
      is_on_vtax,
      is_int8,
      follows_device_layer,
      {"not only the host's layers read it",
       [](const Candidate& c) { return c.destination != Destination::host_layer; }},
      has_images_apart,
      is_not_tiny,
      {"LOG_BATCH is 0 or it swaps no pixels with channels",
       [](const Candidate& c) { return has_one_batch_lane.holds(c) || swapped_matrices(c) == 0; }},
      {"it transposes at most 16384 matrices",
       [](const Candidate& c) { return swapped_matrices(c) <= max_matrices; }}};
}

Conditions conditions_of(const Repeat& /*repeat*/) {
  return {is_on_vtax,
          is_int8,
          follows_device_layer,
          has_images_apart,
          {"its last axis gets at most 2^20 elements", [](const Candidate& c) {
             const Shape& times = operator_of<Repeat>(c).times;
             return times.empty() ||
                    times.back() * first_input_of(c).shape.back() <= max_selected_channels;
           }}};
}

Conditions conditions_of(const Resize& /*resize*/) {
  return {is_on_vtax, is_int8, follows_device_layer};
}

Conditions conditions_of(const Interpolate& /*interpolate*/) {
  return {is_on_vtax,
          is_int8,
          is_not_tiny,
          {"it mixes only neighbours", [](const Candidate& c) {
             const auto of_neighbours = [](const Interpolate::Mixture& mixture) {
               return mixture.second == mixture.first || mixture.second == mixture.first + 1;
             };
             const auto& op = operator_of<Interpolate>(c);
             return std::ranges::all_of(op.rows, of_neighbours) &&
                    std::ranges::all_of(op.columns, of_neighbours);
           }}};
}

Conditions conditions_of(const Reshape& /*reshape*/) { return {follows_device_layer}; }

// One that is still read after `fold_padding` has a reader that cannot.
Conditions conditions_of(const Pad& /*pad*/) {
  return {is_int8,
          {"all that read it are convolutions or pools that can add such rows and columns, or on "
           "vtax it pads the last three axes of a device layer's result, to at most 2^20 channels",
           [](const Candidate& c) {
             const auto& pad = operator_of<Pad>(c);
             Shape shape = first_input_of(c).shape;
             for (std::size_t i = 0; i < shape.size(); ++i)
               shape[i] += pad.before[i] + pad.after[i];
             return is_on_vtax.holds(c) && c.follows_device_layer &&
                    as_image(shape).batch == as_image(first_input_of(c).shape).batch &&
                    as_image(shape).channels <= max_selected_channels;
           }}};
}

bool parts_begin_blocks(const Candidate& candidate) {
  const JoinedImages joined(candidate.graph, candidate.node);
  const ImageShape element{images_in_element(candidate.lanes, candidate.config), 1, 1,
                           candidate.config.block()};
  return std::all_of(joined.parts.begin(), joined.parts.end() - 1, [&](const ImageShape& part) {
    return part.*joined.axis % element.*joined.axis == 0;
  });
}

bool can_close_gaps(const Candidate& candidate) {
  return is_on_vtax.holds(candidate) &&
         JoinedImages(candidate.graph, candidate.node).axis == &ImageShape::channels &&
         candidate.graph[candidate.node.output].shape.back() <= max_selected_channels;
}

Conditions conditions_of(const Concatenate& /*concatenate*/) {
  return {is_int8,
          {"the core is vtax or it joins along the first axis or one of the last three",
           [](const Candidate& c) {
             return is_on_vtax.holds(c) || JoinedImages(c.graph, c.node).has_own_axes;
           }},
          {"each part begins a block, or on vtax it joins at most 2^20 channels",
           [](const Candidate& c) { return parts_begin_blocks(c) || can_close_gaps(c); }}};
}

/// Nothing for an operator that only the host has.
std::optional<Conditions> conditions_for(const Operator& operation) {
  return std::visit(
      []<class Op>(const Op& each) -> std::optional<Conditions> {
        if constexpr (HostOnly<Op>) {
          return std::nullopt;
        } else {
          return conditions_of(each);
        }
      },
      operation);
}

}  // namespace

std::vector<Destination> destinations_of(const Graph& graph) {
  std::vector<Destination> destinations(graph.values().size(), Destination::host_layer);
  for (const ValueId output : graph.outputs()) destinations[output] = Destination::output;
  for (const Node& node : std::views::reverse(graph.nodes())) {
    if (traits_of(node.operation).runs == Runs::on_host) continue;
    const bool passes_on = std::holds_alternative<Reshape>(node.operation) ||
                           std::holds_alternative<Transpose>(node.operation) ||
                           std::holds_alternative<Lookup>(node.operation);
    for (const ValueId input : node.inputs) {
      destinations[input] = std::max(
          destinations[input], passes_on ? destinations[node.output] : Destination::device_layer);
    }
  }
  return destinations;
}

std::optional<std::string> why_on_host(const Candidate& candidate) {
  const std::optional<Conditions> conditions = conditions_for(candidate.node.operation);
  if (!conditions) {
    return first_input_of(candidate).type == ElementType::float32
               ? "the device has no floating point"
               : "the device has no such operator";
  }
  for (const auto& [text, holds, refusal] : *conditions) {
    if (holds(candidate)) continue;
    return refusal.empty() ? fmt::format("the device takes it only if {}", text)
                           : std::string(refusal);
  }
  return std::nullopt;
}

std::string where_it_runs(const Operator& operation) {
  const std::optional<Conditions> conditions = conditions_for(operation);
  if (!conditions) return "host";
  std::string text = "device";
  for (const Condition& condition : *conditions) {
    text += &condition == &conditions->front() ? ", if " : ", and ";
    text += condition.text;
  }
  return text;
}

}  // namespace vtakit::compiler
