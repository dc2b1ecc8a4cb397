// For each filter, (weights . x + bias) * g + t is (weights * g) . x + (bias * g + t). A batch
// normalisation arrives as such a product and sum. The factors and terms of a whole chain are
// gathered in float64, so each weight is rounded just once more.

#include <algorithm>
#include <cmath>

#include "passes/chains.hpp"
#include "passes/passes.hpp"

namespace vtakit {
namespace {

struct AffineStep {
  bool multiplies;
  /// One for each filter, or one for all.
  std::span<const float> numbers;
};

std::optional<AffineStep> next_affine_step(const Chain& chain, int64_t filters) {
  const Node* node = chain.next();
  const auto* kind = node != nullptr ? std::get_if<Arithmetic>(&node->operation) : nullptr;
  if (kind == nullptr || (*kind != Arithmetic::add && *kind != Arithmetic::multiply)) {
    return std::nullopt;
  }
  const Value& other = chain.graph()[node->inputs[node->inputs[0] == chain.result() ? 1 : 0]];
  if (!other.constant) return std::nullopt;
  const std::vector<float>& numbers = std::get<Tensor<float>>(*other.constant).values;
  const auto ends_in_filters = [&](const Value& value) {
    return as_image(value.shape).channels == filters;
  };
  const bool is_by_filter = std::ssize(numbers) == filters && ends_in_filters(other) &&
                            ends_in_filters(chain.graph()[chain.result()]);
  // An infinite factor would make NaN of a weight of 0.
  const bool is_finite = std::ranges::all_of(numbers, [](float x) { return std::isfinite(x); });
  if (!is_finite || (numbers.size() > 1 && !is_by_filter)) return std::nullopt;
  return AffineStep{*kind == Arithmetic::multiply, numbers};
}

void take_affine_steps(Operator& operation, Chain& chain) {
  auto* layer = std::get_if<FloatConvolution>(&operation);
  if (layer == nullptr || layer->clip != Clip{}) return;
  const int64_t filters = layer->shape().filters;
  if (!next_affine_step(chain, filters)) return;

  std::vector<double> gains(filters, 1);
  std::vector<double> bias(layer->bias.begin(), layer->bias.end());
  bias.resize(filters);
  while (const std::optional<AffineStep> step = next_affine_step(chain, filters)) {
    for (int64_t filter = 0; filter < filters; ++filter) {
      const double number = step->numbers[filter % step->numbers.size()];
      if (step->multiplies) gains[filter] *= number;
      bias[filter] = step->multiplies ? bias[filter] * number : bias[filter] + number;
    }
    chain.take_next();
  }
  const std::span weights(layer->weights.values);
  const int64_t depth = std::ssize(weights) / filters;
  for (int64_t filter = 0; filter < filters; ++filter) {
    for (float& weight : weights.subspan(filter * depth, depth)) {
      weight = static_cast<float>(weight * gains[filter]);
    }
  }
  layer->bias.assign(bias.begin(), bias.end());
}

}  // namespace

Graph fold_affine_into_layers(Graph graph) {
  return Chain::fuse_each(std::move(graph), take_affine_steps);
}

}  // namespace vtakit
