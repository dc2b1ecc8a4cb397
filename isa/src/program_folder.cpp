#include "vtakit/isa/program_folder.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "json_text.hpp"
#include "vtakit/isa/files.hpp"

namespace vtakit {
namespace program_files {
namespace {

using json::Json;

constexpr int format_version = 1;
constexpr int64_t max_description_bytes = int64_t{1} << 28;

std::vector<InstructionWord> parse_instructions(const Bytes& bytes) {
  if (bytes.size() % instruction_bytes != 0) {
    throw InputError(fmt::format("truncated: {} bytes are no whole number of {}-byte instructions",
                                 bytes.size(), instruction_bytes));
  }
  std::vector<InstructionWord> words(bytes.size() / instruction_bytes);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

std::string text_at(const Json& object, const char* key) {
  if (!object.contains(key) || !object[key].is_string()) {
    throw InputError(fmt::format("\"{}\" must be a string", key));
  }
  return object[key];
}

int64_t count_at(const Json& object, const char* key) {
  if (!object.contains(key) || !object[key].is_number_unsigned() ||
      object[key].get<int64_t>() < 0) {
    throw InputError(fmt::format("\"{}\" must be a whole number, and not negative", key));
  }
  return object[key];
}

std::vector<Layer> parse_layers(const Json& description, int64_t instruction_count) {
  std::vector<Layer> layers;
  for (const Json& entry : description.value("layers", Json::array())) {
    const Layer layer{text_at(entry, "name"), text_at(entry, "op"), count_at(entry, "begin"),
                      count_at(entry, "end"), count_at(entry, "macs")};
    const int64_t earliest = layers.empty() ? 0 : layers.back().end;
    if (layer.begin < earliest || layer.end < layer.begin || layer.end > instruction_count) {
      throw InputError(fmt::format(
          "the layer \"{}\" claims instructions {} to {}, out of order or beyond the stream's {}",
          printable(layer.name), layer.begin, layer.end, instruction_count));
    }
    layers.push_back(layer);
  }
  return layers;
}

std::vector<Region> parse_regions(const Json& description, int64_t memory_bytes) {
  std::vector<Region> regions;
  for (const Json& entry : description.value("regions", Json::array())) {
    const Region region{text_at(entry, "name"), count_at(entry, "address"),
                        count_at(entry, "bytes"),
                        entry.contains("since") ? count_at(entry, "since") : 0};
    if (region.bytes > memory_bytes - region.address) {
      throw InputError(fmt::format("the region \"{}\" ends beyond the memory's {} bytes",
                                   printable(region.name), memory_bytes));
    }
    regions.push_back(region);
  }
  return regions;
}

/// Read as vta, each slot of a vtax program is an instruction, and the first REDUCE is a fault.
/// Its lines are spread over those, so that it gets that far. Any others are left as they are.
std::vector<int64_t> lines_by_slot(std::vector<int64_t> lines,
                                   std::span<const InstructionWord> slots) {
  const Config extended = Config().with({"ISA=vtax"});
  std::vector<int64_t> spread;
  for (const int64_t line : lines) {
    if (spread.size() >= slots.size()) return lines;
    spread.insert(spread.end(), slots_from(slots[spread.size()], extended), line);
  }
  return spread;
}

Source parse_source(const Json& source, const Program& program) {
  Source parsed{text_at(source, "file")};
  const Json lines = source.value("lines", Json());
  const bool are_numbers =
      lines.is_array() && std::ranges::all_of(lines, &Json::is_number_unsigned);
  if (are_numbers) parsed.lines = lines.get<std::vector<int64_t>>();
  const int64_t count = instruction_count(program);
  if (std::ssize(parsed.lines) < count && !program.config.core().features.extended) {
    parsed.lines = lines_by_slot(std::move(parsed.lines), program.instructions);
  }
  if (!are_numbers || std::ssize(parsed.lines) != count) {
    throw InputError(
        fmt::format("\"lines\" must have a number for each of the {} instructions", count));
  }
  return parsed;
}

TokenCounts parse_tokens(const Json& object) {
  if (!object.is_object()) throw InputError("\"tokens\" must be an object");
  TokenCounts tokens{};
  for (const auto& item : object.items()) {
    const auto* queue = std::ranges::find(token_queues, std::string_view(item.key()),
                                          [](TokenQueue each) { return name_of(each); });
    if (queue == token_queues.end()) {
      throw InputError(fmt::format(R"("{}" is not a token queue, as "{}" is)",
                                   printable(item.key()), name_of(TokenQueue::store_to_compute)));
    }
    tokens[*queue] = count_at(object, item.key().c_str());
    check_limit(tokens[*queue], token_queue_depth, "tokens in a queue");
  }
  return tokens;
}

void parse_description(const Json& description, Program& program) {
  if (const int64_t version = count_at(description, "version"); version != format_version) {
    throw UnsupportedError(fmt::format("format version {} is not known; this vtakit reads {}",
                                       version, format_version));
  }
  program.layers = parse_layers(description, instruction_count(program));
  program.regions = parse_regions(description, std::ssize(program.memory));
  if (description.contains("tokens")) program.tokens = parse_tokens(description["tokens"]);
  if (description.contains("source")) {
    program.source = parse_source(description["source"], program);
  }
}

Json describe(const Program& program) {
  Json layers = Json::array();
  for (const Layer& layer : program.layers) {
    layers.push_back({{"name", layer.name},
                      {"op", layer.op},
                      {"begin", layer.begin},
                      {"end", layer.end},
                      {"macs", layer.macs}});
  }
  Json description{{"version", format_version}, {"layers", layers}};
  for (const auto& [name, address, bytes, since] : program.regions) {
    description["regions"].push_back({{"name", name}, {"address", address}, {"bytes", bytes}});
    if (since > 0) description["regions"].back()["since"] = since;
  }
  for (const TokenQueue queue : token_queues) {
    if (program.tokens[queue] == 0) continue;
    description["tokens"][std::string(name_of(queue))] = program.tokens[queue];
  }
  if (!program.source.lines.empty()) {
    description["source"] = {{"file", program.source.file}, {"lines", program.source.lines}};
  }
  return description;
}

}  // namespace
}  // namespace program_files

Program read_program(const std::filesystem::path& folder,
                     const std::optional<std::filesystem::path>& config_file,
                     const Config::Settings& settings) {
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error)) {
    throw InputError(fmt::format("{} is not a program folder: {}", printable(folder.string()),
                                 error ? error.message() : "it is a file"));
  }
  if (const std::filesystem::path launch = folder / "0000";
      !std::filesystem::exists(folder / instructions_file_name, error) &&
      std::filesystem::exists(launch / instructions_file_name, error)) {
    throw InputError(fmt::format("{} is a dump; name one of its launches, such as {}",
                                 printable(folder.string()), printable(launch.string())));
  }
  note_program_input(folder);
  Program program{
      .config = Config::load(config_file.value_or(folder / config_file_name), settings),
      .instructions =
          parse_file(folder / instructions_file_name, max_instructions * instruction_bytes,
                     program_files::parse_instructions),
      .memory = read_file(folder / memory_file_name, max_memory_bytes),
  };
  if (const std::filesystem::path file = folder / description_file_name;
      std::filesystem::exists(file, error)) {
    parse_file(file, program_files::max_description_bytes, [&](const Bytes& bytes) {
      program_files::parse_description(json::parse_object(as_text(bytes)), program);
    });
  }
  if (const std::filesystem::path file = folder / buffers_file_name;
      std::filesystem::exists(file, error)) {
    program.buffers = parse_file(file, max_memory_bytes, [&](const Bytes& bytes) {
      return parse_saved_buffers(bytes, program.config);
    });
  }
  return program;
}

void write_program(const Program& program, const std::filesystem::path& folder,
                   OutputFiles& files) {
  claim_program_folder(folder, "the program", files);
  files.write(folder / config_file_name, bytes_of(program.config.to_json()));
  files.write(folder / instructions_file_name, bytes_of(program.instructions));
  files.write(folder / memory_file_name, program.memory);
  files.write(folder / description_file_name,
              bytes_of(json::text_of(program_files::describe(program))));
  if (program.buffers) files.write(folder / buffers_file_name, to_bytes(*program.buffers));
}

}  // namespace vtakit
