#include <thread>

#include "support/allocations.hpp"
#include "support/checks.hpp"
#include "weft/cpu/runtime/scratch.hpp"
#include "weft/fft.hpp"
#include "weft/linalg.hpp"

namespace weft::test {
namespace {

constexpr std::size_t mib = 1 << 20;

TEST_CASE("the elements of a large tensor start a page") {
  for (const i64 size : {200'000, 3'000'001})
    CHECK(reinterpret_cast<std::uintptr_t>(empty<u8>({size}).data()) % 4096 == 0);
}

#if !defined(WEFT_SANITIZED)
TEST_CASE("a warm loop of ops allocates nothing") {
  const ThreadCount threads(2);
  for (const int n : {8, 1000}) {
    const auto x = arange<float>(n * n).reshape({n, n});
    const auto round = [&] {
      const auto y = cat({x.transpose() * 2, x}, 1);
      static_cast<void>(mask_select(y, y > sum(y, 0) / n));
    };
    round();
    CHECK(allocations_of([&] {
            for (int i = 0; i < 5; ++i) round();
          }).calls == 0);
  }
}

TEST_CASE("the cache keeps to its limit, and can be emptied") {
  const std::size_t limit = cache_limit();
  set_cache_limit(10 * mib);
  empty_cache();
  static_cast<void>(empty<u8>({4 * mib}));
  static_cast<void>(empty<u8>({5 * mib}));
  CHECK(cached_bytes() == 9 * mib);
  static_cast<void>(empty<u8>({3 * mib}));
  CHECK(cached_bytes() == 8 * mib);
  static_cast<void>(empty<u8>({11 * mib}));
  CHECK(cached_bytes() == 8 * mib);
  empty_cache();
  CHECK(cached_bytes() == 0);
  CHECK(allocations_of([] { static_cast<void>(empty<u8>({5 * mib})); }).calls == 1);
  set_cache_limit(limit);
}

TEST_CASE("plans, scratch memory and small blocks count towards the cache, and go with it") {
  const ThreadCount threads(3);
  const std::size_t limit = cache_limit();
  const auto line = ones<c128>({100'003});
  const auto square = ones<float>({500, 500});
  const auto work = [&] {
    static_cast<void>(fft::fft(line));
    static_cast<void>(sum(matmul(square, square.transpose()) + square.transpose()) + 1);
  };
  work();
  for (const std::size_t bytes : {std::size_t{0}, mib / 4, 4 * mib, 64 * mib}) {
    CAPTURE(bytes);
    set_cache_limit(bytes);
    empty_cache();
    const std::ptrdiff_t before = live_allocations();
    work();
    CHECK(cached_bytes() <= bytes);
    if (bytes == 0) CHECK(live_allocations() == before);
    empty_cache();
    CHECK(cached_bytes() == 0);
    CHECK(live_allocations() == before);
  }
  work();
  CHECK(allocations_of(work).bytes < mib);
  set_cache_limit(limit);
}

TEST_CASE("a transform that runs out of memory leaves nothing behind") {
  const auto line = ones<c128>({1009});
  bool was_met = true;
  for (std::size_t granted = 0; was_met; ++granted) {
    const Shortage shortage =
        when_memory_runs_out(granted, 1000, [&] { static_cast<void>(fft::fft(line)); });
    CHECK(shortage.growth == 0);
    was_met = shortage.was_met;
  }
}

TEST_CASE("a failed allocation throws, and leaves the library usable") {
  CHECK_THROWS_AS(empty<u8>({i64{1} << 60}), std::bad_alloc);
  CHECK(is(ones<u8>({2}), {1, 1}));
}
#endif

TEST_CASE("a tensor may end on another thread, or with its thread") {
  auto t = ones<int>({10});
  i64 total = 0;
  std::thread([&] {
    static thread_local const Tensor<int> kept = std::move(t);
    total = sum(kept + kept).item();
  }).join();
  CHECK(total == 20);
}

TEST_CASE("no op needs much more memory than its result") {
  const ThreadCount threads(2);
  const auto x = ones<float>({1 << 20, 4});
  const auto row = ones<float>({4});
  const auto limits = ones<double>({1 << 20});
  const auto keep = ones<bool>({1 << 20});
  const auto extra_bytes = [](auto op) {
    std::size_t result = 0;
    // The threads' scratch memory is no part of what one op needs.
    const Buffer scratch = detail::hold_scratch();
    static_cast<void>(op());
    empty_cache();
    const Allocations used = allocations_of([&] {
      const auto t = op();
      result = static_cast<std::size_t>(t.size()) * sizeof(*t.data());
    });
    return used.bytes - result;
  };
  CHECK(extra_bytes([&] { return x.flip(0) + row; }) < mib);
  CHECK(extra_bytes([&] { return sum(x.transpose(), 1); }) < mib);
  // These reuse one small block many times, which without the cache would add up.
  if (cache_limit() > 0) {
    CHECK(extra_bytes([&] { return var(x, 1); }) < mib);
    CHECK(extra_bytes([&] { return compress(x, 0, keep); }) < mib);
    CHECK(extra_bytes([&] { return compare_along(x, {1}, limits, Compare::less); }) < mib);
    Philox random(1);
    const auto bins = zeros<u8>({x.size()});
    CHECK(extra_bytes([&] { return bernoulli(random, x); }) < 2 * mib);
    CHECK(extra_bytes([&] { return categorical(random, x); }) < 4 * mib);
    CHECK(extra_bytes([&] { return bincount(bins, x.flatten()); }) < 2 * mib);
    CHECK(extra_bytes([&] { return cumsum(x.transpose()); }) < 4 * mib);
    CHECK(extra_bytes([&] { return nonzero(x)[0]; }) < 36 * mib);  // Its other half is 32 of them.
    CHECK(extra_bytes([&] { return take(x.transpose(), Tensor<int>{5}); }) < mib);
  }
}

TEST_CASE("a small result does not take over a large buffer") {
  const auto reuses_buffer = [](Tensor<float> whole, i64 rows, auto op) {
    const float* const start = whole.data();
    auto part = std::move(whole).narrow(0, 0, rows);
    return op(std::move(part)).data() == start;
  };
  const auto scaled = [](Tensor<float> t) { return std::move(t) * 2; };
  const auto written = [](Tensor<float> t) { return slice_assign(std::move(t), {0}, 1); };
  CHECK_FALSE(reuses_buffer(ones<float>({2048, 2048}), 1, scaled));
  CHECK_FALSE(reuses_buffer(ones<float>({2048, 2048}), 1, written));
  CHECK_FALSE(reuses_buffer(from_data(std::vector<float>(4096), {64, 64}), 1, scaled));
  CHECK(reuses_buffer(ones<float>({64, 64}), 63, scaled));
}

TEST_CASE("a temporary slice does not keep its tensor from being donated") {
  auto r = ones<double>({8, 100});
  const double* const start = r.data();
  r = slice_assign(std::move(r), {1}, r.slice({0}) * 0.5);
  r = slice_assign(std::move(r), {2}, where(r.slice({1}) > 0, r.slice({1}).flip(0), 0));
  r = slice_assign(std::move(r), {3}, r.slice({2}));
  r = select_add(std::move(r), 0, Tensor<int>{4}, r.slice({3}).reshape({1, -1}));
  r = slice_assign(std::move(r), {5}, fuse([](auto v) { return v + v; }, r.slice({4})));
  CHECK(r.data() == start);
  CHECK(is(r.slice({Slice(), 7}), {1, 0.5, 0.5, 0.5, 1.5, 3, 1, 1}));
}

}  // namespace
}  // namespace weft::test
