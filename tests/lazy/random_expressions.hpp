#pragma once

// Random expressions of a given type and shape. Each op in them has exactly one right result.

#include <algorithm>
#include <utility>
#include <vector>

#include "lazy/random_operands.hpp"

namespace weft::test {

class RandomExpressions : public RandomOperands {
 protected:
  template <class T>
  Tensor<T> expression(const Shape& shape, int depth) {
    if (depth <= 0) return part<T>(shape);
    const int kind = below(shape.rank() == 0 ? 10 : 17);
    say('(');
    Tensor<T> result = kind < 7    ? computed<T>(shape, depth - 1)
                       : kind < 9  ? converted<T>(shape, depth - 1)
                       : kind < 10 ? part<T>(shape)
                       : kind < 13 ? rearranged<T>(shape, depth - 1)
                       : kind < 16 ? copied<T>(shape, depth - 1)
                                   : reduced<T>(shape, depth - 1);
    say(')');
    return result;
  }

  /// An exact reduction along an axis, which is kept.
  template <class T>
  Tensor<T> reduction_of(const Tensor<T>& t, const Axes& axes) {
    if constexpr (FloatElement<T>) {
      say(".max");
      // Adding 0 hides which of two zeros came first.
      return max(t, axes, keepdims) + 0;
    } else if constexpr (std::is_same_v<T, bool>) {
      say(".all");
      return all(t, axes, keepdims);
    } else if constexpr (std::is_same_v<T, u8>) {
      say(".min");
      return min(t, axes, keepdims);
    } else {
      say(".sum");
      return sum<T>(t, axes, keepdims);
    }
  }

 private:
  template <class T>
  Tensor<T> computed(const Shape& shape, int depth) {
    Tensor<T> a = expression<T>(shape, depth);
    const auto other = [&](const char* op) {
      say(op);
      return expression<T>(shape, below(depth + 1));
    };
    if constexpr (std::is_same_v<T, bool>) {
      if (one_in(2)) return std::move(a) ^ other(" ^ ");
      return std::move(a) & other(" & ");
    } else {
      switch (below(8)) {
        case 0:
        case 1: return std::move(a) + other(" + ");
        case 2: return std::move(a) - other(" - ");
        case 3: return std::move(a) * other(" * ");
        case 4: {
          const int factor = 2 + below(3) + (one_in(2) ? round : 0);
          say(" * ", factor);
          return std::move(a) * static_cast<T>(factor);
        }
        case 5: {
          say(" if ");
          const auto mask = expression<bool>(shape, 1);
          return where(mask, std::move(a), other(" else "));
        }
        default: return special(std::move(a), depth);
      }
    }
  }

  /// The ops that only one type takes here, which keeps down the time to compile.
  Tensor<double> special(Tensor<double> a, int depth) {
    if (one_in(2)) {
      say(".negated_square.exp");
      return exp(0.0 - a * a);
    }
    say(" fused with ");
    const auto b = expression<double>(a.shape(), depth);
    return fuse([](auto x, auto y) { return where(x < y, x * y + 0.5, sqrt(abs(x))); },
                std::move(a), b);
  }

  Tensor<float> special(Tensor<float> a, int depth) {
    const bool divides = one_in(2);
    say(divides ? " / " : " maximum ");
    const auto b = expression<float>(a.shape(), depth);
    return divides ? std::move(a) / b : maximum(std::move(a), b);
  }

  Tensor<i32> special(Tensor<i32> a, int depth) {
    if (one_in(4)) {
      say(" + the bits of ");
      // A NaN has no one right pattern of bits.
      const auto whole_numbers = cast<float>(expression<u8>(a.shape(), depth));
      return std::move(a) + bitcast<i32>(whole_numbers);
    }
    const bool may_throw = one_in(4);
    say(may_throw ? " / " : " / 1|");
    const auto b = expression<i32>(a.shape(), depth);
    return std::move(a) / (may_throw ? b : b | 1);
  }

  Tensor<u8> special(Tensor<u8> a, int depth) {
    if (one_in(2)) {
      say(" + the view of ");
      const auto b = expression<u8>(a.shape(), depth);
      return std::move(a) + b.view();
    }
    say(" >> 1");
    return std::move(a) >> 1;
  }

