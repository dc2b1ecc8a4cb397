#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "assembly/image.hpp"
#include "assembly/instruction_parser.hpp"
#include "vtakit/base/files.hpp"
#include "vtakit/isa/assembly.hpp"
#include "wording.hpp"

namespace vtakit {
namespace assembly {
namespace {

/// Directives take effect as they are read. Instructions wait for `finish`, and so may use names
/// that are defined below them.
class Assembler {
 public:
  explicit Assembler(const AssemblyOptions& options) : options_(options) {}

  void read(LineScanner line) {
    if (line.at_end()) return;
    start_ = line.here();
    if (!line.accept(".")) {
      if (std::ssize(instructions_) == max_instructions) {
        fail_over_limit(line, max_instructions, "instructions");
      }
      instructions_.push_back(line);
      if (in_layer_) ++program_.layers.back().end;
      return;
    }
    const std::string_view word = line.word("a directive");
    if (!same_word(word, "config")) settle_config();
    (this->*directive(line, word))(line);
    line.expect_end();
  }

  Program finish() && {
    settle_config();
    if (instructions_.empty()) {
      throw InputError(printable(options_.file_name) + ": there is no instruction");
    }
    program_.source.file = std::filesystem::path(options_.file_name).filename();
    for (LineScanner& line : instructions_) {
      encode_line(line, &line == &instructions_.back());
      program_.source.lines.push_back(line.number());
    }
    program_.memory = std::move(memory_).take(memory_end_);
    if (program_.buffers) {
      for (const MemoryType type : program_.config.buffers()) fill_buffer(type);
    }
    return std::move(program_);
  }

 private:
  using Directive = void (Assembler::*)(LineScanner&);

  struct Setting {
    std::string text;
    LineScanner line;
    std::string_view key;
  };

  /// Where data goes.
  struct Section {
    /// Memory, if none.
    std::optional<MemoryType> buffer;
    int64_t next = 0;
    std::optional<int64_t> limit;
    /// It is the last of the program's regions, and grows with its data.
    bool sizes_region = false;
    /// It is a block of uops, with this many entries of the buffer in front of it.
    std::optional<int64_t> first_uop;
  };

  static Directive directive(const LineScanner& line, std::string_view word) {
    static constexpr std::array<std::pair<std::string_view, Directive>, 17> directives{{
        {"config", &Assembler::config},
        {"const", &Assembler::constant},
        {"layer", &Assembler::layer},
        {"endlayer", &Assembler::end_layer},
        {"memory", &Assembler::memory},
        {"region", &Assembler::region},
        {"uops", &Assembler::uops},
        {"org", &Assembler::org},
        {"buffer", &Assembler::buffer},
        {"tokens", &Assembler::tokens},
        {"int8", &Assembler::integers<int8_t>},
        {"int32", &Assembler::integers<int32_t>},
        {"hex", &Assembler::hex},
        {"zero", &Assembler::zero},
        {"uop", &Assembler::uop},
        {"scale", &Assembler::scale},
        {"table", &Assembler::table},
    }};
    std::vector<std::string_view> names;
    for (const auto& [name, handler] : directives) {
      if (same_word(name, word)) return handler;
      names.push_back(name);
    }
    line.fail_at(
        word, fmt::format("unknown directive .{}; choose from .{}", word, fmt::join(names, ", .")));
  }

  void encode_line(LineScanner& line, bool is_last) {
    start_ = line.here();
    const Instruction instruction = parse_instruction(line, symbols_, program_);
    std::vector<InstructionWord>& slots = program_.instructions;
    append_encoded(slots, instruction, program_.config);
    if (std::ssize(slots) > max_instructions) fail_over_limit(line, max_instructions, "slots");
    if (!is_last && std::holds_alternative<Unassigned>(instruction.operation) &&
        slots_from(slots.back(), program_.config) > 1) {
      line.fail_at(
          start_,
          "this opcode is REDUCE's, and would take the next instruction for its second slot");
    }
  }

