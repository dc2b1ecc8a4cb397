#include "vtakit/base/folder_record.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include <fmt/format.h>
#include <zlib.h>

#include "files/paths.hpp"
#include "json_text.hpp"
#include "vtakit/base/files.hpp"

namespace vtakit {
namespace files {
namespace {

constexpr int record_version = 1;
constexpr int64_t max_record_bytes = 1 << 20;

bool is_plain_file(const fs::path& file) {
  std::error_code absent;
  return fs::is_regular_file(fs::symlink_status(file, absent));
}

}  // namespace
}  // namespace files

FolderRecord::FolderRecord(fs::path folder) : folder_(std::move(folder)) {
  const fs::path file = folder_ / file_name;
  if (!files::is_taken(file)) return;
  const auto unusable = [&] {
    return InputError(
        fmt::format("{} is not a record that this vtakit wrote; choose another folder",
                    printable(file.string())));
  };
  if (!files::is_plain_file(file)) throw unusable();
  // It belongs to the output, and is no input.
  const InputWatch unwatched([](const fs::path& /*file*/) {});
  const Bytes text = read_file(file, files::max_record_bytes);
  try {
    const json::Json record = json::Json::parse(text);
    if (record.at("version") != files::record_version) throw unusable();
    for (const auto& [name, entry] : record.at("files").items()) {
      entries_[name] = {entry.at("for"), entry.at("bytes"), entry.at("crc32")};
    }
  } catch (const json::Json::exception&) {
    throw unusable();
  }
}

std::string FolderRecord::purpose_of(const std::string& name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? "" : found->second.purpose;
}

bool FolderRecord::has_purpose(const std::string& purpose) const {
  return std::ranges::any_of(entries_,
                             [&](const auto& entry) { return entry.second.purpose == purpose; });
}

bool FolderRecord::is_intact(const std::string& name) const {
  const auto listed = entries_.find(name);
  if (listed == entries_.end() || !files::is_plain_file(folder_ / name)) return false;
  Entry found{listed->second.purpose};
  std::ifstream stream(folder_ / name, std::ios::binary);
  for (std::string chunk(1 << 16, 0); stream && found.bytes <= listed->second.bytes;) {
    stream.read(chunk.data(), std::ssize(chunk));
    found.append(bytes_of(chunk).first(stream.gcount()));
  }
  return stream.eof() && found == listed->second;
}

void FolderRecord::Entry::append(std::span<const uint8_t> contents) {
  if (contents.empty()) return;
  bytes += contents.size();
  crc32 = crc32_z(crc32, contents.data(), contents.size());
}

std::string FolderRecord::text() const {
  json::Json files = json::Json::object();
  for (const auto& [name, entry] : entries_) {
    files[name] = {{"for", entry.purpose}, {"bytes", entry.bytes}, {"crc32", entry.crc32}};
  }
  return json::text_of({{"version", files::record_version}, {"files", files}});
}

}  // namespace vtakit
