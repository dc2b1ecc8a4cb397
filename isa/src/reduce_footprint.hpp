#pragma once

#include "vtakit/isa/footprint.hpp"

namespace vtakit::footprints {

/// REDUCE's parts of `footprint` and of `exact_footprint`.
Footprint reduce_footprint(const Reduce& reduce, std::span<const Uop> buffer);
std::vector<Access> exact_reduce_footprint(const Reduce& reduce, std::span<const Uop> buffer);

}  // namespace vtakit::footprints
