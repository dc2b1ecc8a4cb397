#include "support/random_programs.hpp"

#include <cstring>
#include <functional>

#include "emit/token_pass.hpp"
#include "support/fixtures.hpp"
#include "support/instructions.hpp"
#include "support/random_reduce.hpp"

namespace vtakit::test {
namespace {

int64_t most_entries(Space buffer) {
  switch (buffer) {
    case Space::uop: return 64;
    case Space::wgt: return 24;
    case Space::inp: return 400;
    case Space::acc:
    case Space::out: return 200;
    case Space::scale: return 6;
    case Space::table: return table_entries;
    case Space::dram: break;
  }
  return 0;
}

/// The types that `module` loads as data, each as often as it is to be drawn.
std::vector<MemoryType> data_types_of(Module module, const Features& features) {
  std::vector<MemoryType> types;
  for (const MemoryType type : all_memory_types) {
    if (description_of(type).writer != module || !features.has(description_of(type).needs))
      continue;
    switch (type) {
      case MemoryType::inp: types.insert(types.begin(), 2, type); break;
      case MemoryType::wgt:
      case MemoryType::acc:
      case MemoryType::acc_8bit:
      case MemoryType::scale:
      case MemoryType::table: types.push_back(type); break;
      // Uops come with their loops, and OUT is never loaded.
      case MemoryType::uop:
      case MemoryType::out: break;
    }
  }
  return types;
}

class Generator {
 public:
  Generator(const Config& config, uint64_t seed)
      : config_(config), random_(seed), uops_(config.depth(MemoryType::uop)), tokens_(config_) {
    for (const MemoryType type : config.buffers()) {
      if (type == MemoryType::out) continue;
      const int64_t reach = field_limit(type);
      const int64_t size = std::min(reach, most_entries(space_of(type)));
      far_[type] = near_[type] = {
          random_.pick({int64_t{0}, reach - size, random_.between(0, reach - size)}), size};
      if (const int64_t most = config.depth(type) - size; most >= reach) {
        far_[type].first = random_.pick({most, random_.between(reach, most)});
      }
      data_bytes_ = std::max(data_bytes_, round_up(2 * size * config.element_bytes(type), 4096));
    }
    near_[MemoryType::out] = near_[MemoryType::acc];
    far_[MemoryType::out] = far_[MemoryType::acc];
    windows_ = near_;
    const auto data = random_.tensor({data_bytes_}).values;
    memory_.assign(data.begin(), data.end());
  }

  Program generate(int length) && {
    define_buffers();
    const std::vector<Move> moves = possible_moves();
    for (int i = 0; i < length; ++i) {
      choose_windows();
      any_of(moves)();
      windows_ = near_;
      if (random_.one_in(400)) flood_a_queue();
    }
    reveal_accumulators();
    if (has_far(MemoryType::acc)) reveal_far_accumulators();
    Program program = program_of({}, std::move(memory_), config_);
    program.instructions = std::move(tokens_).finish();
    return with_garbage(std::move(program));
  }

 private:
  /// Adds an instruction, and whatever it needs first.
  using Move = std::function<void()>;

  /// For every instruction that the core has, each as often as it is to be drawn.
  std::vector<Move> possible_moves() {
    std::vector<Move> moves;
    const auto offer = [&](int times, const Move& move) { moves.insert(moves.end(), times, move); };
    for (const InstructionDescription& row : instruction_set) {
      if (!features().has(row.needs)) continue;
      std::visit(Overloaded{
                     [&](const Load&) {
                       offer(2, [this] { add_load(Module::load); });
                       offer(1, [this] { add_load(Module::compute); });
                     },
                     [&](const Gemm&) { offer(2, [this] { add_gemm(); }); },
                     [&](const Alu&) { offer(2, [this] { add_alu(); }); },
                     [&](const Reduce&) {
                       offer(5, [this] { add_reduce(); });
                       offer(1, [this] { add_scales(random_.between(1, 3)); });
                       offer(2, [this] { repeat_earlier_work(); });
                       offer(1, [this] { add(random_store()); });
                     },
                     [&](const Store&) { offer(2, [this] { add(random_store()); }); },
                     [](const OneOf<Finish, Unassigned> auto&) {},
                 },
                 row.blank);
    }
    offer(1, [this] { add_empty_work(); });
    return moves;
  }

