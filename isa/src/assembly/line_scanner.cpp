#include "assembly/line_scanner.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include <fmt/format.h>

namespace vtakit::assembly {
namespace {

constexpr int max_nesting = 64;

using Result = std::optional<int64_t>;

Result add(int64_t a, int64_t b) { return __builtin_add_overflow(a, b, &a) ? Result() : a; }
Result subtract(int64_t a, int64_t b) { return __builtin_sub_overflow(a, b, &a) ? Result() : a; }
Result multiply(int64_t a, int64_t b) { return __builtin_mul_overflow(a, b, &a) ? Result() : a; }
bool divides(int64_t a, int64_t b) { return b != 0 && (b != -1 || a != INT64_MIN); }
bool is_shift(int64_t count) { return count >= 0 && count < 63; }

struct Operator {
  std::string_view symbol;
  int precedence;
  Result (*apply)(int64_t, int64_t);
};

constexpr std::array<Operator, 7> operators{{
    {"<<", 0,
     [](int64_t a, int64_t b) { return is_shift(b) ? multiply(a, int64_t{1} << b) : Result(); }},
    {">>", 0, [](int64_t a, int64_t b) { return is_shift(b) ? a >> b : Result(); }},
    {"+", 1, add},
    {"-", 1, subtract},
    {"*", 2, multiply},
    {"/", 2, [](int64_t a, int64_t b) { return divides(a, b) ? a / b : Result(); }},
    {"%", 2, [](int64_t a, int64_t b) { return divides(a, b) ? a % b : Result(); }},
}};

bool is_word_character(unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '_'); }
bool begins_character(char byte) { return (byte & 0xc0) != 0x80; }

std::size_t word_length(std::string_view text) {
  return std::ranges::find_if_not(text, is_word_character) - text.begin();
}

std::optional<uint8_t> hex_pair(std::string_view text) {
  uint8_t byte = 0;
  text = text.substr(0, 2);
  const char* const end = text.end();
  const bool read = text.size() == 2 && std::from_chars(text.begin(), end, byte, 16).ptr == end;
  return read ? std::optional(byte) : std::nullopt;
}

}  // namespace

