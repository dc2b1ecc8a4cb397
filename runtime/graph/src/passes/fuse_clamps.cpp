#include <algorithm>

#include "passes/chains.hpp"
#include "passes/passes.hpp"

namespace vtakit {
namespace {

/// For an operator whose input is int8.
std::optional<Clamp> as_clamp(const Operator& operation) {
  const auto* lookup = std::get_if<Lookup>(&operation);
  if (lookup == nullptr || lookup->result != ElementType::int8) return std::nullopt;
  const auto at = [&](int32_t value) -> int32_t {
    return static_cast<int8_t>(lookup->table[static_cast<uint8_t>(value)]);
  };
  const Clamp bounds{at(-128), at(127)};
  if (bounds.min > bounds.max) return std::nullopt;
  for (int32_t value = -128; value <= 127; ++value) {
    if (at(value) != std::clamp(value, bounds.min, bounds.max)) return std::nullopt;
  }
  return bounds;
}

/// That of the layers which end in one, and otherwise null.
Clamp* clamp_of(Operator& operation) {
  if (auto* layer = std::get_if<QuantizedConvolution>(&operation)) {
    auto* rescale = std::get_if<Rescale>(&layer->stage);
    return rescale != nullptr ? &rescale->clamp : nullptr;
  }
  if (auto* pool = std::get_if<Pool>(&operation)) return &pool->clamp;
  if (auto* add = std::get_if<Add>(&operation)) return &add->clamp;
  if (auto* multiply = std::get_if<Multiply>(&operation)) return &multiply->clamp;
  if (auto* mat_mul = std::get_if<MatMul>(&operation)) return &mat_mul->clamp;
  return nullptr;
}

void take_clamps(Operator& operation, Chain& chain) {
  Clamp* clamp = clamp_of(operation);
  while (clamp != nullptr && chain.next() != nullptr) {
    const std::optional<Clamp> bounds = as_clamp(chain.next()->operation);
    if (!bounds) return;
    *clamp = {std::clamp(clamp->min, bounds->min, bounds->max),
              std::clamp(clamp->max, bounds->min, bounds->max)};
    chain.take_next();
  }
}

}  // namespace

Graph fuse_clamps(Graph graph) { return Chain::fuse_each(std::move(graph), take_clamps); }

}  // namespace vtakit
