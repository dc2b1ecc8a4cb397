#pragma once

#include <cstdint>
#include <map>

namespace vtakit::compiler {

/// Remembers the results of a costly function. A network repeats its layers, and a sweep its
/// networks. Each thread should have its own.
template <class Key, class Value>
class Memo {
 public:
  /// Once its entries' sizes add up to more than `capacity`, it starts afresh.
  explicit Memo(int64_t capacity) : capacity_(capacity) {}

  /// The reference is good until the next call.
  template <class Compute>
  const Value& get(Key key, int64_t size, Compute compute) {
    if (const auto known = values_.find(key); known != values_.end()) return known->second;
    if (used_ + size > capacity_) *this = Memo(capacity_);
    used_ += size;
    return values_.emplace(std::move(key), compute()).first->second;
  }

 private:
  int64_t capacity_;
  int64_t used_ = 0;
  std::map<Key, Value> values_;
};

}  // namespace vtakit::compiler