  template <class T>
  Tensor<T> converted(const Shape& shape, int depth) {
    if constexpr (std::is_same_v<T, bool>) {
      return one_in(2) ? compared<double>(shape, depth) : compared<u8>(shape, depth);
    } else {
      say("cast ");
      if constexpr (std::is_same_v<T, double>) {
        if (one_in(2)) return cast<T>(expression<i32>(shape, depth));
        return cast<T>(expression<float>(shape, depth));
      } else if constexpr (std::is_same_v<T, u8>) {
        if (one_in(2)) return cast<T>(expression<i32>(shape, depth));
        return cast<T>(expression<bool>(shape, depth));
      } else {
        if (one_in(2)) return cast<T>(expression<u8>(shape, depth));
        return cast<T>(expression<double>(shape, depth));
      }
    }
  }

  template <class T>
  Tensor<bool> compared(const Shape& shape, int depth) {
    const auto left = expression<T>(shape, depth);
    say(" < ");
    return left < part<T>(shape);
  }

  /// Another layout of a computed tensor.
  template <class T>
  Tensor<T> rearranged(const Shape& shape, int depth) {
    const int axis = below(shape.rank());
    const int other = below(shape.rank());
    const Shape swapped = resized(resized(shape, axis, shape[other]), other, shape[axis]);
    const auto of_shape = [&](const Shape& from, const char* op) {
      Tensor<T> t = expression<T>(from, depth);
      say(from, op, axis);
      return t;
    };
    switch (below(7)) {
      case 0: return of_shape(shape, ".flip ").flip(axis);
      case 1: return of_shape(swapped, ".swap_dims ").swap_dims(axis, other);
      case 2: return of_shape(swapped, ".reshape ").reshape(shape);
      case 3: return of_shape(resized(shape, axis, 1), ".expand ").expand(shape);
      case 4: {
        const Tensor<T> t = of_shape(resized(shape, axis, shape[axis] + 2), ".unfold by 3 along ");
        return reduction_of(t.unfold(axis, 3, 1), -1).squeeze(-1);
      }
      default:
        return part_of(of_shape(resized(shape, axis, shape[axis] + below(3)), ".cut "), shape);
    }
  }

  template <class T>
  Tensor<T> copied(const Shape& shape, int depth) {
    const int axis = below(shape.rank());
    const i64 size = shape[axis];
    const auto of_size = [&](i64 count) {
      return expression<T>(resized(shape, axis, count), depth);
    };
    switch (below(size > 2 ? 7 : 4)) {
      case 0: say("clone "); return of_size(size).clone();
      case 1: say("full ", (size + round) % 2); return full<T>(shape, static_cast<T>(size % 2));
      case 2:
      case 3: {
        const int shift = one_in(4) ? below(size) : below(5) - 2;
        say("roll by ", shift, " along ", axis, ' ');
        return roll(of_size(size), shift, axis);
      }
      case 4: {
        const int first = 1 + below(size - 1);
        say("cat at ", first, " along ", axis, ' ');
        const Tensor<T> head = of_size(first);
        say(", ");
        return weft::cat({head, of_size(size - first)}, axis);
      }
      default: {
        std::vector<PadWidth> widths(static_cast<std::size_t>(shape.rank()), {0, 0});
        widths.at(static_cast<std::size_t>(axis)) = {1, 1};
        const int mode = below(3);
        say("pad in mode ", mode, " along ", axis, ' ');
        if (mode == 0) return pad(of_size(size - 2), widths);
        return pad(of_size(size - 2), widths, mode == 1 ? Pad::edge : Pad::wrap);
      }
    }
  }

  /// A reduction, broadcast back to `shape`.
  template <class T>
  Tensor<T> reduced(const Shape& shape, int depth) {
    const int axis = below(shape.rank() + 1);
    const Tensor<T> t = expression<T>(shape, depth);
    say(" along ", axis);
    return reduction_of(t, axis < shape.rank() ? Axes(axis) : Axes::all()).expand(shape);
  }
};

}  // namespace weft::test
