#pragma once

// An ONNX file as plain data, so that nothing else depends on protobuf.

#include <map>
#include <optional>

#include "vtakit/runtime/tensor.hpp"

namespace vtakit::importer::onnx {

/// Fields of any kind in a file. A field of two bytes can take hundreds in memory.
inline constexpr int64_t max_fields = int64_t{1} << 22;

/// ONNX's numbers. A file may hold others than these.
enum class DataType : uint8_t {
  undefined = 0,
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  int32 = 6,
  int64 = 7,
  boolean = 9,
  float64 = 11,
};

DataType data_type(int64_t number);
std::string name_of(DataType type);
constexpr bool is_byte(DataType type) { return type == DataType::int8 || type == DataType::uint8; }

/// What the graph holds a type as; for float64 see `GraphBuilder::add_double`. Throws InputError
/// for a type that is not supported.
ElementType stored_type(DataType type);
/// The stored value of 0: uint8 is held as int8, less 128.
constexpr int32_t stored_zero(DataType type) { return type == DataType::uint8 ? -128 : 0; }

/// Its elements are in one of three places.
struct TensorRecord {
  DataType type = DataType::undefined;
  Shape shape;
  std::string raw;
  std::vector<double> listed;
  std::optional<std::map<std::string, std::string>> external;
};

/// Empty for the kinds that no supported operator has.
using Attribute = std::variant<std::monostate, int64_t, float, std::string, std::vector<int64_t>,
                               std::vector<float>, TensorRecord>;

struct NodeRecord {
  /// Its own, or else that of its first output.
  std::string name;
  std::string op;
  /// Empty for ONNX's own.
  std::string domain;
  /// An empty name stands for an optional tensor that is left out.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;

  /// With the domain in front, if that is not ONNX's own.
  std::string full_op() const { return domain.empty() ? op : domain + "." + op; }
};

/// What the model declares of an input, an output or another tensor.
struct Port {
  std::string name;
  DataType type = DataType::undefined;
  /// With `free_axis` for each symbolic size.
  std::optional<Shape> shape;
};

struct Model {
  /// Of ONNX's own operators.
  int64_t opset = 0;
  std::map<std::string, TensorRecord> initializers;
  /// Without those that are initializers too.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// Any of the nodes' results.
  std::map<std::string, Port> declared;
  std::vector<NodeRecord> nodes;
};

/// Takes at most `max_model_bytes`. Throws InputError for a damaged file, or no ONNX model.
Model read_model(std::span<const uint8_t> file);

}  // namespace vtakit::importer::onnx
