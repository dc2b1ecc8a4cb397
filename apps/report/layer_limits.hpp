#pragma once

#include "report/report.hpp"
#include "vtakit/sim/backend.hpp"
#include "vtakit/sim/trace/profile.hpp"

namespace vtakit::apps {

/// Finds what each layer of a run spends the most of its critical path on.
class LayerLimits {
 public:
  /// The report's page may share the profiler.
  explicit LayerLimits(Profiler& profiler) : profiler_(profiler) {}

  /// Call it before the first launch. A back end that does not show its cycles gives no limits.
  void watch(Backend& backend) {
    if (backend.visibility() == Visibility::cycles) backend.add_tracer(profiler_);
  }

  /// Sets the report's `limits` from the first pass, since all take the same launches.
  void add_to(Report& report) const;

 private:
  Profiler& profiler_;
};

}  // namespace vtakit::apps
