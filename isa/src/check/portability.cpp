#include "check/portability.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "wording.hpp"

namespace vtakit::checker {
namespace {

/// Those of the other cores that would get something wrong.
class AffectedCores {
 public:
  explicit AffectedCores(const std::predicate<CoreDescription> auto& is_affected) {
    for (const CoreDescription& core : other_cores) {
      if (!is_affected(core)) continue;
      names_.push_back(core.name);
      last_ = &core;
    }
  }

  bool any() const { return !names_.empty(); }
  /// One of them, whose limit a message can quote.
  const CoreDescription& example() const { return *last_; }
  /// As in `the HLS core gets`, or `the HLS and Chisel cores get`.
  std::string that(std::string_view verb) const {
    const std::string names = wording::listed(names_, "and");
    return names_.size() == 1 ? fmt::format("the {} core {}s", names, verb)
                              : fmt::format("the {} cores {}", names, verb);
  }

 private:
  std::vector<std::string_view> names_;
  const CoreDescription* last_ = nullptr;
};

constexpr int64_t most_stale_steps =
    std::ranges::max(other_cores, {}, [](const CoreDescription& core) {
      return core.quirks.stale_steps;
    }).quirks.stale_steps;

bool has_pads(const Transfer& transfer) {
  return transfer.padded_width() != transfer.x_size || transfer.padded_height() != transfer.y_size;
}

std::optional<std::string_view> config_incompatibility(const Config& config) {
  if (config.geometry() == Geometry{}) return std::nullopt;
  const int acc_bits = config.index_bits(MemoryType::acc);
  const bool others_agree = (config.block() == 16 || config.block() == 32) &&
                            acc_bits == config.index_bits(MemoryType::inp) &&
                            2 * config.index_bits(MemoryType::uop) + acc_bits > 27;
  return others_agree ? "the Chisel core has only the default config"
                      : "the Chisel core has only the default config, and the OpenCL or HLS core "
                        "would not build for this one or would misread its fields";
}

}  // namespace

PortabilityChecker::PortabilityChecker(const Program& program, const ValidStream& stream,
                                       const HappensBefore& happens_before)
    : program_(program),
      stream_(stream.instructions),
      happens_before_(happens_before),
      accumulators_(program.config.depth(MemoryType::acc)) {
  last_of_.fill(no_instruction);
  for (int64_t index = 0, slot = 0; const Instruction& instruction : stream_) {
    first_slots_.push_back(slot);
    slot += slots_of(instruction.operation);
    last_of_[module_of(instruction.operation)] = index++;
  }
}

void PortabilityChecker::note_if(bool is_incompatible, std::string_view what) {
  if (is_incompatible) note(what);
}

void PortabilityChecker::note(std::string_view what) {
  const auto known = std::ranges::find(incompatibilities_, what, &Incompatibility::what);
  if (known == incompatibilities_.end()) {
    incompatibilities_.push_back({std::string(what), index_});
  } else {
    ++known->count;
  }
}

void PortabilityChecker::follow(int64_t index, const std::vector<Access>& accesses,
                                std::span<const Uop> uops) {
  index_ = index;
  computes_ = false;
  uops_ = uops;
  inspect_encoding();
  inspect_features();
  std::visit([this](const auto& operation) { inspect(operation); }, stream_[index].operation);
  inspect_tokens();
  inspect_accumulators(accesses);
}

void PortabilityChecker::inspect_encoding() {
  const Instruction& instruction = stream_[index_];
  // REDUCE has no unused bits.
  note_if(slots_of(instruction.operation) == 1 &&
              encode(instruction, program_.config) != program_.instructions[first_slots_[index_]],
          "sets unused bits, to which forks of VTA give a meaning");
}

void PortabilityChecker::inspect_features() {
  if (const Operation& operation = stream_[index_].operation; needs_extended_core(operation)) {
    return note(fmt::format("uses {}, which only the core of ISA=vtax has",
                            missing_feature(operation, standard_core.features)));
  }
  const auto missing_from = [&](const CoreDescription& core) {
    return missing_feature(stream_[index_].operation, core.features);
  };
  const AffectedCores cores(
      [&](const CoreDescription& core) { return !missing_from(core).empty(); });
  if (cores.any()) {
    note(fmt::format("uses {}, which {}", missing_from(cores.example()), cores.that("lack")));
  }
}

void PortabilityChecker::inspect_transfer(const Transfer& transfer) {
  note_if(transfer.memory_elements() == 0 && transfer.padded_width() + transfer.padded_height() > 0,
          "has a size of 0 among others that are not, which no two cores treat alike");
  note_if(transfer.memory_elements() > 0 && transfer.dram_base == 0,
          "uses address 0, where FSIM aborts");
}

void PortabilityChecker::inspect(const Load& load) {
  if (needs_extended_core(load)) return;
  inspect_transfer(load);
  note_if(load.type != MemoryType::inp && has_pads(load),
          "pads a buffer other than INP, which the OpenCL and HLS cores do not all do");
  if (load.type != MemoryType::uop || load.x_size == 0) return;
  note_if(load.y_size > 1, "has several rows of uops, all of which FSIM and the Chisel core load");
  const AffectedCores cores([&](const CoreDescription& core) {
    return load.sram_base + load.x_size > core.quirks.max_uops;
  });
  if (cores.any()) {
    note(fmt::format("loads uops beyond the {} that {}", cores.example().quirks.max_uops,
                     cores.that("hold")));
  }
}

void PortabilityChecker::inspect(const Store& store) {
  inspect_transfer(store);
  note_if(has_pads(store) || (store.x_size > 0 && store.type != MemoryType::out),
          "stores with pads or a type other than OUT, where FSIM aborts");
}

void PortabilityChecker::inspect_loop(const LoopNest& loop) {
  note_if(loop.steps() == 0, "has an empty loop, which the Chisel core runs 16384 times");
}

void PortabilityChecker::inspect(const Gemm& gemm) {
  inspect_loop(gemm);
  computes_ = !gemm.reset;
  if (gemm.reset) return;
  const int64_t distance = shortest_reread();
  const AffectedCores cores([&](const CoreDescription& core) {
    return !core.quirks.gemm_forwards && distance <= core.quirks.stale_steps;
  });
  if (cores.any()) {
    note(fmt::format("adds to an accumulator within {} steps of the last time, which {} wrong",
                     cores.example().quirks.stale_steps, cores.that("get")));
  }
}

void PortabilityChecker::inspect(const Alu& alu) {
  inspect_loop(alu);
  computes_ = true;
  if (alu.steps() == 0) return;
  if (alu.use_imm) inspect_immediate(alu);
  if (alu.op == AluOp::shr) inspect_shift(alu);
  const int64_t distance = shortest_reread();
  const AffectedCores cores(
      [&](const CoreDescription& core) { return distance <= core.quirks.stale_steps; });
  if (cores.any()) {
    note(fmt::format("reads a result within {} steps of writing it, which {} wrong",
                     cores.example().quirks.stale_steps, cores.that("get")));
  }
}

// That no other core has it is all there is to say, also of what it leaves for a STORE.
void PortabilityChecker::inspect(const Reduce& /*reduce*/) { computes_ = true; }

void PortabilityChecker::inspect_immediate(const Alu& alu) {
  const auto uops = uops_.subspan(alu.uop_begin, alu.uop_end - alu.uop_begin);
  const auto src_differs = [](const Uop& uop) { return uop.src != uop.dst; };
  if (alu.src == alu.dst && std::ranges::none_of(uops, src_differs)) return;
  const AffectedCores cores(
      [](const CoreDescription& core) { return core.quirks.immediate_reads_src; });
  if (cores.any()) {
    note(fmt::format("has an immediate and a src other than dst, which {} instead",
                     cores.that("read")));
  }
}

// A core whose right shifts are short has read the count as a signed number of fewer bits.
void PortabilityChecker::inspect_shift(const Alu& alu) {
  const AffectedCores cores([&](const CoreDescription& core) {
    const int longest = core.quirks.longest_right_shift;
    return longest < standard_core.quirks.longest_right_shift &&
           (!alu.use_imm || alu.imm < -longest - 1 || alu.imm > longest);
  });
  if (!cores.any()) return;
  const int longest = cores.example().quirks.longest_right_shift;
  note(alu.use_imm
           ? fmt::format("shifts by a count outside {} to {}, which {}", -longest - 1, longest,
                         cores.that("misread"))
           : fmt::format("shifts by a tensor, on which the cores agree only if imm is 0 and "
                         "each lane is 0 to {}",
                         longest));
}

void PortabilityChecker::inspect(const Finish& /*finish*/) {
  const auto comes_before = [&](Module module) {
    return last_of_[module] == happens_before_.ended_before(index_)[module];
  };
  note_if(index_ + 1 != std::ssize(stream_) || !comes_before(Module::load) ||
              !comes_before(Module::store),
          "may not be the last to run, after which FSIM spins for ever");
}

int64_t PortabilityChecker::shortest_reread() const {
  const Operation& operation = stream_[index_].operation;
  const LoopNest& loop = *loop_of(operation);
  const bool reads_src = operands_of(operation)->src_is_accumulator();
  const int64_t uops = loop.uop_end - loop.uop_begin;
  // While src moves as dst does, each turn of a loop is like the one before.
  const auto turns = [&](int64_t count) {
    return reads_src && loop.src != loop.dst ? count : std::min(count, most_stale_steps + 1);
  };
  int64_t shortest = most_stale_steps + 1;
  for (int64_t outer = 0; outer < turns(loop.iter_out); ++outer) {
    for (int64_t offset = 0; offset < turns(loop.iter_in) * uops; ++offset) {
      const int64_t number = outer * loop.iter_in * uops + offset;
      const Uop read = step_of(operation, number, uops_).entries;
      for (int64_t back = 1; back < shortest && back <= number; ++back) {
        const int32_t written = step_of(operation, number - back, uops_).entries.dst;
        if (written == read.dst || (reads_src && written == read.src)) shortest = back;
      }
      if (shortest == 1) return shortest;
    }
  }
  return shortest;
}

void PortabilityChecker::inspect_tokens() {
  const Instruction& instruction = stream_[index_];
  const TokenPairs& pairs = happens_before_.pairs();
  Instruction meant{instruction.operation};
  bool pops_early = false;
  int64_t most_waiting = 0;
  for (const TokenQueue queue : token_queues) {
    if (pops(instruction, queue)) {
      set_pop(meant, queue);
      pops_early |= pairs.pusher_for(index_, queue) > index_;
    }
    if (pushes(instruction, queue)) {
      set_push(meant, queue);
      const int64_t popped =
          pairs.pops_before(happens_before_.ended_before(index_)[consumer(queue)] + 1, queue);
      most_waiting = std::max(most_waiting, pairs.pushes_before(index_, queue) + 1 - popped);
    }
  }
  note_if(meant.flags != instruction.flags,
          "has a token flag that its module lacks, which crashes FSIM");
  note_if(pops_early,
          "pops a token from later in the stream, but the OpenCL core runs in stream order");
  const AffectedCores cores(
      [&](const CoreDescription& core) { return most_waiting > core.quirks.max_waiting_tokens; });
  if (cores.any()) {
    note(fmt::format("may push a {}th waiting token, which {}",
                     cores.example().quirks.max_waiting_tokens + 1, cores.that("lose")));
  }
}

// FSIM has no OUT, and stores from ACC. The other cores differ in what a reset leaves in OUT.
void PortabilityChecker::inspect_accumulators(const std::vector<Access>& accesses) {
  bool stores_other = false;
  bool disturbs_store = false;
  for (const Access& access : accesses) {
    if (access.space != (access.writes ? Space::acc : Space::out)) continue;
    for (Accumulator& entry :
         std::span(accumulators_).subspan(access.begin, access.end - access.begin)) {
      if (access.writes) {
        entry.storable = computes_;
        disturbs_store |= entry.last_store > happens_before_.ended_before(index_)[Module::store];
      } else {
        entry.last_store = index_;
        stores_other |= !entry.storable;
      }
    }
  }
  note_if(stores_other,
          "stores entries that a LOAD or a reset wrote last, for which the cores store different "
          "values");
  note_if(disturbs_store && load_of(stream_[index_].operation),
          "loads ACC entries that a STORE may still be reading on FSIM, which has no OUT");
}

std::vector<Finding> PortabilityChecker::warnings(bool reads_saved_buffers) const {
  constexpr FindingKind kind = FindingKind::not_portable;
  std::vector<Finding> all;
  const auto of_whole = [&](std::string_view what) {
    all.push_back({kind, {}, fmt::format("{}: {}", name_of(kind), what)});
  };
  if (const auto what = config_incompatibility(program_.config)) of_whole(*what);
  if (reads_saved_buffers) {
    of_whole(
        "the program reads what an earlier launch left in the buffers, which the OpenCL core may "
        "not keep");
  }
  for (const auto& [what, first, count] : incompatibilities_) {
    all.push_back(
        finding_at(kind, {first, stream_[first]},
                   count == 1 ? what : fmt::format("(like {} more) {}", count - 1, what)));
  }
  return all;
}

}  // namespace vtakit::checker
