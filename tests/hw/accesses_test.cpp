// The counts behind the energy, against the RTL's own signals.

#include "vtakit/estimate/accesses.hpp"

#include <map>
#include <utility>

#include "hw/built_configs.hpp"
#include "support/random_programs.hpp"
#include "testbench.hpp"
#include "vtakit/runtime/model_file.hpp"
#include "vtakit/runtime/network.hpp"

namespace vtakit::test {
namespace {

Accesses seen_in_rtl(const Program& program) {
  const Config& config = program.config;
  Accesses seen;
  const auto on_accesses = [&](uint32_t bits) {
    const auto next = [&bits] { return std::exchange(bits, bits >> 1) & 1; };
    for (const MemoryType buffer : all_buffers) seen.reads[buffer] += next();
    seen.macs += next() * config.macs_per_step();
    seen.lane_operations += next() * config.lanes();
    seen.lane_multiplications += next() * config.lanes();
  };
  const rtl::Probes probes{
      .on_buffer_write = [&](MemoryType buffer, auto... /*rest*/) { ++seen.writes[buffer]; },
      .on_beat =
          [&](Module module, int64_t /*cycle*/) {
            (module == Module::store ? seen.dram_bytes_written : seen.dram_bytes_read) +=
                config.bus_bytes();
          },
      .on_accesses = on_accesses};
  Bytes memory = program.memory;
  rtl::Testbench(config, {}).run(program, memory, probes);
  return seen;
}

std::map<std::string, int64_t> by_name(Accesses accesses) {
  std::map<std::string, int64_t> counts;
  accesses.visit([&](const std::string& name, int64_t count) { counts[name] = count; });
  return counts;
}

using AccessCounts = OnEachConfig;

TEST_P(AccessCounts, AreThoseOfTheRtl) {
  Accesses all;
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    const Program program = random_program(config(), seed);
    const Accesses seen = seen_in_rtl(program);
    EXPECT_EQ(by_name(count_accesses(program).total), by_name(seen)) << "seed " << seed;
    all += seen;
  }
  for (const auto& [name, count] : by_name(all)) {
    const bool needs_vtax = name.starts_with("scale") || name.starts_with("table");
    EXPECT_EQ(count > 0, !needs_vtax || config().core().features.extended) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(, AccessCounts, testing::ValuesIn(built_configs()), config_name);

TEST(AccessCountsOfANetwork, AreThoseOfTheRtlAndAddUpOverItsLayers) {
  for (const char* isa : {"ISA=vta", "ISA=vtax"}) {
    const CompiledNetwork network(load_model(source_dir() / "examples/digits/model.tflite"),
                                  Config().with({isa}));
    const Program& program = *network.programs().at(0);
    const auto [total, layers] = count_accesses(program);
    EXPECT_EQ(by_name(total), by_name(seen_in_rtl(program))) << isa;
    Accesses sum;
    for (const Accesses& layer : layers) sum += layer;
    EXPECT_EQ(by_name(sum), by_name(total)) << isa;
  }
}

}  // namespace
}  // namespace vtakit::test
