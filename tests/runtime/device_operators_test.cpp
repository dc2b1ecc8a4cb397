// The lowerings of products, moves, resizing and softmax, on each config, against the host's
// kernels.

#include "reach.hpp"
#include "support/graphs.hpp"
#include "support/random_layers.hpp"
#include "tensors/axes.hpp"

namespace vtakit::test {
namespace {

/// A few nodes behind a layer for each input, so that what they read lies on the device.
class OnTheDevice {
 public:
  explicit OnTheDevice(uint64_t seed) : random(seed) {}

  ValueId computed(const Shape& shape) { return computed_from(random.tensor(shape)); }
  ValueId computed_from(const Tensor<int8_t>& tensor) {
    return graph.add(Pool{.input = as_image(tensor.shape)}, {fed(tensor)}, {.shape = tensor.shape});
  }
  ValueId fed(const Tensor<int8_t>& tensor) {
    inputs_.emplace_back(tensor);
    return graph.add_input("x", tensor.shape);
  }
  ValueId from_anywhere(const Shape& shape) {
    if (random.one_in(2)) return computed(shape);
    const Tensor<int8_t> tensor = random.tensor(shape);
    return random.one_in(2) ? fed(tensor) : graph.add_constant("constant", tensor);
  }

  /// Some sizes are 1.
  Shape shape(int64_t rank, int64_t largest, int64_t most_channels) {
    Shape sizes(rank);
    for (int64_t& size : sizes) size = random.between(1, largest);
    sizes.back() = random.between(1, most_channels);
    return sizes;
  }
  Shape shrunk(Shape sizes) {
    for (int64_t& size : sizes) size = random.one_in(3) ? 1 : size;
    sizes.erase(sizes.begin(), sizes.begin() + random.between(0, 1));
    return sizes;
  }
  Quantization near(double scale) {
    return {static_cast<float>(scale * random.scale(-1, 1)),
            random_quantization(random).zero_point};
  }

  Statistics check(ValueId result, const Config& config, bool is_whole) {
    if (config.core().features.extended && random.one_in(3)) {
      result = graph.add(Lookup::of_stored([](int32_t x) { return x ^ 0x35; }), {result});
    }
    graph.add_output(result);
    CompiledNetwork network(graph, config);
    expect_plain_results(network, graph, config, [&](int64_t lane) {
      std::vector<AnyTensor> inputs = inputs_;
      for (AnyTensor& input : inputs) {
        if (lane > 0) input = random.tensor(shape_of(input));
      }
      return inputs;
    });
    // A model's own batch takes the lanes, and then some of its moves go to the host.
    const bool has_batch = std::ranges::any_of(inputs_, [](const AnyTensor& input) {
      return shape_of(input).size() > 1 && shape_of(input).front() > 1;
    });
    if (is_whole && (config.batch() == 1 || !has_batch)) {
      EXPECT_EQ(network.programs().size(), 1);
      for (const LayerInfo& layer : network.layers()) EXPECT_EQ(layer.host_reason, "");
    }
    return network.statistics();
  }

  Random random;
  Graph graph;

 private:
  std::vector<AnyTensor> inputs_;
};

class DeviceOperators : public OnEachConfig {
 protected:
  static void on_seeds(int count, const std::function<void(OnTheDevice&)>& test) {
    for (int seed = 0; seed < count && !HasFailure(); ++seed) {
      SCOPED_TRACE(seed);
      OnTheDevice device(seed + 100 * config().depth(MemoryType::inp));
      test(device);
    }
  }

