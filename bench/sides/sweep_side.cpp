// One variant of the sweep in weft. Its arguments are those of `Variant` in variants.py.

#include <sstream>
#include <weft/weft.hpp>

#include "harness.hpp"

namespace bench {
namespace {

using weft::Compare;
using weft::Shape;
using weft::Tensor;

std::vector<int> parse_list(const std::string& text) {
  std::vector<int> numbers;
  std::istringstream items(text);
  for (std::string item; std::getline(items, item, ',');) numbers.push_back(std::stoi(item));
  return numbers;
}

template <class T>
Tensor<T> integers(Stream stream, const Shape& shape, std::int64_t limit) {
  const auto values = below(stream, weft::Layout(shape).size(), limit);
  return cast<T>(weft::borrow(values.data(), shape));
}

/// The same values, stored another way.
template <class T>
Tensor<T> laid_out(const Tensor<T>& t, const std::string& layout) {
  if (layout == "flipped") return t.flip(-1).clone().flip(-1);
  return layout == "transposed" ? t.transpose().clone().transpose() : t;
}

template <class T>
void run_variant(const Shape& shape, const std::vector<int>& axes, const std::string& layout,
                 int percent_true) {
  std::vector<int> others;
  Shape per_tad = shape;
  Shape per_other = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const bool is_listed = std::find(axes.begin(), axes.end(), axis) != axes.end();
    (is_listed ? per_tad : per_other)[axis] = 1;
    if (!is_listed) others.push_back(axis);
  }
  const auto x = laid_out(integers<T>(Stream::x, shape, 100), layout);
  const auto y = laid_out(integers<T>(Stream::y, shape, 100), layout);
  const auto m = laid_out(integers<int>(Stream::m, shape, 100) < percent_true, layout);
  const auto s = integers<T>(Stream::col, per_tad, 100);
  const auto r = integers<T>(Stream::row, per_other, 100);
  const auto idx = integers<std::int64_t>(Stream::idx, shape, shape[-1]);
  const auto pick = integers<std::int64_t>(Stream::pick, {shape[0]}, shape[0]);
  const auto keep = integers<int>(Stream::m2, {shape[0]}, 100) < percent_true;
  const int by = divisor();

  Suite suite;
  suite.add("add", [&] { return x + y; });
  suite.add("add_broadcast", [&] { return x + r; });
  suite.add("greater_scalar", [&] { return x > 50; });
  suite.add("tad", [&] { return compare_along(x, axes, s, Compare::greater); });
  suite.add("tad_across", [&] { return compare_along(x, others, r, Compare::greater); });
  suite.add("from_bool", [&] { return cast<T>(m); });
  suite.add("floor_divide", [&] { return floor_divide(x, by); });
  suite.add("mask_where", [&] { return mask_where(x, m, y); });
  suite.add("mask_select", [&] { return mask_select(x, m); });
  suite.add("compress", [&] { return compress(x, 0, keep); });
  suite.add("argwhere", [&] { return argwhere(m); });
  suite.add("gather", [&] { return gather(x, -1, idx); });
  suite.add("scatter", [&] { return scatter(x, -1, idx, y); });
  suite.add("select", [&] { return select(x, 0, pick); });
  suite.add("cat", [&] { return weft::cat({x, y}, -1); });
  suite.add("step2", [&] { return x.slice({weft::ellipsis, weft::Slice({}, {}, 2)}).clone(); });
  suite.add("transpose", [&] { return x.transpose().clone(); });
  suite.add("sum_all", [&] { return sum(x); });
  suite.add("sum", [&] { return sum(x, axes); });
  suite.add("sum_across", [&] { return sum(x, others); });
  suite.add("max", [&] { return max(x, axes); });
  suite.add("argmax_first", [&] { return argmax(x, 0); });
  suite.add("argmax_last", [&] { return argmax(x, -1); });
  suite.add("any", [&] { return any(m, axes); });
  suite.add("count", [&] { return count_nonzero(m); });
  suite.run();
}

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  const std::string& type = arguments.at(0);
  const auto run = type == "uint8"     ? &run_variant<std::uint8_t>
                   : type == "int16"   ? &run_variant<std::int16_t>
                   : type == "int32"   ? &run_variant<std::int32_t>
                   : type == "int64"   ? &run_variant<std::int64_t>
                   : type == "float32" ? &run_variant<float>
                                       : &run_variant<double>;
  run(parse_list(arguments.at(1)), parse_list(arguments.at(2)), arguments.at(3),
      std::stoi(arguments.at(4)));
}

}  // namespace bench
