#include <csignal>
#include <iostream>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "files/assembly_data.hpp"
#include "invocation.hpp"
#include "vtakit/isa/assembly.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/isa/program_folder.hpp"

namespace vtakit::apps {
namespace {

/// Room for a listing of the largest program.
constexpr int64_t max_text_bytes = 4 * max_memory_bytes;

}  // namespace

ExitStatus asm_command(Invocation& invocation, const AsmOptions& options) {
  const std::optional<Path> aside = claim_program_folder(options.output, "-o", invocation.files);
  const Bytes text = read_file(options.source, max_text_bytes);
  const Program program = assemble(
      as_text(text),
      {.file_name = options.source,
       .config = invocation.options().config ? std::optional(invocation.config()) : std::nullopt,
       .settings = invocation.options().settings,
       .load_values = [&](const std::string& name) {
         return whole_numbers_in(options.source.parent_path() / name);
       }});
  write_program(program, options.output, invocation.files);
  if (aside) {
    spdlog::warn("{} belongs to the old program, and becomes {}", expected_memory_file,
                 printable(aside->string()));
  }
  fmt::print("Assembled {} instructions and {} bytes of memory.\n", instruction_count(program),
             program.memory.size());
  return success;
}

ExitStatus disasm_command(Invocation& invocation, const DisasmOptions& options) {
  if (options.output) invocation.claim(*options.output, "-o");
  const Program program = invocation.read_program(options.program);
  // A listing is often piped into head, and there is then nothing to clean up or complain of.
  if (!options.output) std::signal(SIGPIPE, SIG_DFL);
  write_listing(program, options.output ? invocation.files.open(*options.output) : std::cout,
                !options.no_data);
  return success;
}

}  // namespace vtakit::apps
