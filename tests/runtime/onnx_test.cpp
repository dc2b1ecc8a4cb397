// Whole models and their files.

#include <nlohmann/json.hpp>

#include "support/onnx_model.hpp"
#include "vtakit/runtime/network.hpp"

namespace vtakit::test {
namespace {

using OnnxReferenceModels = WithData;

TEST_F(OnnxReferenceModels, AreWithinTheirTolerancesInOneLaunch) {
  for (const fs::path& folder : cases("onnx")) {
    const Graph graph = load_model(folder / "model.onnx");
    const AnyTensor input = file_tensor(folder / "input.npy");
    const AnyTensor expected = file_tensor(folder / "expected.npy");
    const double tolerance = file_json(folder / "case.json")["tolerance"];
    for (const auto& [name, config] : reference_configs()) {
      CompiledNetwork network(graph, config);
      EXPECT_EQ(network.programs().size(), 1) << folder << name;
      for (const char* backend : {"fast", "model"}) {
        const AnyTensor found = network.run(*make_backend(backend, config), {input}).front();
        EXPECT_EQ(shape_of(found), shape_of(expected));
        EXPECT_THAT(numbers_in(found),
                    testing::Pointwise(testing::DoubleNear(tolerance), numbers_in(expected)))
            << folder << ' ' << name << ' ' << backend;
      }
    }
  }
}

TEST_F(Onnx, InputsAndOutputsKeepTheirNamesTypesAndQuantisation) {
  const auto x = input(u8, {2}, "pixels");
  const auto y = q(dq(x, 0.5, 200, u8), 0.25, -3);
  const auto twin = node("Identity", {y});
  const Graph model = graph({y, twin, x});
  const Value& in = model[model.inputs()[0]];
  EXPECT_EQ(in.name, "pixels");
  EXPECT_EQ(in.type, ElementType::uint8);
  EXPECT_EQ(in.quantization, (Quantization{0.5, 200, Rounding::onnx}));
  for (std::size_t index = 0; const auto& name : {y, twin}) {
    const Value& out = model[model.outputs()[index++]];
    EXPECT_EQ(out.name, name);
    EXPECT_EQ(out.quantization, (Quantization{0.25, -3, Rounding::onnx}));
  }
  EXPECT_EQ(model[model.outputs()[2]].type, ElementType::uint8);
}

TEST_F(Onnx, SymbolicSizesAreBoundAndInitializersAreNoInputs) {
  const auto y = node("Add", {input(f32, {-1, -1}), input(f32, {}, scalar(f32, 5))});
  EXPECT_EQ(run(y, {1, 2, 3}, Shape{1, 3}, {.input_shapes = {{8, 3}}}), (Numbers{6, 7, 8}));
}

TEST_F(Onnx, TransposesStayAtTheEdges) {
  const auto padded = qdq(node("Pad", {image({1, 16, 2, 2}), list({0, 0, 1, 0, 0, 0, 0, 1})}));
  const auto a = on_device(padded, 16);
  const auto sum = qdq(node("Add", {a, on_device(a, 16)}));
  const auto y = q(on_device(qdq(node("Concat", {a, sum}, integer("axis", 1))), 32));
  node("Sigmoid", {sum});
  EXPECT_EQ(ops(y),
            (Names{"Transpose", "Pad", "Conv", "Conv", "Add", "Concat", "Conv", "Transpose"}));
}

TEST_F(Onnx, APadOfOneAxisFoldsIntoItsLayer) {
  const auto x = qdq(node("Conv", {image({1, 1, 3}), weights({1, 1, 1}, {2})}));
  const auto padded = node("Pad", {x, list({0, 0, 1, 0, 0, 0})});
  const auto y = q(node("Conv", {padded, weights({1, 1, 2}, {10, 1})}));
  EXPECT_EQ(run(y, counting(3)), (Numbers{2, 24, 46}));
  EXPECT_EQ(launches(y), 1);
}

TEST_F(Onnx, TheTransposesOfAnNhwcModelCancel) {
  const auto layer = [&](const std::string& x) {
    const auto nchw = node("Transpose", {x}, integers("perm", {0, 3, 1, 2}));
    return node("Transpose", {on_device(nchw, 3)}, integers("perm", {0, 2, 3, 1}));
  };
  const auto a = layer(image({1, 1, 2, 3}));
  const auto y = q(layer(qdq(node("Add", {a, weights({3}, {10, 20, 30})}))));
  EXPECT_EQ(ops(y), (Names{"Conv", "Add", "Conv"}));
  EXPECT_EQ(run(y, counting(6)), (Numbers{11, 22, 33, 14, 25, 36}));
  EXPECT_EQ(graph({y}).nodes()[0].name, "Conv4");
}

class OnnxExternalData : public testing::Test {
 protected:
  OnnxExternalData() {
    fs::create_directories(dir_ / "model" / "sub");
    dir_.write("model/sub/data", "abcd");
    dir_.write("secret", "wxyz");
  }

