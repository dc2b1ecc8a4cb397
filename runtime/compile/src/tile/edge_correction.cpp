#include "tile/edge_correction.hpp"

#include <utility>

#include "arithmetic/weight_sums.hpp"
#include "vtakit/isa/program.hpp"

namespace vtakit::compiler {
namespace {

Slice zone_numbers(const std::vector<Zone>& zones, Slice outputs) {
  const auto zone_of = [&](int64_t output) {
    const auto first_of = [](const Zone& zone) { return zone.outputs.first; };
    return std::ranges::upper_bound(zones, output, {}, first_of) - zones.begin() - 1;
  };
  return Slice::between(zone_of(outputs.first), zone_of(outputs.last()) + 1);
}

/// Adds `terms` to a rectangle of the tile. A block's pixels are innermost, so that its term stays
/// the same entry; the shorter side of the rectangle is left to the uops.
void add_to_zone(TaskBuilder& builder, const Tile& tile, Slice rows, Slice columns, int32_t terms) {
  MemoryBox::Axis looped{columns.count, tile.blocks.count};
  MemoryBox::Axis listed{rows.count, tile.columns.count * tile.blocks.count};
  if (looped.absorb(listed)) listed = {};
  if (listed.count > looped.count) std::swap(listed, looped);

  const int64_t corner = tile.entry_of(rows.first, columns.first, tile.blocks.first);
  std::vector<Uop> uops(listed.count);
  for (int64_t i = 0; i < listed.count; ++i) {
    uops[i] = {static_cast<int32_t>(corner + i * listed.stride), terms};
  }
  builder.alu({{.iter_out = tile.blocks.count,
                .iter_in = looped.count,
                .dst = {1, looped.stride},
                .src = {1, 0}},
               AluOp::add},
              uops, local_of(sums), local_of(edge_terms), {"edge", rows, columns});
}

}  // namespace

bool EdgeCorrection::is_needed(const Convolution& layer) {
  return layer.input_zero_point != 0 && (layer.transposed || layer.padding != Padding{});
}

EdgeCorrection::EdgeCorrection(TaskBuilder& builder, const Convolution& layer,
                               std::span<const WeightSums> filter_sums, const Phase& rows,
                               const Phase& columns)
    : builder_(builder),
      kernel_taps_(layer.window().size.area()),
      blocks_(ceil_div(layer.filters(), builder.config().block())),
      row_zones_(rows.axis.zones()),
      column_zones_(columns.axis.zones()),
      array_(add_array(layer, filter_sums, rows, columns)) {}

ArrayId EdgeCorrection::add_array(const Convolution& layer, std::span<const WeightSums> filter_sums,
                                  const Phase& rows, const Phase& columns) const {
  const Config& config = builder_.config();
  const int64_t block = config.block();
  const int64_t entries = std::ssize(row_zones_) * std::ssize(column_zones_) * blocks_;
  check_limit(entries * config.element_bytes(MemoryType::acc), max_memory_bytes,
              "bytes of device memory");
  std::vector<int32_t> values(entries * config.lanes());
  for (int64_t filter = 0; filter < layer.filters(); ++filter) {
    const SummedAreaTable weights(layer, filter, rows.taps, columns.taps);
    int64_t entry = filter / block;
    for (const Zone& row_zone : row_zones_) {
      for (const Zone& column_zone : column_zones_) {
        const int64_t skipped =
            filter_sums[filter].total() - weights.over(row_zone.taps, column_zone.taps);
        for (int64_t lane = filter % block; lane < config.lanes(); lane += block) {
          values[entry * config.lanes() + lane] =
              static_cast<int32_t>(layer.input_zero_point * skipped);
        }
        entry += blocks_;
      }
    }
  }
  return builder_.add_constants("edges", MemoryType::acc, bytes_of(values));
}

void EdgeCorrection::apply(const Tile& tile) const {
  // A tile has no more zones than pixels, so their terms fit in a register.
  const Tile zones{0, zone_numbers(row_zones_, tile.rows),
                   zone_numbers(column_zones_, tile.columns), tile.blocks};
  const int64_t row_stride = std::ssize(column_zones_) * blocks_;
  const MemoryBox terms{
      zones.rows.first * row_stride + zones.columns.first * blocks_ + tile.blocks.first,
      {zones.rows.count, row_stride},
      {zones.columns.count, blocks_},
      tile.blocks.count};
  bool loaded = false;
  for (int64_t i = zones.rows.first; i < zones.rows.end(); ++i) {
    for (int64_t j = zones.columns.first; j < zones.columns.end(); ++j) {
      if (row_zones_[i].taps.count * column_zones_[j].taps.count == kernel_taps_) continue;
      if (!std::exchange(loaded, true)) {
        builder_.load(local_of(edge_terms), MemoryType::acc, {array_, terms});
      }
      add_to_zone(builder_, tile, row_zones_[i].outputs.within(tile.rows),
                  column_zones_[j].outputs.within(tile.columns),
                  static_cast<int32_t>(zones.entry_of(i, j, tile.blocks.first)));
    }
  }
}

}  // namespace vtakit::compiler
