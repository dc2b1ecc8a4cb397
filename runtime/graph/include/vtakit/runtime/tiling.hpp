#pragma once

#include <optional>
#include <string>
#include <type_traits>

#include "vtakit/runtime/window.hpp"

namespace vtakit {

/// Which loop over a layer's tiles is the outer one.
enum class LoopOrder : uint8_t {
  /// A group of filters goes over the whole image, so its weights can stay resident.
  filters,
  /// A part of the image goes through all filters, so its inputs can stay resident.
  pixels,
};

/// How a layer is cut to fit the buffers. An output tile stays in ACC while it gathers chunks of
/// input channels and taps. Channels are counted in the config's blocks.
template <template <class> class Field>
struct BasicTiling {
  Field<Extent> pixels;
  Field<int64_t> output_blocks{};
  Field<int64_t> input_blocks{};
  Field<Extent> taps;
  Field<LoopOrder> outer{};
  /// The equal slots into which INP and WGT are divided, each for one chunk. With two, the next
  /// chunk loads meanwhile; with more, chunks stay resident, and are not loaded again.
  Field<int64_t> inp_slots{};
  Field<int64_t> wgt_slots{};
  /// 1, or 2 so that a tile is stored while the next is computed.
  Field<int64_t> out_slots{};

  bool operator==(const BasicTiling&) const = default;
};

using Tiling = BasicTiling<std::type_identity_t>;
/// The planner chooses whatever is not given.
using ForcedTiling = BasicTiling<std::optional>;

struct PlannedTiling {
  Tiling tiling;
  /// For the layer alone.
  int64_t estimated_cycles = 0;
};

/// As in `pixels=8x56,filters=2,channels=1,taps=3x3,outer=filters,inp=2,wgt=2,out=2`.
std::string to_string(const Tiling& tiling);
/// Takes any of those keys. Throws InputError for other text.
ForcedTiling parse_tiling(std::string_view text);

}  // namespace vtakit
