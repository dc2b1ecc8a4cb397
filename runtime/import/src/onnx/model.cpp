#include "onnx/model.hpp"

#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include "importer.hpp"

namespace vtakit::importer::onnx {
namespace {

namespace proto = ::onnx;
namespace protobuf = google::protobuf;

/// Walks a message without building it. False if it is damaged.
bool count_fields(protobuf::io::CodedInputStream& stream, const protobuf::Descriptor& message,
                  int64_t& count) {
  using Wire = protobuf::internal::WireFormatLite;
  while (const uint32_t tag = stream.ReadTag()) {
    if (++count > max_fields) {
      throw UnsupportedError(fmt::format("the model is over the limit of {} fields", max_fields));
    }
    const auto* field = message.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const Wire::WireType kind = Wire::GetTagWireType(tag);
    if (field == nullptr || field->message_type() == nullptr ||
        kind != Wire::WIRETYPE_LENGTH_DELIMITED) {
      if (kind == Wire::WIRETYPE_START_GROUP || !Wire::SkipField(&stream, tag)) return false;
      continue;
    }
    int length = 0;
    if (!stream.ReadVarintSizeAsInt(&length)) return false;
    const auto [limit, depth_left] = stream.IncrementRecursionDepthAndPushLimit(length);
    if (depth_left < 0 || !count_fields(stream, *field->message_type(), count)) return false;
    stream.DecrementRecursionDepthAndPopLimit(limit);
  }
  return true;
}

bool parse(std::span<const uint8_t> file, proto::ModelProto& model) {
  const auto size = static_cast<int>(file.size());
#if GOOGLE_PROTOBUF_VERSION < 4022000
  const protobuf::LogSilencer silencer;
#endif
  protobuf::io::CodedInputStream stream(file.data(), size);
  int64_t fields = 0;
  return count_fields(stream, *proto::ModelProto::descriptor(), fields) &&
         model.ParseFromArray(file.data(), size);
}

bool is_own_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

template <class Repeated>
auto to_vector(const Repeated& values) {
  return std::vector<typename Repeated::value_type>(values.begin(), values.end());
}

TensorRecord take_tensor(proto::TensorProto& tensor) {
  if (tensor.has_segment()) throw UnsupportedError("tensors in segments are not supported");
  TensorRecord record{data_type(tensor.data_type()), to_vector(tensor.dims()),
                      std::move(*tensor.mutable_raw_data())};
  const auto list = [&](const auto& values) {
    for (const auto value : values) record.listed.push_back(static_cast<double>(value));
  };
  list(tensor.float_data());
  list(tensor.double_data());
  list(tensor.int32_data());
  if (record.type == DataType::int64 && record.raw.empty()) {
    // A double has too few bits for these.
    const std::span wide(tensor.int64_data().data(), tensor.int64_data().size());
    record.raw = as_text(bytes_of(std::as_bytes(wide)));
  }
  if (tensor.data_location() == proto::TensorProto::EXTERNAL) {
    auto& entries = record.external.emplace();
    for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
  }
  return record;
}

Attribute take_attribute(proto::AttributeProto& attribute) {
  switch (attribute.type()) {
    case proto::AttributeProto::INT: return attribute.i();
    case proto::AttributeProto::FLOAT: return attribute.f();
    case proto::AttributeProto::STRING: return attribute.s();
    case proto::AttributeProto::INTS: return to_vector(attribute.ints());
    case proto::AttributeProto::FLOATS: return to_vector(attribute.floats());
    case proto::AttributeProto::TENSOR: return take_tensor(*attribute.mutable_t());
    default: return {};
  }
}

NodeRecord take_node(proto::NodeProto& node) {
  NodeRecord record{node.name(), node.op_type(), is_own_domain(node.domain()) ? "" : node.domain(),
                    to_vector(node.input()), to_vector(node.output())};
  if (record.name.empty() && !record.outputs.empty()) record.name = record.outputs.front();
  for (auto& attribute : *node.mutable_attribute()) {
    if (!record.attributes.emplace(attribute.name(), take_attribute(attribute)).second) {
      throw InputError(fmt::format("{} has {} twice", describe(record.op, record.name),
                                   describe("the attribute", attribute.name())));
    }
  }
  return record;
}

Port port_of(const proto::ValueInfoProto& info) {
  const auto& tensor = info.type().tensor_type();
  Port port{info.name(), data_type(tensor.elem_type())};
  if (tensor.has_shape()) {
    Shape& shape = port.shape.emplace();
    for (const auto& axis : tensor.shape().dim()) {
      shape.push_back(axis.dim_value() > 0 ? axis.dim_value() : free_axis);
    }
  }
  return port;
}

}  // namespace

DataType data_type(int64_t number) {
  if (number < 0 || number > UINT8_MAX) throw InputError(fmt::format("{} is no type", number));
  return static_cast<DataType>(number);
}

std::string name_of(DataType type) {
  static constexpr std::array names{
      "undefined",      "float32",  "uint8",        "int8",           "uint16",
      "int16",          "int32",    "int64",        "string",         "bool",
      "float16",        "float64",  "uint32",       "uint64",         "complex64",
      "complex128",     "bfloat16", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2",
      "float8e5m2fnuz", "uint4",    "int4",         "float4e2m1",     "float8e8m0",
      "uint2",          "int2"};
  const auto number = static_cast<std::size_t>(type);
  return number < names.size() ? names[number] : fmt::format("number {}", number);
}

ElementType stored_type(DataType type) {
  switch (type) {
    case DataType::int8:
    case DataType::uint8:
    case DataType::boolean: return ElementType::int8;
    case DataType::int32:
    case DataType::float64: return ElementType::int32;
    case DataType::int64: return ElementType::int64;
    case DataType::float32: return ElementType::float32;
    default: throw UnsupportedError(fmt::format("the type {} is not supported", name_of(type)));
  }
}

Model read_model(std::span<const uint8_t> file) {
  proto::ModelProto parsed;
  if (!parse(file, parsed) || !parsed.has_graph() || parsed.opset_import().empty()) {
    // ONNX has no signature, but its writers all begin with the field of the IR version.
    const bool begins_as_onnx = file.size() > 1 && file[0] == 0x08 && file[1] < 0x40;
    throw InputError(begins_as_onnx ? "the model is truncated or damaged"
                                    : "the file is neither a TFLite nor an ONNX model");
  }
  proto::GraphProto& graph = *parsed.mutable_graph();
  if (!graph.sparse_initializer().empty())
    throw UnsupportedError("sparse tensors are not supported");

  Model model;
  for (const auto& opset : parsed.opset_import()) {
    if (is_own_domain(opset.domain())) model.opset = opset.version();
  }
  for (auto& tensor : *graph.mutable_initializer()) {
    if (!model.initializers.emplace(tensor.name(), take_tensor(tensor)).second) {
      throw InputError(describe("tensor", tensor.name()) + " is defined twice");
    }
  }
  for (const auto& input : graph.input()) {
    if (!model.initializers.contains(input.name())) model.inputs.push_back(port_of(input));
  }
  for (const auto& output : graph.output()) model.outputs.push_back(port_of(output));
  for (const auto& inner : graph.value_info()) model.declared[inner.name()] = port_of(inner);
  for (auto& node : *graph.mutable_node()) model.nodes.push_back(take_node(node));
  return model;
}

}  // namespace vtakit::importer::onnx
