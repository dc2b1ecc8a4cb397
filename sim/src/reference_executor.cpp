// The meaning of each instruction, a lane at a time. Everything faster is tested against this.

#include "executors.hpp"

namespace vtakit::execution {
namespace {

class ReferenceExecutor final : public Executor {
 public:
  explicit ReferenceExecutor(const Config& config) : Executor(config) {}

  void load(const Load& load, const uint8_t* rows, int64_t stride) override {
    const int64_t element_bytes = config_.element_bytes(load.type);
    const Bytes pad(element_bytes);
    int64_t entry = load.sram_base;
    for (int64_t y = -load.pad_top; y < load.y_size + load.pad_bottom; ++y) {
      for (int64_t x = -load.pad_left; x < load.x_size + load.pad_right; ++x) {
        const bool inside = y >= 0 && y < load.y_size && x >= 0 && x < load.x_size;
        buffers_.set(load.type, entry++,
                     inside ? rows + y * stride + x * element_bytes : pad.data(), config_);
      }
    }
  }

  void gemm(const Gemm& gemm) override {
    const int64_t block = config_.block();
    for_each_step(gemm, gemm.wgt, [&](int64_t dst, int64_t src, int64_t wgt) {
      for (int64_t b = 0; b < config_.batch(); ++b) {
        for (int64_t n = 0; n < block; ++n) {
          const int64_t lane = dst * config_.lanes() + b * block + n;
          int64_t sum = 0;
          if (!gemm.reset) {
            sum = buffers_.acc[lane];
            for (int64_t k = 0; k < block; ++k) {
              sum += int64_t{buffers_.inp[src * config_.lanes() + b * block + k]} *
                     buffers_.wgt[(wgt * block + n) * block + k];
            }
          }
          write_result(lane, static_cast<int32_t>(sum));
        }
      }
    });
  }

  void alu(const Alu& alu) override {
    const int64_t lanes = config_.lanes();
    const auto meaning = description_of(alu.op).meaning;
    for_each_step(alu, {}, [&](int64_t dst, int64_t src, int64_t /*wgt*/) {
      for (int64_t lane = 0; lane < lanes; ++lane) {
        const int32_t a = buffers_.acc[dst * lanes + lane];
        const int32_t b = alu.use_imm ? alu.imm : buffers_.acc[src * lanes + lane];
        write_result(dst * lanes + lane, meaning(a, b));
      }
    });
  }

  void reduce(const Reduce& reduce) override { reference_reduce(reduce, config_, buffers_); }

 private:
  template <class Step>
  void for_each_step(const LoopNest& loop, const Factors& wgt, Step step) {
    for (int64_t outer = 0; outer < loop.iter_out; ++outer) {
      for (int64_t inner = 0; inner < loop.iter_in; ++inner) {
        const auto offset = [&](const Factors& by) { return outer * by.outer + inner * by.inner; };
        for (int64_t index = loop.uop_begin; index < loop.uop_end; ++index) {
          const Uop& uop = buffers_.uop[index];
          step(uop.dst + offset(loop.dst), uop.src + offset(loop.src), uop.wgt + offset(wgt));
        }
      }
    }
  }

  void write_result(int64_t lane, int32_t value) {
    buffers_.acc[lane] = value;
    buffers_.out[lane] = static_cast<int8_t>(value);
  }
};

}  // namespace

std::unique_ptr<Executor> make_reference_executor(const Config& config) {
  return std::make_unique<ReferenceExecutor>(config);
}

}  // namespace vtakit::execution
