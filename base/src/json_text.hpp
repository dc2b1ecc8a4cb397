#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace vtakit::json {

using Json = nlohmann::ordered_json;

/// Throws InputError unless `text` is one JSON object whose keys all differ.
Json parse_object(std::string_view text);

std::string text_of(const Json& value);

}  // namespace vtakit::json
