// The figures that page.js draws, as JSON inside page.html.

#include "page/page.hpp"

#include <algorithm>
#include <map>
#include <ostream>
#include <utility>

#include <fmt/format.h>

#include "page/layer_rows.hpp"
#include "page_text.hpp"
#include "vtakit/isa/disassembly.hpp"
#include "vtakit/sim/statistics.hpp"

namespace vtakit::apps {
namespace {

// These keep a page within a few megabytes, however long the run.
constexpr int64_t max_slices = 120'000;
constexpr int64_t max_disassembled = 8'000;
constexpr std::size_t longest_steps = 8;

/// Nothing in it can end the script element, or begin a comment there.
std::string inert(std::string_view json) {
  std::string safe;
  for (const char c : json) safe += c == '<' ? std::string("\\u003c") : std::string(1, c);
  return safe;
}

std::string text(std::string_view value) { return inert(json_string(value)); }

std::string list(const auto& items) { return fmt::format("[{}]", fmt::join(items, ",")); }

class PageData {
 public:
  PageData(std::span<const LaunchProfile* const> launches, const Config& config,
           const PageSubject& subject)
      : config_(config), subject_(subject), layers_(layer_rows(launches, config, subject.network)) {
    for (const LaunchProfile* launch : launches) instructions_ += std::ssize(launch->instructions);
    merged_ = std::max<int64_t>(ceil_div(instructions_, max_slices), 1);
    for (const LaunchProfile* launch : launches) {
      stream_ = decode_stream(launch->program);
      add_steps(*launch);
      for (const Module module : executing_modules) add_slices(*launch, module);
      launch_ends_.push_back(cycles_ += launch->cycles);
    }
  }

  std::string json() const {
    std::vector<std::string> steps;
    for (const auto& [cycles, step] : steps_) steps.push_back(step);
    const Timing& timing = config_.timing();
    return fmt::format(
        R"({{"isa":"{}","batch":{},"block":{},"busBytes":{},"clockMhz":{},"latency":{},"cycles":{},"instructions":{},)"
        R"("dramMbps":{},"burstNs":{},"launchUs":{},"latencySeconds":{},)"
        R"("merged":{},"launchEnds":{},"isNetwork":{},"samples":{},"estimates":{},"layers":{},)"
        R"("steps":{},"texts":{},"load":{},"compute":{},"store":{}}})",
        config_.isa(), config_.batch(), config_.block(), config_.bus_bytes(), config_.clock_mhz(),
        config_.dram_latency(), cycles_, instructions_, timing.dram_mbps, timing.dram_burst_ns,
        timing.launch_us, latency_seconds(cycles_, std::ssize(launch_ends_), config_), merged_,
        list(launch_ends_), !subject_.network.empty(), subject_.samples, inert(subject_.estimates),
        inert(text_of(layers_)), list(steps), list(texts_), list(slices_[Module::load]),
        list(slices_[Module::compute]), list(slices_[Module::store]));
  }

 private:
  void add_steps(const LaunchProfile& launch) {
    for (int64_t index = 0; index < std::ssize(launch.instructions); ++index) {
      const InstructionProfile& step = launch.instructions[index];
      const int64_t cycles = step.path_wait + step.run.cycles();
      if (!step.critical || (steps_.size() == longest_steps && cycles <= steps_.rbegin()->first)) {
        continue;
      }
      steps_.emplace(
          cycles,
          fmt::format(R"({{"index":{},"from":{},"text":{},"begin":{},"end":{},"waiting":{}}})",
                      index, text(origin_of(launch.program, index)),
                      text(disassemble(stream_[index])), cycles_ + step.run.end - cycles,
                      cycles_ + step.run.end, step.path_wait + step.memory_wait));
      if (steps_.size() > longest_steps) steps_.erase(std::prev(steps_.end()));
    }
  }

  void add_slices(const LaunchProfile& launch, Module module) {
    std::vector<int64_t> own;
    for (int64_t index = 0; index < std::ssize(launch.instructions); ++index) {
      if (launch.instructions[index].module == module) own.push_back(index);
    }
    for (int64_t first = 0; first < std::ssize(own); first += merged_) {
      add_slice(launch, module,
                std::span(own).subspan(first, std::min(merged_, std::ssize(own) - first)));
    }
  }

  /// Several instructions look like their longest, with the waits of all in front.
  void add_slice(const LaunchProfile& launch, Module module, std::span<const int64_t> indices) {
    InstructionProfile sum;
    int64_t busy = 0;
    for (const int64_t index : indices) {
      const InstructionProfile& each = launch.instructions[index];
      sum.token_wait += each.token_wait;
      sum.fetch_wait += each.fetch_wait;
      sum.memory_wait += each.memory_wait;
      busy += each.run.cycles() - each.memory_wait;
    }
    const int64_t index = std::ranges::max(
        indices, {}, [&](int64_t each) { return launch.instructions[each].run.cycles(); });
    const InstructionProfile& longest = launch.instructions[index];
    const int64_t end = cycles_ + launch.instructions[indices.back()].run.end;
    const int64_t begin = end - busy - sum.memory_wait - sum.fetch_wait - sum.token_wait;
    slices_[module].insert(
        slices_[module].end(),
        {begin - std::exchange(ends_[module], end), sum.token_wait, sum.fetch_wait, sum.memory_wait,
         busy, static_cast<int64_t>(longest.activity), longest.critical, index,
         text_number(stream_[index])});
  }

  int64_t text_number(const Instruction& instruction) {
    const auto [entry, added] = text_numbers_.try_emplace(instructions_ <= max_disassembled
                                                              ? disassemble(instruction)
                                                              : mnemonic(instruction.operation),
                                                          texts_.size());
    if (added) texts_.push_back(text(entry->first));
    return entry->second;
  }

  const Config& config_;
  const PageSubject& subject_;
  Json layers_;
  int64_t instructions_ = 0;
  /// How many instructions make one slice.
  int64_t merged_ = 1;
  /// Of the launch that is being added.
  std::vector<Instruction> stream_;
  /// Of the launches so far.
  int64_t cycles_ = 0;
  std::vector<int64_t> launch_ends_;
  /// The longest on the critical path, by their cycles.
  std::multimap<int64_t, std::string, std::greater<>> steps_;
  /// Nine numbers each, as `slicesOf` in page.js reads them.
  PerModule<std::vector<int64_t>> slices_;
  PerModule<int64_t> ends_{};
  std::vector<std::string> texts_;
  std::map<std::string, int64_t> text_numbers_;
};

}  // namespace

void write_page(std::ostream& out, std::span<const LaunchProfile* const> launches,
                const Config& config, const PageSubject& subject) {
  out << page_before_data << PageData(launches, config, subject).json() << page_after_data;
}

}  // namespace vtakit::apps
