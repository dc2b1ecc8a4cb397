#include "files/model_inputs.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

namespace vtakit::apps {
namespace {

bool has_input(const Graph& graph, FirstAxis kind) {
  return std::ranges::any_of(graph.inputs(),
                             [&](ValueId id) { return graph[id].first_axis == kind; });
}

}  // namespace

std::vector<NamedArray> load_arrays(const std::vector<std::filesystem::path>& files) {
  std::vector<NamedArray> arrays;
  arrays.reserve(files.size());
  for (const auto& file : files) arrays.push_back({printable(file.string()), load_npy(file)});
  return arrays;
}

ImportOptions import_options_for(const std::vector<NamedArray>& arrays, ImportOptions options) {
  for (const NamedArray& each : arrays) options.input_shapes.push_back(each.array.shape);
  return options;
}

std::pair<Graph, Graph> load_versions(const std::filesystem::path& first,
                                      const std::filesystem::path& second,
                                      const ImportOptions& options) {
  std::pair graphs{load_model(first, options), Graph()};
  ImportOptions by_name = options;
  for (const ValueId id : graphs.first.inputs()) {
    by_name.input_names.push_back(graphs.first[id].name);
  }
  graphs.second = load_model(second, by_name);

  // Dynamic quantisation, for one, takes its ranges over all samples, and so ends a batch.
  const auto follow = [&](const Graph& leader, Graph& graph, const std::filesystem::path& file) {
    if (!has_input(leader, FirstAxis::sized) || !has_input(graph, FirstAxis::batch)) return;
    ImportOptions whole = options;
    whole.input_shapes.clear();
    for (const ValueId id : leader.inputs()) {
      whole.input_names.push_back(leader[id].name);
      whole.input_shapes.push_back(leader[id].shape);
      // As one sample of a stack, it is not cut.
      whole.input_shapes.back().insert(whole.input_shapes.back().begin(), 1);
    }
    graph = load_model(file, whole);
  };
  follow(graphs.first, graphs.second, second);
  follow(graphs.second, graphs.first, first);
  return graphs;
}

void check_count(const Graph& graph, const std::vector<ValueId>& ports, std::size_t given,
                 std::string_view source) {
  if (given == ports.size()) return;
  std::vector<std::string> wanted;
  wanted.reserve(ports.size());
  for (const ValueId id : ports) {
    wanted.push_back(fmt::format("{} ({})", port_name(graph[id]), to_string(graph[id].shape)));
  }
  throw InputError(fmt::format("{} gives {} arrays, but the model needs {}: {}", source, given,
                               ports.size(), fmt::join(wanted, ", ")));
}

std::vector<Samples> samples_for(const Graph& graph, const std::vector<NamedArray>& arrays) {
  if (arrays.empty()) throw InputError("the network needs an input and an output");
  std::vector<Samples> inputs;
  for (const NamedArray& each : arrays) {
    with_context(each.name, [&] {
      const int64_t count =
          inputs.emplace_back(each.array, graph[graph.inputs().at(inputs.size())]).count();
      if (count == inputs[0].count()) return;
      throw InputError(fmt::format("it holds {} samples, but the first input holds {}", count,
                                   inputs[0].count()));
    });
  }
  for (const ValueId id : graph.outputs()) {
    with_context("the stacked outputs",
                 [&] { element_count(Samples(graph[id]).stacked_shape(inputs[0].count())); });
  }
  return inputs;
}

bool hold_samples_for(const Graph& graph, const std::vector<Shape>& arrays) {
  if (arrays.size() != graph.inputs().size()) return false;
  std::set<std::optional<int64_t>> counts;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Value& input = graph[graph.inputs()[i]];
    const bool is_cut = input.proved_rows && arrays[i].size() == input.shape.size();
    if (is_cut && arrays[i].front() > *input.proved_rows) return false;
    counts.insert(count_samples(arrays[i], input));
  }
  return counts.size() == 1 && !counts.contains(std::nullopt);
}

std::vector<std::string> warnings_about(const Graph& graph, const std::vector<NamedArray>& arrays) {
  std::vector<std::string> warnings;
  for (std::size_t i = 0; const auto& [name, array] : arrays) {
    if (const auto warning = saturation_warning(graph, graph.inputs().at(i++), array)) {
      warnings.push_back(fmt::format("{}: {}", name, *warning));
    }
  }
  return warnings;
}

std::vector<AnyTensor> sample_of(const std::vector<Samples>& inputs, int64_t index) {
  std::vector<AnyTensor> tensors;
  tensors.reserve(inputs.size());
  for (const Samples& input : inputs) tensors.push_back(input[index]);
  return tensors;
}

std::vector<std::vector<AnyTensor>> samples_in_pass(const std::vector<Samples>& inputs,
                                                    int64_t pass, int64_t at_once) {
  std::vector<std::vector<AnyTensor>> samples;
  const int64_t end = std::min((pass + 1) * at_once, inputs.front().count());
  for (int64_t index = pass * at_once; index < end; ++index) {
    samples.push_back(sample_of(inputs, index));
  }
  return samples;
}

}  // namespace vtakit::apps
