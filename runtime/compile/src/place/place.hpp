#pragma once

// A graph's layers shared out between the host and as few launches as their order allows.

#include <optional>
#include <variant>

#include "place/batch_lanes.hpp"
#include "place/device_operators.hpp"
#include "place/float_fusion.hpp"
#include "place/tap_folding.hpp"
#include "place/views.hpp"
#include "vtakit/isa/config.hpp"

namespace vtakit::compiler {

/// An index into `PlacedLaunch::tensors`.
using TensorId = std::size_t;

/// A tensor in device memory.
struct DeviceTensor {
  struct Part {
    TensorId whole;
    ImageShape corner;
    /// What it covers of the whole: its own image, or all its pixels in one row.
    ImageShape extent;
  };

  struct View {
    TensorId source;
    std::variant<Crop, PixelOrder, Regrouping> how;
  };

  /// What it holds, perhaps rearranged, or what it serves to compute.
  ValueId value;
  ImageShape image;
  /// One for each byte of a value.
  int64_t planes = 1;
  /// For a part of a concatenation. The whole comes later in the list.
  std::optional<Part> part_of;
  std::optional<View> view_of;
};

/// What the host writes before a launch.
struct Feed {
  ValueId value;
  TensorId tensor;
  std::optional<Shape> broadcast_to;
  std::optional<TapFolding> folding;
  /// The nodes that are applied first, in order, as one table: see input_tables.hpp.
  std::vector<std::size_t> tables;
};

/// What the host reads after a launch.
struct Result {
  ValueId value;
  TensorId tensor;
};

struct DeviceLayer {
  /// An index into the graph's nodes. One node may take several layers, its inputs' moves among
  /// them.
  std::size_t node;
  /// As the device sees it: with folded taps, or with a kernel over what was flattened.
  DeviceOperator operation;
  std::vector<TensorId> inputs;
  TensorId output;
  /// A later node's, which the output stage applies on the way.
  std::optional<Lookup> table;
};

/// Consecutive device layers. What passes between them stays in device memory.
struct PlacedLaunch {
  std::vector<DeviceTensor> tensors;
  std::vector<Feed> feeds;
  std::vector<DeviceLayer> layers;
  std::vector<Result> results;
};

struct HostLayer {
  std::size_t node;
};

struct Placement {
  /// In the order in which they run.
  std::vector<std::variant<HostLayer, FloatLayers, PlacedLaunch>> steps;
  /// For each node, why the host runs it. One with neither a reason nor a layer costs nothing.
  std::vector<std::optional<std::string>> host_reasons;
  BatchLanes lanes = BatchLanes::samples;
};

Placement place(const Graph& graph, const Config& config);

}  // namespace vtakit::compiler
