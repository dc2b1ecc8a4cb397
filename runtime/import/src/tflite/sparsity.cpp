// A sparse tensor is a tree. Each *level* goes along an axis, or along the inside of an axis's
// blocks, and gives each node of the level above its children: all of them, or those that it lists.
// The leaves are the stored values.
//
//   0 5 0      the rows are dense                         places 0 and 3
//   6 0 7      the columns list (1 | 0 2), cut at 0 1 3   places 1, 3 and 5

#include "tflite/sparsity.hpp"

#include <algorithm>
#include <functional>

#include "check_limit.hpp"
#include "tensors/axes.hpp"
#include "tflite/tensors.hpp"
#include "vtakit/runtime/view.hpp"

namespace vtakit::importer::tflite {
namespace {

/// A small file could otherwise ask for any amount of memory.
constexpr int64_t max_sparse_elements = int64_t{1} << 24;

void check_sparsity(bool holds) {
  if (!holds) throw InputError("its sparsity is inconsistent");
}

template <class List>
std::vector<int64_t> widened(const void* list) {
  const auto values = to_vector(static_cast<const List*>(list)->values());
  return {values.begin(), values.end()};
}

std::vector<int64_t> numbers_of(IndexList kind, const void* list) {
  check_sparsity(list != nullptr);
  if (kind == IndexList::Int32List) return widened<Int32List>(list);
  if (kind == IndexList::Uint16List) return widened<Uint16List>(list);
  check_sparsity(kind == IndexList::Uint8List);
  return widened<Uint8List>(list);
}

/// With one axis for each level, in their order.
Indexing levels_of(const Sparsity& sparsity, const Shape& shape) {
  const std::vector<int32_t> order = to_vector(sparsity.order());
  const std::vector<int32_t> blocked = to_vector(sparsity.blocked_axes());
  check_sparsity(blocked.size() <= shape.size() && order.size() == shape.size() + blocked.size() &&
                 order.size() == flatbuffers::VectorLength(sparsity.levels()) &&
                 std::ranges::is_permutation(order, same_axes(order.size())));
  Indexing axes = Indexing::dense(shape);
  for (const int32_t axis : blocked) {
    const int64_t level = std::ranges::find(order, std::ssize(axes.shape)) - order.begin();
    const int64_t block = item(sparsity.levels(), level, "level").length();
    check_sparsity(axis >= 0 && axis < std::ssize(shape) && block > 0 &&
                   axes.shape[axis] % block == 0);
    const int64_t stride = axes.strides[axis];
    axes.shape.push_back(block);
    axes.strides.push_back(stride);
    axes.shape[axis] /= block;
    axes.strides[axis] *= block;
  }
  return axes.transposed({order.begin(), order.end()});
}

std::vector<int64_t> children_of(const std::vector<int64_t>& parents, const SparseLevel& level,
                                 int64_t length, int64_t stride) {
  std::vector<int64_t> children;
  if (!level.is_listed()) {
    for (const int64_t parent : parents) {
      for (int64_t i = 0; i < length; ++i) children.push_back(parent + i * stride);
    }
    return children;
  }
  const std::vector<int64_t> cuts = numbers_of(level.cuts_type(), level.cuts());
  const std::vector<int64_t> indices = numbers_of(level.indices_type(), level.indices());
  check_sparsity(cuts.size() == parents.size() + 1 && std::ranges::is_sorted(cuts) &&
                 cuts.front() == 0 && cuts.back() == std::ssize(indices));
  for (std::size_t parent = 0; parent < parents.size(); ++parent) {
    check_sparsity(cuts[parent + 1] - cuts[parent] <= length);
    for (int64_t i = cuts[parent]; i < cuts[parent + 1]; ++i) {
      check_sparsity(indices[i] >= 0 && indices[i] < length);
      children.push_back(parents[parent] + indices[i] * stride);
    }
  }
  return children;
}

}  // namespace

std::vector<int64_t> dense_places(const Sparsity& sparsity, const Shape& shape) {
  check_limit("the number of elements of a sparse tensor", element_count(shape), 1,
              max_sparse_elements);
  const Indexing levels = levels_of(sparsity, shape);
  std::vector<int64_t> places{0};
  for (int64_t level = 0; level < std::ssize(levels.shape); ++level) {
    places = children_of(places, item(sparsity.levels(), level, "level"), levels.shape[level],
                         levels.strides[level]);
  }
  return places;
}

}  // namespace vtakit::importer::tflite
