#include "assembly/instruction_parser.hpp"

#include <algorithm>
#include <type_traits>

#include <fmt/format.h>

#include "fields.hpp"
#include "wording.hpp"

namespace vtakit::assembly {
namespace {

/// A row of the field table, and the value that the line gives it.
struct Field {
  std::string_view name;
  int64_t least = 0;
  int64_t most = 0;
  bool is_flag = false;
  /// For a field with named codes.
  std::string_view (*code_name)(int64_t) = nullptr;
  std::optional<int64_t> value;
};

using codec::visit_fields;

/// The operands of `.scale`.
template <class Visit>
void visit_fields(ChannelScale& channel, const Config& /*config*/, Visit&& field) {
  field("bias", codec::signed_bits(32), channel.bias);
  field("multiplier", codec::signed_bits(32), channel.multiplier);
  field("shift", 6, channel.shift);
  field("twice", 1, channel.twice);
  field("zero_point", codec::signed_bits(8), channel.zero_point);
  field("min", codec::signed_bits(8), channel.min);
  field("max", codec::signed_bits(8), channel.max);
}

/// The operands of an instruction, a uop or a channel's scale, by name.
class Operands {
 public:
  Operands(auto blank, const Config& config, LineScanner& line) : line_(line) {
    visit_fields(blank, config,
                 [&]<class T>(std::string_view name, codec::Width width, T /*member*/) {
                   Field field{name, width.least(), width.most(), std::is_same_v<T, bool>};
                   if constexpr (std::is_enum_v<T>) {
                     field.code_name = [](int64_t code) { return name_of(static_cast<T>(code)); };
                   }
                   if (!name.empty()) fields_.push_back(field);
                 });
  }

  Field* find(std::string_view name) {
    const auto field = std::ranges::find_if(
        fields_, [&](const Field& each) { return same_word(each.name, name); });
    return field != fields_.end() ? &*field : nullptr;
  }

  /// Reads `field=VALUE`, a flag or a code, of which `word` is the part that has been read.
  void read(std::string_view word, const LineScanner::Lookup& lookup) {
    Field* named = find(word);
    // TABLE is a result, and `table=` a field.
    if (named != nullptr && line_.accept("=")) {
      return set(*named, line_.value(lookup, named->name, named->least, named->most), word);
    }
    if (named != nullptr && named->is_flag) return set(*named, 1, word);
    std::vector<std::string_view> choices;
    for (Field& field : fields_) {
      if (field.code_name == nullptr) choices.push_back(field.name);
      for (int64_t code = 0; field.code_name != nullptr && code <= field.most; ++code) {
        const std::string_view name = field.code_name(code);
        if (same_word(name, word)) return set(field, code, word);
        if (!name.empty()) choices.push_back(name);
      }
    }
    if (named != nullptr) line_.expect("=");
    line_.fail_at(
        word, fmt::format("unknown operand {}; choose from {}", word, fmt::join(choices, ", ")));
  }

  /// Gives a field that the line leaves out a value that follows from `cause`.
  void imply(std::string_view name, int64_t value, std::string_view cause) {
    Field& field = *find(name);
    if (field.value) return;
    if (value > field.most) {
      line_.fail_at(cause, fmt::format("this makes {} {}, but it must be at most {}", name, value,
                                       field.most));
    }
    field.value = value;
  }

  /// `otherwise` gives the value of a field that has none.
  void assign_to(auto& target, const Config& config, auto&& otherwise) {
    visit_fields(target, config,
                 [&]<class T>(std::string_view name, codec::Width /*width*/, T& member) {
                   if (const Field* field = find(name)) {
                     member = static_cast<T>(field->value.value_or(otherwise(name)));
                   }
                 });
  }

 private:
  void set(Field& field, int64_t value, std::string_view place) {
    if (field.value) line_.fail_at(place, fmt::format("{} is given twice", field.name));
    field.value = value;
  }

