#pragma once

#include <filesystem>
#include <set>

#include "onnx/lazy_tensor.hpp"

namespace vtakit::importer::onnx {

/// Like `element_count`, but a size may be 0.
int64_t count_or_zero(const Shape& shape);

/// A constant with `number(i)` as element i. For an integer type it is truncated and saturated.
LazyTensor constant_from(GraphBuilder& builder, DataType type, const Shape& shape,
                         const std::function<double(int64_t)>& number);
/// What the graph holds for an element of `type`, apart from truncation and saturation.
double stored_number(GraphBuilder& builder, DataType type, double number);
/// The elements of a constant, as ONNX sees them.
std::vector<double> numbers_of(GraphBuilder& builder, const LazyTensor& tensor);

/// Reads the tensors of a model, from its file or from those beside it.
class ConstantReader {
 public:
  ConstantReader(GraphBuilder& builder, std::optional<std::filesystem::path> folder)
      : builder_(builder), folder_(std::move(folder)) {}

  LazyTensor read(const TensorRecord& record);

 private:
  std::filesystem::path locate(const std::string& location) const;
  std::string read_external(const std::map<std::string, std::string>& entries, int64_t bytes);

  GraphBuilder& builder_;
  std::optional<std::filesystem::path> folder_;
  std::set<std::filesystem::path> files_;
  int64_t external_bytes_ = 0;
};

}  // namespace vtakit::importer::onnx
