#pragma once

#include "vtakit/isa/alu_operations.hpp"

namespace vtakit::kernels {

/// Chooses among overloads by an operation.
template <AluOp Op>
struct AluTag {};

/// An operation on each lane of two vectors. kernel_table.hpp describes `Isa`.
///
/// Any row of the table runs as a loop over its meaning, which the compiler vectorises. Intrinsics
/// are optional: they gain about a tenth where a pass is a single step, and nothing on long ones.
template <class Isa, AluOp Op>
typename Isa::Vector apply(const typename Isa::Vector& a, const typename Isa::Vector& b) {
  if constexpr (requires { Isa::apply(AluTag<Op>(), a, b); }) {
    return Isa::apply(AluTag<Op>(), a, b);
  } else {
    constexpr auto meaning = description_of(Op).meaning;
    alignas(sizeof a) int32_t lanes[Isa::width];
    alignas(sizeof b) int32_t operands[Isa::width];
    Isa::store(lanes, a);
    Isa::store(operands, b);
    // Unrolled, a meaning that has a condition would not be vectorised.
#pragma GCC unroll 1
    for (int i = 0; i < Isa::width; ++i) lanes[i] = meaning(lanes[i], operands[i]);
    return Isa::load(lanes);
  }
}

/// Writes vectors of results to OUT, `apart` lanes from each other.
template <class Isa, int Vectors>
void store_low_bytes(int8_t* out, const typename Isa::Vector (&vectors)[Vectors],
                     int64_t apart = Isa::width) {
  if constexpr (Vectors == 2 && requires { Isa::store_bytes(out, vectors[0], vectors[0]); }) {
    if (apart == Isa::width) return Isa::store_bytes(out, vectors[0], vectors[1]);
  }
  for (int vector = 0; vector < Vectors; ++vector)
    Isa::store_bytes(out + vector * apart, vectors[vector]);
}

}  // namespace vtakit::kernels
