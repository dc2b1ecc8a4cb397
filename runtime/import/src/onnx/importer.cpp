// Walks a model's nodes in order, and hands each to its translation.

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "onnx/operators.hpp"

namespace vtakit::importer {
namespace onnx {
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
    if (find_row(full_name(node)) == nullptr) {
      unsupported.insert(printable(full_name(node)));
    }
  }
  if (!unsupported.empty()) {
    throw UnsupportedError(
        fmt::format("operators that are not supported: {}", fmt::join(unsupported, ", ")));
  }
  if (model.opset < oldest_opset) {
    throw UnsupportedError(
        fmt::format("opset {} is not supported, only {} and later", model.opset, oldest_opset));
  }
}

/// The tensors that a convolution or a pool reads, at once or through operators that keep axes.
Names find_images(const Model& model) {
  Names images;
  for (const NodeRecord& node : std::views::reverse(model.nodes)) {
    const AxisUse use = find_row(full_name(node))->axes;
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
    throw UnsupportedError(fmt::format("the type {} is not supported", name_of(type)));
  }
}

DeclaredInput declared_input(const Port& port) {
  return with_context(describe("input", port.name), [&] {
    check_port_type(port.type);
    if (!port.shape) throw UnsupportedError("the model does not say how many axes it has");
    return DeclaredInput{port.name, *port.shape};
  });
}

class Importer {
 public:
  Importer(const Model& model, int64_t file_bytes, const ImportOptions& options, Evaluator evaluate)
      : model_(model),
        builder_(evaluate),
        constants_(builder_, options.folder),
        images_(find_images(model)),
        readers_(readers_in(model)) {
    builder_.extend_budget(file_bytes);
  }

  Import run(const std::vector<Shape>& shapes) && {
    for (std::size_t index = 0; const Port& port : model_.inputs) {
      with_context(describe("input", port.name), [&] { add_input(port, shapes[index++]); });
    }
    for (const NodeRecord& node : model_.nodes) {
      try {
        add_node(node);
      } catch (Error& error) {
        // The graph names the node in its own complaints.
        const std::string subject = describe(node.op, node.name);
        if (!std::string_view(error.what()).starts_with(subject + ": ")) error.add_context(subject);
        throw;
      }
    }
    for (const Port& port : model_.outputs) {
      with_context(describe("output", port.name), [&] { add_output(port); });
    }
    note_tensors();
    import_.graph = std::move(builder_).finish();
    return std::move(import_);
  }

 private:
  void define(const std::string& name, LazyTensor tensor) {
    if (model_.initializers.contains(name) || !tensors_.emplace(name, std::move(tensor)).second) {
      throw InputError(describe("tensor", name) + " is defined twice");
    }
  }

  const LazyTensor& find(const std::string& name) {
    if (const auto known = tensors_.find(name); known != tensors_.end()) return known->second;
    return tensors_[name] = with_context(describe("tensor", name), [&] {
             const auto record = model_.initializers.find(name);
             if (record == model_.initializers.end()) throw InputError("nothing before defines it");
             return constants_.read(record->second);
           });
  }

  void add_input(const Port& port, const Shape& shape) {
    Shape declared = *port.shape;
    if (!declared.empty() && declared.front() == free_axis) declared.front() = 1;
    sizes_vary_ |= shape != declared;
    const ValueId id = builder_.add_input(port.name, shape, port.type);
    define(port.name, lazy_tensor(port.type, shape, same_axes(shape.size()), id, {}));
  }

  void add_node(const NodeRecord& node) {
    std::vector<const LazyTensor*> inputs;
    bool is_constant = true;
    for (const std::string& name : node.inputs) {
      inputs.push_back(name.empty() ? nullptr : &find(name));
      is_constant = is_constant && (name.empty() || inputs.back()->is_constant);
    }
    const bool feeds_image = !node.outputs.empty() && images_.contains(node.outputs.front());
    OperatorReader reader({builder_, constants_, model_.opset}, node, std::move(inputs),
                          feeds_image);
    std::vector<LazyTensor> results{find_row(full_name(node))->translate(reader)};
    std::ranges::move(reader.further_results(), std::back_inserter(results));
    reader.refuse_unread();

    for (std::size_t index = 0; index < node.outputs.size(); ++index) {
      const std::string& name = node.outputs[index];
      if (!readers_.contains(name)) continue;
      if (index >= results.size())
        throw UnsupportedError(describe("output", name) + " is not supported");
      results[index].is_constant |= is_constant;
      import_.shapes.push_back(results[index].shape);
      follow_sizes(node, name, results[index]);
      define(name, std::move(results[index]));
    }
  }

