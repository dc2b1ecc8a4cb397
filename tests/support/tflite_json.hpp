#pragma once

#include <nlohmann/json.hpp>

#include "vtakit/base/support.hpp"

namespace vtakit::test {

/// A .tflite file with the given contents, whose fields are named as in vtakit's schema.
Bytes tflite_file(const nlohmann::json& model);

/// One 1x1 CONV_2D from 1x2x2x2 to 1x2x2x1 that gives (x0 + 2 * x1 + 10) / 2 for each pixel. Its
/// tensors are the input, the weights, the bias and the output.
nlohmann::json one_convolution_model();

}  // namespace vtakit::test
