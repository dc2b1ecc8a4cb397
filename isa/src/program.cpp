#include "vtakit/isa/program.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace vtakit {

std::vector<Instruction> decode_stream(const Program& program) {
  std::vector<Instruction> stream;
  stream.reserve(program.instructions.size());
  for (std::span<const InstructionWord> rest = program.instructions; !rest.empty();
       rest = rest.subspan(slots_of(stream.back().operation))) {
    stream.push_back(decode_first(rest, program.config));
  }
  return stream;
}

int64_t instruction_count(const Program& program) {
  int64_t count = 0;
  for (std::size_t slot = 0; slot < program.instructions.size(); ++count) {
    slot += slots_from(program.instructions[slot], program.config);
  }
  return count;
}

const Layer* layer_of(const Program& program, int64_t index) {
  const auto layer = std::ranges::upper_bound(program.layers, index, {}, &Layer::end);
  return layer != program.layers.end() && layer->begin <= index ? &*layer : nullptr;
}

std::string origin_of(const Program& program, int64_t index) {
  std::vector<std::string> parts;
  if (const Layer* layer = layer_of(program, index)) {
    // Converters join the names of all that they fused with semicolons.
    constexpr std::size_t longest = 100;
    const std::string_view name = std::string_view(layer->name).substr(0, longest);
    const std::string_view first = name.substr(0, name.find(';'));
    parts.push_back(
        fmt::format("layer \"{}{}\"", printable(first), first == layer->name ? "" : "..."));
  }
  if (const auto& [file, lines] = program.source; index < std::ssize(lines)) {
    parts.push_back(fmt::format("{}:{}", printable(file), lines[index]));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string describe_address(const Program& program, int64_t address, int64_t index) {
  const Region* owner = nullptr;
  for (const Region& region : program.regions) {
    if (!region.holds(address) || region.since > index) continue;
    if (owner == nullptr || region.since > owner->since) owner = &region;
  }
  if (owner == nullptr) return fmt::format("{:#x}", address);
  return fmt::format("{:#x} ({}+{:#x})", address, printable(owner->name), address - owner->address);
}

std::optional<int64_t> taken_over_at(const Program& program, const Region& region,
                                     int64_t address) {
  std::optional<int64_t> first;
  for (const Region& other : program.regions) {
    if (!other.holds(address) || other.since <= region.since) continue;
    first = std::min(first.value_or(other.since), other.since);
  }
  return first;
}

}  // namespace vtakit
