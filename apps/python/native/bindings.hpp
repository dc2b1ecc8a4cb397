#pragma once

// The module vtakit._native. It stays thin: types, defaults and documentation are the package's.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include "vtakit/base/files.hpp"
#include "vtakit/runtime/window.hpp"

namespace vtakit::apps {

namespace nb = nanobind;

class GilRelease {
 public:
  GilRelease() = default;
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // Python is exiting, and ends this daemon thread by an unwinding that would abort the
      // process.
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

using WithoutGil = nb::call_guard<GilRelease>;

template <class T>
using DenseArray = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
using ByteArray = DenseArray<uint8_t>;

inline std::span<const uint8_t> span_of(const ByteArray& array) {
  return {array.data(), array.size()};
}
inline nb::bytes to_python(std::span<const uint8_t> bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

template <class T>
Tensor<T> tensor_of(const DenseArray<T>& array) {
  Tensor<T> tensor;
  tensor.shape.assign(array.shape_ptr(), array.shape_ptr() + array.ndim());
  tensor.values.assign(array.data(), array.data() + array.size());
  return tensor;
}

/// The members that int8 and float32 layers share. Without a padding, it is SAME.
using LayerGeometry =
    std::tuple<std::array<int64_t, 4>, std::array<int64_t, 2>, std::array<int64_t, 2>,
               std::optional<std::array<int64_t, 4>>, int64_t, bool, std::array<int64_t, 2>>;

/// `layer` has its weights.
void set_geometry(auto& layer, const LayerGeometry& geometry) {
  const auto& [input, stride, dilation, pads, groups, transposed, extra] = geometry;
  layer.input = {input[0], input[1], input[2], input[3]};
  layer.stride = {stride[0], stride[1]};
  layer.dilation = {dilation[0], dilation[1]};
  layer.groups = groups;
  layer.transposed = transposed;
  layer.output_padding = {extra[0], extra[1]};
  element_count(layer.input.shape());
  layer.padding = pads ? Padding{(*pads)[0], (*pads)[1], (*pads)[2], (*pads)[3]}
                       : layer.window().same_padding(layer.input);
}

void bind_estimates(nb::module_& module);
void bind_files(nb::module_& module);
void bind_runs(nb::module_& module);
void bind_programs(nb::module_& module);
void bind_networks(nb::module_& module);
void bind_float_convolutions(nb::module_& module);

}  // namespace vtakit::apps
