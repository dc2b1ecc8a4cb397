#pragma once

#include <span>
#include <vector>

#include "vtakit/isa/validate.hpp"

namespace vtakit::driver {

/// Throws UnsupportedError if `stream` loads uops that the config's core would put over others.
void check_uops_fit(const ValidStream& stream, const Config& config);

/// The same work for another core, with the pieces of memory at these addresses. What vtakit
/// ignores but that core might not is cleared, and the stream pushes the tokens that it starts
/// with, and ends with none left and one FINISH after everything else.
std::vector<InstructionWord> portable_stream(const ValidStream& stream, const Config& config,
                                             std::span<const uint32_t> pieces);

}  // namespace vtakit::driver
