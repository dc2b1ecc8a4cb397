#pragma once

#include <filesystem>
#include <string>

#include "vtakit/base/files.hpp"
#include "vtakit/sim/backend.hpp"

namespace vtakit::apps {

/// A program folder for each launch, numbered from 0000, with the memory that the launch left.
/// The commit removes the launches of an earlier dump, which would seem to be part of this one.
class Dump {
 public:
  /// Throws InputError if the first launch has no place.
  Dump(std::filesystem::path folder, OutputFiles& files, std::string role = "dump");

  /// For a dump that something else writes.
  static void reserve(const std::filesystem::path& folder, OutputFiles& files,
                      const std::string& role);

  /// Throws InputError unless there is a place for that many launches.
  void expect(int64_t launches);
  /// For when their number is not known: as many as there are folders in a row.
  void expect_any();
  /// Without a result, the folder has no expected memory.
  void add(const Program& program, const RunResult* result);
  void skip() { ++launches_; }

 private:
  std::filesystem::path folder_;
  OutputFiles& files_;
  std::string role_;
  int64_t launches_ = 0;
};

}  // namespace vtakit::apps
