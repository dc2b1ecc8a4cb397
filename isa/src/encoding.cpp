#include "vtakit/isa/encoding.hpp"

#include <cstring>
#include <type_traits>

#include <fmt/format.h>

#include "fields.hpp"

namespace vtakit {
namespace codec {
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

class FieldLister {
 public:
  void operator()(std::string_view name, int bits, const auto& /*member*/) {
    const int first_bit = cursor_.place(bits);
    if (!name.empty()) places_.push_back({name, first_bit, bits});
  }

  std::vector<FieldPlace> places() && { return std::move(places_); }

 private:
  std::vector<FieldPlace> places_;
  BitCursor cursor_;
};

/// Names the buffers that have more entries than by default.
std::string deeper_buffers(const Config& config) {
  std::vector<std::string> parts;
  for (const MemoryType type : all_buffers) {
    if (type == MemoryType::out || config.depth(type) <= Config().depth(type)) continue;
    parts.push_back(fmt::format("LOG_{}_BUFF_SIZE gives {} entries, against {} by default",
                                name_of(type), config.depth(type), Config().depth(type)));
  }
  return fmt::format("{}; lower that, or the size of another buffer", fmt::join(parts, "; "));
}

/// `usual` is the layout in the default config, which fits. So the field that has grown the most
/// is to blame.
void check_layout_fits(std::string_view format, std::span<const FieldPlace> layout,
                       std::span<const FieldPlace> usual, int64_t word_bytes,
                       const Config& config) {
  const int end = layout.back().first_bit + layout.back().bits;
  if (end <= 8 * word_bytes) return;
  const auto growth = [&](const FieldPlace& field) {
    return field.bits - usual[&field - layout.data()].bits;
  };
  throw InputError(fmt::format("the {} field {} overflows: the word would have {} bits, not {}. {}",
                               format, std::ranges::max_element(layout, {}, growth)->name, end,
                               8 * word_bytes, deeper_buffers(config)));
}

}  // namespace

std::string opcode_name(int64_t opcode) {
  const InstructionDescription* row = instruction_with(opcode);
  return row != nullptr ? std::string(row->name) : fmt::format("OPCODE_{}", opcode);
}

Operation blank_operation(int64_t opcode) {
  const InstructionDescription* row = instruction_with(opcode);
  return row != nullptr ? row->blank : Unassigned{opcode};
}

void check_fields_fit(const Config& config) {
  check_layout_fits("uop", uop_layout(config), uop_layout(Config()), uop_bytes, config);
  for (const InstructionDescription& row : instruction_set) {
    check_layout_fits(row.name, layout_of(row.blank, config), layout_of(row.blank, Config()),
                      instruction_bytes, config);
  }
}

}  // namespace codec

InstructionWord encode(Instruction instruction, const Config& config) {
  codec::FieldWriter write;
  write("opcode", opcode_bits, opcode_of(instruction.operation));
  codec::visit_fields(instruction, config, write);
  return write.word();
}

uint32_t encode(Uop uop, const Config& config) {
  codec::FieldWriter write;
  codec::visit_fields(uop, config, write);
  return static_cast<uint32_t>(write.word()[0]);
}

Instruction decode(const InstructionWord& word, const Config& config) {
  codec::FieldReader read(word);
  int64_t opcode = 0;
  read("opcode", opcode_bits, opcode);
  Instruction instruction{codec::blank_operation(opcode)};
  codec::visit_fields(instruction, config, read);
  return instruction;
}

Uop decode_uop(uint32_t word, const Config& config) {
  Uop uop;
  codec::visit_fields(uop, config, codec::FieldReader({word, 0}));
  return uop;
}

Uop uop_at(const uint8_t* bytes, const Config& config) {
  uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return decode_uop(word, config);
}

std::vector<FieldPlace> layout_of(const Operation& operation, const Config& config) {
  codec::FieldLister list;
  list("opcode", opcode_bits, opcode_of(operation));
  Instruction instruction{operation};
  codec::visit_fields(instruction, config, list);
  return std::move(list).places();
}

std::vector<FieldPlace> uop_layout(const Config& config) {
  codec::FieldLister list;
  Uop uop;
  codec::visit_fields(uop, config, list);
  return std::move(list).places();
}

}  // namespace vtakit
