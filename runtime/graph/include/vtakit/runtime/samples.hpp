#pragma once

#include "vtakit/runtime/graph.hpp"
#include "vtakit/runtime/npy.hpp"

namespace vtakit {

/// How many samples for `input` an array of this shape holds, if it holds whole ones. They are
/// stacked along a new axis 0, or along the input's own unless that is `FirstAxis::sized`.
std::optional<int64_t> count_samples(const Shape& array, const Value& input);

/// A warning, if the model quantises much of a float `array` for its `input` to the ends of its
/// range. Such values are most likely not scaled as they were in training.
std::optional<std::string> saturation_warning(const Graph& graph, ValueId input,
                                              const NpyArray& array);

/// One or more tensors of one shape, such as the inputs or the outputs of several runs.
class Samples {
 public:
  /// No samples of `value` yet.
  explicit Samples(const Value& value) : shape_(value.shape), type_(value.type) {}

  /// Takes `array` as samples for `input`, stacked along axis 0. For an input with a scale, floats
  /// are quantised, and integers must be of its own type. Throws InputError with what was expected
  /// and what was found.
  Samples(const NpyArray& array, const Value& input);

  int64_t count() const { return std::ssize(bytes_) / sample_bytes(); }
  AnyTensor operator[](int64_t index) const;
  void push_back(const AnyTensor& sample);
  /// All of them, joined along axis 0.
  AnyTensor stacked() const;
  Shape stacked_shape(int64_t samples) const;

 private:
  int64_t sample_bytes() const { return element_count(shape_) * size_of(type_); }

  Shape shape_;
  ElementType type_;
  std::vector<std::byte> bytes_;
};

}  // namespace vtakit
