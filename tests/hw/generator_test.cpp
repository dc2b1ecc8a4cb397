#include <cstring>
#include <set>

#include <fmt/format.h>

#include "support/fixtures.hpp"
#include "support/random_programs.hpp"
#include "vtakit/isa/validate.hpp"

namespace vtakit::test {
namespace {

/// Names the awkward things that programs do.
class Coverage {
 public:
  void follow(const Program& program) {
    program_ = &program;
    int64_t in_a_row = 0;
    Module last = Module::fetch;
    for (const Instruction& instruction : validate(program).instructions) {
      std::visit([&](const auto& operation) { note(operation); }, instruction.operation);
      seen.insert(std::string(instruction_with(opcode_of(instruction.operation))->name));
      const Module module = module_of(instruction.operation);
      in_a_row = std::exchange(last, module) == module ? in_a_row + 1 : 1;
      if (in_a_row > instruction_queue_depth) {
        seen.insert(fmt::format("full {} queue", name_of(module)));
      }
    }
  }

  std::set<std::string> seen;

 private:
  void note(const Load& operation) {
    const Load load = effective(operation);
    const std::array pads{load.pad_top, load.pad_bottom, load.pad_left, load.pad_right};
    const auto zeros = std::ranges::count(pads, 0);
    if (zeros == 3) {
      seen.insert(fmt::format("pad {} alone", std::ranges::max_element(pads) - pads.begin()));
    }
    const Config& config = program_->config;
    if (zeros < 4 && load.y_size > 0 &&
        load.x_size * config.element_bytes(load.type) > config.max_burst() * config.bus_bytes()) {
      seen.insert(fmt::format("padded {} row longer than a burst", name_of(load.type)));
    }
    if (load.type != MemoryType::uop || load.memory_elements() == 0) return;
    seen.insert(fmt::format("uops: parities {}{}{}", load.dram_base % 2, load.sram_base % 2,
                            load.x_size % 2));
    for (int64_t x = 0; x < load.x_size; ++x) {
      uint32_t word = 0;
      std::memcpy(&word, &program_->memory[4 * (load.dram_base + x)], sizeof word);
      uops_[load.sram_base + x] = decode_uop(word, config);
    }
  }

  void note_loop(const char* name, const LoopNest& loop) {
    if (loop.steps() == 0) return;
    const int64_t count = loop.uop_end - loop.uop_begin;
    if (std::min(count, last_count_) == 1 && std::max(count, last_count_) > 8) {
      seen.insert(count == 1 ? "one uop after many" : "many uops after one");
    }
    last_count_ = count;
    for (int64_t u = loop.uop_begin; u < loop.uop_end; ++u) {
      int64_t distance = 1;
      while (u - distance >= loop.uop_begin && uops_[u - distance].dst != uops_[u].dst) ++distance;
      if (u - distance >= loop.uop_begin) {
        seen.insert(fmt::format("{} reuse at {}", name, distance));
      }
    }
  }

  void note(const Gemm& gemm) { note_loop(gemm.reset ? "reset" : "GEMM", gemm); }
  void note(const Alu& alu) {
    note_loop(alu.use_imm ? "immediate" : "ALU", alu);
    if (alu.steps() > 0) seen.insert(fmt::format("{} {}", name_of(alu.op), alu.use_imm));
  }
  void note(const OneOf<Store, Reduce, Finish, Unassigned> auto& /*other*/) {}

  const Program* program_ = nullptr;
  std::vector<Uop> uops_ = std::vector<Uop>(8192);
  int64_t last_count_ = 0;
};

// These are the seeds that the co-simulation tests run.
TEST(Generator, ReachesWhatHasBrokenCoresBefore) {
  Coverage coverage;
  for (uint64_t seed = 0; seed < 60; ++seed) coverage.follow(random_program(Config(), seed));

  std::vector<std::string> wanted{"full load queue", "full compute queue", "full store queue",
                                  "one uop after many", "many uops after one"};
  for (const char* type : {"INP", "WGT", "ACC", "ACC_8BIT"}) {
    wanted.push_back(fmt::format("padded {} row longer than a burst", type));
  }
  for (const InstructionDescription& row : instruction_set) {
    if (standard_core.features.has(row.needs)) wanted.emplace_back(row.name);
  }
  for (const AluOp op : all_alu_ops) {
    for (const bool use_imm : {false, true})
      wanted.push_back(fmt::format("{} {}", name_of(op), use_imm));
  }
  for (int parities = 0; parities < 8; ++parities) {
    wanted.push_back(fmt::format("uops: parities {:03b}", parities));
  }
  for (int i = 0; i < 4; ++i) {
    wanted.push_back(fmt::format("pad {} alone", i));
    for (const char* name : {"GEMM", "ALU", "immediate"}) {
      wanted.push_back(fmt::format("{} reuse at {}", name, i + 1));
    }
  }
  for (const std::string& each : wanted) EXPECT_TRUE(coverage.seen.contains(each)) << each;
}

TEST(Generator, UsesOnlyWhatTheCoreHas) {
  const Config pynq = Config().with({"TARGET=pynq"});
  for (uint64_t seed = 0; seed < 5; ++seed) EXPECT_NO_THROW(validate(random_program(pynq, seed)));
}

}  // namespace
}  // namespace vtakit::test
