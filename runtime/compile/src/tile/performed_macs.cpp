#include "tile/performed_macs.hpp"

#include "windows/phase.hpp"

namespace vtakit::compiler {
namespace {

/// Along one axis, the pairs of an output and a tap that meet the image.
int64_t count_valid_taps(const std::vector<Phase>& phases) {
  int64_t count = 0;
  for (const Phase& phase : phases) {
    for (int64_t tap = 0; tap < phase.axis.taps; ++tap) {
      count += phase.axis.outputs_inside(tap).count;
    }
  }
  return count;
}

}  // namespace

int64_t performed_macs(const ConvolutionShape& layer) {
  const auto [rows, columns] = phases_of(layer);
  return layer.input.batch * count_valid_taps(rows) * count_valid_taps(columns) * layer.filters *
         layer.channels_per_group();
}

}  // namespace vtakit::compiler