  /// Null unless `tensor` has elements, and they are known now.
  const AnyTensor* known_elements(const LazyTensor& tensor) {
    if (!tensor.is_constant || !tensor.storage) return nullptr;
    const auto& constant = builder_[value_of(builder_, *tensor.storage)].constant;
    return constant ? &*constant : nullptr;
  }

  /// Notes whether a result of `node` stems from shapes, or else which of them the node used.
  void follow_sizes(const NodeRecord& node, std::string_view name, const LazyTensor& result) {
    if (node.op == "Shape") sizes_.insert(name);
    if (node.op == "Shape" || node.op == "ConstantOfShape") return;
    const bool takes_its_shape = node.op == "Reshape" || node.op == "Resize";
    for (const std::string& input : node.inputs) {
      if (!sizes_.contains(input)) continue;
      if (known_elements(result) != nullptr) {
        sizes_.insert(name);
      } else if (const AnyTensor* used = known_elements(tensors_.at(input));
                 used != nullptr && !takes_its_shape) {
        builder_.charge(std::ssize(storage_of(*used)));
        import_.sizes_used.push_back(*used);
      }
    }
  }

  void add_output(const Port& port) {
    const LazyTensor& tensor = find(port.name);
    check_port_type(tensor.type);
    if (port.type != DataType::undefined && port.type != tensor.type) {
      throw InputError(
          fmt::format("it is {}, but is declared as {}", name_of(tensor.type), name_of(port.type)));
    }
    if (!tensor.storage) throw UnsupportedError("it has no elements");
    // People free an input's axes, or change its batch, and leave the outputs as they were.
    if (port.shape && port.shape->size() == tensor.rank() && tensor.rank() > 1 && !sizes_vary_) {
      Shape declared = *port.shape;
      declared.front() = free_axis;
      check_declared(declared, tensor.shape);
    }
    builder_.add_output(value_of(builder_, tensor, same_axes(tensor.rank())), port.name,
                        tensor.type, tensor.quantization);
  }

  void note_tensors() {
    const auto stand_ins = find_quantized_forms(model_, readers_);
    for (const NodeRecord& node : model_.nodes) {
      for (const std::string& name : node.outputs) {
        const auto stand_in = stand_ins.find(name);
        const auto found = tensors_.find(stand_in != stand_ins.end() ? stand_in->second : name);
        if (found == tensors_.end()) continue;
        const LazyTensor& tensor = found->second;
        if (const auto id = value_so_far(tensor)) {
          const auto places = tensor.layout.is_contiguous()
                                  ? std::nullopt
                                  : std::optional(tensor.layout.indexing());
          builder_.note_tensor({name, node.name, node.op, tensor.shape, *id, places});
        }
      }
    }
  }

  const Model& model_;
  GraphBuilder builder_;
  ConstantReader constants_;
  Names images_;
  Readers readers_;
  std::map<std::string_view, LazyTensor> tensors_;
  /// The constants that stem from shapes.
  Names sizes_;
  bool sizes_vary_ = false;
  Import import_;
};

}  // namespace
}  // namespace onnx

ModelReader read_onnx(std::span<const uint8_t> file, const ImportOptions& options,
                      Evaluator evaluate) {
  const auto model = std::make_shared<const onnx::Model>(onnx::read_model(file));
  if (options.signature) throw InputError("an ONNX model has no signatures");
  onnx::check_operators(*model);
  ModelReader reader{.import = [=, &options](const std::vector<Shape>& shapes) {
    return onnx::Importer(*model, std::ssize(file), options, evaluate).run(shapes);
  }};
  for (const onnx::Port& port : model->inputs) reader.inputs.push_back(onnx::declared_input(port));
  return reader;
}

}  // namespace vtakit::importer