  /// Its output is two bytes.
  static OnnxModel model(const std::string& location, const std::string& key = "offset",
                         const std::string& value = "1") {
    OnnxModel result;
    result.input(s8, {1});
    result.raw(
        "initializer { name: 'w' data_type: 2 dims: 2 data_location: EXTERNAL "
        "external_data { key: 'location' value: '" +
        location +
        "' } "
        "external_data { key: '" +
        key + "' value: '" + value + "' } }");
    return result;
  }

  TempDir dir_;
  ImportOptions options_{.folder = dir_ / "model"};
};

TEST_F(OnnxExternalData, IsReadFromTheModelsFolder) {
  fs::create_symlink("sub/data", dir_ / "model" / "link");
  EXPECT_EQ(model("sub/data").run("w", {0}, {}, options_), (Numbers{'b', 'c'}));
  EXPECT_EQ(model("link", "length", "2").run("w", {0}, {}, options_), (Numbers{'a', 'b'}));
  EXPECT_THAT(model("sub/data").refused("w"), HasSubstr("without its folder"));
}

TEST_F(OnnxExternalData, IsReadFromNowhereElse) {
  fs::create_symlink(dir_ / "secret", dir_ / "model" / "link");
  fs::create_directory_symlink("..", dir_ / "model" / "up");
  for (const std::string& location :
       Names{"../secret", "sub/../sub/data", dir_ / "secret", "link", "up/secret", "sub/data\\0"}) {
    EXPECT_THAT(model(location).refused("w", options_), HasSubstr("within the model's folder"));
  }
  EXPECT_THAT(model("sub").refused("w", options_), HasSubstr("not a regular file"));
  EXPECT_THAT(model("lost").refused("w", options_), HasSubstr("external data \"lost\""));
}

TEST_F(OnnxExternalData, MustFitItsFile) {
  const auto refused = [&](const char* key, const char* value) {
    return model("sub/data", key, value).refused("w", options_);
  };
  EXPECT_THAT(refused("offset", "3"), HasSubstr("it has 4 bytes, too few for 2 from offset 3"));
  EXPECT_THAT(refused("offset", "9223372036854775807"), HasSubstr("too few"));
  EXPECT_THAT(refused("offset", "-1"), HasSubstr("is no number of bytes"));
  EXPECT_THAT(refused("length", "3"), HasSubstr("it has 3 bytes, but its shape needs 2"));
  EXPECT_THAT(refused("codec", "zip"), HasSubstr("\"codec\" is not supported"));
}

TEST_F(Onnx, AnOutputMustHaveTheSizesThatItIsDeclaredWith) {
  const std::string y = node("Relu", {input(f32, {1, 3})});
  raw("output { name: '" + y +
      "' type { tensor_type { shape { dim { dim_value: 1 } dim { dim_value: 4 } } } } }");
  EXPECT_THAT(refused(y), HasSubstr("declared ?x4, but would be 1x3"));
}

TEST_F(Onnx, DamagedFilesAreRefused) {
  const auto message = [](const Bytes& bytes) { return refusal([&] { parse_model(bytes); }); };
  EXPECT_THAT(message({'h', 'e', 'l', 'l', 'o'}), HasSubstr("neither a TFLite nor an ONNX model"));
  const Bytes whole = file({q(node("Flatten", {on_device(image({1, 2, 2, 2}), 2)}))});
  for (auto end = whole.begin() + 2; end != whole.end(); ++end) {
    EXPECT_THAT(message({whole.begin(), end}), HasSubstr("truncated or damaged"));
  }
  // Whatever a changed byte does, nothing but an InputError may come of it.
  Random random(4);
  for (int trial = 0; trial < 3000; ++trial) {
    Bytes changed = whole;
    changed[random.between(0, std::ssize(whole) - 1)] =
        static_cast<uint8_t>(random.between(0, 255));
    EXPECT_NO_THROW(message(changed));
  }
  Bytes swollen = whole;
  for (int field = 0; field < 1 << 22; ++field) swollen.insert(swollen.end(), {0x42, 0});
  EXPECT_THAT(message(swollen), HasSubstr("over the limit of 4194304 fields"));
}

TEST_F(Onnx, EveryUnsupportedOperatorIsNamedAtOnce) {
  const auto y = node("LSTM", {node("ms.Attention", {node("Relu", {input(f32, {1})})})});
  EXPECT_EQ(refused(y), "operators that are not supported: LSTM, com.microsoft.Attention");
  EXPECT_THAT(operator_manual(), HasSubstr("com.microsoft.QGemm"));
}

}  // namespace
}  // namespace vtakit::test
