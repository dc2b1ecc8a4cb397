#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "vtakit/hw/rtl.hpp"
#include "vtakit/isa/config.hpp"
#include "vtakit/runtime/model_file.hpp"
#include "vtakit/runtime/stages.hpp"

namespace vtakit::apps {

enum ExitStatus : uint8_t { success = 0, wrong_result = 1, unusable_input = 2, own_bug = 3 };

using Path = std::filesystem::path;

struct CommonOptions {
  /// By default the model, or for cosim the RTL.
  std::optional<std::string> backend;
  RtlOptions rtl;
  std::optional<std::string> kernels;
  std::optional<Path> config;
  Config::Settings settings;
  std::optional<Path> technology;
  std::optional<Path> json;
  std::optional<Path> dump;
  std::optional<Path> trace;
  /// For `--report`.
  std::optional<Path> page;
};

struct RunOptions {
  Path model;
  std::vector<Path> inputs;
  /// The signature and the arithmetic.
  ImportOptions import;
  std::vector<Path> outputs;
  /// Each is `LAYER:TILING`.
  std::vector<std::string> tilings;
  /// By default one for each core.
  std::optional<int64_t> jobs;
};

struct CompileOptions {
  Path model;
  /// Only their shapes count.
  std::vector<Path> inputs;
  ImportOptions import;
  std::vector<std::string> tilings;
  std::optional<Path> output;
  std::set<Stage> stages;
};

struct CompareOptions {
  Path reference;
  Path other;
  std::vector<Path> inputs;
  ImportOptions import;
};

struct ConvOptions {
  std::string input;
  int64_t filters = 0;
  std::string kernel;
  std::string stride = "1x1";
  std::string pad = "same";
  std::string dilation = "1x1";
  int64_t groups = 1;
  std::optional<int32_t> shift;
  uint32_t seed = 1;
  std::string tiling;
};

struct ExecOptions {
  Path program;
  std::optional<Path> output;
  std::optional<Path> expect;
  bool no_check = false;
};

struct CosimOptions {
  /// A program folder, or a model file.
  Path subject;
  std::vector<Path> inputs;
  ImportOptions import;
  bool no_check = false;
};

struct CheckCommandOptions {
  Path program;
  bool portable = false;
};

struct AreaOptions {
  std::optional<Path> json;
};

struct BuildRtlOptions {
  /// A folder or a list of files; by default vtakit's own core.
  std::optional<Path> sources;
  std::string top;
  std::optional<Path> output;
  bool no_observe = false;
  bool coverage = false;
  bool any_cpu = false;
  bool print_sources = false;
};

struct AsmOptions {
  Path source;
  Path output;
};

struct DisasmOptions {
  Path program;
  std::optional<Path> output;
  bool no_data = false;
};

struct DebugOptions {
  Path program;
};

class Invocation;

ExitStatus run_command(Invocation& invocation, const RunOptions& options);
ExitStatus compile_command(Invocation& invocation, const CompileOptions& options);
ExitStatus compare_command(Invocation& invocation, const CompareOptions& options);
ExitStatus conv_command(Invocation& invocation, const ConvOptions& options);
ExitStatus exec_command(Invocation& invocation, const ExecOptions& options);
ExitStatus cosim_command(Invocation& invocation, const CosimOptions& options);
ExitStatus check_command(Invocation& invocation, const CheckCommandOptions& options);
ExitStatus area_command(Invocation& invocation, const AreaOptions& options);
ExitStatus build_rtl_command(Invocation& invocation, const BuildRtlOptions& options);
ExitStatus asm_command(Invocation& invocation, const AsmOptions& options);
ExitStatus disasm_command(Invocation& invocation, const DisasmOptions& options);
ExitStatus debug_command(Invocation& invocation, const DebugOptions& options);

}  // namespace vtakit::apps
