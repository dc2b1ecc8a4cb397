#pragma once

#include "importer.hpp"

namespace vtakit::importer {

/// The model's graph for the arrays of `options`: that of one sample if its free axis 0 is a batch,
/// and otherwise that of the arrays as they are.
Graph sized_graph(const ModelReader& model, const ImportOptions& options);

}  // namespace vtakit::importer
