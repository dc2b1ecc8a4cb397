#include "files/claims.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "vtakit/base/support.hpp"

namespace vtakit::files {
namespace {

bool lies_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

bool Claims::has_output(const Location& location) const {
  const auto found = by_path_.find(location.real);
  return found != by_path_.end() && found->second.role;
}

void Claims::add(const Location& location, const Claim& claim) {
  // These keep nothing that could be lost, so /dev/null and a terminal serve any number of roles.
  if (location.is(S_IFCHR) || (location.is(S_IFSOCK) && !claim.role)) return;

  for (fs::path outer = location.real; outer.has_relative_path(); outer = outer.parent_path()) {
    const auto found = by_path_.find(outer);
    if (found != by_path_.end()) check_pair(found->second, claim, outer == location.real);
  }
  // Paths sort part by part, so all that lies within a folder comes right after it.
  for (auto inner = by_path_.upper_bound(location.real);
       inner != by_path_.end() && lies_within(inner->first, location.real); ++inner) {
    check_pair(claim, inner->second, false);
  }
  if (location.status) {
    const std::pair inode(location.status->st_dev, location.status->st_ino);
    check_pair(by_inode_.try_emplace(inode, claim).first->second, claim, true);
  }
  by_path_.try_emplace(location.real, claim);
}

void Claims::check_pair(const Claim& outer, const Claim& inner, bool are_one) {
  if (outer.role == inner.role) return;
  if (!outer.role || !inner.role) {
    const auto& [output, input] = outer.role ? std::tie(outer, inner) : std::tie(inner, outer);
    throw InputError(
        fmt::format("{} would replace {}, which {}{}; choose another name", *output.role,
                    output.name, are_one || !outer.role ? "is " : "holds ",
                    output.name == input.name ? "an input" : "the input " + input.name));
  }
  if (are_one) {
    throw InputError(fmt::format("{} is named for two outputs, {} and {}", inner.name, *outer.role,
                                 *inner.role));
  }
  throw InputError(fmt::format("{} would write {} within {}, which belongs to {}", *inner.role,
                               inner.name, outer.name, *outer.role));
}

}  // namespace vtakit::files
