#pragma once

#include <filesystem>
#include <optional>

#include "vtakit/runtime/tensor.hpp"

namespace vtakit {

inline constexpr int64_t max_model_bytes = (int64_t{1} << 31) - 2;

/// Whose results a TFLite model gives. The two differ in quantised FULLY_CONNECTED and MUL.
enum class TfliteArithmetic : uint8_t {
  /// The integer kernels: TFLite Micro's, and the reference kernels up to TensorFlow 2.19.
  micro,
  /// The reference kernels of LiteRT 2, and of TensorFlow from 2.20.
  litert,
};

/// Throws InputError unless `name` is "micro" or "litert".
TfliteArithmetic parse_arithmetic(std::string_view name);

struct ImportOptions {
  /// The shapes of the arrays that will be given, in the order of the model's inputs. They size the
  /// axes that the model leaves free. A free axis 0 is 1 if the graph shows it to be a batch: see
  /// `Value::first_axis`.
  std::vector<Shape> input_shapes;
  /// Where an ONNX model's external data lies. `load_model` takes the file's own folder.
  std::optional<std::filesystem::path> folder;
  /// The TFLite signature to run. By default it is `serving_default`, or the only one.
  std::optional<std::string> signature;
  TfliteArithmetic arithmetic = TfliteArithmetic::micro;
  /// If these are the names of the model's inputs, `input_shapes` is in this order instead.
  std::vector<std::string> input_names;
};

}  // namespace vtakit
