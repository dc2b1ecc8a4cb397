#pragma once

#include "vtakit/base/support.hpp"

namespace vtakit::compiler {

/// Elements of memory in three nested runs, the innermost of them dense. In a buffer they lie one
/// after another.
struct MemoryBox {
  struct Axis {
    int64_t count = 1;
    int64_t stride = 0;

    /// Takes in the next axis out, if that only continues this one.
    bool absorb(const Axis& around) {
      if (count == 1) stride = around.stride;
      if (around.count > 1 && around.stride != count * stride) return false;
      count *= around.count;
      return true;
    }
    bool operator==(const Axis&) const = default;
  };

  int64_t first_element = 0;
  Axis outer;
  Axis middle;
  int64_t run_length = 1;

  /// The same elements in as few and as long runs as can be.
  MemoryBox joined() const {
    MemoryBox box = *this;
    if (box.middle.absorb(box.outer)) box.outer = {};
    if (box.middle.count == 1 || box.middle.stride == box.run_length) {
      box = {first_element, {}, box.outer, box.run_length * box.middle.count};
    }
    return box;
  }
  /// The same bytes, counted in elements `factor` times as large.
  MemoryBox coarsened(int64_t factor) const {
    if (factor == 1) return *this;
    const MemoryBox box = joined();
    return {box.first_element / factor,
            {box.outer.count, box.outer.stride / factor},
            {box.middle.count, box.middle.stride / factor},
            box.run_length / factor};
  }
  int64_t elements() const { return outer.count * middle.count * run_length; }
  bool operator==(const MemoryBox&) const = default;
};

/// An index into `TiledLaunch::arrays`.
enum class ArrayId : int32_t {};

struct ArrayPart {
  ArrayId array{};
  /// Counted from the array's first element.
  MemoryBox box;

  bool operator==(const ArrayPart&) const = default;
};

}  // namespace vtakit::compiler
