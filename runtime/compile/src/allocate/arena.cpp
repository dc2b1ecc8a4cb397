#include "allocate/arena.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace vtakit::compiler {
namespace {

/// The gaps below the highest address ever used.
class Gaps {
 public:
  /// From the smallest gap that is large enough, or else from the top, which `top` follows.
  int64_t take(int64_t size, int64_t& top) {
    if (const auto fit = by_size_.lower_bound({size, 0}); fit != by_size_.end()) {
      const auto [length, offset] = *fit;
      remove(offset);
      if (length > size) add(offset + size, length - size);
      return offset;
    }
    const int64_t offset = extend_down(top);
    top = offset + size;
    return offset;
  }

  void give_back(int64_t offset, int64_t size) {
    const int64_t end =
        offset + size + (by_offset_.contains(offset + size) ? remove(offset + size) : 0);
    const int64_t begin = extend_down(offset);
    add(begin, end - begin);
  }

 private:
  /// Removes the gap that ends at `end`, if there is one, and returns where it began.
  int64_t extend_down(int64_t end) {
    auto below = by_offset_.lower_bound(end);
    if (below == by_offset_.begin()) return end;
    const auto [offset, length] = *--below;
    return offset + length == end ? end - remove(offset) : end;
  }

  void add(int64_t offset, int64_t length) {
    by_offset_.emplace(offset, length);
    by_size_.emplace(length, offset);
  }

  int64_t remove(int64_t offset) {
    const int64_t length = by_offset_.extract(offset).mapped();
    by_size_.erase({length, offset});
    return length;
  }

  std::map<int64_t, int64_t> by_offset_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
};

}  // namespace

Arena::Arena(std::span<const LiveRange> ranges) : offsets(ranges.size()) {
  struct Event {
    int64_t time;
    bool ends;
    std::size_t range;

    auto operator<=>(const Event&) const = default;
  };
  std::vector<Event> events;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (ranges[i].size == 0) continue;
    events.insert(events.end(), {{ranges[i].first, false, i}, {ranges[i].last, true, i}});
  }
  std::ranges::sort(events);

  Gaps gaps;
  for (const auto& [time, ends, range] : events) {
    if (ends) {
      gaps.give_back(offsets[range], ranges[range].size);
    } else {
      offsets[range] = gaps.take(ranges[range].size, size);
    }
  }
}

}  // namespace vtakit::compiler
