#pragma once

#include "testbench.hpp"
#include "vtakit/hw/cosim.hpp"
#include "vtakit/sim/executor.hpp"
#include "write_log.hpp"

namespace vtakit::rtl {

/// Follows the RTL with the model's executor. As each instruction retires, it runs there too, and
/// what either side wrote is compared. Everything that finds a difference throws Mismatch.
///
/// Without the observation port, a STORE counts as retired once as many bytes have been written
/// as it has, and the executor catches up with it in an order that the tokens allow.
class LockStep {
 public:
  LockStep(const Config& config, KernelSet kernels, bool observed);

  /// All three must stay until the run is over. The RTL works on `rtl_memory`.
  Probes begin(const Program& program, const ValidStream& stream, const Bytes& rtl_memory);
  /// The RTL says that it is done.
  void end(int64_t cycle);
  /// The last one was not the user's, and gives its number to the next.
  void discount_launch() { --launch_; }

  /// Lays the blame on an instruction; by default, on the first that has not retired.
  [[noreturn]] void fail(std::string_view problem, int64_t cycle,
                         std::optional<int64_t> index = std::nullopt,
                         std::optional<Divergence::Value> value = std::nullopt) const;

 private:
  struct WrittenByte {
    int64_t address;
    int64_t cycle;
  };

  void record(MemoryType buffer, int64_t entry, const uint8_t* element, int64_t cycle);
  void retire(Module module, int64_t index, int64_t cycle);
  void retire_whole_stores(int64_t cycle, bool all);
  void execute(int64_t index);
  void compare_buffer(MemoryType buffer, int64_t index, int64_t cycle);
  std::optional<Divergence::Value> difference_at(MemoryType buffer, int64_t entry) const;
  void compare_memory(int64_t index, int64_t cycle);
  std::optional<int64_t> next_for(Module module) const;

  bool observed_;
  std::unique_ptr<Executor> executor_;
  /// The RTL's buffers, as the observation port has shown them.
  Buffers shadow_;
  PerBuffer<WriteLog> logs_;
  int64_t launch_ = -1;

  // Of the run under way.
  const Program* program_ = nullptr;
  const ValidStream* stream_ = nullptr;
  const Bytes* rtl_memory_ = nullptr;
  Bytes memory_;
  std::vector<WrittenByte> written_;
  PerModule<std::vector<int64_t>> queues_;
  PerModule<std::size_t> retired_{};
  TokenCounts tokens_{};
  /// Without the observation port: how much of the schedule the executor has run.
  std::size_t executed_ = 0;
};

}  // namespace vtakit::rtl
