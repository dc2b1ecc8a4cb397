#pragma once

#include "common/figures_json.hpp"
#include "page/page.hpp"

namespace vtakit::apps {

/// The layers as page.js reads them: those of the launches, and the host's in their places.
Json layer_rows(std::span<const LaunchProfile* const> launches, const Config& config,
                std::span<const PageLayer> network);

}  // namespace vtakit::apps
