#pragma once

// The one description of the binary format. Each function calls `field(name, width, member)` in
// packing order; the encoder, the decoder, the assembler, the disassembler and the config's check
// are visitors.

#include <algorithm>
#include <optional>
#include <string>

#include "vtakit/isa/encoding.hpp"

namespace vtakit::codec {

inline constexpr int sram_base_bits = 16;

/// A plain number is that of an unsigned field's bits.
struct Width {
  constexpr Width(int count) : bits(count) {}

  constexpr int64_t least() const { return is_signed ? -(int64_t{1} << (bits - 1)) : 0; }
  constexpr int64_t most() const { return least() + (int64_t{1} << bits) - 1; }

  int bits;
  bool is_signed = false;
};

constexpr Width signed_bits(int count) {
  Width width(count);
  width.is_signed = true;
  return width;
}

template <class Field>
void visit_fields(TokenFlags& flags, const Config& /*config*/, Field&& field) {
  field("pop_prev", 1, flags.pop_prev);
  field("pop_next", 1, flags.pop_next);
  field("push_prev", 1, flags.push_prev);
  field("push_next", 1, flags.push_next);
}

template <class Field>
void visit_fields(OneOf<Load, Store> auto& transfer, const Config& /*config*/, Field&& field) {
  field("memory_type", memory_type_bits, transfer.type);
  field("sram_base", sram_base_bits, transfer.sram_base);
  field("dram_base", 32, transfer.dram_base);
  field("y_size", transfer_size_bits, transfer.y_size);
  field("x_size", transfer_size_bits, transfer.x_size);
  field("x_stride", transfer_size_bits, transfer.x_stride);
  field("y_pad_0", 4, transfer.pad_top);
  field("y_pad_1", 4, transfer.pad_bottom);
  field("x_pad_0", 4, transfer.pad_left);
  field("x_pad_1", 4, transfer.pad_right);
}

template <class Field>
void visit_loop_fields(LoopNest& loop, const Config& config, MemoryType source, Field&& field) {
  field("uop_bgn", config.field_bits(MemoryType::uop), loop.uop_begin);
  field("uop_end", config.field_bits(MemoryType::uop) + 1, loop.uop_end);
  field("iter_out", iteration_bits, loop.iter_out);
  field("iter_in", iteration_bits, loop.iter_in);
  field("dst_factor_out", config.field_bits(MemoryType::acc), loop.dst.outer);
  field("dst_factor_in", config.field_bits(MemoryType::acc), loop.dst.inner);
  field("src_factor_out", config.field_bits(source), loop.src.outer);
  field("src_factor_in", config.field_bits(source), loop.src.inner);
}

template <class Field>
void visit_fields(Gemm& gemm, const Config& config, Field&& field) {
  field("reset", 1, gemm.reset);
  visit_loop_fields(gemm, config, MemoryType::inp, field);
  field("wgt_factor_out", config.field_bits(MemoryType::wgt), gemm.wgt.outer);
  field("wgt_factor_in", config.field_bits(MemoryType::wgt), gemm.wgt.inner);
}

template <class Field>
void visit_fields(Alu& alu, const Config& config, Field&& field) {
  bool unused = false;
  field("", 1, unused);
  visit_loop_fields(alu, config, MemoryType::acc, field);
  field("alu_opcode", alu_opcode_bits, alu.op);
  field("use_imm", 1, alu.use_imm);
  field("imm", signed_bits(16), alu.imm);
}

template <class Field>
void visit_fields(Reduce& reduce, const Config& /*config*/, Field&& field) {
  field("kind", reduce_kind_bits, reduce.kind);
  field("clear", 1, reduce.clear);
  field("wide", 1, reduce.wide);
  field("result", reduce_result_bits, reduce.result);
  field("table", 1, reduce.table);
  field("spare_15", 1, reduce.spare_15);
  field("uop_bgn", 16, reduce.uop_begin);
  field("uop_count", 13, reduce.uop_count);
  field("src_per_block", 1, reduce.src_per_block);
  field("scale_per_block", 1, reduce.scale_per_block);
  field("spare_47", 1, reduce.spare_47);
  field("zero_point", signed_bits(8), reduce.zero_point);
  field("taps", 8, reduce.taps);

  field("blocks", 10, reduce.blocks);
  field("scale", 6, reduce.scale);
  field("rows", 16, reduce.rows);
  field("columns", 16, reduce.columns);
  field("lead", 8, reduce.lead);
  field("trail", 8, reduce.trail);

  field("dst", 16, reduce.dst);
  field("dst_row", 16, reduce.dst_factors.outer);
  field("dst_column", 16, reduce.dst_factors.inner);
  field("wgt", 16, reduce.wgt);

  field("src", 16, reduce.src);
  field("src_row", 16, reduce.src_factors.outer);
  field("src_column", 16, reduce.src_factors.inner);
  field("wgt_block", 16, reduce.wgt_block);
}

template <class Field>
void visit_fields(Finish& /*finish*/, const Config& /*config*/, Field&& /*field*/) {}

template <class Field>
void visit_fields(Unassigned& /*unassigned*/, const Config& /*config*/, Field&& /*field*/) {}

/// Everything after the opcode.
template <class Field>
void visit_fields(Instruction& instruction, const Config& config, Field&& field) {
  visit_fields(instruction.flags, config, field);
  std::visit([&](auto& operation) { visit_fields(operation, config, field); },
             instruction.operation);
}

template <class Field>
void visit_fields(Uop& uop, const Config& config, Field&& field) {
  const int acc_bits = config.field_bits(MemoryType::acc);
  field("dst", acc_bits, uop.dst);
  field("src", std::max(acc_bits, config.field_bits(MemoryType::inp)), uop.src);
  field("wgt", config.field_bits(MemoryType::wgt), uop.wgt);
}

/// As in `GEMM`, or `OPCODE_7` for one that is not assigned.
std::string opcode_name(const Operation& operation);

/// What assembly text means by leaving a field out: one dense row, one turn of each loop.
int64_t implied_value(std::string_view field, const Operation& operation);

/// A complaint that names the field that `config` pushes out of its word, if it does.
std::optional<std::string> field_overflow(const Config& config);

}  // namespace vtakit::codec
