#include "driver/captured_launch.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "vtakit/isa/disassembly.hpp"
#include "vtakit/isa/validate.hpp"

namespace vtakit::apps::driver {
namespace {

/// Null unless the operation moves something to or from memory.
Transfer* transfer_in(Operation& operation) {
  return std::visit(
      Overloaded{
          [](OneOf<Load, Store> auto& transfer) -> Transfer* {
            transfer = effective(transfer);
            return transfer.memory_elements() > 0 ? &transfer : nullptr;
          },
          [](OneOf<Gemm, Alu, Reduce, Finish, Unassigned> auto&) -> Transfer* { return nullptr; },
      },
      operation);
}

int64_t end_of(const MemoryRows& rows) {
  return rows.address + (rows.count - 1) * rows.stride + rows.row_bytes;
}

}  // namespace

CapturedLaunch::CapturedLaunch(const DeviceMemory& memory, int64_t stream_address, int64_t count,
                               const Config& config)
    : memory_(memory), program_{.config = config} {
  check_limit(count, max_instructions, "instructions");
  if (count > 0 && !memory.is_allocated(stream_address, count * instruction_bytes)) {
    throw Fault({FindingKind::dram_range,
                 {0},
                 fmt::format("{}: the {} instructions at {:#x} are not all in allocated memory",
                             name_of(FindingKind::dram_range), count, stream_address)});
  }
  program_.instructions.resize(count);
  if (count > 0) {
    std::memcpy(program_.instructions.data(), &memory.bytes()[stream_address],
                count * instruction_bytes);
  }

  std::vector<Instruction> stream = decode_stream(program_);
  given_ = stream;
  for (int64_t index = 0; index < std::ssize(stream); ++index) {
    const NumberedInstruction numbered{index, stream[index]};
    check_legal(numbered, config);
    const Transfer* transfer = transfer_in(stream[index].operation);
    if (transfer == nullptr) continue;
    const MemoryRows rows = memory_rows(*transfer, config);
    check_allocated(rows, numbered);
    add_pages(rows.address / page_bytes * page_bytes, round_up(end_of(rows), page_bytes));
    if (store_of(stream[index].operation)) stored_.push_back(rows);
  }

  // As on the device, nothing lies at address 0, where other cores fault.
  if (!pieces_.empty()) program_.memory.resize(page_bytes);
  for (auto& [first, piece] : pieces_) {
    piece.in_image = std::ssize(program_.memory);
    const auto pages = memory.bytes().subspan(first, piece.end - first);
    program_.memory.insert(program_.memory.end(), pages.begin(), pages.end());
    program_.regions.push_back({fmt::format("at_{:#x}", first), piece.in_image, piece.end - first});
  }
  for (int64_t slot = 0; Instruction & instruction : stream) {
    if (Transfer* transfer = transfer_in(instruction.operation)) {
      const int64_t element = config.element_bytes(transfer->type);
      transfer->dram_base = in_image(transfer->dram_base * element) / element;
      program_.instructions[slot] = encode(instruction, config);
    }
    slot += slots_of(instruction.operation);
  }
}

void CapturedLaunch::check_allocated(const MemoryRows& rows,
                                     const NumberedInstruction& numbered) const {
  if (memory_.is_allocated(rows.address, end_of(rows) - rows.address)) return;
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t address = rows.address + row * rows.stride;
    if (memory_.is_allocated(address, rows.row_bytes)) continue;
    throw Fault(finding_at(FindingKind::dram_range, numbered,
                           fmt::format("moves {} bytes at {:#x}, which are not all allocated",
                                       rows.row_bytes, address)));
  }
}

void CapturedLaunch::add_pages(int64_t first, int64_t end) {
  auto piece = pieces_.upper_bound(first);
  if (piece != pieces_.begin() && std::prev(piece)->second.end >= first) --piece;
  for (; piece != pieces_.end() && piece->first <= end; piece = pieces_.erase(piece)) {
    first = std::min(first, piece->first);
    end = std::max(end, piece->second.end);
  }
  pieces_[first].end = end;
}

int64_t CapturedLaunch::in_image(int64_t address) const {
  const auto& [first, piece] = *std::prev(pieces_.upper_bound(address));
  return piece.in_image + address - first;
}

void CapturedLaunch::quote_as_given(Finding& finding) const {
  const std::vector<Instruction> stream = decode_stream(program_);
  for (const int64_t index : finding.instructions) {
    const std::string moved = disassemble(stream.at(index));
    const std::size_t place = finding.message.find(moved);
    if (place == std::string::npos) continue;
    finding.message.replace(place, moved.size(), disassemble(given_[index]));
  }
}

void CapturedLaunch::write_back(const Bytes& image) const {
  for (const auto& [address, count, row_bytes, stride] : stored_) {
    const uint8_t* from = &image[in_image(address)];
    for (int64_t row = 0; row < count; ++row) {
      std::copy_n(from + row * stride, row_bytes, &memory_.bytes()[address + row * stride]);
    }
  }
}

}  // namespace vtakit::apps::driver
