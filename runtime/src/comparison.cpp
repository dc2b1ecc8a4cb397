#include "vtakit/runtime/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "common_layers.hpp"
#include "host_operators.hpp"

namespace vtakit {
namespace {

void accumulate(Deviation& deviation, const Tensor<float>& reference, const Tensor<float>& other,
                const Clip& clip) {
  for (std::size_t i = 0; i < reference.values.size(); ++i) {
    const double value = std::clamp(reference.values[i], clip.min, clip.max);
    const double difference = std::clamp(other.values[i], clip.min, clip.max) - value;
    deviation.signal += value * value;
    deviation.noise += difference * difference;
  }
}

void count_agreement(ComparedOutput& output, const Tensor<float>& reference,
                     const Tensor<float>& other) {
  const int64_t rows = reference.shape.size() > 1 ? reference.shape[0] : 1;
  const int64_t length = std::ssize(reference.values) / rows;
  if (length == 1) return;
  const auto top = [&](const Tensor<float>& tensor, int64_t row) {
    const std::span values = std::span(tensor.values).subspan(row * length, length);
    return std::ranges::max_element(values) - values.begin();
  };
  output.rows += rows;
  for (int64_t row = 0; row < rows; ++row) {
    output.agreeing_rows += top(reference, row) == top(other, row) ? 1 : 0;
  }
}

}  // namespace

double Deviation::relative_error() const {
  if (noise == 0) return 0;
  const double ratio = std::sqrt(noise / signal);
  return std::isnan(ratio) ? std::numeric_limits<double>::infinity() : ratio;
}

double Deviation::signal_to_noise() const { return -20 * std::log10(relative_error()); }

std::vector<std::size_t> match_ports(const Graph& seeker, const std::vector<ValueId>& wanted,
                                     const Graph& holder, const std::vector<ValueId>& offered,
                                     std::string_view role) {
  if (wanted.size() != offered.size()) {
    throw InputError(
        fmt::format("one model has {} {}s, and the other {}", wanted.size(), role, offered.size()));
  }
  std::map<std::string_view, std::size_t> by_name;
  for (std::size_t i = 0; i < offered.size(); ++i) by_name[holder[offered[i]].name] = i;
  std::vector<std::size_t> positions;
  for (const ValueId id : wanted) {
    if (const auto named = by_name.extract(seeker[id].name)) positions.push_back(named.mapped());
  }
  if (positions.size() < wanted.size()) {
    positions.resize(wanted.size());
    std::iota(positions.begin(), positions.end(), 0);
  }
  return positions;
}

Tensor<float> real_values(const AnyTensor& tensor, const Value& value) {
  if (const auto* reals = std::get_if<Tensor<float>>(&tensor)) return *reals;
  const Operator conversion =
      value.quantization ? Operator(Dequantize{*value.quantization}) : Cast{ElementType::float32};
  return std::get<Tensor<float>>(host::evaluate(conversion, std::array{&tensor}));
}

Comparison::Comparison(Graph reference, Graph other, const Config& config) {
  const auto positions =
      match_ports(other, other.outputs(), reference, reference.outputs(), "output");
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Value& wanted = reference[reference.outputs()[positions[i]]];
    const Value& found = other[other.outputs()[i]];
    if (wanted.shape != found.shape) {
      throw InputError(fmt::format("{} is {} in one model, and {} in the other",
                                   describe("the output", wanted.name), to_string(wanted.shape),
                                   to_string(found.shape)));
    }
    if (pairing::has_meaning(wanted) != pairing::has_meaning(found)) {
      throw InputError(describe("the output", wanted.name) + " has no scale in one of the models");
    }
    output_pairs_.push_back({positions[i], i});
    sums_.outputs.push_back({wanted.name});
  }

  for (const pairing::CommonLayer& layer : pairing::common_layers(reference, other)) {
    layer_pairs_.push_back({reference.outputs().size(), other.outputs().size(),
                            layer.reference.places, layer.other.places, layer.clip});
    sums_.layers.push_back({layer.reference.name, layer.node, layer.op});
    reference.add_output(layer.reference.value);
    other.add_output(layer.other.value);
  }
  networks_.emplace_back(std::move(reference), config);
  networks_.emplace_back(std::move(other), config);
}

void Comparison::run(Backend& backend, std::vector<AnyTensor> for_reference,
                     std::vector<AnyTensor> for_other) {
  if (!backend.computes_values()) {
    throw InputError("a comparison needs values, and the back end timing computes none");
  }
  const std::array results{networks_[0].run(backend, std::move(for_reference)),
                           networks_[1].run(backend, std::move(for_other))};
  const auto reals = [&](std::size_t side, std::size_t position) {
    const Graph& graph = networks_[side].graph();
    return real_values(results[side][position], graph[graph.outputs()[position]]);
  };
  for (std::size_t i = 0; const Pair& pair : output_pairs_) {
    const Tensor<float> reference = reals(0, pair.reference);
    const Tensor<float> other = reals(1, pair.other);
    accumulate(sums_.outputs[i].deviation, reference, other, pair.clip);
    count_agreement(sums_.outputs[i++], reference, other);
  }
  const auto in_file_order = [](Tensor<float> stored, const std::optional<Indexing>& places) {
    return places ? View(stored.values.data(), *places).to_tensor() : std::move(stored);
  };
  for (std::size_t i = 0; const Pair& pair : layer_pairs_) {
    accumulate(sums_.layers[i++].deviation,
               in_file_order(reals(0, pair.reference), pair.reference_places),
               in_file_order(reals(1, pair.other), pair.other_places), pair.clip);
  }
}

Differences Comparison::differences() const {
  Differences result = sums_;
  const Graph& graph = networks_[1].graph();
  // Of each value: its own if it is compared, and otherwise the largest of its inputs'.
  std::vector<double> errors(graph.values().size());
  for (std::size_t next = 0; const Node& node : graph.nodes()) {
    double& error = errors[node.output];
    for (const ValueId input : node.inputs) error = std::max(error, errors[input]);
    for (; next < layer_pairs_.size() && graph.outputs()[layer_pairs_[next].other] == node.output;
         ++next) {
      const double own = result.layers[next].deviation.relative_error();
      result.layers[next].added_error = own == error ? 0 : own - error;
      error = own;
    }
  }
  return result;
}

}  // namespace vtakit
