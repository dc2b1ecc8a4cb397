#include "driver/portable_stream.hpp"

#include <fmt/format.h>

#include "driver/relocation.hpp"
#include "vtakit/isa/disassembly.hpp"

namespace vtakit::driver {
namespace {

/// The operations, at least one, that do the same on another core.
std::vector<Operation> portable_form(const Operation& operation, const Config& config,
                                     std::span<const uint32_t> pieces) {
  using Operations = std::vector<Operation>;
  const Operation nothing = no_op(Module::compute).operation;
  const auto relocated = [&]<class Direction>(const Direction& transfer) {
    Operations parts;
    for (const Transfer& part : relocate(effective(transfer), config, pieces)) {
      parts.emplace_back(Direction{part});
    }
    return parts;
  };
  const auto unless_empty = [&](const auto& loop) {
    return Operations{loop.steps() > 0 ? loop : nothing};
  };
  return std::visit(Overloaded{
                        [&](const Load& load) { return relocated(load); },
                        [&](const Store& store) { return relocated(store); },
                        [&](const OneOf<Gemm, Reduce> auto& loops) { return unless_empty(loops); },
                        [&](Alu alu) {
                          // With an immediate, FSIM still range-checks src.
                          const bool reads_src = config.core().quirks.immediate_reads_src;
                          if (alu.use_imm) alu.src = reads_src ? alu.dst : Factors{};
                          return unless_empty(alu);
                        },
                        [&](const Finish& /*finish*/) { return Operations{nothing}; },
                        [&](const Unassigned& /*refused already*/) { return Operations{nothing}; },
                    },
                    operation);
}

}  // namespace

void check_uops_fit(const ValidStream& stream, const Config& config) {
  for (int64_t index = 0; const Instruction& instruction : stream.instructions) {
    const std::optional<Load> load = load_of(instruction.operation);
    if (load && load->type == MemoryType::uop &&
        load->sram_base + load->buffer_entries() > config.usable_uops()) {
      throw UnsupportedError(
          fmt::format("the core of TARGET {} holds {} uops, and instruction {} loads more: {}",
                      config.target(), config.usable_uops(), index, disassemble(instruction)));
    }
    ++index;
  }
}

std::vector<InstructionWord> portable_stream(const ValidStream& stream, const Config& config,
                                             std::span<const uint32_t> pieces) {
  std::vector<InstructionWord> words;
  const auto emit = [&](const Instruction& next) { append_encoded(words, next, config); };
  for (const TokenQueue queue : token_queues) {
    Instruction supply = no_op(producer(queue));
    set_push(supply, queue);
    for (int64_t i = 0; i < stream.schedule.initial[queue]; ++i) emit(supply);
  }
  for (const Instruction& original : stream.instructions) {
    const std::vector<Operation> parts = portable_form(original.operation, config, pieces);
    for (const Operation& part : parts) {
      Instruction instruction{part};
      for (const TokenQueue queue : token_queues) {
        if (&part == &parts.front() && pops(original, queue)) set_pop(instruction, queue);
        if (&part == &parts.back() && pushes(original, queue)) set_push(instruction, queue);
      }
      emit(instruction);
    }
  }

  // Other cores would keep these tokens for the next program.
  for (const TokenQueue queue : token_queues) {
    Instruction drain = no_op(consumer(queue));
    set_pop(drain, queue);
    for (int64_t i = 0; i < stream.schedule.leftover[queue]; ++i) emit(drain);
  }
  // And they report completion at FINISH, whatever load and store are doing.
  Instruction join = no_op(Module::compute);
  for (const TokenQueue queue : {TokenQueue::load_to_compute, TokenQueue::store_to_compute}) {
    Instruction done = no_op(producer(queue));
    set_push(done, queue);
    emit(done);
    set_pop(join, queue);
  }
  emit(join);
  emit({Finish{}});
  return words;
}

}  // namespace vtakit::driver
