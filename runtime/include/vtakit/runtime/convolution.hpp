#pragma once

#include "vtakit/runtime/image_order.hpp"
#include "vtakit/runtime/network.hpp"

namespace vtakit {

/// Throws InputError if the layer's shapes alone put it over the limits of a launch.
void check_fits(const Convolution& layer, const Config& config);

/// One convolution, lowered once and run as often as wanted. `Stage` is Rescale, Shift or RawSums.
template <class Stage>
class CompiledConvolution {
 public:
  using Output = typename Stage::Output;

  /// Throws InputError for a layer that is inconsistent or over a limit, and for a forced tiling
  /// that does not fit.
  CompiledConvolution(const Convolution& layer, const Stage& stage, const Config& config = {},
                      const ForcedTiling& tiling = {});

  /// Both tensors are in `order`. Any back end with the config's batch, block and buffer sizes
  /// will do.
  Tensor<Output> run(Backend& backend, const View<const int8_t>& input,
                     ImageOrder order = ImageOrder::nhwc);
  /// Changes the elements of `output`, and no other byte of its array.
  void run(Backend& backend, const View<const int8_t>& input, const View<Output>& output,
           ImageOrder order = ImageOrder::nhwc);

  const LayerInfo& info() const { return network_.layers().front(); }
  /// Those of `statistics().layers`: the convolution, and on a core without MUL the host's rescale.
  const std::vector<LayerInfo>& layers() const { return network_.layers(); }
  /// Its memory holds the weights, and the input of the last run.
  const Program& program() const { return *network_.programs().front(); }
  /// Those of the last run.
  const Statistics& statistics() const { return network_.statistics(); }

 private:
  Shape shape_of(ValueId value, ImageOrder order) const;

  CompiledNetwork network_;
};

extern template class CompiledConvolution<Rescale>;
extern template class CompiledConvolution<Shift>;
extern template class CompiledConvolution<RawSums>;

}  // namespace vtakit
