#include <algorithm>
#include <mutex>

#include "bindings.hpp"
#include "common/figures_json.hpp"
#include "files/model_inputs.hpp"
#include "run.hpp"
#include "vtakit/base/stopwatch.hpp"

namespace vtakit::apps {
namespace {

/// A CompiledNetwork that threads may share.
class Network {
 public:
  Network(Graph graph, const Config& config) : config_(config) {
    const Stopwatch stopwatch;
    compiled_.emplace(std::move(graph), config);
    compile_seconds_ = stopwatch.seconds();
  }

  std::string ports_json() const {
    const Graph& graph = compiled_->graph();
    const auto describe_all = [&](const std::vector<ValueId>& ports) {
      Json list = Json::array();
      for (const ValueId id : ports) {
        const Value& value = graph[id];
        Json& port = list.emplace_back(
            Json{{"name", value.name}, {"shape", value.shape}, {"dtype", name_of(value.type)}});
        if (!value.signature_name.empty()) port["signature_name"] = value.signature_name;
        if (const auto& meaning = value.quantization) {
          port.update({{"scale", meaning->scale}, {"zero_point", meaning->zero_point}});
        }
      }
      return list;
    };
    return text_of(
        {{"inputs", describe_all(graph.inputs())}, {"outputs", describe_all(graph.outputs())}});
  }

  bool has_free_first_axis() const {
    const Graph& graph = compiled_->graph();
    return std::ranges::any_of(
        graph.inputs(), [&](ValueId id) { return graph[id].first_axis != FirstAxis::fixed; });
  }

  bool takes(const std::vector<Shape>& arrays) const {
    return hold_samples_for(compiled_->graph(), arrays);
  }

  std::vector<Program> programs() {
    const std::scoped_lock lock(mutex_);
    std::vector<Program> copies;
    for (const Program* program : compiled_->programs()) copies.push_back(*program);
    return copies;
  }

  /// Each input is the contents of a .npy file. Without any, only the launches run.
  RunOutcome run(const std::vector<ByteArray>& files, const RunSettings& settings) {
    if (files.empty()) return run_launches(settings);
    const Graph& graph = compiled_->graph();
    check_count(graph, graph.inputs(), files.size(), "the call");
    std::vector<NamedArray> arrays;
    for (const ByteArray& file : files) {
      const std::string name = "input " + std::to_string(arrays.size());
      arrays.push_back({name, with_context(name, [&] { return parse_npy(span_of(file)); })});
    }
    const std::vector<Samples> inputs = samples_for(graph, arrays);
    std::vector<Samples> outputs;
    for (const ValueId id : graph.outputs()) outputs.emplace_back(graph[id]);

    Run run(settings, config_);
    Report& report = run.report;
    prepare(run, inputs.front().count());
    report.statistics.layers.resize(report.layers.size());
    for (int64_t pass = 0; pass < report.passes(); ++pass) {
      const std::scoped_lock lock(mutex_);
      for (const std::vector<AnyTensor>& results : compiled_->run_together(
               run.backend(), samples_in_pass(inputs, pass, report.samples_at_once))) {
        for (std::size_t i = 0; i < results.size(); ++i) outputs[i].push_back(results[i]);
      }
      const Statistics& figures = compiled_->statistics();
      report.statistics += figures;
      for (std::size_t i = 0; i < figures.layers.size(); ++i) {
        report.statistics.layers[i] += figures.layers[i];
      }
    }

    if (!run.backend().computes_values()) outputs.clear();
    std::vector<Bytes> stacked;
    stacked.reserve(outputs.size());
    for (const Samples& output : outputs) stacked.push_back(to_npy(output.stacked()));
    RunOutcome outcome = run.finish(std::move(stacked));
    outcome.warnings = warnings_about(graph, arrays);
    return outcome;
  }

 private:
  void prepare(Run& run, int64_t samples) {
    const std::scoped_lock lock(mutex_);
    run.report.describe(*compiled_, samples);
    run.report.compile_seconds = compile_seconds_;
    run.expect_launches(run.report.passes() * std::ssize(compiled_->programs()));
  }

