#pragma once

#include "vtakit/base/stopwatch.hpp"
#include "vtakit/base/support.hpp"

namespace vtakit::apps {

/// A line on standard error that is redrawn, and erased at the end. Only a terminal gets it.
class ProgressBar {
 public:
  explicit ProgressBar(int64_t samples);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(int64_t done);

 private:
  int64_t samples_;
  bool visible_;
  Stopwatch since_start_;
  double next_drawing_ = 0;
};

}  // namespace vtakit::apps
