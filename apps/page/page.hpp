#pragma once

#include <iosfwd>
#include <span>
#include <string>

#include "vtakit/sim/trace/profile.hpp"

namespace vtakit::apps {

/// What a network knows of a layer, and its launches do not.
struct PageLayer {
  std::string name;
  std::string op;
  bool on_device = true;
  int64_t macs = 0;
  int64_t skipped_macs = 0;
  int64_t elements = 0;
};

/// One HTML page that needs no other file, for launches that ran one after another. If they are a
/// network's, `network` has their layers in order, with those of the host in between.
void write_page(std::ostream& out, std::span<const LaunchProfile* const> launches,
                const Config& config, std::span<const PageLayer> network = {});

}  // namespace vtakit::apps
