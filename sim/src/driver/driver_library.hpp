#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "vtakit/base/support.hpp"

namespace vtakit::driver {

/// A shared library with VTA's C driver interface, and one device of it.
class DriverLibrary {
 public:
  /// Memory that the device can reach.
  struct Allocation {
    std::unique_ptr<void, void (*)(void*)> handle;
    uint32_t address;
  };

  /// Throws InputError if the library cannot be loaded or lacks a function.
  explicit DriverLibrary(const std::filesystem::path& file);

  const std::string& name() const { return name_; }
  /// VTA's interface cannot tell. A library says so by having `vtakit_isa` return "vtax".
  bool has_extended_core() const;

  Allocation upload(std::span<const uint8_t> bytes) const;
  void download(const Allocation& allocation, std::span<uint8_t> bytes) const;
  void run(const Allocation& stream, int64_t instruction_count) const;

 private:
  template <class Function>
  Function* find(const char* name) const;

  std::string name_;
  void* library_;
  void* (*mem_alloc_)(std::size_t bytes, int cached);
  void (*mem_free_)(void* memory);
  uint32_t (*mem_address_)(void* memory);
  void (*copy_from_host_)(void* to, const void* from, std::size_t bytes);
  void (*copy_to_host_)(void* to, const void* from, std::size_t bytes);
  int (*device_run_)(void* device, uint32_t address, uint32_t count, uint32_t wait_cycles);
  std::unique_ptr<void, void (*)(void*)> device_;
};

}  // namespace vtakit::driver
