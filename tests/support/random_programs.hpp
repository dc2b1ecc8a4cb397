#pragma once

#include "vtakit/isa/program.hpp"

namespace vtakit::test {

/// A legal program of about `length` instructions, with the three modules overlapping. Its result
/// is that of running it in stream order, and does not depend on what the buffers held before.
/// It draws from every instruction, memory type and ALU operation that the config's core has.
///
/// It favours what breaks cores: uop loads of odd length at odd offsets, rows longer than a burst,
/// each pad alone, accumulators reused within a few steps, single uops next to long ranges, empty
/// work, garbage in ignored fields, loads of what was just stored, and full instruction queues.
/// On vtax it also has every kind and result of REDUCE, with blanks, leads and trails, entries that
/// repeat, extreme scales, and entries beyond the reach of GEMM and ALU.
Program random_program(const Config& config, uint64_t seed, int length = 80);

}  // namespace vtakit::test
