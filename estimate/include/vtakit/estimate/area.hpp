#pragma once

#include <string>
#include <vector>

#include "vtakit/estimate/components.hpp"
#include "vtakit/estimate/technology.hpp"
#include "vtakit/isa/config.hpp"

namespace vtakit {

/// An estimate of the size of vtakit's own core.
struct Area {
  /// Of a chip: the arithmetic, the flip-flops, the memories and the bus.
  double mm2 = 0;
  /// Of a Xilinx 7-series FPGA, as scripts/synthesize maps the core.
  int64_t luts = 0;
  int64_t flip_flops = 0;
  int64_t dsps = 0;
  /// Of 36 Kb each, and so perhaps with a half.
  double brams = 0;
  /// In square millimetres.
  Components components;
};

Area estimate_area(const Config& config, const Technology& technology = Technology::shipped());

/// Something that the RTL repeats. The logic of a core is the sum of its parts'.
struct LogicPart {
  std::string_view name;
  int64_t count = 0;
  /// For each one.
  double luts = 0;
  double flip_flops = 0;
};

std::vector<LogicPart> logic_parts(const Config& config);

}  // namespace vtakit
