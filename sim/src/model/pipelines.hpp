#pragma once

#include <span>

#include "vtakit/isa/instruction.hpp"

namespace vtakit::model {

/// The cycles between an instruction's first and last. The loops must not be empty.
int64_t pipeline_cycles(const Gemm& gemm, const Timing& timing);
int64_t pipeline_cycles(const Alu& alu, std::span<const Uop> uop_buffer, const Timing& timing);

}  // namespace vtakit::model
