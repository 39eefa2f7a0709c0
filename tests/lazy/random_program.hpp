#pragma once

// A random program, which makes up each statement as it runs it. A statement has a seed of its own,
// so a failing program can be shortened by leaving statements out.

#include <algorithm>
#include <utility>
#include <vector>

#include "lazy/random_loops.hpp"
#include "weft/linalg.hpp"

namespace weft::test {

class RandomProgram : public RandomLoops {
 public:
  /// Most of the program's tensors have about `elements` elements.
  RandomProgram(u64 seed, i64 elements) : seed_(seed) {
    reseed(seed);
    usual_type_ = below(4);
    only_shifts = one_in(2);
    rounds_ = one_in(4) ? 4 : 1;
    grid_ = random_grid(elements);
    say("Each variable starts as ", grid_, '\n');
    set_muted(true);
    std::apply([this](auto&... each) { (initialize(each), ...); }, variables);
    set_muted(false);
  }

  void run(const std::vector<int>& statements) {
    for (round = 0; round < rounds_; ++round) {
      for (const int number : statements) run_statement(number);
      if (rounds_ == 1) break;
      // An evaluation that ends each round lets the next one reuse its plan.
      say("evaluate\n");
      static_cast<void>(cumsum(arange<i32>(2)));
    }
    // Only what is dropped before the end can be a temporary.
    reseed(~seed_);
    say("drop");
    std::apply([this](auto&... each) { (drop_some(each), ...); }, variables);
  }

 private:
  void run_statement(int number) {
    reseed(seed_ * 1000 + static_cast<u64>(number));
    say(number, ": ");
    try {
      statement_of_type(one_in(4) ? below(5) : usual_type_);
    } catch (const Error& error) {
      set_muted(false);
      say(" throws ", error.what());
    }
    say('\n');
  }

  Shape random_grid(i64 elements) {
    constexpr std::array ranks{1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 7};
    const int rank = ranks.at(static_cast<std::size_t>(below(ranks.size())));
    const bool is_cube = one_in(3);
    Shape grid;
    for (int left = rank; left > 0; --left) {
      const auto even = std::llround(std::pow(elements, 1.0 / left));
      const i64 size = is_cube && left < rank ? grid[0] : even / 2 + below(even + 1);
      grid.push_back(std::max<i64>(is_cube && left == rank ? even : size, 2));
      elements = std::max<i64>(elements / grid[-1], 1);
    }
    return grid;
  }

  template <class T>
  void initialize(Variables<T>& each) {
    for (Tensor<T>& t : each.tensors) t = fresh<T>(grid_);
  }

  template <class T>
  void drop_some(Variables<T>& /*each*/) {
    for (int number = 0; number < variables_of_a_type; ++number) {
      if (!one_in(3)) continue;
      say(' ');
      variable<T>(number) = Tensor<T>();
    }
  }

  Shape usual_shape() {
    if (!one_in(12)) return one_in(3) ? inside(grid_) : grid_;
    Shape last_axes;
    for (int axis = below(grid_.rank() + 1); axis < grid_.rank(); ++axis)
      last_axes.push_back(grid_[axis]);
    return last_axes;
  }

  void statement_of_type(int type) {
    if (type == 0) return statement<double>();
    if (type == 1) return statement<float>();
    if (type == 2) return statement<i32>();
    if (type == 3) return statement<u8>();
    return statement<bool>();
  }

  template <class T>
  void statement() {
    const int kind = below(40);
    if (kind < 14) return assign<T>(below(4));
    if (kind < 16) {
      variable<T>(below(variables_of_a_type)) = Tensor<T>();
      return say(" is dropped");
    }
    Tensor<T>& t = live_variable<T>(grid_);
    if (kind < 25) return write_part(t);
    if (kind < 28) return write_whole(t);
    if (kind < 36) return iterate(t);
    if (kind < 37) return use_unfused(t);
    if (kind < 39) return use_elements(t);
    return fail(t);
  }

  template <class T>
  void assign(int depth) {
    Tensor<T>& t = variable<T>(below(variables_of_a_type));
    const Shape shape = usual_shape();
    say(shape, " = ");
    t = expression<T>(shape, depth);
  }

  template <class T>
  void write_part(Tensor<T>& t) {
    const Shape shape = inside(t.shape());
    const auto items = fitting(t.shape(), shape);
    const int kind = below(6);
    say(kind < 2 ? " = " : kind < 4 ? " += " : kind < 5 ? " slice_assign " : " = 1");
    if (kind == 5) {
      t.at(items) = T{1};
      return;
    }
    Tensor<T> value = one_in(4) ? part_of(t, shape) : expression<T>(shape, below(3));
    if (kind < 2) {
      t.at(items) = std::move(value);
    } else if (kind < 4) {
      accumulate(t.at(items), std::move(value));
    } else {
      t = slice_assign(std::move(t), items, std::move(value));
    }
  }

  template <class T>
  void write_whole(Tensor<T>& t) {
    const int kind = below(5);
    if (kind == 0) {
      say(".fill 0");
      return t.fill(T{});
    }
    if (kind < 3) {
      say(" += ");
      return accumulate(t, expression<T>(t.shape(), below(3)));
    }
    say(" where ");
    const auto mask = expression<bool>(t.shape(), 1 + below(2));
    say(" = ");
    if (kind == 3) {
      say(1);
      t.at(mask) = T{1};
    } else {
      t.at(mask) = expression<T>(t.shape(), 1);
    }
  }

  /// The ops that no group holds.
  template <class T>
  void use_unfused(Tensor<T>& t) {
    if (t.rank() == 0) return;
    const int axis = below(t.rank());
    if constexpr (std::is_same_v<T, i32>) {
      say(".cumsum along ", axis);
      t = cast<T>(cumsum(t, axis));
    } else if constexpr (std::is_same_v<T, float>) {
      if (t.size(-1) > 400) return;
      say(".matmul ");
      t = matmul(t, expression<T>({t.size(-1), t.size(-1)}, 1));
    } else {
      say(".take backward along ", axis);
      t = take(t, axis, arange<i32>(static_cast<i32>(t.size(axis))) * -1);
    }
  }

  template <class T>
  void use_elements(Tensor<T>& t) {
    MutableView<T, Tested>& writer = std::get<Variables<T>>(variables).writer;
    switch (below(6)) {
      case 0:
        say(".set");
        if (t.rank() == 1) return t.set({-1}, T{1});
        return t.rank() == 2 ? t.set({1, -1}, T{1}) : t.set({0, 1, -1}, T{1});
      case 1: {
        say(".view");
        const auto readable = on_host(t);
        return say_read(static_cast<double>(readable.view().begin()[below(t.size())]));
      }
      case 2: return say_read(static_cast<double>(reduction_of(t, Axes::all()).item()));
      case 3:
        say(" gets the writer");
        writer = t.mutable_view();
        return;
      case 4:
        say(" = its view less itself");
        t = combined(t.view().clone(), t);
        return;
      default:
        say("; the writer changes an element and ends");
        if (writer.size() > 0) write_unseen(writer.data() + below(writer.size()), T{1});
        writer = MutableView<T, Tested>();
    }
  }

  template <class T>
  void fail(Tensor<T>& t) {
    const Tensor<T> longer = expression<T>(resized(grid_, 0, grid_[0] + 1), 1);
    if (one_in(2)) return accumulate(t, longer);
    t.at({t.size()}) = longer;
  }

  u64 seed_;
  int usual_type_;
  int rounds_;
  Shape grid_;
};

}  // namespace weft::test
