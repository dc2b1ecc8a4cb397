#include "vtakit/runtime/network.hpp"

#include <fmt/format.h>

#include "steps.hpp"
#include "vtakit/base/stopwatch.hpp"

namespace vtakit {
namespace {

/// `given` are tensors or views.
template <class Any>
void check_match(const Graph& graph, const std::vector<ValueId>& wanted,
                 const std::vector<Any>& given, const char* role, const auto& check_shape_of) {
  if (given.size() != wanted.size()) {
    throw InputError(
        fmt::format("the network has {} {}s, but got {}", wanted.size(), role, given.size()));
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    const Value& value = graph[wanted[i]];
    const std::string subject = fmt::format("{} {}", role, i);
    if (const auto type = static_cast<ElementType>(given[i].index()); type != value.type) {
      throw InputError(
          fmt::format("{} is {}, but must be {}", subject, name_of(type), name_of(value.type)));
    }
    std::visit([&](const auto& typed) { check_shape_of(typed, value.shape, subject); }, given[i]);
  }
}

constexpr auto check_tensor = [](const auto& tensor, const Shape& shape, std::string_view role) {
  check_shape(tensor, shape, role);
};
constexpr auto check_view = [](const auto& view, const Shape& shape, std::string_view role) {
  view.indexing.check(shape, role);
};

}  // namespace

CompiledNetwork::CompiledNetwork(Graph graph, const Config& config, const Printout& printout) {
  if (graph.inputs().empty() || graph.outputs().empty()) {
    throw InputError("the network needs an input and an output");
  }
  compiler::CompiledGraph compiled = compiler::compile(std::move(graph), config, printout);
  samples_at_once_ = compiled.lanes == compiler::BatchLanes::samples ? config.batch() : 1;
  steps_ = stepping::take_steps(compiled, samples_at_once_);
  graph_ = std::move(compiled.graph);
  layers_ = std::move(compiled.layers);
}

CompiledNetwork::CompiledNetwork(CompiledNetwork&& other) noexcept = default;
CompiledNetwork& CompiledNetwork::operator=(CompiledNetwork&& other) noexcept = default;
CompiledNetwork::~CompiledNetwork() = default;

std::vector<AnyTensor> CompiledNetwork::run(Backend& backend, std::vector<AnyTensor> inputs) {
  std::vector<std::vector<AnyTensor>> samples;
  samples.push_back(std::move(inputs));
  samples = run_together(backend, std::move(samples));
  return samples.empty() ? std::vector<AnyTensor>() : std::move(samples.front());
}

std::vector<std::vector<AnyTensor>> CompiledNetwork::run_together(
    Backend& backend, std::vector<std::vector<AnyTensor>> samples) {
  if (std::ssize(samples) > samples_at_once_) {
    throw InputError(fmt::format("the network takes {} samples at once, but got {}",
                                 samples_at_once_, samples.size()));
  }
  if (!backend.computes_values()) samples.clear();
  std::vector<stepping::HostValues> lanes;
  lanes.reserve(samples.size());
  for (std::vector<AnyTensor>& inputs : samples) {
    check_match(graph_, graph_.inputs(), inputs, "input", check_tensor);
    stepping::HostValues& values = lanes.emplace_back(graph_);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      values.set(graph_.inputs()[i], std::move(inputs[i]));
    }
  }

  Statistics total;
  if (backend.counts_cycles()) total.cycles = 0;
  total.layers.resize(layers_.size(), {.cycles = total.cycles});
  for (auto& [action, last_reads] : steps_) {
    backend.poll();
    if (auto* launch = std::get_if<stepping::LaunchStep>(&action)) {
      const Statistics part = launch->run(backend, lanes);
      total += part;
      for (std::size_t i = 0; i < part.layers.size(); ++i) {
        total.layers[launch->launch().nodes[i]] = part.layers[i];
      }
    } else {
      const Stopwatch stopwatch;
      auto* convolution = std::get_if<stepping::FloatStep>(&action);
      for (stepping::HostValues& values : lanes) {
        convolution != nullptr ? convolution->run(values)
                               : std::get<stepping::HostStep>(action).run(graph_, values);
      }
      total.run_seconds += stopwatch.seconds();
    }
    for (stepping::HostValues& values : lanes) {
      for (const ValueId dead : last_reads) values.forget(dead);
    }
  }
  statistics_ = std::move(total);

  std::vector<std::vector<AnyTensor>> outputs(lanes.size());
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    for (const ValueId output : graph_.outputs()) outputs[lane].push_back(lanes[lane][output]);
  }
  return outputs;
}

void CompiledNetwork::run(Backend& backend, const std::vector<AnyConstView>& inputs,
                          const std::vector<AnyView>& outputs) {
  check_match(graph_, graph_.inputs(), inputs, "input", check_view);
  check_match(graph_, graph_.outputs(), outputs, "output", check_view);
  for (const AnyView& output : outputs) {
    std::visit([](const auto& view) { view.indexing.check_distinct(); }, output);
  }
  std::vector<AnyTensor> tensors;
  tensors.reserve(inputs.size());
  for (const AnyConstView& input : inputs) {
    tensors.push_back(
        std::visit([](const auto& view) -> AnyTensor { return view.to_tensor(); }, input));
  }
  tensors = run(backend, std::move(tensors));
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::visit(
        [&]<class T>(const View<T>& view) {
          copy_elements(storage_of(tensors[i]).data(), Indexing::dense(view.shape()), view.data,
                        view.indexing, sizeof(T));
        },
        outputs[i]);
  }
}

std::vector<const Program*> CompiledNetwork::programs() const {
  std::vector<const Program*> launches;
  for (const NetworkStep& step : steps_) {
    if (const auto* launch = std::get_if<stepping::LaunchStep>(&step.action)) {
      launches.push_back(&launch->launch().program);
    }
  }
  return launches;
}

std::vector<std::size_t> CompiledNetwork::layers_in(int64_t launch) const {
  for (int64_t number = 0; const NetworkStep& step : steps_) {
    const auto* found = std::get_if<stepping::LaunchStep>(&step.action);
    if (found != nullptr && number++ == launch) return found->launch().nodes;
  }
  throw InputError(fmt::format("there is no launch {}", launch));
}

}  // namespace vtakit