  template <class T>
  T any_of(const std::vector<T>& choices) {
    return choices[random_.between(0, std::ssize(choices) - 1)];
  }

  AluOp any_alu_op() {
    std::vector<AluOp> ops;
    for (const AluOp op : all_alu_ops) {
      if (features().has(description_of(op).needs)) ops.push_back(op);
    }
    return any_of(ops);
  }

  const Features& features() const { return config_.core().features; }
  const Window& window(MemoryType type) const { return windows_[type]; }
  int64_t field_limit(MemoryType type) const { return int64_t{1} << config_.field_bits(type); }
  bool has_far(MemoryType type) const { return far_[type].first != near_[type].first; }

  void choose_windows() {
    for (const MemoryType type : config_.buffers()) {
      if (type != MemoryType::out && has_far(type) && random_.one_in(2))
        windows_[type] = far_[type];
    }
    windows_[MemoryType::out] = windows_[MemoryType::acc];
  }

  void add(const Operation& operation) {
    const Footprint accesses = footprint(operation, config_, uops_);
    tokens_.append(operation, accesses);
    const auto load = load_of(operation);
    if (load && load->type == MemoryType::uop) {
      const Access written{Space::uop, load->sram_base, load->sram_base + load->buffer_entries(),
                           true};
      std::erase_if(repeatable_,
                    [&](const auto& work) { return work.second.conflicts_with(written); });
    }
    if (steps_of(operation) > 0 && steps_of(operation) < 500)
      repeatable_.emplace_back(operation, *accesses.begin());
  }

  /// Puts loops of any kind next to each other, with no LOAD of uops between them.
  void repeat_earlier_work() {
    for (int64_t i = random_.between(1, 4); i > 0 && !repeatable_.empty(); --i)
      add(any_of(repeatable_).first);
  }

  /// Returns its first element.
  int64_t append_to_memory(MemoryType type, std::span<const uint8_t> bytes) {
    const int64_t element = ceil_div(std::ssize(memory_), config_.element_bytes(type));
    memory_.resize(element * config_.element_bytes(type));
    memory_.insert(memory_.end(), bytes.begin(), bytes.end());
    return element;
  }

  void define_buffers() {
    for (const MemoryType type : config_.buffers()) {
      if (type == MemoryType::uop || !description_of(type).is_loadable) continue;
      add(Load{{type, near_[type].first, 0, 1, near_[type].size, 0}});
      if (has_far(type)) add(load_row(type, far_[type].first, 1, far_[type].size));
    }
    apply_to_window(AluOp::add, 0);
    if (features().extended) add_scales(window(MemoryType::scale).size);
    if (has_far(MemoryType::acc))
      scale_far_window(Reduce::Result::byte, near_[MemoryType::scale].first);
  }

  void scale_far_window(Reduce::Result result, int64_t scale) {
    const auto [first, size] = far_[MemoryType::acc];
    add(Reduce{.result = result,
               .uop_begin = load_uops({{.dst = 1}}),
               .uop_count = 1,
               .blocks = size,
               .rows = 1,
               .columns = 1,
               .dst = first,
               .scale = scale});
  }

  void apply_to_window(AluOp op, int16_t immediate) {
    const auto [first, size] = window(MemoryType::acc);
    Alu alu{{.iter_out = 1, .iter_in = size, .dst = {0, 1}}, op, true, immediate};
    bind(alu, {{.dst = static_cast<int32_t>(first)}});
    add(alu);
  }

  /// Stores OUT, and then all four bytes of ACC, to memory of their own.
  void reveal_accumulators() {
    for (int pass = 0; pass < 5; ++pass) {
      if (pass > 0) apply_to_window(AluOp::shr, pass == 1 ? 0 : 8);
      store_to_new_memory(window(MemoryType::acc));
    }
  }

