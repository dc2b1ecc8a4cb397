#include "driver/driver_library.hpp"

#include <algorithm>

#include <dlfcn.h>
#include <fmt/format.h>

namespace vtakit::driver {
namespace {

// Memory that is not cached needs no flushing around a run.
constexpr int not_cached = 0;
constexpr uint32_t wait_cycles = uint32_t{1} << 31;
constexpr uint32_t page_bytes = 4096;

/// The library is never closed: drivers keep state in globals and threads of their own.
void* open_library(const std::filesystem::path& file) {
  // dlopen would not look for a bare name in the current folder.
  std::error_code ignored;
  const auto path =
      std::filesystem::exists(file, ignored) ? std::filesystem::absolute(file, ignored) : file;
  // Lazily, since a driver built with TVM refers to parts of TVM that these calls never reach.
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) throw InputError("cannot load the driver: " + printable(dlerror()));
  return library;
}

}  // namespace

template <class Function>
Function* DriverLibrary::find(const char* name) const {
  void* symbol = dlsym(library_, name);
  if (symbol == nullptr) {
    throw InputError(fmt::format("{} is not a VTA driver: it has no {}", name_, name));
  }
  return reinterpret_cast<Function*>(symbol);
}

DriverLibrary::DriverLibrary(const std::filesystem::path& file)
    : name_(printable(file.string())),
      library_(open_library(file)),
      mem_alloc_(find<void*(std::size_t, int)>("VTAMemAlloc")),
      mem_free_(find<void(void*)>("VTAMemFree")),
      mem_address_(find<uint32_t(void*)>("VTAMemGetPhyAddr")),
      copy_from_host_(find<void(void*, const void*, std::size_t)>("VTAMemCopyFromHost")),
      copy_to_host_(find<void(void*, const void*, std::size_t)>("VTAMemCopyToHost")),
      device_run_(find<int(void*, uint32_t, uint32_t, uint32_t)>("VTADeviceRun")),
      device_(nullptr, find<void(void*)>("VTADeviceFree")) {
  device_.reset(find<void*()>("VTADeviceAlloc")());
  if (!device_) throw InputError(fmt::format("{} could not open its device", name_));
}

bool DriverLibrary::has_extended_core() const {
  auto* const isa_of = reinterpret_cast<const char* (*)()>(dlsym(library_, "vtakit_isa"));
  const char* isa = isa_of != nullptr ? isa_of() : nullptr;
  return isa != nullptr && std::string_view(isa) == "vtax";
}

DriverLibrary::Allocation DriverLibrary::upload(std::span<const uint8_t> bytes) const {
  Allocation allocation{
      {mem_alloc_(std::max<std::size_t>(bytes.size(), 1), not_cached), mem_free_}};
  if (!allocation.handle) {
    throw InputError(fmt::format("{} could not allocate {} bytes", name_, bytes.size()));
  }
  allocation.address = mem_address_(allocation.handle.get());
  if (allocation.address % page_bytes != 0) {
    throw InputError(fmt::format("{} allocated memory at {:#x}, which is not the start of a page",
                                 name_, allocation.address));
  }
  if (!bytes.empty()) copy_from_host_(allocation.handle.get(), bytes.data(), bytes.size());
  return allocation;
}

void DriverLibrary::download(const Allocation& allocation, std::span<uint8_t> bytes) const {
  if (!bytes.empty()) copy_to_host_(bytes.data(), allocation.handle.get(), bytes.size());
}

void DriverLibrary::run(const Allocation& stream, int64_t instruction_count) const {
  const int status = device_run_(device_.get(), stream.address,
                                 static_cast<uint32_t>(instruction_count), wait_cycles);
  if (status != 0) {
    throw DeviceError(
        fmt::format("{} did not finish the program: VTADeviceRun returned {}", name_, status));
  }
}

}  // namespace vtakit::driver
