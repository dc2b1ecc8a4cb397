#include <algorithm>
#include <cstring>
#include <map>
#include <ostream>

#include <fmt/format.h>

#include "known_uops.hpp"
#include "vtakit/isa/assembly.hpp"
#include "vtakit/isa/disassembly.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/isa/token_pairs.hpp"
#include "vtakit/isa/validate.hpp"

namespace vtakit {
namespace assembly {
namespace {

constexpr int64_t bytes_a_line = 32;
constexpr int64_t uops_a_line = 3;
/// As wide as an index and a module.
constexpr std::string_view margin = "               ";

/// A string that the assembler reads back, and that is safe in a terminal.
std::string in_quotes(std::string_view text) {
  const bool plain = printable(text) == text;
  std::string result = "\"";
  for (const char c : text) {
    const bool as_it_is = plain || (c >= ' ' && c <= '~' && c != '"' && c != '\\');
    result += as_it_is ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
  }
  return result + '"';
}

class Listing {
 public:
  Listing(const Program& program, std::ostream& out)
      : program_(program),
        out_(out),
        stream_(decode_stream(program)),
        pairs_(stream_, program.tokens),
        known_(program),
        is_uop_(ceil_div(std::ssize(program.memory), uop_bytes)) {}

  void write(bool with_data) {
    for (const std::string& setting : program_.config.settings()) line(".config {}", setting);
    for (const TokenQueue queue : token_queues) {
      if (program_.tokens[queue] > 0) line(".tokens {}={}", name_of(queue), program_.tokens[queue]);
    }
    int64_t index = 0;
    for (const Layer& layer : program_.layers) {
      write_unlayered(index, layer.begin);
      line("\n.layer {} op={} macs={}", in_quotes(layer.name), in_quotes(layer.op), layer.macs);
      for (index = layer.begin; index < layer.end; ++index) write_instruction(index);
    }
    write_unlayered(index, std::ssize(stream_));

    line("\n.memory {:#x}", program_.memory.size());
    for (const auto& [name, address, bytes, since] : program_.regions) {
      line(".region {} at={:#x} bytes={:#x}{}", in_quotes(name), address, bytes,
           since > 0 ? fmt::format(" since={}", since) : "");
    }
    if (!with_data) return;
    write_memory();
    if (!program_.buffers) return;
    for (const MemoryType type : program_.config.buffers()) write_buffer(type);
  }

 private:
  /// The uops of a range, as they were last printed.
  struct Printed {
    int64_t index = 0;
    std::vector<Uop> uops;
  };

  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    out_ << fmt::format(format, std::forward<Values>(values)...) << '\n';
  }

  void write_unlayered(int64_t begin, int64_t end) {
    const bool follows_layer = !program_.layers.empty() && program_.layers.front().begin < end;
    if (follows_layer && begin < end) line(".endlayer");
    for (int64_t index = begin; index < end; ++index) write_instruction(index);
  }

  void write_instruction(int64_t index) {
    const Instruction& instruction = stream_[index];
    std::vector<std::string> notes = token_notes(index);
    const std::optional<FindingKind> fault = fault_in(index);
    if (fault) {
      notes.emplace_back(name_of(*fault));
    } else {
      follow(index, notes);
    }
    if (const auto& [file, lines] = program_.source; !lines.empty()) {
      notes.push_back(fmt::format("{}:{}", printable(file), lines[index]));
    }
    line("{:>5} {:<8} {}{}{}", index, name_of(module_of(instruction.operation)),
         disassemble(instruction), notes.empty() ? "" : "  # ", fmt::join(notes, "; "));
    if (steps_of(instruction.operation) == 0) return;
    // That of a loop begins with its uops.
    const Access uops = *footprint(instruction.operation, program_.config, {}).begin();
    if (uops.end <= std::ssize(known_.uops())) write_uops(index, uops.begin, uops.end);
  }

  std::vector<std::string> token_notes(int64_t index) const {
    std::vector<std::string> notes;
    const auto or_none = [](std::optional<int64_t> other) -> std::string {
      if (other == earlier_launch) return "an earlier launch";
      return other ? fmt::to_string(*other) : "nothing";
    };
    for (const TokenQueue queue : token_queues) {
      if (!pops(stream_[index], queue)) continue;
      notes.push_back(fmt::format("{} from {}", pop_flag_name(queue),
                                  or_none(pairs_.pusher_for(index, queue))));
    }
    for (const TokenQueue queue : token_queues) {
      if (!pushes(stream_[index], queue)) continue;
      notes.push_back(
          fmt::format("{} to {}", push_flag_name(queue), or_none(pairs_.popper_for(index, queue))));
    }
    return notes;
  }

