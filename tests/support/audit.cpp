#include "support/audit.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "vtakit/isa/check.hpp"

namespace vtakit::test {
namespace {

/// For each module, the number of the latest instruction known to have ended; they count from 1.
using Clock = PerModule<int64_t>;

struct Place {
  Clock written{};
  Clock read{};
  bool defined = false;
  /// For what a STORE reads: every core has the same there.
  bool storable = false;
  /// For ACC: the step of the current instruction that wrote it.
  int64_t written_at_step = -1000;
};

struct Violation : std::runtime_error {
  using runtime_error::runtime_error;
};

void require(bool holds, const char* rule) {
  if (!holds) throw Violation(rule);
}

class Auditor {
 public:
  explicit Auditor(const Program& program)
      : program_(program),
        config_(program.config),
        grain_(std::min({config_.lanes(), config_.element_bytes(MemoryType::wgt), int64_t{4}})),
        memory_(ceil_div(std::ssize(program.memory), grain_), Place{.defined = true}),
        uops_(config_.depth(MemoryType::uop)) {
    for (const MemoryType type : all_buffers) buffers_[type].resize(config_.depth(type));
  }

  void follow(const Instruction& instruction) {
    module_ = module_of(instruction.operation);
    Clock& clock = clocks_[module_];
    clock[module_] = ++number_;
    require(!finished_, "FINISH is not last");
    const auto [pop_prev, pop_next, push_prev, push_next] = instruction.flags;
    require(module_ != Module::load || !(pop_prev || push_prev), "a flag that load lacks");
    require(module_ != Module::store || !(pop_next || push_next), "a flag that store lacks");

    for (const TokenQueue queue : token_queues) {
      if (!pops(instruction, queue)) continue;
      require(pops_[queue].size() < pushes_[queue].size(), "a pop before its push");
      const Clock& pushed = pushes_[queue][pops_[queue].size()];
      for (const Module other : executing_modules) {
        clock[other] = std::max(clock[other], pushed[other]);
      }
      pops_[queue].push_back(number_);
    }
    std::visit([&](const auto& operation) { follow(operation); }, instruction.operation);
    for (const TokenQueue queue : token_queues) {
      if (!pushes(instruction, queue)) continue;
      pushes_[queue].push_back(clock);
      const auto surely_popped =
          std::ranges::upper_bound(pops_[queue], clock[consumer(queue)]) - pops_[queue].begin();
      require(std::ssize(pushes_[queue]) - surely_popped <= 255, "over 255 tokens may wait");
    }
  }

  void conclude() const {
    require(finished_, "no FINISH");
    for (const TokenQueue queue : token_queues) {
      require(pushes_[queue].size() == pops_[queue].size(), "a token is left");
    }
  }

 private:
  bool is_chisel() const { return config_.target() == "tsim" || config_.target() == "de10nano"; }
  bool is_on_a_board() const {
    return config_.target() != "sim" && config_.target() != "intelfocl";
  }

  /// Some VTA cores keep ACC and OUT as one. The extended core is the only one of its kind.
  MemoryType stored_buffer() const {
    return config_.isa() == "vtax" ? MemoryType::out : MemoryType::acc;
  }

  Place& touch(Place& place, bool writes) {
    for (const Module other : executing_modules) {
      const int64_t known = clocks_[module_][other];
      require(place.written[other] <= known && (!writes || place.read[other] <= known), "a race");
    }
    require(writes || place.defined, "a read of an entry that was never written");
    (writes ? place.written : place.read)[module_] = number_;
    place.defined = true;
    return place;
  }

  Place& touch(MemoryType type, int64_t entry, bool writes) {
    require(type != MemoryType::uop || entry < 2048 || !is_chisel(), "a uop beyond 2047");
    return touch(buffers_[type].at(entry), writes);
  }

  void touch_memory(const Transfer& transfer, bool writes) {
    const int64_t grains = config_.element_bytes(transfer.type) / grain_;
    for (int64_t y = 0; y < transfer.y_size; ++y) {
      const int64_t first = (transfer.dram_base + y * transfer.x_stride) * grains;
      for (int64_t i = 0; i < transfer.x_size * grains; ++i) touch(memory_.at(first + i), writes);
    }
  }

  void follow(const Load& load) {
    const bool feeds_output_stage =
        load.type == MemoryType::scale || load.type == MemoryType::table;
    require(!feeds_output_stage || config_.isa() == "vtax", "a buffer that vta lacks");
    require(!feeds_output_stage || load.buffer_entries() == load.x_size,
            "a LOAD of SCALE or TABLE that is not one plain row");
    touch_memory(load, false);
    for (int64_t i = 0; i < load.buffer_entries(); ++i) {
      touch(load.type, load.sram_base + i, true).storable = false;
      if (load.type != MemoryType::uop) continue;
      uint32_t word = 0;
      std::memcpy(&word, &program_.memory.at(4 * (load.dram_base + i)), sizeof word);
      uops_[load.sram_base + i] = decode_uop(word, config_);
    }
  }

  void follow(const Store& store) {
    touch_memory(store, true);
    for (int64_t i = 0; i < store.memory_elements(); ++i) {
      require(touch(stored_buffer(), store.sram_base + i, false).storable,
              "a STORE of what no step computed");
    }
  }

