#include "support/stream_order.hpp"

#include "vtakit/sim/executor.hpp"

namespace vtakit::test {

BasedProgram with_port_bases(const Program& original) {
  // The image moves up, and each port makes up for it partly by its base and partly in dram_base.
  constexpr int64_t page = 4096;
  constexpr int64_t moved = 5 * page;
  BasedProgram based{
      original, {{page, 2 * page, 3 * page, 4 * page, moved}}, run_in_stream_order(original)};
  for (Bytes* memory : {&based.program.memory, &based.expected}) {
    memory->insert(memory->begin(), moved, 0x55);
  }
  std::vector<Instruction> stream = decode_stream(original);
  for (Instruction& instruction : stream) {
    if (auto* load = std::get_if<Load>(&instruction.operation)) {
      const uint64_t base = based.bases[load->type];
      load->dram_base +=
          (moved - static_cast<int64_t>(base)) / original.config.element_bytes(load->type);
    }
  }
  based.program.instructions = encode_stream(stream, original.config);
  return based;
}

Bytes run_in_stream_order(const Program& program) {
  const auto executor = make_executor(program.config, KernelSet::reference);
  Bytes memory = program.memory;
  for (int64_t index = 0; const Instruction& instruction : decode_stream(program)) {
    executor->execute({index++, instruction}, memory);
  }
  return memory;
}

}  // namespace vtakit::test
