#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <vector>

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
  std::string shape;
};

/// What the launches themselves do not tell.
struct PageSubject {
  /// If they are a network's: their layers in order, with those of the host in between.
  std::vector<PageLayer> network;
  /// Those that share the launches.
  int64_t samples = 1;
  /// JSON, as `fillEstimates` in page.js reads it.
  std::string estimates = "null";
};

/// One HTML page that needs no other file, for launches that ran one after another.
void write_page(std::ostream& out, std::span<const LaunchProfile* const> launches,
                const Config& config, const PageSubject& subject = {});

}  // namespace vtakit::apps
