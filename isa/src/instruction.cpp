#include "vtakit/isa/instruction.hpp"

#include <algorithm>

namespace vtakit {
namespace instructions {
namespace {

void clear_pads(Transfer& transfer) {
  transfer.pad_top = transfer.pad_bottom = transfer.pad_left = transfer.pad_right = 0;
}

}  // namespace
}  // namespace instructions

int64_t opcode_of(const Operation& operation) {
  for (const InstructionDescription& row : instruction_set) {
    if (row.blank.index() == operation.index()) return row.opcode;
  }
  return std::get<Unassigned>(operation).opcode;
}

const InstructionDescription* instruction_with(int64_t opcode) {
  const auto* row = std::ranges::find(instruction_set, opcode, &InstructionDescription::opcode);
  return row != instruction_set.end() ? row : nullptr;
}

Load effective(Load load) {
  if (loads_one_row(load.type)) {
    instructions::clear_pads(load);
    load.y_size = std::min<int64_t>(load.y_size, 1);
  }
  return load.x_size == 0 || load.padded_height() == 0 ? Load{{.type = load.type}} : load;
}

Store effective(Store store) {
  store.type = MemoryType::out;
  instructions::clear_pads(store);
  return store.memory_elements() == 0 ? Store{{.type = store.type}} : store;
}

std::optional<Load> load_of(const Operation& operation) {
  using Result = std::optional<Load>;
  return std::visit(
      Overloaded{
          [](const Load& load) { return Result(effective(load)); },
          [](const OneOf<Store, Gemm, Alu, Reduce, Finish, Unassigned> auto&) { return Result(); },
      },
      operation);
}

std::optional<Store> store_of(const Operation& operation) {
  using Result = std::optional<Store>;
  return std::visit(
      Overloaded{
          [](const Store& store) { return Result(effective(store)); },
          [](const OneOf<Load, Gemm, Alu, Reduce, Finish, Unassigned> auto&) { return Result(); },
      },
      operation);
}

const LoopNest* loop_of(const Operation& operation) {
  using Result = const LoopNest*;
  return std::visit(Overloaded{
                        [](const OneOf<Gemm, Alu> auto& loop) -> Result { return &loop; },
                        [](const OneOf<Load, Store, Reduce, Finish, Unassigned> auto&) -> Result {
                          return nullptr;
                        },
                    },
                    operation);
}

std::optional<LoopOperands> operands_of(const Operation& operation) {
  using Result = std::optional<LoopOperands>;
  return std::visit(
      Overloaded{
          [](const OneOf<Gemm, Alu> auto& loop) { return Result(loop_operands(loop)); },
          [](const OneOf<Load, Store, Reduce, Finish, Unassigned> auto&) { return Result(); },
      },
      operation);
}

int64_t steps_of(const Operation& operation) {
  return std::visit(
      Overloaded{
          [](const OneOf<Gemm, Alu, Reduce> auto& loops) { return loops.steps(); },
          [](const OneOf<Load, Store, Finish, Unassigned> auto&) { return int64_t{0}; },
      },
      operation);
}

LoopStep step_of(const Operation& operation, int64_t number, std::span<const Uop> uops) {
  const LoopNest& loop = *loop_of(operation);
  const int64_t count = loop.uop_end - loop.uop_begin;
  LoopStep step{number / count / loop.iter_in, number / count % loop.iter_in,
                loop.uop_begin + number % count};
  const auto locate = [&](const LoopOperand& operand) {
    const auto& [outer, inner] = operand.factors;
    step.entries.*operand.field = static_cast<int32_t>(uops[step.uop].*operand.field +
                                                       step.outer * outer + step.inner * inner);
  };
  const LoopOperands operands = *operands_of(operation);
  locate(operands.dst);
  for (const auto& source : operands.sources()) {
    if (source) locate(*source);
  }
  return step;
}

Instruction no_op(Module module) {
  if (module == Module::store) return {Store{{.type = MemoryType::out}}};
  return {Load{{.type = module == Module::load ? MemoryType::inp : MemoryType::uop}}};
}

std::string_view pop_flag_name(TokenQueue queue) {
  return producer(queue) < consumer(queue) ? "pop_prev" : "pop_next";
}

std::string_view push_flag_name(TokenQueue queue) {
  return producer(queue) < consumer(queue) ? "push_next" : "push_prev";
}

std::string_view name_of(Module module) {
  constexpr PerModule<std::string_view> names{{"fetch", "load", "compute", "store"}};
  return names[module];
}

std::string_view name_of(TokenQueue queue) {
  constexpr PerTokenQueue<std::string_view> names{
      {"load_to_compute", "compute_to_load", "compute_to_store", "store_to_compute"}};
  return names[queue];
}

}  // namespace vtakit
