#pragma once

#include "common/figures_json.hpp"
#include "report/report.hpp"
#include "vtakit/estimate/area.hpp"
#include "vtakit/estimate/energy.hpp"

namespace vtakit::apps {

struct Estimates {
  Area area;
  /// For one sample: of the whole run, and of each layer's own instructions and time.
  Energy energy;
  std::vector<Energy> layers;
};

/// None unless a run has come to its end.
std::optional<Estimates> estimates(const Report& report);

Json json_of(const Area& area);
Json json_of(const Energy& energy);
Json json_of(Accesses accesses, int64_t times);

std::string to_text(const Area& area, const Technology& technology);
/// One line, with the largest components; nothing without a total.
std::string to_text(const Energy& energy);

}  // namespace vtakit::apps
