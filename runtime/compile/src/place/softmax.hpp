#pragma once

// TFLite's softmax on vtax, bit for bit, as a row of layers. The tensor is transposed first, so
// that each lane has a row of its own and no step crosses lanes.
//
//   largest = each row's maximum                    a pool
//   planes  = the bytes of exp(x - largest)         for each byte, a SUB and a table
//   scales  = 1 / each row's sum of exponentials    SoftmaxScales, on the ALU
//   result  = the exponentials, rescaled by those   SoftmaxShares, in the output stage
//
// So the device writes its own entries of SCALE. It makes them a byte at a time, and a
// Transposition brings each lane's bytes together.

#include "place/launch_builder.hpp"

namespace vtakit::compiler {

/// A sum of so many exponentials fits 31 bits.
inline constexpr int64_t max_softmax_length = 4095;

/// `rows` is one matrix.
TensorId place_softmax(LaunchBuilder& builder, const Softmax& softmax, TensorId rows);

}  // namespace vtakit::compiler
