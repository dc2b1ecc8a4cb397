#pragma once

namespace vtakit::kernels {

/// Calls `visit` with each pixel and vector as constants, so that their sums stay in registers.
template <int Pixels, int Vectors, class Visit>
[[gnu::always_inline]] inline void unrolled(Visit visit) {
#pragma GCC unroll 16
  for (int i = 0; i < Pixels * Vectors; ++i) visit(i / Vectors, i % Vectors);
}

/// Hides where a value came from. GCC would otherwise work out every address that follows from it
/// ahead of the loops, and keep more of them than there are registers.
template <class Value>
[[gnu::always_inline]] inline Value opaque(Value value) {
  asm("" : "+r"(value));
  return value;
}

}  // namespace vtakit::kernels
