#include "emit/emit.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "emit/token_pass.hpp"

namespace vtakit::compiler {
namespace {

class Emitter {
 public:
  Emitter(const Program& program, int64_t likely_instructions)
      : config_(program.config),
        memory_(program.memory),
        uops_(config_.depth(MemoryType::uop)),
        tokens_(config_) {
    tokens_.reserve(std::min(likely_instructions, max_instructions));
  }

  int64_t size() const { return tokens_.size(); }

  void operator()(const BoxLoad& load) {
    transfer<Load>(load.type, load.entry, load.box.joined());
    if (load.type != MemoryType::uop) return;
    decode_uops(&memory_[load.box.first_element * uop_bytes],
                std::span(uops_).subspan(load.entry, load.box.run_length), config_);
  }
  void operator()(const BoxStore& store) {
    transfer<Store>(MemoryType::out, store.entry, store.box.joined());
  }
  void operator()(const Gemm& gemm) { append(gemm); }
  void operator()(const Alu& alu) { append(alu); }
  void operator()(const Reduce& reduce) { append(reduce); }

  std::vector<InstructionWord> finish() && {
    std::vector<InstructionWord> words = std::move(tokens_).finish();
    check_limit(std::ssize(words), max_instructions, "instructions");
    return words;
  }

 private:
  /// A transfer has two axes and a box three, so each turn of the outer one is an instruction. So
  /// is each row, where their stride does not fit its field.
  template <class Direction>
  void transfer(MemoryType type, int64_t entry, const MemoryBox& box) {
    const bool strided = box.middle.count > 1 && box.middle.stride <= max_transfer_size;
    const int64_t rows = strided ? box.middle.count : 1;
    for (int64_t outer = 0; outer < box.outer.count; ++outer) {
      for (int64_t row = 0; row < box.middle.count; row += rows) {
        append(Direction{{
            .type = type,
            .sram_base = entry,
            .dram_base = box.first_element + outer * box.outer.stride + row * box.middle.stride,
            .y_size = rows,
            .x_size = box.run_length,
            .x_stride = strided ? box.middle.stride : box.run_length,
        }});
        entry += rows * box.run_length;
      }
    }
  }

  void append(const Operation& operation) {
    tokens_.append(operation, footprint(operation, config_, uops_));
    // Room is kept for the two instructions that end a stream.
    check_limit(size() + 2, max_instructions, "instructions");
  }

  const Config& config_;
  const Bytes& memory_;
  /// The uop buffer, from which footprints follow.
  std::vector<Uop> uops_;
  TokenPass tokens_;
};

/// With a half to spare, for relays and for rows that take an instruction each.
int64_t likely_instructions(const AllocatedLaunch& launch) {
  const Overloaded instructions{[](const OneOf<BoxLoad, BoxStore> auto& transfer) {
                                  return transfer.box.joined().outer.count;
                                },
                                [](const OneOf<Gemm, Alu, Reduce> auto&) { return int64_t{1}; }};
  int64_t count = 0;
  for (const AllocatedLayer& layer : launch.layers) {
    for (const AllocatedTask& task : layer.tasks) {
      for (const Command& command : task.commands) count += std::visit(instructions, command);
    }
  }
  return count + count / 2;
}

/// A name that repeats gets a number, as in `conv.uops.2`.
std::vector<Region> regions_of(const AllocatedLaunch& launch, const std::vector<Layer>& layers) {
  std::vector<Region> regions;
  std::map<std::string, int64_t> uses;
  for (const AllocatedArray& array : launch.arrays) {
    if (array.bytes == 0) continue;
    const int64_t use = ++uses[array.name];
    regions.push_back({use > 1 ? array.name + '.' + std::to_string(use) : array.name, array.address,
                       array.bytes, layers[array.first_layer].begin});
  }
  return regions;
}

}  // namespace

Program emit(AllocatedLaunch launch) {
  Program program{.config = launch.config, .memory = std::move(launch.memory)};
  Emitter emitter(program, likely_instructions(launch));
  for (AllocatedLayer& layer : launch.layers) {
    const int64_t begin = emitter.size();
    for (const AllocatedTask& task : std::exchange(layer.tasks, {})) {
      for (const Command& command : task.commands) std::visit(emitter, command);
    }
    program.layers.push_back({layer.name, layer.op, begin, emitter.size(), layer.macs});
  }
  program.instructions = std::move(emitter).finish();
  program.layers.back().end = instruction_count(program);
  program.regions = regions_of(launch, program.layers);
  return program;
}

}  // namespace vtakit::compiler
