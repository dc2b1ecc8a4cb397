#include "allocate/uop_allocator.hpp"

#include <algorithm>

namespace vtakit::compiler {

int64_t UopAllocator::longest_list(std::span<const Uop> uops) const {
  const int64_t most = std::min(std::ssize(uops), capacity_);
  if (stale_steps_ == 0) return most;
  for (int64_t i = 1; i < most; ++i) {
    for (int64_t back = 1; back <= std::min(i, stale_steps_); ++back) {
      if (uops[i].dst == uops[i - back].dst) return i;
    }
  }
  return most;
}

std::optional<int64_t> UopAllocator::place(std::span<const Uop> list) {
  if (const auto known = lists_.find(list); known != lists_.end()) return known->second;
  const int64_t first = std::ssize(batch_);
  if (first + std::ssize(list) > capacity_) return std::nullopt;
  batch_.insert(batch_.end(), list.begin(), list.end());
  lists_.emplace(std::vector(list.begin(), list.end()), first);
  return first;
}

void UopAllocator::start_afresh() {
  batch_.clear();
  lists_.clear();
}

}  // namespace vtakit::compiler
