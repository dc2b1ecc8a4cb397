#include "files/output_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

namespace vtakit::files {

OutputFolder::OutputFolder(fs::path path, FolderKind kind, std::string role,
                           std::vector<std::string> recognized)
    : path_(std::move(path)),
      real_(Location(path_).real),
      kind_(std::move(kind)),
      role_(std::move(role)),
      recognized_(std::move(recognized)) {}

std::string OutputFolder::objection_to(const std::string& name, const FolderRecord& record) const {
  const std::string purpose = record.purpose_of(name);
  if (purpose.empty()) {
    return std::ranges::count(recognized_, name) > 0 ? "" : "vtakit has no record of writing it";
  }
  if (purpose != kind_.purpose && purpose != kind_.supersedes) {
    return fmt::format("it is of a {}, and not of a {}", printable(purpose), kind_.purpose);
  }
  if (!record.is_intact(name)) return "it has changed since vtakit wrote it";
  return access((real_ / name).c_str(), W_OK) == 0 ? "" : "it is read-only";
}

FolderRecord OutputFolder::check() const {
  const auto refuse = [&](const fs::path& file, const std::string& reason) {
    throw InputError(
        fmt::format("{} would replace {}, but {}; move it away, or choose another folder", role_,
                    printable(file.string()), reason));
  };
  std::error_code ignored;
  if (kind_.is_numbered && fs::is_symlink(path_, ignored)) refuse(path_, "it is a link");
  if (is_taken(real_) && !fs::is_directory(real_, ignored)) refuse(path_, "it is no folder");

  FolderRecord record(real_);
  for (const std::string& name : kind_.names) {
    const std::string objection = is_taken(real_ / name) ? objection_to(name, record) : "";
    if (!objection.empty()) refuse(path_ / name, objection);
    record.erase(name);
  }
  return record;
}

void OutputFolder::note_written(const std::string& name, std::span<const uint8_t> contents) {
  if (std::ranges::count(kind_.names, name) > 0)
    (written_[name] = {kind_.purpose}).append(contents);
}

std::string OutputFolder::new_record() const {
  FolderRecord record = check();
  for (const auto& [name, entry] : written_) record.set(name, entry);
  return record.text();
}

void OutputFolder::remove_old_files() const {
  for (const std::string& name : kind_.names) {
    if (unlink((real_ / name).c_str()) != 0 && errno != ENOENT)
      fail_to("remove", path_ / name, errno);
  }
}

void OutputFolder::remove_if_untouched() const {
  const FolderRecord record(real_);
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(real_, ignored)) {
    const std::string name = file.filename();
    if (name != FolderRecord::file_name && !objection_to(name, record).empty()) return;
  }
  // The record goes last, so that a rerun can finish what a killed run began.
  for (const std::string& name : kind_.names) fs::remove(real_ / name, ignored);
  fs::remove(real_ / FolderRecord::file_name, ignored);
  fs::remove(real_, ignored);
}

}  // namespace vtakit::files
