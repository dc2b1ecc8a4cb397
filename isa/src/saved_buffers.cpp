#include "vtakit/isa/saved_buffers.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace vtakit {
namespace program_files {
namespace {

/// The first is of a file with VTA's five buffers, and the second of one with SCALE and TABLE too.
constexpr std::string_view vta_signature = "VTABUF1\n";
constexpr std::string_view extended_signature = "VTABUF2\n";

Bytes header_of(std::span<const SavedBuffer> buffers) {
  const std::string_view signature =
      buffers.size() == buffer_count ? extended_signature : vta_signature;
  Bytes header(signature.begin(), signature.end());
  for (const auto& [contents, defined] : buffers) {
    const std::array sizes{static_cast<uint32_t>(defined.size()),
                           static_cast<uint32_t>(contents.size() / defined.size())};
    std::ranges::copy(bytes_of(sizes), std::back_inserter(header));
  }
  return header;
}

Bytes file_of(std::span<const SavedBuffer> buffers) {
  Bytes file = header_of(buffers);
  for (const auto& [contents, defined] : buffers) {
    file.insert(file.end(), contents.begin(), contents.end());
    file.insert(file.end(), defined.begin(), defined.end());
  }
  return file;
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
  const bool is_extended = as_text(file).starts_with(program_files::extended_signature);
  if (!is_extended && !as_text(file).starts_with(program_files::vta_signature)) {
    throw InputError(fmt::format("not saved buffers: it does not begin with {} or {}",
                                 printable(program_files::vta_signature),
                                 printable(program_files::extended_signature)));
  }
  if (is_extended && !config.core().features.extended) {
    throw InputError("saved with SCALE and TABLE, which need ISA=vtax");
  }
  SavedBuffers buffers = undefined_buffers(config);
  const std::span<SavedBuffer> saved(buffers.data(), is_extended ? buffer_count : vta_buffer_count);
  const Bytes header = program_files::header_of(saved);
  if (file.size() >= header.size() && !std::ranges::equal(header, file.first(header.size()))) {
    throw InputError("saved for other batch, block or buffer sizes than the config's");
  }
  if (const std::size_t size = program_files::file_of(saved).size(); file.size() != size) {
    throw InputError(fmt::format("it has {} bytes, but should have {}", file.size(), size));
  }

  file = file.subspan(header.size());
  for (auto& [contents, defined] : saved) {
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
  const bool is_extended = !buffers[MemoryType::scale].defined.empty();
  return program_files::file_of({buffers.data(), is_extended ? buffer_count : vta_buffer_count});
}

}  // namespace vtakit
