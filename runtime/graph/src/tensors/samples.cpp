#include "vtakit/runtime/samples.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include <fmt/format.h>

namespace vtakit {
namespace {

Shape without_first_axis(const Shape& shape) {
  return shape.empty() ? shape : Shape(shape.begin() + 1, shape.end());
}

const char* guess_at_layout(const Shape& found, const Shape& wanted) {
  if (found.size() < 3 || wanted.size() != 4) return "";
  // An image of one channel that only lacks that axis would look like either.
  if (found.size() == 3 && (wanted[1] == 1 || wanted[3] == 1)) return "";
  const Shape image(found.end() - 3, found.end());
  const Shape expected = without_first_axis(wanted);
  constexpr const char* to_nhwc = "; this looks like NCHW, and the model wants NHWC";
  constexpr const char* to_nchw = "; this looks like NHWC, and the model wants NCHW";
  if (image == expected) return "";
  if (expected == Shape{image[1], image[2], image[0]}) return to_nhwc;
  if (expected == Shape{image[2], image[0], image[1]}) return to_nchw;
  // The height or the width is wrong as well, so only a picture's few channels can tell.
  const auto are_channels = [](int64_t size, int64_t there, int64_t here) {
    return size <= 4 && size == there && size != here;
  };
  if (are_channels(image[0], expected[2], image[2])) return to_nhwc;
  return are_channels(image[2], expected[0], image[0]) ? to_nchw : "";
}

void check_layout(const Shape& found, const Value& input) {
  if (count_samples(found, input)) return;
  throw InputError(fmt::format(
      "the shape is {}, but the input {} takes {}{}{}", to_string(found), port_name(input),
      to_string(input.shape),
      input.first_axis == FirstAxis::sized
          ? ", as it was sized when the model was loaded, or more samples along a new axis 0"
          : ", or more samples along axis 0",
      guess_at_layout(found, input.shape)));
}

/// Refuses an array that could hold either stored values or real ones.
void check_type(const NpyArray& array, const Value& input) {
  const std::string found = array.type_name();
  const std::string_view wanted = name_of(input.type);
  const bool is_float = array.kind == NpyArray::Kind::floating;
  const auto refuse = [&](const std::string& advice) {
    throw InputError(
        fmt::format("the type is {}, but the model takes {}{}", found, wanted, advice));
  };
  if (input.type == ElementType::float32) {
    if (!is_float) refuse("; save real values, scaled as the model was trained, as float32");
  } else if (size_of(input.type) != 1 || !input.quantization) {
    if (is_float) refuse(", and has no scale by which to quantise");
    if (array.kind == NpyArray::Kind::boolean) return;
    if (array.item_bytes == 1 && size_of(input.type) == 1 && found != wanted) refuse("");
  } else if (!is_float && found != wanted) {
    // Without a scale or a shift, a wide integer means the same either way.
    const Quantization& meaning = *input.quantization;
    if (array.item_bytes > 1 && meaning.scale == 1 && meaning.zero_point == 0) return;
    refuse(
        fmt::format(" with the scale {} and the zero point {}; save quantised values as {}, or "
                    "real values as float32",
                    meaning.scale, meaning.zero_point, wanted));
  }
}

template <class T>
T convert(const NpyArray& array, int64_t index, const Value& input) {
  const double value = array.at(index);
  if (std::isnan(value)) throw InputError(fmt::format("element {} is not a number", index));
  if (array.kind == NpyArray::Kind::floating) {
    const auto real = static_cast<float>(value);
    if constexpr (std::is_floating_point_v<T>) return real;
    return static_cast<T>(input.quantization->quantize(real, input.type));
  }
  if constexpr (std::is_same_v<T, int64_t>) {
    // A double has too few bits. A uint64 that int64 cannot hold reads as negative.
    if (array.item_bytes < 8) return static_cast<T>(value);
    int64_t exact = 0;
    std::memcpy(&exact, &array.data[8 * index], sizeof exact);
    if ((exact < 0) == (value < 0)) return exact;
  } else if (value >= std::numeric_limits<T>::lowest() && value <= std::numeric_limits<T>::max()) {
    return static_cast<T>(value);
  }
  throw InputError(
      fmt::format("element {} of this {} array is {}, which the model's {} input cannot hold",
                  index, array.type_name(), value, name_of(input.type)));
}

}  // namespace

std::optional<int64_t> count_samples(const Shape& array, const Value& input) {
  const Shape& one = input.shape;
  if (array == one) return 1;
  if (!array.empty() && without_first_axis(array) == one) return array[0];
  if (one.empty()) return std::nullopt;
  if (one[0] == 1 && array == without_first_axis(one)) return 1;
  const bool is_cut = input.first_axis != FirstAxis::sized && array.size() == one.size() &&
                      without_first_axis(array) == without_first_axis(one) &&
                      array[0] % one[0] == 0;
  return is_cut ? std::optional(array[0] / one[0]) : std::nullopt;
}

Samples::Samples(const NpyArray& array, const Value& input) : Samples(input) {
  check_layout(array.shape, input);
  check_type(array, input);
  AnyTensor all = zeros(type_, array.shape);
  std::visit(
      [&]<class T>(Tensor<T>& typed) {
        for (int64_t i = 0; T & value : typed.values) value = convert<T>(array, i++, input);
      },
      all);
  bytes_.assign(storage_of(all).begin(), storage_of(all).end());
}

AnyTensor Samples::operator[](int64_t index) const {
  AnyTensor sample = zeros(type_, shape_);
  std::copy_n(&bytes_.at(index * sample_bytes()), sample_bytes(), storage_of(sample).begin());
  return sample;
}

void Samples::push_back(const AnyTensor& sample) {
  if (type_of(sample) != type_) throw InputError("a sample has another type than the rest");
  std::visit([&](const auto& typed) { check_shape(typed, shape_, "a sample"); }, sample);
  bytes_.insert(bytes_.end(), storage_of(sample).begin(), storage_of(sample).end());
}

Shape Samples::stacked_shape(int64_t samples) const {
  Shape shape = shape_;
  if (shape.empty() && samples != 1) shape.push_back(1);
  if (!shape.empty()) shape[0] *= samples;
  return shape;
}

AnyTensor Samples::stacked() const {
  AnyTensor all = zeros(type_, stacked_shape(count()));
  std::ranges::copy(bytes_, storage_of(all).begin());
  return all;
}

}  // namespace vtakit
