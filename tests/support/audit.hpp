#pragma once

#include <string>

#include "vtakit/isa/program.hpp"

namespace vtakit::test {

/// The first way in which a program could behave differently on another VTA core, or under other
/// timing; empty if there is none. It follows every entry and every step, and so shares nothing
/// with the footprints from which tokens are derived, nor with the description of the cores'
/// quirks. A program must also pass `check`.
std::string audit(const Program& program);

}  // namespace vtakit::test
