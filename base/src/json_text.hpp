#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace vtakit {

using Json = nlohmann::ordered_json;

/// Throws InputError unless `text` is one JSON object whose keys all differ.
Json parse_json_object(std::string_view text);

std::string json_text(const Json& value);

}  // namespace vtakit
