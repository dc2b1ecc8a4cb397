#include "place/moves.hpp"

#include <algorithm>
#include <numeric>

#include "tensors/axes.hpp"

namespace vtakit::compiler {
namespace {

int64_t count_of(const Shape& shape, int64_t first, int64_t end) {
  return element_count({shape.begin() + first, shape.begin() + end});
}

ImageShape image_with(Shape pixels, int64_t channels) {
  pixels.push_back(channels);
  return as_image(pixels);
}

/// The order that makes the pixels of `from` those of `to`, if they differ only in axes of size 1.
std::optional<PixelOrder> order_between(const ImageShape& from, const ImageShape& to) {
  PixelOrder order{0, 1, 2};
  do {
    Axes others;
    std::ranges::copy_if(order, std::back_inserter(others),
                         [&](int64_t axis) { return from.shape()[axis] > 1; });
    if (std::ranges::is_sorted(others) &&
        image_with(permuted(from.shape(), {order.begin(), order.end()}), from.channels) == to) {
      return order;
    }
  } while (std::ranges::next_permutation(order).found);
  return std::nullopt;
}

/// The fewest pixels of two images that hold the same values, side by side with their spare lanes.
/// For 6 channels to 4, those are 2 pixels and 3.
struct Period {
  struct Side {
    Side(int64_t values, int64_t its_channels, int64_t block)
        : channels(its_channels), pixels(values / channels), stride(round_up(channels, block)) {}

    int64_t lane_of(int64_t value) const { return value / channels * stride + value % channels; }
    int64_t lanes() const { return pixels == 1 ? channels : pixels * stride; }

    int64_t channels;
    int64_t pixels;
    int64_t stride;
  };

  Period(const ImageShape& before, const ImageShape& after, int64_t block)
      : values(std::lcm(before.channels, after.channels)),
        from(values, before.channels, block),
        to(values, after.channels, block) {}

