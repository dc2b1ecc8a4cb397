#include "vtakit/sim/trace/profile.hpp"

#include <algorithm>
#include <utility>

namespace vtakit {
namespace trace {
namespace {

Activity activity_of(const Operation& operation) {
  const auto unless_empty = [](int64_t size, Activity activity) {
    return size > 0 ? activity : Activity::waiting;
  };
  return std::visit(
      Overloaded{
          [&](const Load& load) {
            return unless_empty(effective(load).buffer_entries(), Activity::loads);
          },
          [&](const Store& store) {
            return unless_empty(store.memory_elements(), Activity::stores);
          },
          [&](const Gemm& gemm) { return unless_empty(gemm.steps(), Activity::gemm); },
          [&](const Alu& alu) { return unless_empty(alu.steps(), Activity::alu); },
          [&](const Reduce& reduce) {
            return unless_empty(reduce.steps(),
                                reduce.counts_as_gemm() ? Activity::gemm : Activity::alu);
          },
          [](const OneOf<Finish, Unassigned> auto&) { return Activity::waiting; },
      },
      operation);
}

std::vector<LayerProfile> layers_of(const Program& program, const Statistics& statistics) {
  std::vector<LayerProfile> layers;
  for (std::size_t i = 0; const Period& own : layer_periods(statistics)) {
    layers.push_back({program.layers[i], statistics.layers[i], own});
    ++i;
  }
  const Period period{layers.empty() ? 0 : layers.back().period.end, statistics.cycles.value_or(0)};
  if (period.cycles() <= 0) return layers;

  const std::vector<Instruction> stream = decode_stream(program);
  LayerProfile rest{{.name = layers.empty() ? "the program" : "after the last layer",
                     .begin = layers.empty() ? 0 : layers.back().layer.end,
                     .end = std::ssize(stream)},
                    {.cycles = period.cycles(), .concurrent = statistics.work},
                    period};
  for (const LayerStatistics& layer : statistics.layers) {
    rest.statistics.concurrent -= layer.concurrent;
  }
  for (int64_t index = rest.layer.begin; index < rest.layer.end; ++index) {
    rest.statistics.work += work_of(stream[index].operation, program.config);
  }
  layers.push_back(rest);
  return layers;
}

/// For each instruction, the last to make room in a queue that fetch had to get past to reach it.
std::vector<std::optional<int64_t>> fetch_unblockers(
    std::span<const InstructionProfile> instructions, std::span<const Instruction> stream) {
  std::vector<std::optional<int64_t>> unblockers;
  std::optional<int64_t> unblocker;
  // The instruction in each slot that a queue has held.
  PerModule<std::vector<int64_t>> dispatched;
  for (int64_t index = 0; index < std::ssize(instructions); ++index) {
    std::vector<int64_t>& queue = dispatched[instructions[index].module];
    queue.insert(queue.end(), slots_of(stream[index].operation), index);
    if (queue.size() > instruction_queue_depth) {
      const int64_t leaving = queue[queue.size() - 1 - instruction_queue_depth];
      if (!unblocker || instructions[leaving].run.begin > instructions[*unblocker].run.begin)
        unblocker = leaving;
    }
    unblockers.push_back(unblocker);
  }
  return unblockers;
}

void find_critical_path(LaunchProfile& launch, std::span<const Instruction> stream) {
  // Goes back in time, and attributes each stretch to the layers that it lies in.
  int64_t now = launch.cycles;
  auto layer = launch.layers.rbegin();
  const auto attribute_since = [&](int64_t cycle, Activity activity) {
    while (now > cycle) {
      while (layer->period.begin >= now) ++layer;
      const int64_t from = std::max(cycle, layer->period.begin);
      layer->critical[activity] += std::exchange(now, from) - from;
    }
  };

  const auto unblockers = fetch_unblockers(launch.instructions, stream);
  const auto last = std::ranges::max_element(
      launch.instructions, {}, [](const InstructionProfile& each) { return each.run.end; });
  for (std::optional<int64_t> index = last - launch.instructions.begin(); index;) {
    InstructionProfile& instruction = launch.instructions[*index];
    // Only a broken core, which retires an instruction twice, can close a circle.
    if (std::exchange(instruction.critical, true)) break;
    attribute_since(instruction.run.end, Activity::waiting);
    attribute_since(instruction.run.begin + instruction.memory_wait, instruction.activity);
    attribute_since(instruction.run.begin, Activity::waiting);

    // Where fetch was held up by a full queue, the path goes on from the start that freed it.
    const InstructionProfile* started = &instruction;
    for (auto unblocker = unblockers[*index]; unblocker; unblocker = unblockers[*unblocker]) {
      const InstructionProfile& freeing = launch.instructions[*unblocker];
      if (started->fetch_wait == 0 ||
          freeing.run.begin <= started->run.begin - started->fetch_wait) {
        break;
      }
      started = &freeing;
    }
    instruction.path_wait = instruction.run.begin - (started->run.begin - started->fetch_wait);
    index = started->predecessor;
  }
  attribute_since(0, Activity::waiting);
}

}  // namespace
}  // namespace trace

std::string_view name_of(Activity activity) {
  constexpr EnumArray<Activity, std::string_view, 5> names{
      {"GEMM", "ALU", "loads", "stores", "waiting"}};
  return names[activity];
}

Activity LayerProfile::limit() const {
  return static_cast<Activity>(std::ranges::max_element(critical) - critical.begin());
}

void Profiler::begin_launch(const Program& program, const ValidStream& stream) {
  const auto earlier = std::ranges::find_if(profiles_, [&](const LaunchProfile& profile) {
    return profile.program.layers == program.layers &&
           profile.program.instructions == program.instructions &&
           profile.program.tokens == program.tokens;
  });
  repeated_ = earlier != profiles_.end() ? &*earlier : nullptr;
  if (repeated_ != nullptr) return;
  fresh_ = {{.config = program.config,
             .instructions = program.instructions,
             .layers = program.layers,
             .source = program.source,
             .tokens = program.tokens}};
  fresh_.instructions.resize(stream.instructions.size());
  stream_ = &stream;
  timeline_.emplace(stream, program.config.timing());
  last_retired_ = {};
}

void Profiler::move(const Beats& beats) {
  if (repeated_ == nullptr) timeline_->move(beats);
}

void Profiler::retire(const Retirement& retirement, const MachineState& /*state*/) {
  if (repeated_ != nullptr) return;
  const Execution execution = timeline_->retire(retirement);
  const auto previous = std::exchange(last_retired_[execution.module], execution.index);
  fresh_.instructions[execution.index] = {
      .module = execution.module,
      .activity = trace::activity_of(stream_->instructions[execution.index].operation),
      .token_wait = execution.token_wait.cycles(),
      .fetch_wait = execution.fetch_wait.cycles(),
      .run = execution.run,
      .memory_wait = execution.memory_wait_cycles(),
      .predecessor = execution.awaited ? execution.popped[*execution.awaited]->pusher : previous};
}

void Profiler::end_launch(const Statistics& statistics) {
  if (repeated_ != nullptr) return launches_.push_back(repeated_);
  fresh_.layers = trace::layers_of(fresh_.program, statistics);
  fresh_.cycles = fresh_.layers.empty() ? 0 : fresh_.layers.back().period.end;
  trace::find_critical_path(fresh_, stream_->instructions);
  launches_.push_back(&profiles_.emplace_back(std::move(fresh_)));
}

}  // namespace vtakit
