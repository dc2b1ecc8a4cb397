#include "debugger/arguments.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include <fmt/format.h>

namespace vtakit::apps::debugger {
namespace {

constexpr std::string_view spaces = " \t\r";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::optional<int64_t> parse_number(std::string_view text) {
  const bool hexadecimal = lower_case(text).starts_with("0x");
  if (hexadecimal) text.remove_prefix(2);
  int64_t value = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), value, hexadecimal ? 16 : 10);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

}  // namespace

Arguments::Arguments(std::string_view line, const Program& program) : program_(program) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  bool quoted = false;
  const auto begins_comment = [&](char c) { return !(quoted ^= c == '"') && c == '#'; };
  rest_ = trimmed({line.begin(), std::ranges::find_if(line, begins_comment)});
}

std::string_view Arguments::word(std::string_view what) {
  if (empty()) throw InputError(fmt::format("expected {}", what));
  const std::string_view first = rest_.substr(0, rest_.find_first_of(spaces));
  rest_ = trimmed(rest_.substr(first.size()));
  return first;
}

std::string Arguments::keyword() { return lower_case(word("a command")); }

bool Arguments::accept(std::string_view keyword) {
  Arguments ahead = *this;
  if (empty() || ahead.keyword() != lower_case(keyword)) return false;
  rest_ = ahead.rest_;
  return true;
}

int64_t Arguments::number(std::string_view what, int64_t least, int64_t most) {
  const std::string_view text = word(what);
  const std::optional<int64_t> value = parse_number(text);
  if (value >= least && value <= most) return *value;
  throw InputError(fmt::format("expected {} from {} to {}, but found \"{}\"", what, least, most,
                               printable(text)));
}

int64_t Arguments::instruction() {
  return number("an instruction", 0, instruction_count(program_) - 1);
}

Arguments::Byte Arguments::byte() {
  const std::string_view text = word("an address");
  std::optional<int64_t> address = parse_number(text);
  const std::size_t plus = text.rfind('+');
  const auto region = std::ranges::find(program_.regions, text.substr(0, plus), &Region::name);
  const bool is_named = !address && region != program_.regions.end();
  if (is_named) {
    const auto offset = plus == std::string_view::npos ? 0 : parse_number(text.substr(plus + 1));
    if (offset) address = region->address + std::min(*offset, max_memory_bytes);
  }
  if (!address) {
    throw InputError(fmt::format("\"{}\" is no address, and no region's name", printable(text)));
  }
  if (*address < 0 || *address >= std::ssize(program_.memory)) {
    throw InputError(fmt::format("{} is outside memory, which has {:#x} bytes", printable(text),
                                 program_.memory.size()));
  }
  return {*address, is_named && region->holds(*address) ? &*region : nullptr};
}

Place Arguments::place() {
  if (empty()) throw InputError("expected an address, or a buffer and an entry as in ACC 5");
  for (const MemoryType type : program_.config.buffers()) {
    // As entries are printed.
    if (const std::size_t close = rest_.find(']');
        lower_case(rest_).starts_with(lower_case(name_of(type)) + '[') &&
        close != std::string_view::npos) {
      const std::size_t first = name_of(type).size() + 1;
      Arguments entry(rest_.substr(first, close - first), program_);
      rest_ = trimmed(rest_.substr(close + 1));
      const int64_t index = entry.number("an entry", 0, program_.config.depth(type) - 1);
      entry.expect_end();
      return {space_of(type), index};
    }
    // A region may have a buffer's name, and is meant if no entry follows.
    if (rest_.find_first_of(spaces) == std::string_view::npos || !accept(name_of(type))) continue;
    return {space_of(type), number("an entry", 0, program_.config.depth(type) - 1)};
  }
  return {Space::dram, byte().address};
}

const Layer& Arguments::layer() {
  if (empty()) throw InputError("expected a layer's name");
  std::string_view name = std::exchange(rest_, "");
  if (name.size() > 1 && name.starts_with('"') && name.ends_with('"')) {
    name = name.substr(1, name.size() - 2);
  }
  std::vector<const Layer*> matches;
  for (const Layer& layer : program_.layers) {
    if (layer.begin == layer.end) continue;
    if (layer.name == name) return layer;
    if (printable(layer.name).find(name) != std::string::npos) matches.push_back(&layer);
  }
  if (matches.size() == 1) return *matches.front();
  throw InputError(fmt::format(R"({} layers have "{}" in their names; "layers" lists all)",
                               matches.size(), printable(name)));
}

void Arguments::expect_end() const {
  if (!empty()) throw InputError(fmt::format("did not expect \"{}\"", printable(rest_)));
}

}  // namespace vtakit::apps::debugger
