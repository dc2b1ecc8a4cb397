#include "model/drain.hpp"

namespace vtakit::model {

Drain::Drain(const sc_core::sc_module_name& name, const Clock& clock, Executor& executor,
             const RetirementObserver& on_retire)
    : sc_module(name), clock_(clock), executor_(executor), on_retire_(on_retire) {
  SC_METHOD(retire_those_due);
  sensitive << due_;
  dont_initialize();
}

void Drain::add(const Reduce& reduce, const Retirement& retirement) {
  draining_.emplace_back(reduce, retirement);
  due_.notify(clock_.until(draining_.front().second.end_cycle));
}

void Drain::retire_those_due() {
  for (; !draining_.empty(); draining_.pop_front()) {
    const auto& [reduce, retirement] = draining_.front();
    if (retirement.end_cycle > clock_.now()) return due_.notify(clock_.until(retirement.end_cycle));
    if (reduce.steps() > 0) executor_.reduce(reduce);
    if (on_retire_) on_retire_(retirement);
  }
}

}  // namespace vtakit::model
