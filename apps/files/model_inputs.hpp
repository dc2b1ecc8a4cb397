#pragma once

#include "vtakit/runtime/model_file.hpp"
#include "vtakit/runtime/samples.hpp"

namespace vtakit::apps {

struct NamedArray {
  /// For messages.
  std::string name;
  NpyArray array;
};

std::vector<NamedArray> load_arrays(const std::vector<std::filesystem::path>& files);
/// The arrays size the axes that a model leaves free.
ImportOptions import_options_for(const std::vector<NamedArray>& arrays, ImportOptions options = {});
/// Two versions of a model, for the first one's arrays. Either both cut those into samples, or
/// neither does.
std::pair<Graph, Graph> load_versions(const std::filesystem::path& first,
                                      const std::filesystem::path& second,
                                      const ImportOptions& options);

/// Throws InputError unless `source` gives as many arrays as there are `ports`.
void check_count(const Graph& graph, const std::vector<ValueId>& ports, std::size_t given,
                 std::string_view source);
/// Takes an array for each input. All must hold equally many samples.
std::vector<Samples> samples_for(const Graph& graph, const std::vector<NamedArray>& arrays);
/// Whether arrays of these shapes would do for that.
bool hold_samples_for(const Graph& graph, const std::vector<Shape>& arrays);
/// What is suspect about arrays that `samples_for` has taken.
std::vector<std::string> warnings_about(const Graph& graph, const std::vector<NamedArray>& arrays);
std::vector<AnyTensor> sample_of(const std::vector<Samples>& inputs, int64_t index);
/// The samples of one pass, if each takes `at_once` of them. The last may have fewer.
std::vector<std::vector<AnyTensor>> samples_in_pass(const std::vector<Samples>& inputs,
                                                    int64_t pass, int64_t at_once);

}  // namespace vtakit::apps
