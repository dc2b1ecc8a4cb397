// TFLite operators on uint8 and on indices, with results worked by hand.

#include "support/tflite_model.hpp"

namespace vtakit::test {
namespace {

using Uint8s = Tensor<uint8_t>;

TEST(TfliteUnsigned, WeightsHaveNineBits) {
  // Less their zero points, the inputs are 1 and -2, and the weights 245 and -10, 0 and 20.
  TfliteModel m(Uint8s{{1, 2}, {201, 198}}, {1, 200});
  const int weights = m.constant<uint8_t>({2, 2}, {255, 0, 10, 30}, "UINT8");
  m.tensor(weights)["quantization"]["zero_point"][0] = 10;
  const TfliteModel::Details result{.quantization = {5, 100}, .type = "UINT8"};
  EXPECT_TRUE(same(m.run("FULLY_CONNECTED", {0, weights}, result), Uint8s{{1, 2}, {153, 92}}));
  m.tensor(weights)["quantization"]["scale"] = {1, 2};
  EXPECT_THAT(refusal([&] { m.run("FULLY_CONNECTED", {0, weights}, result); }),
              HasSubstr("one scale and one zero point"));
}

TEST(TfliteUnsigned, TiesGoUpwards) {
  TfliteModel m(Uint8s{{1, 1, 2, 2}, {0, 200, 1, 203}});
  const TfliteModel::Details pairs{
      "Pool2DOptions",
      R"({"padding": "VALID", "stride_w": 1, "stride_h": 1, "filter_w": 2, "filter_h": 1})",
      {},
      "UINT8"};
  EXPECT_TRUE(same(m.run("AVERAGE_POOL_2D", {0}, pairs), Uint8s{{1, 1, 1, 2}, {1, 202}}));
  const TfliteModel::Details corners{
      "ResizeBilinearOptions", R"({"align_corners": true})", {}, "UINT8"};
  EXPECT_TRUE(same(m.run("RESIZE_BILINEAR", {0, m.list({1, 3})}, corners),
                   Uint8s{{1, 1, 3, 2}, {0, 200, 1, 202, 1, 203}}));
  EXPECT_TRUE(same(m.run("RESIZE_BILINEAR", {0, m.list({1, 4})}, corners),
                   Uint8s{{1, 1, 4, 2}, {0, 200, 0, 201, 1, 202, 1, 203}}));
}

TEST(TfliteUnsigned, AConcatenationRescales) {
  TfliteModel m(Uint8s{{2}, {4, 255}}, {2, 5});
  const int kept = m.constant<uint8_t>({1}, {7}, "UINT8");
  m.tensor(kept)["quantization"]["zero_point"][0] = 10;
  EXPECT_TRUE(
      same(m.run("CONCATENATION", {0, kept}, {"ConcatenationOptions", "{}", {1, 10}, "UINT8"}),
           Uint8s{{3}, {8, 255, 7}}));
  EXPECT_THAT(refusal([&] { m.run("L2_NORMALIZATION", {0}, {.type = "UINT8"}); }),
              HasSubstr("not supported for uint8"));
}

TEST(TfliteIndices, AreFoundAndFollowed) {
  TfliteModel m(Uint8s{{2, 3}, {9, 200, 200, 130, 3, 127}});
  const int last = m.list({-1});
  const TfliteModel::Details wide{.type = "INT64"};
  const TfliteModel::Details narrow{.type = "INT32"};
  const TfliteModel::Details bytes{.type = "UINT8"};
  EXPECT_TRUE(same(m.run("ARG_MAX", {0, last}, wide), Tensor<int64_t>{{2}, {1, 0}}));
  EXPECT_TRUE(same(m.run("REDUCE_MIN", {0, last}, bytes), Uint8s{{2}, {9, 3}}));
  const int least = m.op("ARG_MIN", {0, last}, narrow);
  EXPECT_TRUE(same(m.run("GATHER", {0, least}, {"GatherOptions", R"({"axis": 1})", {}, "UINT8"}),
                   Uint8s{{2, 2}, {9, 200, 130, 3}}));
  EXPECT_TRUE(same(m.run("GATHER_ND", {0, least}, bytes), Uint8s{{}, {200}}));
  const int numbers = m.op("CAST", {0}, narrow);
  EXPECT_TRUE(same(m.run("FLOOR_DIV", {numbers, m.list({10})}, narrow),
                   Tensor<int32_t>{{2, 3}, {0, 20, 20, 13, 0, 12}}));
  const int is_large = m.op("GREATER", {numbers, m.list({127})}, {.type = "BOOL"});
  EXPECT_TRUE(same(m.run("SELECT_V2", {is_large, last, numbers}, narrow),
                   Tensor<int32_t>{{2, 3}, {9, -1, -1, -1, 3, 127}}));
  EXPECT_THAT(refusal([&] { m.run("GATHER_ND", {0, m.list({0, 3})}, bytes); }),
              HasSubstr("an index is 3"));
}

}  // namespace
}  // namespace vtakit::test