  std::optional<FindingKind> fault_in(int64_t index) const {
    try {
      check_legal({index, stream_[index]}, program_.config);
      check_ranges({index, stream_[index]}, program_.config, known_.uops(),
                   std::ssize(program_.memory));
    } catch (const Fault& fault) {
      return fault.finding().kind;
    }
    return std::nullopt;
  }

  void follow(int64_t index, std::vector<std::string>& notes) {
    const Operation& operation = stream_[index].operation;
    known_.follow(operation);
    const std::optional<Load> load = load_of(operation);
    for (const Access& access : footprint(operation, program_.config, known_.uops())) {
      if (access.space != Space::dram) continue;
      notes.push_back("at " + describe_address(program_, access.begin, index));
      if (!load || load->type != MemoryType::uop) continue;
      std::fill(is_uop_.begin() + access.begin / uop_bytes,
                is_uop_.begin() + access.end / uop_bytes, true);
    }
  }

  void write_uops(int64_t index, int64_t begin, int64_t end) {
    const auto uops = known_.uops().subspan(begin, end - begin);
    Printed& printed = printed_[{begin, end}];
    if (std::ssize(uops) > uops_a_line && std::ranges::equal(uops, printed.uops)) {
      return line("{}# the uops of instruction {}", margin, printed.index);
    }
    printed = {index, {uops.begin(), uops.end()}};
    for (int64_t first = begin; first < end; first += uops_a_line) {
      std::vector<std::string> texts;
      for (int64_t entry = first; entry < std::min(first + uops_a_line, end); ++entry) {
        texts.push_back(
            fmt::format("uop {}: {}", entry,
                        known_.knows(entry) ? disassemble(known_.uops()[entry]) : "unknown"));
      }
      line("{}# {}", margin, fmt::join(texts, " | "));
    }
  }

  /// False if the bytes have bits that no field of a uop would keep.
  bool write_as_uop(const uint8_t* bytes) {
    const Uop uop = uop_at(bytes, program_.config);
    const uint32_t word = encode(uop, program_.config);
    if (std::memcmp(&word, bytes, sizeof word) != 0) return false;
    line(".uop {}", disassemble(uop));
    return true;
  }

  void write_hex(std::span<const uint8_t> bytes) { line(".hex {:02x}", fmt::join(bytes, "")); }

  /// Lines of zeros are left out.
  void write_memory() {
    const std::span<const uint8_t> memory = program_.memory;
    const auto holds_uop = [&](int64_t address) { return is_uop_[address / uop_bytes]; };
    int64_t written_to = -1;
    for (int64_t address = 0, end = 0; address < std::ssize(memory); address = end) {
      const int64_t line_end = std::min(round_up(address + 1, bytes_a_line), std::ssize(memory));
      do {
        end = std::min(end + uop_bytes, line_end);
      } while (end < line_end && !holds_uop(address) && !holds_uop(end));
      const auto bytes = memory.subspan(address, end - address);
      if (!holds_uop(address) && std::ranges::max(bytes) == 0) continue;

      constexpr int64_t signpost_bytes = 1024;
      if (address != written_to || address % signpost_bytes == 0) line(".org {:#x}", address);
      if (!holds_uop(address) || !write_as_uop(bytes.data())) write_hex(bytes);
      written_to = end;
    }
  }

  void write_buffer(MemoryType type) {
    const auto& [contents, defined] = (*program_.buffers)[type];
    const int64_t entry_bytes = program_.config.element_bytes(type);
    line("\n.buffer {}", name_of(type));
    for (int64_t entry = 0; entry < std::ssize(defined); ++entry) {
      if (!defined[entry]) continue;
      if (entry > 0 && !defined[entry - 1]) line(".buffer {} at={}", name_of(type), entry);
      const auto bytes = std::span(contents).subspan(entry * entry_bytes, entry_bytes);
      if (type != MemoryType::uop || !write_as_uop(bytes.data())) write_hex(bytes);
    }
  }

  const Program& program_;
  std::ostream& out_;
  std::vector<Instruction> stream_;
  TokenPairs pairs_;
  checker::KnownUops known_;
  std::map<std::pair<int64_t, int64_t>, Printed> printed_;
  /// For each uop's worth of memory: a LOAD UOP reads it.
  std::vector<bool> is_uop_;
};

}  // namespace
}  // namespace assembly

void write_listing(const Program& program, std::ostream& out, bool with_data) {
  assembly::Listing(program, out).write(with_data);
}

}  // namespace vtakit
