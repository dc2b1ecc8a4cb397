#pragma once

#include <algorithm>
#include <functional>
#include <systemc>
#include <utility>
#include <vector>

#include "vtakit/base/support.hpp"

namespace vtakit::model {

/// A bounded queue from one module to another. An element holds its place from its push, but is
/// there to take only from the cycle that it names, so a producer may work ahead of simulated time.
///
/// It gives the same answers in whichever order the modules run within a cycle. So it needs none of
/// the delta cycles of a `tlm_fifo`, which would cost more than the rest of an instruction.
template <class T, std::size_t Depth>
class Queue {
 public:
  struct Element {
    T value{};
    int64_t since = 0;
  };

  int64_t size() const { return static_cast<int64_t>(pushed_ - popped_); }
  bool empty() const { return size() == 0; }
  int64_t room() const { return static_cast<int64_t>(Depth) - size(); }
  /// A place does not count until the cycle after it was freed.
  bool shows_room(int64_t cycle) const { return room() > (last_pop_ >= cycle ? 1 : 0); }
  const Element& front() const { return ring_[popped_ % Depth]; }

  void push(const T& value, int64_t since) {
    if (empty()) filled_.notify();
    ring_[pushed_++ % Depth] = {value, since};
  }
  /// At most once in a cycle.
  void pop(int64_t now) {
    const bool was_full = room() == 0;
    ++popped_;
    last_pop_ = now;
    if (!was_full) return;
    resume_producer_ ? std::exchange(resume_producer_, nullptr)() : freed_.notify();
  }
  /// For a producer that finds it full, and would rather not wait for `freed`.
  void after_next_pop(std::function<void()> resume) { resume_producer_ = std::move(resume); }
  /// Between runs: leaves so many blank elements, which are there from the start.
  void reset(int64_t count) {
    std::fill_n(ring_.begin(), count, Element{});
    popped_ = 0;
    pushed_ = count;
    last_pop_ = -1;
    resume_producer_ = nullptr;
  }

  /// Notified when it ceases to be empty, and to be full.
  const sc_core::sc_event& filled() const { return filled_; }
  const sc_core::sc_event& freed() const { return freed_; }

 private:
  std::vector<Element> ring_ = std::vector<Element>(Depth);
  std::size_t pushed_ = 0;
  std::size_t popped_ = 0;
  int64_t last_pop_ = -1;
  std::function<void()> resume_producer_;
  sc_core::sc_event filled_;
  sc_core::sc_event freed_;
};

}  // namespace vtakit::model
