#pragma once

#include <filesystem>
#include <set>

#include "onnx/flow.hpp"

namespace vtakit::onnx {

/// Like `element_count`, but a size may be 0.
int64_t count_or_zero(const Shape& shape);

/// A constant with `number(i)` as element i. For an integer type it is truncated and saturated.
Flow constant_from(Draft& draft, DataType type, const Shape& shape,
                   const std::function<double(int64_t)>& number);
/// What the graph holds for an element of `type`, apart from truncation and saturation.
double stored_number(Draft& draft, DataType type, double number);
/// The elements of a constant, as ONNX sees them.
std::vector<double> numbers_of(Draft& draft, const Flow& flow);

/// Reads the tensors of a model, from its file or from those beside it.
class ConstantReader {
 public:
  ConstantReader(Draft& draft, std::optional<std::filesystem::path> folder)
      : draft_(draft), folder_(std::move(folder)) {}

  Flow read(const TensorRecord& record);

 private:
  std::filesystem::path locate(const std::string& location) const;
  std::string read_external(const std::map<std::string, std::string>& entries, int64_t bytes);

  Draft& draft_;
  std::optional<std::filesystem::path> folder_;
  std::set<std::filesystem::path> files_;
  int64_t external_bytes_ = 0;
};

}  // namespace vtakit::onnx
