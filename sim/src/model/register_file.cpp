#include "model/register_file.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

namespace vtakit::model {
namespace {

constexpr unsigned register_bytes = 4;

Register register_at(const tlm::tlm_generic_payload& payload) {
  return static_cast<Register>(payload.get_address() & 0xffff);
}

std::optional<MemoryType> port_based_at(Register address) {
  const auto* buffer = std::ranges::find(all_buffers, address, base_register_of);
  return buffer != all_buffers.end() ? std::optional(*buffer) : std::nullopt;
}

tlm::tlm_response_status response_to(const tlm::tlm_generic_payload& payload) {
  if (payload.get_data_length() != register_bytes ||
      payload.get_streaming_width() < register_bytes) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  const uint8_t* enables = payload.get_byte_enable_ptr();
  if (enables != nullptr && std::ranges::count(std::span(enables, payload.get_byte_enable_length()),
                                               TLM_BYTE_DISABLED) > 0) {
    return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  }
  return tlm::TLM_OK_RESPONSE;
}

}  // namespace

RegisterFile::RegisterFile(const sc_core::sc_module_name& name, Core& core, const Config& config,
                           sc_core::sc_out<bool>& interrupt)
    : sc_module(name),
      core_(core),
      interrupt_(interrupt),
      period_(clock_period(config)),
      bus_bytes_(config.bus_bytes()) {
  SC_METHOD(start);
  sensitive << started_;
  dont_initialize();
  SC_METHOD(conclude);
  sensitive << core.done();
  dont_initialize();
  SC_METHOD(drive_interrupt);
  sensitive << irq_changed_;
}

uint32_t RegisterFile::read(Register address) const {
  switch (address) {
    case Register::control:
      return (running_ ? start_bit : 0) | (done_ ? done_bit : 0) |
             (done_ && fault_ ? fault_bit : 0);
    case Register::cycles: return static_cast<uint32_t>(counters_.cycles);
    case Register::count: return static_cast<uint32_t>(launch_.instruction_count);
    case Register::stream: return static_cast<uint32_t>(launch_.stream_address);
    case Register::uop_base:
    case Register::inp_base:
    case Register::wgt_base:
    case Register::acc_base:
    case Register::out_base:
      return static_cast<uint32_t>(launch_.port_bases[*port_based_at(address)]);
    case Register::steps: return static_cast<uint32_t>(counters_.steps);
    case Register::fault: return fault_ ? static_cast<uint32_t>(fault_->kind) + 1 : 0;
    case Register::fault_index:
      return fault_ && !fault_->instructions.empty()
                 ? static_cast<uint32_t>(fault_->instructions[0])
                 : 0;
    case Register::irq_enable: return irq_enabled_ ? 1 : 0;
    case Register::irq_pending: return irq_pending_ ? 1 : 0;
  }
  return 0;
}

void RegisterFile::write(Register address, uint32_t value, const sc_core::sc_time& delay) {
  const bool bit = (value & 1) != 0;
  irq_changed_.notify(delay);
  if (address == Register::irq_enable) irq_enabled_ = bit;
  if (address == Register::irq_pending && bit) irq_pending_ = false;
  // A run cannot be changed under way.
  if (running_) return;
  if (const auto port = port_based_at(address)) launch_.port_bases[*port] = value;
  if (address == Register::count) launch_.instruction_count = value;
  if (address == Register::stream) launch_.stream_address = value;
  if (address != Register::control) return;
  running_ = bit;
  done_ = irq_pending_ = false;
  if (running_) started_.notify(delay);
}

void RegisterFile::reset() {
  if (running_) throw InputError("an accelerator cannot be reset while it runs");
  core_.set_tokens({});
  launch_ = {};
  counters_ = {};
  fault_.reset();
  done_ = irq_enabled_ = irq_pending_ = false;
  irq_changed_.notify(sc_core::SC_ZERO_TIME);
}

void RegisterFile::start() {
  fault_.reset();
  const auto is_misaligned = [&](uint64_t address) { return address % bus_bytes_ != 0; };
  if (!is_misaligned(launch_.stream_address) &&
      std::ranges::none_of(launch_.port_bases, is_misaligned)) {
    return core_.launch(launch_);
  }
  // The model could run it, but the RTL could not.
  counters_ = {};
  core_.set_tokens({});
  fault_ = Finding{FindingKind::dram_range,
                   {0},
                   fmt::format("{}: the stream's address and the bases must be multiples of {}",
                               name_of(FindingKind::dram_range), bus_bytes_)};
  end_run();
}

void RegisterFile::conclude() {
  counters_ = core_.counters();
  fault_ = core_.fault();
  end_run();
}

void RegisterFile::end_run() {
  running_ = false;
  done_ = irq_pending_ = true;
  irq_changed_.notify(sc_core::SC_ZERO_TIME);
}

void RegisterFile::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  payload.set_response_status(response_to(payload));
  delay += period_;
  if (!payload.is_response_ok()) return;
  if (payload.is_write()) {
    uint32_t value = 0;
    std::memcpy(&value, payload.get_data_ptr(), register_bytes);
    write(register_at(payload), value, delay);
  } else {
    transport_dbg(payload);
  }
}

tlm::tlm_sync_enum RegisterFile::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                                 tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase == tlm::BEGIN_REQ) b_transport(payload, delay);
  return tlm::TLM_COMPLETED;
}

bool RegisterFile::get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& dmi) {
  dmi.init();
  dmi.allow_read_write();
  return false;
}

unsigned RegisterFile::transport_dbg(tlm::tlm_generic_payload& payload) {
  if (!payload.is_read() || payload.get_data_length() < register_bytes) return 0;
  const uint32_t value = read(register_at(payload));
  std::memcpy(payload.get_data_ptr(), &value, register_bytes);
  return register_bytes;
}

}  // namespace vtakit::model
