#pragma once

// What the kernels are told of a REDUCE. reducer.hpp says how one is cut up.

#include "vtakit/isa/instruction.hpp"

namespace vtakit::kernels {

/// One or two vectors of each entry in a rectangle of pixels, and what becomes of their terms.
struct Band {
  /// Strides count lanes, of ACC and of INP.
  struct Loop {
    int64_t count = 1;
    int64_t dst = 0;
    int64_t src = 0;
  };

  const Reduce* reduce = nullptr;
  Loop lines;
  Loop pixels;
  int vectors = 1;
  /// For each vector, at the first pixel.
  int32_t* acc[2] = {};
  int8_t* out[2] = {};
  const uint8_t* packed_scales[2] = {};
  const int8_t* table = nullptr;
};

/// The operands of a band of MATRIX, before a uop's offsets are added.
struct MatrixOperands {
  const Uop* first = nullptr;
  const Uop* end = nullptr;
  int64_t block = 0;
  int64_t entry_bytes = 0;
  int64_t tile_bytes = 0;
  const uint8_t* packed_inp = nullptr;
  /// For each vector.
  const uint8_t* packed_wgt[2] = {};
  const int32_t* row_sums[2] = {};
};

/// A place in the window that holds an input, as offsets from WindowOperands' `inp` and `weights`.
struct Tap {
  int64_t src = 0;
  int64_t weights = 0;
};

/// The operands of a band of the other kinds. A second vector's follow the first's.
struct WindowOperands {
  const Tap* first = nullptr;
  const Tap* end = nullptr;
  /// Whether there are taps besides, which hold zeros.
  bool has_blanks = false;
  const int8_t* inp = nullptr;
  const int8_t* weights = nullptr;
  /// The first vector's place among each tap's weights.
  int64_t channel = 0;
};

}  // namespace vtakit::kernels
