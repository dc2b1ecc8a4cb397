#include "support/tflite_json.hpp"

#include <flatbuffers/idl.h>

#include "support/fixtures.hpp"

namespace vtakit::test {

Bytes tflite_file(const nlohmann::json& model) {
  flatbuffers::Parser parser;
  if (!parser.Parse(file_text(source_dir() / "runtime/import/src/tflite/schema.fbs").c_str()) ||
      !parser.Parse(model.dump().c_str())) {
    throw std::runtime_error(parser.error_);
  }
  const uint8_t* first = parser.builder_.GetBufferPointer();
  return {first, first + parser.builder_.GetSize()};
}

nlohmann::json one_convolution_model() {
  return nlohmann::json::parse(R"({
    "version": 3,
    "operator_codes": [{"code": "CONV_2D"}],
    "buffers": [{}, {"data": [1, 2]}, {"data": [10, 0, 0, 0]}],
    "subgraphs": [{
      "inputs": [0],
      "outputs": [3],
      "tensors": [
        {"name": "x", "type": "INT8", "shape": [1, 2, 2, 2], "quantization": {"scale": [1], "zero_point": [0]}},
        {"name": "w", "type": "INT8", "shape": [1, 1, 1, 2], "buffer": 1, "quantization": {"scale": [1], "zero_point": [0]}},
        {"name": "b", "type": "INT32", "shape": [1], "buffer": 2},
        {"name": "y", "type": "INT8", "shape": [1, 2, 2, 1], "quantization": {"scale": [2], "zero_point": [0]}}
      ],
      "operators": [{"inputs": [0, 1, 2], "outputs": [3], "options_type": "Conv2DOptions",
                     "options": {"stride_w": 1, "stride_h": 1}}]
    }]
  })");
}

}  // namespace vtakit::test
