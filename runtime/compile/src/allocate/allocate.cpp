#include "allocate/allocate.hpp"

#include <algorithm>
#include <utility>

#include "allocate/arena.hpp"
#include "allocate/slot_allocator.hpp"
#include "allocate/uop_allocator.hpp"

namespace vtakit::compiler {
namespace {

/// Other VTA simulators take address 0 for a null pointer.
constexpr int64_t unused_first_page = 4096;

/// For each array, with layers as times: the host writes before the first, and reads after the
/// last. Only tensors have a size, in whole beats of the bus and with room to be aligned.
std::vector<LiveRange> live_ranges(const TiledLaunch& launch, const Config& config) {
  const int64_t end = std::ssize(launch.layers);
  std::vector<LiveRange> ranges(launch.arrays.size(), {.first = end, .last = -1});
  const auto use = [&](ArrayId id, int64_t time) {
    LiveRange& range = ranges[static_cast<std::size_t>(id)];
    range.first = std::min(range.first, time);
    range.last = std::max(range.last, time);
    if (!launch[id].constants.empty()) return;
    range.size = round_up(launch[id].elements + launch[id].alignment - 1,
                          ceil_div(config.bus_bytes(), config.lanes()));
  };
  for (const ArrayId input : launch.inputs) use(input, -1);
  for (int64_t time = 0; time < end; ++time) {
    for (const TaskGroup& group : launch.layers[time].groups) {
      for (const TileTask& task : group.tasks) {
        for (const ArrayPart& part : task.reads()) use(part.array, time);
        for (const ArrayPart& part : task.writes()) use(part.array, time);
      }
    }
  }
  for (const ArrayId output : launch.outputs) use(output, end);
  return ranges;
}

/// A loop that runs once has no use for its factors, which might not fit their fields.
void clear_unused(Factors& factors, const LoopNest& loops) {
  if (loops.iter_out == 1) factors.outer = 0;
  if (loops.iter_in == 1) factors.inner = 0;
}

class Allocator {
 public:
  Allocator(TiledLaunch& launch, const Config& config)
      : launch_(launch),
        config_(config),
        result_{.config = config, .memory = Bytes(unused_first_page)},
        slots_(config),
        uops_(config) {}

  AllocatedLaunch run() && {
    place_tensors();
    for (TiledLayer& layer : launch_.layers) {
      result_.layers.push_back({layer.node, layer.name, layer.op, layer.macs});
      for (const ArrayId constants : layer.constants) {
        result_.arrays[static_cast<std::size_t>(constants)] =
            place_constants(launch_[constants].name, launch_[constants].type,
                            std::exchange(launch_[constants].constants, {}));
      }
      for (const TaskGroup& group : std::exchange(layer.groups, {})) {
        slots_.divide(group.slots);
        for (const TileTask& task : group.tasks) place(task);
      }
      // A REDUCE's uops hold offsets, so they are few, and later layers share them.
      if (!config_.core().features.extended) close_uop_batch();
    }
    close_uop_batch();
    return std::move(result_);
  }

 private:
  std::vector<AllocatedTask>& tasks() { return result_.layers.back().tasks; }

  /// Pads the memory up to where so many bytes can follow, and returns that address.
  int64_t align(MemoryType type, int64_t bytes) {
    const int64_t address = round_up(std::ssize(result_.memory),
                                     std::max(config_.element_bytes(type), config_.bus_bytes()));
    check_limit(address + bytes, max_memory_bytes, "bytes of device memory");
    result_.memory.resize(address);
    return address;
  }

  void place_tensors() {
    const std::vector<LiveRange> ranges = live_ranges(launch_, config_);
    const Arena arena(ranges);
    const int64_t element = config_.element_bytes(MemoryType::inp);
    // With room for the uops and for alignment, so that the memory need not move as it grows.
    int64_t constant_bytes = 0;
    for (const Array& array : launch_.arrays) constant_bytes += std::ssize(array.constants);
    result_.memory.reserve(std::min(arena.size * element + 2 * constant_bytes, max_memory_bytes));

    const int64_t base = align(MemoryType::inp, arena.size * element);
    result_.memory.resize(base + arena.size * element);
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      const Array& array = launch_.arrays[i];
      const int64_t start = base + arena.offsets[i] * element;
      const int64_t address = round_up(start, array.alignment * element);
      const int64_t bytes = std::max<int64_t>(start + ranges[i].size * element - address, 0);
      result_.arrays.push_back({array.name, address, bytes, std::max<int64_t>(ranges[i].first, 0),
                                std::min(ranges[i].last, std::ssize(launch_.layers) - 1)});
    }
  }

  AllocatedArray place_constants(std::string name, MemoryType type,
                                 std::span<const uint8_t> bytes) {
    const int64_t address = align(type, std::ssize(bytes));
    result_.memory.insert(result_.memory.end(), bytes.begin(), bytes.end());
    return {std::move(name), address, std::ssize(bytes), 0, std::ssize(launch_.layers) - 1};
  }

