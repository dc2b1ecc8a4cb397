#include <algorithm>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "files/model_inputs.hpp"
#include "invocation.hpp"
#include "progress_bar.hpp"
#include "vtakit/runtime/comparison.hpp"

namespace vtakit::apps {
namespace {

/// Integers are stored values of the model that takes them, and mean real values to the other.
NpyArray as_meant(const NpyArray& array, const Value& input, const Value& rival) {
  const bool are_rivals =
      rival.quantization && (input.type == ElementType::float32 ||
                             (input.quantization && array.type_name() != name_of(input.type)));
  if (array.kind == NpyArray::Kind::floating || !are_rivals) return array;
  return parse_npy(to_npy(real_values(Samples(array, rival).stacked(), rival)));
}

bool has_quantized_layer(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node& node) {
    return std::holds_alternative<QuantizedConvolution>(node.operation);
  });
}

}  // namespace

ExitStatus compare_command(Invocation& invocation, const CompareOptions& options) {
  Backend& backend = invocation.open_backend(invocation.config());
  const std::vector<NamedArray> arrays = load_arrays(options.inputs);
  auto [reference, other] =
      load_versions(options.reference, options.other, import_options_for(arrays, options.import));
  check_count(reference, reference.inputs(), arrays.size(), "-i");

  std::vector<NamedArray> for_reference = arrays;
  std::vector<NamedArray> for_other;
  for (const std::size_t position :
       match_ports(other, other.inputs(), reference, reference.inputs(), "input")) {
    const Value& first = reference[reference.inputs()[position]];
    const Value& second = other[other.inputs()[for_other.size()]];
    const auto& [name, array] = arrays[position];
    if (first.shape != second.shape) {
      throw InputError(fmt::format("{} is {} in one model, and {} in the other",
                                   describe("the input", first.name), to_string(first.shape),
                                   to_string(second.shape)));
    }
    with_context(name, [&, &given = array, &subject = name] {
      if (given.kind != NpyArray::Kind::floating && first.type == second.type &&
          first.quantization != second.quantization) {
        throw InputError(
            "these integers mean different values to the two models; save real values as float32");
      }
      for_reference[position].array = as_meant(given, first, second);
      for_other.push_back({subject, as_meant(given, second, first)});
    });
  }
  const std::vector<Samples> first_samples = samples_for(reference, for_reference);
  const std::vector<Samples> second_samples = samples_for(other, for_other);
  for (const std::string& text : warnings_about(other, for_other)) spdlog::warn("{}", text);

  if (!has_quantized_layer(other)) {
    spdlog::warn("{} has no quantised layer{}", printable(options.other.string()),
                 has_quantized_layer(reference) ? "; the float model comes first" : "");
  }
  Comparison comparison(std::move(reference), std::move(other), backend.config());
  invocation.report.samples = first_samples.front().count();
  ProgressBar bar(invocation.report.samples);
  for (int64_t sample = 0; sample < invocation.report.samples; ++sample) {
    comparison.run(backend, sample_of(first_samples, sample), sample_of(second_samples, sample));
    bar.show(sample + 1);
  }
  invocation.report.differences = comparison.differences();
  return success;
}

}  // namespace vtakit::apps
