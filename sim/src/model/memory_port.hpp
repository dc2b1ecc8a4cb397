#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <systemc>
#include <tlm>
#include <vector>

#include "vtakit/base/support.hpp"

namespace vtakit::model {

/// The core's side of its socket: DMI where the target grants it, and the base protocol's
/// non-blocking transport.
class MemoryPort : public sc_core::sc_module,
                   private tlm::tlm_bw_transport_if<>,
                   private tlm::tlm_mm_interface {
 public:
  /// Called once, with the time from now until the memory responds.
  using Answer = std::function<void(const sc_core::sc_time& delay, bool ok)>;
  /// Memory that can be copied without a transaction.
  struct Direct {
    uint8_t* bytes;
    sc_core::sc_time latency;
  };

  MemoryPort(const sc_core::sc_module_name& name, tlm::tlm_initiator_socket<>& socket);

  std::optional<Direct> direct(tlm::tlm_command command, uint64_t address, uint64_t size);
  void send(tlm::tlm_command command, uint64_t address, std::span<uint8_t> data, Answer answer);

 private:
  SC_HAS_PROCESS(MemoryPort);

  struct Transaction : tlm::tlm_generic_payload {
    using tlm_generic_payload::tlm_generic_payload;
    Answer answer;
  };
  struct Region {
    tlm::tlm_dmi dmi;
    bool granted = false;
  };

  const Region& region_at(tlm::tlm_command command, uint64_t address);
  const Region& ask_for_region(tlm::tlm_command command, uint64_t address);
  void send_requests();
  void end_request(const sc_core::sc_time& delay);
  void complete(Transaction& transaction, const sc_core::sc_time& delay);

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override;
  void free(tlm::tlm_generic_payload* payload) override;

  tlm::tlm_initiator_socket<>& socket_;
  /// What the target has granted or denied so far, for reads and for writes.
  std::array<std::vector<Region>, 2> regions_;

  std::deque<Transaction> pool_;
  std::vector<Transaction*> spare_;
  std::deque<Transaction*> unsent_;
  /// The protocol allows one request at a time: this one, until END_REQ, which takes effect then.
  Transaction* requesting_ = nullptr;
  sc_core::sc_time next_request_time_;
  sc_core::sc_event may_send_;
};

// Inline, since every burst asks.

inline const MemoryPort::Region& MemoryPort::region_at(tlm::tlm_command command, uint64_t address) {
  for (const Region& known : regions_[command]) {
    if (known.dmi.get_start_address() <= address && address <= known.dmi.get_end_address()) {
      return known;
    }
  }
  return ask_for_region(command, address);
}

inline std::optional<MemoryPort::Direct> MemoryPort::direct(tlm::tlm_command command,
                                                            uint64_t address, uint64_t size) {
  const auto& [dmi, granted] = region_at(command, address);
  const bool reads = command == tlm::TLM_READ_COMMAND;
  if (!granted || !(reads ? dmi.is_read_allowed() : dmi.is_write_allowed()) ||
      address + size - 1 > dmi.get_end_address()) {
    return std::nullopt;
  }
  return Direct{dmi.get_dmi_ptr() + (address - dmi.get_start_address()),
                reads ? dmi.get_read_latency() : dmi.get_write_latency()};
}

}  // namespace vtakit::model