  /// The ALU cannot reach these. The output stage shows each one's top byte, and shifts it out.
  void reveal_far_accumulators() {
    constexpr std::array stages{
        ChannelScale{.multiplier = 1, .shift = 24, .min = INT8_MIN, .max = INT8_MAX},
        ChannelScale{.multiplier = 256}};
    Bytes scales(stages.size() * config_.element_bytes(MemoryType::scale));
    for (int64_t channel = 0; channel < std::ssize(stages) * config_.block(); ++channel) {
      stages[channel / config_.block()].write(&scales[channel * channel_scale_bytes]);
    }
    add(load_row(MemoryType::scale, 0, append_to_memory(MemoryType::scale, scales), 2));
    store_to_new_memory(far_[MemoryType::acc]);
    for (int pass = 0; pass < 4; ++pass) {
      if (pass > 0) scale_far_window(Reduce::Result::scaled, 1);
      scale_far_window(Reduce::Result::byte, 0);
      store_to_new_memory(far_[MemoryType::acc]);
    }
  }

  void store_to_new_memory(const Window& entries) {
    const Bytes room(entries.size * config_.lanes());
    add(store_row(entries.first, append_to_memory(MemoryType::out, room), entries.size));
  }

  /// Sizes, pads and places within the window and the data.
  void place(Transfer& transfer, bool padded) {
    const auto [first, size] = window(transfer.type);
    const int64_t elements = data_bytes_ / config_.element_bytes(transfer.type);
    int64_t span = 0;
    do {
      const auto pads = {&transfer.pad_top, &transfer.pad_bottom, &transfer.pad_left,
                         &transfer.pad_right};
      for (int64_t* pad : pads) {
        *pad = padded && random_.one_in(3) ? random_.pick({1, 1, 2, 15}) : 0;
      }
      transfer.y_size = random_.one_in(20) ? 0 : random_.between(1, random_.pick({1, 3, 24}));
      transfer.x_size = random_.between(1, random_.pick<int64_t>({1, 5, size}));
      transfer.x_stride =
          random_.one_in(3) ? transfer.x_size : random_.between(0, transfer.x_size + 9);
      span = std::max<int64_t>(transfer.y_size - 1, 0) * transfer.x_stride + transfer.x_size;
    } while (transfer.buffer_entries() > size || span > elements);
    // An empty transfer may lie past the last entry, but not past what the field holds.
    transfer.sram_base =
        std::min<int64_t>(first + random_.between(0, size - transfer.buffer_entries()), UINT16_MAX);
    transfer.dram_base = random_.between(0, elements - span);
  }

  /// Makes it one padded row, as long as the window allows.
  void widen(Load& load) {
    const auto [first, size] = window(load.type);
    load = {{load.type, first, random_.between(0, size), 1, size - 1}};
    (random_.one_in(2) ? load.pad_left : load.pad_right) = 1;
  }

  void add_load(Module module) {
    Load load{{any_of(data_types_of(module, features()))}};
    place(load, random_.one_in(2));
    if (random_.one_in(8)) widen(load);
    add(load);
  }

  Store random_store() {
    Store store{{MemoryType::out}};
    place(store, false);
    if (random_.one_in(4)) {
      store.type = static_cast<MemoryType>(random_.between(0, 7));
      store.pad_left = store.pad_bottom = random_.between(0, 15);
    }
    return store;
  }

  void bind(LoopNest& loop, const std::vector<Uop>& uops) {
    loop.uop_begin = load_uops(uops);
    loop.uop_end = loop.uop_begin + std::ssize(uops);
  }

  /// Loads them from new memory at any offset, to some place in the buffer, which it returns.
  int64_t load_uops(const std::vector<Uop>& uops) {
    const auto [first, size] = window(MemoryType::uop);
    const int64_t begin = first + random_.between(0, size - std::ssize(uops));
    const int64_t element = ceil_div(std::ssize(memory_), 4) + random_.between(0, 3);
    memory_.resize(4 * (element + uops.size()));
    for (std::size_t i = 0; i < uops.size(); ++i) {
      const uint32_t word = encode(uops[i], config_);
      std::memcpy(&memory_[4 * (element + i)], &word, sizeof word);
      uops_[begin + i] = uops[i];
    }
    const int64_t ignored = random_.one_in(4) ? random_.between(1, 3) : 0;
    add(Load{{MemoryType::uop, begin, element, 1 + ignored, std::ssize(uops), ignored, ignored, 0,
              ignored}});
    return begin;
  }