  int64_t value(LineScanner& line, std::string_view what, int64_t least, int64_t most) const {
    return line.value([&](std::string_view name) { return symbols_.value_of(line, name); }, what,
                      least, most);
  }

  /// Reads `key=` if that comes next.
  static bool has(LineScanner& line, std::string_view key) {
    line.accept(",");
    const std::string_view next = line.here().substr(0, key.size());
    if (!same_word(next, key)) return false;
    line.expect(next);
    line.expect("=");
    return true;
  }

  void define(LineScanner& line, std::string_view place, const std::string& name,
              const Symbol& symbol) {
    // A listing quotes names, since those of a program's regions may repeat.
    if (symbols_.define(name, symbol) || place.starts_with('"')) return;
    line.fail_at(place, name + " is defined already");
  }

  void config(LineScanner& line) {
    if (config_settled_) line.fail_at(start_, ".config must come before every other directive");
    do {
      const std::string_view key = line.word("KEY=VALUE");
      line.expect("=");
      settings_.push_back({fmt::format("{}={}", key, line.token()), line, key});
      line.accept(",");
    } while (!line.at_end());
  }

  void settle_config() {
    if (std::exchange(config_settled_, true)) return;
    Config::Settings all;
    if (options_.config) settings_.clear();
    for (const Setting& setting : settings_) all.push_back(setting.text);
    all.insert(all.end(), options_.settings.begin(), options_.settings.end());
    try {
      program_.config = options_.config.value_or(Config()).with(all);
    } catch (InputError& error) {
      if (settings_.empty()) throw;
      const std::string_view problem = error.what();
      // Only the whole can be judged. The first key that the complaint names is the culprit.
      const Setting& culprit = *std::ranges::min_element(
          settings_, {}, [&](const Setting& each) { return problem.find(each.key); });
      error.add_context(culprit.line.position_of(culprit.key));
      throw;
    }
    symbols_.define("BATCH", {program_.config.batch()});
    symbols_.define("BLOCK", {program_.config.block()});
  }

  void constant(LineScanner& line) {
    const std::string_view name = line.word("a name");
    line.expect("=");
    define(line, name, std::string(name), {value(line, name, INT64_MIN, INT64_MAX)});
  }

  void layer(LineScanner& line) {
    Layer layer{
        .name = line.name(), .begin = std::ssize(instructions_), .end = std::ssize(instructions_)};
    if (has(line, "op")) layer.op = line.name();
    if (has(line, "macs")) layer.macs = value(line, "macs", 0, INT64_MAX);
    program_.layers.push_back(std::move(layer));
    in_layer_ = true;
  }

  void end_layer(LineScanner& line) {
    if (!std::exchange(in_layer_, false)) line.fail_at(start_, "no layer has begun");
  }

  [[noreturn]] void fail_over_limit(const LineScanner& line, int64_t limit,
                                    const char* what) const {
    throw UnsupportedError(
        fmt::format("{}: over the limit of {} {}", line.position_of(start_), limit, what));
  }

  void extend_memory(const LineScanner& line, int64_t end) {
    if (end > options_.memory_limit)
      fail_over_limit(line, options_.memory_limit, "bytes of memory");
    memory_end_ = std::max(memory_end_, end);
  }

  int64_t size(LineScanner& line, std::string_view what) const {
    return value(line, what, 0, options_.memory_limit);
  }

  void memory(LineScanner& line) { extend_memory(line, size(line, "the size")); }

  /// By default behind all others, and never at 0, where some cores fault.
  void open_region(LineScanner& line, std::string name, int64_t alignment) {
    const int64_t address =
        has(line, "at") ? size(line, "at") : round_up(std::max<int64_t>(memory_end_, 1), alignment);
    section_ = {.next = address, .sizes_region = !has(line, "bytes")};
    const int64_t bytes = section_.sizes_region ? 0 : size(line, "bytes");
    if (!section_.sizes_region) section_.limit = address + bytes;
    extend_memory(line, address + bytes);
    const int64_t since =
        has(line, "since") ? value(line, "since", 0, std::numeric_limits<int64_t>::max()) : 0;
    program_.regions.push_back({std::move(name), address, bytes, since});
  }

