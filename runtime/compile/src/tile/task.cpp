#include "tile/task.hpp"

#include <algorithm>
#include <cctype>
#include <functional>
#include <stdexcept>

namespace vtakit::compiler {

std::string short_name(std::string_view name) {
  // Converters join the names of all that they fused with semicolons.
  constexpr std::size_t longest = 100;
  std::string word(name.substr(0, std::min(name.find(';'), longest)));
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_./:-").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::ranges::replace_if(word, std::not_fn(is_plain), '_');
  // It must not look like an address.
  return word.empty() || std::isdigit(word.front()) != 0 || word.front() == '-' ? '_' + word : word;
}

MemoryType buffer_of(Role role) {
  switch (role) {
    case Role::inputs: return MemoryType::inp;
    case Role::weights: return MemoryType::wgt;
    case Role::scales: return MemoryType::scale;
    case Role::table: return MemoryType::table;
    default: return MemoryType::acc;
  }
}

std::string_view name_of(Role role) {
  constexpr PerRole<std::string_view> names{{"inputs", "weights", "scales", "table", "constants",
                                             "sums", "temp1", "temp2", "temp3", "temp4", "temp5",
                                             "temp6", "temp7"}};
  return names[role];
}

}  // namespace vtakit::compiler