bool same_word(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::string_view LineScanner::take(std::size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(taken.size());
  return taken;
}

std::string_view LineScanner::here() {
  take(rest_.find_first_not_of(" \t\f"));
  if (rest_.starts_with('#') || rest_.starts_with(';')) rest_ = rest_.substr(0, 0);
  return rest_;
}

char LineScanner::peek() { return here().empty() ? '\0' : rest_.front(); }

bool LineScanner::at_digit() { return peek() >= '0' && peek() <= '9'; }

bool LineScanner::accept(std::string_view symbol) {
  return here().starts_with(symbol) && !take(symbol.size()).empty();
}

void LineScanner::expect(std::string_view symbol) {
  if (!accept(symbol)) fail_expecting(fmt::format("\"{}\"", symbol));
}

void LineScanner::expect_end() {
  if (!at_end()) fail_expecting("the end of the line");
}

std::string_view LineScanner::word(std::string_view what) {
  if (at_digit() || word_length(rest_) == 0) fail_expecting(what);
  return take(word_length(rest_));
}

std::string_view LineScanner::token() { return take(here().find_first_of(" \t,#;")); }

char LineScanner::escaped() {
  const std::string_view place = rest_;
  const std::string_view letter = take(2).substr(1);
  if (letter == "\\" || letter == "\"") return letter.front();
  const std::optional<uint8_t> byte = letter == "x" ? hex_pair(take(2)) : std::nullopt;
  if (!byte) fail_at(place, R"(the escapes are \\, \" and \xNN; in a path, use /)");
  return static_cast<char>(*byte);
}

std::string LineScanner::string() {
  const std::string_view opening = here();
  expect("\"");
  std::string text;
  while (!rest_.starts_with('"')) {
    if (rest_.empty()) fail_at(opening, "this string is never closed");
    text += rest_.front() == '\\' ? escaped() : take(1).front();
  }
  take(1);
  return text;
}

std::string LineScanner::name() { return peek() == '"' ? string() : std::string(word("a name")); }

int64_t LineScanner::literal() {
  const std::string_view text = take(word_length(rest_));
  const std::string_view prefix = text.substr(0, 2);
  int base = 10;
  if (same_word(prefix, "0x")) base = 16;
  if (same_word(prefix, "0b")) base = 2;
  const std::string_view digits = text.substr(base == 10 ? 0 : 2);
  int64_t number = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  if (error == std::errc::result_out_of_range) fail_at(text, "this number is too large");
  if (error != std::errc() || end != digits.data() + digits.size() || rest_.starts_with('.')) {
    fail_at(text, "this is not a whole number");
  }
  return number;
}

int64_t LineScanner::unary(const Lookup& lookup, int depth) {
  const std::string_view place = here();
  if (depth > max_nesting) fail_at(place, "the expression is nested too deeply");
  if (accept("+")) return unary(lookup, depth + 1);
  if (accept("-")) {
    const Result negated = subtract(0, unary(lookup, depth + 1));
    if (!negated) fail_at(place, "this overflows");
    return *negated;
  }
  if (!accept("(")) return at_digit() ? literal() : lookup(word("a number or a name"));
  const int64_t inside = binary(lookup, 0, depth + 1);
  expect(")");
  return inside;
}

int64_t LineScanner::binary(const Lookup& lookup, int least_precedence, int depth) {
  int64_t left = unary(lookup, depth);
  for (;;) {
    const std::string_view place = here();
    const auto* next = std::ranges::find_if(operators, [&](const Operator& candidate) {
      return candidate.precedence >= least_precedence && accept(candidate.symbol);
    });
    if (next == operators.end()) return left;
    if (place.starts_with("//")) fail_at(place, "divide with /, and begin a comment with # or ;");
    const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
    if (next->precedence == 1 && is_space(*(place.begin() - 1)) && !rest_.empty() &&
        !is_space(rest_.front())) {
      fail_at(place,
              "this could be a sign or an operator; put a comma before it, or a space after it");
    }
    const int64_t right = binary(lookup, next->precedence + 1, depth);
    const Result result = next->apply(left, right);
    if (!result) {
      fail_at(place, fmt::format("{} {} {} has no 64-bit value", left, next->symbol, right));
    }
    left = *result;
  }
}

int64_t LineScanner::value(const Lookup& lookup, std::string_view what, int64_t least,
                           int64_t most) {
  const std::string_view place = here();
  const int64_t number = expression(lookup);
  if (number < least || number > most) {
    fail_at(place, fmt::format("{} is {}, but must be from {} to {}", what, number, least, most));
  }
  return number;
}

Bytes LineScanner::hex_bytes() {
  Bytes bytes;
  for (; !at_end(); take(2)) {
    const std::optional<uint8_t> byte = hex_pair(rest_);
    if (!byte) fail_expecting("two hexadecimal digits");
    bytes.push_back(*byte);
  }
  return bytes;
}

std::string LineScanner::position_of(std::string_view place) const {
  const auto column = std::count_if(text_.begin(), place.begin(), begins_character) + 1;
  return fmt::format("{}:{}:{}", printable(file_), number_, column);
}

void LineScanner::fail_at(std::string_view place, std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", position_of(place), problem));
}

void LineScanner::fail_expecting(std::string_view what) {
  if (at_end()) fail_at(rest_, fmt::format("expected {}, but the line ends", what));
  const std::size_t character =
      std::find_if(rest_.begin() + 1, rest_.end(), begins_character) - rest_.begin();
  const std::string_view found = rest_.substr(0, std::max(word_length(rest_), character));
  fail_at(rest_, fmt::format("expected {}, but found \"{:.40}\"", what, printable(found)));
}

}  // namespace vtakit::assembly