  void region(LineScanner& line) {
    const std::string_view place = line.here();
    const std::string name = line.name();
    define(line, place, name, {.region = program_.regions.size()});
    int64_t alignment = 1;
    for (const MemoryType type : program_.config.buffers()) {
      alignment = std::max(alignment, program_.config.element_bytes(type));
    }
    open_region(line, name, alignment);
  }

  void uops(LineScanner& line) {
    const std::string_view name = line.word("a name");
    if (has(line, "sram_base")) {
      next_uop_ = value(line, "sram_base", 0, program_.config.depth(MemoryType::uop) - 1);
    }
    define(line, name, std::string(name), {next_uop_, program_.regions.size()});
    open_region(line, std::string(name), uop_bytes);
    section_.first_uop = next_uop_;
    next_uop_ += program_.regions.back().bytes / uop_bytes;
  }

  void org(LineScanner& line) { section_ = {.next = size(line, "the address")}; }

  void buffer(LineScanner& line) {
    const std::string_view word = line.word("the name of a buffer");
    const Config& config = program_.config;
    const std::span<const MemoryType> buffers = config.buffers();
    const auto type = std::ranges::find_if(
        buffers, [&](MemoryType each) { return same_word(name_of(each), word); });
    if (type == buffers.end()) {
      line.fail_at(word, "the buffers are " + wording::listed(wording::names_of(buffers), "and"));
    }
    const int64_t entry = has(line, "at") ? value(line, "at", 0, config.depth(*type) - 1) : 0;
    const int64_t entry_bytes = config.element_bytes(*type);
    section_ = {*type, entry * entry_bytes, config.depth(*type) * entry_bytes};
    if (!program_.buffers) program_.buffers = undefined_buffers(config);
  }

  void tokens(LineScanner& line) {
    do {
      const std::string_view word = line.word("QUEUE=COUNT");
      const auto* queue = std::ranges::find_if(
          token_queues, [&](TokenQueue each) { return same_word(name_of(each), word); });
      if (queue == token_queues.end()) {
        line.fail_at(word,
                     "the queues are " + wording::listed(wording::names_of(token_queues), "and"));
      }
      if (program_.tokens[*queue] > 0) line.fail_at(word, "this queue has its tokens already");
      line.expect("=");
      program_.tokens[*queue] = value(line, word, 0, token_queue_depth);
      line.accept(",");
    } while (!line.at_end());
  }

  void emit(const LineScanner& line, int64_t count, std::span<const uint8_t> values) {
    const int64_t end = section_.next + count;
    if (section_.limit && end > *section_.limit) {
      line.fail_at(start_, fmt::format("this ends {} bytes beyond its {}", end - *section_.limit,
                                       section_.buffer ? "buffer" : "region"));
    }
    if (!section_.buffer) extend_memory(line, end);
    if (!(section_.buffer ? buffers_[*section_.buffer] : memory_)
             .place(section_.next, count, values)) {
      line.fail_at(start_, fmt::format("this data, from {:#x} to {:#x}, overlaps earlier data",
                                       section_.next, end - 1));
    }
    section_.next = end;
    if (section_.sizes_region) program_.regions.back().bytes += count;
    if (section_.first_uop) {
      next_uop_ = *section_.first_uop + program_.regions.back().bytes / uop_bytes;
    }
  }

  void emit(const LineScanner& line, std::span<const uint8_t> values) {
    emit(line, std::ssize(values), values);
  }

  template <class Lane>
  void append_file(LineScanner& line, std::vector<Lane>& lanes) const {
    const std::string_view place = line.here();
    const std::string name = line.string();
    with_context(line.position_of(place), [&] {
      if (!options_.load_values) throw InputError("data files cannot be read here");
      for (int64_t index = 0; const int64_t number : options_.load_values(name)) {
        if (!std::in_range<Lane>(number)) {
          throw InputError(fmt::format("element {} of {} is {}, which does not fit int{}", index,
                                       printable(name), number, 8 * sizeof(Lane)));
        }
        lanes.push_back(static_cast<Lane>(number));
        ++index;
      }
    });
  }

