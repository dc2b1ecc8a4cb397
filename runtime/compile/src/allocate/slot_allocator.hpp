#pragma once

// Gives each local its entries in INP, WGT or ACC.
//
// A role's locals take its slots in turn. A read-only local needs neither a turn nor a load if a
// slot still holds the same part of the same array. With two slots for weights, tasks that load
// A, B, A, C, A use slots 0, 1, 0, 0, 1, and the second A is not loaded.
//
// No such copy can be stale: each element of an array is stored once, before any task loads it, and
// a slot is known by its array, not by an address that a later array may take.

#include "tile/task.hpp"
#include "vtakit/isa/config.hpp"

namespace vtakit::compiler {

class SlotAllocator {
 public:
  explicit SlotAllocator(const Config& config) : config_(config) {}

  /// Lays the buffers out for a group of tasks. What they held is forgotten.
  void divide(const PerRole<Slots>& slots);
  void begin_task();
  /// Finds a slot for a step that loads `part`. Returns false if that holds it already.
  bool must_load(Local local, const ArrayPart& part);
  /// The local's first entry. One that is new to the task gets the next slot.
  int32_t entry_of(Local local);
  /// Those of the current task, each with its first entry.
  std::vector<std::pair<Local, int32_t>> homes() const;

 private:
  struct Slot {
    int32_t entry = 0;
    std::optional<ArrayPart> holds;
    /// How many locals have had their turn here.
    int64_t turns = 0;
  };
  struct Tenancy {
    std::size_t slot;
    int64_t turn;
  };
  struct Ring {
    void take_turn();

    std::vector<Slot> slots;
    std::size_t next = 0;
    /// Where the latest read-only local ends.
    int64_t used_end = 0;
    /// For each local of the current task.
    std::vector<Tenancy> locals;
  };

  const Config& config_;
  PerRole<Ring> rings_;
};

}  // namespace vtakit::compiler
