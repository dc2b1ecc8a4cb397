#pragma once

// The memory that a program must leave, found without any concurrency.

#include "vtakit/isa/program.hpp"

namespace vtakit::test {

/// A program's work through ports with five different bases, and the memory that it must leave.
struct BasedProgram {
  Program program;
  PortBases bases;
  Bytes expected;
};
BasedProgram with_port_bases(const Program& original);

/// The memory after running the instructions one by one in stream order, on the plain reference.
Bytes run_in_stream_order(const Program& program);

}  // namespace vtakit::test
