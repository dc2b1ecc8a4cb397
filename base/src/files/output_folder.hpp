#pragma once

#include <map>
#include <string>
#include <vector>

#include "files/paths.hpp"
#include "vtakit/base/files.hpp"
#include "vtakit/base/folder_record.hpp"

namespace vtakit::files {

/// A folder that gets the files of one kind, and what may be replaced in it.
class OutputFolder {
 public:
  OutputFolder(fs::path path, FolderKind kind, std::string role,
               std::vector<std::string> recognized);

  const FolderKind& kind() const { return kind_; }
  /// Throws InputError if writing it would lose anything. Returns the record without this kind.
  FolderRecord check() const;

  /// Passes over a name that is not of the kind.
  void note_written(const std::string& name, std::span<const uint8_t> contents);
  bool is_written() const { return !written_.empty(); }
  /// What the record must become. Checks again, since a run may be long.
  std::string new_record() const;

  void remove_old_files() const;
  /// Leaves it whole if anything in it is the user's.
  void remove_if_untouched() const;

 private:
  /// Why a file that is there must stay; empty if it need not.
  std::string objection_to(const std::string& name, const FolderRecord& record) const;

  /// As the user spells it.
  fs::path path_;
  fs::path real_;
  FolderKind kind_;
  std::string role_;
  std::vector<std::string> recognized_;
  std::map<std::string, FolderRecord::Entry> written_;
};

}  // namespace vtakit::files
