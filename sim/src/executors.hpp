#pragma once

#include "vtakit/sim/executor.hpp"

namespace vtakit::execution {

std::unique_ptr<Executor> make_reference_executor(const Config& config);
std::unique_ptr<Executor> make_vector_executor(const Config& config, KernelSet kernels);

}  // namespace vtakit::execution
