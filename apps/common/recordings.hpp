#pragma once

#include <memory>
#include <vector>

#include "page/page.hpp"
#include "vtakit/base/files.hpp"
#include "vtakit/sim/backend.hpp"
#include "vtakit/sim/trace/profile.hpp"

namespace vtakit::apps {

/// What `--trace` and `--report` write.
class Recordings {
 public:
  /// Throws InputError if a file cannot be written, or `backend` does not show enough.
  Recordings(const std::optional<std::filesystem::path>& trace,
             const std::optional<std::filesystem::path>& page, Backend& backend, Profiler& profiler,
             OutputFiles& files);

  bool has_launch() const { return launches_.begun > 0; }
  /// Completes the files. The page shows the first of `passes`, which all take the same launches.
  void close(const Config& config, int64_t passes, const PageSubject& subject);

 private:
  struct LaunchCounter final : Tracer {
    Visibility needs() const override { return Visibility::result; }
    void begin_launch(const Program& /*program*/, const ValidStream& /*stream*/) override {
      ++begun;
    }

    int64_t begun = 0;
  };

  LaunchCounter launches_;
  std::unique_ptr<Tracer> trace_;
  const Profiler& profiler_;
  std::ostream* page_ = nullptr;
};

}  // namespace vtakit::apps
