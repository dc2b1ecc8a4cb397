#include "support/conflicts.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "vtakit/sim/executor.hpp"

namespace vtakit::test {
namespace {

Touched touched_by(const Transfer& transfer, const Config& config, Space buffer) {
  Touched touched;
  auto& entries = buffer == Space::out ? touched.read : touched.written;
  auto& bytes = buffer == Space::out ? touched.written : touched.read;
  for (int64_t i = 0; i < transfer.buffer_entries(); ++i) {
    entries.emplace(buffer, transfer.sram_base + i);
  }
  const int64_t size = config.element_bytes(transfer.type);
  for (int64_t y = 0; y < transfer.y_size; ++y) {
    for (int64_t i = 0; i < transfer.x_size * size; ++i) {
      bytes.emplace(Space::dram, (transfer.dram_base + y * transfer.x_stride) * size + i);
    }
  }
  return touched;
}

/// `read_by(dst, src, wgt)` gives the entries that a step reads.
Touched touched_by(const LoopNest& loop, Factors wgt, std::span<const Uop> uops, auto read_by) {
  Touched touched;
  if (loop.steps() == 0) return touched;
  for (int64_t turn = 0; turn < loop.iter_out * loop.iter_in; ++turn) {
    const auto offset = [&](Factors by) {
      return turn / loop.iter_in * by.outer + turn % loop.iter_in * by.inner;
    };
    for (int64_t u = loop.uop_begin; u < loop.uop_end; ++u) {
      const int64_t dst = uops[u].dst + offset(loop.dst);
      touched.read.emplace(Space::uop, u);
      touched.read.merge(read_by(dst, uops[u].src + offset(loop.src), uops[u].wgt + offset(wgt)));
      touched.written.insert({{Space::acc, dst}, {Space::out, dst}});
    }
  }
  return touched;
}

Touched touched_by(const Reduce& reduce, std::span<const Uop> uops) {
  Touched touched;
  for (int64_t number = 0; number < reduce.steps(); ++number) {
    const ReduceStep step = reduce_step(reduce, number, uops);
    touched.read.emplace(Space::uop, step.uop);
    if (step.src) touched.read.emplace(Space::inp, *step.src);
    if (step.wgt) touched.read.emplace(Space::wgt, *step.wgt);
    if (step.scale) touched.read.emplace(Space::scale, *step.scale);
    if (!step.dst) continue;
    if (!reduce.clear) touched.read.emplace(Space::acc, *step.dst);
    if (reduce.result == Reduce::Result::table) touched.read.emplace(Space::table, reduce.table);
    touched.written.emplace(Space::acc, *step.dst);
    if (reduce.writes_out()) touched.written.emplace(Space::out, *step.dst);
  }
  return touched;
}

}  // namespace

Touched touched_by(const Operation& operation, const Config& config, std::span<const Uop> uops) {
  using Places = decltype(Touched::read);
  return std::visit(
      Overloaded{
          [&](const Load& load) {
            return touched_by(effective(load), config, space_of(load.type));
          },
          [&](const Store& store) { return touched_by(effective(store), config, Space::out); },
          [&](const Gemm& gemm) {
            return touched_by(gemm, gemm.wgt, uops, [&](int64_t dst, int64_t src, int64_t wgt) {
              return gemm.reset ? Places()
                                : Places{{Space::acc, dst}, {Space::inp, src}, {Space::wgt, wgt}};
            });
          },
          [&](const Alu& alu) {
            return touched_by(alu, {}, uops, [&](int64_t dst, int64_t src, int64_t /*wgt*/) {
              return Places{{Space::acc, dst}, {Space::acc, alu.use_imm ? dst : src}};
            });
          },
          [&](const Reduce& reduce) { return touched_by(reduce, uops); },
          [](const OneOf<Finish, Unassigned> auto&) { return Touched(); },
      },
      operation);
}

Conflicts::Conflicts(const Program& program) {
  const std::vector<Instruction> stream = decode_stream(program);
  const auto executor = make_executor(program.config, KernelSet::reference);
  Bytes memory = program.memory;
  std::map<std::pair<Space, int64_t>, std::vector<std::size_t>> readers;
  std::map<std::pair<Space, int64_t>, std::vector<std::size_t>> writers;
  for (std::size_t index = 0; index < stream.size(); ++index) {
    const auto [read, written] =
        touched_by(stream[index].operation, program.config, executor->buffers().uop);
    executor->execute({0, stream[index]}, memory);
    std::vector<bool> conflicts(index);
    const auto meet = [&](const auto& places, auto& earlier) {
      for (const auto& place : places) {
        for (const std::size_t other : earlier[place]) conflicts[other] = true;
      }
    };
    meet(read, writers);
    meet(written, writers);
    meet(written, readers);
    for (const auto& place : read) readers[place].push_back(index);
    for (const auto& place : written) writers[place].push_back(index);

    for (std::size_t other = 0; other < index; ++other) {
      if (conflicts[other]) pairs_.emplace_back(other, index);
    }
    if (!written.empty()) pairs_.emplace_back(index, stream.size() - 1);
  }
}

bool Conflicts::are_ordered_in(const std::vector<Instruction>& stream) const {
  // For each instruction, all from which a chain of modules and tokens leads to it.
  std::vector<Bytes> ancestors(stream.size(), Bytes(stream.size()));
  PerModule<std::optional<std::size_t>> latest;
  PerTokenQueue<std::deque<std::size_t>> tokens;
  for (std::size_t index = 0; index < stream.size(); ++index) {
    const auto descend_from = [&](std::size_t parent) {
      std::ranges::transform(ancestors[index], ancestors[parent], ancestors[index].begin(),
                             [](uint8_t a, uint8_t b) { return std::max(a, b); });
      ancestors[index][parent] = 1;
    };
    if (const auto previous = std::exchange(latest[module_of(stream[index].operation)], index)) {
      descend_from(*previous);
    }
    for (const TokenQueue queue : token_queues) {
      if (pushes(stream[index], queue)) tokens[queue].push_back(index);
      if (!pops(stream[index], queue)) continue;
      descend_from(tokens[queue].front());
      tokens[queue].pop_front();
    }
  }
  return std::ranges::all_of(
      pairs_, [&](const auto& pair) { return ancestors[pair.second][pair.first] != 0; });
}

}  // namespace vtakit::test
