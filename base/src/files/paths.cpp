#include "files/paths.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/format.h>

#include "vtakit/base/support.hpp"

namespace vtakit::files {
namespace {

/// weakly_canonical would not follow a link to a file that is yet to be made.
fs::path follow_links(fs::path real, const fs::path& rest, int& links_left) {
  for (const fs::path& part : rest) {
    if (part.empty() || part == ".") continue;
    std::error_code no_link;
    const fs::path target = fs::read_symlink(real / part, no_link);
    if (part == "..") {
      real = real.parent_path();
    } else if (no_link || --links_left < 0) {
      real /= part;
    } else {
      real = follow_links(real, target, links_left);
    }
  }
  return real;
}

}  // namespace

void fail_to(const char* verb, const fs::path& file, int error_number) {
  throw InputError(fmt::format("cannot {} {}: {}", verb, printable(file.string()),
                               std::generic_category().message(error_number)));
}

Location::Location(const fs::path& name) : shown(printable(name.string())) {
  std::error_code error;
  const fs::path absolute = fs::absolute(name, error);
  if (error) fail_to("find", name, error.value());
  int links_left = 40;
  real = follow_links({}, absolute, links_left);
  if (links_left < 0) fail_to("find", name, ELOOP);
  // The name may lead to what has no path, as /dev/stdout does to a pipe.
  if (struct stat found{}; stat(name.c_str(), &found) == 0 || stat(real.c_str(), &found) == 0) {
    status = found;
  }
}

bool Location::is_open_as(int descriptor) const {
  struct stat open{};
  return status && fstat(descriptor, &open) == 0 && open.st_dev == status->st_dev &&
         open.st_ino == status->st_ino;
}

bool is_taken(const fs::path& name) {
  std::error_code absent;
  return fs::exists(fs::symlink_status(name, absent));
}

}  // namespace vtakit::files
