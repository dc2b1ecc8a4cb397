#include "json_text.hpp"

#include <set>

#include <fmt/format.h>

#include "vtakit/base/support.hpp"

namespace vtakit {
namespace json {

Json parse_object(std::string_view text) {
  constexpr int max_nesting = 16;
  std::set<std::string> keys;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > max_nesting) throw InputError("the JSON is nested too deeply");
    if (depth == 1 && event == Json::parse_event_t::key && !keys.insert(value).second) {
      throw InputError(fmt::format("{} is given twice", printable(value.get<std::string>())));
    }
    return false;
  };
  const auto parse = [text](const Json::parser_callback_t& filter) {
    return Json::parse(text, filter, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  };
  try {
    // The checks are a pass that keeps nothing. With a filter, the parser looks through all that
    // it has kept of a list after each object in it, which takes quadratic time.
    parse(check);
    Json parsed = parse(nullptr);
    if (!parsed.is_object()) throw InputError("expected a JSON object");
    return parsed;
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw InputError("not JSON in UTF-8: " + printable(reason.substr(reason.find(' ') + 1, 200)));
  }
}

std::string text_of(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace json

std::string json_string(std::string_view text) {
  return json::Json(text).dump(-1, ' ', /*ensure_ascii=*/true,
                               json::Json::error_handler_t::replace);
}

}  // namespace vtakit
