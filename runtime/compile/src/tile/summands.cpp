#include "tile/summands.hpp"

#include <numeric>

namespace vtakit::compiler {
namespace {

/// For each of `inputs` blocks of channels, the most summands that a weight of these filters has.
std::vector<int64_t> count_summands(const Convolution& layer, Slice filters, int64_t inputs,
                                    int64_t block) {
  std::vector<int64_t> counts(inputs, 1);
  for (int64_t filter = filters.first; filter < filters.end(); ++filter) {
    const int32_t zero_point = layer.weight_zero_point(filter);
    if (zero_point == 0) continue;
    const std::span<const int8_t> weights = layer.weights_of(filter);
    for (int64_t i = 0; i < std::ssize(weights); ++i) {
      if (summand_of(weights[i] - zero_point, 1) == 0) continue;
      int64_t& count = counts[inputs > 1 ? i % layer.channels_per_group() / block : 0];
      while (summand_of(weights[i] - zero_point, count) != 0) ++count;
    }
  }
  return counts;
}

}  // namespace

Summands::Summands(const Convolution& layer, int64_t block) {
  const int64_t inputs = layer.groups == 1 ? ceil_div(layer.channels_per_group(), block) : 1;
  for (const Slice& filters : cut({0, layer.filters()}, block)) {
    const std::vector<int64_t> counts = count_summands(layer, filters, inputs, block);
    const int64_t most = std::ranges::max(counts);
    if (runs_.empty() || runs_.back().count != most) {
      runs_.push_back({{filters.first / block, 0}, most, counts});
    }
    Run& run = runs_.back();
    ++run.blocks.count;
    std::ranges::transform(run.count_by_input, counts, run.count_by_input.begin(),
                           std::ranges::max);
    count_ = std::max(count_, most);
  }
}

int64_t Summands::passes() const {
  int64_t total = 0;
  for (const auto& [blocks, count, by_input] : runs_) {
    total += blocks.count * std::reduce(by_input.begin(), by_input.end());
  }
  const int64_t pairs = runs_.back().blocks.end() * std::ssize(runs_.back().count_by_input);
  return (total + pairs / 2) / pairs;
}

std::vector<Summands::Run>::const_iterator Summands::run_of(int64_t output_block) const {
  return std::ranges::partition_point(
      runs_, [&](const Run& run) { return run.blocks.end() <= output_block; });
}

std::vector<Slice> Summands::runs(Slice blocks, int64_t summand) const {
  std::vector<Slice> parts;
  for (auto run = run_of(blocks.first); run != runs_.end() && run->blocks.first < blocks.end();
       ++run) {
    if (run->count > summand) parts.push_back(run->blocks.within(blocks));
  }
  return parts;
}

bool Summands::is_needed(int64_t output_block, int64_t input_block, int64_t summand) const {
  const std::vector<int64_t>& counts = run_of(output_block)->count_by_input;
  return counts[counts.size() > 1 ? input_block : 0] > summand;
}

}  // namespace vtakit::compiler
