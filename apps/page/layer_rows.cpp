#include "page/layer_rows.hpp"

namespace vtakit::apps {
namespace {

class LayerRows {
 public:
  LayerRows(std::span<const LaunchProfile* const> launches, const Config& config,
            std::span<const PageLayer> network)
      : network_(network), knows_macs_(!network.empty()) {
    for (const LaunchProfile* launch : launches) {
      for (const Layer& layer : launch->program.layers) knows_macs_ |= layer.macs > 0;
    }
    add_host_layers();
    for (const LaunchProfile* launch : launches) {
      for (const LayerProfile& layer : launch->layers) {
        add_device_layer(layer, config);
        add_host_layers();
      }
      cycles_ += launch->cycles;
      ++launches_;
    }
  }

  const Json& rows() const { return rows_; }

 private:
  void add_host_layers() {
    for (; next_ < network_.size() && !network_[next_].on_device; ++next_) {
      const PageLayer& layer = network_[next_];
      rows_.push_back({{"name", layer.name},
                       {"op", layer.op},
                       {"shape", layer.shape},
                       {"where", "host"},
                       {"macs", layer.macs},
                       {"elements", layer.elements}});
    }
  }

  void add_device_layer(const LayerProfile& profile, const Config& config) {
    const auto& [layer, statistics, period, critical] = profile;
    // After a failure, the launches may go on into further samples.
    if (next_ == network_.size()) {
      next_ = 0;
      add_host_layers();
    }
    // A network knows of the padding, and of further samples in the batch lanes.
    const PageLayer known =
        next_ < network_.size() ? network_[next_++] : PageLayer{.macs = layer.macs};
    std::optional<int64_t> performed;
    if (knows_macs_)
      performed = macs_within(statistics.work, known.macs - known.skipped_macs, config);
    rows_.push_back({{"name", layer.name},
                     {"op", layer.op},
                     {"shape", known.shape},
                     {"where", "device"},
                     {"launch", launches_},
                     {"macs", known.macs},
                     {"performedMacs", or_null(performed)},
                     {"begin", cycles_ + period.begin},
                     {"end", cycles_ + period.end},
                     {"gemmSteps", statistics.concurrent.gemm_steps},
                     {"loaded", statistics.concurrent.bytes_loaded},
                     {"stored", statistics.concurrent.bytes_stored},
                     {"use", json_of(utilisation_of(statistics, performed, config))},
                     {"critical", std::vector(critical.begin(), critical.end())},
                     {"limit", name_of(profile.limit())}});
  }

  std::span<const PageLayer> network_;
  bool knows_macs_;
  /// The first of `network_` that has no row yet.
  std::size_t next_ = 0;
  /// Of the launches so far.
  int64_t cycles_ = 0;
  int64_t launches_ = 0;
  Json rows_ = Json::array();
};

}  // namespace

Json layer_rows(std::span<const LaunchProfile* const> launches, const Config& config,
                std::span<const PageLayer> network) {
  return LayerRows(launches, config, network).rows();
}

}  // namespace vtakit::apps
