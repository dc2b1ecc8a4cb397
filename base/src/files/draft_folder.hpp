#pragma once

#include <unistd.h>

#include "files/paths.hpp"

namespace vtakit::files {

/// A hidden folder for files that are being written. It lies beside their places, since a rename
/// within a file system replaces a file all at once. It goes with this object.
///
/// A process that is killed leaves it behind, but not its lock on a file in it. That tells a dead
/// run's from a live one's, also across containers and hosts, where a process's number would not.
class DraftFolder {
 public:
  /// If `parent` cannot be written, the InputError is about `output`.
  DraftFolder(const fs::path& parent, const fs::path& output);
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder();

  /// Removes what killed runs have left in `parent`.
  static void clear_abandoned(const fs::path& parent);

  fs::path new_name() { return path_ / std::to_string(drafts_++); }

 private:
  fs::path path_;
  int lock_ = -1;
  pid_t process_ = getpid();
  int64_t drafts_ = 0;
};

}  // namespace vtakit::files
