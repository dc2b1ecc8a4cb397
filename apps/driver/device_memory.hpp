#pragma once

#include <map>
#include <span>

#include "vtakit/isa/program.hpp"

namespace vtakit::apps::driver {

inline constexpr int64_t page_bytes = 4096;

/// The memory that host and device share. A physical address is an offset into it, and pages take
/// room only once they are touched.
class DeviceMemory {
 public:
  DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  /// Whole pages of zeros, never at address 0. These three throw InputError.
  void* allocate(std::size_t size);
  void free(void* pointer);
  int64_t address_of(const void* pointer) const;

  bool is_allocated(int64_t address, int64_t size) const;
  std::span<uint8_t> bytes() const { return {base_, max_memory_bytes}; }

 private:
  uint8_t* base_;
  /// From the first address of each to its end.
  std::map<int64_t, int64_t> allocations_;
};

}  // namespace vtakit::apps::driver
