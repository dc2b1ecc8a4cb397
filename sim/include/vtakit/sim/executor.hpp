#pragma once

#include <memory>
#include <span>

#include "vtakit/isa/fault.hpp"
#include "vtakit/sim/buffers.hpp"
#include "vtakit/sim/kernel_set.hpp"

namespace vtakit {

/// What instructions do to the buffers. It knows nothing of tokens or time.
class Executor {
 public:
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  const Config& config() const { return config_; }
  const Buffers& buffers() const { return buffers_; }

  /// Runs one instruction against `memory`. Throws Fault if it is illegal or out of range.
  void execute(const NumberedInstruction& numbered, std::span<uint8_t> memory);
  /// The same for one that is known to be neither.
  void execute_unchecked(const Operation& operation, std::span<uint8_t> memory);
  /// Runs one step of a GEMM or an ALU instruction on `entries`, which are in range.
  void execute_step(const Operation& operation, const Uop& entries);

  // The parts of `execute`, for a caller that checks ranges and moves the bytes itself.
  // All must be legal. Transfers must be effective ones, and loops must not be empty.

  /// Row y of the data is at `rows + y * stride`.
  virtual void load(const Load& load, const uint8_t* rows, int64_t stride) = 0;
  virtual void store(const Store& store, uint8_t* rows, int64_t stride) const;
  virtual void gemm(const Gemm& gemm) = 0;
  virtual void alu(const Alu& alu) = 0;
  virtual void reduce(const Reduce& reduce) = 0;
  /// The rows that a STORE writes, one after another.
  std::span<const uint8_t> stored_bytes(const Store& store) const;

 protected:
  explicit Executor(const Config& config) : config_(config), buffers_(config) {}

  Config config_;
  Buffers buffers_;
};

/// Throws UnsupportedError if this CPU cannot run `kernels`.
std::unique_ptr<Executor> make_executor(const Config& config, KernelSet kernels);

}  // namespace vtakit
