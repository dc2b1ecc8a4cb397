#pragma once

#include <array>
#include <iosfwd>
#include <set>
#include <string_view>

#include "vtakit/base/support.hpp"

namespace vtakit {

/// What the compiler has between its passes.
enum class Stage : uint8_t { model, graph, placement, tasks, buffers, program };
inline constexpr EnumArray<Stage, std::string_view, 6> stage_names{
    {"model", "graph", "placement", "tasks", "buffers", "program"}};

/// The stages to print while compiling. The last three come once for each launch.
struct Printout {
  std::ostream* out = nullptr;
  std::set<Stage> stages;
};

}  // namespace vtakit
