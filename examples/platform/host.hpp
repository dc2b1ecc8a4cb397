#pragma once

#include <functional>

#include <tlm_utils/simple_initiator_socket.h>

#include "bus.hpp"
#include "vtakit/base/support.hpp"
#include "vtakit/isa/registers.hpp"
#include "vtakit/sim/backend.hpp"

/// A processor, of which only the software is modelled. As a Backend, it takes any program that the
/// runtime lowers, and runs a copy on each of the first `accelerators_in_use` at the same time.
class Host : public sc_core::sc_module, public vtakit::Backend {
 public:
  SC_HAS_PROCESS(Host);
  Host(const sc_core::sc_module_name& name, const vtakit::Config& config, std::size_t accelerators,
       std::function<void(Host&)> software)
      : sc_module(name),
        Backend(config),
        interrupts("interrupts", accelerators),
        software_(std::move(software)) {
    SC_THREAD(boot);
  }

  bool counts_cycles() const override { return true; }
  vtakit::Visibility visibility() const override { return vtakit::Visibility::result; }

  tlm_utils::simple_initiator_socket<Host> socket{"socket"};
  sc_core::sc_vector<sc_core::sc_in<bool>> interrupts;
  std::size_t accelerators_in_use = 1;

  /// Of memory, for each accelerator.
  static constexpr uint32_t share = 1 << 22;

 private:
  using Register = vtakit::Register;

  void boot() { software_(*this); }

  vtakit::RunResult execute(const vtakit::Program& program, const vtakit::ValidStream& /*stream*/,
                            vtakit::Tracer& /*tracer*/) override {
    for (uint32_t unit = 0; unit < accelerators_in_use; ++unit) load(unit, program);
    for (uint32_t unit = 0; unit < accelerators_in_use; ++unit) {
      write(unit, Register::control, vtakit::start_bit);
    }

    vtakit::RunResult result;
    for (uint32_t unit = 0; unit < accelerators_in_use; ++unit) {
      if (!interrupts[unit].read()) wait(interrupts[unit].posedge_event());
      write(unit, Register::irq_pending, 1);
      if (read(unit, Register::fault) != 0) throw std::runtime_error("an accelerator has a fault");
      result.statistics.cycles =
          std::max<int64_t>(result.statistics.cycles.value_or(0), read(unit, Register::cycles));
    }
    for (uint32_t unit = 0; unit < accelerators_in_use; ++unit) {
      vtakit::Bytes memory(program.memory.size());
      transport(tlm::TLM_READ_COMMAND, uint64_t{unit} * share, memory.data(), memory.size());
      if (unit > 0 && memory != result.memory) {
        throw std::runtime_error("the accelerators disagree");
      }
      result.memory = std::move(memory);
    }
    return result;
  }

  void load(uint32_t unit, vtakit::Program program) {
    const uint32_t base = unit * share;
    const auto stream =
        static_cast<uint32_t>(base + vtakit::round_up(std::ssize(program.memory), 4096));
    transport(tlm::TLM_WRITE_COMMAND, base, program.memory.data(), program.memory.size());
    transport(tlm::TLM_WRITE_COMMAND, stream, program.instructions.data(),
              vtakit::bytes_of(program.instructions).size());
    for (const Register port : {Register::uop_base, Register::inp_base, Register::wgt_base,
                                Register::acc_base, Register::out_base}) {
      write(unit, port, base);
    }
    write(unit, Register::stream, stream);
    write(unit, Register::count, static_cast<uint32_t>(program.instructions.size()));
    write(unit, Register::irq_enable, 1);
  }

  /// The memory is the bus's first target, and the accelerators follow.
  static uint64_t address_of(uint32_t unit, Register which) {
    return (unit + 1) * Bus::window + static_cast<uint64_t>(which);
  }

  void write(uint32_t unit, Register which, uint32_t value) {
    transport(tlm::TLM_WRITE_COMMAND, address_of(unit, which), &value, sizeof value);
  }

  uint32_t read(uint32_t unit, Register which) {
    uint32_t value = 0;
    transport(tlm::TLM_READ_COMMAND, address_of(unit, which), &value, sizeof value);
    return value;
  }

  void transport(tlm::tlm_command command, uint64_t address, void* data, std::size_t size) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(static_cast<unsigned char*>(data));
    payload.set_data_length(static_cast<unsigned>(size));
    payload.set_streaming_width(static_cast<unsigned>(size));
    sc_core::sc_time delay;
    socket->b_transport(payload, delay);
    if (payload.is_response_error()) throw std::runtime_error(payload.get_response_string());
    wait(delay);
  }

  std::function<void(Host&)> software_;
};
