#include "testbench.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "rtl_library.hpp"
#include "vtakit/base/files.hpp"

namespace vtakit::rtl {
namespace {

constexpr uint8_t compute_read_id = 1;
constexpr int reset_cycles = 8;
/// By then a core with a synchronous reset must have dropped its VALIDs.
constexpr int reset_grace_cycles = 4;
/// How far a core's own count may be from the testbench's, for the time that signals take.
constexpr int64_t count_slack = 32;
constexpr int64_t longest_register_access = 10'000;
constexpr int64_t progress_cycles = 4096;

void for_each_bit(uint64_t bits, auto visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

void* create_core(const Library& library, const RtlOptions& options) {
  if (options.waves) OutputFiles::check_writable(*options.waves);
  // Verilator's seeds are positive.
  const int seed = options.start_seed ? static_cast<int>(*options.start_seed % INT32_MAX) + 1 : 0;
  return library.create(seed, options.waves ? options.waves->c_str() : nullptr);
}

Finding reported_fault(const Program& program, uint32_t code, uint32_t index, int64_t cycle) {
  constexpr std::array kinds{FindingKind::illegal_instruction, FindingKind::buffer_range,
                             FindingKind::dram_range, FindingKind::deadlock,
                             FindingKind::no_finish};
  if (code <= kinds.size() && program.instructions.empty()) return no_finish_finding(std::nullopt);
  const std::vector<Instruction> stream = decode_stream(program);
  if (code > kinds.size() || index >= stream.size()) {
    throw RtlError(fmt::format("reported the impossible fault {:#x} of instruction {} (without "
                               "fault status, register 0x28 must read 0)",
                               code, index),
                   cycle);
  }
  return finding_at(kinds[code - 1], {index, stream[index]}, "is where the RTL stopped");
}

}  // namespace

Testbench::Testbench(const Config& config, const RtlOptions& options)
    : config_(config),
      options_(options),
      library_(load_library(options.library.value_or(own_library(config)), config)),
      core_(create_core(library_, options), library_.destroy),
      memory_(config, options.stall_seed),
      checker_(config),
      host_stalls_(options.stall_seed, 5) {
  std::ranges::transform(all_buffers, entry_bytes_.begin(),
                         [&](MemoryType buffer) { return config.element_bytes(buffer); });
  reset();
}

Testbench::~Testbench() {
  if (options_.waves && options_.first_cycle >= cycle_) {
    spdlog::warn("the waves are empty: the simulation ended at cycle {}", cycle_);
  }
}

void Testbench::reset() {
  in_ = {.reset = true};
  checker_ = AxiChecker(config_);
  for (int i = 0; i < reset_cycles; ++i) {
    library_.settle(core_.get(), &in_, &out_);
    if (i >= reset_grace_cycles) checker_.check(in_, out_, cycle_);
    tick();
  }
  in_.reset = false;
}

// It runs in every cycle, and its parts are too short to be worth their calls.
[[gnu::flatten]] void Testbench::step() {
  memory_.drive(in_, cycle_);
  library_.settle(core_.get(), &in_, &out_);
  if (out_.stopped) throw RtlError("stopped, at an assertion or a fatal error,", cycle_ - 1);
  checker_.check(in_, out_, cycle_);
  if (watchdog_ && probes_.on_beat) report_beats();
  const bool bus_moved = memory_.sample(in_, out_, cycle_);
  if (watchdog_) {
    const bool core_moved = report_observations();
    watchdog_->check(bus_moved || core_moved, cycle_);
  }
  tick();
  if (cycle_ % progress_cycles == 0 && options_.on_progress) {
    options_.on_progress({cycle_, instruction_count_, retired_});
  }
}

void Testbench::tick() {
  const bool record =
      options_.waves && cycle_ >= options_.first_cycle && cycle_ <= options_.last_cycle;
  library_.tick(core_.get(), cycle_++, record);
}

void Testbench::report_beats() {
  if (in_.r.valid && out_.r_ready) {
    const Module loader = in_.r.id == compute_read_id ? Module::compute : Module::load;
    // As in the model, it counts when it has passed the port's register and reaches the module.
    probes_.on_beat(memory_.offers_instructions() ? Module::fetch : loader, cycle_ + 1);
  }
  if (out_.w.valid && in_.w_ready) probes_.on_beat(Module::store, cycle_);
}

/// Tells whether there were any.
bool Testbench::report_observations() {
  static_assert(std::tuple_size_v<decltype(out_.writes)> == buffer_count,
                "the observation port shows every buffer");
  if ((out_.active | out_.retire) >> executing_modules.size() != 0) {
    throw RtlError("showed more than three modules on the observation port", cycle_);
  }
  if (probes_.on_buffer_write)
    for_each_bit(out_.written, [&](int buffer) {
      const auto& [mask, index, data] = out_.writes[buffer];
      for_each_bit(mask, [&](int64_t way) {
        probes_.on_buffer_write(all_buffers[buffer], index + way,
                                static_cast<const uint8_t*>(data) + way * entry_bytes_[buffer],
                                cycle_);
      });
    });
  if (probes_.on_accesses) probes_.on_accesses(out_.accesses);
  for_each_bit(out_.active, [&](int bit) {
    Activity& activity = activity_[executing_modules[bit]];
    if (activity.cycles++ == 0) activity.first_cycle = cycle_;
  });
  for_each_bit(out_.retire, [&](int bit) {
    const Module module = executing_modules[bit];
    ++retired_;
    if (probes_.on_retire) probes_.on_retire(module, out_.retire_index[bit], cycle_);
    activity_[module] = {};
  });
  return (out_.written | out_.retire) != 0;
}

void Testbench::handshake(std::initializer_list<std::pair<bool*, const bool*>> signals,
                          Register address, uint32_t data) {
  const int64_t start = cycle_;
  auto& host = in_.host;
  for (std::vector waiting(signals); !waiting.empty();) {
    if (cycle_ - start > longest_register_access) {
      throw RtlError("did not answer a register access begun", start);
    }
    for (const auto& [ours, theirs] : waiting) *ours = *ours || !host_stalls_.next();
    const auto wanted = static_cast<std::uint16_t>(address);
    host.write_address = host.aw_valid ? wanted : host_stalls_.noise<std::uint16_t>();
    host.read_address = host.ar_valid ? wanted : host_stalls_.noise<std::uint16_t>();
    host.data = host.w_valid ? data : host_stalls_.noise<uint32_t>();
    step();
    std::erase_if(waiting, [](const auto& pair) {
      return *pair.second && std::exchange(*pair.first, false);
    });
  }
}

uint32_t Testbench::read(Register address) {
  handshake({{&in_.host.ar_valid, &out_.host.ar_ready}}, address);
  handshake({{&in_.host.r_ready, &out_.host.r_valid}});
  return out_.host.data;
}

void Testbench::write(Register address, uint32_t value) {
  handshake({{&in_.host.aw_valid, &out_.host.aw_ready}, {&in_.host.w_valid, &out_.host.w_ready}},
            address, value);
  if (address == Register::control) launch_cycle_ = cycle_;
  handshake({{&in_.host.b_ready, &out_.host.b_valid}});
}

int64_t Testbench::run(const Program& program, Bytes& memory, const Probes& probes,
                       const PortBases& bases) {
  const bool resets = std::exchange(needs_reset_, true);
  memory_.attach(memory, bytes_of(program.instructions), probes.on_memory_write);
  watchdog_.reset();
  if (resets) reset();
  probes_ = probes;
  instruction_count_ = instruction_count(program);
  retired_ = 0;
  activity_ = {};

  write(Register::count, static_cast<uint32_t>(program.instructions.size()));
  write(Register::stream, AxiMemory::stream_address);
  for (const MemoryType buffer : std::span(all_buffers).first(vta_buffer_count)) {
    write(base_register_of(buffer), static_cast<uint32_t>(bases[buffer]));
  }
  if (library_.has_irq) write(Register::irq_enable, 1);
  watchdog_.emplace(program, config_, has_observation_port(), cycle_);
  write(Register::control, start_bit);
  const auto [at_least, at_most] = wait_until_done();
  watchdog_.reset();
  memory_.attach({}, {}, {});

  // The register has 32 bits, and the testbench knows how often it has wrapped.
  const uint32_t counted = read(Register::cycles);
  const int64_t cycles =
      counted + (std::max<int64_t>(at_most + count_slack - counted, 0) >> 32 << 32);
  if (cycles < at_least - count_slack || cycles > at_most + count_slack) {
    throw RtlError(
        fmt::format("counted {} cycles in register 0x04, for a run of about {} that ended", counted,
                    at_most),
        launch_cycle_ + at_most);
  }
  const uint32_t fault = read(Register::fault);
  const uint32_t fault_index = read(Register::fault_index);
  needs_reset_ = false;
  if (fault != 0) throw Fault(reported_fault(program, fault, fault_index, cycle_));
  return cycles;
}

std::pair<int64_t, int64_t> Testbench::wait_until_done() {
  const auto is_done = [&] { return (read(Register::control) & done_bit) != 0; };
  int64_t still_running = launch_cycle_;
  for (bool done = false; !done;) {
    const int64_t asked = cycle_;
    if (library_.has_irq) step();
    done = library_.has_irq ? out_.irq : is_done();
    if (!done) still_running = asked;
  }
  const int64_t seen_done = cycle_;
  if (!memory_.idle()) throw RtlError("was done with bursts still in flight", cycle_);

  if (library_.has_irq) {
    if (!is_done()) throw RtlError("raised its interrupt before it was done", seen_done);
    write(Register::irq_pending, 1);
    step();
    if (out_.irq) throw RtlError("kept its interrupt up after it was cleared", cycle_);
  }
  return {still_running - launch_cycle_, seen_done - launch_cycle_};
}

}  // namespace vtakit::rtl
