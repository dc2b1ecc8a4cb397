// Walks a model's nodes in order, and hands each to its translation.
//
// A refusal names every obstacle, so the walk goes on past one, with a stand-in for the node's
// results. That has the type and the shape which the file declares. If it declares none, the
// stand-in is a guess, and so is all that stems from it. Of a node that reads a guess, only the
// attributes and the constants can be judged.

#include <algorithm>

#include <fmt/format.h>

#include "onnx/operators.hpp"
#include "onnx/usage.hpp"

namespace vtakit::importer {
namespace onnx {
namespace {

/// Older ones broadcast by other rules, and no quantiser writes them.
constexpr int64_t oldest_opset = 7;

bool is_port_type(DataType type) {
  using enum DataType;
  return std::ranges::count(std::array{float32, int8, uint8, int32, int64, boolean}, type) > 0;
}

void check_port_type(DataType type) {
  if (!is_port_type(type)) {
    throw UnsupportedError(fmt::format("the type {} is not supported", name_of(type)));
  }
}

bool is_usable(const Port& port) { return is_port_type(port.type) && port.shape; }

/// For a model that is walked only for its obstacles. The size leaves room for a few strides.
Shape with_any_sizes(const Port& port) {
  Shape shape = port.shape.value_or(Shape());
  if (!shape.empty() && shape.front() == free_axis) shape.front() = 1;
  std::ranges::replace(shape, free_axis, 64);
  return shape;
}

/// Those that show before anything is translated.
Obstacles evident_obstacles(const Model& model) {
  Obstacles obstacles;
  for (const NodeRecord& node : model.nodes) {
    if (find_row(node.full_op()) == nullptr) obstacles.add_operator(printable(node.full_op()));
  }
  for (const Port& port : model.inputs) {
    obstacles.attempt([&] {
      with_context(describe("input", port.name), [&] {
        check_port_type(port.type);
        if (!port.shape) throw UnsupportedError("the model does not say how many axes it has");
      });
    });
  }
  if (model.opset < oldest_opset) {
    obstacles.add(UnsupportedError(
        fmt::format("opset {} is not supported, only {} and later", model.opset, oldest_opset)));
    obstacles.refuse_if_any();
  }
  return obstacles;
}

/// The graph names the node in its own complaints.
void naming(const NodeRecord& node, const auto& action) {
  try {
    action();
  } catch (Error& error) {
    const std::string subject = describe(node.op, node.name);
    if (!std::string_view(error.what()).starts_with(subject + ": ")) error.add_context(subject);
    throw;
  }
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

  Import run(const std::vector<Shape>& shapes, Obstacles evident = {}) && {
    obstacles_ = std::move(evident);
    for (std::size_t index = 0; const Port& port : model_.inputs) {
      const Shape& shape = shapes[index++];
      const auto add = [&] { add_input(port, shape); };
      if (!is_usable(port) || !attempt("input", port, add)) guess(port.name, {});
    }
    for (const NodeRecord& node : model_.nodes) add_node(node);
    for (const Port& port : model_.outputs) attempt("output", port, [&] { add_output(port); });
    obstacles_.refuse_if_any();
    note_tensors();
    import_.graph = std::move(builder_).finish();
    return std::move(import_);
  }

 private:
  using Inputs = std::vector<const LazyTensor*>;

  bool attempt(std::string_view role, const Port& port, const std::function<void()>& action) {
    return obstacles_.attempt([&] { with_context(describe(role, port.name), action); });
  }

  bool attempt(const NodeRecord& node, const std::function<void()>& action) {
    return obstacles_.attempt([&] { naming(node, action); });
  }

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
    define_input(port.name, port.type, shape);
  }

  /// `name` is the model's own string, which outlives the walk.
  void define_input(const std::string& name, DataType type, const Shape& shape) {
    const ValueId id = builder_.add_input(name, shape, type);
    define(name, lazy_tensor(type, shape, same_axes(shape.size()), id, {}));
  }

