#include "common/recordings.hpp"

#include "vtakit/sim/trace/trace_files.hpp"

namespace vtakit::apps {

Recordings::Recordings(const std::optional<std::filesystem::path>& trace,
                       const std::optional<std::filesystem::path>& page, Backend& backend,
                       Profiler& profiler, OutputFiles& files)
    : profiler_(profiler) {
  backend.add_tracer(launches_);
  if (trace) {
    std::ostream& out = files.open(*trace);
    trace_ = make_trace_for(*trace, out);
    with_context("--trace " + printable(trace->string()), [&] { backend.add_tracer(*trace_); });
  }
  if (page) {
    with_context("--report", [&] { backend.add_tracer(profiler); });
    page_ = &files.open(*page);
  }
}

void Recordings::close(const Config& config, int64_t passes, const PageSubject& subject) {
  if (trace_) trace_->close();
  const std::span launches(profiler_.launches());
  if (page_ == nullptr) return;
  write_page(*page_, launches.first(launches.size() / passes), config, subject);
}

}  // namespace vtakit::apps
