#pragma once

#include "model/core.hpp"
#include "vtakit/isa/registers.hpp"

namespace vtakit::model {

/// The host's side of a core, which behaves as hw/rtl/vta_registers.sv does.
class RegisterFile : public sc_core::sc_module, public tlm::tlm_fw_transport_if<> {
 public:
  RegisterFile(const sc_core::sc_module_name& name, Core& core, const Config& config,
               sc_core::sc_out<bool>& interrupt);

  /// Of the last run that ended.
  const RunCounters& counters() const { return counters_; }
  const std::optional<Finding>& fault() const { return fault_; }

  /// As the RTL's reset, but only between runs.
  void reset();

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;
  /// Only reads, since writes have side effects.
  unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;

 private:
  SC_HAS_PROCESS(RegisterFile);

  uint32_t read(Register address) const;
  /// `delay` is how far the writer is ahead of simulated time.
  void write(Register address, uint32_t value, const sc_core::sc_time& delay);
  void start();
  void conclude();
  void end_run();
  void drive_interrupt() { interrupt_.write(irq_enabled_ && irq_pending_); }

  Core& core_;
  sc_core::sc_out<bool>& interrupt_;
  sc_core::sc_time period_;
  int64_t bus_bytes_;

  Launch launch_;
  RunCounters counters_;
  std::optional<Finding> fault_;
  bool running_ = false;
  bool done_ = false;
  bool irq_enabled_ = false;
  bool irq_pending_ = false;
  sc_core::sc_event started_;
  sc_core::sc_event irq_changed_;
};

}  // namespace vtakit::model
