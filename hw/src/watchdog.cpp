#include "watchdog.hpp"

#include "vtakit/hw/rtl.hpp"
#include "vtakit/isa/extended_timing.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/isa/memory_timing.hpp"

namespace vtakit::rtl {
namespace {

// What a slow core, under the worst stalls, may take for each of these.
constexpr int64_t cycles_per_run = 20'000;
constexpr int64_t cycles_per_instruction = 64;
constexpr int64_t cycles_per_step = 8;
constexpr int64_t cycles_per_beat = 32;

}  // namespace

Watchdog::Watchdog(const Program& program, const Config& config, bool observed, int64_t start_cycle)
    : last_sign_(start_cycle) {
  const MemoryTiming memory(config.timing());
  const int64_t longest_service =
      std::llround(memory.service_cycles(static_cast<double>(config.max_burst())));
  const int64_t cycles_per_burst =
      2 * (memory.latency() + longest_service) + cycles_per_instruction;
  const int64_t longest_step_wait =
      config.core().features.extended ? 2 * extended_timing::reuse_cycles : 0;
  // A REDUCE writes nothing until it has all the terms of an entry.
  const int64_t longest_entry =
      config.core().features.extended ? max_reduce_uops * cycles_per_step : 0;
  int64_t off_the_bus = 0;
  int64_t on_the_bus = 0;
  const auto add_transfer = [&](const Transfer& transfer) {
    const MemoryRows rows = memory_rows(transfer, config);
    const int64_t beats = rows.row_bytes / config.bus_bytes() + 2;
    on_the_bus += rows.count *
                  (beats * cycles_per_beat + (beats / config.max_burst() + 2) * cycles_per_burst);
    off_the_bus += transfer.buffer_entries() * cycles_per_step;
  };
  for (const Instruction& instruction : decode_stream(program)) {
    off_the_bus += cycles_per_instruction;
    // Fetching it, which may take a burst for each beat.
    on_the_bus +=
        cycles_per_burst + 2 * ceil_div(instruction_bytes, config.bus_bytes()) * longest_service;
    std::visit(Overloaded{
                   [&](const Load& load) { add_transfer(effective(load)); },
                   [&](const Store& store) { add_transfer(effective(store)); },
                   [&](const Gemm& gemm) { off_the_bus += gemm.steps() * cycles_per_step; },
                   [&](const OneOf<Alu, Reduce> auto& loops) {
                     off_the_bus += loops.steps() * (cycles_per_step + longest_step_wait);
                   },
                   [](const OneOf<Finish, Unassigned> auto&) {},
               },
               instruction.operation);
  }
  longest_silence_ = cycles_per_run + cycles_per_burst + (observed ? longest_entry : off_the_bus);
  deadline_ = start_cycle + cycles_per_run + off_the_bus + on_the_bus;
}

void Watchdog::time_out(int64_t cycle) const {
  if (cycle - last_sign_ > longest_silence_) {
    throw RtlError("hung after its last sign of life", last_sign_);
  }
  throw RtlError("was still running, long after it should have finished,", cycle);
}

}  // namespace vtakit::rtl
