#pragma once

#include "driver/device_memory.hpp"
#include "vtakit/isa/fault.hpp"
#include "vtakit/isa/footprint.hpp"

namespace vtakit::apps::driver {

/// A launch as a program of its own. Its image has only the pages that its transfers span, moved
/// together, so its cost does not depend on what else is allocated. Moving by pages keeps the
/// timing.
class CapturedLaunch {
 public:
  /// Throws Fault for an illegal instruction, and for one that reaches outside the allocations.
  CapturedLaunch(const DeviceMemory& memory, int64_t stream_address, int64_t count,
                 const Config& config);

  Program& program() { return program_; }
  /// Makes the message quote its instructions with the addresses that the host gave them.
  void quote_as_given(Finding& finding) const;
  /// Copies what the STOREs wrote from the program's final image to the device's memory.
  void write_back(const Bytes& image) const;

 private:
  struct Piece {
    int64_t end = 0;
    int64_t in_image = 0;
  };

  void check_allocated(const MemoryRows& rows, const NumberedInstruction& numbered) const;
  void add_pages(int64_t first, int64_t end);
  int64_t in_image(int64_t address) const;

  const DeviceMemory& memory_;
  std::vector<Instruction> given_;
  /// By their first addresses.
  std::map<int64_t, Piece> pieces_;
  std::vector<MemoryRows> stored_;
  Program program_;
};

}  // namespace vtakit::apps::driver
