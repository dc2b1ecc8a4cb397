#pragma once

// On vtax, elementwise layers between a value of the host's and the device's first layers become a
// table that the host applies as it packs that value. An image has few channels, so constants may
// differ between those, as a normalisation's do: each channel then has a table of its own. The
// first convolution still reads what the host wrote, and so keeps its folded taps.

#include <map>

#include "place/place.hpp"

namespace vtakit::compiler {

/// The input of an elementwise node that is no constant.
ValueId argument_of(const Node& node, const Graph& graph);

class InputTables {
 public:
  /// The nodes that are `unread` do not count as readers.
  InputTables(const Graph& graph, const std::vector<bool>& unread, const Config& config);

  /// Whether the node can be part of a table, if the host has its argument.
  bool can_absorb(std::size_t index) const { return can_absorb_[index]; }
  void absorb(std::size_t index);
  /// Lets each feed of an absorbed node's result start from what the host has.
  void complete(std::vector<Feed>& feeds) const;

 private:
  const Graph& graph_;
  std::vector<bool> can_absorb_;
  /// By their results.
  std::map<ValueId, std::size_t> absorbed_;
};

}  // namespace vtakit::compiler
