#include "layer_accounting.hpp"

#include <algorithm>
#include <utility>

namespace vtakit::backends {
namespace {

int64_t cycles_before(const std::vector<Period>& periods, int64_t cycle) {
  int64_t sum = 0;
  for (const auto& [begin, end] : periods) sum += std::clamp(cycle, begin, end) - begin;
  return sum;
}

/// The steps and bytes that are done after `part` of `whole` cycles.
Work done_after(const Work& work, int64_t part, int64_t whole) {
  const auto share = [&](int64_t amount) {
    return static_cast<int64_t>(static_cast<double>(amount) * static_cast<double>(part) /
                                static_cast<double>(whole));
  };
  return {.gemm_steps = share(work.gemm_steps),
          .alu_steps = share(work.alu_steps),
          .bytes_loaded = share(work.bytes_loaded),
          .bytes_stored = share(work.bytes_stored)};
}

}  // namespace

LayerAccounting::LayerAccounting(const Program& program, const ValidStream& stream,
                                 bool shows_cycles)
    : program_(program), stream_(stream.instructions) {
  for (const Layer& layer : program.layers) {
    if (layer.begin >= 0 && layer.end <= std::ssize(stream_)) continue;
    throw InputError("the layer \"" + printable(layer.name) +
                     "\" lies outside the program's stream");
  }
  if (!shows_cycles) return;
  for (const Layer& layer : program.layers) layers_.push_back({layer.end - layer.begin});
  while (open_ < layers_.size() && layers_[open_].unretired <= 0) close_layer();
}

void LayerAccounting::move(const Beats& beats) {
  if (open_ == layers_.size() || beats.module == Module::fetch) return;
  append_beats(beats_[beats.module], beats);
}

void LayerAccounting::retire(const Retirement& retirement) {
  if (open_ == layers_.size()) return;
  const Operation& operation = stream_[retirement.index].operation;
  const Module module = module_of(operation);
  const int64_t previous = std::exchange(last_retirement_[module], retirement.end_cycle);
  std::vector<Period>& busy = beats_[module];
  if (busy.empty()) {
    const int64_t begin = std::max(retirement.start_cycle, previous);
    busy.push_back({begin, std::max(retirement.end_cycle - retirement.blocked_cycles, begin + 1)});
  }
  attribute(work_of(operation, program_.config), busy);
  busy.clear();

  if (const Layer* layer = layer_of(program_, retirement.index)) {
    LayerAccount& account = layers_[layer - program_.layers.data()];
    if (account.unretired-- > 0) account.end_cycle = retirement.end_cycle;
  }
  while (open_ < layers_.size() && layers_[open_].unretired <= 0) close_layer();
}

// Going back from the open layer, each keeps what was not yet done when its cycles began.
void LayerAccounting::attribute(const Work& work, const std::vector<Period>& busy) {
  const int64_t whole = cycles_before(busy, INT64_MAX);
  Work rest = work;
  std::size_t number = open_;
  for (; number > 0 && layers_[number - 1].end_cycle > busy.front().begin; --number) {
    const Work earlier =
        done_after(work, cycles_before(busy, layers_[number - 1].end_cycle), whole);
    layers_[number].concurrent += rest -= earlier;
    rest = earlier;
  }
  layers_[number].concurrent += rest;
}

void LayerAccounting::close_layer() {
  const int64_t begin = open_ > 0 ? layers_[open_ - 1].end_cycle : 0;
  int64_t& end = layers_[open_++].end_cycle;
  end = std::max(begin, end);
}

Work LayerAccounting::work_between(int64_t begin, int64_t end) const {
  Work work;
  for (int64_t index = begin; index < end; ++index) {
    work += work_of(stream_[index].operation, program_.config);
  }
  return work;
}

void LayerAccounting::finish(Statistics& statistics) {
  statistics.launches = 1;
  statistics.work = {};
  statistics.layers.clear();
  int64_t counted = 0;
  for (const Layer& layer : program_.layers) {
    const Work own = work_between(layer.begin, layer.end);
    statistics.layers.push_back({.work = own, .concurrent = own});
    // Layers usually follow each other without a gap, and the stream then takes one pass.
    if (layer.begin != counted || layer.end < counted) continue;
    statistics.work += own;
    counted = layer.end;
  }
  statistics.work += work_between(counted, std::ssize(stream_));

  // Only a broken core leaves a layer open.
  while (open_ < layers_.size()) close_layer();
  int64_t begin = 0;
  for (std::size_t number = 0; const LayerAccount& account : layers_) {
    LayerStatistics& figures = statistics.layers[number++];
    figures.cycles = account.end_cycle - std::exchange(begin, account.end_cycle);
    figures.concurrent = account.concurrent;
  }
}

}  // namespace vtakit::backends
