#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "importer.hpp"
#include "tflite/operators.hpp"

namespace vtakit::importer {
namespace {

using tflite::BuiltinOperator;

static_assert(max_model_bytes < FLATBUFFERS_MAX_BUFFER_SIZE);
constexpr uint32_t schema_version = 3;

const tflite::Model& verified_model(std::span<const uint8_t> file) {
  flatbuffers::Verifier verifier(file.data(), file.size());
  if (!tflite::VerifyModelBuffer(verifier)) throw InputError("the model is truncated or damaged");
  const tflite::Model& model = *tflite::GetModel(file.data());
  if (model.version() != schema_version) {
    throw UnsupportedError(
        fmt::format("TFLite schema version {} is not supported", model.version()));
  }
  return model;
}

BuiltinOperator builtin_of(const tflite::OperatorCode& code) {
  return std::max(code.code(), static_cast<BuiltinOperator>(code.small_code()));
}

std::string name_of(const tflite::OperatorCode& code) {
  const BuiltinOperator builtin = builtin_of(code);
  if (builtin == BuiltinOperator::CUSTOM) {
    return describe("CUSTOM", tflite::short_text(code.custom_name()));
  }
  const std::string name = tflite::EnumNameBuiltinOperator(builtin);
  return name.empty() ? fmt::format("operator {}", static_cast<int>(builtin)) : name;
}

/// Null for a model without signatures, which runs its first subgraph.
const tflite::Signature* chosen_signature(const tflite::Model& model,
                                          const std::optional<std::string>& wanted) {
  const auto* signatures = model.signatures();
  if (flatbuffers::VectorLength(signatures) == 0) {
    if (wanted) throw InputError("the model has no signatures");
    return nullptr;
  }
  if (!wanted && signatures->size() == 1) return signatures->Get(0);
  const std::string key = wanted.value_or("serving_default");
  std::set<std::string> keys;
  for (const tflite::Signature* signature : *signatures) {
    if (flatbuffers::GetStringView(signature->key()) == key) return signature;
    keys.insert(printable(tflite::short_text(signature->key())));
  }
  throw InputError(fmt::format("the model has no {}; name one of its signatures: {}",
                               describe("signature", key), fmt::join(keys, ", ")));
}

const tflite::OperatorCode& code_of(const tflite::Model& model, const tflite::Operator& op) {
  return tflite::item(model.operator_codes(), op.opcode_index(), "operator code");
}

int64_t output_count(const tflite::Row& row, const tflite::Operator& op) {
  const int64_t count = flatbuffers::VectorLength(op.outputs());
  if (count == 0 || (count > 1 && !row.has_many_outputs)) {
    throw InputError(fmt::format("{} must have one output{}",
                                 tflite::EnumNameBuiltinOperator(row.code),
                                 row.has_many_outputs ? " or more" : ""));
  }
  return count;
}

/// The ports stay in the subgraph's order, as the interpreter's own are.
void name_ports(const tflite::Signature& signature, tflite::TensorReader& tensors, Graph& graph) {
  for (const auto* ports : {signature.inputs(), signature.outputs()}) {
    if (ports == nullptr) continue;
    for (const tflite::NamedTensor* port : *ports) {
      if (const auto id = tensors.find_port(static_cast<int32_t>(port->tensor()))) {
        graph.set_signature_name(*id, tflite::short_text(port->name()));
      }
    }
  }
}

/// Translates a subgraph. It goes on past what it cannot translate, to find all such obstacles.
class SubgraphImporter {
 public:
  SubgraphImporter(std::span<const uint8_t> file, const tflite::SubGraph& subgraph,
                   TfliteArithmetic arithmetic, Evaluator evaluate)
      : model_(*tflite::GetModel(file.data())),
        subgraph_(subgraph),
        arithmetic_(arithmetic),
        evaluate_(evaluate),
        tensors_(file, subgraph, import_) {}

  Import run(const std::vector<Shape>& shapes, const tflite::Signature* signature) && {
    for (std::size_t i = 0; const int32_t index : tflite::to_vector(subgraph_.inputs())) {
      if (!obstacles_.attempt([&] { tensors_.add_input(index, shapes[i++]); })) lost_[index] = true;
    }
    if (subgraph_.operators() != nullptr) {
      for (const tflite::Operator* op : *subgraph_.operators()) add(*op);
    }
    obstacles_.refuse_if_any();
    for (const int32_t index : tflite::to_vector(subgraph_.outputs())) {
      import_.graph.add_output(tensors_.port(index));
    }
    if (signature != nullptr) name_ports(*signature, tensors_, import_.graph);
    return std::move(import_);
  }

 private:
  void add(const tflite::Operator& op) {
    const tflite::OperatorCode& code = code_of(model_, op);
    const tflite::Row* row = tflite::find_row(builtin_of(code));
    if (row == nullptr) obstacles_.add_operator(name_of(code));
    const std::vector<int32_t> operands = tflite::to_vector(op.inputs());
    const auto is_lost = [&](int32_t index) { return lost_.contains(index); };
    if (row != nullptr && std::ranges::none_of(operands, is_lost) &&
        obstacles_.attempt([&] { translate(*row, op); })) {
      return;
    }
    const bool is_computed = std::ranges::any_of(operands, [&](int32_t index) {
      return is_lost(index) ? lost_[index] : tensors_.is_computed(index);
    });
    for (const int32_t index : tflite::to_vector(op.outputs())) {
      obstacles_.attempt([&] { tensors_.stand_in(index, is_computed); });
      if (!tensors_.find(index)) lost_[index] = is_computed;
    }
  }

  void translate(const tflite::Row& row, const tflite::Operator& op) {
    const int64_t outputs = output_count(row, op);
    for (int64_t output = 0; output < outputs; ++output) {
      tflite::OperatorReader(row.code, op, output, tensors_, import_.graph, arithmetic_, evaluate_)
          .add_to_graph(row.translate);
    }
  }

  const tflite::Model& model_;
  const tflite::SubGraph& subgraph_;
  TfliteArithmetic arithmetic_;
  Evaluator evaluate_;
  Import import_;
  tflite::TensorReader tensors_;
  Obstacles obstacles_;
  /// The tensors that an obstacle has left without a value, and whether each stems from an input.
  std::map<int32_t, bool> lost_;
};

}  // namespace

bool is_tflite(std::span<const uint8_t> file) {
  constexpr std::size_t identifier_end = 8;
  return file.size() >= identifier_end && tflite::ModelBufferHasIdentifier(file.data());
}

ModelReader read_tflite(std::span<const uint8_t> file, const ImportOptions& options,
                        Evaluator evaluate) {
  const tflite::Model& model = verified_model(file);
  const tflite::Signature* signature = chosen_signature(model, options.signature);
  const tflite::SubGraph& subgraph =
      tflite::item(model.subgraphs(), signature != nullptr ? signature->subgraph() : 0, "subgraph");

  ModelReader reader;
  Import unused;
  for (const int32_t index : tflite::to_vector(subgraph.inputs())) {
    reader.inputs.push_back(tflite::TensorReader(file, subgraph, unused).declared_input(index));
  }
  reader.import = [=, &subgraph, &options](const std::vector<Shape>& shapes) {
    return SubgraphImporter(file, subgraph, options.arithmetic, evaluate).run(shapes, signature);
  };
  return reader;
}

}  // namespace vtakit::importer
