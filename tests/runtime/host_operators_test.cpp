#include <cmath>

#include "support/graphs.hpp"
#include "support/plain_operators.hpp"

namespace vtakit::test {
namespace {

using Int8s = Tensor<int8_t>;
using Int64s = Tensor<int64_t>;
using Floats = Tensor<float>;

const Int8s six{{2, 3}, {1, 2, 3, 4, 5, 6}};

TEST(HostOperators, MoveElementsOfAnyType) {
  EXPECT_TRUE(same(result_of(Transpose{{1, 0}}, {six}), Int8s{{3, 2}, {1, 4, 2, 5, 3, 6}}));
  EXPECT_TRUE(same(result_of(StridedSlice{{{1, 1}, {2, 2, -2}}}, {six}), Int8s{{1, 2}, {6, 4}}));
  const Floats pair{{1, 2}, {0.5F, -1}};
  EXPECT_TRUE(same(result_of(Pad{{1, 0}, {0, 1}, 9.5}, {pair}),
                   Floats{{2, 3}, {9.5F, 9.5F, 9.5F, 0.5F, -1, 9.5F}}));
  EXPECT_TRUE(
      same(result_of(Concatenate{1}, {pair, Floats{{1, 1}, {7}}}), Floats{{1, 3}, {0.5F, -1, 7}}));
  EXPECT_TRUE(
      same(result_of(Concatenate{2, true}, {pair, pair}), Floats{{1, 2, 2}, {0.5F, 0.5F, -1, -1}}));
  EXPECT_TRUE(same(result_of(Resize{{1, 1}, {2, 0}}, {Int8s{{1, 2, 3, 1}, six.values}}),
                   Int8s{{1, 2, 2, 1}, {6, 4, 6, 4}}));
}

TEST(View, CopiesElementsOfAnyWidth) {
  const auto turned = [](const auto& square) {
    return View(square).transposed({1, 0}).to_tensor();
  };
  EXPECT_THAT(turned(Tensor<int16_t>{{2, 2}, {1, 2, 3, 4}}).values, ElementsAre(1, 3, 2, 4));
  EXPECT_THAT(turned(Tensor<double>{{2, 2}, {1, 2, 3, 4}}).values, ElementsAre(1, 3, 2, 4));
}

TEST(HostOperators, RoundTiesAsEachFrameworkDoes) {
  const Floats ties{{4}, {-1, 1, 3, 1000}};
  EXPECT_TRUE(same(result_of(Quantize{{2, 1}}, {ties}), Int8s{{4}, {0, 2, 3, 127}}));
  EXPECT_TRUE(same(result_of(Quantize{{2, 1, Rounding::onnx}, ElementType::uint8}, {ties}),
                   Tensor<uint8_t>{{4}, {1, 1, 3, 255}}));
  const auto scaled = [](Rounding rounding) {
    return result_of(Multiply{{0.5F}, {0.25F, 1}, {1, 0, rounding}, {-128, 2}},
                     {six, Int8s{{2, 1}, {4, -1}}});
  };
  // 3/8, 6/8, 9/8; -1, -5/4, -3/2. TFLite rounds twice, and ONNX's rescales once, with ties
  // upwards.
  EXPECT_TRUE(same(scaled(Rounding::tflite), Int8s{{2, 3}, {1, 1, 1, -1, -1, -2}}));
  EXPECT_TRUE(same(scaled(Rounding::onnx), Int8s{{2, 3}, {0, 1, 1, -1, -1, -1}}));
}

TEST(HostOperators, CalculateWithFloatsAndSums) {
  const Tensor<int32_t> sums{{2}, {INT32_MAX, -4}};
  EXPECT_TRUE(same(result_of(Dequantize{{0.5F}}, {sums}), Floats{{2}, {0x1p30F, -2}}));
  EXPECT_TRUE(same(result_of(Arithmetic::add, {sums, Tensor<int32_t>{{}, {1}}}),
                   Tensor<int32_t>{{2}, {INT32_MIN, -3}}));
  EXPECT_TRUE(same(result_of(Arithmetic::divide, {Floats{{2, 1}, {1, 2}}, Floats{{2}, {2, 4}}}),
                   Floats{{2, 2}, {0.5F, 0.25F, 1, 0.5F}}));
  EXPECT_TRUE(
      same(result_of(Map{[](float x) { return -x; }}, {Floats{{1}, {2}}}), Floats{{1}, {-2}}));
}

TEST(HostOperators, PoolFloats) {
  const auto pooled = [](Pool::Kind kind, Padding zeros) {
    const Pool pool{kind, {1, 1, 2, 1}, {.size = {1, 2}, .padding = {.right = 1}}, zeros};
    return std::get<Floats>(result_of(pool, {Floats{{2}, {-1, -4}}})).values;
  };
  EXPECT_THAT(pooled(Pool::Kind::mean, {}), ElementsAre(-2.5F, -4));
  EXPECT_THAT(pooled(Pool::Kind::mean, {.right = 1}), ElementsAre(-2.5F, -2));
  EXPECT_THAT(pooled(Pool::Kind::max, {}), ElementsAre(-1, -4));
  EXPECT_THAT(pooled(Pool::Kind::max, {.right = 1}), ElementsAre(-1, 0));
}

TEST(HostOperators, QuantizeOverATensorsOwnRange) {
  using enum DynamicQuantize::Part;
  const Floats reals{{3}, {-10, 3, 500}};
  EXPECT_TRUE(same(result_of(DynamicQuantize{scale}, {reals}), Floats{{}, {2}}));
  EXPECT_TRUE(same(result_of(DynamicQuantize{zero_point}, {reals}), Tensor<int32_t>{{}, {-123}}));
  EXPECT_TRUE(same(result_of(DynamicQuantize{values}, {reals}), Int8s{{3}, {-128, -121, 127}}));
}

TEST(HostOperators, SoftmaxSharesOutEachRow) {
  // 256 / (1 + e) is 68.8.
  EXPECT_TRUE(same(result_of(Softmax{0.5}, {Int8s{{3, 2}, {7, 7, 0, 2, -128, 127}}}),
                   Int8s{{3, 2}, {0, 0, -59, 59, -128, 127}}));
  EXPECT_THAT(std::get<Int8s>(result_of(Softmax{0.5}, {Int8s::zeros({20'000})})).values,
              testing::Each(-128));
  EXPECT_THAT(std::get<Floats>(result_of(Softmax{}, {Floats{{2}, {1000, 1001}}})).values,
              ElementsAre(testing::FloatEq(0.26894142F), testing::FloatEq(0.73105858F)));
}

TEST(HostOperators, CastBetweenTypes) {
  const Floats reals{{5}, {-1.9F, 2.9F, 300, -1e30F, NAN}};
  EXPECT_TRUE(same(result_of(Cast{ElementType::int8}, {reals}), Int8s{{5}, {-1, 2, 127, -128, 0}}));
  EXPECT_TRUE(
      same(result_of(Cast{ElementType::int64}, {reals}), Int64s{{5}, {-1, 2, 300, INT64_MIN, 0}}));
  EXPECT_TRUE(same(result_of(Cast{ElementType::uint8}, {Int64s{{2}, {-1, 258}}}),
                   Tensor<uint8_t>{{2}, {255, 2}}));
  EXPECT_TRUE(same(result_of(Arithmetic::add, {Int64s{{2}, {INT64_MAX, -4}}, Int64s{{}, {1}}}),
                   Int64s{{2}, {INT64_MIN, -3}}));
  EXPECT_TRUE(same(result_of(Arithmetic::maximum, {Int64s{{2}, {5, -4}}, Int64s{{}, {1}}}),
                   Int64s{{2}, {5, 1}}));
}

TEST(HostOperators, CompareAndChoose) {
  const std::vector<AnyTensor> pair{Floats{{4}, {1, 2, 3, NAN}}, Floats{{}, {2}}};
  EXPECT_TRUE(same(result_of(Relation::equal, pair), Int8s{{4}, {0, 1, 0, 0}}));
  EXPECT_TRUE(same(result_of(Relation::less, pair), Int8s{{4}, {1, 0, 0, 0}}));
  EXPECT_TRUE(same(result_of(Relation::less_or_equal, pair), Int8s{{4}, {1, 1, 0, 0}}));
  EXPECT_TRUE(
      same(result_of(Where{}, {Int8s{{2, 1}, {1, 0}}, Int64s{{2}, {7, 8}}, Int64s{{}, {9}}}),
           Int64s{{2, 2}, {7, 8, 9, 9}}));
}

TEST(HostOperators, FindTheLargest) {
  const Int8s ties{{2, 3}, {4, 9, 9, 4, -1, 2}};
  EXPECT_TRUE(same(result_of(ArgMax{1}, {ties}), Int64s{{2, 1}, {1, 0}}));
  EXPECT_TRUE(same(result_of(ArgMax{.takes_last = true}, {ties}), Int64s{{1, 3}, {1, 0, 0}}));
  EXPECT_TRUE(same(result_of(ArgMax{1, ElementType::int32, true}, {ties}),
                   Tensor<int32_t>{{2, 1}, {0, 1}}));
  EXPECT_TRUE(same(result_of(TopK{1, 2}, {ties}), Int64s{{2, 2}, {1, 2, 0, 2}}));
  EXPECT_TRUE(
      same(result_of(TopK{0, 3, true}, {Floats{{4}, {NAN, 3, 1, 3}}}), Int64s{{3}, {2, 1, 3}}));
}

TEST(HostOperators, FollowIndices) {
  EXPECT_TRUE(same(result_of(Gather{1, true}, {six, Int64s{{2, 1}, {-1, 0}}}),
                   Int8s{{2, 2, 1}, {3, 1, 6, 4}}));
  EXPECT_TRUE(same(result_of(Gather{}, {six, Tensor<int32_t>{{}, {1}}}), Int8s{{3}, {4, 5, 6}}));
  EXPECT_TRUE(same(result_of(GatherElements{0}, {six, Int64s{{3, 2}, {1, 0, 0, -1, 1, 1}}}),
                   Int8s{{3, 2}, {4, 2, 1, 5, 4, 5}}));
  const auto refused = [](const Operator& operation, int64_t index) {
    return refusal([&] { result_of(operation, {six, Int64s{{1, 1}, {index}}}); });
  };
  EXPECT_THAT(refused(Gather{}, -1), HasSubstr("GATHER \"only\": an index is -1"));
  EXPECT_THAT(refused(Gather{1, true}, 3), HasSubstr("an index is 3"));
  EXPECT_THAT(refused(GatherElements{}, INT64_MIN), HasSubstr("an index is -9223372036854775808"));
}

TEST(HostOperators, InterpolateBytesAsEachFrameworkDoes) {
  const Int8s pair{{1, 1, 2, 1}, {-4, -1}};
  Interpolate op{{{}}, {{0, 1, 0.25F}, {0, 1, 0.5F}, {0, 1, 1}}};
  EXPECT_TRUE(same(result_of(op, {pair}), Int8s{{1, 1, 3, 1}, {-3, -3, -1}}));
  // The real values are -8.5, -7 and -4.
  op.from = {2, 1, Rounding::onnx};
  op.to = {1, -120, Rounding::onnx};
  EXPECT_TRUE(same(result_of(op, {pair}), Int8s{{1, 1, 3, 1}, {-128, -127, -124}}));
  op.columns[0].share = 0.1F;
  EXPECT_THAT(refusal([&] { graph_of(op, {pair}); }), HasSubstr("a multiple of 1/1024"));
}

TEST(Graph, RefusesAnOperatorThatDoesNotFitItsInputs) {
  const auto refused = [](const Operator& operation, const std::vector<AnyTensor>& inputs) {
    return refusal([&] { graph_of(operation, inputs); });
  };
  const Int8s two = Int8s::zeros({2});
  EXPECT_EQ(refused(Add{}, {six, two}), "ADD \"only\": the shapes 2x3 and 2 do not broadcast");
  EXPECT_THAT(refused(Add{}, {six}), HasSubstr("has 1 inputs, but takes 2"));
  EXPECT_THAT(refused(Add{{0}}, {six, six}), HasSubstr("must be positive"));
  EXPECT_THAT(refused(Add{}, {two, Floats::zeros({2})}), HasSubstr("is float32, but must be int8"));
  EXPECT_THAT(refused(Reshape{{5}}, {six}), HasSubstr("2x3 cannot be taken as 5"));
  EXPECT_THAT(refused(Concatenate{0}, {six, two}), HasSubstr("cannot be joined along axis 0"));
  EXPECT_THAT(refused(Pad{{0}, {-1}}, {two}), HasSubstr("the padding is -1"));
  EXPECT_THAT(refused(Pad{{0}, {1}, 128}, {two}), HasSubstr("int8 cannot be padded with 128"));
  EXPECT_THAT(refused(Resize{{1}, {0}}, {Int8s::zeros({1, 1, 1, 1})}), HasSubstr("a source is 1"));
  EXPECT_THAT(refused(Softmax{0}, {six}), HasSubstr("over 2^-26"));
  EXPECT_THAT(refusal([] { Graph().add(Lookup{}, {9}); }), HasSubstr("no tensor 9"));
}

TEST(MatMul, MatchesThePlainProduct) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const auto quantization = [&](int least, int most) {
      return Quantization{static_cast<float>(random.scale(least, most)), random.int32(-128, 127)};
    };
    const MatMul op{random.one_in(2),     random.one_in(2),    quantization(-6, -4),
                    quantization(-6, -4), quantization(-2, 1), {-120, 120}};
    const int64_t depth = random.between(1, 20);
    const auto matrices = [&](bool depth_is_first) {
      const int64_t other = random.between(1, 9);
      return random.tensor(
          {random.pick({1, 3}), depth_is_first ? depth : other, depth_is_first ? other : depth});
    };
    const Int8s a = matrices(op.transposes_a);
    const Int8s b = matrices(!op.transposes_b);
    ASSERT_TRUE(same(result_of(op, {a, b}), plain_mat_mul(op, a, b))) << seed;
  }
}

TEST(MatMul, RoundsTheProductOfItsScalesToFloat32) {
  // TFLite's reference kernel gives 60, in version 2.14 and in LiteRT 2.3. In float64 it is 59.
  const MatMul op{.a = {0.088752374F, -2}, .b = {0.07866312F, 0}, .product = {1.8591372F, 10}};
  EXPECT_TRUE(same(result_of(op, {Int8s{{1, 3}, {-28, 112, -69}}, Int8s{{3, 1}, {98, 108, -51}}}),
                   Int8s{{1, 1}, {60}}));
}

TEST(MatMul, CountsItsMacsOnTheHost) {
  const CompiledNetwork network(
      graph_of(MatMul{}, {Floats::zeros({2, 1, 3, 4}), Floats::zeros({5, 4, 6})}));
  EXPECT_EQ(network.layers()[0].macs, 2 * 5 * 3 * 4 * 6);
  EXPECT_FALSE(network.layers()[0].on_device);
}

TEST(MatMul, IsRefusedBeyondTheLimitOfTheHost) {
  Graph graph;
  const ValueId x = graph.add_input("x", {1 << 14, 1 << 14});
  EXPECT_THROW(graph.add(MatMul{}, {x, x}), UnsupportedError);
}

TEST(Multiply, HasItsScaleInFloat64ForLitert) {
  const auto product = [](Rounding rounding) {
    const Multiply multiply{{0.095F}, {0.07F}, {0.1F, 0, rounding}};
    return result_of(multiply, {Tensor<int8_t>{{1}, {-11}}, Tensor<int8_t>{{1}, {-125}}});
  };
  EXPECT_TRUE(same(product(Rounding::tflite), Tensor<int8_t>{{1}, {92}}));
  EXPECT_TRUE(same(product(Rounding::litert), Tensor<int8_t>{{1}, {91}}));
}

}  // namespace
}  // namespace vtakit::test
