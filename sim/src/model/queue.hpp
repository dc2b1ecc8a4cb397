#pragma once

#include <algorithm>
#include <systemc>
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
  /// A place that was freed in this very cycle does not count yet.
  bool shows_room(int64_t now) const { return room() > (last_pop_ == now ? 1 : 0); }
  const Element& front() const { return ring_[popped_ % Depth]; }

  void push(const T& value, int64_t since) {
    if (empty()) filled_.notify();
    ring_[pushed_++ % Depth] = {value, since};
  }
  /// At most once in a cycle.
  void pop(int64_t now) {
    if (room() == 0) freed_.notify();
    ++popped_;
    last_pop_ = now;
  }
  /// Between runs: leaves so many blank elements, which are there from the start.
  void reset(int64_t count) {
    std::fill_n(ring_.begin(), count, Element{});
    popped_ = 0;
    pushed_ = count;
    last_pop_ = -1;
  }

  /// Notified when it ceases to be empty, and to be full.
  const sc_core::sc_event& filled() const { return filled_; }
  const sc_core::sc_event& freed() const { return freed_; }

 private:
  std::vector<Element> ring_ = std::vector<Element>(Depth);
  std::size_t pushed_ = 0;
  std::size_t popped_ = 0;
  int64_t last_pop_ = -1;
  sc_core::sc_event filled_;
  sc_core::sc_event freed_;
};

}  // namespace vtakit::model
