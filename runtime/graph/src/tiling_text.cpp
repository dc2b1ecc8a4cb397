#include <charconv>

#include <fmt/format.h>

#include "vtakit/runtime/tiling.hpp"

namespace vtakit {
namespace {

constexpr EnumArray<LoopOrder, std::string_view, 2> order_names{{"filters", "pixels"}};

template <class AnyTiling, class Visit>
void visit_keys(AnyTiling& tiling, Visit visit) {
  visit("pixels", tiling.pixels);
  visit("filters", tiling.output_blocks);
  visit("channels", tiling.input_blocks);
  visit("taps", tiling.taps);
  visit("outer", tiling.outer);
  visit("inp", tiling.inp_slots);
  visit("wgt", tiling.wgt_slots);
  visit("out", tiling.out_slots);
}

std::string text_of(int64_t count) { return std::to_string(count); }
std::string text_of(Extent extent) { return fmt::format("{}x{}", extent.height, extent.width); }
std::string text_of(LoopOrder order) { return std::string(order_names[order]); }

/// Removes and returns what comes before `separator`, without the spaces around it.
std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::size_t end = std::min(text.find_first_of(separators), text.size());
  std::string_view part = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
  return part.substr(0, part.find_last_not_of(' ') + 1);
}

void parse(std::string_view text, int64_t& count) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < 1) {
    throw InputError("it needs a whole number from 1");
  }
}

void parse(std::string_view text, Extent& extent) {
  if (text.find_first_of("xX") == std::string_view::npos) throw InputError("it needs HEIGHTxWIDTH");
  parse(take_until(text, "xX"), extent.height);
  parse(text, extent.width);
}

void parse(std::string_view text, LoopOrder& order) {
  order = text == order_names[LoopOrder::pixels] ? LoopOrder::pixels : LoopOrder::filters;
  if (text != order_names[order]) throw InputError("it needs filters or pixels");
}

}  // namespace

std::string to_string(const Tiling& tiling) {
  std::vector<std::string> items;
  visit_keys(tiling, [&](const char* key, auto value) {
    items.push_back(fmt::format("{}={}", key, text_of(value)));
  });
  return fmt::to_string(fmt::join(items, ","));
}

ForcedTiling parse_tiling(std::string_view text) {
  ForcedTiling tiling;
  while (!text.empty()) {
    std::string_view value = take_until(text, ",");
    with_context(fmt::format("\"{}\"", printable(value)), [&] {
      const std::string_view wanted = take_until(value, "=");
      std::vector<std::string_view> others;
      bool known = false;
      visit_keys(tiling, [&](const char* key, auto& field) {
        others.emplace_back(key);
        if (key != wanted) return;
        if (field) throw InputError("the key is given twice");
        parse(take_until(value, ","), field.emplace());
        known = true;
      });
      if (!known) {
        throw InputError(fmt::format("the keys of a tiling are {}", fmt::join(others, ", ")));
      }
    });
  }
  return tiling;
}

}  // namespace vtakit
