#pragma once

#include "assembly/symbols.hpp"
#include "vtakit/isa/output_stage.hpp"
#include "vtakit/isa/program.hpp"

namespace vtakit::assembly {

/// These read the rest of the line. `program` gives the config and the regions.
Instruction parse_instruction(LineScanner& line, const Symbols& symbols, const Program& program);
Uop parse_uop(LineScanner& line, const Symbols& symbols, const Config& config);

/// So many channels in a row with the same fields.
struct ChannelScales {
  ChannelScale each;
  int64_t count = 1;
};
/// The fields that are left out pass a sum through unchanged, but for saturating it.
ChannelScales parse_scale(LineScanner& line, const Symbols& symbols, const Config& config);

}  // namespace vtakit::assembly
