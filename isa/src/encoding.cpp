#include "vtakit/isa/encoding.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>

#include <fmt/format.h>

#include "fields.hpp"

namespace vtakit {
namespace codec {
namespace {

constexpr uint64_t low_bits(int count) { return (uint64_t{1} << count) - 1; }

/// Room for the longest instruction.
using Slots = std::array<InstructionWord, 2>;

constexpr uint64_t& word_at(Slots& slots, int bit) { return slots[bit / 128][bit / 64 % 2]; }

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
  void operator()(const char* name, Width width, T member) {
    const auto value = static_cast<int64_t>(member);
    if (value < width.least() || value > width.most()) refuse(name, value, width.bits);
    const int offset = cursor_.place(width.bits);
    word_at(slots_, offset) |= (static_cast<uint64_t>(value) & low_bits(width.bits))
                               << (offset % 64);
  }

  const Slots& slots() const { return slots_; }

 private:
  [[noreturn, gnu::noinline]] static void refuse(const char* name, int64_t value, int bits) {
    throw InputError(fmt::format("{} is {}, which does not fit in {} bits", name, value, bits));
  }

  Slots slots_{};
  BitCursor cursor_;
};

class FieldReader {
 public:
  explicit FieldReader(const InstructionWord& first, const InstructionWord& second = {})
      : slots_{first, second} {}

  template <class T>
  void operator()(const char* /*name*/, Width width, T& member) {
    const int offset = cursor_.place(width.bits);
    const auto bits =
        static_cast<int64_t>((word_at(slots_, offset) >> (offset % 64)) & low_bits(width.bits));
    member =
        static_cast<T>(width.is_signed && bits > width.most() ? bits + 2 * width.least() : bits);
  }

 private:
  Slots slots_;
  BitCursor cursor_;
};

class FieldLister {
 public:
  void operator()(std::string_view name, Width width, const auto& /*member*/) {
    const int first_bit = cursor_.place(width.bits);
    if (!name.empty()) places_.push_back({name, first_bit, width.bits});
  }

  std::vector<FieldPlace> places() && { return std::move(places_); }

 private:
  std::vector<FieldPlace> places_;
  BitCursor cursor_;
};

/// Names the buffers that have more entries than by default.
std::string deeper_buffers(const Config& config) {
  std::vector<std::string> parts;
  for (const MemoryType type : Config().buffers()) {
    if (type == MemoryType::out || config.depth(type) <= Config().depth(type)) continue;
    parts.push_back(fmt::format("LOG_{}_BUFF_SIZE gives {} entries, against {} by default",
                                name_of(type), config.depth(type), Config().depth(type)));
  }
  const bool entries_shrank = config.block() < Config().block();
  return fmt::format(
      "{}; lower that, or the size of another buffer{}", fmt::join(parts, "; "),
      entries_shrank ? ", or raise LOG_BLOCK, which makes entries larger and fewer" : "");
}

/// `usual` is the layout in the default config, which fits. So the field that has grown the most
/// is to blame.
std::optional<std::string> overflow_in(std::string_view format, std::span<const FieldPlace> layout,
                                       std::span<const FieldPlace> usual, int64_t word_bytes,
                                       const Config& config) {
  const int end = layout.back().first_bit + layout.back().bits;
  if (end <= 8 * word_bytes) return std::nullopt;
  const auto growth = [&](const FieldPlace& field) {
    return field.bits - usual[&field - layout.data()].bits;
  };
  return fmt::format("the {} field {} overflows: the word would have {} bits, not {}. {}", format,
                     std::ranges::max_element(layout, {}, growth)->name, end, 8 * word_bytes,
                     deeper_buffers(config));
}

// Flattened, as the decoders are, the list of fields becomes plain shifts and masks.
[[gnu::flatten]] Slots encoded(Instruction instruction, const Config& config) {
  FieldWriter write;
  write("opcode", opcode_bits, opcode_of(instruction.operation));
  visit_fields(instruction, config, write);
  return write.slots();
}

/// Null where the opcode means nothing to this core, which then cannot know its length either.
const InstructionDescription* row_for(const InstructionWord& first, const Config& config) {
  const InstructionDescription* row =
      instruction_with(static_cast<int64_t>(first[0] & low_bits(opcode_bits)));
  return row != nullptr && config.core().features.has(row->needs) ? row : nullptr;
}

}  // namespace

std::string opcode_name(const Operation& operation) {
  const int64_t opcode = opcode_of(operation);
  return std::holds_alternative<Unassigned>(operation)
             ? fmt::format("OPCODE_{}", opcode)
             : std::string(instruction_with(opcode)->name);
}

std::optional<std::string> field_overflow(const Config& config) {
  auto overflow = overflow_in("uop", uop_layout(config), uop_layout(Config()), uop_bytes, config);
  for (const InstructionDescription& row : instruction_set) {
    if (overflow) break;
    overflow = overflow_in(row.name, layout_of(row.blank, config), layout_of(row.blank, Config()),
                           row.slots * instruction_bytes, config);
  }
  return overflow;
}

}  // namespace codec