  template <class Read>
  void follow_steps(const LoopNest& loop, Factors wgt, bool reset, Read read_operands) {
    step_ += 1000;
    for (int64_t o = 0; o < loop.iter_out; ++o) {
      for (int64_t i = 0; i < loop.iter_in; ++i) {
        for (int64_t u = loop.uop_begin; u < loop.uop_end; ++u, ++step_) {
          touch(MemoryType::uop, u, false);
          const auto index = [&](int32_t base, Factors by) {
            return base + o * by.outer + i * by.inner;
          };
          const int64_t dst = index(uops_[u].dst, loop.dst);
          if (!reset) {
            const int64_t distance = step_ - touch(MemoryType::acc, dst, false).written_at_step;
            require(distance >= 3 || !is_on_a_board(), "an accumulator is reread too soon");
            read_operands(dst, index(uops_[u].src, loop.src), index(uops_[u].wgt, wgt));
          }
          touch(MemoryType::acc, dst, true).written_at_step = step_;
          touch(stored_buffer(), dst, true).storable = !reset;
        }
      }
    }
  }

  void follow(const Gemm& gemm) {
    follow_steps(gemm, gemm.wgt, gemm.reset, [&](int64_t /*dst*/, int64_t src, int64_t wgt) {
      touch(MemoryType::inp, src, false);
      touch(MemoryType::wgt, wgt, false);
    });
  }

  void follow(const Alu& alu) {
    follow_steps(alu, {}, false, [&](int64_t dst, int64_t src, int64_t /*wgt*/) {
      require(!alu.use_imm || src == dst, "an immediate with src other than dst");
      touch(MemoryType::acc, src, false);
    });
  }

  void follow(const Reduce& reduce) {
    if (reduce.columns == 0 || reduce.uop_count == 0) return;
    for (int64_t b = 0; b < reduce.blocks; ++b) {
      for (int64_t r = 0; r < reduce.rows; ++r) follow_row(reduce, b, r);
    }
  }

  void follow_row(const Reduce& reduce, int64_t b, int64_t r) {
    const bool is_matrix = reduce.kind == Reduce::Kind::matrix;
    const int64_t first_term = is_matrix ? reduce.uop_count - 1 : reduce.lead;
    const int64_t steps = first_term + 1 + (reduce.columns - 1) * reduce.uop_count;
    const int64_t live_steps = steps - (is_matrix ? 0 : reduce.trail);
    const int64_t s = reduce.src + (reduce.src_per_block ? b : 0) + r * reduce.src_factors.outer;
    const int64_t w = reduce.wgt + b * reduce.wgt_block;
    for (int64_t t = 0, column = 0; t < steps; ++t) {
      const int64_t u = reduce.uop_begin + t % reduce.uop_count;
      touch(MemoryType::uop, u, false);
      if (uops_[u].dst == 0 && t < live_steps) {
        touch(MemoryType::inp, s + t / reduce.uop_count * reduce.src_factors.inner + uops_[u].src,
              false);
        if (is_matrix) touch(MemoryType::wgt, w + uops_[u].wgt, false);
      }
      if (t != first_term + column * reduce.uop_count) continue;
      if (!is_matrix && reduce.kind != Reduce::Kind::maximum) touch(MemoryType::wgt, w, false);
      follow_term(
          reduce, b,
          reduce.dst + b + r * reduce.dst_factors.outer + column++ * reduce.dst_factors.inner);
    }
  }

  void follow_term(const Reduce& reduce, int64_t b, int64_t d) {
    if (!reduce.clear) touch(MemoryType::acc, d, false);
    touch(MemoryType::acc, d, true);
    if (reduce.result == Reduce::Result::sum) return;
    touch(MemoryType::scale, reduce.scale + (reduce.scale_per_block ? b : 0), false);
    if (reduce.result == Reduce::Result::scaled) return;
    if (reduce.result == Reduce::Result::table) touch(MemoryType::table, reduce.table, false);
    touch(MemoryType::out, d, true).storable = true;
  }

  void follow(const Finish& /*finish*/) {
    finished_ = true;
    for (const Module other : executing_modules) {
      require(clocks_[module_][other] == clocks_[other][other], "FINISH is early");
    }
  }

  static void follow(const Unassigned& /*unassigned*/) { require(false, "an unassigned opcode"); }

  const Program& program_;
  const Config& config_;
  int64_t grain_;
  std::vector<Place> memory_;
  PerBuffer<std::vector<Place>> buffers_;
  std::vector<Uop> uops_;
  PerModule<Clock> clocks_{};
  PerTokenQueue<std::vector<Clock>> pushes_;
  PerTokenQueue<std::vector<int64_t>> pops_;
  Module module_ = Module::fetch;
  int64_t number_ = 0;
  int64_t step_ = 0;
  bool finished_ = false;
};

}  // namespace

std::string audit(const Program& program) {
  Auditor auditor(program);
  std::size_t index = 0;
  try {
    for (const Instruction& instruction : decode_stream(program)) {
      auditor.follow(instruction);
      ++index;
    }
    auditor.conclude();
  } catch (const Violation& violation) {
    return fmt::format("instruction {}: {}", index, violation.what());
  }
  const Verdict verdict = check(program);
  if (!verdict.faults.empty()) return verdict.faults.front().message;
  return verdict.warnings.empty() ? "" : verdict.warnings.front().message;
}

}  // namespace vtakit::test
