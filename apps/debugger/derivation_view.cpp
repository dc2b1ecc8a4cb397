#include "debugger/derivation_view.hpp"

#include <fmt/format.h>

#include "vtakit/isa/disassembly.hpp"

namespace vtakit::apps::debugger {
namespace {

std::string source_of(std::optional<int64_t> address, const Program& program, int64_t loader) {
  return address ? "from " + describe_address(program, *address, loader) : "as a pad";
}

std::string loader_of(const Derivation::Operand& operand, const Program& program) {
  if (!operand.loader) return "as the launch found it";
  return fmt::format("loaded by {} {}", *operand.loader,
                     source_of(operand.address, program, *operand.loader));
}

std::string show_operand(const Derivation::Operand& operand, MemoryType type,
                         const Program& program, int indent = 8) {
  return fmt::format("{0:{1}}{2}[{3}] row {4} = {5}\n{0:{1}}  {6}\n", "", indent, name_of(type),
                     operand.entry, operand.row, fmt::join(operand.values, " "),
                     loader_of(operand, program));
}

std::string show_product(const Derivation::Link& link, const Program& program) {
  const auto product = static_cast<int32_t>(int64_t{link.after} - link.before);
  return fmt::format("= {} + {}, the product of\n{}{}", link.before, product,
                     show_operand(link.operands[0], MemoryType::inp, program),
                     show_operand(link.operands[1], MemoryType::wgt, program));
}

/// The lines for an entry of a REDUCE, from what OUT got back to the inputs.
class ReductionView {
 public:
  ReductionView(const Reduce& reduce, const Derivation::Link& link, const Program& program)
      : reduce_(reduce), link_(link), reduction_(*link.reduction), program_(program) {}

  std::string text() const {
    std::string text = output_stage() + sum();
    for (const Derivation::Part& part : reduction_.parts) {
      text += reduce_.uses_window() ? tap(part) : uop(part);
    }
    return text;
  }

 private:
  std::string output_stage() const {
    if (!reduction_.output) return "";
    const auto& [channel, source, scaled, byte, table] = *reduction_.output;
    const std::string out = fmt::format("OUT[{}]", link_.entries.dst);
    std::string text;
    if (table) {
      text +=
          fmt::format("        {} = {} = byte {} of TABLE[{}], {}\n", out, table->values.front(),
                      table->row, table->entry, loader_of(*table, program_));
    }
    if (reduce_.writes_out()) {
      text += fmt::format("        {} = {} = min(max({} + {}, {}), {})\n", table ? "byte" : out,
                          byte, channel.zero_point, scaled, channel.min, channel.max);
    }
    return text + fmt::format(
                      "        scaled = {} = ({} + {}) x {} / 2^{}, rounded {}\n"
                      "          SCALE[{}] channel {}, {}\n",
                      scaled, reduction_.sum, channel.bias, channel.multiplier, channel.shift,
                      channel.twice ? "twice" : "once", source.entry, source.row,
                      loader_of(source, program_));
  }

  std::string sum() const {
    const bool is_maximum = reduce_.kind == Reduce::Kind::maximum;
    std::string combined = "the term alone";
    if (!reduce_.clear) {
      combined = is_maximum ? fmt::format("max({}, {})", link_.before, reduction_.term)
                            : fmt::format("{} {} {}", link_.before,
                                          reduce_.kind == Reduce::Kind::product ? 'x' : '+',
                                          reduction_.term);
    }
    return fmt::format("        sum = {} = {}\n        term = {} = {}the {} of{}\n", reduction_.sum,
                       combined, reduction_.term,
                       reduce_.wide ? fmt::format("2^{} x ", wide_shift) : "",
                       is_maximum ? "largest" : "sum",
                       reduction_.parts.empty() ? " nothing, since all weights are 0" : "");
  }

  std::string uop(const Derivation::Part& part) const {
    if (!part.input) return fmt::format("          uop {}: 0, a blank\n", part.place);
    return fmt::format("          uop {}: {}, the product of these, with a zero point of {}\n{}{}",
                       part.place, part.value, reduce_.zero_point,
                       show_operand(*part.input, MemoryType::inp, program_, 12),
                       show_operand(*part.weights, MemoryType::wgt, program_, 12));
  }

  std::string tap(const Derivation::Part& part) const {
    if (!part.input) return fmt::format("          tap {}: 0, a blank\n", part.place);
    const auto& [place, input, weights, value] = part;
    const std::string difference =
        fmt::format("{} - {}", input->values.front(), reduce_.zero_point);
    std::string text = fmt::format(
        "          tap {}: {} = {}\n            INP[{}] lane {}, {}\n", place, value,
        weights ? fmt::format("({}) x {}", difference, weights->values.front()) : difference,
        input->entry, input->row, loader_of(*input, program_));
    if (weights) {
      text += fmt::format("            WGT[{}] row {}, {}\n", weights->entry,
                          weights->row / program_.config.block(), loader_of(*weights, program_));
    }
    return text;
  }

  const Reduce& reduce_;
  const Derivation::Link& link_;
  const Derivation::Reduction& reduction_;
  const Program& program_;
};

std::string show_link(const Derivation::Link& link, const Replay& replay) {
  const Operation& operation = replay.stream()[link.index].operation;
  const Program& program = replay.program();
  const std::string reason = std::visit(
      Overloaded{
          [&](const Load&) { return source_of(link.address, program, link.index) + '\n'; },
          [&](const Gemm& gemm) {
            return gemm.reset ? "by a reset\n" : show_product(link, program);
          },
          [&](const Alu& alu) {
            return fmt::format("= {}({}, {}{})\n", name_of(alu.op), link.before, link.source,
                               alu.use_imm ? "" : fmt::format(" in ACC[{}]", link.entries.src));
          },
          [&](const Reduce& reduce) {
            return fmt::format("= {}\n{}",
                               reduce.result == Reduce::Result::scaled ? "scaled" : "sum",
                               ReductionView(reduce, link, program).text());
          },
          [](const OneOf<Store, Finish, Unassigned> auto&) -> std::string {
            throw InternalError(
                "a value is derived from an instruction that writes no accumulator");
          },
      },
      operation);
  return fmt::format("{:>5} {}{}: ACC[{}] = {} {}", link.index, mnemonic(operation),
                     link.step ? fmt::format(", step {}", *link.step) : "", link.entries.dst,
                     link.after, reason);
}

}  // namespace

std::string show_derivation(const Derivation& derivation, int64_t address, const Replay& replay) {
  const bool is_rescaled = !derivation.links.empty() && derivation.links.front().reduction;
  std::string text =
      fmt::format("{} = {}\n{:>5} STORE: lane {} of OUT[{}], {}\n",
                  describe_address(replay.program(), address, derivation.store), derivation.value,
                  derivation.store, derivation.lane, derivation.out_entry,
                  is_rescaled ? "from the output stage" : "the low byte of that lane of ACC");
  for (const Derivation::Link& link : derivation.links) text += show_link(link, replay);
  if (derivation.links.empty()) {
    text += fmt::format("      OUT[{}] is as the launch found it\n", derivation.out_entry);
  }
  for (const int64_t entry : derivation.inherited) {
    text += fmt::format("      ACC[{}] began as the launch found it\n", entry);
  }
  if (derivation.cut_short) {
    text += fmt::format("      and more; only the last {} are shown\n", derivation.links.size());
  }
  return text;
}

}  // namespace vtakit::apps::debugger
