#pragma once

#include <span>
#include <systemc>
#include <tlm>

#include "vtakit/isa/machine.hpp"

namespace vtakit::model {

/// Memory from address 0 that answers every request after one latency, however many are pending.
/// Waiting for its bandwidth is left to the bus, which sees transfers by DMI too.
class Dram : public sc_core::sc_module, private tlm::tlm_fw_transport_if<> {
 public:
  Dram(const sc_core::sc_module_name& name, std::span<uint8_t> bytes,
       const sc_core::sc_time& latency);

  /// Replaces its bytes, and maps `stream` behind them for reading.
  void attach(std::span<uint8_t> bytes, std::span<const uint8_t> stream);
  uint64_t stream_address() const { return round_up(std::ssize(bytes_), burst_boundary_bytes); }

  tlm::tlm_target_socket<> socket{"socket"};

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;
  unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;

  tlm::tlm_response_status access(tlm::tlm_generic_payload& payload);

  std::span<uint8_t> bytes_;
  std::span<const uint8_t> stream_;
  sc_core::sc_time latency_;
};

}  // namespace vtakit::model
