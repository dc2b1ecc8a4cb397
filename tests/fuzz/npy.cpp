// Any file is refused, or gives samples that survive being written and read.

#include <algorithm>
#include <cstdlib>

#include "vtakit/runtime/samples.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, std::size_t size) {
  using namespace vtakit;
  AnyTensor stacked;
  Value input{.type = static_cast<ElementType>(size / 64 % std::variant_size_v<AnyTensor>),
              .quantization = Quantization{0.5F, 3}};
  try {
    const NpyArray array = parse_npy({data, size});
    input.shape = size % 3 == 0 ? Shape{1, 2, 2, 3} : array.shape;
    stacked = Samples(array, input).stacked();
  } catch (const InputError&) {
    return 0;
  }
  const AnyTensor again = Samples(parse_npy(to_npy(stacked)), input).stacked();
  if (again != stacked) std::abort();
  return 0;
}
