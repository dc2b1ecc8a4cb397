#include <cmath>

#include <fmt/format.h>

#include "support/fixtures.hpp"
#include "vtakit/runtime/samples.hpp"

namespace vtakit::test {
namespace {

template <class T>
std::string npy(const char* descr, const char* shape, const std::vector<T>& values,
                const char* fortran = "False") {
  const std::string header = fmt::format(
      "{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", descr, fortran, shape);
  return fmt::format("\x93NUMPY\x01{}{}{}{}{}", '\0', static_cast<char>(header.size()), '\0',
                     header, as_text(bytes_of(values)));
}

const std::vector<int8_t> six_values{1, 2, 3, -4, 5, 6};

Samples samples_in(const std::string& file, const Shape& wanted = {1, 2, 3},
                   ElementType type = ElementType::int8) {
  return {parse_npy(bytes_of(file)), Value{"x", wanted, type, Quantization{0.5F, 1}}};
}

std::string refused(const std::string& file, const Shape& wanted = {1, 2, 3},
                    ElementType type = ElementType::int8) {
  return refusal([&] { samples_in(file, wanted, type); });
}

TEST(Npy, WritesWhatNumpyWrites) {
  const fs::path file = source_dir() / "examples/digits/samples.npy";
  EXPECT_TRUE(same(to_npy(file_tensor(file)), file_bytes(file)));
  EXPECT_THAT(std::string(as_text(to_npy(Tensor<int8_t>{{6}, six_values}))),
              HasSubstr("'shape': (6,), }"));
}

TEST(Npy, GivesTheSameInputHoweverItWasSaved) {
  for (const std::string& file : {
           npy("|i1", "1, 2, 3", six_values),
           npy("|i1", "2, 3", six_values),
           npy("|i1", "1, 1, 2, 3", six_values),
           npy("|i1", "1L, 2L, 3L", six_values),
           npy<int8_t>("|i1", "1, 2, 3", {1, -4, 2, 5, 3, 6}, "True"),
           npy<uint16_t>(">f4", "1, 2, 3",
                         {0, 0, 0x3f, 0, 0x803f, 0, 0x20c0, 0, 0x40, 0, 0x2040, 0}),
           npy<float>("<f4", "1, 2, 3", {0, 0.25, 1.1F, -2.25, 2, 2.5}),
           npy<double>("<f8", "1, 2, 3", {0, 0.5, 1, -2.5, 2, 2.5}),
       }) {
    EXPECT_TRUE(same(samples_in(file).stacked(), Tensor<int8_t>{{1, 2, 3}, six_values}))
        << printable(file);
  }
}

TEST(Npy, FeedsUint8AndFloatInputs) {
  const Tensor<uint8_t> pixels{{3}, {0, 201, 255}};
  for (const std::string& file :
       {npy("|u1", "3,", pixels.values), npy<float>("<f4", "3,", {-9, 100, INFINITY})}) {
    EXPECT_TRUE(same(samples_in(file, {3}, ElementType::uint8)[0], pixels));
  }
  const Tensor<float> reals{{2}, {0.1F, -7}};
  EXPECT_TRUE(
      same(samples_in(npy<double>("<f8", "2,", {0.1, -7}), {2}, ElementType::float32)[0], reals));
  EXPECT_TRUE(
      same(samples_in(std::string(as_text(to_npy(reals))), {2}, ElementType::float32)[0], reals));
}

TEST(Npy, KeepsEveryBitOfAnInt64) {
  const Value input{"ids", {2}, ElementType::int64};
  const auto read = [&](const std::string& file) {
    return Samples(parse_npy(bytes_of(file)), input)[0];
  };
  const Tensor<int64_t> wide{{2}, {INT64_MAX - 1, INT64_MIN}};
  EXPECT_TRUE(same(read(std::string(as_text(to_npy(wide)))), wide));
  EXPECT_TRUE(same(read(npy<int32_t>("<i4", "2,", {-1, 7})), Tensor<int64_t>{{2}, {-1, 7}}));
  EXPECT_THAT(refusal([&] { read(npy("<u8", "2,", wide.values)); }),
              HasSubstr("which the model's int64 input cannot hold"));
}

TEST(Npy, SplitsSamplesAlongTheFirstAxis) {
  const Samples samples = samples_in(npy("|i1", "6, 1", six_values), {2, 1});
  EXPECT_EQ(samples.count(), 3);
  EXPECT_TRUE(same(samples[1], Tensor<int8_t>{{2, 1}, {3, -4}}));
  EXPECT_THAT(refused(npy("|i1", "6, 1", six_values), {4, 1}),
              HasSubstr("the shape is 6x1, but the input \"x\" takes 4x1"));
}

TEST(Npy, SaysWhatWasExpectedAndWhatWasFound) {
  EXPECT_THAT(refused(npy("|i1", "1, 3, 1, 2", six_values), {1, 1, 2, 3}),
              HasSubstr("looks like NCHW"));
  EXPECT_THAT(refused(npy("|i1", "1, 2, 3", six_values), {1, 3, 1, 2}),
              HasSubstr("the model wants NCHW"));
  EXPECT_THAT(refused(npy("|i1", "6,", six_values), {6}, ElementType::uint8),
              HasSubstr("int8, but the model takes uint8"));
  EXPECT_THAT(refused(npy("|u1", "6,", six_values), {6}, ElementType::float32),
              HasSubstr("uint8, but the model takes float32"));
  EXPECT_THAT(refused(npy("|u1", "1, 2, 3", six_values)),
              HasSubstr("uint8, but the model takes int8"));
  EXPECT_THAT(refused(npy<float>("<f4", "1,", {NAN}), {1}), HasSubstr("not a number"));
  EXPECT_THAT(refused(npy("|b1", "1, 2, 3", six_values)), HasSubstr("the type is bool"));
  EXPECT_THAT(refused(npy("|S1", "1, 2, 3", six_values)), HasSubstr("'|S1' is not supported"));
}

TEST(Npy, TellsTheLayoutByTheChannels) {
  const auto hint = [](const Shape& found, const Shape& wanted) {
    const std::string message = refusal([&] { Samples({.shape = found}, {"x", wanted}); });
    return message.substr(std::min(message.find("looks like"), message.size()));
  };
  for (const Shape& image : {Shape{224, 224, 3}, Shape{8, 224, 224, 3}, Shape{300, 224, 3}}) {
    EXPECT_EQ(hint(image, {1, 3, 224, 224}), "looks like NHWC, and the model wants NCHW");
  }
  for (const Shape& planes : {Shape{3, 224, 224}, Shape{8, 3, 224, 224}, Shape{3, 300, 224}}) {
    EXPECT_EQ(hint(planes, {1, 224, 224, 3}), "looks like NCHW, and the model wants NHWC");
  }
  EXPECT_EQ(hint({1, 7, 7, 512}, {1, 512, 7, 7}), "looks like NHWC, and the model wants NCHW");
  EXPECT_EQ(hint({1, 224, 224, 4}, {1, 3, 224, 224}), "");
  EXPECT_EQ(hint({1, 100, 100, 3}, {1, 224, 224, 3}), "");
}

TEST(Npy, RefusesIntegersThatCouldBePixelsOrQuantisedValues) {
  for (const char* descr : {"<i2", "<u2", "<i4", "<u4", "<i8", "<u8"}) {
    const std::string file = npy(descr, "1,", std::vector<int8_t>(descr[2] - '0'));
    EXPECT_THAT(refused(file, {1}),
                HasSubstr("save quantised values as int8, or real values as float32"));
    EXPECT_THAT(refused(file, {1}, ElementType::uint8), HasSubstr("quantised values as uint8"));
  }
}

TEST(Npy, TakesWideIntegersThatCanMeanOneThingOnly) {
  for (const Value& input : {Value{"x", {2}}, Value{"x", {2}, ElementType::int8, Quantization{}}}) {
    const auto read = [&](const std::vector<int64_t>& values) {
      return Samples(parse_npy(bytes_of(npy("<i8", "2,", values))), input)[0];
    };
    EXPECT_TRUE(same(read({-128, 127}), Tensor<int8_t>{{2}, {-128, 127}}));
    EXPECT_THAT(refusal([&] { read({0, 128}); }), HasSubstr("int64 array is 128"));
  }
}

TEST(Npy, WarnsWhenMuchOfAFloatInputSaturates) {
  const Quantization unit{1.0F / 256, -128};
  Graph graph;
  const ValueId stored = graph.add_input("stored", {10, 10}, ElementType::int8, unit);
  const ValueId real = graph.add_input("real", {10, 10}, ElementType::float32);
  const ValueId scaled = graph.add_input("scaled", {10, 10}, ElementType::float32);
  graph.add(Quantize{unit}, {graph.add(Transpose{{1, 0}}, {real})});
  graph.add(Quantize{unit}, {graph.add(Map{[](float x) { return x / 255; }}, {scaled})});
  const auto warning = [&](ValueId input, int count, float value) {
    std::vector<float> values(count, value);
    values.resize(100, 1);
    return saturation_warning(graph, input, parse_npy(bytes_of(npy("<f4", "10, 10", values))))
        .value_or("");
  };
  for (const ValueId input : {stored, real}) {
    EXPECT_THAT(warning(input, 19, 255), AllOf(HasSubstr("19% of"), HasSubstr("from 0 to 0.9961")));
    EXPECT_THAT(warning(input, 50, -1), HasSubstr("50% of"));
    EXPECT_EQ(warning(input, 2, 255), "");
  }
  EXPECT_EQ(warning(scaled, 100, 255), "");
}

TEST(Npy, RefusesADamagedFile) {
  const std::string good = npy("|i1", "1, 2, 3", six_values);
  for (std::size_t size = 6; size < good.size(); ++size) {
    EXPECT_THAT(refused(good.substr(0, size)), HasSubstr("truncated"));
  }
  EXPECT_THAT(refused(good + good), HasSubstr("bytes follow the array"));
  EXPECT_THAT(refused("1,2,3\n"), HasSubstr("not a NumPy .npy file"));
  EXPECT_THAT(refused("PK\x03\x04"), HasSubstr(".npz"));
  EXPECT_THAT(refused(npy("|i1", "0, 2, 3", six_values)), HasSubstr("has no elements"));
  EXPECT_THAT(refused(npy("|i1", "-1, 6", six_values)), HasSubstr("no shape"));
  EXPECT_THAT(refused(npy("|i1", "99999999999999999999, 9", six_values)),
              HasSubstr("over the limit"));
}

}  // namespace
}  // namespace vtakit::test
