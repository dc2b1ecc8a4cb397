#pragma once

#include <filesystem>

#include "vtakit/sim/backend.hpp"

namespace vtakit::backends {

std::unique_ptr<Backend> make_fast_backend(const Config& config, KernelSet kernels);
std::unique_ptr<Backend> make_model_backend(const Config& config, KernelSet kernels);
std::unique_ptr<Backend> make_timing_backend(const Config& config);
std::unique_ptr<Backend> make_driver_backend(const Config& config,
                                             const std::filesystem::path& library);

}  // namespace vtakit::backends
