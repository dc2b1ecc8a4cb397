// A byte has 256 values. So whatever is computed from it element by element, by any number of
// operators and in any types, is a table of 256 entries.
//
// The tensor of bytes is the function's argument. An elementwise node on functions of one argument,
// and perhaps on single constants, is another function of it. The pass gets each table by running
// the node itself on its inputs' tables, so no result can change. A function that gives bytes is
// replaced by a Lookup on its argument, and the nodes between die unless something else reads them.
//
//   a = Dequantize(x)         a function of x
//   b = Map(sigmoid, a)       a function of x
//   c = Arithmetic(*, a, b)   a function of x
//   y = Quantize(c)           one that gives bytes: y = Lookup(x)
//
// On VTA a table is the host's work and an ADD is not, so ADDs join only a table that is needed
// anyway.

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "inference.hpp"
#include "passes/passes.hpp"

namespace vtakit {
namespace {

struct ByteFunction {
  ValueId argument = 0;
  /// Indexed by the argument's byte.
  AnyTensor table;
  /// Of its last node that is more than a conversion, if there is one.
  std::optional<NodeDetails> label;
  bool only_adds = true;
};

AnyTensor all_bytes(ElementType type) {
  AnyTensor bytes = zeros(type, {256});
  for (int byte = 0; std::byte & each : storage_of(bytes)) each = static_cast<std::byte>(byte++);
  return bytes;
}

class Tabulator {
 public:
  Tabulator(Graph graph, Evaluator evaluate, bool takes_adds)
      : graph_(std::move(graph)),
        evaluate_(evaluate),
        takes_adds_(takes_adds),
        is_needed_(graph_.values().size()) {
    for (const ValueId id : graph_.outputs()) is_needed_[id] = true;
    std::vector<ValueId> arguments(graph_.values().size());
    std::iota(arguments.begin(), arguments.end(), 0);
    for (const Node& node : graph_.nodes()) {
      std::set<ValueId> own;
      for (const ValueId id : node.inputs) {
        if (!graph_[id].constant || element_count(graph_[id].shape) > 1) own.insert(arguments[id]);
      }
      if (own.size() == 1 && can_tabulate(node)) {
        arguments[node.output] = *own.begin();
      } else {
        for (const ValueId id : node.inputs) is_needed_[id] = true;
      }
    }
  }

  Graph run() && {
    graph_.rebuild([&](Node node) {
      if (std::optional<ByteFunction> function = function_of(node)) {
        const bool gives_bytes = size_of(graph_[node.output].type) == 1;
        if (gives_bytes && !function->only_adds) replace(node, *function);
        // Bytes that must be computed anyway are the argument of what follows them.
        if (!gives_bytes || !is_needed_[node.output]) {
          functions_.emplace(node.output, *std::move(function));
        }
      }
      graph_.put_back(std::move(node));
    });
    return remove_dead_nodes(std::move(graph_));
  }

 private:
  bool can_tabulate(const Node& node) const {
    return (takes_adds_ || !std::holds_alternative<Add>(node.operation)) &&
           infer_result(node.operation, graph_, node.inputs).is_elementwise;
  }

  bool is_conversion(const Node& node) const {
    return graph_[node.inputs.front()].type != graph_[node.output].type;
  }

  /// `id` is no constant.
  std::optional<ByteFunction> function_of(ValueId id) const {
    if (const auto known = functions_.find(id); known != functions_.end()) return known->second;
    if (size_of(graph_[id].type) != 1) return std::nullopt;
    return ByteFunction{id, all_bytes(graph_[id].type)};
  }

  std::optional<ByteFunction> function_of(const Node& node) const {
    if (!can_tabulate(node)) return std::nullopt;
    std::optional<ByteFunction> result;
    std::vector<AnyTensor> tables;
    bool only_adds = std::holds_alternative<Add>(node.operation);
    for (const ValueId id : node.inputs) {
      const Value& input = graph_[id];
      const int64_t count = element_count(input.shape);
      if (input.constant) {
        if (count > 1) return std::nullopt;
        tables.push_back(*input.constant);
        shape_of(tables.back()) = {};
        continue;
      }
      std::optional<ByteFunction> function = function_of(id);
      // One that is broadcast meets other elements of the argument than its own.
      if (!function || count != element_count(graph_[node.output].shape) ||
          (result && result->argument != function->argument)) {
        return std::nullopt;
      }
      only_adds = only_adds && function->only_adds;
      tables.push_back(function->table);
      result = std::move(function);
    }
    if (!result) return std::nullopt;
    std::vector<const AnyTensor*> operands(tables.size());
    std::ranges::transform(tables, operands.begin(), [](const AnyTensor& each) { return &each; });
    result->table = evaluate_(node.operation, operands);
    result->only_adds = only_adds;
    if (!is_conversion(node)) result->label = NodeDetails{node.name, node.op};
    return result;
  }

  void replace(Node& node, const ByteFunction& function) const {
    if (function.label) {
      node.name = function.label->name;
      node.op = function.label->op;
    }
    node.inputs = {function.argument};
    if (function.table == all_bytes(graph_[function.argument].type)) {
      node.operation = Reshape{graph_[node.output].shape};
      return;
    }
    Lookup lookup{.result = type_of(function.table)};
    std::ranges::transform(storage_of(function.table), lookup.table.begin(),
                           [](std::byte entry) { return std::to_integer<uint8_t>(entry); });
    node.operation = lookup;
  }

  Graph graph_;
  Evaluator evaluate_;
  bool takes_adds_;
  /// For each value, whether it is an output or has a reader that no table can replace.
  std::vector<bool> is_needed_;
  std::map<ValueId, ByteFunction> functions_;
};

}  // namespace

Graph tabulate_functions(Graph graph, Evaluator evaluate) {
  return Tabulator(std::move(graph), evaluate, /*takes_adds=*/false).run();
}

Graph extend_tables(Graph graph, Evaluator evaluate) {
  return remove_copies(Tabulator(std::move(graph), evaluate, /*takes_adds=*/true).run());
}

}  // namespace vtakit
