#include "vtakit/isa/output_stage.hpp"

#include "support/fixtures.hpp"

namespace vtakit::test {
namespace {

__extension__ using Wide = __int128;

Wide floor_of(Wide numerator, Wide denominator) {
  return numerator / denominator - (numerator % denominator < 0 ? 1 : 0);
}

Wide divide_with_ties_upwards(Wide value, int bits) {
  return floor_of(2 * value + (Wide{1} << bits), Wide{2} << bits);
}

/// By multiplier * 2^(exponent - 31): a doubling high multiplication, and then a division whose
/// ties go away from zero.
int64_t as_tflite_scales(int32_t sum, int32_t multiplier, int exponent) {
  const Wide high =
      divide_with_ties_upwards(Wide{sum} * (Wide{1} << std::max(exponent, 0)) * multiplier, 31);
  const Wide magnitude = divide_with_ties_upwards(high < 0 ? -high : high, std::max(-exponent, 0));
  return static_cast<int64_t>(high < 0 ? -magnitude : magnitude);
}

/// The extremes, any others, and those whose products lie around a tie of the last rounding.
std::vector<int32_t> telling_sums(Random& random, int32_t multiplier, int shift) {
  std::vector<int32_t> sums{INT32_MIN, INT32_MIN + 1, -2, -1, 0, 1, 2, INT32_MAX - 1, INT32_MAX};
  for (int i = 0; i < 40; ++i) {
    sums.push_back(random.int32(INT32_MIN, INT32_MAX) >> random.between(0, 31));
    if (multiplier == 0) continue;
    const Wide tie =
        (2 * Wide{random.between(-130, 130) / random.pick({1, 60})} + 1) * (Wide{1} << shift) / 2;
    for (Wide sum = tie / multiplier - 2; sum <= tie / multiplier + 2; ++sum) {
      if (sum >= INT32_MIN && sum <= INT32_MAX) sums.push_back(static_cast<int32_t>(sum));
    }
  }
  return sums;
}

TEST(ChannelScale, RoundsTwiceAsTfliteDoesForEveryExponent) {
  Random random(1);
  int64_t unlike_one_rounding = 0;
  for (int exponent = -31; exponent <= 31; ++exponent) {
    for (const int32_t multiplier :
         {0, 1 << 30, (1 << 30) + 1, 3 << 29, INT32_MAX, random.int32(1 << 30, INT32_MAX),
          random.int32(1 << 30, INT32_MAX)}) {
      const ChannelScale channel{.multiplier = multiplier,
                                 .shift = static_cast<uint8_t>(31 - exponent),
                                 .twice = exponent < 0};
      for (const int32_t sum : telling_sums(random, multiplier, channel.shift)) {
        const int64_t expected = as_tflite_scales(sum, multiplier, exponent);
        ASSERT_EQ(channel.scaled(sum), expected) << sum << " * " << multiplier << ", " << exponent;
        unlike_one_rounding +=
            expected != divide_with_ties_upwards(Wide{sum} * multiplier, channel.shift);
      }
    }
  }
  EXPECT_GT(unlike_one_rounding, 1000);
}

TEST(ChannelScale, RoundsOnceWithTiesUpwardsForEveryShift) {
  Random random(2);
  for (uint8_t shift = 0; shift <= max_scale_shift; ++shift) {
    for (const int32_t multiplier :
         {INT32_MIN, -1, 0, 1, 1 << 30, INT32_MAX, random.int32(INT32_MIN, INT32_MAX)}) {
      for (const int32_t sum : telling_sums(random, multiplier, shift)) {
        ASSERT_EQ((ChannelScale{.multiplier = multiplier, .shift = shift}.scaled(sum)),
                  static_cast<int64_t>(divide_with_ties_upwards(Wide{sum} * multiplier, shift)))
            << sum << " * " << multiplier << " >> " << +shift;
      }
    }
  }
}

TEST(ChannelScale, DividesByFourInBothWays) {
  const auto quarters = [](bool twice) {
    std::vector<int64_t> results;
    for (const int32_t sum : {-6, -5, -3, -2, 1, 2, 5}) {
      results.push_back(
          ChannelScale{.multiplier = 1 << 30, .shift = 32, .twice = twice}.scaled(sum));
    }
    return results;
  };
  EXPECT_THAT(quarters(false), ElementsAre(-1, -1, -1, 0, 0, 1, 1));
  EXPECT_THAT(quarters(true), ElementsAre(-2, -1, -1, -1, 1, 1, 2));
}

TEST(ChannelScale, WrapsTheBiasButNotTheByte) {
  const ChannelScale channel{
      .bias = 1, .multiplier = 1 << 30, .zero_point = 5, .min = -9, .max = 20};
  EXPECT_EQ(channel.scaled(INT32_MAX), -(int64_t{1} << 61));
  EXPECT_EQ(channel.byte(-1), 5);
  EXPECT_EQ(channel.byte(3), 20);
  EXPECT_EQ(channel.byte(-5), -9);
  EXPECT_EQ((ChannelScale{.min = 7, .max = 3}.byte(0)), 3);
}

}  // namespace
}  // namespace vtakit::test
