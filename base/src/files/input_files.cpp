#include <cerrno>
#include <fstream>
#include <utility>

#include <fmt/format.h>

#include "files/paths.hpp"
#include "vtakit/base/files.hpp"

namespace vtakit {
namespace files {
namespace {

thread_local const InputWatch* innermost_watch = nullptr;

}  // namespace
}  // namespace files

InputWatch::InputWatch(std::function<void(const fs::path&)> on_input)
    : on_input_(std::move(on_input)), outer_(std::exchange(files::innermost_watch, this)) {}

InputWatch::~InputWatch() { files::innermost_watch = outer_; }

void note_input(const fs::path& file) {
  if (files::innermost_watch != nullptr) files::innermost_watch->on_input_(file);
}

Bytes read_file(const fs::path& file, int64_t max_bytes) {
  const auto check_size = [&](int64_t size) {
    if (size <= max_bytes) return;
    throw UnsupportedError(
        fmt::format("{} is over the limit of {} bytes", printable(file.string()), max_bytes));
  };
  note_input(file);
  std::ifstream stream(file, std::ios::binary);
  if (!stream) files::fail_to("read", file, errno);

  // A pipe has no size, and is read until it ends.
  std::error_code no_size;
  const auto expected = static_cast<int64_t>(fs::file_size(file, no_size));
  check_size(expected);
  Bytes bytes;
  for (int64_t chunk = no_size ? 1 << 20 : expected + 1; stream; chunk = 1 << 20) {
    const int64_t before = std::ssize(bytes);
    bytes.resize(before + chunk);
    stream.read(reinterpret_cast<char*>(&bytes[before]), chunk);
    bytes.resize(before + stream.gcount());
    check_size(std::ssize(bytes));
  }
  if (stream.bad()) files::fail_to("read", file, errno);
  return bytes;
}

}  // namespace vtakit