  LineScanner& line_;
  std::vector<Field> fields_;
};

Operation parse_mnemonic(LineScanner& line, const Features& features) {
  const std::string_view word = line.word("an instruction or a directive");
  std::vector<std::string_view> names;
  for (const InstructionDescription& row : instruction_set) {
    if (features.has(row.needs)) names.push_back(row.name);
    if (!same_word(row.name, word)) continue;
    if (!features.has(row.needs))
      line.fail_at(word, fmt::format("{} needs .config ISA=vtax", row.name));
    return row.blank;
  }
  for (int64_t opcode = 0; opcode < 1 << opcode_bits; ++opcode) {
    const InstructionDescription* row = instruction_with(opcode);
    const bool may_mean_nothing = row == nullptr || row->slots > 1 || !features.has(row->needs);
    if (may_mean_nothing && same_word(codec::opcode_name(Unassigned{opcode}), word)) {
      return Unassigned{opcode};
    }
  }
  line.fail_at(word,
               fmt::format("unknown instruction {}; choose from {}", word, fmt::join(names, ", ")));
}

std::string loadable_types(const Config& config) {
  std::vector<std::string_view> names;
  for (const MemoryType type : all_memory_types) {
    if (description_of(type).is_loadable && config.depth(type) > 0) names.push_back(name_of(type));
  }
  return wording::listed(names, "or");
}

class InstructionParser {
 public:
  InstructionParser(LineScanner& line, const Symbols& symbols, const Program& program)
      : line_(line),
        symbols_(symbols),
        program_(program),
        start_(line.here()),
        instruction_{parse_mnemonic(line, program.config.core().features)},
        operands_(instruction_, program.config, line) {}

  Instruction parse() && {
    while (!line_.at_end()) {
      const std::string_view word = line_.word("an operand");
      if (same_word(word, "uops") && block_.empty()) {
        line_.expect("=");
        block_ = line_.word("the name of a block of uops");
      } else {
        operands_.read(word, [&](std::string_view name) { return value_of(name, word); });
      }
      line_.accept(",");
    }
    complete();
    // Implied values follow from those given, so it takes two rounds.
    for (int round = 0; round < 2; ++round) {
      operands_.assign_to(instruction_, program_.config, [&](std::string_view field) {
        return codec::implied_value(field, instruction_.operation);
      });
    }
    return instruction_;
  }

 private:
  /// Of the memory type that the line has named so far; `place` needs to know.
  MemoryType memory_type(std::string_view place) {
    if (const auto store = store_of(instruction_.operation)) return store->type;
    if (!load_of(instruction_.operation)) {
      line_.fail_at(place, "only a LOAD or a STORE has elements to count");
    }
    const std::optional<int64_t> type = operands_.find("memory_type")->value;
    if (!type)
      line_.fail_at(place, "LOAD must first name its buffer: " + loadable_types(program_.config));
    return static_cast<MemoryType>(*type);
  }

  int64_t in_elements(int64_t bytes, MemoryType type, std::string_view name,
                      const char* what) const {
    const int64_t element = program_.config.element_bytes(type);
    if (bytes % element == 0) return bytes / element;
    line_.fail_at(
        name, fmt::format("the {} of {} is {}, which is no multiple of an element's {} bytes", what,
                          name, bytes, element));
  }

  int64_t address_of(const Symbol& symbol, std::string_view name) {
    return in_elements(program_.regions[*symbol.region].address, memory_type(name), name,
                       "address");
  }

  int64_t count_of(const Symbol& symbol, std::string_view name) {
    if (!symbol.region) line_.fail_at(name, fmt::format("{} is a constant, not a region", name));
    const MemoryType type = symbol.value ? MemoryType::uop : memory_type(name);
    return in_elements(program_.regions[*symbol.region].bytes, type, name, "size");
  }

  int64_t value_of(std::string_view name, std::string_view field) {
    if (same_word(name, "count") && line_.accept("(")) {
      const std::string_view region = line_.word("the name of a region");
      line_.expect(")");
      return count_of(symbols_.find(line_, region), region);
    }
    const Symbol& symbol = symbols_.find(line_, name);
    if (!symbol.region || !same_word(field, "dram_base")) return symbols_.value_of(line_, name);
    const int64_t address = address_of(symbol, name);
    if (program_.regions[*symbol.region].bytes == 0) {
      line_.fail_at(
          name,
          fmt::format("{} is empty, and so lies on what follows it; give it data or bytes=", name));
    }
    return address;
  }

