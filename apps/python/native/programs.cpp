#include "bindings.hpp"
#include "common/figures_json.hpp"
#include "files/assembly_data.hpp"
#include "run.hpp"
#include "vtakit/isa/assembly.hpp"
#include "vtakit/isa/program_folder.hpp"
#include "vtakit/sim/debug/replay.hpp"

namespace vtakit::apps {
namespace {

using Path = std::filesystem::path;

Program assemble_text(const ByteArray& text, const std::string& name, const Path& folder,
                      const std::optional<Config>& config) {
  AssemblyOptions options{.file_name = name, .config = config};
  options.load_values = [&](const std::string& file) { return whole_numbers_in(folder / file); };
  return assemble(as_text(span_of(text)), options);
}

Program with_memory(Program program, const ByteArray& memory) {
  if (memory.size() != program.memory.size()) {
    throw InputError("the program's memory has " + std::to_string(program.memory.size()) +
                     " bytes, not " + std::to_string(memory.size()));
  }
  std::ranges::copy(span_of(memory), program.memory.begin());
  return program;
}

std::string listing(const Program& program, bool with_data) {
  std::ostringstream text;
  write_listing(program, text, with_data);
  return std::move(text).str();
}

std::string verdict_json(const Program& program, bool portable) {
  const Verdict verdict = check_any(program, portable);
  return text_of({{"faults", json_of(verdict.faults)}, {"warnings", json_of(verdict.warnings)}});
}

RunOutcome execute(const Program& program, RunSettings settings, bool checks) {
  settings.lists_layers &= !program.layers.empty();
  Run run(settings, program.config);
  if (checks) run.report.set(check_any(program));
  if (!run.report.faults.empty()) throw Fault(run.report.faults.front());
  RunResult result = run.backend().run(program);
  run.report.statistics = result.statistics;
  run.report.describe(program);
  return run.finish({std::move(result.memory)});
}

}  // namespace

void bind_programs(nb::module_& module) {
  nb::class_<Program>(module, "Program")
      .def_static("assemble", assemble_text, nb::arg("text"), nb::arg("name"), nb::arg("folder"),
                  nb::arg("config").none(), WithoutGil())
      .def_static(
          "load", [](const Path& folder) { return read_program(folder); }, WithoutGil())
      .def("config", [](const Program& program) { return program.config; })
      .def("count", [](const Program& program) { return instruction_count(program); })
      .def("memory", [](const Program& program) { return to_python(program.memory); })
      .def("regions",
           [](const Program& program) {
             Json regions = Json::array();
             for (const auto& [name, address, bytes, since] : program.regions) {
               regions.push_back({name, address, bytes, since});
             }
             return text_of(regions);
           })
      .def("with_memory", with_memory)
      .def("write", write_program, WithoutGil())
      .def("listing", listing, WithoutGil())
      .def("check", verdict_json, WithoutGil())
      .def("execute", execute, WithoutGil());
}

}  // namespace vtakit::apps
