#include <fmt/format.h>

#include "invocation.hpp"
#include "report/estimates.hpp"

namespace vtakit::apps {

ExitStatus area_command(Invocation& invocation, const AreaOptions& options) {
  if (options.json) invocation.claim(*options.json, "--json");
  const Config config = invocation.config();
  const Technology& technology = invocation.report.technology;
  const Area area = estimate_area(config, technology);
  fmt::print("{}", to_text(area, technology));
  if (!options.json) return success;

  Json object{{"isa", config.isa()}, {"technology", technology.name}, {"area", json_of(area)}};
  for (const auto& [name, count, luts, flip_flops] : logic_parts(config)) {
    object["parts"][std::string(name)] = {
        {"count", count}, {"luts", luts}, {"flip_flops", flip_flops}};
  }
  invocation.files.write(*options.json, bytes_of(text_of(object, 2) + '\n'));
  return success;
}

}  // namespace vtakit::apps
