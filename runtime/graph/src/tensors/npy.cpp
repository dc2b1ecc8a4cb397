// Debian's one .npy reader for C++, xtensor's, allocates whatever a header claims and accepts a
// truncated file, so the format is read here.

#include "vtakit/runtime/npy.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <regex>
#include <utility>

#include <fmt/format.h>

#include "vtakit/base/files.hpp"

namespace vtakit {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
/// Ample for the three keys of a numeric array, with padding to a page.
constexpr std::size_t max_header_bytes = 4096;

std::span<const uint8_t> take(std::span<const uint8_t>& rest, std::size_t count) {
  if (rest.size() < count) {
    throw InputError(fmt::format("truncated: the file ends {} bytes early", count - rest.size()));
  }
  return std::exchange(rest, rest.subspan(count)).first(count);
}

std::string take_header(std::span<const uint8_t>& rest) {
  if (as_text(rest).starts_with("PK")) {
    throw InputError("this is an .npz archive; save one array with numpy.save");
  }
  if (!as_text(rest).starts_with(magic)) throw InputError("not a NumPy .npy file");
  const int version = take(rest, magic.size() + 2)[magic.size()];
  if (version < 1 || version > 3) throw InputError(fmt::format("unknown .npy version {}", version));
  const auto length_field = take(rest, version == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, length_field.data(), length_field.size());
  if (length > max_header_bytes) throw InputError("the header is too long for an array of numbers");
  return std::string(as_text(take(rest, length)));
}

/// The header is a Python dictionary. Returns the first group of `value_pattern` after `key`.
std::string header_value(const std::string& header, const char* key, const char* value_pattern) {
  std::smatch match;
  if (!std::regex_search(header, match,
                         std::regex(fmt::format(R"(['"]{}['"] *: *{})", key, value_pattern)))) {
    throw InputError(fmt::format("the header has no {} that an array of numbers could have", key));
  }
  return match[1];
}

Shape parse_shape(const std::string& sizes) {
  Shape shape;
  const std::regex number(R"(\d+)");
  for (std::sregex_iterator match(sizes.begin(), sizes.end(), number), end; match != end; ++match) {
    shape.push_back(std::strtoll(match->str().c_str(), nullptr, 10));
  }
  return shape;
}

void set_type(NpyArray& array, const std::string& descr) {
  if (!std::regex_match(descr, std::regex("[<>|=]([iu][1248]|f[48]|b1)"))) {
    throw UnsupportedError(fmt::format(
        "the type '{}' is not supported; save integers, float32 or float64", printable(descr)));
  }
  array.kind = static_cast<NpyArray::Kind>(std::string_view("iufb").find(descr[1]));
  array.item_bytes = descr[2] - '0';
}

/// Where element `index` of C order lies in Fortran order.
int64_t fortran_index(int64_t index, const Shape& shape) {
  int64_t result = 0;
  for (const int64_t size : std::views::reverse(shape)) {
    result = result * size + index % size;
    index /= size;
  }
  return result;
}

template <class T>
double value_at(const uint8_t* item) {
  T value;
  std::memcpy(&value, item, sizeof value);
  return static_cast<double>(value);
}

}  // namespace

std::string NpyArray::type_name() const {
  if (kind == Kind::boolean) return "bool";
  constexpr EnumArray<Kind, const char*, 3> names{{"int", "uint", "float"}};
  return fmt::format("{}{}", names[kind], 8 * item_bytes);
}

double NpyArray::at(int64_t index) const {
  const uint8_t* item = &data[index * item_bytes];
  if (kind == Kind::floating) {
    return item_bytes == 4 ? value_at<float>(item) : value_at<double>(item);
  }
  const bool is_signed = kind == Kind::signed_integer;
  switch (item_bytes) {
    case 1: return is_signed ? value_at<int8_t>(item) : value_at<uint8_t>(item);
    case 2: return is_signed ? value_at<int16_t>(item) : value_at<std::uint16_t>(item);
    case 4: return is_signed ? value_at<int32_t>(item) : value_at<uint32_t>(item);
    default: return is_signed ? value_at<int64_t>(item) : value_at<uint64_t>(item);
  }
}

NpyArray parse_npy(std::span<const uint8_t> file) {
  const std::string header = take_header(file);
  const std::string descr = header_value(header, "descr", R"(['"]([^'"]*)['"])");
  const bool fortran_order = header_value(header, "fortran_order", "(True|False)") == "True";
  NpyArray array{.shape = parse_shape(header_value(header, "shape", R"(\(([\d, L]*)\))"))};
  set_type(array, descr);

  const int64_t count = element_count(array.shape);
  const int64_t size = array.item_bytes;
  const auto items = take(file, count * size);
  if (!file.empty()) throw InputError(fmt::format("{} bytes follow the array", file.size()));
  array.data.assign(items.begin(), items.end());
  if (!fortran_order && descr[0] != '>') return array;

  for (int64_t index = 0; index < count; ++index) {
    const auto item = std::span(array.data).subspan(index * size, size);
    if (fortran_order) {
      std::memcpy(item.data(), &items[fortran_index(index, array.shape) * size], size);
    }
    if (descr[0] == '>') std::ranges::reverse(item);
  }
  return array;
}

NpyArray load_npy(const std::filesystem::path& file) {
  return parse_file(file, 8 * max_tensor_elements + 2 * int64_t{max_header_bytes}, parse_npy);
}

Bytes to_npy(const AnyTensor& tensor) {
  constexpr EnumArray<ElementType, const char*, 5> descrs{{"|i1", "|u1", "<i4", "<f4", "<i8"}};
  const Shape& shape = shape_of(tensor);
  std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  descrs[type_of(tensor)], fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  constexpr int64_t prefix = magic.size() + 4;
  header.resize(round_up(prefix + std::ssize(header) + 1, 64) - prefix - 1, ' ');
  header += '\n';
  const std::string start =
      fmt::format("{}\x01{}{}{}{}", magic, '\0', static_cast<char>(header.size()),
                  static_cast<char>(header.size() >> 8), header);
  Bytes file(start.begin(), start.end());
  const auto values = bytes_of(storage_of(tensor));
  file.insert(file.end(), values.begin(), values.end());
  return file;
}

}  // namespace vtakit
