#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "vtakit/isa/program.hpp"
#include "vtakit/isa/validate.hpp"
#include "vtakit/sim/kernel_set.hpp"
#include "vtakit/sim/statistics.hpp"
#include "vtakit/sim/tracer.hpp"

namespace vtakit {

struct RunResult {
  /// The program's memory after the run; empty from a back end that computes no values.
  Bytes memory;
  Statistics statistics;
  /// What it leaves in the queues: the `tokens` of a program that goes on from this one.
  TokenCounts tokens{};
};

/// A device that runs programs, one at a time. Its buffers and its tokens outlive a run, but each
/// program is given just the tokens that it says it starts with.
class Backend {
 public:
  using LaunchObserver = std::function<void(const Program&, const RunResult&)>;

  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  const Config& config() const { return config_; }
  virtual bool counts_cycles() const = 0;
  /// False for `timing`, which gives only statistics.
  virtual bool computes_values() const { return true; }
  virtual Visibility visibility() const = 0;

  /// Throws Fault for a faulty program, and InputError for one that this device cannot take.
  /// The program's batch, block and buffer sizes must be the device's; timing is the device's own.
  /// A deadlock is found without a run, unless a tracer would show what leads up to it.
  RunResult run(const Program& program);

  /// `observer` sees each launch that succeeds from now on.
  void observe_launches(LaunchObserver observer) { on_launch_ = std::move(observer); }
  /// `tracer` follows every launch from now on, and once however often it is added, and must
  /// outlive them. Throws UnsupportedError if this device does not show what it needs.
  void add_tracer(Tracer& tracer);

  /// From now on `poll` is called between instructions, and between a network's layers on the host.
  /// It ends a run by throwing, after which the buffers hold nothing of use.
  void set_poll(std::function<void()> poll) { poll_ = std::move(poll); }
  void poll() const {
    if (poll_) poll_();
  }

 protected:
  explicit Backend(Config config) : config_(std::move(config)) {}

  /// Returns the memory and, of the statistics, the cycles and seconds. Layers get cycles from a
  /// back end that reports each retirement. The device holds the program's tokens, if it has kept
  /// what the last call left; after one that throws, it must hold none.
  virtual RunResult execute(const Program& program, const ValidStream& stream, Tracer& tracer) = 0;
  /// Runs a program that only prepares the buffers or the tokens, and so counts for nothing.
  virtual void prepare(const Program& program);

 private:
  RunResult launch(const Program& program, const ValidStream& stream, Tracer& tracer);
  void set_tokens(const TokenCounts& tokens);

  Config config_;
  /// In the device's queues.
  TokenCounts tokens_{};
  LaunchObserver on_launch_;
  std::function<void()> poll_;
  std::vector<Tracer*> tracers_;
};

/// `name` is `model`, `timing`, `fast` or `driver:LIBRARY`.
std::unique_ptr<Backend> make_backend(std::string_view name, const Config& config = {},
                                      KernelSet kernels = default_kernel_set());

}  // namespace vtakit
