#pragma once

// A launch as a list of tile tasks, before anything has an address.
//
// A *task* computes one tile of one layer's output. Its *steps* load parts of *arrays* (the tensors
// and constants in device memory) into *locals* (values in the buffers), compute on locals, and
// store one. A small convolution:
//
//   sums = 0
//   weights0 = load conv.weights[0], 18 elements
//   inputs0 = load image[0], 64 elements
//   sums += inputs0 * weights0
//   sums = sums SHR 8
//   store sums to conv[0], 72 elements
//
// Every task loads all that it reads. It is for allocation to see that a local is there already.

#include <optional>
#include <ranges>
#include <string>
#include <variant>
#include <vector>

#include "tile/tensor_layout.hpp"
#include "vtakit/isa/instruction.hpp"
#include "vtakit/runtime/layer_info.hpp"

namespace vtakit::compiler {

/// A tensor, or some of one layer's constants.
struct Array {
  std::string name;
  /// The unit of `elements`, and of all addresses in it.
  MemoryType type = MemoryType::inp;
  int64_t elements = 0;
  /// Empty for a tensor.
  Bytes constants;
  /// In elements. It is over 1 for a tensor that is loaded as weights or as scales.
  int64_t alignment = 1;
};

/// A layer's or a tensor's name as one word, which the debugger can take as a region's.
std::string short_name(std::string_view name);

/// What a local is for. Those of one role take turns in the same slots of a buffer.
enum class Role : uint8_t {
  inputs,
  weights,
  scales,
  table,
  constants,
  /// The other registers follow it.
  register0,
};
inline constexpr int max_registers = 8;
inline constexpr auto all_roles = [] {
  std::array<Role, static_cast<int>(Role::register0) + max_registers> roles{};
  for (int number = 0; Role & role : roles) role = static_cast<Role>(number++);
  return roles;
}();
template <class T>
using PerRole = EnumArray<Role, T, all_roles.size()>;

MemoryType buffer_of(Role role);
std::string_view name_of(Role role);
/// No step changes such a local, so it can serve whoever loads the same part again.
constexpr bool is_read_only(Role role) { return role < Role::register0; }

inline constexpr int64_t max_slots = 64;

/// The room that a role asks for. Two slots make a double buffer.
struct Slots {
  int64_t count = 0;
  int64_t entries_each = 0;
};

struct Local {
  Role role = Role::register0;
  /// Counts the task's locals of that role, in the order in which its steps first name them.
  int32_t number = 0;
};

/// An index into `TiledLaunch::uop_lists`.
enum class UopListId : int32_t {};

/// What a step is about. Only printing reads it.
struct Remark {
  const char* text = "";
  /// Of the layer's output and kernel; empty if the step has all, or none.
  Slice rows;
  Slice columns;
  Slice tap_rows;
  Slice tap_columns;
};

struct LoadStep {
  MemoryType type;
  Local to;
  ArrayPart from;
};

/// A GEMM or an ALU operation. Each field of a uop counts from the first entry of its local.
struct ComputeStep {
  /// Without a range of uops.
  std::variant<Gemm, Alu> loops;
  UopListId uops;
  Local dst;
  std::optional<Local> src;
  std::optional<Local> wgt;
  Remark remark;
};

/// A REDUCE. Each base counts from the first entry of its local, and the uops from the bases.
struct ExtendedStep {
  /// Without a range of uops.
  Reduce loops;
  UopListId uops;
  Local dst;
  std::optional<Local> src;
  std::optional<Local> wgt;
  std::optional<Local> scale;
  std::optional<Local> table;
  Remark remark;
};

struct StoreStep {
  Local from;
  ArrayPart to;
};

using Step = std::variant<LoadStep, ComputeStep, ExtendedStep, StoreStep>;

/// A view of that member of each step that has it.
template <class Kind>
auto parts_in(const std::vector<Step>& steps, ArrayPart Kind::* part) {
  return steps |
         std::views::filter([](const Step& step) { return std::holds_alternative<Kind>(step); }) |
         std::views::transform([part](const Step& step) { return std::get<Kind>(step).*part; });
}

struct TileTask {
  auto reads() const { return parts_in(steps, &LoadStep::from); }
  auto writes() const { return parts_in(steps, &StoreStep::to); }

  Tile tile;
  std::vector<Step> steps;
  /// The first of the ALU's passes that make up the output stage, if it takes any.
  std::optional<std::size_t> epilogue;
};

/// Tasks that divide the buffers in the same way.
struct TaskGroup {
  PerRole<Slots> slots;
  std::vector<TileTask> tasks;
};

struct TiledLayer {
  /// An index into the graph's nodes.
  std::size_t node = 0;
  std::string name;
  std::string op;
  int64_t macs = 0;
  std::optional<PlannedTiling> plan;
  AluCycles alu_cycles;
  int64_t skipped_macs = 0;

  std::vector<ArrayId> constants;
  std::vector<TaskGroup> groups;
};

struct TiledLaunch {
  const Array& operator[](ArrayId id) const { return arrays[static_cast<std::size_t>(id)]; }
  Array& operator[](ArrayId id) { return arrays[static_cast<std::size_t>(id)]; }
  const std::vector<Uop>& operator[](UopListId id) const {
    return uop_lists[static_cast<std::size_t>(id)];
  }

  std::vector<Array> arrays;
  /// One for each tensor of the placed launch. The parts of a concatenation lie in its array.
  std::vector<TensorLayout> tensors;
  /// What the host writes before the launch, and reads after it.
  std::vector<ArrayId> inputs;
  std::vector<ArrayId> outputs;
  std::vector<std::vector<Uop>> uop_lists;
  std::vector<TiledLayer> layers;
};

}  // namespace vtakit::compiler
