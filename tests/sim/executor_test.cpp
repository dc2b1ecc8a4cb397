#include "vtakit/sim/executor.hpp"

#include <cstring>
#include <numeric>

#include "kernels/alu_lanes.hpp"
#include "support/fixtures.hpp"
#include "support/instructions.hpp"
#include "support/random_programs.hpp"

namespace vtakit::test {
namespace {

using enum MemoryType;

/// Worked by hand, on the default config, for each kernel set that the CPU has.
class Semantics : public testing::TestWithParam<KernelSet> {
 protected:
  void run(const Operation& operation) { executor_->execute({0, {operation}}, memory_); }

  template <class T>
  void fill(MemoryType type, int64_t entry, const std::vector<T>& values) {
    std::memcpy(memory_.data(), values.data(), values.size() * sizeof(T));
    run(load_row(type, entry, 0,
                 ceil_div(std::ssize(values) * int64_t{sizeof(T)}, Config().element_bytes(type))));
  }

  void set_uops(const std::vector<Uop>& uops) {
    std::vector<uint32_t> words;
    words.reserve(uops.size());
    for (const Uop& each : uops) words.push_back(encode(each, Config()));
    fill(uop, 0, words);
  }

  /// The first lanes of ACC entry 0 after `op` with entry 1.
  std::vector<int32_t> alu(AluOp op, const std::vector<int32_t>& a, const std::vector<int32_t>& b) {
    set_uops({{0, 1, 0}});
    fill(acc, 0, a);
    fill(acc, 1, b);
    run(Alu{over_entries(1), op});
    return {buffers().acc.begin(), buffers().acc.begin() + std::ssize(a)};
  }

  const Buffers& buffers() const { return executor_->buffers(); }

