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

/// The operands of an instruction or of a uop, by name.
class Operands {
 public:
  Operands(auto blank, const Config& config, LineScanner& line) : line_(line) {
    codec::visit_fields(blank, config, [&]<class T>(std::string_view name, int bits, T /*member*/) {
      const int64_t least = std::is_same_v<T, int16_t> ? INT16_MIN : 0;
      Field field{name, least, least + (int64_t{1} << bits) - 1, std::is_same_v<T, bool>};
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
    if (Field* field = find(word)) {
      if (field->is_flag && line_.peek() != '=') return set(*field, 1, word);
      line_.expect("=");
      return set(*field, line_.value(lookup, field->name, field->least, field->most), word);
    }
    std::vector<std::string_view> choices;
    for (Field& field : fields_) {
      if (field.code_name == nullptr) choices.push_back(field.name);
      for (int64_t code = 0; field.code_name != nullptr && code <= field.most; ++code) {
        const std::string_view name = field.code_name(code);
        if (same_word(name, word)) return set(field, code, word);
        if (!name.empty()) choices.push_back(name);
      }
    }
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
    codec::visit_fields(target, config,
                        [&]<class T>(std::string_view name, int /*bits*/, T& member) {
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

Operation parse_mnemonic(LineScanner& line) {
  const std::string_view word = line.word("an instruction or a directive");
  for (int64_t opcode = 0; opcode < 1 << opcode_bits; ++opcode) {
    if (same_word(codec::opcode_name(opcode), word)) return codec::blank_operation(opcode);
  }
  std::array<std::string_view, instruction_set.size()> names;
  std::ranges::transform(instruction_set, names.begin(), &InstructionDescription::name);
  line.fail_at(word,
               fmt::format("unknown instruction {}; choose from {}", word, fmt::join(names, ", ")));
}

std::string loadable_types() {
  std::vector<std::string_view> names;
  for (const MemoryType type : all_memory_types) {
    if (description_of(type).is_loadable) names.push_back(name_of(type));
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
        instruction_{parse_mnemonic(line)},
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
    if (!type) line_.fail_at(place, "LOAD must first name its buffer: " + loadable_types());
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
    std::visit(Overloaded{
                   [&](const Load&) { memory_type(start_); },
                   [&](const Store&) {
                     operands_.imply("memory_type", static_cast<int64_t>(MemoryType::out), start_);
                   },
                   [&](const Alu&) {
                     if (!operands_.find("alu_opcode")->value) {
                       line_.fail_at(start_,
                                     "ALU must name its operation: " +
                                         wording::listed(wording::names_of(all_alu_ops), "or"));
                     }
                     operands_.imply("use_imm", operands_.find("imm")->value.has_value(), start_);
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
    } else if (load_of(instruction_.operation) && memory_type(block_) == MemoryType::uop) {
      operands_.imply("sram_base", *block.value, block_);
      operands_.imply("dram_base", address_of(block, block_), block_);
      operands_.imply("x_size", count, block_);
    } else {
      line_.fail_at(block_, "only LOAD UOP, GEMM and ALU take uops");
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

}  // namespace vtakit::assembly
