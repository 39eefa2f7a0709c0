#pragma once

// The ops that random chains are made of. tests/long/chains_test.py has each in NumPy's words.

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>

#include "support/checks.hpp"

namespace weft::test {

/// One op, and all that any op takes beside its tensor.
template <class T, class D = Cpu>
struct Step {
  std::string name;
  int axis;
  /// From 1 to 3.
  int number;
  /// These two broadcast to the tensor's shape.
  Tensor<T, D> other;
  Tensor<bool, D> mask;
  /// Indices along the axis: for whole slices, and for each element.
  Tensor<i64, D> picks;
  Tensor<i64, D> places;
};

/// Small whole numbers, whose sum is the same in any order.
template <class T, class D>
Tensor<T, D> tamed(const Tensor<T, D>& t) {
  return cast<T>(cast<i8>(t));
}

/// The ops by name. `A` is how they take their tensor: as a const reference, or moved in.
template <class T, class D, class A>
const auto& ops() {
  using S = const Step<T, D>&;
  static const std::map<std::string, Tensor<T, D> (*)(A, S)> table{
      {"flip", [](A t, S s) { return t.flip(s.axis); }},
      {"swap", [](A t, S s) { return t.swap_dims(s.axis, -1); }},
      {"stride", [](A t, S s) { return t.movedim(s.axis, 0).slice({Slice(1, {}, s.number)}); }},
      {"reshape",
       [](A t, S s) {
         return t.reshape({-1, t.size(s.axis)});
       }},
      {"add", [](A t, S s) { return std::forward<A>(t) + s.other; }},
      {"add_flipped", [](A t, S s) { return std::forward<A>(t) + t.flip(s.axis); }},
      {"floor_mod", [](A t, S s) { return floor_mod(std::forward<A>(t), s.other); }},
      {"floor_divide", [](A t, S s) { return floor_divide(std::forward<A>(t), s.number); }},
      {"multiply_in_place",
       [](A t, S s) {
         auto own = std::forward<A>(t);
         return Tensor<T, D>(own *= s.other);
       }},
      {"mask_where", [](A t, S s) { return mask_where(std::forward<A>(t), s.mask, s.other); }},
      {"fuse",
       [](A t, S s) {
         return fuse([](auto a, auto b) { return where(a < b, a * b + 1, a); }, std::forward<A>(t),
                     s.other);
       }},
      {"is_largest",
       [](A t, S s) { return cast<T>(compare_along(t, s.axis, max(t, s.axis), Compare::equal)); }},
      {"sum", [](A t, S s) { return cast<T>(sum(tamed(t), s.axis, keepdims)); }},
      {"cumsum", [](A t, S s) { return cast<T>(cumsum(tamed(t), s.axis)); }},
      {"at_argmin", [](A t, S s) { return gather(t, s.axis, argmin(t, s.axis, keepdims)); }},
      {"sort", [](A t, S s) { return sort(t, s.axis); }},
      {"topk", [](A t, S s) { return topk(t, s.number, s.axis).values; }},
      {"select", [](A t, S s) { return select(t, s.axis, s.picks); }},
      {"gather", [](A t, S s) { return gather(t, s.axis, s.places); }},
      {"scatter", [](A t, S s) { return scatter(std::forward<A>(t), s.axis, s.places, s.other); }},
      {"select_add",
       [](A t, S s) { return select_add(std::forward<A>(t), s.axis, s.picks, s.number); }},
      {"slice_assign",
       [](A t, S s) {
         return slice_assign(std::forward<A>(t), {Slice({}, {}, -s.number)}, t.slice({-1}));
       }},
      {"mask_select", [](A t, S s) { return mask_select(t, s.mask); }},
      {"cat",
       [](A t, S s) {
         return weft::cat({t, s.other.expand(t.shape())}, s.axis);
       }},
      {"roll", [](A t, S s) { return roll(t, s.number, s.axis); }},
      {"pad",
       [](A t, S s) {
         return pad(t, {{0, s.number}}, Pad::reflect);
       }},
  };
  return table;
}

/// A tensor of 1 to 4 axes, with sizes around the widths of vectors and the threshold for threads.
template <class T>
Tensor<T> random_start(Samples& samples) {
  constexpr std::array sizes{1, 2, 3, 3, 5, 16, 17, 63, 65, 130, 1021, 20011};
  Shape shape;
  for (i64 axes = 1 + samples.below(4), room = 70000; axes > 0; --axes) {
    shape.push_back(std::min<i64>(*(sizes.begin() + samples.below(sizes.size())), room));
    room /= shape[-1];
  }
  return samples.tensor<T>(shape);
}

/// Whether `tamed` sums are still exact, and the chain still quick.
inline bool may_go_on(const Layout& layout) {
  return layout.size() < 120000;
}

/// A step for a tensor of this shape. It may be one that the op must refuse.
template <class T>
Step<T> random_step(Samples& samples, const Shape& shape) {
  const auto& table = ops<T, Cpu, const Tensor<T>&>();
  const int axis = static_cast<int>(samples.below(shape.rank()));
  const i64 reach = std::max<i64>(shape[axis], 1) + (samples.below(10) == 0 ? 1 : 0);
  const Values values = samples.below(4) == 0 ? Values::wild : Values::nonzero;
  return {std::next(table.begin(), samples.below(std::ssize(table)))->first,
          axis,
          1 + static_cast<int>(samples.below(3)),
          samples.tensor<T>(samples.broadcastable_to(shape), values),
          samples.tensor<bool>(samples.broadcastable_to(shape)),
          samples.indices<i64>({1 + samples.below(reach + 2)}, reach),
          samples.indices<i64>(shape, reach)};
}

}  // namespace weft::test
