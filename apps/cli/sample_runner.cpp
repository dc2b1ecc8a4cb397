#include "sample_runner.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <deque>
#include <ranges>
#include <utility>

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "files/model_inputs.hpp"
#include "progress_bar.hpp"
#include "shared_array.hpp"

namespace vtakit::apps {
namespace {

/// A forked process, which ends with this object or with its parent.
class Worker {
 public:
  /// If the system has no process to spare, the work is simply not done.
  explicit Worker(const std::function<void()>& work) {
    const pid_t parent = getpid();
    id_ = fork();
    if (id_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      if (getppid() == parent) work();
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (id_ > 0) kill(id_, SIGKILL);
    wait();
  }

  void wait() {
    if (id_ > 0) waitpid(std::exchange(id_, -1), nullptr, 0);
  }

 private:
  pid_t id_;
};

/// The samples, and places for their results that every job can write.
class Board {
 public:
  Board(CompiledNetwork& network, Backend& backend, const std::vector<Samples>& inputs,
        int64_t jobs)
      : network_(network),
        backend_(backend),
        inputs_(inputs),
        samples_(inputs.front().count()),
        at_once_(network.samples_at_once()),
        sample_bytes_(output_bytes(network.graph())),
        outputs_(samples_ * sample_bytes_),
        job_of_(ceil_div(samples_, at_once_)),
        jobs_(jobs),
        layers_(jobs * network.layers().size()) {
    std::ranges::fill(job_of_, -1);
    counters_[0].taken = jobs;
  }

  /// Takes passes until none is left. Each job has one of its own, so job 0's tracers see the
  /// first.
  void work(int32_t job, const std::function<void(int64_t)>& on_progress) {
    for (int64_t pass = job; pass < passes(); pass = counters_[0].taken++) {
      on_progress(counters_[0].done += run(pass, job));
    }
    jobs_[job].completed = true;
  }

  /// What another job failed at is done again here, where its error can be told.
  void make_up_for_failures(int32_t job) {
    for (int64_t pass = 0; pass < passes(); ++pass) {
      if (job_of_[pass] < 0 || !jobs_[job_of_[pass]].completed) run(pass, job);
    }
  }

  SampleResults results() const {
    SampleResults all;
    all.statistics.layers.resize(network_.layers().size());
    for (int32_t job = 0; job < std::ssize(jobs_); ++job) {
      if (!jobs_[job].completed) continue;
      all.statistics += jobs_[job].totals;
      for (std::size_t i = 0; LayerStatistics & layer : all.statistics.layers) {
        layer += layers_of(job)[i++];
      }
    }
    const Graph& graph = network_.graph();
    for (int64_t offset = 0; const ValueId id : graph.outputs()) {
      const std::span all_bytes = storage_of(all.outputs.emplace_back(
          zeros(graph[id].type, Samples(graph[id]).stacked_shape(samples_))));
      const int64_t bytes = std::ssize(all_bytes) / samples_;
      for (int64_t sample = 0; sample < samples_; ++sample) {
        std::copy_n(&outputs_[sample * sample_bytes_ + offset], bytes, &all_bytes[sample * bytes]);
      }
      offset += bytes;
    }
    return all;
  }

 private:
  struct Counters {
    std::atomic<int64_t> taken;
    std::atomic<int64_t> done;
  };
  struct Job {
    Totals totals;
    bool completed = false;
  };

  static int64_t output_bytes(const Graph& graph) {
    int64_t bytes = 0;
    for (const ValueId id : graph.outputs()) {
      bytes += element_count(graph[id].shape) * size_of(graph[id].type);
    }
    return bytes;
  }

  std::span<LayerStatistics> layers_of(int32_t job) const {
    return layers_.subspan(job * network_.layers().size(), network_.layers().size());
  }

  int64_t passes() const { return std::ssize(job_of_); }

  /// Returns the number of its samples.
  int64_t run(int64_t pass, int32_t job) {
    const auto results = network_.run_together(backend_, samples_in_pass(inputs_, pass, at_once_));
    std::byte* next = &outputs_[pass * at_once_ * sample_bytes_];
    for (const AnyTensor& output : results | std::views::join) {
      next = std::ranges::copy(storage_of(output), next).out;
    }
    jobs_[job].totals += network_.statistics();
    for (std::size_t i = 0; LayerStatistics & layer : layers_of(job)) {
      layer += network_.statistics().layers[i++];
    }
    job_of_[pass] = job;
    return std::min(at_once_, samples_ - pass * at_once_);
  }

  CompiledNetwork& network_;
  Backend& backend_;
  const std::vector<Samples>& inputs_;
  int64_t samples_;
  int64_t at_once_;
  int64_t sample_bytes_;
  SharedArray<Counters> counters_{1};
  SharedArray<std::byte> outputs_;
  SharedArray<int32_t> job_of_;
  SharedArray<Job> jobs_;
  SharedArray<LayerStatistics> layers_;
};

}  // namespace

int64_t available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

SampleResults run_samples(CompiledNetwork& network, Backend& backend,
                          const std::vector<Samples>& inputs, int64_t jobs) {
  const int64_t samples = inputs.front().count();
  jobs = std::min(jobs, ceil_div(samples, network.samples_at_once()));
  Board board(network, backend, inputs, jobs);
  std::deque<Worker> workers;
  for (int32_t job = 1; job < jobs; ++job) {
    workers.emplace_back([&] { board.work(job, [](int64_t) {}); });
  }

  ProgressBar bar(samples);
  board.work(0, [&](int64_t done) { bar.show(done); });
  for (Worker& worker : workers) worker.wait();
  board.make_up_for_failures(0);
  return board.results();
}

}  // namespace vtakit::apps
