#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vtakit/base/support.hpp"

namespace vtakit {

/// Throws InputError, naming the file, if it cannot be read; UnsupportedError if it is over
/// `max_bytes`.
Bytes read_file(const std::filesystem::path& file, int64_t max_bytes);

/// Returns `parse(contents)`. An empty file is refused, and every complaint names the file.
template <class Parse>
auto parse_file(const std::filesystem::path& file, int64_t max_bytes, Parse&& parse) {
  const Bytes bytes = read_file(file, max_bytes);
  return with_context(printable(file.string()), [&] {
    if (bytes.empty()) throw InputError("the file is empty");
    return parse(bytes);
  });
}

/// While it lives, `on_input` hears of each file before this thread reads it, and may throw. So a
/// command learns of the files that its inputs name in turn, such as a model's external data.
class InputWatch {
 public:
  explicit InputWatch(std::function<void(const std::filesystem::path&)> on_input);
  InputWatch(const InputWatch&) = delete;
  InputWatch& operator=(const InputWatch&) = delete;
  ~InputWatch();

 private:
  friend void note_input(const std::filesystem::path& file);

  std::function<void(const std::filesystem::path&)> on_input_;
  const InputWatch* outer_;
};

/// Tells the InputWatch of a file that is read by other means than `read_file`.
void note_input(const std::filesystem::path& file);

/// Stands in for any standard stream that is closed, since the next file to be opened would take
/// its number and get its text. Writing to a closed standard output still fails.
void reserve_standard_streams();

/// A set of files whose names vtakit chooses, in a folder that the user names.
struct FolderKind {
  /// The folder's record has it for each file.
  std::string purpose;
  /// Whichever of them are there get replaced or removed together.
  std::vector<std::string> names;
  /// Another purpose whose files may be replaced.
  std::optional<std::string> supersedes;
  /// vtakit names the folder too, as one of many. Nothing else that is read or written may lie in
  /// it.
  bool is_numbered = false;
};

/// The files that a command writes, and the rule for them. An output is never an input or another
/// output, by whatever name or link. In a folder, a file is replaced only if the folder's record
/// shows that vtakit wrote it for that purpose, and it has not changed since.
///
/// Name the inputs and claim the outputs before the work, in any order; then write, and commit.
/// Nothing is replaced before `commit`, so a failure leaves every file as it was. Throws InputError
/// for a breach of the rule, and for a file that cannot be written.
class OutputFiles {
 public:
  using Path = std::filesystem::path;
  enum class Destination : uint8_t { file, standard_output, standard_error, device_or_pipe };

  OutputFiles();
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  static void check_writable(const Path& file) { OutputFiles().write(file, {}); }

  /// It need not exist.
  void protect(const Path& input);
  /// `role` is what the user calls this output, as in `--json`. Each output has its own.
  Destination claim(const Path& file, const std::string& role);
  /// For a file or folder that something else writes.
  void reserve(const Path& output, const std::string& role);
  /// A folder that is claimed already keeps its kind. The caller knows the files in `recognized`
  /// for vtakit's own, without the record.
  void claim_folder(const Path& folder, const FolderKind& kind, const std::string& role,
                    const std::vector<std::string>& recognized = {});
  bool has_claimed(const Path& folder) const;
  /// Unless it is written again, the commit removes it, if it holds only what could be replaced.
  void retire_folder(const Path& folder, const FolderKind& kind, const std::string& role);

  void make_folder(const Path& folder);
  void write(const Path& file, std::span<const uint8_t> bytes);
  /// For a record that is written as a run goes. The stream lives as long as this object; to a
  /// device or a pipe it writes at once.
  std::ostream& open(const Path& file);
  /// The same, for a library that opens the file itself: the name to give it.
  Path open_by_name(const Path& file);
  void rename(const Path& file, const Path& new_name);

  void commit();
  /// Keeps only what was opened, since a record is of most use after a run that went wrong.
  void discard_results() { discard(false); }
  /// Removes all that is not committed. Another thread may call it.
  void discard() { discard(true); }

 private:
  class State;

  void discard(bool with_records);

  std::mutex mutex_;
  std::unique_ptr<State> state_;
};

}  // namespace vtakit
