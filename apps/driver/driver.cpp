// VTA's C driver interface. Nothing happens until its first call, since a preloaded library also
// enters every process that the program starts.

#include "vtakit/driver.h"

#include <cstdio>
#include <cstring>
#include <mutex>
#include <set>

#include <pthread.h>

#include "driver/device.hpp"
#include "driver/tvm_profiler.hpp"

namespace vtakit::apps::driver {
namespace {

enum RunStatus : uint8_t { done = 0, faulty = 1, unusable = 2 };

std::mutex driver_mutex;
/// Apart from the Driver, so that a process which only reads them opens no file.
constinit Counters counters;

std::string tvm_statistics() {
  const std::scoped_lock lock(driver_mutex);
  return counters.as_tvm_statistics();
}

void tell(const char* subject, const char* message) {
  std::fprintf(stderr, "vtakit: %s: %s\n", subject, message);
}

class Driver {
 public:
  /// It is never destroyed, because TVM frees its pools in destructors of static objects.
  static Driver& instance() {
    static auto* const driver = new Driver;
    return *driver;
  }

  const Config& config() const { return settings_.config; }
  DeviceMemory& memory() { return memory_; }

  void* open_device() {
    auto device = std::make_unique<Device>(settings_, memory_, log_, counters);
    void* handle = device.get();
    devices_[handle] = std::move(device);
    return handle;
  }

  void close_device(void* handle) { devices_.erase(find(handle)); }

  RunStatus run(void* handle, int64_t stream_address, int64_t count) {
    log_.follow_fork();
    const std::string subject = "launch " + std::to_string(log_.launches());
    const Verdict verdict = find(handle)->second->launch(stream_address, count);
    for (const Finding& fault : verdict.faults) tell(subject.c_str(), fault.message.c_str());
    // A program is apt to repeat itself, launch after launch.
    for (const Finding& warning : verdict.warnings) {
      if (!warned_of_.insert(warning.kind).second) continue;
      tell((subject + ": warning (later ones of its kind go only to VTAKIT_STATS)").c_str(),
           warning.message.c_str());
    }
    return verdict.faults.empty() ? done : faulty;
  }

 private:
  using Devices = std::map<void*, std::unique_ptr<Device>>;

  Driver() {
    if (const auto warning = settings_.config.warning()) tell("warning", warning->c_str());
    // A fork waits for another thread's launch, whose half-done state the child could not use.
    const auto unlock = [] { driver_mutex.unlock(); };
    pthread_atfork([] { driver_mutex.lock(); }, unlock, unlock);
    replace_tvm_profiler(tvm_statistics, vtakit_reset_counters);
    std::atexit([] {
      if (const auto summary = instance().log_.summary()) tell("in all", summary->c_str());
    });
  }

  Devices::iterator find(void* handle) {
    const auto found = devices_.find(handle);
    if (found == devices_.end()) throw InputError("the handle is not that of an open device");
    return found;
  }

  DriverSettings settings_ = DriverSettings::from_environment();
  DeviceMemory memory_;
  LaunchLog log_{settings_};
  Devices devices_;
  std::set<FindingKind> warned_of_;
};

/// Runs `action` alone, and turns an exception into a message.
void guarded(const char* function, const auto& action) noexcept {
  try {
    const std::scoped_lock lock(driver_mutex);
    action(Driver::instance());
  } catch (const std::exception& error) {
    tell(function, error.what());
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void* VTADeviceAlloc() {
  void* handle = nullptr;
  guarded("VTADeviceAlloc", [&](Driver& driver) { handle = driver.open_device(); });
  return handle;
}

void VTADeviceFree(void* handle) {
  if (handle != nullptr) {
    guarded("VTADeviceFree", [&](Driver& driver) { driver.close_device(handle); });
  }
}

// No launch can hang, so there is nothing to time out.
int VTADeviceRun(void* handle, uint32_t stream_address, uint32_t count, uint32_t /*wait_cycles*/) {
  RunStatus status = unusable;
  guarded("VTADeviceRun",
          [&](Driver& driver) { status = driver.run(handle, stream_address, count); });
  return status;
}

void* VTAMemAlloc(std::size_t size, int /*cached*/) {
  void* pointer = nullptr;
  guarded("VTAMemAlloc", [&](Driver& driver) { pointer = driver.memory().allocate(size); });
  return pointer;
}

void VTAMemFree(void* pointer) {
  if (pointer != nullptr) {
    guarded("VTAMemFree", [&](Driver& driver) { driver.memory().free(pointer); });
  }
}

uint32_t VTAMemGetPhyAddr(void* pointer) {
  int64_t address = 0;
  guarded("VTAMemGetPhyAddr",
          [&](Driver& driver) { address = driver.memory().address_of(pointer); });
  return static_cast<uint32_t>(address);
}

// The host and the device see the same bytes.

void VTAMemCopyFromHost(void* to, const void* from, std::size_t size) {
  if (size > 0) std::memmove(to, from, size);
}

void VTAMemCopyToHost(void* to, const void* from, std::size_t size) {
  if (size > 0) std::memmove(to, from, size);
}

void VTAFlushCache(void* /*pointer*/, uint32_t /*address*/, int /*size*/) {}
void VTAInvalidateCache(void* /*pointer*/, uint32_t /*address*/, int /*size*/) {}

const char* vtakit_isa() {
  const char* isa = nullptr;
  guarded("vtakit_isa",
          [&](Driver& driver) { isa = driver.config().core().features.extended ? "vtax" : "vta"; });
  return isa;
}

int64_t vtakit_counter(const char* name) {
  const std::scoped_lock lock(driver_mutex);
  return counters.value_of(name != nullptr ? name : "").value_or(-1);
}

void vtakit_reset_counters() {
  const std::scoped_lock lock(driver_mutex);
  counters = {};
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace vtakit::apps::driver
