#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "vtakit/isa/footprint.hpp"
#include "vtakit/isa/program.hpp"

namespace vtakit::apps::debugger {

/// An entry of a buffer, or a byte of memory.
struct Place {
  Space space = Space::dram;
  int64_t number = 0;
};

/// The words of one command, taken from left to right. All of these throw InputError.
class Arguments {
 public:
  Arguments(std::string_view line, const Program& program);

  bool empty() const { return rest_.empty(); }
  /// In lower case.
  std::string keyword();
  bool accept(std::string_view keyword);
  /// Decimal, or hexadecimal after `0x`.
  int64_t number(std::string_view what, int64_t least, int64_t most);
  int64_t instruction();
  /// A number, or a region's name with or without `+OFFSET`.
  struct Byte {
    int64_t address;
    /// By which it was named, if any.
    const Region* region;
  };
  Byte byte();
  /// An address, or a buffer and an entry.
  Place place();
  /// All that is left: a layer's name, or a part of just one.
  const Layer& layer();
  void expect_end() const;

 private:
  std::string_view word(std::string_view what);

  std::string_view rest_;
  const Program& program_;
};

}  // namespace vtakit::apps::debugger
