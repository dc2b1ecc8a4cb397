#include "vtakit/runtime/import_options.hpp"

#include <fmt/format.h>

namespace vtakit {

TfliteArithmetic parse_arithmetic(std::string_view name) {
  if (name == "micro") return TfliteArithmetic::micro;
  if (name == "litert") return TfliteArithmetic::litert;
  throw InputError(
      fmt::format("the arithmetic is \"{}\", but must be micro or litert", printable(name)));
}

}  // namespace vtakit
