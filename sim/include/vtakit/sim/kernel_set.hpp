#pragma once

#include <string_view>
#include <vector>

#include "vtakit/base/support.hpp"

namespace vtakit {

/// The code that does an executor's arithmetic, slowest first. All give the same results.
enum class KernelSet : uint8_t { reference, portable, avx2, avx512_vnni };

std::string_view name_of(KernelSet set);

/// The sets that this CPU can run, slowest first.
std::vector<KernelSet> supported_kernel_sets();

/// Throws InputError for a set that does not exist; UnsupportedError if this CPU cannot run it.
KernelSet parse_kernel_set(std::string_view name);

/// The set that the environment variable VTAKIT_KERNELS names, or else the fastest.
KernelSet default_kernel_set();

}  // namespace vtakit
