#include "tile/performed_macs.hpp"

#include "phase.hpp"

namespace vtakit {
namespace {

/// Along one axis, the pairs of an output and a tap that meet the image.
int64_t count_contacts(const std::vector<Phase>& phases) {
  int64_t count = 0;
  for (const Phase& phase : phases) {
    for (int64_t tap = 0; tap < phase.sweep.taps; ++tap) {
      count += phase.sweep.outputs_inside(tap).count;
    }
  }
  return count;
}

}  // namespace

int64_t performed_macs(const ConvolutionShape& layer) {
  const auto [rows, columns] = phases_of(layer);
  return layer.input.batch * count_contacts(rows) * count_contacts(columns) * layer.filters *
         layer.channels_per_group();
}

}  // namespace vtakit
