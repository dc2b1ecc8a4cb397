// The kernels against the reference, on what generated programs seldom have: the long rows and many
// blocks of real layers, and every corner of the output stage.

#include "support/fixtures.hpp"
#include "support/instructions.hpp"
#include "support/random_reduce.hpp"
#include "vtakit/sim/executor.hpp"

namespace vtakit::test {
namespace {

using Kind = Reduce::Kind;
using Result = Reduce::Result;

/// An executor for each kernel set that the CPU has. The first is the reference.
class Executors {
 public:
  explicit Executors(const Config& config) : config_(config) {
    for (const KernelSet set : supported_kernel_sets()) all_.push_back(make_executor(config, set));
  }

  void load(MemoryType type, std::span<const uint8_t> bytes) {
    Bytes memory(bytes.begin(), bytes.end());
    const Load load = load_row(type, 0, 0, std::ssize(bytes) / config_.element_bytes(type));
    for (const auto& executor : all_) executor->execute({0, {load}}, memory);
  }

  void load_uops(const std::vector<Uop>& uops) {
    std::vector<uint32_t> words;
    words.reserve(uops.size());
    for (const Uop& uop : uops) words.push_back(encode(uop, config_));
    load(MemoryType::uop, bytes_of(words));
  }

  testing::AssertionResult agree_on(const Reduce& reduce) {
    for (const auto& executor : all_) executor->execute({0, {reduce}}, {});
    const Buffers& expected = all_.front()->buffers();
    for (std::size_t set = 1; set < all_.size(); ++set) {
      auto result = same(all_[set]->buffers().acc, expected.acc);
      if (result) result = same(all_[set]->buffers().out, expected.out);
      if (!result) return result << " with " << name_of(supported_kernel_sets()[set]);
    }
    return testing::AssertionSuccess();
  }

