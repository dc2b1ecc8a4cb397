#pragma once

// The table of memory types. A *memory type* is how elements lie in memory, and which buffer they
// go to. A buffer goes by the name of its own type, as ACC does; ACC_8BIT is a second way to fill
// it.

#include <array>
#include <bit>
#include <string_view>

#include "vtakit/isa/codes.hpp"
#include "vtakit/isa/machine.hpp"
#include "vtakit/isa/output_stage.hpp"

namespace vtakit {

/// Where values can lie: the buffers, and last of all memory.
enum class Space : uint8_t { uop, wgt, inp, acc, out, scale, table, dram };
inline constexpr auto buffer_count = static_cast<std::size_t>(Space::dram);
/// Every core has the first so many buffers, and a port with a base address for each of those.
inline constexpr auto vta_buffer_count = static_cast<std::size_t>(Space::scale);
template <class T>
using PerSpace = EnumArray<Space, T, buffer_count + 1>;

inline constexpr int memory_type_bits = 3;
/// The values are those of the `memory_type` field.
enum class MemoryType : uint8_t {
  uop = 0,
  wgt = 1,
  inp = 2,
  acc = 3,
  out = 4,
  acc_8bit = 5,
  scale = 6,
  table = 7
};

struct MemoryTypeDescription {
  std::string_view name;
  Feature needs = on_every_core;
  Space buffer = Space::acc;
  /// The one module that writes that buffer, and so runs a LOAD of this type.
  Module writer = Module::compute;
  bool is_loadable = true;
};

// Inlined, a question about one column becomes a lookup.
[[gnu::always_inline]] constexpr MemoryTypeDescription description_of(MemoryType type) {
  switch (type) {
    case MemoryType::uop: return {"UOP", on_every_core, Space::uop, Module::compute};
    case MemoryType::wgt: return {"WGT", on_every_core, Space::wgt, Module::load};
    case MemoryType::inp: return {"INP", on_every_core, Space::inp, Module::load};
    case MemoryType::acc: return {"ACC", on_every_core, Space::acc, Module::compute};
    case MemoryType::out: return {"OUT", on_every_core, Space::out, Module::compute, false};
    case MemoryType::acc_8bit:
      return {"ACC_8BIT", &Features::acc_8bit, Space::acc, Module::compute};
    case MemoryType::scale: return {"SCALE", &Features::extended, Space::scale, Module::load};
    case MemoryType::table: return {"TABLE", &Features::extended, Space::table, Module::load};
  }
  return {.is_loadable = false};
}

inline constexpr auto all_memory_types = assigned_codes<MemoryType, memory_type_bits>();

/// Empty for a code that is not assigned.
constexpr std::string_view name_of(MemoryType type) { return description_of(type).name; }
constexpr Space space_of(MemoryType type) { return description_of(type).buffer; }

/// Whether a LOAD of this type is one row without pads, whatever its fields say.
constexpr bool loads_one_row(MemoryType type) {
  return type == MemoryType::uop || type == MemoryType::scale || type == MemoryType::table;
}

constexpr int log_element_bytes(MemoryType type, const Geometry& geometry) {
  const int log_lanes = geometry.log_batch + geometry.log_block;
  switch (type) {
    case MemoryType::uop: return 2;
    case MemoryType::wgt: return 2 * geometry.log_block;
    case MemoryType::acc: return log_lanes + 2;
    case MemoryType::inp:
    case MemoryType::out:
    case MemoryType::acc_8bit: return log_lanes;
    case MemoryType::scale:
      return geometry.log_block + std::countr_zero<uint64_t>(channel_scale_bytes);
    case MemoryType::table: return std::countr_zero<uint64_t>(table_bytes);
  }
  throw InternalError("a memory type is not assigned");
}

/// Of the buffer that `type` loads or stores.
[[gnu::always_inline]] constexpr int log_entries(MemoryType type, const Geometry& geometry) {
  switch (space_of(type)) {
    case Space::uop: return geometry.log_uop_buffer - log_element_bytes(MemoryType::uop, geometry);
    case Space::wgt: return geometry.log_wgt_buffer - log_element_bytes(MemoryType::wgt, geometry);
    case Space::inp: return geometry.log_inp_buffer - log_element_bytes(MemoryType::inp, geometry);
    case Space::acc:
    case Space::out: return geometry.log_acc_buffer - log_element_bytes(MemoryType::acc, geometry);
    case Space::scale: return std::countr_zero<uint64_t>(scale_entries);
    case Space::table: return std::countr_zero<uint64_t>(table_entries);
    case Space::dram: break;
  }
  throw InternalError("a memory type goes to no buffer");
}

/// A buffer's own type, which is the first that goes there.
constexpr MemoryType memory_type_of(Space buffer) {
  for (const MemoryType type : all_memory_types) {
    if (space_of(type) == buffer) return type;
  }
  throw InternalError("no memory type goes to this space");
}

/// One value for each buffer. Any memory type gives that of the buffer that it goes to.
template <class T>
struct PerBuffer : std::array<T, buffer_count> {
  constexpr T& operator[](MemoryType type) { return this->data()[index_of(type)]; }
  constexpr const T& operator[](MemoryType type) const { return this->data()[index_of(type)]; }

  static constexpr std::size_t index_of(MemoryType type) {
    return static_cast<std::size_t>(space_of(type));
  }
};

/// Bytes that are added to the addresses of each type's transfers. SCALE and TABLE share ACC's.
struct PortBases : std::array<uint64_t, vta_buffer_count> {
  constexpr uint64_t& operator[](MemoryType type) { return data()[port_of(type)]; }
  constexpr const uint64_t& operator[](MemoryType type) const { return data()[port_of(type)]; }

  static constexpr std::size_t port_of(MemoryType type) {
    const auto buffer = static_cast<std::size_t>(space_of(type));
    return buffer < vta_buffer_count ? buffer : static_cast<std::size_t>(Space::acc);
  }
};

/// Those of any core. `Config::buffers` has those of one.
inline constexpr auto all_buffers = [] {
  std::array<MemoryType, buffer_count> types{};
  for (int space = 0; MemoryType & type : types) type = memory_type_of(static_cast<Space>(space++));
  return types;
}();

}  // namespace vtakit
