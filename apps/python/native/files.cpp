#include "bindings.hpp"

namespace vtakit::apps {
namespace {

/// Returns what `load` does, and the files that it read.
std::pair<nb::object, std::vector<std::filesystem::path>> watch_inputs(const nb::callable& load) {
  std::vector<std::filesystem::path> inputs;
  const InputWatch watch([&](const std::filesystem::path& file) {
    // The caller may change its folder later.
    const std::filesystem::path absolute = std::filesystem::absolute(file);
    if (inputs.empty() || inputs.back() != absolute) inputs.push_back(absolute);
  });
  nb::object loaded = load();
  return {std::move(loaded), std::move(inputs)};
}

}  // namespace

void bind_files(nb::module_& module) {
  using Names = std::vector<std::string>;
  module.def("watch_inputs", watch_inputs);
  nb::class_<OutputFiles>(module, "OutputFiles")
      .def(nb::init<>())
      .def("protect", &OutputFiles::protect)
      .def("reserve", &OutputFiles::reserve)
      .def("claim", [](OutputFiles& files, const OutputFiles::Path& file,
                       const std::string& role) { files.claim(file, role); })
      .def("claim_folder",
           [](OutputFiles& files, const OutputFiles::Path& folder, const std::string& purpose,
              const Names& names, const std::string& role, const Names& recognized) {
             files.claim_folder(folder, {purpose, names}, role, recognized);
           })
      .def("write", [](OutputFiles& files, const OutputFiles::Path& file,
                       const ByteArray& bytes) { files.write(file, span_of(bytes)); })
      .def("commit", &OutputFiles::commit, WithoutGil())
      .def("discard", [](OutputFiles& files) { files.discard(); });
}

}  // namespace vtakit::apps
