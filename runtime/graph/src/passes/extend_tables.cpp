// An ADD of one number is a function of a byte too. By itself it is better left on the device, but
// behind a table it is free. So Keras's Rescaling, a MUL and an ADD, is one table.

#include "arithmetic/exact_sum.hpp"
#include "passes/chains.hpp"
#include "passes/passes.hpp"

namespace vtakit {
namespace {

void take_scalar_adds(Operator& operation, Chain& chain) {
  auto* lookup = std::get_if<Lookup>(&operation);
  while (lookup != nullptr && chain.next() != nullptr) {
    const Node& node = *chain.next();
    const auto* add = std::get_if<Add>(&node.operation);
    if (add == nullptr) return;
    const bool is_first = node.inputs.front() == chain.result();
    const Value& other = chain.graph()[node.inputs[is_first ? 1 : 0]];
    if (!other.constant || element_count(other.shape) != 1) return;

    const int8_t number = std::get<Tensor<int8_t>>(*other.constant).values.front();
    const ExactSum exact(*add);
    for (uint8_t& entry : lookup->table) {
      const auto stored = static_cast<int8_t>(entry);
      const int64_t a = exact.widened(add->a, is_first ? stored : number);
      const int64_t b = exact.widened(add->b, is_first ? number : stored);
      const int64_t sum =
          add->sum.zero_point + exact.to_output.apply(add->subtracts ? a - b : a + b);
      entry = static_cast<uint8_t>(std::clamp<int64_t>(sum, add->clamp.min, add->clamp.max));
    }
    chain.take_next();
  }
}

}  // namespace

Graph extend_tables(Graph graph) { return Chain::fuse_each(std::move(graph), take_scalar_adds); }

}  // namespace vtakit
