#pragma once

// The model as a component of your own SystemC platform. Link vtakit::tlm for this header.

#include <memory>
#include <optional>
#include <systemc>
#include <tlm>

#include "vtakit/isa/config.hpp"
#include "vtakit/isa/fault.hpp"
#include "vtakit/isa/registers.hpp"
#include "vtakit/sim/statistics.hpp"

namespace vtakit {

/// All of an Accelerator but its sockets.
class AcceleratorBase : public sc_core::sc_module {
 public:
  ~AcceleratorBase() override;

  const Config& config() const;
  sc_core::sc_time clock_period() const;

  /// These tell more of the last run than the registers do.
  int64_t cycles() const;
  const PerModule<ModuleCycles>& module_cycles() const;
  const std::optional<Finding>& fault() const;

  /// Those that wait in the queues. They outlive a run, unless it has a fault.
  TokenCounts tokens() const;
  /// Clears the tokens and the registers, and keeps the buffers. Throws InputError during a run.
  void reset();

  /// High from the end of a run until it is cleared, if `Register::irq_enable` is set.
  sc_core::sc_out<bool> interrupt{"interrupt"};

 protected:
  AcceleratorBase(const sc_core::sc_module_name& name, const Config& config);

  tlm::tlm_fw_transport_if<>& register_file();
  void bind_memory(sc_core::sc_port_b<tlm::tlm_fw_transport_if<>>& forward,
                   sc_core::sc_export<tlm::tlm_bw_transport_if<>>& backward);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// The widths only let the sockets bind to yours. The config's bus width sets the timing.
template <unsigned MemoryWidth = 32, unsigned RegisterWidth = 32>
class Accelerator : public AcceleratorBase {
 public:
  explicit Accelerator(const sc_core::sc_module_name& name, const Config& config = {})
      : AcceleratorBase(name, config) {
    registers.bind(register_file());
    bind_memory(memory.get_base_port(), memory.get_base_export());
  }

  /// Takes reads and writes of four bytes. It looks at the low 16 bits of an address.
  tlm::tlm_target_socket<RegisterWidth> registers{"registers"};
  /// For any base-protocol target. One that grants DMI is faster to simulate.
  tlm::tlm_initiator_socket<MemoryWidth> memory{"memory"};
};

}  // namespace vtakit
