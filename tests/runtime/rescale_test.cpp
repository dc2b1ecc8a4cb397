#include <cmath>

#include "output_stage/add_stage.hpp"
#include "output_stage/limb_rescale.hpp"
#include "support/plain_operators.hpp"
#include "support/random_layers.hpp"
#include "vtakit/runtime/convolution.hpp"

namespace vtakit::test {
namespace {

using namespace compiler;

int32_t alu(AluOp op, int64_t a, int64_t b) {
  switch (op) {
    case AluOp::min: return static_cast<int32_t>(std::min(a, b));
    case AluOp::max: return static_cast<int32_t>(std::max(a, b));
    case AluOp::add: return static_cast<int32_t>(a + b);
    case AluOp::mul: return static_cast<int32_t>(a * b);
    default: return static_cast<int32_t>(b >= 0 ? a >> b : a << -b);
  }
}

/// Runs one lane of a program whose only input is `x`.
int32_t evaluate(const LaneProgram& program, Register result, std::size_t channel, int64_t x) {
  EnumArray<Register, int32_t, 3> registers{{static_cast<int32_t>(x), 0x5a5a5a5a, 0x5a5a5a5a}};
  for (const LaneProgram::Step& step : program.steps()) {
    if (const auto* clear = std::get_if<LaneProgram::Clear>(&step)) registers[clear->target] = 0;
    const auto* apply = std::get_if<LaneProgram::Apply>(&step);
    if (apply == nullptr) continue;
    const int32_t operand = std::visit(
        Overloaded{[&](Register source) { return registers[source]; },
                   [](int16_t immediate) { return int32_t{immediate}; },
                   [&](LaneProgram::ConstantIndex constant) {
                     const PerChannel& values = program.constants()[constant.index];
                     return static_cast<int32_t>(values[values.size() == 1 ? 0 : channel]);
                   }},
        apply->operand);
    registers[apply->target] = alu(apply->op, registers[apply->target], operand);
  }
  return registers[result];
}

int64_t scaled(int64_t value, double scale, Rounding rounding) {
  if (rounding == Rounding::litert) return std::llround(static_cast<double>(value) * scale);
  return plain_scale(value, scale, rounding);
}

/// Both sides of each step of the staircase, where a wrong rounding would show, and the ends.
std::vector<int64_t> telling_values(double scale, const ScaledChannel& channel) {
  const auto& [multiplier, least, most, bias] = channel;
  std::vector<int64_t> values{least, most};
  for (int64_t output = -256; output <= 256; ++output) {
    int64_t below = least;
    int64_t above = most;
    while (above - below > 1) {
      const int64_t middle = below + (above - below) / 2;
      (scaled(middle, scale, multiplier.rounding) < output ? below : above) = middle;
    }
    values.insert(values.end(), {below, above});
  }
  return values;
}

TEST(Rescale, IsExactAtEveryThresholdForAnyScale) {
  Random random(11);
  for (int round = 0; round < 600; ++round) {
    const auto rounding = static_cast<Rounding>(round % 3);
    const int centre = random.int32(-34, 12);
    std::vector<double> scales(random.between(1, 3));
    std::vector<ScaledChannel> channels;
    for (double& scale : scales) {
      const double power = std::ldexp(1.0, centre);
      scale = random.one_in(4)
                  ? random.pick({power, power * 1.5, power * (1 - 0x1p-31), power * (1 - 0x1p-40)})
                  : random.scale(centre - 3, centre + 3);
      if (rounding == Rounding::litert && random.one_in(2)) {
        // Such fractions have ties, which float64 takes now up and now down.
        scale = random.int32(1, 9) * power / random.int32(1, 200);
      }
      ScaledChannel channel{Multiplier::from(scale, rounding)};
      if (random.one_in(2)) {
        const int64_t size = int64_t{1} << random.between(4, 31);
        channel.least = random.between(-size, size - 1);
        channel.most = random.between(channel.least, size - 1);
      }
      channel.bias = random.pick({int64_t{0}, channel.least / 3, random.between(-1000, 1000)});
      channels.push_back(channel);
    }
    const int32_t zero_point = random.int32(-128, 127);
    const Clamp clamp = random.one_in(4) ? Clamp{zero_point, 127} : random_clamp(random);

    LaneProgram program(1);
    const Register result = emit_rescale(program, Register{0}, channels, zero_point, clamp);
    ASSERT_LE(program.registers(), 3);
    for (std::size_t c = 0; c < channels.size(); ++c) {
      for (const int64_t x : telling_values(scales[c], channels[c])) {
        ASSERT_EQ(
            static_cast<int8_t>(evaluate(program, result, c, x - channels[c].bias)),
            std::clamp<int64_t>(zero_point + scaled(x, scales[c], rounding), clamp.min, clamp.max))
            << "round " << round << ", scale " << scales[c] << ", x " << x;
      }
    }
  }
}

/// What a layer of 64 channels costs for each entry, with scales up to 2^`exponent`.
int64_t cycles_for(int exponent, int32_t zero_point, Rounding rounding, Random& random) {
  std::vector<ScaledChannel> channels;
  std::vector<double> scales;
  while (channels.size() < 64) {
    scales.push_back(random.scale(exponent - 1, exponent));
    channels.push_back({Multiplier::from(scales.back(), rounding), -(1 << 26), 1 << 26,
                        random.between(-9999, 9999)});
  }
  LaneProgram program(1);
  const Register result = emit_rescale(program, sums, channels, zero_point, {});
  for (std::size_t c = 0; c < channels.size(); ++c) {
    for (const int64_t x : telling_values(scales[c], channels[c])) {
      const int64_t expected =
          std::clamp<int64_t>(zero_point + scaled(x, scales[c], rounding), -128, 127);
      if (static_cast<int8_t>(evaluate(program, result, c, x - channels[c].bias)) != expected) {
        return INT64_MAX;
      }
    }
  }
  return program.cycles_per_entry();
}

TEST(Rescale, IsShortForTheScalesOfRealLayers) {
  Random random(13);
  for (int exponent = -11; exponent <= -4; ++exponent) {
    SCOPED_TRACE(exponent);
    EXPECT_LE(cycles_for(exponent, -128, Rounding::tflite, random), 14) << "after a ReLU";
    EXPECT_LE(cycles_for(exponent, 5, Rounding::onnx, random), 14);
    EXPECT_LE(cycles_for(exponent, 5, Rounding::tflite, random), 18);
    EXPECT_LE(cycles_for(exponent, 5, Rounding::litert, random), 18);
  }
}

TEST(AddStage, IsShortForNearlyAllScalesOfRealLayers) {
  Random random(14);
  const auto any = [&] {
    return Quantization{static_cast<float>(random.scale(-6, -4)), random.int32(-128, 127)};
  };
  int short_ones = 0;
  for (int round = 0; round < 100; ++round) {
    short_ones += add_stage({any(), any(), any()}).cycles_per_entry() <= 8 ? 1 : 0;
  }
  EXPECT_GE(short_ones, 95);
}

TEST(Rescale, WidensEveryByteExactly) {
  Random random(12);
  for (int round = 0; round < 300; ++round) {
    const double scale = round < 40 ? std::ldexp(0.5, -round) : random.scale(-24, -1);
    LaneProgram program(1);
    const Register result = emit_widening_scale(program, Register{0}, 20, Multiplier::from(scale));
    for (int64_t x = -255; x <= 255; ++x) {
      ASSERT_EQ(evaluate(program, result, 0, x), plain_scale(x << 20, scale)) << scale << ' ' << x;
    }
  }
}

TEST(Rescale, RoundsTwiceForTfliteAndOnceForOnnx) {
  // At a scale of 1/4 the first rounding halves, with ties up; the second halves, with ties away.
  const Convolution identity{.input = {.width = 6}, .weights = {{1, 1, 1, 1}, {1}}};
  const Tensor<int8_t> input{{1, 1, 6, 1}, {1, 2, 5, -1, -2, -3}};
  EXPECT_THAT(
      CompiledConvolution(identity, Rescale{{0.25}}).run(*make_backend("fast"), input).values,
      ElementsAre(1, 1, 2, 0, -1, -1));
  EXPECT_THAT(CompiledConvolution(identity, Rescale{.scales = {0.25}, .rounding = Rounding::onnx})
                  .run(*make_backend("fast"), input)
                  .values,
              ElementsAre(0, 1, 1, 0, 0, -1));
}

TEST(Rescale, TakesEachTieOnTheDeviceAsLitertDoes) {
  // 49 / 98 falls just short of its tie in float64, and 245 / 98 does not.
  Convolution ties{.input = {.width = 3}, .weights = {{128, 1, 1, 1}, std::vector<int8_t>(128, 1)}};
  for (int32_t filter = 0; filter < 128; ++filter) ties.bias.push_back(49 + 98 * (filter - 64));
  const Tensor<int8_t> input{{1, 1, 3, 1}, {0, -1, 1}};
  const Rescale stage{.scales = {1.0 / 98}, .rounding = Rounding::litert};
  std::vector<int8_t> expected;
  for (const int8_t x : input.values) {
    for (const int32_t bias : ties.bias) {
      expected.push_back(static_cast<int8_t>(std::round((x + bias) * stage.scales[0])));
    }
  }
  ASSERT_THAT(std::vector(&expected[63], &expected[67]), ElementsAre(0, 0, 1, 3));
  for (const auto& [name, config] : all_configs()) {
    CompiledConvolution compiled(ties, stage, config);
    EXPECT_TRUE(same(compiled.run(*make_backend("model", config), input).values, expected)) << name;
  }
}

}  // namespace
}  // namespace vtakit::test
