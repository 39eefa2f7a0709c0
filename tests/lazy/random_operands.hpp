#pragma once

// The variables of a random program, and parts of them in any shape that a statement asks for.
// Every choice depends on the seed and on shapes alone, so eager and lazy runs make the same ones.

#include <array>
#include <cmath>
#include <memory>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include "support/checks.hpp"

namespace weft::test {

/// `shape` with another size on one axis.
inline Shape resized(const Shape& shape, int axis, i64 size) {
  Shape result;
  for (int each = 0; each < shape.rank(); ++each)
    result.push_back(each == axis ? size : shape[each]);
  return result;
}

/// The slice list that applies `item` to one axis.
inline std::vector<SliceItem> on_axis(int axis, const SliceItem& item) {
  std::vector<SliceItem> items(static_cast<std::size_t>(axis), Slice());
  items.push_back(item);
  return items;
}

class RandomOperands {
 public:
  static constexpr int variables_of_a_type = 4;

  template <class T>
  struct Variables {
    std::array<Tensor<T>, variables_of_a_type> tensors;
    MutableView<T, Tested> writer;
  };

  /// The statements so far, with what each one read or threw.
  [[nodiscard]] std::string listing() const { return listing_.str(); }

  std::tuple<Variables<double>, Variables<float>, Variables<i32>, Variables<u8>, Variables<bool>>
      variables;
  /// Steps and flips break up the long runs of tiles that other programs are there to test.
  bool only_shifts = false;
  /// How often the statements have been run before. Scalars depend on this, and shapes do not.
  int round = 0;

 protected:
  void reseed(u64 seed) { samples_ = Samples(seed); }
  int below(i64 count) { return static_cast<int>(samples_.below(count)); }
  bool one_in(int count) { return below(count) == 0; }

  template <class... Parts>
  void say(const Parts&... parts) {
    (listing_ << ... << parts);
  }

  void set_muted(bool is_muted) {
    listing_.clear(is_muted ? std::ios::failbit : std::ios::goodbit);
  }

  /// Lists a value that the program read, with all NaNs alike.
  void say_read(double value) {
    say(" reads ", std::hexfloat, std::isnan(value) ? double{not_a_number} : value);
  }

  template <class T>
  Tensor<T>& variable(int number) {
    say(to_string(dtype_of<T>), '_', number);
    return std::get<Variables<T>>(variables).tensors.at(static_cast<std::size_t>(number));
  }

  /// Any variable, which is given new elements if it was dropped.
  template <class T>
  Tensor<T>& live_variable(const Shape& shape_if_dropped) {
    Tensor<T>& t = variable<T>(below(variables_of_a_type));
    if (t.empty()) {
      say(":=");
      t = fresh<T>(shape_if_dropped);
    }
    say(t.shape());
    return t;
  }

  /// New elements. Few are 0, so that only some integer divisions throw.
  template <class T>
  Tensor<T> fresh(const Shape& shape) {
    say("fresh", shape);
    std::vector<T> values(static_cast<std::size_t>(Layout(shape).size()));
    auto state = static_cast<u32>(below(1 << 30));
    for (auto&& value : values) {
      state = state * 1664525 + 1013904223;
      const int drawn = static_cast<int>(state >> 22) - 400;
      if constexpr (FloatElement<T>) {
        value = static_cast<T>(drawn) / 311;
      } else {
        value = static_cast<T>(std::is_same_v<T, bool> ? drawn & 1 : drawn);
      }
    }
    const Tensor<T> adopted = from_data(std::move(values), shape);
    if (one_in(16)) return borrow(adopted.view(), std::make_shared<Tensor<T>>(adopted));
    return one_in(4) ? adopted : adopted.clone();
  }

  /// A range of `count` of the `size` elements of an axis: often shifted, and sometimes stepped or
  /// backward.
  Slice range_within(i64 size, i64 count) {
    const i64 step = !only_shifts && 2 * count - 1 <= size && one_in(3) ? 2 : 1;
    const i64 span = (count - 1) * step + 1;
    const i64 first = below(size - span + 1);
    if (!only_shifts && one_in(12)) {
      say(first + span - 1 - size, ':', first - 1 - size, ':', -step, ',');
      return {first + span - 1 - size, first - 1 - size, -step};
    }
    say(first, ':', first + span, step > 1 ? ":2," : ",");
    return {first, first + span, step};
  }

  /// The slices that cut `from` down to what broadcasts to `to`.
  std::vector<SliceItem> fitting(const Shape& from, const Shape& to) {
    std::vector<SliceItem> items;
    say('[');
    for (int axis = -from.rank(); axis < 0; ++axis) {
      if (axis < -to.rank()) {
        const int index = below(from[axis]);
        say(index, ',');
        items.emplace_back(index);
      } else {
        items.emplace_back(range_within(from[axis], from[axis] < to[axis] ? 1 : to[axis]));
      }
    }
    say(']');
    return items;
  }

  /// A part of `t` with the given shape, broadcast along the axes where `t` is too short.
  template <class T>
  Tensor<T> part_of(const Tensor<T>& t, const Shape& shape) {
    return t[fitting(t.shape(), shape)].expand(shape);
  }

  /// A part of some variable, and seldom of one that is too short for `shape`.
  template <class T>
  Tensor<T> part(const Shape& shape) {
    const auto& tensors = std::get<Variables<T>>(variables).tensors;
    for (int attempt = 0; attempt < 6; ++attempt) {
      const int number = below(variables_of_a_type);
      const Tensor<T>& t = tensors.at(static_cast<std::size_t>(number));
      if (!t.empty() && (covers(t.shape(), shape) || one_in(8)))
        return part_of(variable<T>(number), shape);
    }
    return fresh<T>(shape);
  }

 private:
  static bool covers(const Shape& from, const Shape& to) {
    for (int axis = -to.rank(); axis < 0; ++axis) {
      if ((axis < -from.rank() ? 1 : from[axis]) < to[axis]) return false;
    }
    return true;
  }

  Samples samples_;
  std::ostringstream listing_;
};

}  // namespace weft::test
