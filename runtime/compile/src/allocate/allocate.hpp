#pragma once

#include "tile/task.hpp"
#include "vtakit/isa/program.hpp"

namespace vtakit::compiler {

// A task's steps with addresses. Boxes count from address 0, in elements of their memory type.

struct BoxLoad {
  MemoryType type = MemoryType::uop;
  int64_t entry = 0;
  MemoryBox box;
};

struct BoxStore {
  int64_t entry = 0;
  MemoryBox box;
};

/// A step, with addresses.
using Command = std::variant<BoxLoad, BoxStore, Gemm, Alu, Reduce>;

struct AllocatedTask {
  Tile tile;
  std::vector<Command> commands;
  /// Each local, and its first entry.
  std::vector<std::pair<Local, int32_t>> homes;
};

struct AllocatedLayer {
  /// An index into the graph's nodes.
  std::size_t node = 0;
  std::string name;
  std::string op;
  int64_t macs = 0;
  std::vector<AllocatedTask> tasks;
};

struct AllocatedArray {
  std::string name;
  int64_t address = 0;
  int64_t bytes = 0;
  /// The layers during which it has those bytes, both included.
  int64_t first_layer = 0;
  int64_t last_layer = 0;
};

struct AllocatedLaunch {
  const AllocatedArray& operator[](ArrayId id) const {
    return arrays[static_cast<std::size_t>(id)];
  }

  Config config;
  /// With the constants and the uops in place.
  Bytes memory;
  /// Those of the tiled launch, and then the batches of uops.
  std::vector<AllocatedArray> arrays;
  std::vector<AllocatedLayer> layers;
};

/// Gives arrays their addresses, locals their entries and uops their ranges, and drops the loads of
/// what a buffer holds already. Throws UnsupportedError for a launch that is over the limit of
/// memory.
AllocatedLaunch allocate(TiledLaunch launch, const Config& config);

}  // namespace vtakit::compiler