  void complete() {
    std::visit(
        Overloaded{
            [&](const Load&) { memory_type(start_); },
            [&](const Store&) {
              operands_.imply("memory_type", static_cast<int64_t>(MemoryType::out), start_);
            },
            [&](const Alu&) {
              if (!operands_.find("alu_opcode")->value) {
                line_.fail_at(start_, "ALU must name its operation: " +
                                          wording::listed(wording::names_of(all_alu_ops), "or"));
              }
              operands_.imply("use_imm", operands_.find("imm")->value.has_value(), start_);
            },
            [&](const Reduce&) {
              if (operands_.find("kind")->value) return;
              line_.fail_at(start_, "REDUCE must name its kind: " +
                                        wording::listed(wording::names_of(all_reduce_kinds), "or"));
            },
            [](const OneOf<Gemm, Finish, Unassigned> auto&) {},
        },
        instruction_.operation);
    if (!block_.empty()) use_block();
  }

  void use_block() {
    const Symbol& block = symbols_.find(line_, block_);
    if (!block.value || !block.region) {
      line_.fail_at(block_, fmt::format("{} is not a block of uops", block_));
    }
    const int64_t count = count_of(block, block_);
    if (count == 0) line_.fail_at(block_, fmt::format("{} has no uops", block_));
    if (loop_of(instruction_.operation) != nullptr) {
      operands_.imply("uop_bgn", *block.value, block_);
      operands_.imply("uop_end", *block.value + count, block_);
    } else if (std::holds_alternative<Reduce>(instruction_.operation)) {
      operands_.imply("uop_bgn", *block.value, block_);
      operands_.imply("uop_count", count, block_);
    } else if (load_of(instruction_.operation) && memory_type(block_) == MemoryType::uop) {
      operands_.imply("sram_base", *block.value, block_);
      operands_.imply("dram_base", address_of(block, block_), block_);
      operands_.imply("x_size", count, block_);
    } else {
      line_.fail_at(block_, "only LOAD UOP, GEMM, ALU and REDUCE take uops");
    }
  }

  LineScanner& line_;
  const Symbols& symbols_;
  const Program& program_;
  std::string_view start_;
  Instruction instruction_;
  Operands operands_;
  /// The value of `uops`.
  std::string_view block_;
};

}  // namespace

// A listing's index means nothing, so that lines can be added and removed. Its module must be true.
Instruction parse_instruction(LineScanner& line, const Symbols& symbols, const Program& program) {
  std::string_view module;
  if (line.at_digit()) {
    line.token();
    module = line.word("the module, which follows an index");
  }
  const Instruction instruction = InstructionParser(line, symbols, program).parse();
  const std::string_view actual = name_of(module_of(instruction.operation));
  if (!module.empty() && !same_word(module, actual)) {
    line.fail_at(module, fmt::format("this instruction runs in {}, not in {}", actual, module));
  }
  return instruction;
}

Uop parse_uop(LineScanner& line, const Symbols& symbols, const Config& config) {
  Uop uop;
  Operands operands(uop, config, line);
  while (!line.at_end()) {
    operands.read(line.word("dst, src or wgt"),
                  [&](std::string_view name) { return symbols.value_of(line, name); });
    line.accept(",");
  }
  operands.assign_to(uop, config, [](std::string_view /*field*/) { return 0; });
  return uop;
}

ChannelScales parse_scale(LineScanner& line, const Symbols& symbols, const Config& config) {
  const auto lookup = [&](std::string_view name) { return symbols.value_of(line, name); };
  ChannelScale channel;
  std::optional<int64_t> count;
  Operands operands(channel, config, line);
  while (!line.at_end()) {
    if (const std::string_view word = line.word("an operand"); same_word(word, "channels")) {
      if (count) line.fail_at(word, "channels is given twice");
      line.expect("=");
      count = line.value(lookup, "channels", 1, scale_entries * config.block());
    } else {
      operands.read(word, lookup);
    }
    line.accept(",");
  }
  operands.assign_to(channel, config, [](std::string_view field) {
    if (field == "min") return INT8_MIN;
    if (field == "max") return INT8_MAX;
    return field == "multiplier" ? 1 : 0;
  });
  return {channel, count.value_or(1)};
}

}  // namespace vtakit::assembly
