// Counts what the RTL does for each instruction, without walking its steps. Only two counts depend
// on the uops: how often vta's ALU fetches a new source, and how many of a REDUCE's steps are
// blank. tests/hw/accesses_test.cpp holds every count to the RTL's own signals.

#include "vtakit/estimate/accesses.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "structure.hpp"
#include "vtakit/isa/footprint.hpp"

namespace vtakit {
namespace estimate {
namespace {

using enum MemoryType;

/// A row that begins or ends within a beat still takes all of it.
int64_t beats_of(const MemoryRows& rows, int64_t beat) {
  const auto of_row = [&](int64_t y) {
    return ceil_div((rows.address + y * rows.stride) % beat + rows.row_bytes, beat);
  };
  if (rows.stride % beat == 0) return rows.count * of_row(0);
  int64_t beats = 0;
  for (int64_t y = 0; y < rows.count; ++y) beats += of_row(y);
  return beats;
}

/// The steps whose source is not that of the step before; the first one counts.
int64_t new_sources(const Alu& alu, std::span<const Uop> uops) {
  int64_t within_uops = 0;
  for (std::size_t i = 1; i < uops.size(); ++i) within_uops += uops[i].src != uops[i - 1].src;
  const int64_t across_uops = uops.back().src - uops.front().src;
  const bool at_inner = alu.src.inner != across_uops;
  const bool at_outer = alu.src.outer != across_uops + (alu.iter_in - 1) * alu.src.inner;
  return 1 + alu.iter_out * (alu.iter_in * within_uops + (alu.iter_in - 1) * at_inner) +
         (alu.iter_out - 1) * at_outer;
}

/// Adds up the accesses of instructions, which must come in stream order.
class AccessCounter {
 public:
  explicit AccessCounter(const Program& program)
      : program_(program), config_(program.config), uops_(config_.depth(uop)) {
    if (program.buffers) fill_uops(0, (*program.buffers)[uop].contents, 0, std::ssize(uops_));
  }

  void add(const Operation& operation) {
    // A beat that holds several slots counts for the first.
    const int64_t fetched = round_up(stream_bytes_, config_.bus_bytes());
    stream_bytes_ += slots_of(operation) * instruction_bytes;
    sum_.dram_bytes_read += round_up(stream_bytes_, config_.bus_bytes()) - fetched;
    std::visit([this](const auto& each) { count(each); }, operation);
  }

  Accesses take() { return std::exchange(sum_, {}); }

 private:
  void count(const Load& given) {
    const Load load = effective(given);
    const int64_t beats = beats_of(memory_rows(load, config_), config_.bus_bytes());
    sum_.dram_bytes_read += beats * config_.bus_bytes();
    sum_.writes[load.type] += load.buffer_entries();
    if (load.type == uop) {
      fill_uops(load.sram_base, program_.memory, load.dram_base, load.memory_elements());
    }
  }

  void count(const Store& store) {
    const int64_t beats = beats_of(memory_rows(effective(store), config_), config_.bus_bytes());
    sum_.dram_bytes_written += beats * config_.bus_bytes();
    sum_.reads[out] += beats;
  }

  void count(const Gemm& gemm) {
    count_loop(gemm.steps());
    if (gemm.reset) return;
    sum_.reads[inp] += gemm.steps();
    count_products(gemm.steps());
  }

  void count(const Alu& alu) {
    const int64_t steps = alu.steps();
    if (steps == 0) return;
    count_loop(steps);
    // vtax shifts on its multipliers too.
    const bool is_extended = config_.core().features.extended;
    if (alu.op == AluOp::mul || (alu.op == AluOp::shr && is_extended)) {
      sum_.lane_multiplications += steps * config_.lanes();
    }
    if (alu.use_imm) return;
    if (is_extended) {
      // A step of its own fetches each source.
      sum_.reads[uop] += steps;
      sum_.reads[acc] += steps;
    } else {
      sum_.reads[acc] += new_sources(alu, uops_in(alu.uop_begin, alu.uop_end));
    }
  }

