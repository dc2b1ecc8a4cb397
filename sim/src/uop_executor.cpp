#include "executors.hpp"
#include "vtakit/isa/encoding.hpp"

namespace vtakit::execution {
namespace {

class UopExecutor final : public Executor {
 public:
  explicit UopExecutor(const Config& config) : Executor(config) {}

  void load(const Load& load, const uint8_t* rows, int64_t /*stride*/) override {
    if (load.type != MemoryType::uop) return;
    decode_uops(rows, std::span(buffers_.uop).subspan(load.sram_base, load.buffer_entries()),
                config_);
  }
  void store(const Store& /*store*/, uint8_t* /*rows*/, int64_t /*stride*/) const override {}
  void gemm(const Gemm& /*gemm*/) override {}
  void alu(const Alu& /*alu*/) override {}
  void reduce(const Reduce& /*reduce*/) override {}
};

}  // namespace

std::unique_ptr<Executor> make_uop_executor(const Config& config) {
  return std::make_unique<UopExecutor>(config);
}

}  // namespace vtakit::execution
