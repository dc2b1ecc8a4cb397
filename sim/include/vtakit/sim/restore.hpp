#pragma once

#include "vtakit/isa/program.hpp"
#include "vtakit/sim/executor.hpp"

namespace vtakit {

/// A program that leaves `saved` in the buffers. Since buffers outlive a run, that is how any
/// device, RTL and boards included, is given its initial state.
Program restoring_program(const SavedBuffers& saved, const Config& config);

/// A program of no-ops that starts with the tokens `from`, and leaves the tokens `to`.
Program token_setting_program(const TokenCounts& from, const TokenCounts& to, const Config& config);

/// An executor whose buffers are as `program` expects to find them.
std::unique_ptr<Executor> make_executor_for(const Program& program, KernelSet kernels);

}  // namespace vtakit
