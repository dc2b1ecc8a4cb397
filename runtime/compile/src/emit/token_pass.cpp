#include "emit/token_pass.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace vtakit::compiler {

void TokenPass::reserve(int64_t count) {
  slots_.reserve(count);
  placed_.reserve(count);
}

void TokenPass::append(const Operation& operation, std::span<const Access> accesses) {
  const Module module = module_of(operation);
  Progress needed{};
  for (const Module other : executing_modules) {
    if (other != module) needed[other] = last_conflict(module, other, accesses);
  }

  const Module far_end = module == Module::load ? Module::store : Module::load;
  if (module != Module::compute && needed[far_end] > 0) {
    needed[Module::compute] = std::max(needed[Module::compute], relay(far_end, needed[far_end]));
  }
  place({operation}, needed);
  for (const Access& access : accesses) history_[module].push_back({size(), access});
}

std::vector<InstructionWord> TokenPass::finish() && {
  Progress everything{};
  for (const Module module : executing_modules) everything[module] = known_[module][module];
  place(no_op(Module::compute), everything);
  place({Finish{}}, {});
  return std::move(slots_);
}

/// The position of the first instruction of compute whose end proves that `source` has run as far
/// as `position`. If there is none, it adds one.
int64_t TokenPass::relay(Module source, int64_t position) {
  const auto is_too_early = [&](int64_t at) { return placed_[at - 1].progress[source] < position; };
  const std::deque<int64_t>& candidates = compute_pops_[source];
  if (const auto found = std::ranges::partition_point(candidates, is_too_early);
      found != candidates.end()) {
    return *found;
  }
  // A new one waits for all of compute. Waiting for all of the source too spares further ones.
  Progress relayed{};
  relayed[source] = known_[source][source];
  place(no_op(Module::compute), relayed);
  return size();
}

/// Zero if `waiter` already knows that every conflicting instruction of `other` has run.
int64_t TokenPass::last_conflict(Module waiter, Module other,
                                 std::span<const Access> accesses) const {
  for (const PastAccess& past : std::views::reverse(history_[other])) {
    if (past.position <= known_[waiter][other]) break;
    const auto conflicts = [&](const Access& access) { return access.conflicts_with(past.access); };
    if (std::ranges::any_of(accesses, conflicts)) return past.position;
  }
  return 0;
}

// A module waits only for instructions later than those it waited for before, so the pushes of a
// queue are in the order of their pops.
void TokenPass::place(Instruction instruction, const Progress& needed) {
  const Module module = module_of(instruction.operation);
  Progress& known = known_[module];
  for (const TokenQueue queue : token_queues) {
    const int64_t position = needed[producer(queue)];
    if (consumer(queue) != module || position <= known[producer(queue)]) continue;
    const Placed& pusher = placed_[position - 1];
    TokenFlags push;
    push.*token_links[queue].push = true;
    add_flags(slots_[pusher.first_slot], push, config_);
    set_pop(instruction, queue);
    if (module == Module::compute) {
      std::deque<int64_t>& pops = compute_pops_[producer(queue)];
      pops.push_back(size() + 1);
      if (pops.size() > max_relays) pops.pop_front();
    }
    for (const Module other : executing_modules) {
      known[other] = std::max(known[other], pusher.progress[other]);
    }
  }
  known[module] = size() + 1;
  placed_.push_back({std::ssize(slots_), known});
  append_encoded(slots_, instruction, config_);
}

}  // namespace vtakit::compiler
