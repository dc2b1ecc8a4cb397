#pragma once

#include <filesystem>
#include <span>

#include "vtakit/runtime/graph.hpp"
#include "vtakit/runtime/import_options.hpp"

namespace vtakit {

/// These take TFLite or ONNX, told apart by content, and simplify its graph. They throw InputError
/// for a model that is damaged, and its subclass UnsupportedError for one that is over a limit or
/// not supported.
Graph parse_model(std::span<const uint8_t> file, const ImportOptions& options = {});
Graph load_model(const std::filesystem::path& file, ImportOptions options = {});

/// The operators that the importers take, and all limits, in Markdown.
std::string operator_manual();

}  // namespace vtakit
