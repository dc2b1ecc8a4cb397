#include <algorithm>
#include <ostream>
#include <utility>

#include <fmt/format.h>

#include "vtakit/isa/disassembly.hpp"
#include "vtakit/sim/trace/timeline.hpp"
#include "vtakit/sim/trace/trace_files.hpp"

namespace vtakit {
namespace trace {
namespace {

/// From top to bottom. The format calls them threads.
enum class Track : uint8_t { launches = 1, layers, fetch, load, compute, store, reads, writes };
constexpr std::array track_names{"launches", "layers", "fetch",     "load",
                                 "compute",  "store",  "bus reads", "bus writes"};

Track track_of(Module module) {
  return static_cast<Track>(static_cast<int>(Track::fetch) + static_cast<int>(module));
}

class PerfettoTrace final : public Tracer {
 public:
  explicit PerfettoTrace(std::ostream& out) : out_(out) {
    out_ << R"json({"traceEvents":[
{"ph":"M","pid":1,"name":"process_name","args":{"name":"vtakit (1 us is 1 cycle)"}})json";
    for (int track = 1; const char* name : track_names) {
      event(R"("ph":"M","tid":{},"name":"thread_name","args":{{"name":"{}"}})", track, name);
      event(R"("ph":"M","tid":{0},"name":"thread_sort_index","args":{{"sort_index":{0}}})",
            track++);
    }
  }

  void begin_launch(const Program& program, const ValidStream& stream) override {
    flush();
    origin_ = horizon_;
    program_ = &program;
    stream_ = &stream;
    timeline_.emplace(stream, program.config.timing());
    deadlock_end_.reset();
  }

  void retire(const Retirement& retirement, const MachineState& /*state*/) override {
    const Execution execution = timeline_->retire(retirement);
    const Track track = track_of(execution.module);
    if (execution.awaited) {
      stall(track, execution.token_wait,
            fmt::format("wait for a token from {}", name_of(producer(*execution.awaited))));
    }
    stall(track, execution.fetch_wait, "wait for fetch");

    slice(track, execution.run, "instruction",
          mnemonic(stream_->instructions[execution.index].operation),
          arguments_for(execution.index));
    for (const Period& wait : execution.memory_waits) stall(track, wait, "wait for memory");
    stall(track, execution.blocked, "wait for room in a token queue");
    for (const TokenQueue queue : token_queues) {
      if (const auto& token = execution.popped[queue]) {
        arrow(queue, token->run.begin, execution.run.begin);
      }
    }
  }

  void move(const Beats& beats) override {
    timeline_->move(beats);
    if (beats.module == Module::fetch) fetched_until_ = beats.first_cycle + beats.count;
    Beats& run = beats.module == Module::store ? writes_ : reads_;
    if (run.module != beats.module || run.first_cycle + run.count != beats.first_cycle) {
      end_run(run);
      run = {beats.module, beats.first_cycle};
    }
    run.count += beats.count;
  }

  void hang(const Stall& stall) override {
    if (!deadlock_end_) {
      flush();
      // Waits that never end are drawn far enough past all else to be seen.
      const int64_t at_rest = horizon_ - origin_;
      deadlock_end_ = at_rest + std::max<int64_t>(at_rest / 4, 16);
      slice(Track::launches, {0, *deadlock_end_}, "launch",
            fmt::format("launch {} (deadlock)", launches_++));
    }
    const Module module = stall.module();
    const int64_t since =
        module == Module::fetch ? fetched_until_ : timeline_->last_retirement(module);
    slice(track_of(module), {since, *deadlock_end_}, "stall",
          "wait for ever for " + awaited_by(stall), arguments_for(stall.stalled.index));
  }

  void end_launch(const Statistics& statistics) override {
    slice(Track::launches, {0, statistics.cycles.value_or(0)}, "launch",
          fmt::format("launch {}", launches_++),
          fmt::format(R"("isa":"{}","instructions":{})", program_->config.isa(),
                      statistics.work.instructions));
    const std::vector<Period> periods = layer_periods(statistics);
    for (std::size_t i = 0; const Layer& layer : program_->layers) {
      slice(Track::layers, periods[i++], "layer", layer.name,
            fmt::format(R"("op":{},"macs":{})", json_string(layer.op), layer.macs));
    }
  }

  void flush() override {
    end_run(reads_);
    end_run(writes_);
  }

  void close() override {
    flush();
    out_ << "\n]}\n";
  }

 private:
  template <class... Values>
  void event(fmt::format_string<Values...> fields, Values&&... values) {
    out_ << ",\n{\"pid\":1," << fmt::format(fields, std::forward<Values>(values)...) << '}';
  }

  void slice(Track track, const Period& period, std::string_view category, std::string_view name,
             std::string_view arguments = "") {
    if (period.cycles() <= 0) return;
    horizon_ = std::max(horizon_, origin_ + period.end);
    event(R"("ph":"X","tid":{},"ts":{},"dur":{},"cat":"{}","name":{}{})", static_cast<int>(track),
          origin_ + period.begin, period.cycles(), category, json_string(name),
          arguments.empty() ? "" : fmt::format(R"(,"args":{{{}}})", arguments));
  }

  std::string arguments_for(int64_t index) const {
    const std::string origin = origin_of(*program_, index);
    return fmt::format(R"("index":{},"text":"{}"{})", index,
                       disassemble(stream_->instructions[index]),
                       origin.empty() ? "" : R"(,"from":)" + json_string(origin));
  }

  void stall(Track track, const Period& period, std::string_view cause) {
    slice(track, period, "stall", cause);
  }

  /// Perfetto binds each end to the last slice to have begun, which later on may be a stall within
  /// the instruction. So both are at instructions' starts; it draws the arrow from the first's end.
  void arrow(TokenQueue queue, int64_t from_cycle, int64_t to_cycle) {
    event(R"("ph":"s","tid":{},"ts":{},"cat":"token","name":"token","id":{})",
          static_cast<int>(track_of(producer(queue))), origin_ + from_cycle, ++arrows_);
    event(R"("ph":"f","bp":"e","tid":{},"ts":{},"cat":"token","name":"token","id":{})",
          static_cast<int>(track_of(consumer(queue))), origin_ + to_cycle, arrows_);
  }

  void end_run(Beats& run) {
    const Period period{run.first_cycle, run.first_cycle + std::exchange(run.count, 0)};
    slice(run.module == Module::store ? Track::writes : Track::reads, period, "bus",
          name_of(run.module));
    if (run.module == Module::fetch) slice(Track::fetch, period, "fetch", "read instructions");
  }

  std::ostream& out_;
  int64_t launches_ = 0;
  int64_t arrows_ = 0;
  /// The end of the latest slice.
  int64_t horizon_ = 0;

  // Of the launch under way.
  int64_t origin_ = 0;
  const Program* program_ = nullptr;
  const ValidStream* stream_ = nullptr;
  std::optional<Timeline> timeline_;
  int64_t fetched_until_ = 0;
  std::optional<int64_t> deadlock_end_;
  /// Unbroken beats of one module become one slice.
  Beats reads_;
  Beats writes_;
};

}  // namespace
}  // namespace trace

std::unique_ptr<Tracer> make_perfetto_trace(std::ostream& out) {
  return std::make_unique<trace::PerfettoTrace>(out);
}

}  // namespace vtakit
