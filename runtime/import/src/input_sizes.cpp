#include "input_sizes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "batch_proof.hpp"
#include "vtakit/runtime/samples.hpp"

namespace vtakit::importer {
namespace {

using Shapes = std::vector<Shape>;

/// The batches with which a model is tried, until one is within the limits. A large one shows that
/// x[:100] is not all of x, and a prime is unlikely to divide another axis.
constexpr std::array<int64_t, 4> trial_batches{65521, 251, 7, 2};

bool has_free_first_axis(const DeclaredInput& input) {
  return !input.shape.empty() && input.shape.front() == free_axis;
}

/// For each input, the shape of its array, or null.
std::vector<const Shape*> arrays_for(const ModelReader& model, const ImportOptions& options) {
  std::map<std::string_view, std::size_t> by_name;
  for (std::size_t i = 0; const std::string& name : options.input_names) by_name[name] = i++;
  const bool are_named = std::ranges::all_of(
      model.inputs, [&](const DeclaredInput& input) { return by_name.contains(input.name); });
  std::vector<const Shape*> arrays;
  for (const DeclaredInput& input : model.inputs) {
    const std::size_t index = are_named ? by_name[input.name] : arrays.size();
    arrays.push_back(index < options.input_shapes.size() ? &options.input_shapes[index] : nullptr);
  }
  return arrays;
}

[[noreturn]] void refuse_unsized(std::size_t axis) {
  throw InputError(fmt::format("the model leaves axis {} free, and no input gives its size", axis));
}

Shape bind_free_axes(const DeclaredInput& input, const Shape* array) {
  Shape shape = input.shape;
  const Shape& given = array != nullptr ? *array : input.usual;
  // From the end, since the array may lack the batch axis, or stack samples along another.
  for (std::size_t from_end = 0; from_end < shape.size(); ++from_end) {
    const std::size_t axis = shape.size() - 1 - from_end;
    if (shape[axis] != free_axis) continue;
    if (from_end >= given.size() && axis != 0) refuse_unsized(axis);
    shape[axis] = from_end < given.size() ? given.rbegin()[from_end] : 1;
  }
  return shape;
}

class InputSizer {
 public:
  InputSizer(const ModelReader& model, const ImportOptions& options)
      : model_(model), arrays_(arrays_for(model, options)) {
    for (const DeclaredInput& input : model.inputs) {
      if (has_free_first_axis(input)) free_.push_back(whole_.size());
      whole_.push_back(with_context(describe("input", input.name),
                                    [&] { return bind_free_axes(input, arrays_[whole_.size()]); }));
    }
  }

  Graph graph() const {
    if (free_.empty() || !may_be_cut()) return whole_graph();
    std::optional<Import> one;
    try {
      one = model_.import(with_batch(1));
    } catch (const InputError& error) {
      if (whole_ != with_batch(1)) return whole_graph_despite(error);
      check_first_axis_is_given();
      throw;
    }
    if (const auto rows = hold_equally_many(one->graph) ? proved_batch(*one) : std::nullopt) {
      return marked(std::move(one->graph), FirstAxis::batch, rows);
    }
    if (whole_ == with_batch(1)) return marked(std::move(one->graph), FirstAxis::sized);
    return with_context("axis 0 is no batch, so the input sets its size",
                        [&] { return whole_graph(); });
  }

 private:
  Shapes with_batch(int64_t size) const {
    Shapes shapes = whole_;
    for (const std::size_t index : free_) shapes[index].front() = size;
    return shapes;
  }

  std::optional<Import> try_import(const Shapes& shapes) const {
    try {
      return model_.import(shapes);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  Graph marked(Graph graph, FirstAxis kind, std::optional<int64_t> proved_rows = {}) const {
    for (const std::size_t index : free_)
      graph.set_first_axis(graph.inputs()[index], kind, proved_rows);
    return graph;
  }

  Graph whole_graph() const { return marked(model_.import(whole_).graph, FirstAxis::sized); }

  /// Not if the file, or an array with a further axis, says what one sample is.
  bool may_be_cut() const {
    return std::ranges::all_of(free_, [&](std::size_t index) {
      const Shape* array = arrays_[index];
      return whole_[index].front() == 1 ||
             (array != nullptr && array->size() == whole_[index].size());
    });
  }

  /// Otherwise one array is meant for all rows of another.
  bool hold_equally_many(const Graph& one) const {
    std::set<int64_t> counts;
    for (std::size_t index = 0; index < arrays_.size(); ++index) {
      if (arrays_[index] == nullptr) continue;
      const auto count = count_samples(*arrays_[index], one[one.inputs()[index]]);
      if (count) counts.insert(*count);
    }
    return counts.size() <= 1;
  }

  /// The length up to which axis 0 is a batch, if it is one for the arrays at hand.
  std::optional<int64_t> proved_batch(const Import& one) const {
    int64_t rows = 0;
    for (const std::size_t index : free_) rows = std::max(rows, whole_[index].front());
    for (const int64_t size : trial_batches) {
      const auto many = try_import(with_batch(size));
      if (!many) continue;
      if (!is_batch(one, *many, free_, size)) return std::nullopt;
      if (rows <= size) return size;
      // A trial of 251 rows cannot show that x[:260] is not all of an array of 300.
      const auto all = try_import(with_batch(rows));
      return !all || is_batch(one, *all, free_, rows) ? std::optional(rows) : std::nullopt;
    }
    // Exporters free the axis and leave a reshape to [1, ...] behind it. That fixes it at 1.
    const auto is_one_row = [&](ValueId id) {
      return !one.graph[id].shape.empty() && one.graph[id].shape.front() == 1;
    };
    if (!std::ranges::all_of(one.graph.outputs(), is_one_row) || try_import(whole_))
      return std::nullopt;
    return max_tensor_elements;
  }

  // These two are for a model that fails with the size 1, as one does whose window needs more rows.

  void check_first_axis_is_given() const {
    constexpr int64_t ample = 256;
    const std::size_t first = free_.front();
    if (arrays_[first] != nullptr || !try_import(with_batch(ample))) return;
    with_context(describe("input", model_.inputs[first].name), [] { refuse_unsized(0); });
  }

  Graph whole_graph_despite(const InputError& with_one) const {
    try {
      return whole_graph();
    } catch (const InputError& error) {
      if (std::string_view(error.what()) == with_one.what()) throw;
      const std::string both =
          fmt::format("{}; and if axis 0 is cut into samples, {}", error.what(), with_one.what());
      if (dynamic_cast<const UnsupportedError*>(&error) != nullptr) throw UnsupportedError(both);
      throw InputError(both);
    }
  }

  const ModelReader& model_;
  std::vector<const Shape*> arrays_;
  /// The inputs whose axis 0 is free.
  std::vector<std::size_t> free_;
  /// The shapes if nothing is cut.
  Shapes whole_;
};

}  // namespace

Graph sized_graph(const ModelReader& model, const ImportOptions& options) {
  return InputSizer(model, options).graph();
}

}  // namespace vtakit::importer