  MemoryBox in_memory(const ArrayPart& part, MemoryType type) const {
    MemoryBox box = part.box;
    box.first_element += result_[part.array].address / config_.element_bytes(type);
    return box;
  }

  void place(const TileTask& task) {
    tasks().push_back({task.tile});
    tasks().back().commands.reserve(task.steps.size());
    slots_.begin_task();
    for (const Step& step : task.steps) std::visit([&](const auto& each) { place(each); }, step);
    tasks().back().homes = slots_.homes();
  }

  void place(const LoadStep& load) {
    ArrayPart part = load.from;
    part.box = part.box.coarsened(config_.element_bytes(load.type) /
                                  config_.element_bytes(launch_[part.array].type));
    if (!slots_.must_load(load.to, part)) return;
    tasks().back().commands.emplace_back(
        BoxLoad{load.type, slots_.entry_of(load.to), in_memory(part, load.type)});
  }

  void place(const StoreStep& store) {
    tasks().back().commands.emplace_back(
        BoxStore{slots_.entry_of(store.from), in_memory(store.to, MemoryType::out)});
  }

  void place(const ComputeStep& step) {
    const Uop base{slots_.entry_of(step.dst), step.src ? slots_.entry_of(*step.src) : 0,
                   step.wgt ? slots_.entry_of(*step.wgt) : 0};
    std::vector<Uop>& uops = addressed_uops_ = launch_[step.uops];
    for (Uop& uop : uops) uop = {base.dst + uop.dst, base.src + uop.src, base.wgt + uop.wgt};
    std::visit(Overloaded{[&](Gemm gemm) {
                            clear_unused(gemm.wgt, gemm);
                            loop_over(gemm, uops);
                          },
                          [&](Alu alu) {
                            // Some cores read src even so, and on the others this costs nothing.
                            if (alu.use_imm) {
                              alu.src = alu.dst;
                              for (Uop& uop : uops) uop.src = uop.dst;
                            }
                            loop_over(alu, uops);
                          }},
               step.loops);
  }

  void place(const ExtendedStep& step) {
    const auto entry_of = [&](const std::optional<Local>& local) {
      return local ? slots_.entry_of(*local) : 0;
    };
    Reduce reduce = step.loops;
    reduce.dst += slots_.entry_of(step.dst);
    reduce.src += entry_of(step.src);
    reduce.wgt += entry_of(step.wgt);
    reduce.scale += entry_of(step.scale);
    reduce.table = entry_of(step.table);
    if (reduce.rows == 1) reduce.dst_factors.outer = reduce.src_factors.outer = 0;
    if (reduce.columns == 1) reduce.dst_factors.inner = 0;
    // A window may need several turns of its uops for one column.
    if (reduce.columns == 1 && reduce.lead < reduce.uop_count) reduce.src_factors.inner = 0;
    reduce.uop_begin = place_uops(launch_[step.uops]);
    tasks().back().commands.emplace_back(reduce);
  }

  template <class Loops>
  void loop_over(Loops loops, std::span<const Uop> uops) {
    clear_unused(loops.dst, loops);
    clear_unused(loops.src, loops);
    while (!uops.empty()) {
      const int64_t count = uops_.longest_list(uops);
      loops.uop_begin = place_uops(uops.first(count));
      loops.uop_end = loops.uop_begin + count;
      tasks().back().commands.emplace_back(loops);
      uops = uops.subspan(count);
    }
  }

  int64_t place_uops(std::span<const Uop> list) {
    if (batch_load_) {
      if (const std::optional<int64_t> first = uops_.place(list)) return *first;
      close_uop_batch();
    }
    batch_load_ = {result_.layers.size() - 1, tasks().size() - 1, tasks().back().commands.size()};
    tasks().back().commands.emplace_back(BoxLoad{});
    return uops_.place(list).value();
  }

  void close_uop_batch() {
    if (!batch_load_) return;
    std::vector<uint32_t> words;
    words.reserve(uops_.batch().size());
    for (const Uop& uop : uops_.batch()) words.push_back(encode(uop, config_));
    const auto [layer, task, command] = *std::exchange(batch_load_, std::nullopt);
    const AllocatedArray& batch = result_.arrays.emplace_back(place_constants(
        short_name(result_.layers[layer].name) + ".uops", MemoryType::uop, bytes_of(words)));
    std::get<BoxLoad>(result_.layers[layer].tasks[task].commands[command]).box = {
        .first_element = batch.address / uop_bytes, .run_length = std::ssize(words)};
    uops_.start_afresh();
  }

  TiledLaunch& launch_;
  const Config& config_;
  AllocatedLaunch result_;
  SlotAllocator slots_;
  UopAllocator uops_;
  /// The current step's. It is kept for its memory.
  std::vector<Uop> addressed_uops_;
  /// The layer, task and command that will load the batch of uops which is being filled.
  std::optional<std::array<std::size_t, 3>> batch_load_;
};

}  // namespace

AllocatedLaunch allocate(TiledLaunch launch, const Config& config) {
  return Allocator(launch, config).run();
}

}  // namespace vtakit::compiler
