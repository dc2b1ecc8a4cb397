#pragma once

#include "importer.hpp"
#include "onnx/call.hpp"

namespace vtakit::onnx {

/// What an operator makes of the axes of its inputs.
enum class AxisUse : uint8_t {
  /// Its first input is NCHW, and the device wants NHWC.
  image,
  /// Its result has the same axes, and it works in any order of them.
  kept,
  other,
};

struct Translation {
  /// With the domain in front, if that is not ONNX's own.
  std::string_view name;
  Flow (*translate)(Call&);
  AxisUse axes;
  std::string_view runs_on;
  std::string_view limits;
};

/// Null for an operator that is not supported.
const Translation* find_translation(std::string_view name);

}  // namespace vtakit::onnx
