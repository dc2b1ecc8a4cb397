#include <algorithm>

#include "copy_row.hpp"
#include "executors.hpp"
#include "kernels/gemm_plan.hpp"
#include "kernels/reducer.hpp"
#include "vtakit/isa/encoding.hpp"

namespace vtakit::execution {
namespace {

/// A block that is too narrow for one set's vectors takes the next set down.
const kernels::Kernels& select_kernels([[maybe_unused]] KernelSet set, int64_t block) {
#ifdef __x86_64__
  if (set >= KernelSet::avx512_vnni && block >= 16) return kernels::avx512_vnni_kernels();
  if (set >= KernelSet::avx2 && block >= 8) return kernels::avx2_kernels();
#endif
  return kernels::portable_kernels(block);
}

class VectorExecutor final : public Executor {
 public:
  VectorExecutor(const Config& config, KernelSet set)
      : Executor(config),
        kernels_(select_kernels(set, config.block())),
        planner_(config, kernels_),
        packed_{.inp = AlignedVector<uint8_t>(buffers_.inp.size() * kernels_.packed_input_bytes),
                .wgt = AlignedVector<uint8_t>(config.depth(MemoryType::wgt) *
                                              planner_.packed_tile_bytes()),
                .row_sums = AlignedVector<int32_t>(
                    config.core().features.extended ? buffers_.wgt.size() / config.block() : 0),
                .scale =
                    AlignedVector<uint8_t>(config.depth(MemoryType::scale) * packed_scale_bytes())},
        reducer_(config, kernels_, buffers_, packed_),
        channels_(config.block()) {
    for (int64_t entry = 0; entry < config.depth(MemoryType::scale); ++entry) pack_scale(entry);
    // Where inputs are offset, a packed zero is not a zero byte.
    kernels_.pack_inputs(buffers_.inp.data(), std::ssize(buffers_.inp), packed_.inp.data());
  }

  void load(const Load& load, const uint8_t* rows, int64_t stride) override {
    const int64_t first = load.sram_base;
    const int64_t count = load.buffer_entries();
    const int64_t lanes = config_.lanes();
    switch (load.type) {
      case MemoryType::uop:
        return decode_uops(rows, std::span(buffers_.uop).subspan(first, count), config_);
      case MemoryType::inp: {
        int8_t* values = &buffers_.inp[first * lanes];
        fill(load, values, lanes, rows, stride);
        return kernels_.pack_inputs(values, count * lanes,
                                    &packed_.inp[first * lanes * kernels_.packed_input_bytes]);
      }
      case MemoryType::wgt: {
        int8_t* tiles = &buffers_.wgt[first * buffers_.tile_size];
        fill(load, tiles, buffers_.tile_size, rows, stride);
        return kernels_.pack_tiles(
            tiles, count, config_.block(), &packed_.wgt[first * planner_.packed_tile_bytes()],
            packed_.row_sums.empty() ? nullptr : &packed_.row_sums[first * config_.block()]);
      }
      case MemoryType::acc:
      case MemoryType::acc_8bit:
        return fill(load, &buffers_.acc[first * lanes], lanes, rows, stride);
      case MemoryType::scale:
      case MemoryType::table:
        for (int64_t x = 0; x < count; ++x) {
          buffers_.set(load.type, first + x, rows + x * config_.element_bytes(load.type), config_);
          if (load.type == MemoryType::scale) pack_scale(first + x);
        }
        return;
      case MemoryType::out: break;
    }
    throw InternalError("an illegal LOAD was executed");
  }

  void gemm(const Gemm& gemm) override {
    if (gemm.reset) return kernels_.reset(kernel_buffers(), gemm);
    const kernels::GemmPlan plan = planner_.plan(gemm, buffers_.uop);
    (plan.taps.count > 1 ? kernels_.winograd : kernels_.gemm)(kernel_buffers(), plan);
  }

  void alu(const Alu& alu) override { kernels_.alu(kernel_buffers(), alu); }

  void reduce(const Reduce& reduce) override { reducer_.run(reduce); }

 private:
  /// Writes the pads and the rows to entries of `size` values each.
  template <class Value>
  void fill(const Load load, Value* to, int64_t size, const uint8_t* rows, int64_t stride) {
    const auto pad = [&](int64_t entries) {
      if (entries > 0) to = std::fill_n(to, entries * size, Value{});
    };
    const int64_t count = load.x_size * size;
    pad(load.pad_top * load.padded_width());
    for (int64_t y = 0; y < load.y_size; ++y) {
      pad(load.pad_left);
      if (load.type == MemoryType::acc_8bit) {
        kernels_.sign_extend(reinterpret_cast<const int8_t*>(rows + y * stride), count,
                             reinterpret_cast<int32_t*>(to));
      } else {
        copy_row(reinterpret_cast<uint8_t*>(to), rows + y * stride, count * sizeof(Value));
      }
      to += count;
      pad(load.pad_right);
    }
    pad(load.pad_bottom * load.padded_width());
  }

  int64_t packed_scale_bytes() const {
    return config_.block() / kernels_.width * kernels_.packed_scales_bytes;
  }

  void pack_scale(int64_t entry) {
    for (int64_t n = 0; ChannelScale & channel : channels_)
      channel = buffers_.channel_scale(entry, n++);
    kernels_.pack_scales(channels_.data(), std::ssize(channels_),
                         &packed_.scale[entry * packed_scale_bytes()]);
  }

  kernels::KernelBuffers kernel_buffers() {
    return {buffers_.uop.data(), packed_.inp.data(),  packed_.wgt.data(),
            buffers_.acc.data(), buffers_.out.data(), config_.lanes()};
  }

  const kernels::Kernels& kernels_;
  kernels::GemmPlanner planner_;
  kernels::PackedBuffers packed_;
  kernels::Reducer reducer_;
  /// Room for one entry of SCALE.
  std::vector<ChannelScale> channels_;
};

}  // namespace

std::unique_ptr<Executor> make_vector_executor(const Config& config, KernelSet kernels) {
  return std::make_unique<VectorExecutor>(config, kernels);
}

}  // namespace vtakit::execution
