#pragma once

// What a model does with its tensors, found before any node is translated.

#include <set>

#include "onnx/model.hpp"

namespace vtakit::importer::onnx {

using Names = std::set<std::string_view>;

/// The tensors that a convolution or a pool reads, at once or through operators that keep axes.
Names find_images(const Model& model);

/// How often each tensor is read, for those that are.
using Readers = std::map<std::string_view, int64_t>;
Readers readers_in(const Model& model);

/// For each tensor that only a QuantizeLinear reads, that node's result. The rest of the model sees
/// only this, whose range may do the work of a Relu that the quantiser dropped.
std::map<std::string_view, std::string_view> find_quantized_forms(const Model& model,
                                                                  const Readers& readers);

}  // namespace vtakit::importer::onnx
