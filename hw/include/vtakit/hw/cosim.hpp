#pragma once

#include "vtakit/hw/rtl.hpp"

namespace vtakit {

/// The first place where the RTL and the model part.
struct Divergence {
  /// A value that an instruction wrote.
  struct Value {
    /// For a STORE this is OUT, and the entry and lane are those that the byte should come from;
    /// they are -1 for a byte that the STORE should not have written.
    MemoryType buffer = MemoryType::acc;
    int64_t entry = -1;
    int64_t lane = -1;
    std::optional<int64_t> address;
    int64_t rtl = 0;
    int64_t model = 0;
  };

  int64_t launch = 0;
  int64_t instruction = 0;
  /// Empty for a program without layers.
  std::string layer;
  /// Of the whole simulation, as in the waves.
  int64_t cycle = 0;
  /// None if the RTL hung, faulted, broke a rule or ran the instruction out of turn.
  std::optional<Value> value;
  std::string message;
};

class Mismatch : public DeviceError {
 public:
  explicit Mismatch(Divergence divergence)
      : DeviceError(divergence.message), divergence_(std::move(divergence)) {}

  const Divergence& divergence() const { return divergence_; }

 private:
  Divergence divergence_;
};

/// A back end that runs each program on the model and on RTL, and gives the model's results.
/// `run` throws Mismatch where the two differ; after that, make a new one.
class Cosimulation final : public Backend {
 public:
  explicit Cosimulation(const Config& config = {}, const RtlOptions& options = {},
                        KernelSet kernels = default_kernel_set());
  ~Cosimulation() override;

  bool counts_cycles() const override { return true; }
  /// Tracers follow the model.
  Visibility visibility() const override { return Visibility::cycles; }
  /// Whether the RTL has the observation port. Without it, only STOREs are compared.
  bool in_lock_step() const;
  /// Of all runs so far.
  int64_t rtl_cycles() const { return rtl_cycles_; }

 private:
  struct Parts;

  RunResult execute(const Program& program, const ValidStream& stream, Tracer& tracer) override;
  void prepare(const Program& program) override;

  std::unique_ptr<Parts> parts_;
  int64_t rtl_cycles_ = 0;
};

}  // namespace vtakit
