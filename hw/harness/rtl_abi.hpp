#pragma once

// What lies between vtakit and a library of verilated RTL: the core's pins, and a clock.

#include <array>
#include <cstdint>

namespace vtakit::rtl {

/// Changes whenever anything in this file does.
inline constexpr int abi_version = 6;
inline constexpr const char* entry_point = "vtakit_rtl_library";

/// A narrower bus uses the first bytes.
using Beat = std::array<std::uint8_t, 64>;

struct AddressChannel {
  bool valid = false;
  std::uint8_t id = 0;
  std::uint8_t len = 0;
  std::uint8_t size = 0;
  std::uint8_t burst = 0;
  std::uint32_t address = 0;

  bool operator==(const AddressChannel&) const = default;
};

struct WriteChannel {
  bool valid = false;
  bool last = false;
  std::uint64_t strobe = 0;
  Beat data{};

  bool operator==(const WriteChannel&) const = default;
};

/// R, or B without its data.
struct ResponseChannel {
  bool valid = false;
  bool last = false;
  std::uint8_t id = 0;
  std::uint8_t response = 0;
  Beat data{};
};

struct Inputs {
  bool reset = false;

  bool ar_ready = false;
  bool aw_ready = false;
  bool w_ready = false;
  ResponseChannel r;
  ResponseChannel b;

  struct {
    bool aw_valid = false;
    bool w_valid = false;
    bool b_ready = false;
    bool ar_valid = false;
    bool r_ready = false;
    std::uint16_t write_address = 0;
    std::uint16_t read_address = 0;
    std::uint32_t data = 0;
  } host;
};

/// Bit j of `mask` writes element j of `data` to entry `index` + j.
struct BufferWrite {
  std::uint64_t mask = 0;
  std::uint32_t index = 0;
  const void* data = nullptr;
};

/// What a VALID or a mask marks as idle is not brought up to date.
struct Outputs {
  bool irq = false;
  /// An assertion has failed, the RTL has called $finish, or its logic does not settle.
  bool stopped = false;

  AddressChannel ar;
  AddressChannel aw;
  WriteChannel w;
  bool r_ready = false;
  bool b_ready = false;

  struct {
    bool aw_ready = false;
    bool w_ready = false;
    bool b_valid = false;
    bool ar_ready = false;
    bool r_valid = false;
    std::uint32_t data = 0;
  } host;

  // The observation port. Bits are for load, compute and store; writes are by buffer.
  std::uint8_t active = 0;
  std::uint8_t retire = 0;
  std::array<std::uint32_t, 3> retire_index{};
  /// Bit i: `writes[i]` has any.
  std::uint8_t written = 0;
  std::array<BufferWrite, 7> writes;
  /// As `obs_accesses` in docs/rtl.md.
  std::uint16_t accesses = 0;
};

struct Library {
  int version;
  /// The values of the VTA_ macros that it was built with, as `KEY=VALUE` with spaces between.
  const char* settings;
  bool has_irq;
  bool has_observation_port;

  /// Every register and buffer starts as zeros, or with a seed other than 0 as random bits.
  /// `waves` is the name of an FST file, or null.
  void* (*create)(int seed, const char* waves);
  void (*destroy)(void* core);
  /// The first half of a cycle: applies the inputs and shows the outputs, which hold until `tick`.
  void (*settle)(void* core, const Inputs* inputs, Outputs* outputs);
  /// The rising edge. With `record`, both halves go into the waves as cycle `cycle`.
  void (*tick)(void* core, std::uint64_t cycle, bool record);
};

}  // namespace vtakit::rtl