  /// Chooses one operand's factors and its field in each uop, so that it stays in its window.
  void choose_operand(const LoopNest& loop, MemoryType type, Factors& factors,
                      std::vector<Uop>& uops, int32_t Uop::* field) {
    const auto [first, size] = window(type);
    int64_t reach = 0;
    do {
      factors = {random_.between(0, std::min<int64_t>(size - 1, random_.pick({0, 2, 9}))),
                 random_.between(0, 1)};
      reach = (loop.iter_out - 1) * factors.outer + (loop.iter_in - 1) * factors.inner;
    } while (reach >= size);
    // A narrow spread makes steps reuse an entry at short distances.
    const int64_t spread = std::min(size - reach, random_.pick<int64_t>({1, 2, 3, 4, size}));
    const int64_t lowest =
        first + (random_.one_in(2) ? 0 : random_.between(0, size - reach - spread));
    const bool in_turn = random_.one_in(2);
    for (int64_t i = 0; Uop & uop : uops) {
      uop.*field =
          static_cast<int32_t>(lowest + (in_turn ? i++ % spread : random_.between(0, spread - 1)));
    }
  }

  std::vector<Uop> choose_loops(LoopNest& loop, MemoryType source) {
    windows_ = near_;
    loop.iter_out = random_.between(1, random_.pick({1, 5}));
    loop.iter_in = random_.between(1, random_.pick({1, 12}));
    std::vector<Uop> uops(random_.between(
        1, std::min(window(MemoryType::uop).size, random_.pick<int64_t>({1, 4, 40}))));
    choose_operand(loop, MemoryType::acc, loop.dst, uops, &Uop::dst);
    choose_operand(loop, source, loop.src, uops, &Uop::src);
    return uops;
  }

  /// Perhaps adds the loop again at once, on only one of its uops.
  template <class Loop>
  void add_loop(Loop loop) {
    add(loop);
    loop.uop_begin = random_.between(loop.uop_begin, loop.uop_end - 1);
    loop.uop_end = loop.uop_begin + 1;
    if (random_.one_in(3)) add(loop);
  }

  void add_gemm() {
    Gemm gemm{{}, {}, random_.one_in(5)};
    std::vector<Uop> uops = choose_loops(gemm, MemoryType::inp);
    choose_operand(gemm, MemoryType::wgt, gemm.wgt, uops, &Uop::wgt);
    bind(gemm, uops);
    if (gemm.reset) gemm.src.inner = field_limit(MemoryType::inp) - 1;
    add_loop(gemm);
  }

  void add_alu() {
    const auto immediate = static_cast<int16_t>(random_.one_in(2) ? random_.between(-40, 40)
                                                                  : random_.between(-32768, 32767));
    Alu alu{{}, any_alu_op(), random_.one_in(2), immediate};
    bind(alu, choose_loops(alu, MemoryType::acc));
    if (alu.use_imm) alu.src.inner = field_limit(MemoryType::acc) - 1;
    add_loop(alu);
  }

  /// Perhaps adds it again at once, for another result.
  void add_reduce() {
    auto [reduce, uops] = random_reduce(random_, config_, windows_);
    reduce.uop_begin = load_uops(uops);
    add(reduce);
    while (random_.one_in(3)) {
      redraw_result(reduce, random_, windows_);
      add(reduce);
    }
  }

  void add_scales(int64_t count) {
    const auto [first, size] = window(MemoryType::scale);
    const int64_t element =
        append_to_memory(MemoryType::scale, random_scales(random_, config_, count));
    add(load_row(MemoryType::scale, first + random_.between(0, size - count), element, count));
  }