  Bytes memory_ = Bytes(1 << 12);
  std::unique_ptr<Executor> executor_ = make_executor(Config(), GetParam());
};

TEST_P(Semantics, GemmSumsOverInputsAndTruncatesToOut) {
  std::vector<int8_t> weights(256, -128);
  std::iota(weights.begin() + 16, weights.begin() + 32, int8_t{0});
  set_uops({{0, 0, 0}});
  fill(wgt, 0, weights);
  fill(inp, 0, std::vector<int8_t>(16, -128));
  fill(acc, 0, std::vector<int32_t>{5, 1, INT32_MAX});
  run(Gemm{over_entries(1)});
  EXPECT_EQ(buffers().acc[0], 5 + 16 * 128 * 128);
  EXPECT_EQ(buffers().acc[1], 1 - 128 * 120);
  EXPECT_EQ(buffers().acc[2], INT32_MIN + 16 * 128 * 128 - 1);
  EXPECT_EQ(buffers().out[0], 5);
  EXPECT_EQ(buffers().out[2], -1);
}

TEST_P(Semantics, InputsThatNothingLoadedAreZeros) {
  set_uops({{0, 0, 0}});
  fill(wgt, 0, std::vector<int8_t>(256, 3));
  run(Gemm{over_entries(1)});
  EXPECT_EQ(buffers().acc[0], 0);
}

TEST_P(Semantics, GemmSumsOverLongLoops) {
  set_uops({{0, 0, 0}});
  fill(wgt, 0, std::vector<int8_t>(256, 3));
  fill(inp, 0, std::vector<int8_t>(16, -2));
  run(Gemm{{.uop_end = 1, .iter_out = 2, .iter_in = 10'000}});
  EXPECT_EQ(buffers().acc[15], 2 * 10'000 * 16 * 3 * -2);
}

struct AluExample {
  std::vector<int32_t> a;
  std::vector<int32_t> b;
  std::vector<int32_t> results;
};

/// Worked by hand, since everything else in C++ takes an operation's meaning from one table.
AluExample example_of(AluOp op) {
  switch (op) {
    case AluOp::min: return {{-1, 7}, {1, INT32_MIN}, {-1, INT32_MIN}};
    case AluOp::max: return {{-1, 7}, {1, INT32_MIN}, {1, 7}};
    case AluOp::add: return {{INT32_MAX, -3}, {1, 5}, {INT32_MIN, 2}};
    case AluOp::shr:
      return {{-7, -7, 64, 64, 1, 9, 9, -1},
              {1, -1, 33, -33, -31, 32, INT32_MIN, 31},
              {-4, -14, 32, 128, INT32_MIN, 9, 9, -1}};
    case AluOp::mul: return {{0x10001, -3}, {0x10001, 100'000}, {0x20001, -300'000}};
  }
  return {};
}

TEST_P(Semantics, EachAluOperationGivesItsWorkedExample) {
  for (const AluOp op : all_alu_ops) {
    const auto [a, b, results] = example_of(op);
    ASSERT_FALSE(results.empty()) << name_of(op);
    EXPECT_EQ(alu(op, a, b), results) << name_of(op);
  }
}

/// As any instruction set is towards a new row of the table.
struct WithoutIntrinsics {
  static constexpr int width = 2;
  using Vector = std::array<int32_t, width>;

  static Vector load(const int32_t* lanes) { return {lanes[0], lanes[1]}; }
  static void store(int32_t* lanes, const Vector& vector) { std::ranges::copy(vector, lanes); }
};

TEST(AluLanes, FollowTheTableWithoutIntrinsics) {
  EXPECT_THAT((kernels::apply<WithoutIntrinsics, AluOp::shr>({-7, 3}, {1, -2})),
              ElementsAre(-4, 12));
}

TEST_P(Semantics, AnUnassignedCodeIsAFaultAndNoOtherOperation) {
  for (const Operation& operation :
       {Operation(with_immediate(static_cast<AluOp>(7), 2)), Operation(Unassigned{7}),
        Operation(load_row(static_cast<MemoryType>(7), 0, 0, 1))}) {
    EXPECT_EQ(fault_of([&] { run(operation); }).kind, FindingKind::illegal_instruction);
  }
}

TEST_P(Semantics, StepsTakeEffectInOrder) {
  set_uops({{1, 0, 0}});
  fill(acc, 0, std::vector<int32_t>(64, 1));
  run(Alu{over_entries(3), AluOp::add});
  EXPECT_EQ(buffers().acc[48], 4);
}

TEST_P(Semantics, StoreSeesOnlyWhatGemmAndAluWrote) {
  set_uops({{0, 0, 0}});
  const auto stored = [&] {
    run(store_row(0, 100, 1));
    return memory_[1600];
  };
  fill(acc, 0, std::vector<int32_t>{0x1234});
  EXPECT_EQ(stored(), 0);
  run(with_immediate(AluOp::add, -4));
  EXPECT_EQ(stored(), 0x30);
  run(Gemm{over_entries(1), {}, true});
  EXPECT_EQ(stored(), 0);
}

TEST_P(Semantics, PadsSurroundTheRows) {
  fill(acc, 0, std::vector<int32_t>(std::size_t{16} * 13, 9));
  for (int64_t element = 0; element < 4; ++element) {
    memory_[16 * element] = static_cast<uint8_t>(-1 - element);
  }
  run(Load{{acc_8bit, 0, 0, 2, 1, 3, 1, 0, 1, 2}});
  std::vector<int32_t> first_lanes(13);
  for (int64_t entry = 0; entry < 13; ++entry) first_lanes[entry] = buffers().acc[16 * entry];
  EXPECT_THAT(first_lanes, ElementsAre(0, 0, 0, 0, 0, -1, 0, 0, 0, -4, 0, 0, 9));
}

TEST_P(Semantics, WithoutRowsOnlyPadsAreWrittenAndWithoutColumnsNothing) {
  set_uops({{0, 0, 0}});
  fill(inp, 0, std::vector<int8_t>(16, 1));
  fill(wgt, 0, std::vector<int8_t>(256, 1));
  run(Load{{.type = wgt, .y_size = 1, .pad_top = 1, .pad_left = 1}});
  run(Gemm{over_entries(1)});
  EXPECT_EQ(buffers().acc[0], 16);
  run(Load{{.type = wgt, .dram_base = 1 << 30, .x_size = 1, .pad_top = 1}});
  run(Gemm{over_entries(1)});
  EXPECT_EQ(buffers().acc[0], 16);
}

TEST_P(Semantics, AUopLoadIsOneRowWithoutPads) {
  set_uops({{1, 0, 0}, {2, 0, 0}, {3, 0, 0}});
  run(Load{{uop, 0, 1, 2, 1, 1, 1, 1, 1, 1}});
  run(Load{{uop, 2, 0, 0, 1, 1, 1, 1, 1, 1}});
  EXPECT_THAT(std::vector(buffers().uop.begin(), buffers().uop.begin() + 3),
              ElementsAre(Uop{2, 0, 0}, Uop{2, 0, 0}, Uop{3, 0, 0}));
}

INSTANTIATE_TEST_SUITE_P(, Semantics, testing::ValuesIn(supported_kernel_sets()),
                         [](const auto& each) {
                           std::string name(name_of(each.param));
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

using Kernels = OnEachConfig;

TEST_P(Kernels, MatchTheReferenceAfterEveryInstruction) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const Program program = random_program(config(), seed);
    for (const KernelSet set : supported_kernel_sets()) {
      if (set == KernelSet::reference) continue;
      const auto reference = make_executor(config(), KernelSet::reference);
      const auto tested = make_executor(config(), set);
      Bytes expected = program.memory;
      Bytes found = program.memory;
      for (int64_t i = 0; const Instruction& instruction : decode_stream(program)) {
        const NumberedInstruction next{i++, instruction};
        reference->execute(next, expected);
        tested->execute(next, found);
        ASSERT_TRUE(tested->buffers().acc == reference->buffers().acc && found == expected)
            << name_of(set) << ", seed " << seed << ", instruction " << next.index;
      }
      ASSERT_TRUE(tested->buffers() == reference->buffers()) << name_of(set) << ", seed " << seed;
    }
  }
}

/// A GEMM like a convolution's, which random programs seldom have: it has many pixels, and sums
/// that read the same inputs, or nearly. It lies within the first 64 entries of each buffer.
std::pair<Gemm, std::vector<Uop>> convolution_like(Random& random, const Config& config) {
  Gemm gemm{{.iter_out = random.between(1, 4), .iter_in = random.between(1, 19)}};
  const auto fit = [&](Factors& factors, MemoryType type, int64_t most) {
    const int64_t depth = std::min<int64_t>(config.depth(type), 64);
    factors = {random.between(0, most), random.between(0, most)};
    const int64_t reach = (gemm.iter_out - 1) * factors.outer + (gemm.iter_in - 1) * factors.inner;
    if (reach >= depth) factors = {};
    return [&random, last = depth - 1 - (reach < depth ? reach : 0)] {
      return static_cast<int32_t>(random.between(0, last));
    };
  };
  const auto any_dst = fit(gemm.dst, acc, 3);
  const auto any_src = fit(gemm.src, inp, 2);
  const auto any_wgt = fit(gemm.wgt, wgt, random.one_in(2) ? 0 : 1);

  std::vector<int32_t> dsts(random.between(1, 5));
  std::ranges::generate(dsts, any_dst);
  std::vector<Uop> uops;
  for (int64_t term = random.between(1, 3); term > 0; --term) {
    const int32_t src = any_src();
    for (const int32_t dst : dsts) {
      uops.push_back({dst, random.one_in(8) ? any_src() : src, any_wgt()});
    }
  }
  gemm.uop_end = std::min(std::ssize(uops), config.depth(uop));
  uops.resize(gemm.uop_end);
  return {gemm, uops};
}

/// Three taps that slide along rows of pixels, as TVM compiles a 3x3 convolution. Rows mostly share
/// their weights. It lies within the first 64 entries of each buffer.
std::pair<Gemm, std::vector<Uop>> sliding_taps(Random& random, const Config& config) {
  const auto last_of = [&](MemoryType type) {
    return std::min<int64_t>(config.depth(type), 64) - 1;
  };
  const int64_t pixels = random.between(1, 30);
  const int64_t stride = std::min(random.between(1, 2), last_of(inp) / (pixels + 1));
  const int64_t spacing = std::min(random.between(0, 2), last_of(acc) / pixels);
  const int64_t tap_stride = random.between(0, std::min<int64_t>(last_of(wgt) / 2, 3));
  Gemm gemm{{.iter_out = pixels, .iter_in = 3, .dst = {spacing, 0}, .src = {stride, stride}},
            {0, tap_stride}};
  const auto any = [&](MemoryType type, int64_t reach) {
    const int64_t last = last_of(type) - reach;
    return static_cast<int32_t>(random.one_in(4) ? last : random.between(0, last));
  };

  std::vector<int32_t> dsts(random.between(1, 4));
  for (int32_t& dst : dsts) dst = any(acc, (pixels - 1) * spacing);
  std::vector<Uop> uops;
  for (int64_t term = random.between(1, 8); term > 0; --term) {
    const int32_t shared = any(wgt, 2 * tap_stride);
    for (const int32_t dst : dsts) {
      uops.push_back({dst, any(inp, (pixels + 1) * stride),
                      random.one_in(16) ? any(wgt, 2 * tap_stride) : shared});
    }
  }
  gemm.uop_end = std::min(std::ssize(uops), config.depth(uop));
  uops.resize(gemm.uop_end);
  return {gemm, uops};
}

/// Runs GEMMs from `generate` on each kernel set. The first 64 entries of each buffer come from
/// values that `redraw` may replace.
void expect_gemms_to_match(const Config& config, auto generate, auto redraw) {
  Random random(1);
  auto values = random.tensor({64 * config.element_bytes(acc) * config.block()}).values;
  redraw(random, values);
  Bytes data(values.begin(), values.end());
  std::vector<std::unique_ptr<Executor>> executors;
  for (const KernelSet set : supported_kernel_sets()) {
    executors.push_back(make_executor(config, set));
  }
  const auto run = [&](const Operation& operation, Bytes& memory) {
    for (const auto& executor : executors) executor->execute({0, {operation}}, memory);
  };
  const auto expect_all_alike = [&](int round) {
    for (std::size_t set = 1; set < executors.size(); ++set) {
      ASSERT_TRUE(executors[set]->buffers() == executors.front()->buffers())
          << name_of(supported_kernel_sets()[set]) << ", round " << round;
    }
  };
  for (const MemoryType type : {inp, wgt, acc}) {
    run(load_row(type, 0, 0, std::min<int64_t>(config.depth(type), 64)), data);
  }

  for (int round = 0; round < 60; ++round) {
    const auto [gemm, uops] = generate(random, config);
    Bytes words(uops.size() * uop_bytes);
    for (std::size_t i = 0; i < uops.size(); ++i) {
      const uint32_t word = encode(uops[i], config);
      std::memcpy(&words[i * uop_bytes], &word, sizeof word);
    }
    run(load_row(uop, 0, 0, gemm.uop_end), words);
    // The second finds its uops analysed already.
    for (int again = 0; again <= round % 2; ++again) run(gemm, data);
    // The ALU writes OUT again, and would hide what the GEMM left there.
    ASSERT_NO_FATAL_FAILURE(expect_all_alike(round));
    run(Alu{gemm, AluOp::add, true, 3}, data);
    ASSERT_NO_FATAL_FAILURE(expect_all_alike(round));
  }
}

TEST_P(Kernels, MatchTheReferenceOnLoopsLikeAConvolutions) {
  expect_gemms_to_match(config(), convolution_like, [](Random&, auto&) {});
}

TEST_P(Kernels, MatchTheReferenceOnSlidingTaps) {
  expect_gemms_to_match(config(), sliding_taps, [](Random&, auto&) {});
}

// Whole entries of one value make the largest sums, and runs of zeros are skipped.
TEST_P(Kernels, MatchTheReferenceOnSlidingTapsOverExtremesAndPadding) {
  expect_gemms_to_match(config(), sliding_taps, [&](Random& random, auto& values) {
    const int64_t entry = config().element_bytes(inp);
    for (int64_t first = 0; first < std::ssize(values); first += entry) {
      std::fill_n(&values[first], entry, random.one_in(3) ? 127 : -128);
    }
    std::fill_n(&values[20 * entry], 12 * entry, 0);
  });
}

INSTANTIATE_TEST_SUITE_P(, Kernels, testing::ValuesIn(all_configs()), config_name);
INSTANTIATE_TEST_SUITE_P(Extended, Kernels, testing::ValuesIn(extended_configs()), config_name);

TEST(KernelSets, CanBeForcedByNameOrEnvironment) {
  EXPECT_EQ(parse_kernel_set("portable"), KernelSet::portable);
  EXPECT_THAT(refusal([] { parse_kernel_set("neon"); }), HasSubstr("it has reference, portable"));
  setenv("VTAKIT_KERNELS", "reference", 1);
  EXPECT_EQ(default_kernel_set(), KernelSet::reference);
  unsetenv("VTAKIT_KERNELS");
  EXPECT_EQ(default_kernel_set(), supported_kernel_sets().back());
}

}  // namespace
}  // namespace vtakit::test
