#include "common/dump.hpp"

#include <vector>

#include <fmt/format.h>

#include "vtakit/base/folder_record.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/isa/program_folder.hpp"

namespace vtakit::apps {

namespace fs = std::filesystem;

namespace {

fs::path launch_folder(const fs::path& dump, int64_t number) {
  return dump / fmt::format("{:04}", number);
}

std::vector<fs::path> earlier_launches(const fs::path& dump) {
  std::vector<fs::path> earlier;
  std::error_code ignored;
  for (const fs::path& folder : fs::directory_iterator(dump, ignored)) {
    const int64_t number = std::strtoll(folder.filename().c_str(), nullptr, 10);
    if (folder == launch_folder(dump, number) && !fs::is_symlink(folder, ignored) &&
        FolderRecord(folder).has_purpose(dumped_launch().purpose)) {
      earlier.push_back(folder);
    }
  }
  return earlier;
}

}  // namespace

Dump::Dump(fs::path folder, OutputFiles& files, std::string role)
    : folder_(std::move(folder)), files_(files), role_(std::move(role)) {
  with_context(role_, [&] { files_.make_folder(folder_); });
  for (const fs::path& launch : earlier_launches(folder_)) {
    files_.retire_folder(launch, dumped_launch(), role_);
  }
  expect(1);
}

void Dump::reserve(const fs::path& folder, OutputFiles& files, const std::string& role) {
  files.reserve(launch_folder(folder, 0), role);
  for (const fs::path& launch : earlier_launches(folder)) {
    files.reserve(launch, role);
    for (const std::string& name : dumped_launch().names) files.reserve(launch / name, role);
  }
}

void Dump::expect(int64_t launches) {
  for (int64_t number = 0; number < launches; ++number) {
    files_.claim_folder(launch_folder(folder_, number), dumped_launch(), role_);
  }
}

void Dump::expect_any() {
  int64_t launches = 1;
  for (std::error_code absent; fs::exists(launch_folder(folder_, launches), absent);) ++launches;
  expect(launches);
}

void Dump::add(const Program& program, const RunResult* result) {
  const fs::path folder = launch_folder(folder_, launches_++);
  files_.claim_folder(folder, dumped_launch(), role_);
  write_program(program, folder, files_);
  if (result != nullptr) files_.write(folder / expected_memory_file, result->memory);
}

}  // namespace vtakit::apps
