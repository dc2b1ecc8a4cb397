#include <fmt/format.h>
#include <fmt/ostream.h>

#include "print/print.hpp"
#include "vtakit/isa/assembly.hpp"

namespace vtakit::compiler {
namespace {

/// Both ends are included.
std::string span_of(int64_t first, int64_t count) {
  return count == 1 ? fmt::to_string(first) : fmt::format("{}-{}", first, first + count - 1);
}

std::string heading_of(const Tile& tile) {
  return fmt::format("task: image {}, rows {}, columns {}, channel blocks {}", tile.image,
                     span_of(tile.rows.first, tile.rows.count),
                     span_of(tile.columns.first, tile.columns.count),
                     span_of(tile.blocks.first, tile.blocks.count));
}

/// As in `8x8x2 elements`, without the axes in front that are 1.
std::string size_text(const MemoryBox& box) {
  Shape shape{box.outer.count, box.middle.count, box.run_length};
  while (shape.size() > 1 && shape.front() == 1) shape.erase(shape.begin());
  return to_string(shape) + (box.elements() == 1 ? " element" : " elements");
}

std::string steps_text(const LoopNest& loops, int64_t uops) {
  return fmt::format("{}x{} iterations of {} uop{}", loops.iter_out, loops.iter_in, uops,
                     uops == 1 ? "" : "s");
}

std::string steps_text(const Reduce& reduce) {
  return fmt::format("{}x{}x{} sums of {} uop{}", reduce.rows, reduce.columns, reduce.blocks,
                     reduce.uop_count, reduce.uop_count == 1 ? "" : "s");
}

class StepText {
 public:
  explicit StepText(const TiledLaunch& launch) : launch_(launch) {}

  std::string operator()(const LoadStep& load) const {
    return fmt::format("{} = load {}", name(load.to), name(load.from));
  }
  std::string operator()(const StoreStep& store) const {
    return fmt::format("store {} to {}", name(store.from), name(store.to));
  }
  std::string operator()(const ComputeStep& step) const {
    const std::vector<Uop>& uops = launch_[step.uops];
    const Uop& first = uops.front();
    const std::string dst = name(step.dst, first.dst);
    const auto line = [&](const std::string& effect, const LoopNest& loops) {
      return fmt::format("{:<38} {}", effect, steps_text(loops, std::ssize(uops)));
    };
    const auto of_gemm = [&](const Gemm& gemm) {
      return line(gemm.reset ? dst + " = 0"
                             : fmt::format("{} += {} * {}", dst, name(*step.src, first.src),
                                           name(*step.wgt, first.wgt)),
                  gemm);
    };
    const auto of_alu = [&](const Alu& alu) {
      return line(fmt::format("{0} = {0} {1} {2}", dst, name_of(alu.op),
                              step.src ? name(*step.src, first.src) : fmt::to_string(alu.imm)),
                  alu);
    };
    return std::visit(Overloaded{of_gemm, of_alu}, step.loops);
  }
  std::string operator()(const ReductionStep& step) const {
    const Reduce& reduce = step.loops;
    const std::string inputs = step.src ? name(*step.src, reduce.src) : "0";
    const std::string weights = step.wgt ? " * " + name(*step.wgt, reduce.wgt) : "";
    const auto [sign, term] = [&]() -> std::pair<const char*, std::string> {
      switch (reduce.kind) {
        case Reduce::Kind::matrix: return {"+=", inputs + weights};
        case Reduce::Kind::window: return {"+=", "window of " + inputs + weights};
        case Reduce::Kind::maximum: return {"max=", "largest in window of " + inputs};
        case Reduce::Kind::product: return {"*=", "window of " + inputs + weights};
      }
      throw InternalError("a REDUCE has no kind");
    }();
    const std::string effect =
        fmt::format("{} {} {}{}{}", name(step.dst, reduce.dst), reduce.clear ? "=" : sign, term,
                    reduce.wide ? " << 16" : "",
                    step.scale ? ", rescaled by " + name(*step.scale, reduce.scale) : "");
    const std::string table = step.table ? ", through " + name(*step.table) : "";
    return fmt::format("{:<38} {}", effect + table, steps_text(reduce));
  }

