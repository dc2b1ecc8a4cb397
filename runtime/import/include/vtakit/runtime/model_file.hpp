#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "vtakit/runtime/graph.hpp"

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

/// These take TFLite or ONNX, told apart by content, and throw InputError for a model that is
/// damaged, over a limit or not supported.
Graph parse_model(std::span<const uint8_t> file, const ImportOptions& options = {});
Graph load_model(const std::filesystem::path& file, ImportOptions options = {});

/// The operators that the importers take, and all limits, in Markdown.
std::string operator_manual();

}  // namespace vtakit
