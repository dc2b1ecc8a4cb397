#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vtakit::wording {

/// As in `A, B or C`.
inline std::string listed(std::span<const std::string_view> words, std::string_view conjunction) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 < words.size() ? ", " : ' ' + std::string(conjunction) + ' ';
    text += words[i];
  }
  return text;
}

template <class Codes>
std::vector<std::string_view> names_of(const Codes& codes) {
  std::vector<std::string_view> names;
  names.reserve(codes.size());
  for (const auto code : codes) names.push_back(name_of(code));
  return names;
}

}  // namespace vtakit::wording
