#include "place/offload.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "place/image_axis.hpp"
#include "place/moves.hpp"

namespace vtakit::compiler {
namespace {

struct Condition {
  /// Continues "on the device, if".
  std::string_view text;
  bool (*holds)(const Candidate&);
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

Conditions conditions_of(const Add& /*add*/) {
  return {{"the core has MUL and ACC_8BIT", [](const Candidate& c) {
             return c.config.core().features.mul && c.config.core().features.acc_8bit;
           }}};
}

constexpr Condition is_on_vtax{
    "the core is vtax", [](const Candidate& c) { return c.config.core().features.extended; }};

constexpr Condition follows_device_layer{"its input comes from the device",
                                         [](const Candidate& c) { return c.follows_device_layer; }};

Conditions conditions_of(const Multiply& /*multiply*/) {
  return {is_on_vtax, {"it rounds as TFLite does", [](const Candidate& c) {
                         return operator_of<Multiply>(c).product.rounding != Rounding::onnx;
                       }}};
}

// The host is as quick to apply a table to what it packs or unpacks anyway. See `Feed::table`.
Conditions conditions_of(const Lookup& /*lookup*/) {
  return {is_on_vtax, follows_device_layer, {"it gives int8", [](const Candidate& c) {
                                               return operator_of<Lookup>(c).result ==
                                                      ElementType::int8;
                                             }}};
}

Conditions conditions_of(const StridedSlice& /*slice*/) {
  static_assert(max_selected_channels == 2048);
  return {
      is_on_vtax,
      is_int8,
      follows_device_layer,
      {"it keeps every image of four axes, and rows and columns in order",
       [](const Candidate& c) {
         const auto& ranges = operator_of<StridedSlice>(c).ranges;
         return ranges.size() == 4 && ranges[0].first == 0 && ranges[0].step > 0 &&
                ranges[0].count == first_input_of(c).shape[0] && ranges[1].step > 0 &&
                ranges[2].step > 0;
       }},
      {"its channels are a run that begins a block, or of at most 2048", [](const Candidate& c) {
         const StridedSlice::Range& channels = operator_of<StridedSlice>(c).ranges[3];
         return (channels.step == 1 && channels.first % c.config.block() == 0) ||
                first_input_of(c).shape[3] <= max_selected_channels;
       }}};
}

Conditions conditions_of(const Resize& /*resize*/) {
  static_assert(max_resize_runs == 32);
  return {is_on_vtax,
          is_int8,
          follows_device_layer,
          {"its pattern repeats within 32 rows and columns", [](const Candidate& c) {
             const auto& resize = operator_of<Resize>(c);
             return resize_runs(resize.rows) && resize_runs(resize.columns);
           }}};
}

Conditions conditions_of(const Reshape& /*reshape*/) { return {follows_device_layer}; }

// One that is still read after `fold_padding` has a reader that cannot.
Conditions conditions_of(const Pad& /*pad*/) {
  return {is_int8,
          {"all that read it are convolutions or pools that can add such rows and columns",
           [](const Candidate& /*candidate*/) { return false; }}};
}

std::optional<ImageAxis> joined_axis(const Candidate& candidate) {
  const auto& concatenate = operator_of<Concatenate>(candidate);
  if (concatenate.new_axis) return std::nullopt;
  return image_axis(concatenate.axis, std::ssize(first_input_of(candidate).shape));
}

bool parts_begin_blocks(const Candidate& candidate) {
  const ImageAxis axis = *joined_axis(candidate);
  const int64_t lanes = ImageShape{candidate.config.batch(), 1, 1, candidate.config.block()}.*axis;
  const std::vector<ValueId>& parts = candidate.node.inputs;
  return std::all_of(parts.begin(), parts.end() - 1, [&](ValueId part) {
    return as_image(candidate.graph[part].shape).*axis % lanes == 0;
  });
}

bool can_close_gaps(const Candidate& candidate) {
  return is_on_vtax.holds(candidate) && joined_axis(candidate) == &ImageShape::channels &&
         candidate.graph[candidate.node.output].shape.back() <= max_selected_channels &&
         std::ssize(candidate.node.inputs) * candidate.config.block() <= 4 * max_selected_channels;
}

Conditions conditions_of(const Concatenate& /*concatenate*/) {
  return {is_int8,
          {"it joins along the first axis or one of the last three",
           [](const Candidate& c) { return joined_axis(c).has_value(); }},
          {"each part begins a block, or on vtax it joins at most 2048 channels",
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

std::optional<std::string> why_on_host(const Candidate& candidate) {
  const std::optional<Conditions> conditions = conditions_for(candidate.node.operation);
  if (!conditions) {
    return first_input_of(candidate).type == ElementType::float32
               ? "the device has no floating point"
               : "the device has no such operator";
  }
  for (const auto& [text, holds] : *conditions) {
    if (!holds(candidate)) return fmt::format("the device takes it only if {}", text);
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
