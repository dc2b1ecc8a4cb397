#include "support/graphs.hpp"
#include "support/plain_operators.hpp"
#include "support/random_layers.hpp"

namespace vtakit::test {
namespace {

using Bytes8 = Tensor<int8_t>;
using OnTheDevice = OnEachConfig;

TEST_P(OnTheDevice, RandomPoolsMatchThePlainOnes) {
  Random random(41);
  for (int round = 0; round < 40 && !HasFailure(); ++round) {
    const Window window = random_window(random);
    const ImageShape image = random_image(random, window, random.between(1, 40));
    Pool pool = random_pool(random, window, image);
    if (random.one_in(6)) pool = Pool::global_mean(image, pool.from, pool.to);
    const Bytes8 input = random.tensor(image.shape());
    EXPECT_TRUE(same(result_of(pool, {input}, config()), plain_pool(pool, input)))
        << "round " << round;
  }
}

std::pair<Bytes8, Bytes8> every_pair_of_bytes() {
  Bytes8 a = Bytes8::zeros({2, 16, 64, 32});
  Bytes8 b = a;
  for (int pair = 0; pair < 65536; ++pair) {
    a.values[pair] = static_cast<int8_t>(pair);
    b.values[pair] = static_cast<int8_t>(pair >> 8);
  }
  return {a, b};
}

TEST_P(OnTheDevice, AddIsExactForEveryPairOfBytes) {
  const auto [a, b] = every_pair_of_bytes();
  Random random(31 + config().depth(MemoryType::acc) + config().lanes());
  // The narrowest blocks take the longest.
  for (int round = 0; round < (config().lanes() < 16 ? 2 : 6); ++round) {
    const Add add{random_quantization(random), random_quantization(random),
                  random_quantization(random), random_clamp(random), random.one_in(3)};
    EXPECT_TRUE(same(result_of(add, {a, b}, config()), plain_add(add, a, b))) << "round " << round;
  }
}

TEST_P(OnTheDevice, MultiplyIsExactForEveryPairOfBytes) {
  const auto [a, b] = every_pair_of_bytes();
  Random random(32 + config().depth(MemoryType::acc) + config().lanes());
  for (int round = 0; round < (config().core().features.extended ? 3 : 1); ++round) {
    const auto factor = [&] {
      return Quantization{static_cast<float>(random.scale(-6, -1)), random.int32(-128, 127)};
    };
    const Multiply multiply{factor(), factor(), factor(), random_clamp(random)};
    const double scale = multiply.a.scale * multiply.b.scale / multiply.product.scale;
    Bytes8 expected = a;
    for (std::size_t i = 0; i < expected.values.size(); ++i) {
      const int64_t product =
          int64_t{a.values[i] - multiply.a.zero_point} * (b.values[i] - multiply.b.zero_point);
      expected.values[i] = static_cast<int8_t>(std::clamp<int64_t>(
          multiply.product.zero_point + plain_scale(product, scale, Rounding::tflite),
          multiply.clamp.min, multiply.clamp.max));
    }
    EXPECT_TRUE(same(result_of(multiply, {a, b}, config()), expected)) << "round " << round;
  }
}

INSTANTIATE_TEST_SUITE_P(, OnTheDevice, testing::ValuesIn(all_configs()), config_name);
INSTANTIATE_TEST_SUITE_P(Vtax, OnTheDevice, testing::ValuesIn(extended_configs()), config_name);

TEST(Pool, CountsOnlyWhatIsInsideTheImageUnlessToldOfZeros) {
  const auto pooled = [](Pool::Kind kind, Padding zeros, Clamp clamp) {
    const Pool pool{kind,  {1, 1, 4, 1}, {.size = {1, 2}, .padding = {.right = 1}},
                    zeros, {1, -3},      {0.5F, 100},
                    clamp};
    return std::get<Bytes8>(result_of(pool, {Bytes8{{4}, {1, 2, -5, -9}}})).values;
  };
  EXPECT_THAT(pooled(Pool::Kind::average, {}, {}), ElementsAre(2, -2, -7, -9));
  EXPECT_THAT(pooled(Pool::Kind::average, {.right = 1}, {}), ElementsAre(2, -2, -7, -6));
  EXPECT_THAT(pooled(Pool::Kind::mean, {}, {}), ElementsAre(109, 103, 92, 88));
  EXPECT_THAT(pooled(Pool::Kind::max, {}, {-6, 127}), ElementsAre(2, 2, -5, -6));
  EXPECT_THAT(pooled(Pool::Kind::max, {.right = 1}, {}), ElementsAre(2, 2, -5, -3));
}

TEST(Pool, RoundsOnnxTiesToEven) {
  const Quantization scale{0.3F, 1, Rounding::onnx};
  const Pool pool{Pool::Kind::mean, {1, 1, 8, 1}, {.size = {1, 2}}, {}, scale, scale};
  // Less the zero point, the means are -2.5, -1.5, -0.5, 0.5, 1.5, 2.5 and 3.
  EXPECT_THAT(std::get<Bytes8>(result_of(pool, {Bytes8{{8}, {-2, -1, 0, 1, 2, 3, 4, 4}}})).values,
              ElementsAre(-1, -1, 1, 1, 3, 3, 4));
}

TEST(Pool, RoundsTheTiesOfALargeWindowAwayFromZero) {
  // Of the four channels, two average to a tie and two just miss one.
  const ImageShape image{1, 500, 602, 4};
  Bytes8 input = Bytes8::zeros(image.shape());
  for (int64_t pixel = 0; pixel < image.height * image.width; ++pixel) {
    const int odd = static_cast<int>(pixel % 2);
    const int near = pixel == 1 ? 0 : odd;
    std::ranges::copy(std::array{126 + odd, -127 - odd, 126 + near, -127 - near},
                      &input.values[4 * pixel]);
  }
  const Pool pool{Pool::Kind::average, image, {.size = {image.height, image.width}}};
  EXPECT_THAT(std::get<Bytes8>(result_of(pool, {input})).values, ElementsAre(127, -128, 126, -127));
}

TEST(Pool, TakesAWindowFarLargerThanTheImage) {
  Random random(42);
  const Bytes8 input = random.tensor({1, 3, 4, 5});
  for (const Pool::Kind kind : {Pool::Kind::max, Pool::Kind::average}) {
    Pool pool{kind, as_image(input.shape), {.size = {200, 300}}};
    pool.window.padding = pool.window.same_padding(pool.input);
    EXPECT_TRUE(same(result_of(pool, {input}), plain_pool(pool, input)));
  }
}

TEST(Add, BroadcastsConstantsAndResults) {
  Graph graph;
  const ValueId column = graph.add_input("column", {2, 1});
  const ValueId row = graph.add_constant("row", Bytes8{{3}, {10, 20, 30}});
  graph.add_output(graph.add(Add{}, {row, graph.add(Add{}, {column, column})}));
  EXPECT_THAT(bytes_from(graph, {Bytes8{{2, 1}, {1, 2}}}), ElementsAre(12, 22, 32, 14, 24, 34));
}

}  // namespace
}  // namespace vtakit::test
