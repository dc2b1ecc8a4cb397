#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "vtakit/runtime/tensor.hpp"

namespace vtakit {

/// The contents of a NumPy .npy file of numbers or truth values, in C order and this machine's byte
/// order however they were saved.
struct NpyArray {
  enum class Kind : uint8_t { signed_integer, unsigned_integer, floating, boolean };

  Kind kind = Kind::signed_integer;
  int64_t item_bytes = 1;
  Shape shape;
  Bytes data;

  /// As NumPy names it: `int8`, `float32`.
  std::string type_name() const;
  double at(int64_t index) const;
};

/// These throw InputError for anything else.
NpyArray parse_npy(std::span<const uint8_t> file);
NpyArray load_npy(const std::filesystem::path& file);

Bytes to_npy(const AnyTensor& tensor);

}  // namespace vtakit
