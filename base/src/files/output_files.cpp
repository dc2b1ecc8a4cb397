#include <cerrno>
#include <fstream>
#include <iostream>
#include <list>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include <unistd.h>

#include "files/claims.hpp"
#include "files/draft_folder.hpp"
#include "files/output_folder.hpp"
#include "vtakit/base/files.hpp"

namespace vtakit {
namespace files {
namespace {

using Destination = OutputFiles::Destination;

Destination destination_of(const Location& location) {
  if (location.is(S_IFCHR)) return Destination::device_or_pipe;
  if (location.is_open_as(STDOUT_FILENO)) return Destination::standard_output;
  if (location.is_open_as(STDERR_FILENO)) return Destination::standard_error;
  return !location.status || location.is(S_IFREG) ? Destination::file : Destination::device_or_pipe;
}

/// A stream on its way to an output.
class Writer {
 public:
  /// `place` is the output's draft, or the output itself. Opening a pipe may block.
  Writer(fs::path output, const fs::path& place) : output_(std::move(output)) {
    switch (destination_of(Location(place))) {
      case Destination::standard_output: stream_ = &std::cout; break;
      case Destination::standard_error: stream_ = &std::cerr; break;
      case Destination::file:
      case Destination::device_or_pipe: file_.open(place, std::ios::binary | std::ios::app);
    }
    if (!*stream_) fail_to("write", output_, errno);
  }

  std::ostream& stream() { return *stream_; }
  void finish() {
    if (stream_->flush() && file_.is_open()) file_.close();
    if (!*stream_) fail_to("write", output_, errno);
  }

 private:
  fs::path output_;
  std::ofstream file_;
  std::ostream* stream_ = &file_;
};

void write_whole(const fs::path& output, const fs::path& place, std::span<const uint8_t> bytes) {
  Writer writer(output, place);
  writer.stream() << as_text(bytes);
  writer.finish();
}

}  // namespace
}  // namespace files

class OutputFiles::State {
 public:
  struct Draft {
    std::shared_ptr<files::DraftFolder> folder;
    fs::path file;
    bool is_record = false;
  };
  /// For a device, a pipe or a standard stream, which must be written and not replaced.
  struct Message {
    fs::path file;
    Bytes bytes;
  };

  /// If `home` cannot be written, the complaint is about `output`.
  std::shared_ptr<files::DraftFolder> drafts_in(const fs::path& home, const fs::path& output) {
    std::shared_ptr<files::DraftFolder> found = draft_folders[home].lock();
    if (found) return found;
    if (cleared.insert(home).second) files::DraftFolder::clear_abandoned(home);
    draft_folders[home] = found = std::make_shared<files::DraftFolder>(home, output);
    return found;
  }

  Destination check_file(const fs::path& file, const files::Location& location) {
    if (location.is(S_IFDIR) || !file.has_filename()) files::fail_to("write", file, EISDIR);
    const Destination destination = files::destination_of(location);
    const bool is_opened_here =
        destination == Destination::file || destination == Destination::device_or_pipe;
    if (is_opened_here && location.status && access(file.c_str(), W_OK) != 0 && errno != ENOENT) {
      files::fail_to("write", file, errno);
    }
    if (destination == Destination::file) drafts_in(location.real.parent_path(), file);
    return destination;
  }

  /// Claims what is there or may come to be, so that hard links are found too.
  void claim_contents(const fs::path& folder, const FolderKind& kind, const std::string& role) {
    if (kind.is_numbered) claims.add_output(files::Location(folder), role);
    std::vector<std::string> names = kind.names;
    names.emplace_back(FolderRecord::file_name);
    for (const std::string& name : names) {
      if (!kind.is_numbered || files::is_taken(folder / name))
        claims.add_output(files::Location(folder / name), role);
    }
  }

  void make_folder(const fs::path& folder) {
    fs::path partial;
    for (const fs::path& part : files::Location(folder).real) {
      partial /= part;
      std::error_code error;
      if (fs::create_directory(partial, error)) new_folders.push_back(partial);
      if (error) files::fail_to("make the folder", folder, error.value());
    }
  }

  /// Returns where to write `file` until the commit; nothing if it is not replaced but written.
  std::optional<fs::path> start_draft(const fs::path& file, const files::Location& location,
                                      bool is_record) {
    fs::path home = location.real.parent_path();
    if (const auto folder = folders.find(home); folder != folders.end()) {
      // Numbered folders share one, and come to be only at the commit.
      if (folder->second.kind().is_numbered) home = home.parent_path();
      if (!files::is_taken(home)) make_folder(home);
    } else {
      const Destination destination = check_file(file, location);
      if (!claims.has_output(location)) claims.add_output(location, location.shown);
      if (destination != Destination::file) return std::nullopt;
    }
    if (drafts.contains(location.real))
      throw InputError(location.shown + " is named for two outputs");

    const std::shared_ptr<files::DraftFolder> folder = drafts_in(home, file);
    fs::path draft = folder->new_name();
    drafts[location.real] = {folder, draft, is_record};
    files::write_whole(file, draft, {});
    if (location.status) chmod(draft.c_str(), (location.status->st_mode & ACCESSPERMS) | S_IWUSR);
    return draft;
  }

  void write(const fs::path& file, std::span<const uint8_t> bytes) {
    const files::Location location(file);
    const std::optional<fs::path> draft = start_draft(file, location, false);
    if (!draft) return messages.push_back({file, {bytes.begin(), bytes.end()}});
    files::write_whole(file, *draft, bytes);
    if (const auto folder = folders.find(location.real.parent_path()); folder != folders.end()) {
      folder->second.note_written(location.real.filename(), bytes);
    }
  }

