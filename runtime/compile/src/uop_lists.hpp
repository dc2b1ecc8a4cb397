#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "vtakit/isa/uop.hpp"

namespace vtakit::compiler {

struct UopListHash {
  static_assert(std::has_unique_object_representations_v<Uop>);
  using is_transparent = void;
  std::size_t operator()(std::span<const Uop> list) const {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(list.data()), list.size_bytes()});
  }
};

struct SameUopList {
  using is_transparent = void;
  bool operator()(std::span<const Uop> a, std::span<const Uop> b) const {
    return std::ranges::equal(a, b);
  }
};

/// A span finds its entry without being copied.
template <class T>
using PerUopList = std::unordered_map<std::vector<Uop>, T, UopListHash, SameUopList>;

}  // namespace vtakit::compiler
