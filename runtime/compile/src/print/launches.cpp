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

std::string span_of(Slice slice) { return span_of(slice.first, slice.count); }

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string heading_of(const Tile& tile) {
  return fmt::format("task: image {}, rows {}, columns {}, channel blocks {}", tile.image,
                     span_of(tile.rows), span_of(tile.columns), span_of(tile.blocks));
}

std::string size_text(const MemoryBox& box) {
  const int64_t runs = box.elements() / box.joined().run_length;
  return counted(box.elements(), "element") + (runs > 1 ? " in " + counted(runs, "run") : "");
}

/// As in `sums += inputs0 * weights0    49 steps   tap (0, 0), pixels (1-7, 1-7)`.
std::string step_line(std::string_view effect, int64_t steps, const Remark& remark) {
  std::vector<std::string> parts;
  if (*remark.text != 0) parts.emplace_back(remark.text);
  const auto add = [&](const char* noun, Slice rows, Slice columns) {
    if (rows.empty()) return;
    parts.push_back(fmt::format("{}{} ({}, {})", noun, rows.count * columns.count > 1 ? "s" : "",
                                span_of(rows), span_of(columns)));
  };
  add("tap", remark.tap_rows, remark.tap_columns);
  add("pixel", remark.rows, remark.columns);
  return fmt::format("{:<38} {}{}{}", effect, counted(steps, "step"), parts.empty() ? "" : ": ",
                     fmt::join(parts, ", "));
}

std::string local_name(Local local) {
  return std::string(name_of(local.role)) +
         (is_read_only(local.role) ? fmt::to_string(local.number) : "");
}

std::string tiling_text(const PlannedTiling& plan) {
  const Tiling& t = plan.tiling;
  return fmt::format(
      "  tiles of {}x{} pixels and {} of filters, in chunks of {}x{} taps and {} of channels\n"
      "  --tiling {}; alone, about {} cycles\n",
      t.pixels.height, t.pixels.width, counted(t.output_blocks, "block"), t.taps.height,
      t.taps.width, counted(t.input_blocks, "block"), to_string(t), plan.estimated_cycles);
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
      return step_line(effect, loops.iter_out * loops.iter_in * std::ssize(uops), step.remark);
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
  std::string operator()(const ExtendedStep& step) const {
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
    return step_line(effect + table, reduce.steps(), step.remark);
  }

 private:
  static std::string name(Local local, int64_t entry = 0) {
    return local_name(local) + (entry != 0 ? fmt::format("[{}]", entry) : "");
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
    parts.push_back(fmt::format("{} for {} ({} entries of {})", slots[role].count, name_of(role),
                                slots[role].entries_each, name_of(buffer_of(role))));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string homes_text(const AllocatedTask& task) {
  std::vector<std::string> parts;
  parts.reserve(task.homes.size());
  for (const auto& [local, entry] : task.homes) {
    parts.push_back(
        fmt::format("{} at {} {}", local_name(local), name_of(buffer_of(local.role)), entry));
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
                       counted(loops.steps(), "step"));
  };
  return std::visit(
      Overloaded{[&](const BoxLoad& load) {
                   return fmt::format("load {} {} from {}", name_of(load.type),
                                      span_of(load.entry, load.box.elements()),
                                      in_memory(load.type, load.box));
                 },
                 [&](const BoxStore& store) {
                   return fmt::format("store OUT {} to {}",
                                      span_of(store.entry, store.box.elements()),
                                      in_memory(MemoryType::out, store.box));
                 },
                 [&](const Gemm& gemm) { return loop(gemm.reset ? "GEMM reset" : "GEMM", gemm); },
                 [&](const Alu& alu) { return loop(std::string(name_of(alu.op)), alu); },
                 [&](const Reduce& reduce) {
                   return fmt::format("REDUCE into ACC {} with UOP {}, {}", reduce.dst,
                                      span_of(reduce.uop_begin, reduce.uop_count),
                                      counted(reduce.steps(), "step"));
                 }},
      command);
}

}  // namespace

void print(std::ostream& out, const TiledLaunch& launch) {
  for (const TiledLayer& layer : launch.layers) {
    fmt::print(out, "layer {}, {}\n", layer.node, describe(layer.op, layer.name));
    if (layer.plan) out << tiling_text(*layer.plan);
    for (const TaskGroup& group : layer.groups) {
      fmt::print(out, "  slots: {}\n", slots_text(group.slots));
      for (const TileTask& task : group.tasks) {
        fmt::print(out, "  {}\n", heading_of(task.tile));
        for (std::size_t index = 0; const Step& step : task.steps) {
          if (index++ == task.epilogue) out << "    the output stage, as passes of the ALU:\n";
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
      fmt::print(out, "    {}\n", homes_text(task));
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