 private:
  Config config_;
  std::vector<std::unique_ptr<Executor>> all_;
};

/// Of 512 entries each, and 64 tiles.
Config sized(int log_batch, int log_block) {
  const auto set = [](const char* key, int value) { return key + std::to_string(value); };
  return Config().with({"ISA=vtax", set("LOG_BATCH=", log_batch), set("LOG_BLOCK=", log_block),
                        set("LOG_INP_BUFF_SIZE=", 9 + log_batch + log_block),
                        set("LOG_ACC_BUFF_SIZE=", 11 + log_batch + log_block),
                        set("LOG_WGT_BUFF_SIZE=", 6 + 2 * log_block)});
}

/// A kernel of up to 3x3 that slides over a tile, perhaps with padding and in a part of the tile.
ReduceWithUops layer_like(Random& random, int64_t block) {
  const Kind kind =
      random.pick({Kind::matrix, Kind::matrix, Kind::window, Kind::maximum, Kind::product});
  const int64_t blocks = random.between(1, 3);
  const auto [rows, columns] = random.pick<std::pair<int64_t, int64_t>>(
      {{1, random.between(1, 23)}, {random.between(1, 11), 1}, {2, random.between(2, 11)}, {5, 3}});
  const int64_t side = random.between(1, 3);
  const int64_t stride = random.between(1, 2);
  const int64_t width = columns * stride + side - 1;
  Reduce reduce{.kind = kind,
                .blocks = blocks,
                .rows = rows,
                .columns = columns,
                .dst = random.between(0, 9),
                .dst_factors = {(columns + random.between(0, 1)) * blocks, blocks},
                .src_factors = {stride * width * blocks, stride * blocks},
                .wgt_block = random.pick({0, 9}),
                .src_per_block = random.one_in(2),
                .zero_point = random.pick({0, -128, random.int32(-128, 127)}),
                .taps = std::min(side * side, block)};
  std::vector<Uop> uops;
  for (int64_t x = 0; x < (reduce.uses_window() ? stride : side); ++x) {
    for (int64_t y = 0; y < side; ++y) {
      uops.push_back(
          {random.one_in(6), static_cast<int32_t>((y * width + x) * blocks), random.int32(0, 8)});
    }
  }
  reduce.uop_count = std::ssize(uops);
  reduce.lead = side * random.between(1, side) - 1;
  reduce.trail = side * random.between(0, 1);
  PerBuffer<Window> windows{};
  windows[MemoryType::scale] = {0, 4};
  redraw_result(reduce, random, windows);
  return {reduce, uops};
}

using ReduceKernels = OnEachConfig;

TEST_P(ReduceKernels, MatchTheReferenceOnLoopsLikeALayers) {
  Random random(1);
  Executors executors(config());
  for (const MemoryType type : {MemoryType::inp, MemoryType::acc, MemoryType::table}) {
    executors.load(
        type,
        bytes_of(random.tensor({config().depth(type) * config().element_bytes(type)}).values));
  }
  executors.load(MemoryType::scale, random_scales(random, config(), 4));
  const int64_t block = config().block();
  for (int round = 0; round < 100; ++round) {
    // A window's weights end where its kernel does, which may differ from lane to lane.
    std::vector<int8_t> weights = random.tensor({27 * block * block}).values;
    const auto taps = random.pick<int64_t>({0, 1, 9, block, block});
    for (auto row = weights.begin(); row != weights.end(); row += block) {
      std::fill(row + std::min(taps + random.one_in(40), block), row + block, 0);
    }
    executors.load(MemoryType::wgt, bytes_of(weights));
    const auto [reduce, uops] = layer_like(random, block);
    executors.load_uops(uops);
    ASSERT_TRUE(executors.agree_on(reduce)) << "round " << round;
  }
}

INSTANTIATE_TEST_SUITE_P(, ReduceKernels,
                         testing::Values(NamedConfig{"block16", sized(0, 4)},
                                         NamedConfig{"block8_batch2", sized(1, 3)},
                                         NamedConfig{"block32_batch2", sized(1, 5)},
                                         NamedConfig{"block2", sized(0, 1)}),
                         config_name);

/// Of any size, and often next to a power of two.
int32_t any_magnitude(Random& random) {
  const int64_t power = int64_t{1} << random.between(0, 31);
  const int64_t size = random.one_in(2) ? power + random.between(-1, 1) : random.between(0, power);
  return static_cast<int32_t>(random.one_in(2) ? size : -size);
}

TEST(OutputStageKernels, MatchTheReferenceAtEveryShift) {
  const Config config = sized(0, 4);
  Random random(2);
  Executors executors(config);
  executors.load_uops({{.dst = 1}});
  for (int round = 0; round < 8 * (max_scale_shift + 1); ++round) {
    Bytes scales(config.element_bytes(MemoryType::scale));
    for (int64_t n = 0; n < config.block(); ++n) {
      ChannelScale{.bias = random.one_in(4) ? any_magnitude(random) : 0,
                   .multiplier = n == 0 ? INT32_MIN : any_magnitude(random),
                   .shift = static_cast<uint8_t>(round / 8),
                   .twice = random.one_in(2),
                   .zero_point = static_cast<int8_t>(random.between(-128, 127)),
                   .min = static_cast<int8_t>(random.one_in(4) ? random.between(-128, 127) : -128),
                   .max = static_cast<int8_t>(random.one_in(4) ? random.between(-128, 127) : 127)}
          .write(&scales[n * channel_scale_bytes]);
    }
    executors.load(MemoryType::scale, scales);
    constexpr int64_t entries = 16;
    std::vector<int32_t> sums(entries * config.lanes());
    std::ranges::generate(sums, [&] { return any_magnitude(random); });
    sums.front() = INT32_MIN;
    executors.load(MemoryType::acc, bytes_of(sums));
    for (const Result result : {Result::byte, Result::scaled}) {
      ASSERT_TRUE(executors.agree_on({.result = result,
                                      .uop_count = 1,
                                      .blocks = 1,
                                      .rows = 1,
                                      .columns = entries,
                                      .dst_factors = {0, 1}}))
          << name_of(result) << ", shift " << round / 8;
    }
  }
}

}  // namespace
}  // namespace vtakit::test
