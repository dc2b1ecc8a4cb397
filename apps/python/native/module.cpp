#include "bindings.hpp"
#include "common/figures_json.hpp"
#include "vtakit/hw/rtl.hpp"

namespace vtakit::apps {
namespace {

/// The classes are the package's own, so that they can be pickled and have docstrings.
void translate_error(const std::exception_ptr& pointer, void* /*payload*/) {
  const auto raise = [](const char* type, const std::string& argument) {
    const nb::object errors = nb::module_::import_("vtakit.errors");
    const nb::object text =
        nb::bytes(argument.data(), argument.size()).attr("decode")("utf-8", "replace");
    const nb::object error = errors.attr(type)(text);
    PyErr_SetObject(error.type().ptr(), error.ptr());
  };
  try {
    std::rethrow_exception(pointer);
  } catch (const UnsupportedError& error) {
    raise("UnsupportedError", error.what());
  } catch (const InputError& error) {
    raise("InputError", error.what());
  } catch (const Fault& fault) {
    raise("fault_from_json", text_of(json_of({fault.finding()})));
  } catch (const RtlError& error) {
    raise("RtlError", error.what());
  } catch (const DeviceError& error) {
    raise("DeviceError", error.what());
  } catch (const InternalError& error) {
    raise("InternalError", error.what());
  } catch (const std::runtime_error& error) {
    raise("Error", error.what());
  } catch (const std::logic_error& error) {
    raise("InternalError", InternalError(error.what()).what());
  }
}

void bind_config(nb::module_& module) {
  nb::class_<Config>(module, "Config")
      .def_static("parse",
                  [](const ByteArray& json, const Config::Settings& settings) {
                    return Config::parse(as_text(span_of(json)), settings);
                  })
      .def("to_json", &Config::to_json)
      .def("settings", &Config::settings)
      .def("warning", &Config::warning)
      .def("multipliers", &Config::macs_per_step)
      .def("bus_bytes", &Config::bus_bytes)
      .def("clock_mhz", &Config::clock_mhz)
      .def("dram_latency", &Config::dram_latency)
      .def("max_burst", &Config::max_burst)
      .def("dram_latency_ns", [](const Config& config) { return config.timing().dram_latency_ns; })
      .def("dram_mbps", [](const Config& config) { return config.timing().dram_mbps; })
      .def("dram_burst_ns", [](const Config& config) { return config.timing().dram_burst_ns; })
      .def("launch_us", [](const Config& config) { return config.timing().launch_us; })
      .def("buffer_bytes", [](const Config& config) {
        int64_t bytes = 0;
        for (const MemoryType type : all_buffers) {
          bytes += config.depth(type) * config.element_bytes(type);
        }
        return bytes;
      });
}

}  // namespace
}  // namespace vtakit::apps

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_native, module) {
  namespace apps = vtakit::apps;
  // Objects that are alive at exit are no leak worth a page of warnings.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(apps::translate_error);
  module.attr("version") = VTAKIT_VERSION;
  apps::bind_config(module);
  apps::bind_estimates(module);
  apps::bind_files(module);
  apps::bind_runs(module);
  apps::bind_programs(module);
  apps::bind_networks(module);
  apps::bind_float_convolutions(module);
}
