// What shares a launch, what shares memory, and what costs no copy.

#include "allocate/arena.hpp"
#include "blame.hpp"
#include "support/graphs.hpp"
#include "support/plain_operators.hpp"
#include "support/random_layers.hpp"
#include "tile/tile.hpp"

namespace vtakit::test {
namespace {

using namespace compiler;

/// Builds a network in which every tensor has one quantisation.
class Builder {
 public:
  Builder(uint64_t seed, const Shape& shape)
      : random(seed), input(graph.add_input("input", shape)) {}

  ImageShape image(ValueId id) const { return as_image(graph[id].shape); }

  ValueId conv(ValueId from, int64_t filters, Extent kernel = {}, bool same = true) {
    Convolution layer{
        .input = image(from),
        .weights = random.tensor({filters, kernel.height, kernel.width, image(from).channels}),
        .input_zero_point = zero};
    if (same) layer.padding = layer.window().same_padding(layer.input);
    const double scale = 0.006 / std::sqrt(kernel.area() * layer.input.channels);
    return graph.add(QuantizedConvolution{layer, Rescale{{scale}, zero}}, {from});
  }
  ValueId dense(ValueId from, int64_t filters) {
    const int64_t rows = graph[from].shape[0];
    return conv(graph.add(Reshape{{rows, 1, 1, element_count(graph[from].shape) / rows}}, {from}),
                filters);
  }
  ValueId pool(ValueId from, Pool::Kind kind, Window window) {
    return graph.add(Pool{kind, image(from), window, {}, {1, zero}, {1, zero}}, {from});
  }
  ValueId mean(ValueId from) {
    return pool(from, Pool::Kind::mean, {.size = {image(from).height, image(from).width}});
  }
  ValueId add(ValueId a, ValueId b) {
    return graph.add(Add{{1, zero}, {1, zero}, {1.5F, zero}}, {a, b});
  }
  ValueId join(const std::vector<ValueId>& parts, int64_t axis = 3) {
    return graph.add(Concatenate{axis}, parts);
  }
  ValueId pad(ValueId from, int32_t value) {
    return graph.add(Pad{{0, 1, 2, 0}, {0, 0, 1, 0}, 1.0 * value}, {from});
  }
  ValueId slice(ValueId from, StridedSlice::Range rows, StridedSlice::Range columns,
                StridedSlice::Range channels) {
    return graph.add(StridedSlice{{{0, image(from).batch}, rows, columns, channels}}, {from});
  }
  ValueId resize(ValueId from, Extent size) {
    const auto nearest = [](int64_t inputs, int64_t outputs) {
      std::vector<int64_t> sources(outputs);
      for (int64_t i = 0; i < outputs; ++i) sources[i] = i * inputs / outputs;
      return sources;
    };
    return graph.add(
        Resize{nearest(image(from).height, size.height), nearest(image(from).width, size.width)},
        {from});
  }
  ValueId lookup(ValueId from) {
    return graph.add(Lookup::of_stored([](int32_t x) { return -x; }), {from});
  }

  /// Checks the results against the plain operators.
  CompiledNetwork run(ValueId output, const Config& config = {}) {
    graph.add_output(output);
    CompiledNetwork network(graph, config);
    expect_plain_results(network, graph, config, [&](int64_t /*lane*/) {
      return std::vector<AnyTensor>{random.tensor(graph[input].shape)};
    });
    return network;
  }

