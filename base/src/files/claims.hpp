#pragma once

#include <map>
#include <string>
#include <utility>

#include "files/paths.hpp"

namespace vtakit::files {

/// What a command reads and writes. Two claims meet if they are one file, or one lies within the
/// other; that is allowed only for two inputs, or two parts of one output.
class Claims {
 public:
  /// These throw InputError.
  void add_input(const Location& location) { add(location, {location.shown, std::nullopt}); }
  void add_output(const Location& location, const std::string& role) {
    add(location, {location.shown, role});
  }

  bool has_output(const Location& location) const;

 private:
  struct Claim {
    std::string name;
    /// None for an input.
    std::optional<std::string> role;
  };

  void add(const Location& location, const Claim& claim);
  static void check_pair(const Claim& outer, const Claim& inner, bool are_one);

  std::map<fs::path, Claim> by_path_;
  /// For hard links.
  std::map<std::pair<dev_t, ino_t>, Claim> by_inode_;
};

}  // namespace vtakit::files
