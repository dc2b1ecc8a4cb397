#include "vtakit/isa/files.hpp"

#include <fmt/format.h>

#include "files/paths.hpp"
#include "vtakit/base/folder_record.hpp"

namespace vtakit {
namespace {

std::vector<std::string> program_file_names(bool with_expected) {
  std::vector<std::string> names{"config.json", "insn.bin", "dram.bin", "program.json",
                                 "buffers.bin"};
  if (with_expected) names.emplace_back(expected_memory_file);
  return names;
}

}  // namespace

const FolderKind& dumped_launch() {
  // Never destroyed, since the driver may be called while its process exits.
  static const auto* const kind =
      new FolderKind{.purpose = "dump", .names = program_file_names(true), .is_numbered = true};
  return *kind;
}

void note_program_input(const fs::path& folder) {
  for (const std::string& name : program_file_names(false)) note_input(folder / name);
}

std::optional<fs::path> claim_program_folder(const fs::path& folder, const std::string& role,
                                             OutputFiles& files) {
  if (files.has_claimed(folder)) return std::nullopt;
  const FolderRecord record(folder);
  const fs::path expected = folder / expected_memory_file;
  const bool sets_aside =
      is_taken(expected) && record.is_intact("insn.bin") && !record.is_intact(expected_memory_file);
  files.claim_folder(folder, {"program", program_file_names(!sets_aside), dumped_launch().purpose},
                     role);
  if (!sets_aside) return std::nullopt;

  fs::path aside;
  for (int64_t number = 1; aside.empty() || is_taken(aside); ++number) {
    aside = folder / fmt::format("expected.old{}.bin", number);
  }
  files.reserve(expected, role);
  files.reserve(aside, role);
  files.rename(expected, aside);
  return aside;
}

}  // namespace vtakit
