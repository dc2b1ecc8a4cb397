#pragma once

#include <map>

#include "vtakit/runtime/graph.hpp"

namespace vtakit::onnx {

/// `draft` without what no output needs, and with each Lookup that only clamps as a part of the
/// layer before it, if nothing else reads that layer. The inputs get their `meanings`.
Graph tidy(const Graph& draft, const std::map<ValueId, Quantization>& meanings);

}  // namespace vtakit::onnx