  static constexpr int32_t zero = -9;
  Random random;
  Graph graph;
  ValueId input;
};

/// A letter for each layer: on the Host, on the Device, or there for Free.
std::string places_of(const CompiledNetwork& network) {
  std::string places;
  for (const LayerInfo& layer : network.layers()) {
    const bool is_free = network.statistics().layers[places.size()].work.instructions == 0;
    const char on_device = is_free ? 'F' : 'D';
    places += layer.on_device ? on_device : 'H';
  }
  return places + " in " + std::to_string(network.programs().size());
}

TEST(Launch, KeepsAWholeClassifierOnTheDevice) {
  Builder b(1, {3, 6, 6, 5});
  const ValueId stem = b.conv(b.pad(b.input, Builder::zero), 16, {3, 3}, false);
  const ValueId pooled = b.pool(b.pad(stem, Builder::zero), Pool::Kind::max, {{3, 3}, {2, 2}});
  EXPECT_EQ(places_of(b.run(b.dense(b.dense(b.add(pooled, b.mean(pooled)), 20), 3))),
            "FDFDDDFDFD in 1");
}

TEST(Launch, FoldsOnlyThePaddingThatItsReaderWouldAdd) {
  Builder b(2, {1, 4, 4, 16});
  const ValueId lowest = b.pool(b.pad(b.input, -128), Pool::Kind::max, {{2, 2}});
  const ValueId shared = b.pad(lowest, Builder::zero);
  b.graph.add_output(shared);
  EXPECT_EQ(places_of(b.run(b.conv(b.pad(b.conv(shared, 16), 5), 16))), "FDHDHD in 2");
}

TEST(Launch, FoldsPaddingThroughAReshape) {
  Builder b(10, {2, 9, 16});
  const ValueId padded = b.graph.add(Pad{{0, 2, 0}, {0, 0, 0}, Builder::zero}, {b.input});
  EXPECT_EQ(
      places_of(b.run(b.conv(b.graph.add(Reshape{{2, 1, 11, 16}}, {padded}), 16, {1, 3}, false))),
      "FFD in 1");
}

TEST(Launch, JoinsOnBlockBoundariesWithoutACopy) {
  for (const auto& [first, places] : {std::pair{32, "DDFD in 1"}, {17, "DDHD in 2"}}) {
    Builder b(3, {1, 4, 4, 16});
    const ValueId left = b.conv(b.input, first);
    EXPECT_EQ(places_of(b.run(b.conv(b.join({left, b.conv(b.input, 7)}), 16, {3, 3}))), places);
  }
  Builder rows(4, {1, 4, 4, 5});
  EXPECT_EQ(places_of(rows.run(rows.join({rows.input, rows.conv(rows.input, 5)}, 1))), "DF in 1");
}

TEST(Launch, GrowsADenseBlockInPlace) {
  Builder b(5, {1, 4, 4, 16});
  std::vector parts{b.conv(b.input, 16)};
  ValueId all = parts[0];
  for (int layer = 0; layer < 3; ++layer) {
    parts.push_back(b.conv(all, 16, {3, 3}));
    all = b.join(parts);
  }
  EXPECT_EQ(places_of(b.run(all)), "DDFDFDF in 1");
}

TEST(Launch, CopiesAPartThatLiesElsewhereAlready) {
  Builder b(6, {1, 4, 4, 16});
  const ValueId part = b.conv(b.input, 16);
  EXPECT_EQ(places_of(b.run(b.join({part, part}))), "DD in 1");
}

TEST(Launch, IsNotEndedByAHostLayerThatNeedsNothingFromIt) {
  Builder b(7, {1, 4, 4, 16});
  const ValueId left = b.conv(b.input, 16);
  EXPECT_EQ(places_of(b.run(b.add(left, b.lookup(b.input)))), "DHD in 1");
}

TEST(Launch, IsNotEndedByTheHostsWorkOnAnEarlyOutput) {
  Builder b(16, {1, 4, 4, 16});
  const ValueId early = b.conv(b.input, 16);
  b.graph.add_output(b.graph.add(Reshape{{256}}, {b.graph.add(Dequantize{}, {early})}));
  EXPECT_EQ(places_of(b.run(b.conv(early, 16))), "DHHD in 1");
}

TEST(Launch, PadsForAnyReaderOnVtax) {
  Builder b(17, {2, 4, 5, 16});
  const ValueId padded = b.graph.add(Pad{{0, 1, 0, 3}, {0, 2, 1, 20}, 5}, {b.conv(b.input, 24)});
  EXPECT_EQ(places_of(b.run(b.add(padded, b.conv(padded, 47)), Config().with({"ISA=vtax"}))),
            "DDDD in 1");
}

TEST(Launch, FoldsATableIntoItsProducerOnVtax) {
  Builder b(11, {1, 4, 4, 16});
  const ValueId activated = b.lookup(b.conv(b.lookup(b.input), 16, {3, 3}));
  const ValueId shared = b.lookup(b.mean(activated));
  const ValueId sum = b.add(b.lookup(shared), shared);
  const ValueId product =
      b.graph.add(Multiply{{1, 3}, {1, -5}, {90, 1}}, {activated, b.lookup(sum)});
  EXPECT_EQ(places_of(b.run(b.lookup(product), Config().with({"ISA=vtax"}))), "FDFDFDDFDF in 1");
}

TEST(Launch, TakesAddsOfANumberIntoTheTablesOfAConvolutionOnVtax) {
  Builder b(13, {1, 4, 4, 3});
  const ValueId number = b.graph.add_constant("number", Tensor<int8_t>{{1}, {40}});
  const ValueId layer = b.conv(b.add(b.input, number), 16, {3, 3});
  EXPECT_EQ(places_of(b.run(b.lookup(b.add(number, layer)), Config().with({"ISA=vtax"}))),
            "FDFF in 1");
}

TEST(Launch, NormalisesEachChannelOfAnImageAsTheHostPacksItOnVtax) {
  Builder b(15, {1, 8, 8, 3});
  const ValueId means = b.graph.add_constant("means", Tensor<int8_t>{{3}, {40, -7, 90}});
  const ValueId gains = b.graph.add_constant("gains", Tensor<int8_t>{{1, 1, 1, 3}, {50, 80, 127}});
  const ValueId normal =
      b.graph.add(Multiply{{1, 3}, {1, -5}, {90, 1}}, {gains, b.add(b.lookup(b.input), means)});
  b.graph.add_output(b.mean(normal));
  EXPECT_EQ(places_of(b.run(b.conv(b.pad(normal, Builder::zero), 16, {3, 3}),
                            Config().with({"ISA=vtax"}))),
            "FFFDFD in 1");
}

TEST(Launch, JoinsFlattenedImagesInPlace) {
  Builder b(14, {2, 4, 6, 16});
  const ValueId fine = b.conv(b.input, 24);
  const ValueId coarse = b.pool(fine, Pool::Kind::max, {{2, 2}, {2, 2}});
  const ValueId first = b.graph.add(Reshape{{2, 1, 24, 24}}, {fine});
  const ValueId second = b.graph.add(Reshape{{2, 1, 6, 24}}, {coarse});
  EXPECT_EQ(places_of(b.run(b.join({first, second}, 2))), "DDFFF in 1");
}

TEST(Launch, SlicesJoinsAndResizesOnVtax) {
  Builder b(12, {2, 6, 6, 16});
  const ValueId stem = b.conv(b.input, 40);
  const ValueId view = b.slice(stem, {1, 3, 2}, {2, 4}, {16, 20});
  const ValueId shifted = b.slice(stem, {0, 3}, {0, 4}, {37, 9, -4});
  const ValueId joined = b.lookup(b.join({shifted, view, b.conv(view, 5)}));
  EXPECT_EQ(places_of(b.run(b.resize(joined, {6, 6}), Config().with({"ISA=vtax"}))),
            "DFDDDFD in 1");
}

TEST(Launch, ReusesTheMemoryOfDeadTensors) {
  Builder b(8, {1, 40, 40, 16});
  ValueId last = b.input;
  for (int block = 0; block < 10; ++block) last = b.add(last, b.conv(b.conv(last, 16), 16));
  // Three of the 31 tensors are alive at a time, and the rest is weights, constants and uops.
  EXPECT_LT(b.run(last).programs()[0]->memory.size(), 3U * 40 * 40 * 16 + 40'000);
}

Config four_lanes() { return Config().with({"ISA=vtax", "LOG_BATCH=2"}); }

TEST(BatchLanes, TakeTheImagesOfAModelWithABatch) {
  const auto steps_for = [](int64_t images) {
    Builder b(1, {images, 6, 6, 16});
    const ValueId scores =
        b.graph.add(Reshape{{images, 5}}, {b.dense(b.conv(b.input, 16, {3, 3}), 5)});
    const ValueId bias = b.graph.add_constant("bias", b.random.tensor({5}));
    const CompiledNetwork network = b.run(b.add(scores, bias), four_lanes());
    EXPECT_EQ(network.samples_at_once(), images == 1 ? 4 : 1);
    return network.statistics().layers.front().work.gemm_steps;
  };
  EXPECT_EQ(steps_for(4), steps_for(1));
  EXPECT_EQ(steps_for(5), 2 * steps_for(1));
}

TEST(BatchLanes, TakeSamplesWhereAxis0IsAnImagesRows) {
  Builder b(2, {6, 6, 16});
  EXPECT_EQ(b.run(b.conv(b.input, 8, {3, 3}), four_lanes()).samples_at_once(), 4);
}

TEST(BatchLanes, LetOneSamplesImagesMixOnTheDevice) {
  for (const Operator& mixing : std::vector<Operator>{
           Transpose{{1, 0, 2, 3}}, Reshape{{2, 6, 3, 16}}, Reshape{{1, 12, 3, 16}},
           StridedSlice{{{1, 3}, {0, 3}, {0, 3}, {0, 16}}}, Repeat{{2, 1, 1, 1}}}) {
    Builder b(3, {1, 12, 3, 16});
    const ValueId images = b.conv(b.graph.add(Reshape{{4, 3, 3, 16}}, {b.conv(b.input, 16)}), 16);
    const ValueId mixed = b.graph.add(mixing, {images});
    const CompiledNetwork network = b.run(b.conv(mixed, 8, {3, 3}), four_lanes());
    EXPECT_EQ(network.samples_at_once(), 4);
    EXPECT_THAT(places_of(network), testing::MatchesRegex("[DF]+ in 1"));
  }
}

TEST(BatchLanes, LeaveAShuffleOfChannelsOnTheDevice) {
  Builder b(4, {1, 7, 7, 48});
  const ValueId groups = b.graph.add(Reshape{{1, 7, 7, 2, 24}}, {b.conv(b.input, 48)});
  const ValueId shuffled = b.graph.add(Transpose{{0, 1, 2, 4, 3}}, {groups});
  const ValueId image = b.graph.add(Reshape{{1, 7, 7, 48}}, {shuffled});
  EXPECT_EQ(places_of(b.run(b.conv(image, 8), four_lanes())), "DFDFD in 1");
}

TEST(Arena, NeverGivesLiveMemoryAway) {
  Random random(9);
  std::vector<LiveRange> ranges(300);
  for (LiveRange& range : ranges) {
    range = {random.between(1, 50), random.between(0, 400)};
    range.last = range.first + random.between(0, 12);
  }
  const Arena arena(ranges);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    EXPECT_LE(arena.offsets[i] + ranges[i].size, arena.size);
    for (std::size_t j = 0; j < i; ++j) {
      const bool at_once = ranges[i].first <= ranges[j].last && ranges[j].first <= ranges[i].last;
      EXPECT_FALSE(at_once && arena.offsets[i] < arena.offsets[j] + ranges[j].size &&
                   arena.offsets[j] < arena.offsets[i] + ranges[i].size);
    }
  }
  EXPECT_LT(arena.size, 600);
}

bool can_add(const Shape& a, const Shape& b) {
  return std::ranges::equal(
      a, b, [](int64_t left, int64_t right) { return left == right || left == 1 || right == 1; });
}

bool can_join(Shape a, const Shape& b, int64_t axis) {
  a[axis] = b[axis];
  return a == b;
}

/// Only layers that fit their inputs, so that any refusal is a failure.
ValueId add_random_layer(Builder& b, int64_t block) {
  Random& random = b.random;
  const int64_t count = std::ssize(b.graph.values());
  const auto recent = [&] {
    return static_cast<ValueId>(random.between(std::max<int64_t>(count - 4, 0), count - 1));
  };
  const ValueId from = recent();
  const ImageShape image = b.image(from);
  const auto partner = [&](const auto& fits) {
    for (int attempt = 0; attempt < 8; ++attempt) {
      const ValueId other = recent();
      if (other != from && fits(b.graph[other].shape)) return other;
    }
    return from;
  };
  const auto to_join = [&](int64_t axis) {
    return partner([&](const Shape& other) { return can_join(image.shape(), other, axis); });
  };
  if (element_count(image.shape()) > 100 * block) return b.mean(from);
  const auto some_of = [&](int64_t length) {
    const int64_t first = random.one_in(2) ? 0 : random.between(0, length - 1);
    const int64_t step = random.pick({1, 1, 1, 2});
    return StridedSlice::Range{first, random.between(1, ceil_div(length - first, step)), step};
  };
  switch (random.between(0, 12)) {
    case 7: {
      const StridedSlice::Range rows = some_of(image.height);
      const StridedSlice::Range columns = some_of(image.width);
      return b.slice(from, rows, columns, some_of(image.channels));
    }
    case 8: return b.resize(from, {random.between(1, 6), random.between(1, 6)});
    case 0:
      return b.add(from,
                   partner([&](const Shape& other) { return can_add(image.shape(), other); }));
    case 1: {
      const int64_t axis = random.pick({0, 1, 2, 3, 3});
      return b.join({from, to_join(axis)}, axis);
    }
    case 2: return b.join({to_join(3), from, to_join(3)});
    case 3: return b.pad(from, random.pick({Builder::zero, Builder::zero, -128}));
    case 4: {
      Window window = random_window(random);
      if (window.span().height > image.height || window.span().width > image.width) {
        window.padding = window.same_padding(image);
      }
      return b.pool(from, random.pick({Pool::Kind::max, Pool::Kind::average}), window);
    }
    case 5: {
      const int64_t rows = random.pick({int64_t{1}, image.height});
      const int64_t columns = image.height / rows * image.width * image.channels;
      return b.graph.add(Reshape{{image.batch, 1, rows, columns}}, {from});
    }
    case 6: return random.one_in(2) ? b.lookup(from) : b.mean(from);
    default:
      return b.conv(from, random.pick({block, block, image.channels, block + 1}),
                    {random.between(1, 3), random.pick({1, 3})});
  }
}

/// What lets allocation keep a part in its slot: nothing stores to an element that was read or
/// written before, and nothing loads one that is yet to be written.
void expect_single_assignment(const TiledLaunch& launch) {
  std::set<std::pair<ArrayId, int64_t>> stored;
  const auto for_each_element = [](auto parts, const auto& visit) {
    for (const auto& [array, box] : parts) {
      for (int64_t i = 0; i < box.elements(); ++i) {
        const int64_t run = i / box.run_length;
        visit(std::pair{array, box.first_element + run / box.middle.count * box.outer.stride +
                                   run % box.middle.count * box.middle.stride +
                                   i % box.run_length});
      }
    }
  };
  std::set<std::pair<ArrayId, int64_t>> from_the_host;
  for (const TiledLayer& layer : launch.layers) {
    for (const TaskGroup& group : layer.groups) {
      for (const TileTask& task : group.tasks) {
        for_each_element(task.reads(), [&](const auto& element) {
          if (stored.contains(element) || !launch[element.first].constants.empty()) return;
          ASSERT_THAT(launch.inputs, testing::Contains(element.first));
          from_the_host.insert(element);
        });
        for_each_element(task.writes(), [&](const auto& element) {
          ASSERT_TRUE(stored.insert(element).second && !from_the_host.contains(element));
        });
      }
    }
  }
}

using RandomGraphs = OnEachConfig;

TEST_P(RandomGraphs, MatchThePlainOperators) {
  for (uint64_t seed = 0; seed < 25 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const int64_t block = config().block();
    Builder b(seed + 100 * config().depth(MemoryType::acc),
              {seed % 3 == 0 ? config().batch() + 1 : config().batch(), 3, 4, block});
    while (b.graph.nodes().size() < 14) {
      const ValueId result = add_random_layer(b, block);
      if (b.random.one_in(3)) b.graph.add_output(result);
    }
    const CompiledNetwork network = b.run(b.graph.nodes().back().output, config());
    if (seed % 5 != 0) continue;
    Placement placement = place(network.graph(), config());
    for (auto& step : placement.steps) {
      if (auto* launch = std::get_if<PlacedLaunch>(&step)) {
        expect_single_assignment(
            tile(std::move(*launch), placement.lanes, network.graph(), config()));
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, RandomGraphs, testing::ValuesIn(all_configs()), config_name);
INSTANTIATE_TEST_SUITE_P(Vtax, RandomGraphs, testing::ValuesIn(extended_configs()), config_name);

TEST(Compiler, BlamesTheUserOnlyForLimitsAndForcedTilings) {
  const auto failing_with = [](const auto& error) { taking_the_blame([&] { throw error; }); };
  EXPECT_THROW(failing_with(UnsupportedError("too large")), UnsupportedError);
  EXPECT_THROW(failing_with(ForcedTilingError("too wide")), InputError);
  EXPECT_THROW(failing_with(std::out_of_range("no such slot")), InternalError);
  EXPECT_THAT([&] { failing_with(InputError("a field overflows")); },
              testing::ThrowsMessage<InternalError>(
                  testing::AllOf(HasSubstr("a field overflows"), HasSubstr("please report"))));
}

TEST(Network, RunsOnTheCallersOwnArray) {
  Graph graph;
  const ValueId pair = graph.add_input("pair", {2});
  graph.add_output(graph.add(Add{}, {pair, pair}));
  Tensor<int8_t> array{{2, 2}, {1, 2, 3, 4}};
  const View<int8_t> first_column(array.values.data(), {{2}, {2}});
  const View<int8_t> last_row(array.values.data(), {{2}, {1}, 2});
  CompiledNetwork(graph).run(*make_backend("fast"), {View<const int8_t>(first_column)}, {last_row});
  EXPECT_THAT(array.values, ElementsAre(1, 2, 2, 6));
}

TEST(Network, RefusesInputsThatAreNotItsOwn) {
  const auto refused = [](const std::vector<AnyTensor>& inputs) {
    CompiledNetwork network(graph_of(Reshape{{2, 1}}, {Tensor<int8_t>::zeros({2})}));
    return refusal([&] { network.run(*make_backend("fast"), inputs); });
  };
  EXPECT_THAT(refused({}), HasSubstr("has 1 inputs, but got 0"));
  EXPECT_THAT(refused({Tensor<float>::zeros({2})}),
              HasSubstr("input 0 is float32, but must be int8"));
  EXPECT_THAT(refused({Tensor<int8_t>::zeros({3})}), HasSubstr("has the shape 3, but must be 2"));
}

TEST(Network, IsRefusedBeyondEachLimit) {
  const auto chain = [](const Shape& shape, int length, const Operator& operation) {
    return refusal([&] {
      Graph graph;
      ValueId last = graph.add_input("x", shape);
      for (int i = 0; i < length; ++i) last = graph.add(operation, {last});
      graph.add_output(last);
      const CompiledNetwork network(graph);
    });
  };
  EXPECT_THAT(chain({1 << 16, 1 << 15}, 0, Reshape{}), HasSubstr("limit of 1073741824 elements"));
  EXPECT_THAT(chain({1}, 70'000, Reshape{{1}}), HasSubstr("limit of 65536 layers"));
  EXPECT_THAT(chain({1 << 29}, 9, Lookup{}), HasSubstr("limit of 4 GiB"));
  const ImageShape wide{1, 10'000, 10'000, 1};
  EXPECT_THAT(chain(wide.shape(), 1, Pool{.input = wide}), HasSubstr("bytes of device memory"));
  const ImageShape image{1, 1000, 1000, 1};
  Pool heavy{.input = image, .window = {.size = {101, 101}, .padding = {50, 50, 50, 50}}};
  EXPECT_THAT(chain(image.shape(), 7, heavy), HasSubstr("GEMM and ALU steps"));
  heavy.window.size = {3000, 3000};
  heavy.window.padding = heavy.window.same_padding(image);
  EXPECT_THAT(chain(image.shape(), 1, heavy), HasSubstr("pixels in the window"));
}

}  // namespace
}  // namespace vtakit::test
