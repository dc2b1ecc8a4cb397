#pragma once

#include <span>

#include "vtakit/runtime/graph.hpp"

namespace vtakit::stepping {

/// A row of elementwise nodes, from bytes to int8, as a table for each channel or one for all.
class ChannelTables {
 public:
  ChannelTables(std::span<const std::size_t> nodes, const Graph& graph);

  Tensor<int8_t> operator()(const AnyTensor& input) const;

 private:
  /// [the input's byte][channel]
  Tensor<int8_t> entries_;
};

}  // namespace vtakit::stepping
