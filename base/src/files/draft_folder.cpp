#include "files/draft_folder.hpp"

#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <string_view>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "vtakit/base/files.hpp"

namespace vtakit {
namespace files {
namespace {

constexpr std::string_view draft_prefix = ".vtakit-";

/// The process in a name such as `.vtakit-1234-0`.
std::optional<pid_t> drafting_process(std::string_view name) {
  if (!name.starts_with(draft_prefix)) return std::nullopt;
  pid_t process = 0;
  int64_t number = 0;
  const char* const dash =
      std::from_chars(name.begin() + draft_prefix.size(), name.end(), process).ptr;
  if (dash != name.end()) std::from_chars(dash + 1, name.end(), number);
  const bool is_draft =
      process > 0 && name == fmt::format("{}{}-{}", draft_prefix, process, number);
  return is_draft ? std::optional(process) : std::nullopt;
}

void remove_unless_locked(const fs::path& folder) {
  const int lock = open((folder / "lock").c_str(), O_RDWR | O_CLOEXEC);
  if (lock < 0) {
    rmdir(folder.c_str());
    return;
  }
  std::error_code ignored;
  if (flock(lock, LOCK_EX | LOCK_NB) == 0) fs::remove_all(folder, ignored);
  close(lock);
}

}  // namespace

DraftFolder::DraftFolder(const fs::path& parent, const fs::path& output) {
  reserve_standard_streams();
  static std::atomic<int64_t> next_number;
  // Until it is locked, another run may take it for abandoned. Then a new one is made.
  while (true) {
    path_ = parent / fmt::format("{}{}-{}", draft_prefix, process_, next_number++);
    if (mkdir(path_.c_str(), ACCESSPERMS) != 0) {
      if (errno == EEXIST) continue;
      fail_to("write", output, errno);
    }
    lock_ = open((path_ / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (lock_ < 0) {
      const int error = errno;
      if (error == ENOENT) continue;
      rmdir(path_.c_str());
      fail_to("write", output, error);
    }
    // Where there are no locks, no other run gets one either, and so none removes the folder.
    flock(lock_, LOCK_EX);
    if (is_taken(path_ / "lock")) return;
    close(lock_);
  }
}

DraftFolder::~DraftFolder() {
  // NFS would keep the folder for as long as a file in it is open.
  close(lock_);
  std::error_code ignored;
  if (getpid() == process_) fs::remove_all(path_, ignored);
}

void DraftFolder::clear_abandoned(const fs::path& parent) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    const auto process = drafting_process(entry.path().filename().native());
    if (!process || entry.is_symlink(ignored)) continue;
    if (entry.is_directory(ignored)) {
      remove_unless_locked(entry);
    } else if (kill(*process, 0) != 0 && errno == ESRCH) {
      // The drafts of 0.1.0 are plain files.
      fs::remove(entry, ignored);
    }
  }
}

}  // namespace files

void reserve_standard_streams() {
  // Each open takes the lowest number that is free.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace vtakit
