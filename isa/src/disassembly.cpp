#include "vtakit/isa/disassembly.hpp"

#include <type_traits>

#include <fmt/format.h>

#include "fields.hpp"

namespace vtakit {
namespace codec {
namespace {

template <class Fields, class Visit>
void visit_any_width(Fields& fields, Visit visit) {
  const Config any_config;
  visit_fields(fields, any_config,
               [&](const char* name, Width /*width*/, auto value) { visit(name, value); });
}

}  // namespace

int64_t implied_value(std::string_view field, const Operation& operation) {
  const auto in_loops = [&](const LoopNest& loop) -> int64_t {
    return (field == "iter_out" || field == "iter_in") && loop.uop_end > loop.uop_begin;
  };
  return std::visit(Overloaded{
                        [&](const OneOf<Load, Store> auto& transfer) -> int64_t {
                          if (field == "y_size") return transfer.x_size > 0;
                          return field == "x_stride" ? transfer.x_size : 0;
                        },
                        [&](const Gemm& gemm) { return in_loops(gemm); },
                        [&](const Alu& alu) -> int64_t {
                          return field == "use_imm" ? alu.imm != 0 : in_loops(alu);
                        },
                        [&](const Reduce& reduce) -> int64_t {
                          return (field == "blocks" || field == "rows" || field == "columns") &&
                                 reduce.uop_count > 0;
                        },
                        [](const OneOf<Finish, Unassigned> auto&) -> int64_t { return 0; },
                    },
                    operation);
}

}  // namespace codec

std::string mnemonic(Operation operation) {
  std::string text = codec::opcode_name(operation);
  const auto add_code = [&]<class T>(const char* name, T value) {
    if constexpr (std::is_enum_v<T>) {
      text += name_of(value).empty() ? fmt::format(" {}={}", name, static_cast<int>(value))
                                     : fmt::format(" {}", name_of(value));
    }
  };
  std::visit([&](auto& fields) { codec::visit_any_width(fields, add_code); }, operation);
  return text;
}

std::string disassemble(Instruction instruction) {
  std::string text = mnemonic(instruction.operation);
  const auto add_field = [&]<class T>(const char* name, T value) {
    if constexpr (!std::is_enum_v<T>) {
      if (value == T{} && codec::implied_value(name, instruction.operation) == 0) return;
      text += std::is_same_v<T, bool> && value ? fmt::format(" {}", name)
                                               : fmt::format(" {}={:d}", name, value);
    }
  };
  std::visit([&](auto& fields) { codec::visit_any_width(fields, add_field); },
             instruction.operation);
  codec::visit_any_width(instruction.flags, add_field);
  return text;
}

std::string disassemble(Uop uop) {
  return fmt::format("dst={} src={} wgt={}", uop.dst, uop.src, uop.wgt);
}

}  // namespace vtakit