  static void move(const fs::path& from, const fs::path& to) {
    if (std::rename(from.c_str(), to.c_str()) != 0) files::fail_to("write", to, errno);
  }

  /// In a folder the old files go, then its record comes, and then the new files. Wherever a kill
  /// cuts that short, all that is there matches the record, and so a rerun can replace it.
  void put_in_place() {
    for (const auto& [from, to] : std::exchange(renames, {})) move(from, to);
    for (const auto& [path, folder] : folders) {
      if (!folder.is_written()) continue;
      if (!files::is_taken(path)) make_folder(path);
      folder.remove_old_files();
      const auto record = drafts.extract(path / FolderRecord::file_name);
      move(record.mapped().file, record.key());
      retired.erase(path);
    }
    for (const auto& [file, draft] : drafts) move(draft.file, file);
    for (const auto& [path, folder] : std::exchange(retired, {})) folder.remove_if_untouched();
    folders.clear();
    drafts.clear();
    new_folders.clear();
  }

  // All keys are real paths.
  files::Claims claims;
  std::map<fs::path, files::OutputFolder> folders;
  std::map<fs::path, files::OutputFolder> retired;
  std::map<fs::path, Draft> drafts;
  std::map<fs::path, std::weak_ptr<files::DraftFolder>> draft_folders;
  /// Of what killed runs left.
  std::set<fs::path> cleared;
  std::vector<Message> messages;
  std::list<files::Writer> records;
  std::vector<std::pair<fs::path, fs::path>> renames;
  std::vector<fs::path> new_folders;
  /// The child of a fork must leave its parent's folders alone.
  pid_t process = getpid();
};

OutputFiles::OutputFiles() : state_(std::make_unique<State>()) {}
OutputFiles::~OutputFiles() { discard(); }

void OutputFiles::protect(const Path& input) { state_->claims.add_input(files::Location(input)); }

void OutputFiles::reserve(const Path& output, const std::string& role) {
  state_->claims.add_output(files::Location(output), role);
}

OutputFiles::Destination OutputFiles::claim(const Path& file, const std::string& role) {
  reserve_standard_streams();
  const std::scoped_lock lock(mutex_);
  const files::Location location(file);
  const Destination destination =
      with_context(role, [&] { return state_->check_file(file, location); });
  state_->claims.add_output(location, role);
  return destination;
}

void OutputFiles::claim_folder(const Path& folder, const FolderKind& kind, const std::string& role,
                               const std::vector<std::string>& recognized) {
  reserve_standard_streams();
  const std::scoped_lock lock(mutex_);
  const fs::path real = files::Location(folder).real;
  if (state_->folders.contains(real)) return;
  state_->claim_contents(folder, kind, role);
  files::OutputFolder claimed(folder, kind, role, recognized);
  claimed.check();

  // A draft tries the nearest folder that is there, once for all the numbered ones in it.
  fs::path existing = real;
  while (!files::is_taken(existing)) existing = existing.parent_path();
  if (!state_->cleared.contains(existing))
    with_context(role, [&] { state_->drafts_in(existing, folder); });
  state_->folders.emplace(real, std::move(claimed));
}

bool OutputFiles::has_claimed(const Path& folder) const {
  return state_->folders.contains(files::Location(folder).real);
}

void OutputFiles::retire_folder(const Path& folder, const FolderKind& kind,
                                const std::string& role) {
  const std::scoped_lock lock(mutex_);
  state_->claim_contents(folder, kind, role);
  state_->retired.emplace(files::Location(folder).real,
                          files::OutputFolder(folder, kind, role, {}));
}

void OutputFiles::make_folder(const Path& folder) {
  const std::scoped_lock lock(mutex_);
  state_->make_folder(folder);
  state_->drafts_in(files::Location(folder).real, folder);
}

void OutputFiles::write(const Path& file, std::span<const uint8_t> bytes) {
  const std::scoped_lock lock(mutex_);
  state_->write(file, bytes);
}

OutputFiles::Path OutputFiles::open_by_name(const Path& file) {
  const std::scoped_lock lock(mutex_);
  return state_->start_draft(file, files::Location(file), true).value_or(file);
}

std::ostream& OutputFiles::open(const Path& file) {
  return state_->records.emplace_back(file, open_by_name(file)).stream();
}

void OutputFiles::rename(const Path& file, const Path& new_name) {
  const std::scoped_lock lock(mutex_);
  state_->renames.emplace_back(file, new_name);
}

void OutputFiles::commit() {
  for (files::Writer& record : state_->records) record.finish();
  std::unique_lock lock(mutex_);
  for (const auto& [path, folder] : state_->folders) {
    if (folder.is_written())
      state_->write(path / FolderRecord::file_name, bytes_of(folder.new_record()));
  }
  // These go first: they are the likelier to fail, and may block.
  const std::vector<State::Message> messages = std::exchange(state_->messages, {});
  lock.unlock();
  for (const auto& [file, bytes] : messages) files::write_whole(file, file, bytes);
  lock.lock();
  state_->put_in_place();
}

void OutputFiles::discard(bool with_records) {
  const std::scoped_lock lock(mutex_);
  State& state = *state_;
  std::erase_if(state.drafts,
                [&](const auto& entry) { return with_records || !entry.second.is_record; });
  state.folders.clear();
  state.retired.clear();
  state.messages.clear();
  state.renames.clear();
  for (; !state.new_folders.empty() && getpid() == state.process; state.new_folders.pop_back()) {
    rmdir(state.new_folders.back().c_str());
  }
}

}  // namespace vtakit
