#include "check/hazards.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "vtakit/isa/check.hpp"
#include "vtakit/isa/disassembly.hpp"

namespace vtakit::checker {
namespace {

constexpr int64_t page_places = 2048;

constexpr std::size_t slot_of(Module module) { return static_cast<std::size_t>(module) - 1; }

}  // namespace

int32_t HazardFinder::Place::last_conflict(const Access& access, Module module) const {
  if (access.writes) return readers[slot_of(module)];
  return writer_of(access.space) == module ? writer : no_instruction;
}

HazardFinder::HazardFinder(const Program& program, const ValidStream& stream,
                           const HappensBefore& happens_before)
    : program_(program), stream_(stream.instructions), happens_before_(happens_before) {
  for (auto& clock : assumed_ended_) clock.fill(no_instruction);
  last_with_work_.fill(no_instruction);
}

void HazardFinder::for_each_place(const Access& access, auto&& visit) {
  const int64_t size = access.space == Space::dram ? program_.config.lanes() : 1;
  const int64_t end = ceil_div(access.end, size);
  auto& pages = places_[access.space];
  if (end > std::ssize(pages) * page_places) pages.resize(ceil_div(end, page_places));
  for (int64_t number = access.begin / size; number < end; ++number) {
    std::vector<Place>& page = pages[number / page_places];
    if (page.empty()) page.resize(page_places);
    visit(page[number % page_places], number * size, (number + 1) * size);
  }
}

std::vector<Access> HazardFinder::select(const std::vector<Access>& accesses, auto&& match) {
  std::vector<Access> ranges;
  for (const Access& access : accesses) {
    if (!ranges.empty() && ranges.front().space != access.space) break;
    for_each_place(access, [&](const Place& place, int64_t begin, int64_t end) {
      if (!match(access, place, begin)) return;
      begin = std::max(begin, access.begin);
      if (ranges.empty() || ranges.back().end != begin) {
        ranges.push_back({access.space, begin, begin, access.writes});
      }
      ranges.back().end = std::min(end, access.end);
    });
  }
  return ranges;
}

void HazardFinder::follow(int64_t index, const std::vector<Access>& accesses) {
  if (accesses.empty() || lost_track_) return;
  find_undefined_read(index, accesses);
  if (lost_track_) return;
  const Module module = module_of(stream_[index].operation);
  for (const Module other : executing_modules) {
    if (other != module) find_race(index, accesses, other);
  }

  last_with_work_[module] = index;
  for (const Access& access : accesses) {
    for_each_place(access, [&](Place& place, int64_t /*begin*/, int64_t /*end*/) {
      (access.writes ? place.writer : place.readers[slot_of(module)]) = static_cast<int32_t>(index);
    });
  }
}

void HazardFinder::find_race(int64_t index, const std::vector<Access>& accesses, Module other) {
  int32_t& assumed = assumed_ended_[module_of(stream_[index].operation)][other];
  const int32_t ended = std::max(assumed, happens_before_.ended_before(index)[other]);
  if (last_with_work_[other] <= ended) return;
  int32_t conflict = ended;
  for (const Access& access : accesses) {
    for_each_place(access, [&](const Place& place, int64_t /*begin*/, int64_t /*end*/) {
      const int32_t last = place.last_conflict(access, other);
      has_race_[access.space] |= last > ended;
      conflict = std::max(conflict, last);
    });
  }
  if (conflict == ended) return;
  assumed = conflict;
  if (races_.size() == max_findings_of_a_kind) return;

  const std::vector<Access> shared =
      select(accesses, [&](const Access& access, const Place& place, int64_t /*begin*/) {
        return place.last_conflict(access, other) == conflict;
      });
  const int64_t first = std::min<int64_t>(conflict, index);
  const int64_t second = std::max<int64_t>(conflict, index);
  const bool second_writes = shared.front().writes == (second == index);
  races_.push_back(
      {FindingKind::race,
       {first, second},
       fmt::format("{}: instruction {} may {} {} before instruction {} has {} them{}{}{}{}",
                   name_of(FindingKind::race), second, second_writes ? "write" : "read",
                   describe(shared, first), first, second_writes ? "read" : "written", quote(first),
                   quote(second), remedy_opening, happens_before_.remedy(first, second))});
}

void HazardFinder::find_undefined_read(int64_t index, const std::vector<Access>& accesses) {
  if (undefined_reads_.size() == max_findings_of_a_kind) return;
  const std::vector<Access> undefined =
      select(accesses, [&](const Access& access, const Place& place, int64_t entry) {
        if (access.writes || access.space == Space::dram || place.writer != no_instruction) {
          return false;
        }
        const auto buffer = memory_type_of(access.space);
        const bool is_saved = program_.buffers && (*program_.buffers)[buffer].defined[entry];
        reads_saved_buffers_ |= is_saved;
        return !is_saved;
      });
  if (undefined.empty()) return;
  lost_track_ = undefined.front().space == Space::uop;
  undefined_reads_.push_back({index, undefined});
}

// Other cores report completion at the first FINISH.
void HazardFinder::add_early_finishes(std::vector<Finding>& findings) const {
  const auto is_finish = [](const Instruction& instruction) {
    return std::holds_alternative<Finish>(instruction.operation);
  };
  const int64_t finish = std::ranges::find_if(stream_, is_finish) - stream_.begin();
  for (const Module module : executing_modules) {
    const int64_t last = last_with_work_[module];
    if (last <= std::max(happens_before_.ended_before(finish)[module],
                         assumed_ended_[Module::compute][module])) {
      continue;
    }
    findings.push_back(
        {FindingKind::early_finish,
         {last, finish},
         fmt::format(
             "{}: instruction {} may report completion before instruction {} has run{}{}{}{}",
             name_of(FindingKind::early_finish), finish, last, quote(last), quote(finish),
             remedy_opening,
             module == Module::compute ? "move FINISH behind it"
                                       : happens_before_.remedy(last, finish))});
  }
}

std::vector<Finding> HazardFinder::findings() {
  std::vector<Finding> all = races_;
  for (const auto& [index, ranges] : undefined_reads_) {
    // A read that races with the first write is that race's doing.
    const std::vector<Access> undefined =
        select(ranges, [&](const Access& access, const Place& place, int64_t /*entry*/) {
          return !has_race_[access.space] || place.writer == no_instruction;
        });
    if (undefined.empty()) continue;
    const char* out_writers = program_.config.core().features.extended
                                  ? "no GEMM or ALU step, and no BYTE or TABLE result,"
                                  : "no GEMM or ALU step";
    all.push_back(
        finding_at(FindingKind::undefined_read, {index, stream_[index]},
                   fmt::format("reads {}, which {} has written", describe(undefined, index),
                               undefined.front().space == Space::out ? out_writers : "nothing")));
  }
  if (!lost_track_) add_early_finishes(all);
  return all;
}

std::string HazardFinder::describe(const std::vector<Access>& ranges, int64_t index) const {
  constexpr std::size_t most_shown = 4;
  const Space space = ranges.front().space;
  std::vector<std::string> parts;
  for (const Access& range : std::span(ranges).first(std::min(ranges.size(), most_shown))) {
    if (space == Space::dram) {
      parts.push_back(fmt::format("{} to {:#x}", describe_address(program_, range.begin, index),
                                  range.end - 1));
    } else {
      parts.push_back(range.end - range.begin == 1
                          ? fmt::to_string(range.begin)
                          : fmt::format("{}-{}", range.begin, range.end - 1));
    }
  }
  if (ranges.size() > most_shown) {
    parts.push_back(fmt::format("... ({} ranges in all)", ranges.size()));
  }
  return space == Space::dram
             ? fmt::format("the bytes {}", fmt::join(parts, ", "))
             : fmt::format("{} entries {}", name_of(memory_type_of(space)), fmt::join(parts, ", "));
}

std::string HazardFinder::quote(int64_t index) const {
  return fmt::format("\n  {} {}: {}", index, name_of(module_of(stream_[index].operation)),
                     disassemble(stream_[index]));
}

}  // namespace vtakit::checker
