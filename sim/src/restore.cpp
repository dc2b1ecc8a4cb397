#include "vtakit/sim/restore.hpp"

#include <algorithm>
#include <cstdlib>

namespace vtakit {

Program restoring_program(const SavedBuffers& saved, const Config& config) {
  // No field can count all of the deepest buffer, so each is done in rows.
  constexpr int64_t longest_row = 4096;
  Program program{.config = config};
  const auto emit = [&](const Operation& operation, TokenFlags flags = {}) {
    program.instructions.push_back(encode({operation, flags}, config));
  };
  const auto load = [&](MemoryType type, std::span<const uint8_t> contents) {
    const int64_t element = config.element_bytes(type);
    const int64_t base = ceil_div(std::ssize(program.memory), element);
    program.memory.resize(base * element);
    program.memory.insert(program.memory.end(), contents.begin(), contents.end());
    const int64_t count = std::ssize(contents) / element;
    const int64_t row = std::min(count, longest_row);
    for (int64_t entry = 0; entry < count; entry += row) {
      emit(Load{{type, entry, base + entry, 1, row, row}});
    }
  };

  // Only a step can write OUT, so its values pass through ACC.
  const Bytes& out = saved[MemoryType::out].contents;
  load(MemoryType::acc, bytes_of(std::vector<int32_t>(out.begin(), out.end())));
  load(MemoryType::uop, Bytes(uop_bytes));
  const int64_t depth = config.depth(MemoryType::acc);
  const int64_t row = std::min(int64_t{1} << (config.field_bits(MemoryType::acc) - 1), longest_row);
  emit(Alu{{0, 1, depth / row, row, {row, 1}, {row, 1}}, AluOp::add, true, 0});

  for (const MemoryType type : config.buffers()) {
    if (description_of(type).is_loadable) load(type, saved[type].contents);
  }
  emit(no_op(Module::load).operation, {.push_next = true});
  emit(Finish{}, {.pop_prev = true});
  return program;
}

Program token_setting_program(const TokenCounts& from, const TokenCounts& to,
                              const Config& config) {
  Program program{.config = config, .tokens = from};
  for (const TokenQueue queue : token_queues) {
    const int64_t gain = to[queue] - from[queue];
    Instruction move = no_op(gain > 0 ? producer(queue) : consumer(queue));
    gain > 0 ? set_push(move, queue) : set_pop(move, queue);
    program.instructions.insert(program.instructions.end(), std::abs(gain), encode(move, config));
  }
  program.instructions.push_back(encode({Finish{}}, config));
  return program;
}

std::unique_ptr<Executor> make_executor_for(const Program& program, KernelSet kernels) {
  auto executor = make_executor(program.config, kernels);
  if (program.buffers) {
    Program restoring = restoring_program(*program.buffers, program.config);
    for (const Instruction& instruction : decode_stream(restoring)) {
      executor->execute({0, instruction}, restoring.memory);
    }
  }
  return executor;
}

}  // namespace vtakit
