#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <sys/stat.h>

namespace vtakit {
namespace fs = std::filesystem;
}  // namespace vtakit

namespace vtakit::files {

/// Throws an InputError, as in "cannot write out.npy: Permission denied".
[[noreturn]] void fail_to(const char* verb, const fs::path& file, int error_number);

/// What a name stands for.
struct Location {
  explicit Location(const fs::path& name);

  /// For messages.
  std::string shown;
  /// Absolute, and free of links and dots, even where it leads to nothing yet.
  fs::path real;
  /// If something is there.
  std::optional<struct stat> status;

  bool is(mode_t type) const { return status && (status->st_mode & S_IFMT) == type; }
  bool is_open_as(int descriptor) const;
};

/// Even a link that leads nowhere.
bool is_taken(const fs::path& name);

}  // namespace vtakit::files
