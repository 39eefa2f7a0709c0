#include <atomic>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "lazy/settings.hpp"

namespace weft::test {
namespace {

TEST_CASE("another thread may write to or drop a tensor that is pending, or has pending readers") {
  const InLazyMode mode;
  const auto x = arange<int>(3000);
  lazily([&] {
    auto written = x + 1;
    auto dropped = x + 2;
    auto input = x.clone();
    static_cast<void>(input(0));
    auto filled = x + 3;
    const auto mask = x < 0;
    const auto reader = written + dropped + input + filled;
    std::thread([&] {
      input.at(mask) = 5;
      dropped = Tensor<int>();
      // A new tensor may be given the memory of the one that was dropped.
      const auto other = full<int>({3000}, -1);
      input += other;
      written.at(Slice(0, 3000)) += other;
      filled.fill(7);
    }).join();
    CHECK(is(reader, x * 4 + 6));
    CHECK(is(written, x));
    CHECK(is(input, x - 1));
    CHECK(is(filled, full<int>({3000}, 7)));
  });
}

TEST_CASE("another thread reads pending tensors while their thread goes on recording") {
  const InLazyMode mode({.threads = 2, .tile_bytes = 1024});
  const bool reads_lazily = GENERATE(false, true);
  const auto x = arange<int>(3000);
  std::mutex mutex;
  std::pair<int, Tensor<int>> posted{0, x};
  std::atomic<int> last_read = 0;
  int wrong = 0;
  constexpr int steps = 400;
  const auto read = [&] {
    std::unique_lock lock(mutex);
    const auto [step, t] = posted;
    lock.unlock();
    if (!is(t - x, full<int>({3000}, step))) ++wrong;
    last_read = step;
  };
  std::thread reader([&] {
    while (last_read < steps) reads_lazily ? lazily(read) : read();
  });
  lazily([&] {
    auto t = x;
    for (int step = 1; step <= steps; ++step) {
      t = (t + t + 1) - t;
      {
        const std::scoped_lock lock(mutex);
        posted = {step, t};
      }
      // The reader must not need this thread to do anything.
      while (step % 100 == 0 && last_read < step) std::this_thread::yield();
    }
  });
  reader.join();
  CHECK(wrong == 0);
}

TEST_CASE("threads in lazily share an input, and read each other's pending results") {
  const InLazyMode mode({.threads = 2, .tile_bytes = 1024});
  const auto x = arange<int>(3000);
  std::mutex mutex;
  Tensor<int> total = x;
  const auto add_up = [&] {
    lazily([&] {
      for (int step = 0; step < 100; ++step) {
        const auto twice = x + x;
        const std::scoped_lock lock(mutex);
        total += twice - x;
      }
    });
  };
  std::thread second(add_up);
  std::thread third(add_up);
  add_up();
  second.join();
  third.join();
  CHECK(is(total, x * 301));
}

TEST_CASE("the callbacks of an op may read pending tensors, and call lazily, on any thread") {
  const InLazyMode mode({.threads = 3});
  const auto x = arange<int>(200000).reshape({8, -1});
  std::vector<int> firsts(8);
  const auto mapped = lazily([&] {
    const auto offsets = arange<int>(8) + 100;
    for_each_tad(x + 1, 1, [&](i64 index, const auto& row) {
      firsts.at(static_cast<std::size_t>(index)) = lazily([&] { return row + offsets(index); })(0);
    });
    const auto table = offsets + offsets;
    return map_elements([&](int value) { return table(value % 8); }, x);
  });
  for (int i = 0; i < 8; ++i) CHECK(firsts.at(static_cast<std::size_t>(i)) == i * 25001 + 101);
  CHECK(is(mapped, (x % 8 + 100) * 2));
}

}  // namespace
}  // namespace weft::test