  RunOutcome run_launches(const RunSettings& settings) {
    Run run(settings, config_);
    prepare(run, compiled_->samples_at_once());
    const std::scoped_lock lock(mutex_);
    compiled_->run_launches(run.backend());
    run.report.statistics = compiled_->statistics();
    return run.finish({});
  }

  Config config_;
  std::optional<CompiledNetwork> compiled_;
  double compile_seconds_ = 0;
  std::mutex mutex_;
};

Network* from_file(const std::filesystem::path& file, const ImportOptions& options,
                   const Config& config) {
  return new Network(load_model(file, options), config);
}

Network* from_bytes(const ByteArray& file, const ImportOptions& options, const Config& config) {
  return new Network(parse_model(span_of(file), options), config);
}

Network* from_graph(const Graph& graph, const Config& config) { return new Network(graph, config); }

Graph graph_from_bytes(const ByteArray& file, const ImportOptions& options) {
  return parse_model(span_of(file), options);
}

Network* from_layer(const LayerGeometry& geometry, const DenseArray<int8_t>& weights,
                    const DenseArray<int32_t>& bias, int32_t input_zero_point,
                    const std::vector<int32_t>& weight_zero_points, const OutputStage& stage,
                    const Config& config) {
  Convolution layer;
  layer.weights = tensor_of(weights);
  layer.bias = tensor_of(bias).values;
  layer.input_zero_point = input_zero_point;
  layer.weight_zero_points = weight_zero_points;
  set_geometry(layer, geometry);
  Graph graph;
  const ValueId input = graph.add_input("input", layer.input.shape());
  const char* op = layer.transposed ? "TRANSPOSE_CONV" : "CONV_2D";
  graph.add_output(graph.add(QuantizedConvolution{std::move(layer), stage}, {input}, {"conv", op}));
  return new Network(std::move(graph), config);
}

}  // namespace

void bind_networks(nb::module_& module) {
  nb::class_<Rescale>(module, "Rescale")
      .def("__init__", [](Rescale* self, std::vector<double> scales, int32_t zero_point,
                          int32_t least, int32_t most, uint8_t rounding) {
        new (self) Rescale{std::move(scales), zero_point, Clamp{least, most},
                           static_cast<Rounding>(rounding)};
      });
  nb::class_<Shift>(module, "Shift")
      .def("__init__", [](Shift* self, int32_t bits, int32_t least, int32_t most) {
        new (self) Shift{bits, Clamp{least, most}};
      });
  nb::class_<RawSums>(module, "RawSums").def(nb::init<>());

  nb::class_<ImportOptions>(module, "ImportOptions")
      .def(
          "__init__",
          [](ImportOptions* self, std::vector<Shape> input_shapes,
             std::optional<std::filesystem::path> folder, std::optional<std::string> signature,
             std::string_view arithmetic) {
            new (self) ImportOptions{std::move(input_shapes), std::move(folder),
                                     std::move(signature), parse_arithmetic(arithmetic)};
          },
          nb::arg("input_shapes"), nb::arg("folder").none(), nb::arg("signature").none(),
          nb::arg("arithmetic"));

  nb::class_<Graph>(module, "Graph").def_static("from_bytes", graph_from_bytes, WithoutGil());

  nb::class_<Network>(module, "Network")
      .def_static("from_graph", from_graph, WithoutGil())
      .def_static("from_file", from_file, WithoutGil())
      .def_static("from_bytes", from_bytes, WithoutGil())
      .def_static("from_layer", from_layer, WithoutGil())
      .def("ports", &Network::ports_json)
      .def("has_free_first_axis", &Network::has_free_first_axis)
      .def("takes", &Network::takes)
      .def("programs", &Network::programs, WithoutGil())
      .def("run", &Network::run, WithoutGil());
}

}  // namespace vtakit::apps
