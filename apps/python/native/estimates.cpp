#include "report/estimates.hpp"

#include "bindings.hpp"

namespace vtakit::apps {
namespace {

std::string area_json(const Technology& technology, const Config& config) {
  return text_of(json_of(estimate_area(config, technology)));
}

/// `counts` are by name, as in the JSON of a run.
std::string energy_json(const Technology& technology, const Config& config, const nb::dict& counts,
                        double seconds, int64_t samples) {
  Accesses accesses;
  accesses.visit([&](const std::string& name, int64_t& count) {
    count = nb::cast<int64_t>(counts[name.c_str()]);
  });
  return text_of(json_of(EnergyModel(config, technology)(accesses, seconds, samples)));
}

}  // namespace

void bind_estimates(nb::module_& module) {
  nb::class_<Technology>(module, "Technology")
      .def_static("shipped", [] { return Technology::shipped(); })
      .def_static("load", &Technology::load)
      .def_ro("name", &Technology::name)
      .def("area", area_json)
      .def("energy", energy_json);
}

}  // namespace vtakit::apps