  template <class Lane>
  void integers(LineScanner& line) {
    using Limits = std::numeric_limits<Lane>;
    std::vector<Lane> lanes;
    do {
      if (line.peek() == '"') {
        append_file(line, lanes);
      } else {
        lanes.push_back(static_cast<Lane>(value(line, "the value", Limits::min(), Limits::max())));
      }
    } while (line.accept(",") && !line.at_end());
    if (!line.at_end()) line.fail_expecting("a comma");
    emit(line, bytes_of(lanes));
  }

  void hex(LineScanner& line) { emit(line, line.hex_bytes()); }
  void zero(LineScanner& line) { emit(line, size(line, "the size"), {}); }
  void uop(LineScanner& line) {
    emit(line,
         bytes_of(std::array{encode(parse_uop(line, symbols_, program_.config), program_.config)}));
  }

  void scale(LineScanner& line) {
    const auto [channel, count] = parse_scale(line, symbols_, program_.config);
    Bytes bytes(count * channel_scale_bytes);
    for (int64_t i = 0; i < count; ++i) channel.write(&bytes[i * channel_scale_bytes]);
    emit(line, bytes);
  }

  /// Takes the results for -128 to 127. The buffer has those for 0 to 127 first.
  void table(LineScanner& line) {
    const std::string_view place = line.here();
    std::vector<int8_t> results;
    if (line.peek() == '"') {
      append_file(line, results);
    } else {
      for (int64_t x = INT8_MIN; x <= INT8_MAX; ++x) {
        LineScanner formula = line;
        const auto lookup = [&](std::string_view name) {
          return name == "x" ? x : symbols_.value_of(formula, name);
        };
        results.push_back(static_cast<int8_t>(
            std::clamp<int64_t>(formula.expression(lookup), INT8_MIN, INT8_MAX)));
        if (x == INT8_MAX) line = formula;
      }
    }
    if (std::ssize(results) != table_bytes) {
      line.fail_at(place,
                   fmt::format("a table has {} values, not {}", table_bytes, results.size()));
    }
    std::ranges::rotate(results, results.begin() + table_bytes / 2);
    emit(line, bytes_of(results));
  }

  void fill_buffer(MemoryType type) {
    auto& [contents, defined] = (*program_.buffers)[type];
    const int64_t entry_bytes = program_.config.element_bytes(type);
    for (const auto& [begin, end] : buffers_[type].ranges()) {
      std::fill(defined.begin() + begin / entry_bytes, defined.begin() + ceil_div(end, entry_bytes),
                true);
    }
    contents = std::move(buffers_[type]).take(std::ssize(contents));
  }

  const AssemblyOptions& options_;
  Program program_;
  Symbols symbols_;
  std::vector<LineScanner> instructions_;
  /// Of the line being read.
  std::string_view start_;

  std::vector<Setting> settings_;
  bool config_settled_ = false;
  bool in_layer_ = false;

  Section section_;
  Image memory_;
  PerBuffer<Image> buffers_;
  int64_t memory_end_ = 0;
  int64_t next_uop_ = 0;
};

}  // namespace
}  // namespace assembly

Program assemble(std::string_view text, const AssemblyOptions& options) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());

  assembly::Assembler assembler(options);
  for (int64_t number = 1; !text.empty(); ++number) {
    const std::string_view content = text.substr(0, text.find_first_of("\r\n"));
    const assembly::LineScanner line(options.file_name, number, content);
    if (const std::size_t zero = content.find('\0'); zero != std::string_view::npos) {
      line.fail_at(content.substr(zero),
                   "a zero byte: the file is binary or UTF-16, and must be text in UTF-8");
    }
    assembler.read(line);
    text.remove_prefix(content.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  }
  return std::move(assembler).finish();
}

}  // namespace vtakit
