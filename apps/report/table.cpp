#include "report/table.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace vtakit::apps {

std::string table(const std::vector<Row>& rows, std::size_t text_columns) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += i < text_columns ? fmt::format("{:<{}}", row[i], widths[i])
                               : fmt::format("{:>{}}", row[i], widths[i]);
      text += i + 1 < row.size() ? "  " : "\n";
    }
  }
  return text;
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string percent(int64_t part, int64_t whole) {
  return whole > 0 ? percent(static_cast<double>(part) / static_cast<double>(whole)) : "-";
}

// Converters join the names of all that they fused with semicolons.
std::string short_name(const std::string& name) {
  constexpr std::size_t longest = 32;
  std::string first = name.substr(0, name.find(';'));
  if (first.size() > longest) {
    std::size_t start = first.size() - longest + 3;
    // Not in the middle of a UTF-8 character.
    while (start < first.size() && (first[start] & 0xc0) == 0x80) ++start;
    first = "..." + first.substr(start);
  }
  return printable(first);
}

}  // namespace vtakit::apps
