#pragma once

// A program folder's files, as inputs and as outputs.

#include <filesystem>
#include <optional>
#include <string>

#include "vtakit/base/files.hpp"

namespace vtakit {

inline constexpr const char* config_file_name = "config.json";
inline constexpr const char* instructions_file_name = "insn.bin";
inline constexpr const char* memory_file_name = "dram.bin";
/// These two may be absent.
inline constexpr const char* description_file_name = "program.json";
inline constexpr const char* buffers_file_name = "buffers.bin";
/// The memory that a launch left. It is true only of the program beside it.
inline constexpr const char* expected_memory_file = "expected.bin";

/// One launch of a dump.
const FolderKind& dumped_launch();

/// Notes as inputs all the files that the folder may have, since a new one would change it too.
void note_program_input(const std::filesystem::path& folder);

/// For writing a program in place of another, or of a dumped launch. An expected.bin that the user
/// put beside the old program would be false of the new one, but must not be lost. It gets another
/// name, which is returned.
std::optional<std::filesystem::path> claim_program_folder(const std::filesystem::path& folder,
                                                          const std::string& role,
                                                          OutputFiles& files);

}  // namespace vtakit
