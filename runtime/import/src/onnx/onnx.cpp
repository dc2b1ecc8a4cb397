// Walks a model's nodes in order, and hands each to its translation.

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "onnx/table.hpp"

namespace vtakit::onnx {
namespace {

using Names = std::set<std::string_view>;

/// Older ones broadcast by other rules, and no quantiser writes them.
constexpr int64_t oldest_opset = 7;

std::string full_name(const NodeRecord& node) {
  return node.domain.empty() ? node.op : node.domain + "." + node.op;
}

void check_operators(const Model& model) {
  std::set<std::string> unsupported;
  for (const NodeRecord& node : model.nodes) {
    if (find_translation(full_name(node)) == nullptr) {
      unsupported.insert(printable(full_name(node)));
    }
  }
  if (!unsupported.empty()) {
    throw InputError(
        fmt::format("operators that are not supported: {}", fmt::join(unsupported, ", ")));
  }
  if (model.opset < oldest_opset) {
    throw InputError(
        fmt::format("opset {} is not supported, only {} and later", model.opset, oldest_opset));
  }
}

/// The tensors that a convolution or a pool reads, at once or through operators that keep axes.
Names find_images(const Model& model) {
  Names images;
  for (const NodeRecord& node : std::views::reverse(model.nodes)) {
    const AxisUse use = find_translation(full_name(node))->axes;
    const auto is_image = [&](const std::string& name) { return images.contains(name); };
    if (use == AxisUse::image && !node.inputs.empty()) images.insert(node.inputs.front());
    if (use == AxisUse::kept && std::ranges::any_of(node.outputs, is_image)) {
      images.insert(node.inputs.begin(), node.inputs.end());
    }
  }
  return images;
}

/// How often each tensor is read, for those that are.
using Readers = std::map<std::string_view, int64_t>;

Readers readers_in(const Model& model) {
  Readers readers;
  for (const NodeRecord& node : model.nodes) {
    for (const std::string& input : node.inputs) ++readers[input];
  }
  for (const Port& output : model.outputs) ++readers[output.name];
  readers.erase("");
  return readers;
}

/// For each tensor that only a QuantizeLinear reads, that node's result. The rest of the model sees
/// only this, whose range may do the work of a Relu that the quantiser dropped.
std::map<std::string_view, std::string_view> find_quantized_forms(const Model& model,
                                                                  const Readers& readers) {
  std::map<std::string_view, std::string_view> forms;
  for (const NodeRecord& node : model.nodes) {
    if (node.op == "QuantizeLinear" && !node.outputs.empty() &&
        readers.at(node.inputs.front()) == 1) {
      forms[node.inputs.front()] = node.outputs.front();
    }
  }
  return forms;
}

void check_port_type(DataType type) {
  if (!is_byte(type) && type != DataType::int32 && type != DataType::float32) {
    throw InputError(fmt::format("the type {} is not supported", name_of(type)));
  }
}

DeclaredInput declared_input(const Port& port) {
  return with_context(describe("input", port.name), [&] {
    check_port_type(port.type);
    if (!port.shape) throw InputError("the model does not say how many axes it has");
    return DeclaredInput{port.name, *port.shape};
  });
}

class Importer {
 public:
  Importer(const Model& model, int64_t file_bytes, const ImportOptions& options)
      : model_(model),
        constants_(draft_, options.folder),
        images_(find_images(model)),
        readers_(readers_in(model)) {
    draft_.earn(file_bytes);
  }

  Import run(const std::vector<Shape>& shapes) && {
    for (std::size_t index = 0; const Port& port : model_.inputs) {
      with_context(describe("input", port.name), [&] { add_input(port, shapes[index++]); });
    }
    for (const NodeRecord& node : model_.nodes) {
      try {
        add_node(node);
      } catch (const InputError& error) {
        // The graph names the node in its own complaints.
        const std::string subject = describe(node.op, node.name) + ": ";
        if (std::string_view(error.what()).starts_with(subject)) throw;
        throw InputError(subject + error.what());
      }
    }
    for (const Port& port : model_.outputs) {
      with_context(describe("output", port.name), [&] { add_output(port); });
    }
    note_tensors();
    import_.graph = draft_.finish();
    return std::move(import_);
  }

 private:
  void define(const std::string& name, Flow flow) {
    if (model_.initializers.contains(name) || !flows_.emplace(name, std::move(flow)).second) {
      throw InputError(describe("tensor", name) + " is defined twice");
    }
  }

  const Flow& find(const std::string& name) {
    if (const auto known = flows_.find(name); known != flows_.end()) return known->second;
    return flows_[name] = with_context(describe("tensor", name), [&] {
             const auto record = model_.initializers.find(name);
             if (record == model_.initializers.end()) throw InputError("nothing before defines it");
             return constants_.read(record->second);
           });
  }

