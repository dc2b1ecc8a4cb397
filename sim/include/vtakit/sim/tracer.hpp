#pragma once

#include <span>

#include "vtakit/isa/validate.hpp"
#include "vtakit/sim/buffers.hpp"
#include "vtakit/sim/events.hpp"
#include "vtakit/sim/statistics.hpp"

namespace vtakit {

/// How much a back end shows of a run. Each includes the one before.
enum class Visibility : uint8_t { result, instructions, cycles };

struct MachineState {
  const Buffers& buffers;
  std::span<const uint8_t> memory;
};

/// Follows a back end's events as they happen, and changes nothing.
class Tracer {
 public:
  Tracer() = default;
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  virtual ~Tracer() = default;

  virtual Visibility needs() const { return Visibility::cycles; }

  /// Both last until the launch ends. One that fails has no `end_launch`.
  virtual void begin_launch(const Program& /*program*/, const ValidStream& /*stream*/) {}
  virtual void retire(const Retirement& /*retirement*/, const MachineState& /*state*/) {}
  virtual void move(const Beats& /*beats*/) {}
  /// Once all that can run has run, for each module that a deadlock holds.
  virtual void hang(const Stall& /*stall*/) {}
  virtual void end_launch(const Statistics& /*statistics*/) {}
  /// For the tracer's owner, between launches: writes what has been held back.
  virtual void flush() {}
  /// The same, and then the file's ending. To go on after that, first take the ending back.
  virtual void close() { flush(); }
};

}  // namespace vtakit
