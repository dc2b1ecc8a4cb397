#include "common_layers.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace vtakit::pairing {
namespace {

std::string_view without_suffix(std::string_view name, std::string_view suffix) {
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

/// A tensor's name without what quantising may add to it. ONNX Runtime adds words. TFLite's
/// converter joins names with semicolons, and makes them unique at the end.
std::string_view stem_of(std::string_view name) {
  name = without_suffix(without_suffix(name, "_quantized"), "_QuantizeLinear_Input");
  return name.substr(0, name.find(';'));
}

/// Finds the reference's tensors by the other model's names.
class Directory {
 public:
  explicit Directory(const Graph& graph) {
    for (const FileTensor& tensor : graph.file_tensors()) {
      if (!has_meaning(graph[tensor.value])) continue;
      by_name_[tensor.name] = &tensor;
      const auto [entry, is_new] = by_stem_.emplace(stem_of(tensor.name), &tensor);
      if (!is_new) entry->second = nullptr;
    }
  }

  /// Null if there is none, or more than one.
  const FileTensor* find(std::string_view name) const {
    if (const auto exact = by_name_.find(name); exact != by_name_.end()) return exact->second;
    const auto similar = by_stem_.find(stem_of(name));
    return similar != by_stem_.end() ? similar->second : nullptr;
  }

 private:
  std::map<std::string_view, const FileTensor*> by_name_;
  std::map<std::string_view, const FileTensor*> by_stem_;
};

/// For each value, the Clip that alone reads it, or one without bounds.
std::vector<Clip> clips_behind(const Graph& graph) {
  std::vector<Clip> clips(graph.values().size());
  std::vector<int64_t> readers(graph.values().size());
  for (const ValueId output : graph.outputs()) ++readers[output];
  for (const Node& node : graph.nodes()) {
    const auto* clip = std::get_if<Clip>(&node.operation);
    for (const ValueId input : node.inputs) {
      clips[input] = ++readers[input] == 1 && clip != nullptr ? *clip : Clip{};
    }
  }
  return clips;
}

}  // namespace

std::vector<CommonLayer> common_layers(const Graph& reference, const Graph& other) {
  const Directory directory(reference);
  const std::vector<Clip> clips = clips_behind(reference);
  std::vector<CommonLayer> layers;
  std::set<const FileTensor*> taken;
  for (const FileTensor& tensor : other.file_tensors()) {
    const FileTensor* found =
        has_meaning(other[tensor.value]) ? directory.find(tensor.name) : nullptr;
    if (found == nullptr || found->shape != tensor.shape || !taken.insert(found).second) continue;
    // A quantiser drops a Relu, and gives the name of its result to the layer before.
    const FileTensor& maker = found->op == "Relu" || found->op == "Clip" ? tensor : *found;
    layers.push_back({*found, tensor, maker.node, maker.op, clips[found->value]});
  }
  std::ranges::stable_sort(layers, {}, [](const CommonLayer& layer) { return layer.other.value; });
  return layers;
}

}  // namespace vtakit::pairing
