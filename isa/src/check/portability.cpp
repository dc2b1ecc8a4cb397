#include "check/portability.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace vtakit {
namespace {

constexpr int64_t chisel_uop_depth = 2048;
constexpr int64_t chisel_token_depth = 255;
/// An accumulator may be read this many steps after it was written.
constexpr int64_t safe_distance = 3;

bool has_pads(const Transfer& transfer) {
  return transfer.padded_width() != transfer.x_size || transfer.padded_height() != transfer.y_size;
}

std::optional<std::string_view> config_departure(const Config& config) {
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

PortabilityReview::PortabilityReview(const Program& program, const ValidStream& stream,
                                     const Ordering& ordering)
    : program_(program),
      stream_(stream.instructions),
      ordering_(ordering),
      accumulators_(program.config.depth(MemoryType::acc)) {
  last_of_.fill(no_instruction);
  for (int64_t index = 0; const Instruction& instruction : stream_) {
    last_of_[module_of(instruction.operation)] = index++;
  }
}

void PortabilityReview::note_if(bool departs, std::string_view what) {
  if (!departs) return;
  const auto known = std::ranges::find(departures_, what, &Departure::what);
  if (known == departures_.end()) {
    departures_.push_back({what, index_});
  } else {
    ++known->count;
  }
}

void PortabilityReview::follow(int64_t index, const std::vector<Access>& accesses,
                               std::span<const Uop> uops) {
  index_ = index;
  uops_ = uops;
  note_if(encode(stream_[index], program_.config) != program_.instructions[index],
          "sets unused bits, to which forks of VTA give a meaning");
  std::visit([this](const auto& operation) { review(operation); }, stream_[index].operation);
  review_tokens();
  review_accumulators(accesses);
}

void PortabilityReview::review_transfer(const Transfer& transfer) {
  note_if(transfer.memory_elements() == 0 && transfer.padded_width() + transfer.padded_height() > 0,
          "has a size of 0 among others that are not, which no two cores treat alike");
  note_if(transfer.memory_elements() > 0 && transfer.dram_base == 0,
          "uses address 0, where FSIM aborts");
}

void PortabilityReview::review(const Load& load) {
  review_transfer(load);
  note_if(load.type != MemoryType::inp && has_pads(load),
          "pads a buffer other than INP, which the OpenCL and HLS cores do not all do");
  note_if(load.type == MemoryType::acc_8bit, "uses ACC_8BIT, which the HLS and Chisel cores lack");
  if (load.type != MemoryType::uop || load.x_size == 0) return;
  note_if(load.y_size > 1, "has several rows of uops, all of which FSIM and the Chisel core load");
  note_if(load.sram_base + load.x_size > chisel_uop_depth,
          "loads uops beyond the 2048 that the Chisel core holds");
}

void PortabilityReview::review(const Store& store) {
  review_transfer(store);
  note_if(has_pads(store) || (store.x_size > 0 && store.type != MemoryType::out),
          "stores with pads or a type other than OUT, where FSIM aborts");
}

void PortabilityReview::review_loop(const LoopNest& loop) {
  note_if(loop.steps() == 0, "has an empty loop, which the Chisel core runs 16384 times");
}

void PortabilityReview::review(const Gemm& gemm) {
  review_loop(gemm);
  note_if(!gemm.reset && rereads_soon(false),
          "adds to an accumulator within 2 steps of the last time, which the HLS core gets wrong");
}

void PortabilityReview::review(const Alu& alu) {
  review_loop(alu);
  note_if(alu.op == AluOp::mul, "uses MUL, which the HLS and Chisel cores lack");
  if (alu.steps() == 0) return;
  const auto uops = uops_.subspan(alu.uop_begin, alu.uop_end - alu.uop_begin);
  const auto src_differs = [](const Uop& uop) { return uop.src != uop.dst; };
  note_if(alu.use_imm && (alu.src != alu.dst || std::ranges::any_of(uops, src_differs)),
          "has an immediate and a src other than dst, which the Chisel core reads instead");
  note_if(alu.op == AluOp::shr && alu.use_imm && (alu.imm < -16 || alu.imm > 15),
          "shifts by a count outside -16 to 15, which the HLS core misreads");
  note_if(alu.op == AluOp::shr && !alu.use_imm,
          "shifts by a tensor, on which the cores agree only if imm is 0 and each lane is 0 to 15");
  note_if(rereads_soon(!alu.use_imm),
          "reads a result within 2 steps of writing it, which the HLS and Chisel cores get wrong");
}

void PortabilityReview::review(const Finish& /*finish*/) {
  const auto comes_before = [&](Module module) {
    return last_of_[module] == ordering_.ended_before(index_)[module];
  };
  note_if(index_ + 1 != std::ssize(stream_) || !comes_before(Module::load) ||
              !comes_before(Module::store),
          "may not be the last to run, after which FSIM spins for ever");
}

bool PortabilityReview::rereads_soon(bool reads_src) const {
  const Operation& operation = stream_[index_].operation;
  const LoopNest& loop = *loop_of(operation);
  const int64_t uops = loop.uop_end - loop.uop_begin;
  // While src moves as dst does, each turn of a loop is like the one before.
  const auto turns = [&](int64_t count) {
    return reads_src && loop.src != loop.dst ? count : std::min(count, safe_distance);
  };
  for (int64_t outer = 0; outer < turns(loop.iter_out); ++outer) {
    for (int64_t offset = 0; offset < turns(loop.iter_in) * uops; ++offset) {
      const int64_t number = outer * loop.iter_in * uops + offset;
      const Uop read = step_of(operation, number, uops_).entries;
      for (int64_t back = 1; back < safe_distance && back <= number; ++back) {
        const int32_t written = step_of(operation, number - back, uops_).entries.dst;
        if (written == read.dst || (reads_src && written == read.src)) return true;
      }
    }
  }
  return false;
}

void PortabilityReview::review_tokens() {
  const Instruction& instruction = stream_[index_];
  const TokenPairs& pairs = ordering_.pairs();
  Instruction meant{instruction.operation};
  bool pops_early = false;
  bool may_overflow = false;
  for (const TokenQueue queue : token_queues) {
    if (pops(instruction, queue)) {
      set_pop(meant, queue);
      pops_early |= pairs.pusher_for(index_, queue) > index_;
    }
    if (pushes(instruction, queue)) {
      set_push(meant, queue);
      const int64_t popped =
          pairs.pops_before(ordering_.ended_before(index_)[consumer(queue)] + 1, queue);
      may_overflow |= pairs.pushes_before(index_, queue) - popped >= chisel_token_depth;
    }
  }
  note_if(meant.flags != instruction.flags,
          "has a token flag that its module lacks, which crashes FSIM");
  note_if(pops_early,
          "pops a token from later in the stream, but the OpenCL core runs in stream order");
  note_if(may_overflow, "may push a 256th waiting token, which the Chisel core loses");
}

// FSIM has no OUT, and stores from ACC. The other cores differ in what a reset leaves in OUT.
void PortabilityReview::review_accumulators(const std::vector<Access>& accesses) {
  const Operation& operation = stream_[index_].operation;
  const auto* gemm = std::get_if<Gemm>(&operation);
  const bool computes = gemm != nullptr ? !gemm->reset : std::holds_alternative<Alu>(operation);
  bool stores_other = false;
  bool disturbs_store = false;
  for (const Access& access : accesses) {
    if (access.space != (access.writes ? Space::acc : Space::out)) continue;
    for (Accumulator& entry :
         std::span(accumulators_).subspan(access.begin, access.end - access.begin)) {
      if (access.writes) {
        entry.storable = computes;
        disturbs_store |= entry.last_store > ordering_.ended_before(index_)[Module::store];
      } else {
        entry.last_store = index_;
        stores_other |= !entry.storable;
      }
    }
  }
  note_if(stores_other,
          "stores entries that a LOAD or a reset wrote last, for which the cores store different "
          "values");
  note_if(disturbs_store && std::holds_alternative<Load>(operation),
          "loads ACC entries that a STORE may still be reading on FSIM, which has no OUT");
}

std::vector<Finding> PortabilityReview::warnings(bool reads_saved_buffers) const {
  constexpr FindingKind kind = FindingKind::not_portable;
  std::vector<Finding> all;
  const auto of_whole = [&](std::string_view what) {
    all.push_back({kind, {}, fmt::format("{}: {}", name_of(kind), what)});
  };
  if (const auto what = config_departure(program_.config)) of_whole(*what);
  if (reads_saved_buffers) {
    of_whole(
        "the program reads what an earlier launch left in the buffers, which the OpenCL core may "
        "not keep");
  }
  for (const auto& [what, first, count] : departures_) {
    all.push_back(finding_at(
        kind, {first, stream_[first]},
        count == 1 ? std::string(what) : fmt::format("(like {} more) {}", count - 1, what)));
  }
  return all;
}

}  // namespace vtakit
