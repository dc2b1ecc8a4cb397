#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "vtakit/base/support.hpp"

namespace vtakit {

/// Which files of a folder vtakit wrote, and for what. A size and a checksum show later changes.
class FolderRecord {
 public:
  static constexpr const char* file_name = "written-by-vtakit.json";

  /// Empty for a folder that has none. Throws InputError if it is damaged.
  explicit FolderRecord(std::filesystem::path folder);

  /// Empty for a file that is not listed.
  std::string purpose_of(const std::string& name) const;
  bool has_purpose(const std::string& purpose) const;
  /// Whether it is listed, and is as it was written.
  bool is_intact(const std::string& name) const;

  struct Entry {
    std::string purpose;
    uint64_t bytes = 0;
    uint64_t crc32 = 0;

    void append(std::span<const uint8_t> contents);
    bool operator==(const Entry&) const = default;
  };

  void set(const std::string& name, const Entry& entry) { entries_[name] = entry; }
  void erase(const std::string& name) { entries_.erase(name); }
  std::string text() const;

 private:
  std::filesystem::path folder_;
  std::map<std::string, Entry> entries_;
};

}  // namespace vtakit