void append_encoded(std::vector<InstructionWord>& slots, const Instruction& instruction,
                    const Config& config) {
  const codec::Slots own = codec::encoded(instruction, config);
  std::copy_n(own.begin(), slots_of(instruction.operation), std::back_inserter(slots));
}

std::vector<InstructionWord> encode_stream(std::span<const Instruction> stream,
                                           const Config& config) {
  std::vector<InstructionWord> slots;
  slots.reserve(stream.size());
  for (const Instruction& instruction : stream) append_encoded(slots, instruction, config);
  return slots;
}

[[gnu::flatten]] void add_flags(InstructionWord& first, TokenFlags flags, const Config& config) {
  codec::FieldWriter write;
  write("opcode", opcode_bits, 0);
  codec::visit_fields(flags, config, write);
  first[0] |= write.slots()[0][0];
}

InstructionWord encode(const Instruction& instruction, const Config& config) {
  if (slots_of(instruction.operation) > 1) {
    throw InputError(codec::opcode_name(instruction.operation) +
                     " does not fit in one slot; use append_encoded");
  }
  return codec::encoded(instruction, config).front();
}

[[gnu::flatten]] uint32_t encode(Uop uop, const Config& config) {
  codec::FieldWriter write;
  codec::visit_fields(uop, config, write);
  return static_cast<uint32_t>(write.slots()[0][0]);
}

int64_t slots_from(const InstructionWord& first, const Config& config) {
  const InstructionDescription* row = codec::row_for(first, config);
  return row != nullptr ? row->slots : 1;
}

[[gnu::flatten]] Instruction decode_first(std::span<const InstructionWord> slots,
                                          const Config& config) {
  const InstructionDescription* row = codec::row_for(slots.front(), config);
  const bool is_whole = row != nullptr && row->slots <= std::ssize(slots);
  codec::FieldReader read(slots.front(), is_whole ? slots[row->slots - 1] : InstructionWord{});
  int64_t opcode = 0;
  read("opcode", opcode_bits, opcode);
  Instruction instruction{is_whole ? row->blank : Unassigned{opcode}};
  codec::visit_fields(instruction, config, read);
  return instruction;
}

Instruction decode(const InstructionWord& word, const Config& config) {
  return decode_first({&word, 1}, config);
}

Uop decode_uop(uint32_t word, const Config& config) {
  Uop uop;
  codec::visit_fields(uop, config, codec::FieldReader(InstructionWord{word, 0}));
  return uop;
}

[[gnu::flatten]] Uop uop_at(const uint8_t* bytes, const Config& config) {
  uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return decode_uop(word, config);
}

[[gnu::flatten]] void decode_uops(const uint8_t* bytes, std::span<Uop> uops, const Config& config) {
  // The compiler can then see that the fields' widths stay, and works them out once.
  Uop* __restrict const to = uops.data();
  for (std::size_t i = 0; i < uops.size(); ++i) to[i] = uop_at(bytes + i * uop_bytes, config);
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
