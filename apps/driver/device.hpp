#pragma once

#include "driver/buffer_recorder.hpp"
#include "driver/captured_launch.hpp"
#include "driver/counters.hpp"
#include "driver/launch_log.hpp"
#include "driver/leftover_tokens.hpp"

namespace vtakit::apps::driver {

/// What a handle of VTADeviceAlloc stands for: a back end, whose buffers and tokens last from
/// launch to launch.
class Device {
 public:
  Device(const DriverSettings& settings, const DeviceMemory& memory, LaunchLog& log,
         Counters& counters);

  /// A launch with a fault leaves the memory as it was, and no tokens.
  Verdict launch(int64_t stream_address, int64_t count);

 private:
  Verdict verdict_on(const Program& program) const;
  RunResult run(const Program& program);

  bool checks_;
  bool assumes_config_;
  const DeviceMemory& memory_;
  LaunchLog& log_;
  Counters& counters_;
  BufferRecorder buffers_;
  LeftoverTokens tokens_;
  bool has_run_ = false;
  std::unique_ptr<Backend> backend_;
  /// Shows `buffers_` what is in RTL that has no observation port.
  std::unique_ptr<Backend> shadow_;
};

}  // namespace vtakit::apps::driver