  static int64_t lanes() { return std::max<int64_t>(config().block(), 4); }
  static bool has_matrices() { return config().batch() == 1 && !compiler::is_tiny(config()); }
  static bool has_moves() {
    return config().core().features.extended && !compiler::is_tiny(config());
  }
  static bool has_all() { return config().core().features.extended && has_matrices(); }
};

TEST_P(DeviceOperators, MultiplyAndSquareWithBroadcasting) {
  on_seeds(20, [](OnTheDevice& d) {
    const Shape shape = d.shape(d.random.between(2, 4), 4, 3 * lanes());
    const ValueId a = d.computed(d.random.one_in(3) ? d.shrunk(shape) : shape);
    const ValueId b = d.from_anywhere(d.random.one_in(3) ? shape : d.shrunk(shape));
    Quantization result = d.near(1);
    Operator operation = SquaredDifference{d.near(0.1), d.near(0.1), result};
    if (d.random.one_in(2)) {
      result.rounding = d.random.pick({Rounding::tflite, Rounding::litert, Rounding::onnx});
      operation = Multiply{d.near(0.1), d.near(0.1), result, random_clamp(d.random)};
    }
    d.check(d.graph.add(operation, d.random.one_in(2) ? std::vector{a, b} : std::vector{b, a}),
            config(), has_moves());
  });
}

TEST_P(DeviceOperators, MultiplyMatricesWithBothZeroPoints) {
  on_seeds(10, [](OnTheDevice& d) {
    const auto size = [&] {
      return d.random.between(1, d.random.one_in(4) ? 150 : 2 * lanes() + 3);
    };
    const int64_t terms = size();
    MatMul op{d.random.one_in(3), d.random.one_in(2),       d.near(0.1),
              d.near(0.1),        d.near(std::sqrt(terms)), random_clamp(d.random)};
    if (d.random.one_in(3)) op.product.rounding = Rounding::onnx;
    Shape a{d.random.between(1, 2), d.random.pick({1, 2}), size(), terms};
    Shape b{d.random.pick({1, 2}), terms, size()};
    if (op.transposes_a) std::swap(a[2], a[3]);
    if (op.transposes_b) std::swap(b[1], b[2]);
    const ValueId first = d.computed(a);
    d.check(d.graph.add(op, {first, d.from_anywhere(b)}), config(), has_matrices());
  });
}

using ExtendedOperators = DeviceOperators;

TEST_P(ExtendedOperators, TakeEveryByteThroughPrelu) {
  on_seeds(16, [](OnTheDevice& d) {
    const Shape shape{1, 16, 16, d.random.between(1, 2 * lanes())};
    auto bytes = Tensor<int8_t>::zeros(shape);
    for (int64_t i = 0; int8_t& byte : bytes.values) byte = static_cast<int8_t>(i++ / shape[3]);
    const ValueId x = d.computed_from(bytes);
    const ValueId slopes = d.random.one_in(3)
                               ? d.from_anywhere(d.shrunk(shape))
                               : d.graph.add_constant("slopes", d.random.tensor({shape[3]}));
    const Prelu op{d.near(0.1), d.near(d.random.pick({0.001, 0.002, 0.02})), d.near(0.1)};
    d.check(d.graph.add(op, {x, slopes}), config(), has_moves());
  });
}

TEST_P(ExtendedOperators, ResizeByAnyFactor) {
  on_seeds(24, [](OnTheDevice& d) {
    const Shape shape = d.shape(4, 3, 2 * lanes());
    const Extent from{d.random.between(1, 12), d.random.between(1, 12)};
    const int64_t factor = d.random.pick({0, 0, 2, 4});
    const auto mixtures = [&](int64_t inputs) {
      const int64_t outputs = factor > 0 ? factor * inputs : d.random.between(1, 45);
      std::vector<Interpolate::Mixture> axis;
      for (int64_t i = 0; i < outputs; ++i) {
        const int64_t place = std::max<int64_t>((2 * i + 1) * inputs * 512 / outputs - 512, 0);
        axis.push_back({place / 1024, std::min(place / 1024 + 1, inputs - 1),
                        static_cast<float>(place % 1024) / 1024});
      }
      return axis;
    };
    Interpolate op{mixtures(from.height), mixtures(from.width)};
    if (d.random.one_in(3)) {
      op.from = d.near(0.1);
      op.to = d.near(0.1);
      op.to.rounding = Rounding::onnx;
    }
    Resize nearest;
    for (const auto& row : op.rows) nearest.rows.push_back(row.second);
    for (const auto& column : op.columns) nearest.columns.push_back(column.first);
    if (d.random.one_in(2)) std::ranges::reverse(nearest.columns);
    const ValueId x = d.computed({shape[0], from.height, from.width, shape[3]});
    d.check(d.graph.add(d.random.one_in(4) ? Operator(nearest) : op, {x}), config(), has_moves());
  });
}

TEST_P(ExtendedOperators, TransposeAndReshapeAnyAxes) {
  on_seeds(40, [](OnTheDevice& d) {
    const int64_t rank = d.random.between(2, 6);
    Shape shape = d.shape(rank, rank > 4 ? 3 : 5, 2 * lanes() + 3);
    if (rank < 5) shape[d.random.between(0, rank - 1)] = d.random.pick({lanes(), lanes() + 5});
    Axes axes = same_axes(rank);
    for (int64_t i = 1; i < rank; ++i) std::swap(axes[i], axes[d.random.between(0, i)]);
    // It lies on the device in another shape, and is read in a third.
    const ValueId x = d.graph.add(Reshape{shape}, {d.computed(permuted(shape, axes))});
    const ValueId moved = d.graph.add(Transpose{axes}, {x});
    const ImageShape image = as_image(d.random.one_in(2) ? shape : permuted(shape, axes));
    d.check(d.graph.add(Pool{.input = image}, {moved}), config(), has_all());
  });
}

TEST_P(ExtendedOperators, SliceAndJoinAnyAxes) {
  on_seeds(30, [](OnTheDevice& d) {
    const int64_t rank = d.random.between(1, 6);
    const Shape shape = d.shape(rank, 3, 3 * lanes());
    StridedSlice slice;
    for (const int64_t size : shape) {
      const int64_t first = d.random.one_in(2) ? 0 : d.random.between(0, size - 1);
      const int64_t step = d.random.pick({1, 1, 2});
      slice.ranges.push_back({first, ceil_div(size - first, step), step});
    }
    const ValueId part = d.graph.add(slice, {d.computed(shape)});
    const ValueId other = d.from_anywhere(Shape(d.graph[part].shape));
    const bool new_axis = rank < 6 && d.random.one_in(3);
    const Concatenate join{d.random.between(0, new_axis ? rank : rank - 1), new_axis};
    d.check(d.graph.add(join, {part, other, part}), config(), has_moves());
  });
}

TEST_P(ExtendedOperators, RepeatAndBroadcastAlongAnyAxes) {
  on_seeds(16, [](OnTheDevice& d) {
    const Shape shape = d.shape(d.random.between(1, 5), 3, 2 * lanes());
    Repeat repeat;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      repeat.times.push_back(d.random.pick({1, 1, 2, 3}));
    }
    const ValueId whole = d.graph.add(repeat, {d.computed(shape)});
    Shape small = d.graph[whole].shape;
    for (int64_t& size : small) size = d.random.one_in(2) ? 1 : size;
    d.check(d.graph.add(Add{.sum = {2}}, {whole, d.computed(small)}), config(), has_moves());
  });
}

TEST_P(ExtendedOperators, ReduceTheLastAxis) {
  on_seeds(12, [](OnTheDevice& d) {
    const Shape shape = d.shape(3, 9, 5 * lanes());
    const int64_t rows = d.random.one_in(3) ? shape[1] : 1;
    Pool pool = Pool::global_mean({shape[0] * shape[1] / rows, rows, shape[2], 1}, d.near(0.1), {});
    pool.to = d.random.one_in(2) ? pool.from : d.near(0.03);
    pool.to.rounding = d.random.pick({Rounding::tflite, Rounding::onnx});
    if (d.random.one_in(4)) pool.kind = Pool::Kind::max;
    d.check(d.graph.add(pool, {d.computed(shape)}), config(), has_all());
  });
}

TEST_P(ExtendedOperators, TakeTheSoftmaxAsTfliteDoes) {
  on_seeds(6, [](OnTheDevice& d) {
    const Shape shape{d.random.between(2, 3), d.random.between(1, 2 * lanes()),
                      d.random.between(1, 70)};
    d.check(d.graph.add(Softmax{d.random.scale(-9, 2)}, {d.computed(shape)}), config(), has_all());
  });
}

INSTANTIATE_TEST_SUITE_P(, DeviceOperators, testing::ValuesIn(all_configs()), config_name);
INSTANTIATE_TEST_SUITE_P(Vtax, DeviceOperators, testing::ValuesIn(extended_configs()), config_name);
INSTANTIATE_TEST_SUITE_P(Vtax, ExtendedOperators, testing::ValuesIn(extended_configs()),
                         config_name);

Config extended() { return Config().with({"ISA=vtax"}); }

TEST(DeviceSoftmax, IsExactForSumsOfEverySize) {
  // Row i has i + 1 elements at its maximum, so the sums go up to the largest that there can be.
  for (const int64_t length : {int64_t{33}, int64_t{4095}}) {
    OnTheDevice d(length);
    auto rows = Tensor<int8_t>::zeros({33, length});
    for (int64_t i = 0; i < std::ssize(rows.values); ++i) {
      rows.values[i] = i % length * 33 < (i / length + 1) * length ? 127 : -128;
    }
    d.check(d.graph.add(Softmax{0.2}, {d.fed(rows)}), extended(), /*is_whole=*/true);
  }
  // Many sums, for the roundings of their reciprocals.
  OnTheDevice d(3);
  d.check(d.graph.add(Softmax{0.02}, {d.computed({20'000, 3})}), extended(), /*is_whole=*/true);
}

TEST(DeviceTranspose, TakesAFewCyclesForEachEntryOfAThinMatrix) {
  for (const int64_t rows : {100, 500, 520}) {
    OnTheDevice d(rows);
    const ValueId thin = d.graph.add(Transpose{{1, 0}}, {d.computed({rows, 8})});
    EXPECT_LT(d.check(thin, extended(), true).cycles.value(), 1000 + 10 * rows);
  }
}

TEST(DevicePrelu, KeepsNearTheBusWithGentleConstantSlopes) {
  OnTheDevice d(4);
  const Shape shape{1, 32, 32, 64};
  const ValueId slopes = d.graph.add_constant("slopes", d.random.tensor({64}));
  const Prelu op{{0.1F, -14}, {0.0015F, -128}, {0.07F, -84}};
  const Statistics statistics =
      d.check(d.graph.add(op, {d.fed(d.random.tensor(shape)), slopes}), extended(), true);
  EXPECT_LE(statistics.work.gemm_steps + statistics.work.alu_steps, 4 * 32 * 32 * 4);
}

}  // namespace
}  // namespace vtakit::test
