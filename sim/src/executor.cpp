#include "vtakit/sim/executor.hpp"

#include <utility>

#include "copy_row.hpp"
#include "executors.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/isa/validate.hpp"

namespace vtakit {

void Executor::execute(const NumberedInstruction& numbered, std::span<uint8_t> memory) {
  check_legal(numbered, config_);
  check_ranges(numbered, config_, buffers_.uop, std::ssize(memory));
  execute_unchecked(numbered.instruction.operation, memory);
}

void Executor::execute_unchecked(const Operation& operation, std::span<uint8_t> memory) {
  std::visit(Overloaded{
                 [&](const Load& each) {
                   const Load transfer = effective(each);
                   const MemoryRows rows = memory_rows(transfer, config_);
                   load(transfer, rows.bytes() > 0 ? &memory[rows.address] : nullptr, rows.stride);
                 },
                 [&](const Store& each) {
                   const Store transfer = effective(each);
                   const MemoryRows rows = memory_rows(transfer, config_);
                   if (rows.bytes() > 0) store(transfer, &memory[rows.address], rows.stride);
                 },
                 [&](const Gemm& each) {
                   if (each.steps() > 0) gemm(each);
                 },
                 [&](const Alu& each) {
                   if (each.steps() > 0) alu(each);
                 },
                 [&](const Reduce& each) {
                   if (each.steps() > 0) reduce(each);
                 },
                 [](const OneOf<Finish, Unassigned> auto&) {},
             },
             operation);
}

void Executor::execute_step(const Operation& operation, const Uop& entries) {
  const LoopNest once{.uop_end = 1, .iter_out = 1, .iter_in = 1};
  const Uop first = std::exchange(buffers_.uop.front(), entries);
  std::visit(Overloaded{
                 [&](const Gemm& whole) { gemm({once, {}, whole.reset}); },
                 [&](const Alu& whole) { alu({once, whole.op, whole.use_imm, whole.imm}); },
                 [](const OneOf<Load, Store, Reduce, Finish, Unassigned> auto&) {},
             },
             operation);
  buffers_.uop.front() = first;
}

void Executor::store(const Store& store, uint8_t* rows, int64_t stride) const {
  const auto bytes = stored_bytes(store);
  const int64_t row_bytes = store.x_size * config_.lanes();
  for (int64_t y = 0; y < store.y_size; ++y) {
    execution::copy_row(rows + y * stride, &bytes[y * row_bytes], row_bytes);
  }
}

std::span<const uint8_t> Executor::stored_bytes(const Store& store) const {
  return buffers_.bytes(MemoryType::out, store.sram_base,
                        store.sram_base + store.memory_elements());
}

std::unique_ptr<Executor> make_executor(const Config& config, KernelSet kernels) {
  if (kernels == KernelSet::reference) return execution::make_reference_executor(config);
  // Parsing the name refuses a set that the CPU lacks.
  return execution::make_vector_executor(config, parse_kernel_set(name_of(kernels)));
}

}  // namespace vtakit
