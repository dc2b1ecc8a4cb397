#pragma once

#include "vtakit/sim/tracer.hpp"

namespace vtakit::apps::driver {

/// Keeps what launches leave in a device's buffers, for checking and dumping the next one.
class BufferRecorder final : public Tracer {
 public:
  explicit BufferRecorder(const Config& config)
      : config_(config), saved_(undefined_buffers(config)) {}

  const SavedBuffers& saved() const { return saved_; }

  Visibility needs() const override { return Visibility::instructions; }
  void begin_launch(const Program& program, const ValidStream& stream) override;
  void retire(const Retirement& retirement, const MachineState& state) override;

 private:
  Config config_;
  SavedBuffers saved_;
  const ValidStream* stream_ = nullptr;
};

}  // namespace vtakit::apps::driver
