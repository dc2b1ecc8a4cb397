#include "obstacles.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

namespace vtakit::importer {
namespace {

constexpr std::size_t max_listed_operators = 40;
constexpr std::size_t max_listed_kinds = 12;

/// What follows the last `"name": `, less its numbers and any other names. INT16 is a word, and an
/// attribute's name tells one complaint from another.
std::string words_of(std::string_view complaint) {
  constexpr std::string_view subject_end = "\": ";
  if (const std::size_t end = complaint.rfind(subject_end); end != std::string_view::npos) {
    complaint.remove_prefix(end + subject_end.size());
  }
  std::string words;
  bool is_name = false;
  bool is_number = false;
  for (const char c : complaint) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"') is_name = words.ends_with("input ") || words.ends_with("output ");
    if (is_number) {
      is_number = c != ' ';
    } else {
      is_number = std::isdigit(byte) != 0 && words.ends_with(' ');
    }
    if (c == '"' || (!is_name && !is_number)) words += c;
  }
  return words;
}

/// Converters join the names of all that they fuse, so a long name keeps only its two ends.
std::string with_short_names(std::string text) {
  constexpr std::size_t end_length = 32;
  const auto character_at = [&](std::size_t place) {
    while ((text[place] & 0xC0) == 0x80) ++place;
    return place;
  };
  for (std::size_t open = text.find('"'); open != std::string::npos;) {
    std::size_t close = text.find('"', open + 1);
    if (close == std::string::npos) break;
    if (close - open > 3 * end_length) {
      const std::size_t first = character_at(open + end_length);
      text.replace(first, character_at(close - end_length) - first, "...");
      close = text.find('"', first);
    }
    open = text.find('"', close + 1);
  }
  return text;
}

void cut_short(std::vector<std::string>& items, std::size_t most, std::string_view what) {
  if (items.size() <= most + 1) return;
  const std::size_t rest = items.size() - most;
  items.resize(most);
  items.push_back(fmt::format("and {} other {}", rest, what));
}

}  // namespace

void Obstacles::add(const UnsupportedError& complaint) {
  const std::string words = words_of(complaint.what());
  auto kind = std::ranges::find(kinds_, words, &Kind::words);
  if (kind == kinds_.end()) kind = kinds_.insert(kind, {words, with_short_names(complaint.what())});
  ++kind->count;
}

void Obstacles::refuse_if_any() const {
  if (empty()) return;
  std::vector<std::string> names;
  names.reserve(operators_.size());
  for (const auto& [name, count] : operators_) {
    names.push_back(count == 1 ? name : fmt::format("{} ({} times)", name, count));
  }
  cut_short(names, max_listed_operators, "operators");

  std::vector<std::string> lines;
  if (!names.empty()) {
    lines.push_back(fmt::format("operators that are not supported: {}", fmt::join(names, ", ")));
  }
  for (const auto& [words, first, count] : kinds_) {
    lines.push_back(count == 1 ? first : fmt::format("{} (and {} more like it)", first, count - 1));
  }
  cut_short(lines, max_listed_kinds, "obstacles");
  throw UnsupportedError(fmt::format("{}", fmt::join(lines, "\n  ")));
}

}  // namespace vtakit::importer
