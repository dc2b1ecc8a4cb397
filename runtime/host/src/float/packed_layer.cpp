#include "float/packed_layer.hpp"

#include <algorithm>

namespace vtakit::simd {
namespace {

/// From this many channels on, they make a better innermost loop than a row of taps does.
constexpr int64_t many_channels = 8;
constexpr int64_t pointwise_chunk = 8 * channel_block;

FloatKernel kernel_for(const ConvolutionShape& shape) {
  if (shape.groups > 1 && shape.channels_per_group() == 1 && shape.filters_per_group() == 1) {
    return FloatKernel::depthwise;
  }
  if (shape.window.size.area() == 1) return FloatKernel::pointwise;
  return shape.channels_per_group() < many_channels ? FloatKernel::direct : FloatKernel::general;
}

/// Which of a phase's outputs lie among `rows` of the layer's.
Slice outputs_among(const Phase& phase, Slice rows) {
  const auto first_from = [&](int64_t row) {
    return ceil_div(std::max<int64_t>(row - phase.outputs.first, 0), phase.outputs.step);
  };
  return Slice::between(first_from(rows.first), first_from(rows.end()));
}

/// How each kernel walks over a chunk's terms. `block_step` is the input's.
std::array<Job::TermLoop, 3> term_loops(FloatKernel kernel, const Job::TermLoop& rows,
                                        const Job::TermLoop& columns, const Job::TermLoop& channels,
                                        int64_t block_step) {
  if (kernel == FloatKernel::general) return {rows, columns, channels};
  if (kernel != FloatKernel::pointwise) return {channels, rows, columns};
  if (channels.count <= channel_block || block_step == channel_block * channels.input_step) {
    return {rows, columns, channels};
  }
  const Job::TermLoop blocks{channels.count / channel_block, block_step,
                             channel_block * channels.weight_step};
  const Job::TermLoop lanes{channel_block, channels.input_step, channels.weight_step};
  return {rows, blocks, lanes};
}

}  // namespace

PackedLayer::PackedLayer(const FloatConvolution& layer, const Kernels& kernels)
    : kernels_(kernels), shape_(layer.shape()), clip_(layer.clip), kernel_(kernel_for(shape_)) {
  const auto [rows, columns] = phases_of(shape_);
  for (const Phase& phase : rows) row_axes_.push_back({phase, phase.axis.zones()});
  for (const Phase& phase : columns) column_axes_.push_back({phase, phase.axis.zones()});

  // The channels of a depthwise layer lie side by side in the vectors, as if of one group.
  const int64_t groups = kernel_ == FloatKernel::depthwise ? 1 : shape_.groups;
  const int64_t filters = shape_.filters / groups;
  const int64_t vectors = even_size(ceil_div(filters, kernels.lanes), kernels.vectors);
  for (int64_t group = 0; group < groups; ++group) {
    for (const Slice some : cut({group * filters, filters}, vectors * kernels.lanes)) {
      pack(layer, sets_.emplace_back(FilterSet{some, chunks_of(group), std::ssize(packed_)}));
    }
  }
}

// A chunk lies within one block, or is whole blocks, so that two loops can walk it in any order.
std::vector<Slice> PackedLayer::chunks_of(int64_t group) const {
  const int64_t end = (group + 1) * shape_.channels_per_group();
  std::vector<Slice> chunks;
  for (int64_t first = group * shape_.channels_per_group(); first < end;
       first = chunks.back().end()) {
    int64_t count = std::min(channel_block - first % channel_block, end - first);
    if (kernel_ == FloatKernel::pointwise && count == channel_block) {
      count = std::min(pointwise_chunk, (end - first) / channel_block * channel_block);
    }
    chunks.push_back({first, count});
  }
  return chunks;
}

void PackedLayer::pack(const FloatConvolution& layer, const FilterSet& set) {
  packed_.resize(set.first + padded_filters(set));
  if (!layer.bias.empty()) {
    std::copy_n(&layer.bias[set.filters.first], set.filters.count, &packed_[set.first]);
  }
  for (const Axis& rows : row_axes_) {
    for (const Axis& columns : column_axes_) {
      for (const Slice chunk : set.chunks) pack(layer, set, rows.phase, columns.phase, chunk);
    }
  }
}

void PackedLayer::pack(const FloatConvolution& layer, const FilterSet& set, const Phase& rows,
                       const Phase& columns, Slice chunk) {
  const auto [height, width] = shape_.window.size;
  const int64_t depth = shape_.channels_per_group();
  const int64_t taps = rows.axis.taps * columns.axis.taps;
  const int64_t start = std::ssize(packed_);
  packed_.resize(start + taps * chunk.count * padded_filters(set));
  for (int64_t tap = 0; tap < taps; ++tap) {
    const int64_t kernel_tap = rows.kernel_tap(tap / columns.axis.taps) * width +
                               columns.kernel_tap(tap % columns.axis.taps);
    for (int64_t channel = 0; channel < chunk.count; ++channel) {
      const int64_t term =
          kernel_ == FloatKernel::direct ? channel * taps + tap : tap * chunk.count + channel;
      const float* from = &layer.weights.values[kernel_tap * depth + chunk.first % depth + channel];
      float* to = &packed_[start + term * padded_filters(set)];
      for (int64_t lane = 0; lane < set.filters.count; ++lane) {
        to[lane] = from[(set.filters.first + lane) * height * width * depth];
      }
    }
  }
}

bool PackedLayer::reads_well(const Layout& input) const {
  return input.lane == 1 ||
         (kernel_ != FloatKernel::depthwise && shape_.channels_per_group() < many_channels);
}

bool PackedLayer::can_write(const Layout& output) const {
  const bool vectors_keep_to_blocks = shape_.groups == 1 || kernel_ == FloatKernel::depthwise ||
                                      shape_.filters_per_group() % kernels_.lanes == 0;
  return output.lane == 1 && (output.is_unblocked() || vectors_keep_to_blocks);
}

void PackedLayer::run(const Image<const float>& input, const Image<float>& output, const Band& band,
                      bool accumulates) const {
  for (const FilterSet& set : sets_) {
    const int64_t padded = padded_filters(set);
    Job job{.input = input.data,
            .weights = packed_.data() + set.first + padded,
            .output = output.data,
            .vectors = padded / kernels_.lanes,
            .lanes = set.filters.count - padded + kernels_.lanes};
    for (int64_t vector = 0; vector < job.vectors; ++vector) {
      const int64_t filter = set.filters.first + vector * kernels_.lanes;
      job.input_offsets[vector] = input.layout.of_channel(filter);
      job.output_offsets[vector] = output.layout.of_channel(filter);
    }
    for (const Axis& rows : row_axes_) {
      for (const Axis& columns : column_axes_) {
        // The sums wait in the output from one chunk to the next.
        for (const Slice& chunk : set.chunks) {
          const bool is_first = &chunk == &set.chunks.front();
          job.bias = is_first ? &packed_[set.first] : nullptr;
          job.accumulates = accumulates || !is_first;
          job.clip = &chunk == &set.chunks.back() ? clip_ : Clip{};
          run_chunk(job, input.layout, output.layout, band, rows, columns, chunk);
          job.weights += rows.phase.axis.taps * columns.phase.axis.taps * chunk.count * padded;
        }
      }
    }
  }
}

void PackedLayer::run_chunk(const Job& job, const Layout& input, const Layout& output,
                            const Band& band, const Axis& rows, const Axis& columns,
                            Slice chunk) const {
  const WindowAxis& down = rows.phase.axis;
  const WindowAxis& across = columns.phase.axis;
  const int64_t term = job.vectors * kernels_.lanes;
  const bool is_direct = kernel_ == FloatKernel::direct;
  const int64_t tap = is_direct ? term : chunk.count * term;
  const int64_t channel = is_direct ? down.taps * across.taps * term : term;
  const Slice wanted = outputs_among(rows.phase, band.rows);

  Job part = job;
  for (const auto& [all_rows, row_taps] : rows.zones) {
    const Slice some_rows = all_rows.within(wanted);
    if (some_rows.empty()) continue;
    for (const auto& [some_columns, column_taps] : columns.zones) {
      part.output =
          job.output + output.of_pixel(band.images.first, rows.phase.output(some_rows.first),
                                       columns.phase.output(some_columns.first));
      if (row_taps.empty() || column_taps.empty()) {
        // These pixels see only padding.
        part.input = job.input;
        part.terms[0].count = 0;
        part.pixels = {{{band.images.count}, {some_rows.count}, {some_columns.count}}};
      } else {
        part.input =
            job.input +
            (input.of_pixel(band.images.first, down.input_of(some_rows.first, row_taps.first),
                            across.input_of(some_columns.first, column_taps.first)) +
             input.of_channel(chunk.first));
        part.weights = job.weights + (row_taps.first * across.taps + column_taps.first) * tap;
        part.pixels = {{{band.images.count, input.image},
                        {some_rows.count, down.stride * input.row},
                        {some_columns.count, across.stride * input.column}}};
        const Job::TermLoop by_row{row_taps.count, down.dilation * input.row, across.taps * tap};
        const Job::TermLoop by_column{column_taps.count, across.dilation * input.column, tap};
        part.terms =
            term_loops(kernel_, by_row, by_column, {chunk.count, input.lane, channel}, input.block);
      }
      part.pixels[0].output_step = output.image;
      part.pixels[1].output_step = rows.phase.outputs.step * output.row;
      part.pixels[2].output_step = columns.phase.outputs.step * output.column;
      (kernel_ == FloatKernel::depthwise ? kernels_.depthwise : kernels_.broadcasting)(part);
    }
  }
}

}  // namespace vtakit::simd
