// What REDUCE computes, worked by hand from docs/vtax.md.

#include <fmt/format.h>

#include "support/fixtures.hpp"
#include "vtakit/isa/assembly.hpp"
#include "vtakit/sim/restore.hpp"

namespace vtakit::test {
namespace {

/// Runs instructions in turn, on blocks of 4. The uops that `text` begins with start at entry 0.
Buffers after_reducing(const std::string& text) {
  Program program = assemble(R"(.config ISA=vtax LOG_BLOCK=2 LOG_INP_BUFF_SIZE=6 LOG_WGT_BUFF_SIZE=6
      .config LOG_ACC_BUFF_SIZE=8 LOG_UOP_BUFF_SIZE=6
      .buffer INP
      .int8 1, 2, 3, 4,   -128, 127, 0, -1,   5, 5, 5, 5,   -7, 9, -7, 0
      .buffer WGT
      .int8 1, 0, 0, 0,   0, 1, 0, 0,   1, 1, 1, 1,   0, 0, 0, -2
      .int8 1, 10, 100, 0,   1, 10, 100, 0,   1, 10, 100, 0,   1, 10, 100, 0
      .int8 2, 0, 0, 0,   2, 0, 0, 0,   2, 0, 0, 0,   2, 0, 0, 0
      .buffer ACC
      .int32 1000, -1000, 7, 0x7fffffff
      .buffer OUT
      .int8 9, 9, 9, 9
      .buffer SCALE
      .scale shift=3 zero_point=-10
      .scale multiplier=3 bias=990 min=-20
      .scale multiplier=-1 bias=3
      .scale multiplier=4 max=6
      .scale multiplier=10 channels=4
      .buffer TABLE
      .table x + 1
      .table -x
      .buffer UOP
      )" + text);
  const auto executor = make_executor_for(program, KernelSet::reference);
  for (const Instruction& each : decode_stream(program))
    executor->execute({0, each}, program.memory);
  return executor->buffers();
}

template <class Buffer>
std::vector<int32_t> leading(const Buffer& buffer, int64_t count = 4) {
  return {buffer.begin(), buffer.begin() + count};
}

std::vector<int32_t> sums_after(const std::string& text, int64_t entries = 1) {
  return leading(after_reducing(text).acc, 4 * entries);
}

/// Lane 0 of each.
std::vector<int32_t> first_lanes_after(const std::string& text, int64_t entries) {
  const Buffers buffers = after_reducing(text);
  std::vector<int32_t> lanes(entries);
  for (int64_t entry = 0; entry < entries; ++entry) lanes[entry] = buffers.acc[4 * entry];
  return lanes;
}

TEST(Reduce, MatrixSumsOverItsUopsAndSkipsBlankOnes) {
  const std::string three =
      ".uop\n.uop dst=1 src=15 wgt=3\n.uop src=2 wgt=1\nREDUCE MATRIX uop_count=3 zero_point=1";
  EXPECT_THAT(sums_after(three + " clear"), ElementsAre(444, 445, 450, 438));
  EXPECT_THAT(sums_after(three), ElementsAre(1444, -555, 457, INT32_MIN + 437));
  EXPECT_THAT(sums_after(three + " clear lead=9 trail=9 taps=99 scale=63"),
              ElementsAre(444, 445, 450, 438));
}

TEST(Reduce, InputsHaveNineBitsAndWideTermsWrap) {
  const std::string extreme = "REDUCE MATRIX clear uop_count=1 src=1 ";
  EXPECT_THAT(sums_after(extreme + "zero_point=127"), ElementsAre(-255, 0, -510, 256));
  EXPECT_THAT(sums_after(extreme + "zero_point=-128"), ElementsAre(0, 255, 510, -254));
  // Each of the three uops gives 10 * 255 + 100 * 128.
  EXPECT_THAT(sums_after("REDUCE MATRIX clear wide uop_count=3 src=1 wgt=1 zero_point=-128"),
              testing::Each((3 * 15350 - 65536) * 65536));
}

TEST(Reduce, LoopsGoOverBlocksRowsAndColumns) {
  // Lane 0 of INP has 1, -128, 5, -7, 0. WGT 0 takes it once, and WGT 2 twice.
  const std::string tile =
      "REDUCE MATRIX clear uop_count=1 blocks=2 rows=2 columns=2 dst=1 dst_row=5 dst_column=2 "
      "src_row=2 src_column=1 wgt_block=2";
  EXPECT_THAT(first_lanes_after(tile, 10), ElementsAre(1000, 1, 2, -128, -256, 0, 5, 10, -7, -14));
  EXPECT_THAT(first_lanes_after(tile + " src_per_block", 10),
              ElementsAre(1000, 1, -256, -128, 10, 0, 5, -14, -7, 0));
}

TEST(Reduce, EntriesTakeEffectInOrder) {
  const std::string same_entry = "REDUCE MATRIX uop_count=1 columns=3 src_column=1 ";
  EXPECT_THAT(first_lanes_after(same_entry, 1), ElementsAre(878));
  EXPECT_THAT(first_lanes_after(same_entry + "clear", 1), ElementsAre(5));
  EXPECT_THAT(first_lanes_after(same_entry + "SCALED scale=1", 1),
              ElementsAre(((1001 * 10 - 128) * 10 + 5) * 10));
}

TEST(Reduce, TheWindowSlidesAndStartsEachRowAsZeros) {
  // WGT 1 weighs the newest input by 1, the one before by 10 and the third by 100.
  const std::string slide = "REDUCE WINDOW clear uop_count=1 wgt=1 src_column=1 dst_column=1 ";
  EXPECT_THAT(first_lanes_after(slide + "columns=4", 4), ElementsAre(1, -118, -1175, -12757));
  EXPECT_THAT(first_lanes_after(slide + "columns=3 lead=1 trail=2", 3),
              ElementsAre(-118, -1180, -12800));
  EXPECT_THAT(first_lanes_after(slide + "columns=2 rows=2 src_row=2 dst_row=2", 4),
              ElementsAre(1, -118, 5, 43));
  // Each lane has its own inputs, and its own row of WGT.
  EXPECT_THAT(sums_after("REDUCE WINDOW clear uop_count=1 lead=3 src_column=1"),
              ElementsAre(-7, 5, 1, -8));
}

TEST(Reduce, MaximumTakesItsTapsAndCountsBlanksAsZero) {
  const std::string last = "REDUCE MAXIMUM uop_count=1 lead=3 src_column=1 wgt=65535 ";
  EXPECT_THAT(sums_after(last + "clear taps=1"), ElementsAre(-7, 9, -7, 0));
  EXPECT_THAT(sums_after(last + "clear taps=3 zero_point=10"), ElementsAre(-5, 117, -5, -5));
  EXPECT_THAT(sums_after(last + "clear taps=2 zero_point=10 trail=1"), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(sums_after(last + "taps=4"), ElementsAre(1000, 127, 7, INT32_MAX));
}

TEST(Reduce, ProductMultipliesAndWraps) {
  EXPECT_THAT(sums_after("REDUCE PRODUCT uop_count=1 wgt=2"), ElementsAre(2000, -4000, 42, -8));
}

TEST(Reduce, EachResultGoesWhereItShould) {
  const auto expect = [](const char* result, auto acc, auto out) {
    const Buffers buffers =
        after_reducing(fmt::format(".uop dst=1\nREDUCE MATRIX uop_count=1 {}", result));
    EXPECT_THAT(leading(buffers.acc), acc) << result;
    EXPECT_THAT(leading(buffers.out), out) << result;
  };
  const auto sums = ElementsAre(1000, -1000, 7, INT32_MAX);
  expect("SUM", sums, testing::Each(9));
  expect("SCALED", ElementsAre(125, -30, -10, -4), testing::Each(9));
  expect("BYTE", sums, ElementsAre(115, -20, -10, 6));
  expect("TABLE", sums, ElementsAre(116, -19, -9, 7));
  expect("TABLE table=1", sums, ElementsAre(-115, 20, 10, -6));
}

TEST(Reduce, BlocksShareAScaleOrHaveOneEach) {
  const std::string two = "REDUCE MATRIX SCALED clear uop_count=1 blocks=2 src=2 ";
  EXPECT_THAT(first_lanes_after(two, 2), ElementsAre(1, 1));
  EXPECT_THAT(first_lanes_after(two + "scale_per_block", 2), ElementsAre(1, 50));
}

TEST(Reduce, ScaleKeepsOnlyItsFieldsAndLoadsOneRow) {
  const Buffers buffers = after_reducing(R"(.org 0
      .int32 -1, -1, -1, -1
      .memory 512
      LOAD SCALE sram_base=30 x_size=1 y_size=3 x_stride=999 y_pad_0=2 x_pad_0=1
      LOAD TABLE x_size=1 y_size=3 x_pad_1=5)");
  const auto channel = buffers.bytes(MemoryType::scale, 30, 31).first(16);
  EXPECT_THAT(leading(channel, 16),
              ElementsAre(255, 255, 255, 255, 255, 255, 255, 255, 0xbf, 255, 255, 255, 0, 0, 0, 0));
  EXPECT_EQ(buffers.look_up(0, 15), -1);
  EXPECT_EQ(buffers.look_up(0, 16), 0);
  EXPECT_EQ(buffers.look_up(1, 16), -16);
}

/// The manual's 3x3 kernel with a padding of 1, on 16 channels of two samples.
class PaddedDepthwise {
 public:
  static constexpr int64_t width = 4;
  static constexpr int64_t zero_point = -77;

  /// The top row of the image is the middle one of the kernel, and so one uop in three is blank.
  std::vector<int32_t> by_reduce(int64_t stride, const std::string& operands) const {
    std::string text =
        fmt::format(".config ISA=vtax LOG_BATCH=1\n.buffer INP\n.int8 {}\n.buffer WGT\n",
                    fmt::join(image_, ","));
    for (int64_t n = 0; n < 16; ++n) {
      for (int64_t k = 0; k < 16; ++k) {
        text += fmt::format(".int8 {}\n", k < 9 ? weight(n, (8 - k) % 3, (8 - k) / 3) : 0);
      }
    }
    text += ".buffer UOP\n";
    for (int64_t x = 0; x < stride; ++x)
      text += fmt::format(".uop dst=1\n.uop src={}\n.uop src={}\n", x, width + x);
    const Program program = assemble(fmt::format(
        "{}REDUCE WINDOW clear zero_point={} dst_column=1 {}", text, zero_point, operands));
    const auto executor = make_executor_for(program, KernelSet::reference);
    executor->execute({0, decode_stream(program).front()}, {});
    return leading(executor->buffers().acc, width / stride * 32);
  }

  std::vector<int32_t> by_definition(int64_t stride) const {
    std::vector<int32_t> sums(width / stride * 32);
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      for (int64_t tap = 0; tap < 9; ++tap) {
        const int64_t y = tap / 3 - 1;
        const int64_t x = i / 32 * stride + tap % 3 - 1;
        if (y < 0 || x < 0 || x >= width) continue;
        sums[i] += static_cast<int32_t>((image_[(y * width + x) * 32 + i % 32] - zero_point) *
                                        weight(i % 16, tap / 3, tap % 3));
      }
    }
    return sums;
  }

 private:
  int weight(int64_t n, int64_t y, int64_t x) const { return kernel_[(n * 3 + y) * 3 + x]; }

  std::vector<int8_t> image_ = Random(1).tensor({2, width, 2, 16}).values;
  std::vector<int8_t> kernel_ = Random(2).tensor({16, 3, 3}).values;
};

TEST(Reduce, TheManualsWindowIsAPaddedDepthwiseLayer) {
  const PaddedDepthwise layer;
  EXPECT_EQ(layer.by_reduce(1, "uop_count=3 columns=4 src_column=1 lead=5 trail=3"),
            layer.by_definition(1));
  EXPECT_EQ(layer.by_reduce(2, "uop_count=6 columns=2 src_column=2 lead=5"),
            layer.by_definition(2));
}

}  // namespace
}  // namespace vtakit::test