  void add_node(const NodeRecord& node) {
    Inputs inputs(node.inputs.size());
    bool has_inputs = true;
    bool reads_guess = false;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const std::string& name = node.inputs[index];
      if (name.empty()) continue;
      has_inputs &= attempt(node, [&] { inputs[index] = &find(name); });
      reads_guess |= guesses_.contains(name);
    }
    if (reads_guess) guesses_.insert(node.outputs.begin(), node.outputs.end());
    const Row* row = find_row(node.full_op());
    if (row != nullptr) {
      attempt(node, [&] { translate(*row, node, inputs, has_inputs && !reads_guess); });
    }
    for (const std::string& name : node.outputs) {
      if (readers_.contains(name) && !tensors_.contains(name)) stand_in_for(name, inputs);
    }
  }

  /// A failure counts only if the inputs `are_certain`, and no attribute explains it.
  void translate(const Row& row, const NodeRecord& node, const Inputs& inputs, bool are_certain) {
    const bool feeds_image = !node.outputs.empty() && images_.contains(node.outputs.front());
    OperatorReader reader({builder_, constants_, model_.opset}, node, inputs, feeds_image);
    try {
      std::vector<LazyTensor> results{row.translate(reader)};
      std::ranges::move(reader.further_results(), std::back_inserter(results));
      reader.object_to_unread();
      define_results(node, std::move(results), are_constant(inputs));
    } catch (const InputError&) {
      if (are_certain && reader.objections().empty()) throw;
    }
    for (const std::string& objection : reader.objections()) {
      attempt(node, [&] { throw UnsupportedError(objection); });
    }
  }

  static bool are_constant(const Inputs& inputs) {
    return std::ranges::all_of(
        inputs, [](const LazyTensor* input) { return input == nullptr || input->is_constant; });
  }

  void stand_in_for(const std::string& name, const Inputs& inputs) {
    const auto declared = model_.declared.find(name);
    // Its readers may need the values of a constant, which no stand-in has.
    if (declared != model_.declared.end() && is_usable(declared->second) && !are_constant(inputs)) {
      const Port& port = declared->second;
      if (attempt("tensor", port, [&] { add_input(port, with_any_sizes(port)); })) return;
    }
    guess(name, inputs);
  }

  /// Most operators give a result like their first input.
  void guess(const std::string& name, const Inputs& inputs) {
    guesses_.insert(name);
    if (!inputs.empty() && inputs.front() != nullptr) {
      tensors_.emplace(name, *inputs.front());
    } else {
      obstacles_.attempt([&] { define_input(name, DataType::float32, {}); });
    }
  }

  void define_results(const NodeRecord& node, std::vector<LazyTensor> results, bool is_constant) {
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
    if (port.type != DataType::undefined) check_port_type(port.type);
    if (guesses_.contains(port.name)) return;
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
    const auto forms = find_quantized_forms(model_, readers_);
    for (const NodeRecord& node : model_.nodes) {
      for (const std::string& name : node.outputs) {
        const auto form = forms.find(name);
        const auto found = tensors_.find(form != forms.end() ? form->second : name);
        if (found == tensors_.end()) continue;
        const LazyTensor& tensor = found->second;
        if (const auto id = value_so_far(tensor)) {
          std::optional<Indexing> places;
          if (!tensor.layout.is_contiguous()) places = tensor.layout.indexing();
          builder_.note_tensor({name, node.name, node.op, tensor.shape, *id, std::move(places)});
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
  Obstacles obstacles_;
  Names guesses_;
  Import import_;
};

}  // namespace
}  // namespace onnx

ModelReader read_onnx(std::span<const uint8_t> file, const ImportOptions& options,
                      Evaluator evaluate) {
  const auto model = std::make_shared<const onnx::Model>(onnx::read_model(file));
  if (options.signature) throw InputError("an ONNX model has no signatures");
  if (Obstacles evident = onnx::evident_obstacles(*model); !evident.empty()) {
    // This throws, and does not wait for the sizes of the inputs.
    std::vector<Shape> shapes(model->inputs.size());
    std::ranges::transform(model->inputs, shapes.begin(), onnx::with_any_sizes);
    onnx::Importer(*model, std::ssize(file), options, evaluate).run(shapes, std::move(evident));
  }
  ModelReader reader{.import = [=, &options](const std::vector<Shape>& shapes) {
    return onnx::Importer(*model, std::ssize(file), options, evaluate).run(shapes);
  }};
  for (const onnx::Port& port : model->inputs) reader.inputs.push_back({port.name, *port.shape});
  return reader;
}

}  // namespace vtakit::importer