 private:
  static std::string name(Local local, int64_t entry = 0) {
    return std::string(name_of(local.role)) +
           (is_read_only(local.role) ? fmt::to_string(local.number) : "") +
           (entry != 0 ? fmt::format("[{}]", entry) : "");
  }
  std::string name(const ArrayPart& part) const {
    return fmt::format("{}[{}], {}", launch_[part.array].name, part.box.first_element,
                       size_text(part.box));
  }

  const TiledLaunch& launch_;
};

std::string slots_text(const PerRole<Slots>& slots) {
  std::vector<std::string> parts;
  for (const Role role : all_roles) {
    if (slots[role].count == 0) continue;
    parts.push_back(fmt::format("{} {}x{} of {}", name_of(role), slots[role].count,
                                slots[role].entries_each, name_of(buffer_of(role))));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string command_text(const Command& command, const Config& config) {
  const auto in_memory = [&](MemoryType type, const MemoryBox& box) {
    return fmt::format("{:#x}, {}", box.first_element * config.element_bytes(type), size_text(box));
  };
  const auto loop = [](const std::string& what, const LoopNest& loops) {
    const int64_t uops = loops.uop_end - loops.uop_begin;
    return fmt::format("{} with UOP {}, {}", what, span_of(loops.uop_begin, uops),
                       steps_text(loops, uops));
  };
  return std::visit(
      Overloaded{
          [&](const BoxLoad& load) {
            return fmt::format("load {} {} from {}", name_of(load.type),
                               span_of(load.entry, load.box.elements()),
                               in_memory(load.type, load.box));
          },
          [&](const BoxStore& store) {
            return fmt::format("store OUT {} to {}", span_of(store.entry, store.box.elements()),
                               in_memory(MemoryType::out, store.box));
          },
          [&](const Gemm& gemm) { return loop(gemm.reset ? "clear" : "GEMM", gemm); },
          [&](const Alu& alu) { return loop(std::string(name_of(alu.op)), alu); },
          [&](const Reduce& reduce) {
            return fmt::format("REDUCE into ACC {} with UOP {}, {}", reduce.dst,
                               span_of(reduce.uop_begin, reduce.uop_count), steps_text(reduce));
          }},
      command);
}

}  // namespace

void print(std::ostream& out, const TiledLaunch& launch) {
  for (const TiledLayer& layer : launch.layers) {
    fmt::print(out, "layer {}, {}\n", layer.node, describe(layer.op, layer.name));
    if (layer.plan) {
      fmt::print(out, "  tiling: {}; about {} cycles\n", to_string(layer.plan->tiling),
                 layer.plan->estimated_cycles);
    }
    for (const TaskGroup& group : layer.groups) {
      fmt::print(out, "  slots x entries: {}\n", slots_text(group.slots));
      for (const TileTask& task : group.tasks) {
        fmt::print(out, "  {}\n", heading_of(task.tile));
        for (std::size_t index = 0; const Step& step : task.steps) {
          if (index++ == task.epilogue) out << "    output stage:\n";
          fmt::print(out, "    {}{}\n", task.epilogue && index > *task.epilogue ? "  " : "",
                     std::visit(StepText(launch), step));
        }
      }
    }
  }
}

void print(std::ostream& out, const AllocatedLaunch& launch) {
  std::vector<const AllocatedArray*> arrays;
  for (const AllocatedArray& array : launch.arrays) {
    if (array.bytes > 0) arrays.push_back(&array);
  }
  std::ranges::stable_sort(arrays, {}, &AllocatedArray::address);
  fmt::print(out, "memory: {} bytes\n", launch.memory.size());
  for (const AllocatedArray* array : arrays) {
    const std::size_t first = launch.layers[array->first_layer].node;
    const std::size_t last = launch.layers[array->last_layer].node;
    fmt::print(out, "  {:#010x} {:>9} bytes  layers {:<8} {}\n", array->address, array->bytes,
               span_of(static_cast<int64_t>(first), static_cast<int64_t>(last - first) + 1),
               array->name);
  }
  for (const AllocatedLayer& layer : launch.layers) {
    fmt::print(out, "layer {}, {}\n", layer.node, describe(layer.op, layer.name));
    for (const AllocatedTask& task : layer.tasks) {
      fmt::print(out, "  {}\n", heading_of(task.tile));
      for (const Command& command : task.commands) {
        fmt::print(out, "    {}\n", command_text(command, launch.config));
      }
    }
  }
}

void print(std::ostream& out, const Program& program) {
  write_listing(program, out, /*with_data=*/false);
}

}  // namespace vtakit::compiler
