#include "vtakit/sim/kernel_set.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

namespace vtakit {
namespace kernels {
namespace {

constexpr EnumArray<KernelSet, std::string_view, 4> set_names{
    {"reference", "portable", "avx2", "avx512-vnni"}};

}  // namespace
}  // namespace kernels

std::string_view name_of(KernelSet set) { return kernels::set_names[set]; }

std::vector<KernelSet> supported_kernel_sets() {
  std::vector sets{KernelSet::reference, KernelSet::portable};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) sets.push_back(KernelSet::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vnni")) {
    sets.push_back(KernelSet::avx512_vnni);
  }
#endif
  return sets;
}

KernelSet parse_kernel_set(std::string_view name) {
  std::vector<std::string_view> names;
  for (const KernelSet set : supported_kernel_sets()) {
    if (name_of(set) == name) return set;
    names.push_back(name_of(set));
  }
  const std::string problem = fmt::format("no kernel set \"{}\" on this CPU; it has {}",
                                          printable(name), fmt::join(names, ", "));
  if (std::ranges::count(kernels::set_names, name) > 0) throw UnsupportedError(problem);
  throw InputError(problem);
}

KernelSet default_kernel_set() {
  const char* forced = std::getenv("VTAKIT_KERNELS");
  if (forced == nullptr || *forced == '\0') return supported_kernel_sets().back();
  return with_context("VTAKIT_KERNELS", [&] { return parse_kernel_set(forced); });
}

}  // namespace vtakit