  int64_t values;
  Side from;
  Side to;
};

bool keeps_lanes(const ImageShape& from, const ImageShape& to, int64_t block) {
  return from.channels == to.channels || (from.channels % block == 0 && to.channels % block == 0);
}

/// Three axes of pixels are a view. With more, each axis in turn changes places with those that it
/// must pass, while all that lie behind it count as channels.
TensorId with_pixels_permuted(LaunchBuilder& builder, TensorId tensor, const Shape& sizes,
                              const Axes& order) {
  const auto [shape, axes] = Permutation(sizes, order);
  const int64_t rank = std::ssize(shape);
  const int64_t channels = builder.image_of(tensor).channels;
  const auto view = [&](TensorId source, const PixelOrder& how) {
    const ImageShape image = builder.image_of(source);
    return builder.add_view(
        {source, how},
        image_with(permuted(image.shape(), {how.begin(), how.end()}), image.channels));
  };
  if (rank < 2) return tensor;
  if (rank <= 3) {
    PixelOrder how{0, 1, 2};
    for (int64_t i = 0; i < rank; ++i) how[3 - rank + i] = 3 - rank + axes[i];
    return view(reshaped(builder, tensor, image_with(shape, channels)), how);
  }

  Axes present = same_axes(rank);
  for (int64_t place = 0; place < rank; ++place) {
    const int64_t from = std::ranges::find(present, axes[place]) - present.begin();
    if (from == place) continue;
    const Shape now = permuted(shape, present);
    const int64_t behind =
        count_of(now, from + 1, rank) * round_up(channels, builder.config().block());
    tensor = view(builder.regroup(tensor, {count_of(now, 0, place), count_of(now, place, from),
                                           now[from], behind}),
                  {0, 2, 1});
    std::rotate(present.begin() + place, present.begin() + from, present.begin() + from + 1);
  }
  return builder.regroup(tensor, {1, 1, element_count(shape), channels});
}

TensorId with_channels_permuted(LaunchBuilder& builder, TensorId tensor, const Shape& shape,
                                const Axes& axes) {
  auto channels = Tensor<int32_t>::zeros(shape);
  std::iota(channels.values.begin(), channels.values.end(), 0);
  const std::vector<int32_t> sources = View(channels).transposed(axes).to_tensor().values;
  return selected(builder, tensor, {sources.begin(), sources.end()});
}

/// The axis that is to come last goes next to the channels, the two are swapped, and the old last
/// axis goes to its place.
TensorId with_new_last_axis(LaunchBuilder& builder, TensorId tensor, const Shape& shape,
                            const Axes& axes) {
  const int64_t last = std::ssize(shape) - 1;
  Axes order = axes;
  std::erase(order, last);
  tensor = with_pixels_permuted(builder, tensor, {shape.begin(), shape.end() - 1}, order);
  if (const ImageShape image = builder.image_of(tensor); image.width != shape[axes.back()]) {
    tensor = reshaped(builder, tensor, image_with(permuted(shape, order), image.channels));
  }
  tensor = swapped(builder, tensor);

  order.back() = last;
  Axes places;
  for (int64_t i = 0; i < last; ++i)
    places.push_back(std::ranges::find(order, axes[i]) - order.begin());
  return with_pixels_permuted(builder, tensor, permuted(shape, order), places);
}

}  // namespace

bool can_reshape(const LaunchBuilder& builder, const ImageShape& from, const ImageShape& to) {
  const Config& config = builder.config();
  if (from == to) return true;
  if (!config.core().features.extended ||
      (builder.images_share_elements() && from.batch != to.batch)) {
    return false;
  }
  const Period period(from, to, config.block());
  return keeps_lanes(from, to, config.block()) ||
         std::max(period.from.lanes(), period.to.lanes()) <= max_selected_channels;
}

TensorId reshaped(LaunchBuilder& builder, TensorId tensor, const ImageShape& image) {
  const Config& config = builder.config();
  const ImageShape own = builder.image_of(tensor);
  if (own == image) return tensor;
  if (const auto order = order_between(own, image);
      order && (!builder.images_share_elements() || order->front() == 0)) {
    return builder.add_view({tensor, *order}, image);
  }
  if (keeps_lanes(own, image, config.block())) return builder.regroup(tensor, image);

  const auto [values, from, to] = Period(own, image, config.block());
  if (from.pixels > 1) {
    const int64_t images = builder.images_share_elements() ? own.batch : 1;
    const int64_t periods = element_count(own.shape()) / images / values;
    tensor = builder.regroup(tensor, {images, 1, periods, from.lanes()});
  }
  std::vector<int64_t> sources(to.lanes(), Selection::unused);
  for (int64_t value = 0; value < values; ++value) sources[to.lane_of(value)] = from.lane_of(value);
  tensor = selected(builder, tensor, std::move(sources));
  return builder.image_of(tensor) == image ? tensor : builder.regroup(tensor, image);
}

TensorId selected(LaunchBuilder& builder, TensorId tensor, std::vector<int64_t> channels) {
  ImageShape image = builder.image_of(tensor);
  image.channels = std::ssize(channels);
  return builder.add_layer(Selection{std::move(channels)}, {tensor}, image);
}

TensorId sliced(LaunchBuilder& builder, TensorId tensor, Shape shape, std::vector<Range> ranges) {
  // An image has four axes. Further ones in front are cut one at a time, each as the rows.
  for (int64_t axis = 0, rank = std::ssize(shape); rank > 4 && axis < rank - 3; ++axis) {
    if (ranges[axis].count == shape[axis]) continue;
    ImageShape image{count_of(shape, 0, axis), shape[axis], count_of(shape, axis + 1, rank - 1),
                     shape.back()};
    tensor = reshaped(builder, tensor, image);
    image.height = shape[axis] = ranges[axis].count;
    tensor =
        builder.add_view({tensor, Crop{{0, image.batch}, ranges[axis], {0, image.width}}}, image);
  }
  const ImageShape image = as_image(shape);
  tensor = reshaped(builder, tensor, image);
  if (ranges.size() > 4) ranges.rbegin()[3] = {0, image.batch};
  ranges.insert(ranges.begin(), 4, Range{});
  const auto [first, count, step] = ranges.back();

  // A view of the blocks that hold its channels.
  const auto [lowest, highest] = std::minmax({first, first + (count - 1) * step});
  const Crop crop{ranges.rbegin()[3], ranges.rbegin()[2], ranges.rbegin()[1],
                  lowest - lowest % builder.config().block()};
  const TensorId view = builder.add_view(
      {tensor, crop},
      {crop.images.count, crop.rows.count, crop.columns.count, highest + 1 - crop.first_channel});
  if (first == crop.first_channel && (step == 1 || count == 1)) return view;

  std::vector<int64_t> channels(count);
  for (int64_t i = 0; i < count; ++i) channels[i] = first + i * step - crop.first_channel;
  return selected(builder, view, std::move(channels));
}

TensorId joined(LaunchBuilder& builder, const std::vector<LaunchBuilder::Part>& parts,
                ImageAxis axis) {
  const TensorId whole = builder.join(parts, axis);
  if (axis != &ImageShape::channels) return whole;
  std::vector<int64_t> channels;
  for (const auto& [tensor, extent] : parts) {
    const int64_t first =
        channels.empty() ? 0 : round_up(channels.back() + 1, builder.config().block());
    for (int64_t c = 0; c < extent.channels; ++c) channels.push_back(first + c);
  }
  const bool has_gaps = std::ssize(channels) < builder.image_of(whole).channels;
  return has_gaps ? selected(builder, whole, std::move(channels)) : whole;
}

TensorId padded(LaunchBuilder& builder, TensorId tensor, const Pad& pad) {
  for (std::size_t i = 0; i < std::min(pad.before.size(), axes_from_the_last.size()); ++i) {
    const ImageAxis axis = axes_from_the_last[i];
    const ImageShape image = builder.image_of(tensor);
    std::vector<LaunchBuilder::Part> parts;
    const auto add_border = [&](int64_t length) {
      ImageShape border = image;
      border.*axis = length;
      if (length == 0) return;
      parts.push_back(
          {builder.add_layer(Fill{static_cast<int32_t>(pad.value)}, {}, border), border});
    };
    add_border(pad.before.rbegin()[i]);
    parts.push_back({tensor, image});
    add_border(pad.after.rbegin()[i]);
    if (parts.size() > 1) tensor = joined(builder, parts, axis);
  }
  return tensor;
}

TensorId repeated(LaunchBuilder& builder, TensorId tensor, Shape shape, const Shape& times) {
  const int64_t last = std::ssize(shape) - 1;
  if (times.back() > 1) {
    std::vector<int64_t> channels(shape.back() * times.back());
    for (int64_t i = 0; i < std::ssize(channels); ++i) channels[i] = i % shape.back();
    shape.back() *= times.back();
    tensor = selected(builder, tensor, std::move(channels));
  }
  // Along an axis, all that is repeated counts as one pixel, which a view then gives several times.
  for (int64_t axis = last - 1; axis >= 0; --axis) {
    if (times[axis] == 1) continue;
    ImageShape image{
        1, count_of(shape, 0, axis), 1,
        count_of(shape, axis, last) * round_up(shape.back(), builder.config().block())};
    tensor = builder.regroup(tensor, image);
    image.width = times[axis];
    tensor = builder.add_view({tensor, Crop{{}, {0, image.height}, {0, image.width, 0}}}, image);
    shape[axis] *= times[axis];
    tensor = builder.regroup(tensor, as_image(shape));
  }
  return tensor;
}

TensorId packed(LaunchBuilder& builder, TensorId tensor) {
  const int64_t block = builder.config().block();
  const auto [batch, height, width, channels] = builder.image_of(tensor);
  return builder.add_layer(
      Packing{}, {tensor},
      {batch * height, ceil_div(width, block), round_up(channels, block), block});
}

TensorId swapped(LaunchBuilder& builder, TensorId tensor) {
  const auto [batch, height, width, channels] = builder.image_of(tensor);
  return builder.add_layer(Transposition{}, {packed(builder, tensor)},
                           {batch, height, channels, width});
}

Permutation::Permutation(const Shape& sizes, const Axes& order) {
  // Each run of axes that stay together, by its first, in the result's order.
  std::vector<std::pair<int64_t, int64_t>> runs;
  int64_t previous = -1;
  for (const int64_t axis : order) {
    if (sizes[axis] == 1) continue;
    if (!runs.empty() && axis > previous && count_of(sizes, previous + 1, axis) == 1) {
      runs.back().second *= sizes[axis];
    } else {
      runs.emplace_back(axis, sizes[axis]);
    }
    previous = axis;
  }
  auto sorted = runs;
  std::ranges::sort(sorted);
  for (const auto& [first, size] : sorted) shape.push_back(size);
  for (const auto& run : runs) axes.push_back(std::ranges::find(sorted, run) - sorted.begin());
}

int64_t Permutation::channel_axes(int64_t block) const {
  const int64_t rank = std::ssize(shape);
  int64_t first = rank - 1;
  while (*std::min_element(axes.begin() + first, axes.end()) != first) --first;
  const int64_t channels = count_of(shape, first, rank);
  if (first == rank - 1) return 1;
  if (channels > max_selected_channels) return 0;

  // Rough cycles for those channels of one pixel. A block of a Selection has a term for each block
  // that it draws on, whose weights load once for some pixels. A Transposition takes each matrix by
  // itself, spare lanes and all.
  const int64_t blocks = ceil_div(channels, block);
  const int64_t terms = std::min({block, blocks, count_of(shape, axes.back() + 1, rank) + 1});
  const int64_t pixels = std::min(count_of(shape, 0, first), block);
  const int64_t selecting = blocks * terms * (pixels + 2 * block) / pixels;
  const int64_t rows = shape[axes.back()];
  const int64_t entries = round_up(rows, block) * ceil_div(shape.back(), block);
  const int64_t swapping = channels / rows / shape.back() * (200 + 5 * entries);
  return selecting < swapping ? rank - first : 0;
}

int64_t Permutation::swapped_matrices(int64_t block) const {
  if (shape.size() < 2 || channel_axes(block) > 0) return 0;
  return element_count(shape) / shape.back() / shape[axes.back()];
}

ImageShape Permutation::input_image(int64_t channels, int64_t block) const {
  const int64_t rank = std::ssize(shape);
  const int64_t pixel_axes = rank - std::max<int64_t>(channel_axes(block), 1);
  Shape pixels(shape.begin(), shape.begin() + pixel_axes);
  const int64_t lanes = count_of(shape, pixel_axes, rank);
  // A last axis that stays may as well stay cut into pixels.
  if (channel_axes(block) != 1 || lanes % channels != 0) channels = lanes;
  if (lanes > channels) pixels.push_back(lanes / channels);
  return image_with(pixels, channels);
}

TensorId transposed(LaunchBuilder& builder, TensorId tensor, const Permutation& permutation) {
  const auto& [shape, axes] = permutation;
  const int64_t channel_axes = permutation.channel_axes(builder.config().block());
  if (channel_axes == 0) return with_new_last_axis(builder, tensor, shape, axes);

  const int64_t first = std::ssize(shape) - channel_axes;
  const Shape channels(shape.begin() + first, shape.end());
  if (channel_axes > 1) {
    Axes order(axes.begin() + first, axes.end());
    for (int64_t& axis : order) axis -= first;
    tensor = with_channels_permuted(builder, tensor, channels, order);
  }
  Shape pixels(shape.begin(), shape.begin() + first);
  Axes order(axes.begin(), axes.begin() + first);
  pixels.push_back(element_count(channels) / builder.image_of(tensor).channels);
  order.push_back(first);
  return with_pixels_permuted(builder, tensor, pixels, order);
}

}  // namespace vtakit::compiler
