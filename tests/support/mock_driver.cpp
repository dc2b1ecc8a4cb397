// VTA's C driver interface over the default config, refusing streams that real cores trip on.
// Its memory starts far from address 0, its allocations do not touch, and its pointers cannot be
// dereferenced. With VTAKIT_MOCK_PYNQ it lacks what the HLS core lacks. While
// VTAKIT_MOCK_VTAX is set, it is the extended core.

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "vtakit/sim/backend.hpp"

namespace {

using namespace vtakit;

constexpr std::size_t first_address = 0x23000;
Bytes memory(first_address);
int live_allocations = 0;

std::size_t address_of(const void* pointer) { return reinterpret_cast<std::size_t>(pointer); }

bool is_extended() { return std::getenv("VTAKIT_MOCK_VTAX") != nullptr; }
Config mock_config() { return is_extended() ? Config().with({"ISA=vtax"}) : Config(); }

/// From the bits, as the core would see them.
bool uses_mul_or_acc_8bit(const InstructionWord& word) {
  const uint64_t opcode = word[0] & 7;
  return (opcode == 0 && (word[0] >> 7 & 7) == 5) || (opcode == 4 && (word[1] >> 44 & 7) == 4);
}

bool any_core_could_run(const ValidStream& stream) {
  for (const Instruction& each : stream.instructions) {
    const Module module = module_of(each.operation);
    const auto* store = std::get_if<Store>(&each.operation);
    const auto* load = std::get_if<Load>(&each.operation);
    const auto* alu = std::get_if<Alu>(&each.operation);
    if (alu != nullptr && alu->use_imm && alu->src != Factors{} && alu->src != alu->dst) {
      return false;
    }
    if (std::holds_alternative<Finish>(each.operation) != (&each == &stream.instructions.back()) ||
        (module == Module::load && (each.flags.pop_prev || each.flags.push_prev)) ||
        (module == Module::store && (each.flags.pop_next || each.flags.push_next)) ||
        (store != nullptr && *store != effective(*store)) ||
        (load != nullptr && *load != effective(*load))) {
      return false;
    }
  }
  return find_warnings(stream).empty();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr)
extern "C" {

const char* vtakit_isa() { return is_extended() ? "vtax" : "vta"; }

void* VTADeviceAlloc() { return make_backend("fast", mock_config()).release(); }
void VTADeviceFree(void* device) { delete static_cast<Backend*>(device); }

void* VTAMemAlloc(std::size_t bytes, int /*cached*/) {
  // VTA_MAX_XFER
  if (bytes > 1 << 25) std::abort();
  const std::size_t address = memory.size() + 4096;
  memory.resize(address + round_up(static_cast<int64_t>(bytes), 4096));
  ++live_allocations;
  return reinterpret_cast<void*>(address);
}

void VTAMemFree(void* /*pointer*/) {
  if (--live_allocations == 0) memory.resize(first_address);
}

uint32_t VTAMemGetPhyAddr(void* pointer) { return static_cast<uint32_t>(address_of(pointer)); }
void VTAMemCopyFromHost(void* to, const void* from, std::size_t bytes) {
  std::memcpy(&memory[address_of(to)], from, bytes);
}
void VTAMemCopyToHost(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, &memory[address_of(from)], bytes);
}

void VTAFlushCache(void* /*pointer*/, uint32_t /*address*/, int /*bytes*/) {}
void VTAInvalidateCache(void* /*pointer*/, uint32_t /*address*/, int /*bytes*/) {}

int VTADeviceRun(void* device, uint32_t address, uint32_t count, uint32_t /*wait_cycles*/) {
  Program program{mock_config(), std::vector<InstructionWord>(count), memory};
  std::memcpy(program.instructions.data(), &memory[address], count * instruction_bytes);
  if (VTAKIT_MOCK_PYNQ && std::ranges::any_of(program.instructions, uses_mul_or_acc_8bit)) return 1;
  if (std::getenv("VTAKIT_MOCK_TIMEOUT") != nullptr || !any_core_could_run(validate(program))) {
    return 1;
  }
  memory = static_cast<Backend*>(device)->run(program).memory;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)
