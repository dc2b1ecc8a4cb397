#pragma once

#include <filesystem>
#include <optional>

#include "vtakit/base/files.hpp"
#include "vtakit/isa/program.hpp"

namespace vtakit {

/// Reads `config.json`, `insn.bin`, `dram.bin` and, if there, `program.json` and `buffers.bin`.
/// `config_file` stands in for the folder's config, and `settings` override either.
Program read_program(const std::filesystem::path& folder,
                     const std::optional<std::filesystem::path>& config_file = std::nullopt,
                     const Config::Settings& settings = {});

/// Throws InputError if that would replace a file of the user's.
void write_program(const Program& program, const std::filesystem::path& folder, OutputFiles& files);

}  // namespace vtakit
