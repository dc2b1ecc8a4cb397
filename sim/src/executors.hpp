#pragma once

#include "vtakit/sim/executor.hpp"

namespace vtakit::execution {

std::unique_ptr<Executor> make_reference_executor(const Config& config);
std::unique_ptr<Executor> make_vector_executor(const Config& config, KernelSet kernels);
/// Keeps only UOP, which is all of the buffers that time depends on, and stores nothing.
std::unique_ptr<Executor> make_uop_executor(const Config& config);

/// The reference executor's REDUCE, which must be legal and in range.
void reference_reduce(const Reduce& reduce, const Config& config, Buffers& buffers);

}  // namespace vtakit::execution
