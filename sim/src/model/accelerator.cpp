#include "vtakit/sim/accelerator.hpp"

#include "model/register_file.hpp"

namespace vtakit {

struct AcceleratorBase::Parts {
  Parts(const Config& config, sc_core::sc_out<bool>& interrupt)
      : executor(make_executor(config, default_kernel_set())),
        core("core", *executor),
        registers("register_file", core, config, interrupt) {}

  std::unique_ptr<Executor> executor;
  model::Core core;
  model::RegisterFile registers;
};

AcceleratorBase::AcceleratorBase(const sc_core::sc_module_name& name, const Config& config)
    : sc_module(name), parts_(std::make_unique<Parts>(config, interrupt)) {}

AcceleratorBase::~AcceleratorBase() = default;

const Config& AcceleratorBase::config() const { return parts_->executor->config(); }
sc_core::sc_time AcceleratorBase::clock_period() const { return model::clock_period(config()); }
int64_t AcceleratorBase::cycles() const { return parts_->registers.counters().cycles; }
const PerModule<ModuleCycles>& AcceleratorBase::module_cycles() const {
  return parts_->registers.counters().modules;
}
const std::optional<Finding>& AcceleratorBase::fault() const { return parts_->registers.fault(); }
TokenCounts AcceleratorBase::tokens() const { return parts_->core.tokens(); }
void AcceleratorBase::reset() { parts_->registers.reset(); }

tlm::tlm_fw_transport_if<>& AcceleratorBase::register_file() { return parts_->registers; }

void AcceleratorBase::bind_memory(sc_core::sc_port_b<tlm::tlm_fw_transport_if<>>& forward,
                                  sc_core::sc_export<tlm::tlm_bw_transport_if<>>& backward) {
  parts_->core.memory.get_base_port().bind(forward);
  backward.bind(parts_->core.memory.get_base_export());
}

}  // namespace vtakit
