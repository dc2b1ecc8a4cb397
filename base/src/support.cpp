#include "vtakit/base/support.hpp"

#include <fmt/format.h>

namespace vtakit {

std::string printable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace vtakit
