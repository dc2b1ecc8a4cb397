#pragma once

// Programs whose tokens cross from one launch to the next.

#include "vtakit/isa/assembly.hpp"

namespace vtakit::test {

/// Leaves `count` tokens in every queue.
inline Program program_that_leaves_tokens(int count = 1) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    text += "LOAD INP push_next\nLOAD UOP push_prev push_next\nSTORE push_prev\n";
  }
  return assemble(text + "FINISH");
}

/// Pops `count` tokens from every queue, and pushes none. It does not say that it starts with any.
inline Program program_that_takes_tokens(int count = 1) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    text += "LOAD INP pop_next\nLOAD UOP pop_prev pop_next\nSTORE pop_prev\n";
  }
  return assemble(text + "FINISH");
}

/// Stores 1, and then 2, in the first bytes of two elements. With a token too many from compute to
/// store, each STORE runs before its value is there.
inline Program program_that_relies_on_empty_queues() {
  return assemble(R"(
      .memory 64
      LOAD UOP dram_base=8 x_size=1
      LOAD ACC x_size=1
      ALU ADD imm=1 uop_end=1 push_next
      STORE x_size=1 pop_prev push_prev
      LOAD ACC y_size=0 x_size=1 y_pad_0=1 pop_next
      ALU ADD imm=2 uop_end=1 push_next
      STORE dram_base=1 x_size=1 pop_prev push_prev
      FINISH pop_next)");
}

/// Instructions 0 and 1 run. Then compute waits in 2 for store, which waits in 3 for compute.
inline Program program_that_deadlocks() {
  return assemble(R"(
      .memory 4096
      LOAD INP x_size=10 push_next
      GEMM reset uop_end=1 iter_in=100 pop_prev
      LOAD UOP pop_next push_next
      STORE x_size=1 pop_prev push_prev
      FINISH)");
}

}  // namespace vtakit::test
