#pragma once

#include <string>
#include <vector>

#include "vtakit/base/support.hpp"

namespace vtakit::apps {

using Row = std::vector<std::string>;

/// The first `text_columns` are aligned left, and the rest right.
std::string table(const std::vector<Row>& rows, std::size_t text_columns);

std::string percent(double share);
std::string percent(int64_t part, int64_t whole);

/// A layer's name as it fits in a column.
std::string short_name(const std::string& name);

}  // namespace vtakit::apps
