#include "vtakit/runtime/convolution_shape.hpp"

namespace vtakit {

ImageShape ConvolutionShape::output() const {
  ImageShape result =
      transposed ? window.transposed_output(input, output_padding) : window.output(input);
  result.channels = filters;
  return result;
}

int64_t ConvolutionShape::macs() const {
  const ImageShape places = transposed ? input : output();
  return places.batch * places.height * places.width * element_count(weights());
}

}  // namespace vtakit
