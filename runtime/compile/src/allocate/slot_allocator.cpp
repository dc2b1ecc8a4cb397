#include "allocate/slot_allocator.hpp"

#include <algorithm>
#include <stdexcept>

namespace vtakit::compiler {

void SlotAllocator::divide(const PerRole<Slots>& slots) {
  for (Ring& ring : rings_) ring.slots.clear();
  // Every role's first slot, then every second one, and so on.
  PerBuffer<int64_t> used{};
  const int64_t most = std::ranges::max(slots, {}, &Slots::count).count;
  for (int64_t round = 0; round < most; ++round) {
    for (const Role role : all_roles) {
      if (round >= slots[role].count) continue;
      int64_t& end = used[buffer_of(role)];
      rings_[role].slots.push_back({static_cast<int32_t>(end)});
      end += slots[role].entries_each;
      if (end > config_.depth(buffer_of(role))) throw InternalError("a buffer is overbooked");
    }
  }

  // Loads begin past the entries used last, so that they need not wait for the end of the layer
  // before. Results begin in their highest slot, which that layer is the least likely to be
  // storing.
  for (const Role role : all_roles) {
    Ring& ring = rings_[role];
    if (ring.slots.empty()) continue;
    const auto clear = std::ranges::lower_bound(ring.slots, ring.used_end, {}, &Slot::entry);
    ring.next = is_read_only(role) ? (clear - ring.slots.begin()) % ring.slots.size()
                                   : ring.slots.size() - 1;
  }
}

void SlotAllocator::begin_task() {
  for (Ring& ring : rings_) ring.locals.clear();
}

void SlotAllocator::Ring::take_turn() {
  locals.push_back({next, ++slots.at(next).turns});
  next = (next + 1) % slots.size();
}

bool SlotAllocator::must_load(Local local, const ArrayPart& part) {
  if (!is_read_only(local.role)) return true;
  Ring& ring = rings_[local.role];
  const auto copy = std::ranges::find(ring.slots, part, &Slot::holds);
  const bool is_resident = copy != ring.slots.end();
  if (is_resident) {
    ring.locals.push_back({static_cast<std::size_t>(copy - ring.slots.begin()), copy->turns});
  } else {
    ring.take_turn();
  }
  Slot& slot = ring.slots[ring.locals.back().slot];
  slot.holds = part;
  ring.used_end = slot.entry + part.box.elements();
  return !is_resident;
}

int32_t SlotAllocator::entry_of(Local local) {
  Ring& ring = rings_[local.role];
  if (local.number == std::ssize(ring.locals)) ring.take_turn();
  const auto [slot, turn] = ring.locals.at(local.number);
  if (ring.slots[slot].turns != turn) throw InternalError("a local lost its slot while in use");
  return ring.slots[slot].entry;
}

std::vector<std::pair<Local, int32_t>> SlotAllocator::homes() const {
  std::size_t count = 0;
  for (const Ring& ring : rings_) count += ring.locals.size();
  std::vector<std::pair<Local, int32_t>> all;
  all.reserve(count);
  for (const Role role : all_roles) {
    for (int32_t number = 0; const Tenancy& tenancy : rings_[role].locals) {
      all.emplace_back(Local{role, number++}, rings_[role].slots[tenancy.slot].entry);
    }
  }
  return all;
}

}  // namespace vtakit::compiler
