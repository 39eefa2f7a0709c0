#include <cfenv>
#include <memory>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "lazy/settings.hpp"

namespace weft::test {
namespace {

TEST_CASE("lazily calls its function once, and returns what that returns") {
  const InLazyMode mode;
  const Tensor<int> x{1, 2, 3};
  Tensor<int> kept;
  int calls = 0;
  const auto keep = [&] {
    ++calls;
    kept = x + x;
  };
  static_assert(std::is_void_v<decltype(lazily(keep))>);
  lazily(keep);
  CHECK(calls == 1);
  CHECK(is(kept, {2, 4, 6}));

  const Tensor<int>& same = lazily([&]() -> Tensor<int>& { return kept += x; });
  CHECK(&same == &kept);
  CHECK(is(kept, {3, 6, 9}));

  const auto owner = lazily([step = std::make_unique<int>(5), &x]() mutable {
    return std::make_unique<Tensor<int>>(x + ++*step);
  });
  CHECK(is(*owner, {7, 8, 9}));
}

TEST_CASE("all work is done when the outermost lazily returns") {
  const InLazyMode mode;
  auto x = arange<int>(100);
  const int* const last = &x.data()[99];
  lazily([&] {
    x += 1;
    lazily([&] { x += x; });
    x += 1;
    // Nothing else in these tests would fail if the ops were eager.
    CHECK(header_of(detail::Access::buffer(x))->is_pending());
  });
  CHECK(*last == 201);
}

TEST_CASE("a throw out of lazily leaves the values that eager code would") {
  const InLazyMode mode;
  Tensor<int> x{1, 2, 3};
  Tensor<int> y;
  const auto interrupted = [&] {
    y = x + 10;
    x += y;
    lazily([&] {
      y += 1;
      throw std::runtime_error("stop");
    });
    x += 100;
  };
  CHECK(WEFT_ERROR(std::runtime_error, lazily(interrupted)) == "stop");
  CHECK(is(x, {12, 14, 16}));
  CHECK(is(y, {12, 13, 14}));
  CHECK(is(lazily([&] { return x + y; }), {24, 27, 30}));
}

TEST_CASE("a bad divisor or index that is still pending throws at its own statement") {
  const InLazyMode mode;
  const Tensor<int> x{1, 2, 3};
  lazily([&] {
    Tensor<int> y = x + 10;
    CHECK(WEFT_ERROR(ValueError, y /= x - 2) == "operator/=: integer division by zero");
    CHECK(WEFT_ERROR(IndexError, take(y, 0, x + x)) ==
          "take: index 4 is out of range for axis 0 of size 3");
    CHECK_THROWS_AS(y + x[Slice(1, {})], ShapeError);
    CHECK(is(y, {11, 12, 13}));
  });
}

TEST_CASE("memory that weft does not own is read and written at the statement") {
  const InLazyMode mode;
  std::vector<int> memory{1, 2, 3};
  const View<int> view(memory.data(), {3});
  const Tensor<int> x{10, 20, 30};
  const auto [of_borrowed, of_view] = lazily([&] {
    Tensor<int> first = borrow(memory.data(), {3}) + (x + 1);
    memory[0] = 5;
    Tensor<int> second = view + x;
    memory[1] = 7;
    view += x + x;
    CHECK(memory == std::vector{25, 47, 63});
    return std::pair(std::move(first), std::move(second));
  });
  CHECK(is(of_borrowed, {12, 23, 34}));
  CHECK(is(of_view, {15, 22, 33}));
}

TEST_CASE("a write through a mutable view comes after the pending reads of its tensor") {
  const InLazyMode mode;
  Tensor<int> x{1, 2, 3};
  lazily([&] {
    const Tensor<int> before = x + x;
    const auto writer = x.mutable_view();
    writer(0) = 5;
    const Tensor<int> between = x + x;
    writer(1) = 7;
    x += before;
    CHECK(writer(2) == 9);
    CHECK(is(between, {10, 4, 6}));
  });
  CHECK(is(x, {7, 11, 9}));
}

TEST_CASE("a plain view stays valid after its mutable view has ended") {
  const InLazyMode mode;
  Tensor<int> x{1, 2, 3};
  const View<int> plain = x.mutable_view();
  lazily([&] {
    const Tensor<int> before = x + x;
    plain(0) = 5;
    x += before;
    CHECK(plain(2) == 9);
    CHECK(is(before, {2, 4, 6}));
  });
  CHECK(is(x, {7, 6, 9}));
}

TEST_CASE("a mutable view of a fresh copy is not left in the recording") {
  const InLazyMode mode;
  const Tensor<int> x{1, 2, 3};
  const std::vector<int> values{1, 2, 3};
  lazily([&] {
    const Tensor<int> other = x + x;
    Tensor<int> t = borrow(values.data(), {3});
    const auto writer = t.mutable_view();
    const Tensor<int> doubled = t + t;
    writer(0) = 50;
    CHECK(is(doubled, {2, 4, 6}));
  });
}

TEST_CASE("a table of indices may take the memory of a value that a temporary was made from") {
  const InLazyMode mode;
  const Tensor<std::int64_t> x{1, 2, 3};
  CHECK(is(lazily([&] { return select(x + sum(x), 0, {2}); }), {9}));
}

TEST_CASE("a cold NoAllocationScope does not lose the pending work that it reads") {
  const InLazyMode mode;
  const Tensor<int> x{1, 2, 3};
  for (const bool on_other_thread : {false, true}) {
    empty_cache();
    lazily([&] {
      const Tensor<int> y = x + x;
      int last = 0;
      const auto read = [&] {
        const NoAllocationScope scope;
        last = y(2);
      };
      on_other_thread ? std::thread(read).join() : read();
      CHECK(last == 6);
    });
  }
}

TEST_CASE("an iterator sees the pending writes to its tensor") {
  const InLazyMode mode;
  Tensor<int> x{1, 2, 3};
  lazily([&] {
    const auto first = x.begin();
    x += x;
    CHECK(first[2] == 6);
  });
}

TEST_CASE("an adopted vector that is dropped outlives its pending readers") {
  const InLazyMode mode;
  const auto total = lazily([] {
    auto so_far = zeros<int>({500});
    for (int i = 1; i <= 20; ++i) so_far += from_data(std::vector<int>(500, i));
    return so_far;
  });
  CHECK(is(total, full<int>({500}, 210)));
}

TEST_CASE("statements that come again may have other scalars, aliases and survivors") {
  const InLazyMode mode;
  const auto a = arange<int>(100);
  const auto b = a + 1000;
  lazily([&] {
    for (int turn = 0; turn < 16; ++turn) {
      const bool is_alias = (turn & 2) != 0;
      Tensor<int> first = a + turn / 4;
      const auto second = first + (is_alias ? a : b) + full<int>({100}, turn);
      if (turn % 2 == 0) first = Tensor<int>();
      CAPTURE(turn);
      CHECK(second(7) == 7 + turn / 4 + (is_alias ? 7 : 1007) + turn);
      if (turn % 2 == 1) CHECK(first(7) == 7 + turn / 4);
    }
  });
}

TEST_CASE("each op in lazily rounds in the mode of its own statement") {
  const auto x = arange<double>(1, 5000) / 7;
  const auto program = [&] {
    const auto nearest = x / 3;
    std::fesetround(FE_UPWARD);
    const auto upward = nearest / 3;
    std::fesetround(FE_DOWNWARD);
    auto downward = upward / 3;
    std::fesetround(FE_TONEAREST);
    return downward;
  };
  REQUIRE(!identical(program(), x / 3 / 3 / 3));
  for (const int threads : {1, 3}) {
    const InLazyMode mode({.threads = threads, .tile_bytes = 256});
    CHECK(identical(lazily(program), program()));
    CHECK(std::fegetround() == FE_TONEAREST);
  }
}

TEST_CASE("work that was recorded in a SerialScope stays on its thread") {
  struct CountingExecutor : BackwardExecutor {
    void run(int count, FunctionRef<void(int)> task) override {
      ++jobs;
      BackwardExecutor::run(count, task);
    }
    int jobs = 0;
  };
  const InLazyMode mode({.threads = 3});
  const auto x = arange<double>(400000);
  const CountingExecutor executor;
  const auto program = [&] { return x / 3 + x; };
  const auto serial_inside = lazily([&] {
    const SerialScope serial;
    return program();
  });
  {
    const SerialScope serial;
    CHECK(identical(lazily(program), serial_inside));
  }
  CHECK(executor.jobs == 0);
  CHECK(identical(lazily(program), serial_inside));
  CHECK(executor.jobs > 0);
}

TEST_CASE("a user's device works in lazily, beside pending tensors of the CPU") {
  const InLazyMode mode;
  const Tensor<int> x{1, 2, 3};
  const auto result = lazily([&] {
    auto there = (x + x).to(Reference{});
    there += there.flip(0);
    return there.to(Cpu{}) + x;
  });
  CHECK(is(result, {9, 10, 11}));
}

TEMPLATE_TEST_CASE("halves and complex numbers have eager's bits in lazily", "", float16, c64) {
  Samples samples;
  const auto a = samples.tensor<TestType>({40, 67}).clone();
  const auto b = samples.tensor<TestType>({67}).clone();
  const auto program = [&] {
    auto product = a * b + a;
    product.at({Slice(1, {})}) = product[Slice({}, -1)] * b;
    return roll(product, 1, 1) + a;
  };
  for (const bool generates_code : {false, true}) {
    const InLazyMode mode({.threads = 2, .generates_code = generates_code, .tile_bytes = 256});
    const auto lazy = lazily(program);
    CHECK(identical(lazy, program()));
  }
}

TEST_CASE("a result that is written past the cache has eager's bits in lazily") {
  constexpr i64 rows = detail::tuning::streamed_result_bytes / 4096 + 5;
  Philox random(3);
  const auto x = uniform<float>(random, {rows, 1024});
  const auto program = [&] {
    const auto squares = x * x;
    return squares[Slice(1, {})] + squares[Slice({}, -1)];
  };
  for (const bool generates_code : {false, true}) {
    const InLazyMode mode({.threads = 3, .generates_code = generates_code, .least_recorded = 0});
    const auto lazy = lazily(program);
    CHECK(array_equal(lazy, program()));
  }
}

TEST_CASE("float sums in lazily keep their error, and have the same bits in every mode") {
  Philox random(1);
  for (const Shape& shape : {Shape{300000, 3}, Shape{3, 300000}, Shape{601, 707}}) {
    const auto x = uniform<float>(random, shape);
    for (const Axes& axes : {Axes(0), Axes(1), Axes::all()}) {
      const auto program = [&] { return sum(x * x + x.flip(0), axes); };
      const auto exact = cast<float>(sum(cast<double>(x * x + x.flip(0)), axes));
      Tensor<float> first;
      for (const LazyMode& mode : {LazyMode{1, true}, {1, false}, {2, true}, {7, false}}) {
        CAPTURE(shape, mode);
        const InLazyMode in_mode(mode);
        const auto lazy = lazily(program);
        if (first.empty()) first = lazy;
        CHECK(near(lazy, exact, 1e-6));
        CHECK(identical(lazy, first));
      }
    }
  }
}

}  // namespace
}  // namespace weft::test
