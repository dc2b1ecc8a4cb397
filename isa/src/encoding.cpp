#include "vtakit/isa/encoding.hpp"

#include <cstring>
#include <tuple>
#include <type_traits>

#include <fmt/format.h>

#include "fields.hpp"

namespace vtakit {
namespace {

constexpr uint64_t low_bits(int count) { return (uint64_t{1} << count) - 1; }

/// Lays fields out as a C compiler does bit-fields: none straddles two 64-bit words.
class BitCursor {
 public:
  int place(int bits) {
    if (next_ < 64 && next_ + bits > 64) next_ = 64;
    next_ += bits;
    return next_ - bits;
  }

 private:
  int next_ = 0;
};

class FieldWriter {
 public:
  template <class T>
  void operator()(const char* name, int bits, T member) {
    // The immediate is the one signed field, and its type holds exactly what fits.
    constexpr bool is_immediate = std::is_same_v<T, int16_t>;
    const auto value = static_cast<int64_t>(member);
    if (!is_immediate && static_cast<uint64_t>(value) > low_bits(bits)) {
      throw InputError(fmt::format("{} is {}, which does not fit in {} bits", name, value, bits));
    }
    const int offset = cursor_.place(bits);
    word_[offset / 64] |= (static_cast<uint64_t>(value) & low_bits(bits)) << (offset % 64);
  }

  const InstructionWord& word() const { return word_; }

 private:
  InstructionWord word_{};
  BitCursor cursor_;
};

class FieldReader {
 public:
  explicit FieldReader(const InstructionWord& word) : word_(word) {}

  template <class T>
  void operator()(const char* /*name*/, int bits, T& member) {
    const int offset = cursor_.place(bits);
    member = static_cast<T>((word_[offset / 64] >> (offset % 64)) & low_bits(bits));
  }

 private:
  InstructionWord word_;
  BitCursor cursor_;
};

/// Names the buffers that have more entries than by default.
std::string deeper_buffers(const Config& config) {
  std::vector<std::string> parts;
  for (const MemoryType type :
       {MemoryType::uop, MemoryType::inp, MemoryType::wgt, MemoryType::acc}) {
    if (config.depth(type) <= Config().depth(type)) continue;
    parts.push_back(fmt::format("LOG_{}_BUFF_SIZE gives {} entries, against {} by default",
                                name_of(type), config.depth(type), Config().depth(type)));
  }
  return fmt::format("{}; lower that, or the size of another buffer", fmt::join(parts, "; "));
}

}  // namespace

int64_t opcode_of(const Operation& operation) {
  const auto* unassigned = std::get_if<Unassigned>(&operation);
  return unassigned != nullptr ? unassigned->opcode : static_cast<int64_t>(operation.index());
}

Operation blank_operation(int64_t opcode) {
  static constexpr std::array<Operation, 5> assigned{Load{}, Store{}, Gemm{}, Finish{}, Alu{}};
  return opcode < std::ssize(assigned) ? assigned[opcode] : Unassigned{opcode};
}

InstructionWord encode(Instruction instruction, const Config& config) {
  FieldWriter write;
  write("opcode", opcode_bits, opcode_of(instruction.operation));
  visit_fields(instruction, config, write);
  return write.word();
}

uint32_t encode(Uop uop, const Config& config) {
  FieldWriter write;
  visit_fields(uop, config, write);
  return static_cast<uint32_t>(write.word()[0]);
}

Instruction decode(const InstructionWord& word, const Config& config) {
  FieldReader read(word);
  int64_t opcode = 0;
  read("opcode", opcode_bits, opcode);
  Instruction instruction{blank_operation(opcode)};
  visit_fields(instruction, config, read);
  return instruction;
}

Uop decode_uop(uint32_t word, const Config& config) {
  Uop uop;
  visit_fields(uop, config, FieldReader({word, 0}));
  return uop;
}

Uop uop_at(const uint8_t* bytes, const Config& config) {
  uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return decode_uop(word, config);
}

void check_fields_fit(const Config& config) {
  const auto check = [&](const char* format, auto value, int first_bit, int size) {
    // Every word fits the default config, so the field that has grown the most is to blame.
    std::vector<int> usual;
    visit_fields(value, Config(), [&](const char*, int bits, auto&) { usual.push_back(bits); });
    BitCursor cursor;
    int end = cursor.place(first_bit);
    const char* culprit = "";
    int growth = 0;
    auto usual_bits = usual.begin();
    visit_fields(value, config, [&](const char* name, int bits, auto& /*member*/) {
      end = cursor.place(bits) + bits;
      if (const int grown = bits - *usual_bits++; grown > growth) {
        std::tie(culprit, growth) = std::pair(name, grown);
      }
    });
    if (end <= size) return;
    throw InputError(
        fmt::format("the {0} field {1} overflows: the word would have {2} bits, not {3}. {4}",
                    format, culprit, end, size, deeper_buffers(config)));
  };
  check("uop", Uop{}, 0, 32);
  check("GEMM", Instruction{Gemm{}}, opcode_bits, 128);
  check("ALU", Instruction{Alu{}}, opcode_bits, 128);
}

}  // namespace vtakit
