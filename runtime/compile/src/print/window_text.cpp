#include "print/window_text.hpp"

#include <fmt/format.h>

namespace vtakit::compiler {
namespace {

std::string extent_text(Extent extent) { return fmt::format("{}x{}", extent.height, extent.width); }

std::string steps_text(const Window& window) {
  std::string text;
  if (window.stride != Extent{}) text += ", stride " + extent_text(window.stride);
  if (window.dilation != Extent{}) text += ", dilation " + extent_text(window.dilation);
  return text;
}

std::string groups_text(const ConvolutionShape& layer) {
  if (layer.groups == 1) return "";
  return layer.channels_per_group() == 1 ? " depthwise"
                                         : fmt::format(" in {} groups", layer.groups);
}

}  // namespace

std::string window_text(const Window& window) {
  return extent_text(window.size) + steps_text(window);
}

std::string window_text(const ConvolutionShape& layer) {
  return extent_text(layer.window.size) + (layer.transposed ? " transposed" : "") +
         groups_text(layer) + steps_text(layer.window);
}

}  // namespace vtakit::compiler
