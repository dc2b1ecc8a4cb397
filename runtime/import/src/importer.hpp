#pragma once

// What the importers have in common.

#include "import_model.hpp"
#include "obstacles.hpp"

namespace vtakit::importer {

template <class... Operators>
OperatorNames becomes() {
  return {traits<Operators>.name...};
}

inline constexpr int64_t free_axis = -1;

struct DeclaredInput {
  std::string name;
  /// With `free_axis` for each size that the model leaves free.
  Shape shape;
  /// The sizes to take if no array is given, where the file has any.
  Shape usual;
};

/// A model as a graph, for one size of its inputs.
struct Import {
  Graph graph;
  /// Of the results of the file's nodes, in order.
  std::vector<Shape> shapes;
  /// The constants that stem from shapes and that a node takes as anything but its result's shape.
  std::vector<AnyTensor> sizes_used;
};

/// A file that has been read. It refers to the file's bytes and to the options.
struct ModelReader {
  std::vector<DeclaredInput> inputs;
  /// Takes a shape for each input.
  std::function<Import(const std::vector<Shape>&)> import;
};

/// Throws InputError unless `found` has the sizes of `declared`, apart from its free axes. This
/// catches most damage to a size, a stride or a pad before it costs anything.
void check_declared(const Shape& declared, const Shape& found);

/// `axis`, counted from the end if it is negative. Throws InputError if there is no such axis.
int64_t absolute_axis(int64_t axis, std::size_t rank);

/// `wanted`, in which one size may be -1, for a tensor of the shape `input`.
Shape complete_shape(Shape wanted, const Shape& input);

/// Python's `[begin:end:step]` on an axis of `length`.
StridedSlice::Range slice_range(int64_t begin, int64_t end, int64_t step, int64_t length);

/// The two pixels around `place`, on an axis of `length`. Beyond an end, both are the one there.
Interpolate::Mixture mixture_at(double place, int64_t length);

/// The source of each index of an axis of `length` that is padded with its mirror images. These
/// leave out the index at the edge, unless `repeats_edge`.
std::vector<int64_t> mirrored_sources(int64_t length, int64_t before, int64_t after,
                                      bool repeats_edge);

bool is_tflite(std::span<const uint8_t> file);
ModelReader read_tflite(std::span<const uint8_t> file, const ImportOptions& options,
                        Evaluator evaluate);
/// Takes whatever is not TFLite, and so is the one to say that a file is no model at all.
ModelReader read_onnx(std::span<const uint8_t> file, const ImportOptions& options,
                      Evaluator evaluate);

}  // namespace vtakit::importer
