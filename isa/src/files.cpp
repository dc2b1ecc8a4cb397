#include "vtakit/isa/files.hpp"

#include <fmt/format.h>

#include "files/paths.hpp"
#include "vtakit/base/folder_record.hpp"

namespace vtakit {
namespace program_files {
namespace {

std::vector<std::string> all_names(bool with_expected) {
  std::vector<std::string> names{config_file_name, instructions_file_name, memory_file_name,
                                 description_file_name, buffers_file_name};
  if (with_expected) names.emplace_back(expected_memory_file);
  return names;
}

}  // namespace
}  // namespace program_files

const FolderKind& dumped_launch() {
  // Never destroyed, since the driver may be called while its process exits.
  static const auto* const kind = new FolderKind{
      .purpose = "dump", .names = program_files::all_names(true), .is_numbered = true};
  return *kind;
}

void note_program_input(const fs::path& folder) {
  for (const std::string& name : program_files::all_names(false)) note_input(folder / name);
}

std::optional<fs::path> claim_program_folder(const fs::path& folder, const std::string& role,
                                             OutputFiles& files) {
  if (files.has_claimed(folder)) return std::nullopt;
  const FolderRecord record(folder);
  const fs::path expected = folder / expected_memory_file;
  const bool sets_aside = files::is_taken(expected) && record.is_intact(instructions_file_name) &&
                          !record.is_intact(expected_memory_file);
  files.claim_folder(
      folder, {"program", program_files::all_names(!sets_aside), dumped_launch().purpose}, role);
  if (!sets_aside) return std::nullopt;

  fs::path aside;
  for (int64_t number = 1; aside.empty() || files::is_taken(aside); ++number) {
    aside = folder / fmt::format("expected.old{}.bin", number);
  }
  files.reserve(expected, role);
  files.reserve(aside, role);
  files.rename(expected, aside);
  return aside;
}

}  // namespace vtakit
