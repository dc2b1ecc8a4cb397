#pragma once

// All that a graph, its passes and the compiler know of an operator `Op`:
//
//   traits<Op>          what holds for every node of that type
//   infer(op, inputs)   what follows for one node from its parameters and inputs
//
// operators.hpp gives both beside each operator.

#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>

#include "vtakit/runtime/value.hpp"
#include "vtakit/runtime/view.hpp"

namespace vtakit {

enum class Runs : uint8_t {
  on_host,
  /// Some core has a form of it. The compiler says under which conditions.
  on_device,
};

/// Of inputs: one or more.
inline constexpr std::size_t any_number = 0;

struct Traits {
  constexpr Traits(std::string_view its_name, std::size_t input_count, Runs where,
                   std::string_view what_it_gives)
      : name(its_name), inputs(input_count), runs(where), summary(what_it_gives) {}

  template <class Op>
  static constexpr Traits missing() {
    static_assert(std::is_void_v<Op>, "this operator needs its `traits` in operators.hpp");
    return {"", 1, Runs::on_host, ""};
  }

  std::string_view name;
  std::size_t inputs;
  Runs runs;
  /// For the manual.
  std::string_view summary;
};

template <class Op>
inline constexpr Traits traits = Traits::missing<Op>();

/// A visitor of operators may have one branch for all of these, but needs a case for each other.
template <class Op>
concept HostOnly = traits<Op>.runs == Runs::on_host;

/// A node's result, and what it takes to compute.
struct Inferred {
  Shape shape;
  ElementType type = ElementType::int8;
  /// An axis of an input is parallel if the operator treats its indices alike and apart, as it must
  /// those of a batch. For each input, this has the shape in which the operator takes it, and the
  /// stride that each parallel axis has in the result; 0 for the other axes. To leave it empty is
  /// safe: a model with such a node is not cut into samples.
  std::vector<Indexing> parallel_axes;
  std::optional<Quantization> quantization;
  /// As the frameworks count them.
  int64_t macs = 0;
  /// Of the weights or lists that the operator holds.
  int64_t parameter_bytes = 0;
  /// Each element depends on the inputs at its own place alone, and everywhere in the same way.
  bool is_elementwise = false;
  /// Each element is one of the inputs', or padding, and so keeps its quantisation.
  bool selects = false;
  bool slides_window = false;
};

/// A node's inputs, of which there are as many as its traits say.
class Operands {
 public:
  explicit Operands(std::span<const Value* const> values) : values_(values) {}

  std::size_t size() const { return values_.size(); }
  const Value& operator[](std::size_t index) const { return *values_[index]; }

  /// The type that they all have. Throws UnsupportedError if it is none of these, and InputError if
  /// they differ.
  ElementType type_among(std::initializer_list<ElementType> supported) const;
  /// The result of an elementwise operator. The inputs broadcast as NumPy's do.
  Inferred elementwise(ElementType type) const;
  /// The result of an operator that works along `axes` of its first input, and treats the indices
  /// of the others alike and apart. `shape` has as many axes as that input.
  Inferred along(const Axes& axes, Shape shape, ElementType type) const;

 private:
  std::span<const Value* const> values_;
};

}  // namespace vtakit