  void add_input(const Port& port, const Shape& shape) {
    Shape declared = *port.shape;
    if (!declared.empty() && declared.front() == free_axis) declared.front() = 1;
    sizes_vary_ |= shape != declared;
    const ValueId id = draft_.add_input(port.name, shape, port.type);
    define(port.name, flow_of(port.type, shape, same_axes(shape.size()), id, {}));
  }

  void add_node(const NodeRecord& node) {
    std::vector<const Flow*> inputs;
    bool is_constant = true;
    for (const std::string& name : node.inputs) {
      inputs.push_back(name.empty() ? nullptr : &find(name));
      is_constant = is_constant && (name.empty() || inputs.back()->is_constant);
    }
    const bool feeds_image = !node.outputs.empty() && images_.contains(node.outputs.front());
    Call call({draft_, constants_, model_.opset}, node, std::move(inputs), feeds_image);
    std::vector<Flow> results{find_translation(full_name(node))->translate(call)};
    std::ranges::move(call.further_results(), std::back_inserter(results));
    call.refuse_unread();

    for (std::size_t index = 0; index < node.outputs.size(); ++index) {
      const std::string& name = node.outputs[index];
      if (!readers_.contains(name)) continue;
      if (index >= results.size()) throw InputError(describe("output", name) + " is not supported");
      results[index].is_constant |= is_constant;
      if (readers_.at(name) > 1) compute_once(results[index]);
      import_.shapes.push_back(results[index].shape);
      follow_sizes(node, name, results[index]);
      define(name, std::move(results[index]));
    }
  }

  /// Null unless `flow` has elements, and they are known now.
  const AnyTensor* known_elements(const Flow& flow) {
    if (!flow.is_constant || !flow.source) return nullptr;
    const auto& constant = draft_[value_of(draft_, *flow.source)].constant;
    return constant ? &*constant : nullptr;
  }

  /// Notes whether a result of `node` stems from shapes, or else which of them the node used.
  void follow_sizes(const NodeRecord& node, std::string_view name, const Flow& result) {
    if (node.op == "Shape") sizes_.insert(name);
    if (node.op == "Shape" || node.op == "ConstantOfShape") return;
    const bool takes_its_shape = node.op == "Reshape" || node.op == "Resize";
    for (const std::string& input : node.inputs) {
      if (!sizes_.contains(input)) continue;
      if (known_elements(result) != nullptr) {
        sizes_.insert(name);
      } else if (const AnyTensor* used = known_elements(flows_.at(input));
                 used != nullptr && !takes_its_shape) {
        draft_.spend(std::ssize(storage_of(*used)));
        import_.sizes_used.push_back(*used);
      }
    }
  }

  void add_output(const Port& port) {
    const Flow& flow = find(port.name);
    check_port_type(flow.type);
    if (port.type != DataType::undefined && port.type != flow.type) {
      throw InputError(
          fmt::format("it is {}, but is declared as {}", name_of(flow.type), name_of(port.type)));
    }
    if (!flow.source) throw InputError("it has no elements");
    // People free an input's axes, or change its batch, and leave the outputs as they were.
    if (port.shape && port.shape->size() == flow.rank() && flow.rank() > 1 && !sizes_vary_) {
      Shape declared = *port.shape;
      declared.front() = free_axis;
      check_declared(declared, flow.shape);
    }
    draft_.add_output(value_of(draft_, flow, same_axes(flow.rank())), port.name, flow.type,
                      flow.meaning);
  }

  void note_tensors() {
    const auto stand_ins = find_quantized_forms(model_, readers_);
    for (const NodeRecord& node : model_.nodes) {
      for (const std::string& name : node.outputs) {
        const auto stand_in = stand_ins.find(name);
        const auto found = flows_.find(stand_in != stand_ins.end() ? stand_in->second : name);
        if (found == flows_.end()) continue;
        const Flow& flow = found->second;
        if (const auto id = value_so_far(flow)) {
          const auto places =
              flow.order.is_plain() ? std::nullopt : std::optional(flow.order.indexing());
          draft_.note_tensor({name, node.name, node.op, flow.shape, *id, places});
        }
      }
    }
  }

  const Model& model_;
  Draft draft_;
  ConstantReader constants_;
  Names images_;
  Readers readers_;
  std::map<std::string_view, Flow> flows_;
  /// The constants that stem from shapes.
  Names sizes_;
  bool sizes_vary_ = false;
  Import import_;
};

}  // namespace
}  // namespace vtakit::onnx

vtakit::ModelReader vtakit::read_onnx(std::span<const uint8_t> file, const ImportOptions& options) {
  const auto model = std::make_shared<const onnx::Model>(onnx::read_model(file));
  if (options.signature) throw InputError("an ONNX model has no signatures");
  onnx::check_operators(*model);
  ModelReader reader{.import = [model, file, &options](const std::vector<Shape>& shapes) {
    return onnx::Importer(*model, std::ssize(file), options).run(shapes);
  }};
  for (const onnx::Port& port : model->inputs) reader.inputs.push_back(onnx::declared_input(port));
  return reader;
}
