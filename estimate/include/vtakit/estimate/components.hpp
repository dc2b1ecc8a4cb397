#pragma once

#include <string>
#include <utility>
#include <vector>

namespace vtakit {

/// A part of an area or an energy, under its name in JSON, as in `wgt`.
using Component = std::pair<std::string, double>;
using Components = std::vector<Component>;

}  // namespace vtakit
