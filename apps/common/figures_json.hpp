#pragma once

#include <nlohmann/json.hpp>

#include "common/utilisation.hpp"
#include "vtakit/isa/fault.hpp"
#include "vtakit/sim/statistics.hpp"

namespace vtakit::apps {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

void add_work(Json& object, const Work& work, std::optional<int64_t> cycles);
Json json_of(const Totals& totals, const Config& config);
Json json_of(const std::optional<Utilisation>& use);
Json json_of(const std::vector<Finding>& findings);

/// Broken UTF-8 becomes U+FFFD. Without `indent`, it is one line.
inline std::string text_of(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace vtakit::apps
