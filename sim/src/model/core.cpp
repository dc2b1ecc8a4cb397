#include "model/core.hpp"

#include "model/execution_unit.hpp"
#include "model/fetch_unit.hpp"

namespace vtakit::model {

sc_core::sc_time clock_period(const Config& config) {
  const sc_core::sc_time period(1 / config.clock_mhz(), sc_core::SC_US);
  if (period == sc_core::SC_ZERO_TIME) {
    throw UnsupportedError("SystemC's time resolution is too coarse for CLOCK_MHZ");
  }
  return period;
}

struct Core::Parts {
  Parts(tlm::tlm_initiator_socket<>& socket, Executor& executor, RetirementObserver retirements,
        BeatObserver beats)
      : on_retire(std::move(retirements)),
        on_beats(std::move(beats)),
        run(executor.config()),
        port("port", socket),
        bus("bus", port, run.clock, executor.config(), on_beats),
        fetch("fetch", run, bus, executor.config()),
        load("load", Module::load, run, bus, executor, on_retire),
        compute("compute", Module::compute, run, bus, executor, on_retire),
        store("store", Module::store, run, bus, executor, on_retire) {}

  std::optional<Finding> diagnose() const {
    if (run.fault) return run.fault;
    std::vector<Stall> stalls;
    for (const Module module : {Module::load, Module::compute, Module::store, Module::fetch}) {
      if (const auto stall = units[module]->stall()) stalls.push_back(*stall);
    }
    if (!stalls.empty()) return deadlock_finding(stalls);
    if (!run.finished) return no_finish_finding(fetch.last_dispatched());
    return std::nullopt;
  }

  RetirementObserver on_retire;
  BeatObserver on_beats;
  RunState run;
  MemoryPort port;
  Bus bus;
  FetchUnit fetch;
  ExecutionUnit load;
  ExecutionUnit compute;
  ExecutionUnit store;
  PerModule<Unit*> units{{&fetch, &load, &compute, &store}};
};

Core::Core(const sc_core::sc_module_name& name, Executor& executor, RetirementObserver on_retire,
           BeatObserver on_beats)
    : sc_module(name),
      parts_(std::make_unique<Parts>(memory, executor, std::move(on_retire), std::move(on_beats))) {
  SC_METHOD(conclude);
  sensitive << parts_->run.quiescent;
  dont_initialize();
}

Core::~Core() = default;

void Core::launch(const Launch& launch) {
  RunState& run = parts_->run;
  run.clock.restart();
  run.launch = launch;
  run.steps = 0;
  run.dispatched_until = 0;
  run.finished = false;
  run.fault.reset();
  for (Unit* unit : parts_->units) unit->reset();
  parts_->bus.restart(launch.run_ahead);
  run.launched.notify(sc_core::SC_ZERO_TIME);
}

TokenCounts Core::tokens() const {
  TokenCounts tokens{};
  for (const TokenQueue queue : token_queues) tokens[queue] = parts_->run.tokens[queue].size();
  return tokens;
}

void Core::set_tokens(const TokenCounts& tokens) {
  for (const TokenQueue queue : token_queues) parts_->run.tokens[queue].reset(tokens[queue]);
}

void Core::conclude() {
  fault_ = parts_->diagnose();
  // The cycle that showed the core to be at rest is no part of the run.
  counters_.cycles = parts_->run.clock.now() - 1;
  counters_.steps = parts_->run.steps;
  for (const Module module : all_modules) {
    counters_.modules[module] = parts_->units[module]->final_cycles(counters_.cycles);
  }
  for (auto& queue : parts_->run.instructions) queue.reset(0);
  set_tokens(fault_ ? TokenCounts{} : tokens());
  done_.notify(sc_core::SC_ZERO_TIME);
}

}  // namespace vtakit::model
