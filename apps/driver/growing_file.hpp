#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>

#include "vtakit/base/files.hpp"

namespace vtakit::apps::driver {

/// A file that is complete between additions, since the programs that use a driver often end
/// without a word: TVM's RPC server is killed.
class GrowingFile {
 public:
  /// It is not touched before the first `complete`. `role` is as for OutputFiles.
  GrowingFile(std::filesystem::path file, const std::string& role, OutputFiles& files)
      : path_(std::move(file)) {
    // Opening a pipe would block, and one cannot take its ending back.
    if (files.claim(path_, role) == OutputFiles::Destination::file) return;
    throw InputError(role + ": " + printable(path_.string()) +
                     " must be a regular file, and not one that the program prints to");
  }

  bool would_replace() const {
    std::error_code absent;
    return !file_.is_open() && std::filesystem::exists(path_, absent);
  }

  /// Nothing of it reaches the file before `complete`.
  std::ostream& addition() { return addition_; }

  /// What `add_ending` adds is replaced by the next addition, which must be longer.
  void complete(const std::function<void()>& add_ending) {
    if (!file_.is_open()) {
      reserve_standard_streams();
      file_.open(path_, std::ios::binary);
      check();
    }
    file_.seekp(body_size_);
    body_size_ += std::ssize(addition_.view());
    add_ending();
    file_ << addition_.view() << std::flush;
    addition_.str("");
    check();
  }

 private:
  void check() const {
    if (file_) return;
    throw InputError("cannot write " + printable(path_.string()) + ": " +
                     std::generic_category().message(errno));
  }

  std::filesystem::path path_;
  std::ofstream file_;
  int64_t body_size_ = 0;
  std::ostringstream addition_;
};

}  // namespace vtakit::apps::driver
