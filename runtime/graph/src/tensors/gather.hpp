#pragma once

#include "vtakit/runtime/view.hpp"

namespace vtakit {

/// A dense copy of the elements of `source` at `places`.
inline AnyTensor gather(const AnyTensor& source, const Indexing& places) {
  AnyTensor result = zeros(type_of(source), places.shape);
  copy_elements(storage_of(source).data(), places, storage_of(result).data(),
                Indexing::dense(places.shape), size_of(type_of(source)));
  return result;
}

inline AnyTensor broadcast(const AnyTensor& input, const Shape& shape) {
  return gather(input, Indexing::dense(shape_of(input)).broadcast(shape));
}

}  // namespace vtakit