  void count(const Reduce& reduce) {
    if (reduce.steps() == 0) return;
    const int64_t rows = reduce.blocks * reduce.rows;
    const int64_t entries = rows * reduce.columns;
    const int64_t inputs = rows * inputs_of_row(reduce);
    sum_.reads[uop] += reduce.steps();
    sum_.reads[inp] += inputs;
    // A window gives one term for each entry, and a matrix one for each step.
    if (reduce.kind != Reduce::Kind::maximum) {
      count_products(reduce.uses_window() ? entries : inputs);
    }
    sum_.lane_operations += (reduce.uses_window() ? entries : reduce.steps()) * config_.lanes();
    sum_.reads[acc] += entries;
    sum_.writes[acc] += entries;
    if (reduce.reads_scale()) sum_.reads[scale] += entries;
    if (reduce.reads_scale() || reduce.kind == Reduce::Kind::product) {
      sum_.lane_multiplications += entries * config_.lanes();
    }
    if (reduce.result == Reduce::Result::table) sum_.reads[table] += entries;
    if (reduce.writes_out()) sum_.writes[out] += entries;
  }

  void count(const OneOf<Finish, Unassigned> auto& /*operation*/) {}

  /// What every step of a GEMM or an ALU instruction does.
  void count_loop(int64_t steps) {
    sum_.reads[uop] += steps;
    sum_.reads[acc] += steps;
    sum_.lane_operations += steps * config_.lanes();
    sum_.writes[acc] += steps;
    sum_.writes[out] += steps;
  }

  void count_products(int64_t steps) {
    sum_.reads[wgt] += steps;
    sum_.macs += steps * config_.macs_per_step();
  }

  /// The steps of one row that are not blank. They go round the uops, and may end midway.
  int64_t inputs_of_row(const Reduce& reduce) const {
    const std::span uops = uops_in(reduce.uop_begin, reduce.uop_end());
    const auto live = [](std::span<const Uop> some) {
      return std::ssize(some) - std::ranges::count_if(some, is_blank);
    };
    const auto [rounds, rest] = std::div(reduce.live_row_steps(), reduce.uop_count);
    return rounds * live(uops) + live(uops.first(rest));
  }

  std::span<const Uop> uops_in(int64_t begin, int64_t end) const {
    if (end > std::ssize(uops_)) throw InputError("the program takes uops beyond their buffer");
    return std::span(uops_).subspan(begin, end - begin);
  }

  void fill_uops(int64_t entry, const Bytes& from, int64_t element, int64_t length) {
    if (entry + length > std::ssize(uops_) || (element + length) * uop_bytes > std::ssize(from)) {
      throw InputError("the program loads uops out of range");
    }
    decode_uops(from.data() + element * uop_bytes, std::span(uops_).subspan(entry, length),
                config_);
  }

  const Program& program_;
  const Config& config_;
  std::vector<Uop> uops_;
  int64_t stream_bytes_ = 0;
  Accesses sum_;
};

}  // namespace
}  // namespace estimate

void Accesses::visit(const std::function<void(const std::string&, int64_t&)>& visitor) {
  visitor("macs", macs);
  visitor("lane_operations", lane_operations);
  visitor("lane_multiplications", lane_multiplications);
  for (const MemoryType buffer : all_buffers) {
    visitor(estimate::lower_case_name(buffer) + "_reads", reads[buffer]);
    visitor(estimate::lower_case_name(buffer) + "_writes", writes[buffer]);
  }
  visitor("dram_bytes_read", dram_bytes_read);
  visitor("dram_bytes_written", dram_bytes_written);
}

Accesses& Accesses::operator+=(const Accesses& other) {
  macs += other.macs;
  lane_operations += other.lane_operations;
  lane_multiplications += other.lane_multiplications;
  for (const MemoryType buffer : all_buffers) {
    reads[buffer] += other.reads[buffer];
    writes[buffer] += other.writes[buffer];
  }
  dram_bytes_read += other.dram_bytes_read;
  dram_bytes_written += other.dram_bytes_written;
  return *this;
}

ProgramAccesses count_accesses(const Program& program) {
  std::span<const InstructionWord> rest = program.instructions;
  estimate::AccessCounter counter(program);
  ProgramAccesses counts;
  int64_t next = 0;
  const auto count_until = [&](int64_t end) {
    for (; next < end && !rest.empty(); ++next) {
      const Instruction instruction = decode_first(rest, program.config);
      counter.add(instruction.operation);
      rest = rest.subspan(slots_of(instruction.operation));
    }
    const Accesses part = counter.take();
    counts.total += part;
    return part;
  };
  for (const Layer& layer : program.layers) {
    count_until(layer.begin);
    counts.layers.push_back(count_until(layer.end));
  }
  count_until(std::ssize(program.instructions));
  return counts;
}

}  // namespace vtakit
