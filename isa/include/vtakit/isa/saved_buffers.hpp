#pragma once

#include <span>
#include <vector>

#include "vtakit/isa/config.hpp"

namespace vtakit {

struct SavedBuffer {
  /// Entry after entry, each as it would lie in memory. One that is not defined holds zeros.
  Bytes contents;
  std::vector<bool> defined;

  bool operator==(const SavedBuffer&) const = default;
};

/// The buffers as a launch finds them. Those that its core lacks are empty.
using SavedBuffers = PerBuffer<SavedBuffer>;

SavedBuffers undefined_buffers(const Config& config);

/// The contents of `buffers.bin`. Throws InputError if they are damaged, or for another config.
SavedBuffers parse_saved_buffers(std::span<const uint8_t> file, const Config& config);
Bytes to_bytes(const SavedBuffers& buffers);

}  // namespace vtakit
