#pragma once

// Random loops of the kinds that simulations and solvers have.

#include <algorithm>
#include <utility>
#include <vector>

#include "lazy/random_expressions.hpp"

namespace weft::test {

class RandomLoops : public RandomExpressions {
 protected:
  /// `whole` without a margin on some axes, or with one axis halved.
  Shape inside(const Shape& whole) {
    const int halved = one_in(5) ? below(whole.rank() + 1) : -1;
    Shape shape;
    for (int axis = 0; axis < whole.rank(); ++axis) {
      const i64 margin = whole[axis] > 3 ? std::min(below(4), 2) : 0;
      shape.push_back(axis == halved ? (whole[axis] + 1) / 2 : whole[axis] - margin);
    }
    return shape;
  }

  /// `+=`, or for bools `^=`.
  template <class Target, class T>
  static void accumulate(Target&& target, Tensor<T> value) {
    if constexpr (std::is_same_v<T, bool>) {
      std::forward<Target>(target) ^= std::move(value);
    } else {
      std::forward<Target>(target) += std::move(value);
    }
  }

  template <class T>
  static Tensor<T> combined(Tensor<T> a, Tensor<T> b) {
    if constexpr (std::is_same_v<T, bool>) {
      return std::move(a) ^ std::move(b);
    } else {
      return std::move(a) - std::move(b);
    }
  }

  /// A loop whose turns make the same choices, as the time steps of a simulation do.
  template <class T>
  void iterate(Tensor<T>& t) {
    if (t.rank() == 0) return;
    const int turns = one_in(10) ? 40 : 1 + below(5);
    const auto loop_seed = static_cast<u64>(below(1 << 30));
    say(" for ", turns, " turns, with next a clone:");
    Tensor<T> next = t.clone();
    for (int turn = 0; turn < turns; ++turn) {
      reseed(loop_seed);
      const int kind = below(10);
      if (kind < 6) time_step(t, next);
      if (kind == 6) eliminate(t, turn);
      if (kind == 7) sweep_line(t, turn);
      if (kind == 8) correct_on_coarse_grid(t);
      if (kind == 9) step_two_fields(t, next);
      if (one_in(5)) static_cast<void>(t.view());
      set_muted(true);
    }
    set_muted(false);
  }

 private:
  template <class T>
  Tensor<T> stencil_of(const Tensor<T>& t, const Shape& shape) {
    Tensor<T> total = part_of(t, shape);
    for (int taps = 1 + below(3); taps > 0; --taps) {
      say(" - ");
      total = combined(std::move(total), one_in(6) ? part<T>(shape) : part_of(t, shape));
    }
    return total;
  }

  template <class T>
  void time_step(Tensor<T>& t, Tensor<T>& next) {
    Shape shape = inside(t.shape());
    Tensor<T> value = stencil_of(t, shape);
    for (int stages = below(4) - 1; stages > 0; --stages) {
      say(", then of that ");
      shape = inside(shape);
      value = stencil_of(value, shape);
    }
    const int kind = below(5);
    const int axis = below(t.rank());
    if (kind == 0) {
      say(", added to ");
      accumulate(t.at(fitting(t.shape(), shape)), std::move(value));
    } else if (kind == 1) {
      say(", unused; less its roll along ", axis);
      t = combined(roll(t, 1, axis), roll(t, -1, axis));
    } else {
      say(kind == 2 ? ", to a new clone" : ", to next");
      if (kind == 2) next = t.clone();
      next.at(fitting(t.shape(), shape)) = std::move(value);
      std::swap(t, next);
    }
    for (int edges = below(3); edges > 0; --edges) {
      const int across = below(t.rank());
      const int edge = -below(2);
      const int from = one_in(3) ? -1 - edge : 3 * edge + 1;
      say("; along ", across, " edge ", edge, " = ", from);
      t.at(on_axis(across, edge)) = t[on_axis(across, from)];
    }
  }

  /// An update of all of `t` by one of its rows and one of its columns, as in Gaussian elimination.
  template <class T>
  void eliminate(Tensor<T>& t, int turn) {
    const auto line = [&](int axis) { return t.narrow(axis, turn % t.size(axis), 1); };
    say(" += a column - a row");
    auto update = combined(line(-1), line(0));
    if (one_in(2)) return accumulate(t, update.expand(t.shape()));
    say(", and then a reduction");
    accumulate(t, std::move(update));
    t = combined(t, reduction_of(t, below(t.rank())));
  }

  /// One step of a recurrence along an axis.
  template <class T>
  void sweep_line(Tensor<T>& t, int turn) {
    const int axis = below(t.rank());
    say(" line by line along ", axis);
    const auto line = [&](i64 number) { return on_axis(axis, number % t.size(axis)); };
    accumulate(t.at(line(turn + 1)), combined(t[line(turn)], t[line(turn + 2)]));
  }

  /// Stages that move at different speeds, as in a multigrid cycle.
  template <class T>
  void correct_on_coarse_grid(Tensor<T>& t) {
    const auto every_other = [&](int first) {
      std::vector<SliceItem> items;
      for (const i64 size : t.shape()) {
        items.emplace_back(size < 2 ? Slice() : Slice(first, size - 1 + first, 2));
      }
      return items;
    };
    say(" on every other element, ");
    const Tensor<T> fine = combined(t, part<T>(t.shape()));
    Tensor<T> coarse = combined(fine[every_other(0)], fine[every_other(1)]);
    coarse = combined(coarse, roll(coarse, 1, below(t.rank())));
    accumulate(t.at(every_other(0)), coarse);
    t.at(every_other(1)) = std::move(coarse);
  }

  /// Two fields that update each other in place, as on a staggered grid.
  template <class T>
  void step_two_fields(Tensor<T>& t, Tensor<T>& other) {
    const Shape shape = inside(t.shape());
    for (const auto& [from, to] : {std::pair(&t, &other), std::pair(&other, &t)}) {
      say(" the other field += ");
      Tensor<T> change = stencil_of(*from, shape);
      accumulate(to->at(fitting(t.shape(), shape)), std::move(change));
    }
  }
};

}  // namespace weft::test