  void add_empty_reduce() {
    Reduce never{.kind = random_.pick({Reduce::Kind::matrix, Reduce::Kind::window}),
                 .result = Reduce::Result::table,
                 .uop_begin = 65535,
                 .uop_count = 8000,
                 .blocks = 1000,
                 .rows = 9000,
                 .columns = 9000,
                 .dst = 65535,
                 .scale = 63,
                 .lead = 5};
    *random_.pick({&never.uop_count, &never.blocks, &never.rows, &never.columns}) = 0;
    add(never);
  }

  /// Each would be out of range if it were not empty.
  void add_empty_work() {
    if (features().extended && random_.one_in(3)) return add_empty_reduce();
    const Transfer nothing{
        random_.pick({MemoryType::uop, MemoryType::wgt, MemoryType::inp, MemoryType::acc}),
        65535,
        1 << 30,
        3,
        0,
        7,
        2,
        2,
        2,
        2};
    LoopNest never{.uop_end = 1, .iter_out = 9000, .iter_in = 9000, .dst = {1, 1}};
    *random_.pick({&never.uop_end, &never.iter_out, &never.iter_in}) = 0;
    if (never.uop_end == 0) never.uop_begin = random_.between(0, 1);
    add(random_.pick<Operation>({Load{nothing}, Store{nothing}, Gemm{never}, Alu{never}}));
  }

  /// A long instruction, and more behind it than a queue holds.
  void flood_a_queue() {
    const auto entry = static_cast<int32_t>(window(MemoryType::acc).first);
    Alu slow{{.iter_out = 1, .iter_in = 4000}, AluOp::add, true, 1};
    bind(slow, {{.dst = entry}});
    add(slow);
    const Store waiting{{MemoryType::out, entry, 0, 1, 1, 1}};
    const Module module = random_.pick({Module::load, Module::compute, Module::store});
    if (module != Module::compute) add(waiting);
    if (module == Module::load) {
      add(Load{{MemoryType::inp, window(MemoryType::inp).first, 0, 1, 1, 1}});
    }
    const bool of_any_length = module == Module::compute && features().extended;
    for (int i = 0; i < instruction_queue_depth + 40; ++i) {
      add(of_any_length && random_.one_in(2) ? Reduce{} : no_op(module).operation);
    }
  }

  /// Sets flags that a module lacks, and bits that no field uses.
  Program with_garbage(Program program) {
    for (int64_t slot = 0; const Instruction& instruction : decode_stream(program)) {
      InstructionWord& word = program.instructions[slot];
      slot += slots_of(instruction.operation);
      const Module module = module_of(instruction.operation);
      const auto garbage = [&](uint64_t mask) {
        return random_.one_in(3) ? random_.between(0, INT64_MAX - 1) * uint64_t{2} & mask : 0;
      };
      if (module == Module::load) word[0] |= garbage(0x28 | uint64_t{0x3f} << 58);
      if (module == Module::store) word[0] |= garbage(0x50 | uint64_t{0x3f} << 58);
      if (std::holds_alternative<Alu>(instruction.operation)) word[0] |= garbage(0x80);
      if (std::holds_alternative<Finish>(instruction.operation)) {
        word = {word[0] | garbage(~uint64_t{0x7f}), garbage(~uint64_t{0})};
      }
    }
    return program;
  }

  const Config& config_;
  Random random_;
  /// GEMM and ALU reach the near ones. A buffer that is deeper than their fields has a far one too.
  PerBuffer<Window> near_{};
  PerBuffer<Window> far_{};
  /// Those of the current move.
  PerBuffer<Window> windows_{};
  /// Short loops whose uops are still in the buffer, and where.
  std::vector<std::pair<Operation, Access>> repeatable_;
  /// Loads and stores share the start of memory; uops and final results follow.
  int64_t data_bytes_ = 0;
  Bytes memory_;
  std::vector<Uop> uops_;
  compiler::TokenPass tokens_;
};

}  // namespace

Program random_program(const Config& config, uint64_t seed, int length) {
  return Generator(config, seed).generate(length);
}

}  // namespace vtakit::test
