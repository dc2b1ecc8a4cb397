#include "vtakit/isa/saved_buffers.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace vtakit {
namespace program_files {
namespace {

constexpr std::string_view signature = "VTABUF1\n";

Bytes header_of(const SavedBuffers& buffers) {
  Bytes header(signature.begin(), signature.end());
  for (const auto& [contents, defined] : buffers) {
    const std::array sizes{static_cast<uint32_t>(defined.size()),
                           static_cast<uint32_t>(contents.size() / defined.size())};
    std::ranges::copy(bytes_of(sizes), std::back_inserter(header));
  }
  return header;
}

}  // namespace
}  // namespace program_files

SavedBuffers undefined_buffers(const Config& config) {
  SavedBuffers buffers;
  for (const MemoryType type : all_buffers) {
    buffers[type] = {Bytes(config.depth(type) * config.element_bytes(type)),
                     std::vector<bool>(config.depth(type))};
  }
  return buffers;
}

SavedBuffers parse_saved_buffers(std::span<const uint8_t> file, const Config& config) {
  if (!as_text(file).starts_with(program_files::signature)) {
    throw InputError("not saved buffers: it does not begin with " +
                     printable(program_files::signature));
  }
  SavedBuffers buffers = undefined_buffers(config);
  const Bytes header = program_files::header_of(buffers);
  if (file.size() >= header.size() && !std::ranges::equal(header, file.first(header.size()))) {
    throw InputError("saved for other batch, block or buffer sizes than the config's");
  }
  if (const std::size_t size = to_bytes(buffers).size(); file.size() != size) {
    throw InputError(fmt::format("it has {} bytes, but should have {}", file.size(), size));
  }

  file = file.subspan(header.size());
  for (auto& [contents, defined] : buffers) {
    const std::size_t entry_bytes = contents.size() / defined.size();
    for (std::size_t entry = 0; entry < defined.size(); ++entry) {
      if (file[contents.size() + entry] == 0) continue;
      defined[entry] = true;
      std::copy_n(&file[entry * entry_bytes], entry_bytes, &contents[entry * entry_bytes]);
    }
    file = file.subspan(contents.size() + defined.size());
  }
  return buffers;
}

Bytes to_bytes(const SavedBuffers& buffers) {
  Bytes file = program_files::header_of(buffers);
  for (const auto& [contents, defined] : buffers) {
    file.insert(file.end(), contents.begin(), contents.end());
    file.insert(file.end(), defined.begin(), defined.end());
  }
  return file;
}

}  // namespace vtakit
