#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "vtakit/base/support.hpp"

namespace vtakit::assembly {

/// Keywords may be typed in either case.
bool same_word(std::string_view a, std::string_view b);

/// Reads one line of assembly text from left to right. Spaces and comments are skipped, and every
/// complaint is an InputError with the line and column.
class LineScanner {
 public:
  /// Gives the value of a name in an expression, which the scanner has just read.
  using Lookup = std::function<int64_t(std::string_view name)>;

  LineScanner(std::string_view file, int64_t number, std::string_view text)
      : file_(file), number_(number), text_(text), rest_(text) {}

  int64_t number() const { return number_; }
  /// The next character, or 0 at the end.
  char peek();
  bool at_end() { return peek() == 0; }
  bool at_digit();
  bool accept(std::string_view symbol);
  void expect(std::string_view symbol);
  void expect_end();

  /// `what` is for the complaint if there is none.
  std::string_view word(std::string_view what);
  /// Everything up to the next space, comma or comment.
  std::string_view token();
  std::string string();
  /// A word or a string.
  std::string name();
  int64_t expression(const Lookup& lookup) { return binary(lookup, 0, 0); }
  /// An expression that must lie within [least, most].
  int64_t value(const Lookup& lookup, std::string_view what, int64_t least, int64_t most);
  /// Pairs of hexadecimal digits, to the end of the line.
  Bytes hex_bytes();

  /// As in `net.vta:12:5`. `place` is a part of the line.
  std::string position_of(std::string_view place) const;
  [[noreturn]] void fail_at(std::string_view place, std::string_view problem) const;
  [[noreturn]] void fail_expecting(std::string_view what);
  /// The part that is still to be read.
  std::string_view here();

 private:
  std::string_view take(std::size_t count);
  int64_t binary(const Lookup& lookup, int least_precedence, int depth);
  int64_t unary(const Lookup& lookup, int depth);
  int64_t literal();
  char escaped();

  std::string_view file_;
  int64_t number_;
  std::string_view text_;
  std::string_view rest_;
};

}  // namespace vtakit::assembly
