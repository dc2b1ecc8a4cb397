#include "driver/device_memory.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

namespace vtakit::apps::driver {
namespace {

/// With an address, it replaces the pages there.
void* map_zeros(void* address, int64_t size) {
  const int flags =
      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address != nullptr ? MAP_FIXED : 0);
  return mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
}

}  // namespace

DeviceMemory::DeviceMemory() : base_(static_cast<uint8_t*>(map_zeros(nullptr, max_memory_bytes))) {
  if (base_ == MAP_FAILED) throw InputError("cannot reserve 2 GiB of addresses for the device");
}

DeviceMemory::~DeviceMemory() { munmap(base_, max_memory_bytes); }

void* DeviceMemory::allocate(std::size_t size) {
  const int64_t length = round_up(
      static_cast<int64_t>(std::clamp<std::size_t>(size, 1, max_memory_bytes)), page_bytes);
  int64_t address = allocations_.empty() ? page_bytes : allocations_.rbegin()->second;
  // Gaps are sought only when the end is reached, which also keeps a stale address a fault for
  // long.
  if (address + length > max_memory_bytes) {
    address = page_bytes;
    for (const auto& [first, end] : allocations_) {
      if (address + length <= first) break;
      address = end;
    }
  }
  if (address + length > max_memory_bytes) {
    throw UnsupportedError(fmt::format("no room for {} bytes in the device's 2 GiB", size));
  }
  allocations_[address] = address + length;
  return base_ + address;
}

void DeviceMemory::free(void* pointer) {
  const auto allocation = allocations_.extract(address_of(pointer));
  if (!allocation) throw InputError(fmt::format("{} is not the start of an allocation", pointer));
  const int64_t length = allocation.mapped() - allocation.key();
  // The host's pages may be larger than the device's.
  if (sysconf(_SC_PAGESIZE) != page_bytes || map_zeros(pointer, length) == MAP_FAILED) {
    std::fill_n(base_ + allocation.key(), length, 0);
  }
}

int64_t DeviceMemory::address_of(const void* pointer) const {
  const auto address = static_cast<int64_t>(reinterpret_cast<std::uintptr_t>(pointer) -
                                            reinterpret_cast<std::uintptr_t>(base_));
  // As in C, the place after an allocation's last byte may be pointed at.
  if (!is_allocated(address, 1) && !is_allocated(address - 1, 1)) {
    throw InputError(fmt::format("{} does not point into memory from VTAMemAlloc", pointer));
  }
  return address;
}

bool DeviceMemory::is_allocated(int64_t address, int64_t size) const {
  auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return false;
  int64_t end = std::prev(next)->second;
  for (; end - size < address && next != allocations_.end() && next->first == end; ++next) {
    end = next->second;
  }
  return address <= end - size;
}

}  // namespace vtakit::apps::driver
