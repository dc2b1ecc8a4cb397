#include "vtakit/estimate/technology.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "json_text.hpp"
#include "technology_text.hpp"
#include "vtakit/base/files.hpp"

namespace vtakit {
namespace estimate {
namespace {

using json::Json;

constexpr int64_t max_table_bytes = 1 << 20;
constexpr double max_figure = 1e9;
constexpr std::size_t max_name_bytes = 80;

/// Every key must be there: a table that fell back on another process's figures would mislead.
void check_keys(const Json& object, std::initializer_list<std::string_view> keys) {
  if (!object.is_object()) {
    throw InputError(fmt::format("it must be an object with {}", fmt::join(keys, ", ")));
  }
  for (const auto& [key, value] : object.items()) {
    if (key != "sources" && std::ranges::count(keys, key) == 0) {
      throw InputError(fmt::format("unknown key \"{:.60}\"; the keys are {}", printable(key),
                                   fmt::join(keys, ", ")));
    }
  }
  for (const std::string_view key : keys) {
    if (object.contains(key)) continue;
    throw InputError(fmt::format("{} is missing; `vtakit technology` prints a whole table", key));
  }
}

double figure(const Json& object, const char* key, double least = 0) {
  const Json& value = object.at(key);
  if (value.is_number() && value >= least && value <= max_figure) return value;
  throw InputError(fmt::format("{} is {:.60}, but must be a number from {} to {:g}", key,
                               value.dump(-1, ' ', true, Json::error_handler_t::replace), least,
                               max_figure));
}

Technology::Unit unit(const Json& table, const char* key) {
  return with_context(key, [&object = table.at(key)] {
    check_keys(object, {"pj", "um2", "leakage_uw"});
    return Technology::Unit{figure(object, "pj"), figure(object, "um2"),
                            figure(object, "leakage_uw")};
  });
}

std::vector<Technology::Sram> srams(const Json& list) {
  if (!list.is_array() || list.empty()) throw InputError("sram must be a list of one size or more");
  std::vector<Technology::Sram> sizes;
  for (const Json& size : list) {
    with_context(fmt::format("sram, entry {}", sizes.size() + 1), [&] {
      check_keys(size, {"rows", "read_pj", "write_pj", "um2", "leakage_uw"});
      const double rows = figure(size, "rows", 1);
      if (!sizes.empty() && rows <= sizes.back().rows) {
        throw InputError("it must have more rows than the entry before it");
      }
      sizes.push_back({rows, figure(size, "read_pj"), figure(size, "write_pj"), figure(size, "um2"),
                       figure(size, "leakage_uw")});
    });
  }
  return sizes;
}

std::string table_name(const Json& value) {
  std::string name = value.is_string() ? value.get<std::string>() : "";
  if (name.empty() || name.size() > max_name_bytes) {
    throw InputError(fmt::format("name must be a text of 1 to {} bytes", max_name_bytes));
  }
  // Reports print it as it is. Quotes and backslashes, which `printable` escapes too, do no harm.
  std::string plain = name;
  std::erase_if(plain, [](char c) { return c == '"' || c == '\\'; });
  if (printable(plain) != plain) {
    throw InputError(fmt::format("name is \"{}\", but must be printable", printable(name)));
  }
  return name;
}

}  // namespace
}  // namespace estimate

const Technology& Technology::shipped() {
  static const Technology table = parse(shipped_text());
  return table;
}

std::string_view Technology::shipped_text() { return estimate::technology_text; }

Technology Technology::parse(std::string_view json) {
  const json::Json table = json::parse_object(json);
  estimate::check_keys(table, {"name", "mac", "adder", "multiplier", "flip_flop_um2",
                               "bus_um2_per_bit", "dram_pj_per_byte", "sram"});
  Technology technology;
  technology.name = estimate::table_name(table.at("name"));
  technology.mac = estimate::unit(table, "mac");
  technology.adder = estimate::unit(table, "adder");
  technology.multiplier = estimate::unit(table, "multiplier");
  technology.flip_flop_um2 = estimate::figure(table, "flip_flop_um2");
  technology.bus_um2_per_bit = estimate::figure(table, "bus_um2_per_bit");
  technology.dram_pj_per_byte = estimate::figure(table, "dram_pj_per_byte");
  technology.sram = estimate::srams(table.at("sram"));
  return technology;
}

Technology Technology::load(const std::filesystem::path& file) {
  return parse_file(file, estimate::max_table_bytes,
                    [](const Bytes& bytes) { return parse(as_text(bytes)); });
}

Technology::Sram Technology::sram_of(int64_t rows) const {
  const auto size = static_cast<double>(rows);
  const auto above = std::ranges::lower_bound(sram, size, {}, &Sram::rows);
  if (above == sram.end()) return sram.at(sram.size() - 1);
  if (above == sram.begin()) return *above;
  const Sram& below = *std::prev(above);
  const double share = std::log(size / below.rows) / std::log(above->rows / below.rows);
  const auto between = [&](double Sram::* member) {
    return std::lerp(below.*member, (*above).*member, share);
  };
  return {size, between(&Sram::read_pj), between(&Sram::write_pj), between(&Sram::um2),
          between(&Sram::leakage_uw)};
}

}  // namespace vtakit
