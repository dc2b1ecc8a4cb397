#pragma once

#include <string_view>
#include <vector>

#include "check/happens_before.hpp"
#include "vtakit/isa/footprint.hpp"

namespace vtakit::checker {

/// The last line of a finding about two instructions that nothing orders.
inline constexpr std::string_view remedy_opening = "\n  to order them, ";

/// Finds races, reads of what was never written, and work that FINISH does not wait for.
///
/// Each space has one module that writes it, and a module runs in order. So it is enough to
/// remember, for each place, its last writer and each module's last reader.
class HazardFinder {
 public:
  HazardFinder(const Program& program, const ValidStream& stream,
               const HappensBefore& happens_before);

  /// Takes each instruction in the schedule's order, with its exact footprint.
  void follow(int64_t index, const std::vector<Access>& accesses);
  std::vector<Finding> findings();
  /// Whether an instruction has read what an earlier launch left in a buffer.
  bool reads_saved_buffers() const { return reads_saved_buffers_; }

 private:
  /// An entry of a buffer, or as much memory as one element of a STORE.
  struct Place {
    int32_t writer = no_instruction;
    /// For load, compute and store.
    std::array<int32_t, 3> readers{no_instruction, no_instruction, no_instruction};

    /// The last instruction of `module` that an access would conflict with.
    int32_t last_conflict(const Access& access, Module module) const;
  };
  struct UndefinedRead {
    int64_t index;
    std::vector<Access> ranges;
  };

  void for_each_place(const Access& access, auto&& visit);
  /// The parts of `accesses` whose places `match`, within the first space that has any.
  std::vector<Access> select(const std::vector<Access>& accesses, auto&& match);
  void find_race(int64_t index, const std::vector<Access>& accesses, Module other);
  void find_undefined_read(int64_t index, const std::vector<Access>& accesses);
  void add_early_finishes(std::vector<Finding>& findings) const;
  std::string describe(const std::vector<Access>& ranges, int64_t index) const;
  std::string quote(int64_t index) const;

  const Program& program_;
  const std::vector<Instruction>& stream_;
  const HappensBefore& happens_before_;
  /// In pages, which are made when first touched.
  PerSpace<std::vector<std::vector<Place>>> places_;
  /// A race counts as mended once it is reported, so that one missing token is one finding.
  PerModule<PerModule<int32_t>> assumed_ended_;
  PerModule<int64_t> last_with_work_;

  std::vector<Finding> races_;
  PerSpace<bool> has_race_{};
  std::vector<UndefinedRead> undefined_reads_;
  bool reads_saved_buffers_ = false;
  /// Once a loop has run uops that were never loaded, every footprint would be a guess.
  bool lost_track_ = false;
};

}  // namespace vtakit::checker
