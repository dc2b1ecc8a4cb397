#pragma once

// Each stage's value as text. docs/compiler.md explains how to read it.

#include <ostream>

#include "allocate/allocate.hpp"
#include "place/place.hpp"
#include "vtakit/runtime/stages.hpp"

namespace vtakit::compiler {

void print(std::ostream& out, const Graph& graph);
void print(std::ostream& out, const Placement& placement, const Graph& graph);
void print(std::ostream& out, const TiledLaunch& launch);
void print(std::ostream& out, const AllocatedLaunch& launch);
void print(std::ostream& out, const Program& program);

struct Heading {
  Stage stage;
  std::optional<int64_t> launch;
};

/// Prints a stage, if it is among those that are wanted.
void show(const Printout& printout, const Heading& heading, const auto&... value) {
  if (!printout.stages.contains(heading.stage)) return;
  std::ostream& out = *printout.out;
  out << "== " << stage_names[heading.stage];
  if (heading.launch) out << " of launch " << *heading.launch;
  out << '\n';
  print(out, value...);
  out << '\n';
}

}  // namespace vtakit::compiler
