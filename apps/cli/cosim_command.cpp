#include <fmt/format.h>

#include "invocation.hpp"

namespace vtakit::apps {

ExitStatus cosim_command(Invocation& invocation, const CosimOptions& options) {
  std::error_code ignored;
  const bool is_model = std::filesystem::is_regular_file(options.subject, ignored);
  if (!is_model && !options.inputs.empty() && std::filesystem::exists(options.subject, ignored)) {
    throw InputError(fmt::format("-i is for a model file, and {} is not one",
                                 printable(options.subject.string())));
  }
  invocation.use_cosimulation();
  if (is_model || !options.inputs.empty()) {
    return run_command(invocation, {options.subject, options.inputs, options.import});
  }
  if (options.import.signature || options.import.arithmetic != TfliteArithmetic::micro) {
    throw InputError("--signature and --arithmetic are for a model file");
  }
  return exec_command(invocation, {.program = options.subject, .no_check = options.no_check});
}

}  // namespace vtakit::apps
