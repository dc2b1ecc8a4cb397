#include "onnx/constants.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>

#include <fmt/format.h>

#include "vtakit/base/files.hpp"
#include "vtakit/runtime/import_options.hpp"

namespace vtakit::importer::onnx {
namespace {

namespace fs = std::filesystem;

template <class T>
T stored_as(double number) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::is_integer) {
    if (number >= static_cast<double>(Limits::max())) return Limits::max();
    number = std::fmax(number, static_cast<double>(Limits::min()));
  }
  return static_cast<T>(number);
}

template <class T, class Numbers>
AnyTensor filled(const Shape& shape, const Numbers& number) {
  Tensor<T> tensor{shape, std::vector<T>(count_or_zero(shape))};
  for (int64_t i = 0; T & value : tensor.values) value = stored_as<T>(number(i++));
  return tensor;
}

/// Calls `action` with a value of the type that the file has.
template <class Action>
auto with_file_type(DataType type, Action action) {
  switch (type) {
    case DataType::float32: return action(float{});
    case DataType::float64: return action(double{});
    case DataType::int8: return action(int8_t{});
    case DataType::int32: return action(int32_t{});
    case DataType::int64: return action(int64_t{});
    default: return action(uint8_t{});
  }
}

LazyTensor decode(GraphBuilder& builder, DataType type, const Shape& shape,
                  const std::string& raw) {
  const bool is_stored_so = type == DataType::float32 || type == DataType::int8 ||
                            type == DataType::int32 || type == DataType::int64;
  if (is_stored_so && !raw.empty()) {
    AnyTensor tensor = zeros(stored_type(type), shape);
    std::memcpy(storage_of(tensor).data(), raw.data(), raw.size());
    return constant_tensor(builder, type, std::move(tensor));
  }
  return with_file_type(type, [&](auto element) {
    return constant_from(builder, type, shape, [&](int64_t i) {
      std::memcpy(&element, &raw[i * sizeof element], sizeof element);
      return static_cast<double>(element);
    });
  });
}

void check_size(int64_t found, int64_t needed, std::string_view unit) {
  if (found != needed) {
    throw InputError(fmt::format("it has {} {}, but its shape needs {}", found, unit, needed));
  }
}

int64_t byte_count(const std::string& key, const std::string& text) {
  int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 0) {
    throw InputError(describe("its external " + key, text) + " is no number of bytes");
  }
  return count;
}

}  // namespace

int64_t count_or_zero(const Shape& shape) {
  Shape nonzero = shape;
  std::ranges::replace(nonzero, 0, 1);
  const int64_t count = element_count(nonzero);
  return nonzero == shape ? count : 0;
}

double stored_number(GraphBuilder& builder, DataType type, double number) {
  if (type == DataType::float64) return builder.add_double(number);
  if (type == DataType::boolean) return number != 0 ? 1 : 0;
  return is_byte(type) ? std::trunc(number) + stored_zero(type) : number;
}

LazyTensor constant_from(GraphBuilder& builder, DataType type, const Shape& shape,
                         const std::function<double(int64_t)>& number) {
  const auto stored = [&](int64_t i) { return stored_number(builder, type, number(i)); };
  switch (stored_type(type)) {
    case ElementType::float32: return constant_tensor(builder, type, filled<float>(shape, number));
    case ElementType::int32: return constant_tensor(builder, type, filled<int32_t>(shape, stored));
    case ElementType::int64: return constant_tensor(builder, type, filled<int64_t>(shape, number));
    default: return constant_tensor(builder, type, filled<int8_t>(shape, stored));
  }
}

std::vector<double> numbers_of(GraphBuilder& builder, const LazyTensor& tensor) {
  if (!tensor.storage) return {};
  const auto widened = [&](const auto& stored) {
    std::vector<double> numbers(stored.values.begin(), stored.values.end());
    for (double& number : numbers) {
      number = tensor.type == DataType::float64 ? builder.double_at(static_cast<int32_t>(number))
                                                : number - stored_zero(tensor.type);
    }
    return numbers;
  };
  return std::visit(widened, constant_elements(builder, tensor));
}

LazyTensor ConstantReader::read(const TensorRecord& record) {
  const auto& [type, shape, raw, listed, external] = record;
  stored_type(type);  // The size of any other type is not known.
  const int64_t count = count_or_zero(shape);
  const int64_t bytes =
      count * with_file_type(type, [](auto element) -> int64_t { return sizeof element; });
  if (external) return decode(builder_, type, shape, read_external(*external, bytes));
  if (!raw.empty()) {
    check_size(std::ssize(raw), bytes, "bytes");
    return decode(builder_, type, shape, raw);
  }
  check_size(std::ssize(listed), count, "values");
  return constant_from(builder_, type, shape, [&](int64_t i) { return record.listed[i]; });
}

fs::path ConstantReader::locate(const std::string& location) const {
  if (!folder_) throw InputError("the model was given without its folder");
  const fs::path relative = location;
  const auto outside = [] { return InputError("it must lie within the model's folder"); };
  if (relative.has_root_path() || location.find('\0') != std::string::npos ||
      std::ranges::count(relative, fs::path("..")) > 0) {
    throw outside();
  }
  const auto resolved = [](const fs::path& path) {
    std::error_code error;
    fs::path result = fs::canonical(path, error);
    if (error) throw InputError(error.message());
    return result;
  };
  const fs::path folder = resolved(folder_->empty() ? "." : *folder_);
  fs::path file = resolved(folder / relative);
  if (std::ranges::mismatch(folder, file).in1 != folder.end()) throw outside();
  return file;
}

std::string ConstantReader::read_external(const std::map<std::string, std::string>& entries,
                                          int64_t bytes) {
  std::string location;
  int64_t offset = 0;
  for (const auto& [key, text] : entries) {
    if (key == "location") {
      location = text;
    } else if (key == "offset") {
      offset = byte_count(key, text);
    } else if (key == "length") {
      check_size(byte_count(key, text), bytes, "bytes");
    } else if (key != "checksum" && key != "basepath") {
      throw UnsupportedError(describe("the external data's key", key) + " is not supported");
    }
  }
  external_bytes_ += bytes;
  if (external_bytes_ > max_model_bytes) {
    throw UnsupportedError("the external data is over the limit of 2 GiB");
  }
  return with_context(describe("external data", location), [&] {
    const fs::path file = locate(location);
    note_input(file);
    std::error_code error;
    // This fails for all but regular files.
    const auto size = static_cast<int64_t>(fs::file_size(file, error));
    if (error) throw InputError("it is not a regular file");
    if (bytes > size - offset) {
      throw InputError(
          fmt::format("it has {} bytes, too few for {} from offset {}", size, bytes, offset));
    }
    if (files_.insert(file).second) builder_.extend_budget(size);
    builder_.charge(bytes);
    std::string raw(bytes, '\0');
    std::ifstream stream(file, std::ios::binary);
    if (!stream.seekg(offset).read(raw.data(), bytes)) throw InputError("it cannot be read");
    return raw;
  });
}

}  // namespace vtakit::importer::onnx
