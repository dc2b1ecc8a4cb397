#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vtakit/base/errors.hpp"

namespace vtakit {

static_assert(std::endian::native == std::endian::little,
              "memory images are used in place, and VTA is little-endian");

using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::int8_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

using Bytes = std::vector<uint8_t>;

inline std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <class Container>
std::span<const uint8_t> bytes_of(const Container& values) {
  return {reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(*values.data())};
}

/// Text from a user's file, with control characters and broken UTF-8 escaped.
std::string printable(std::string_view text);
/// `text` as a JSON string in ASCII, with its quotes. Broken UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

constexpr int64_t ceil_div(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
constexpr int64_t round_up(int64_t value, int64_t unit) { return ceil_div(value, unit) * unit; }

/// One value for each of an enumeration's first `Size` members.
template <class Enum, class T, std::size_t Size>
struct EnumArray : std::array<T, Size> {
  constexpr T& operator[](Enum key) { return this->data()[static_cast<std::size_t>(key)]; }
  constexpr const T& operator[](Enum key) const {
    return this->data()[static_cast<std::size_t>(key)];
  }
};

/// A visitor made of lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace vtakit
