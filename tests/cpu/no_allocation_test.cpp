#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "support/allocations.hpp"
#include "support/checks.hpp"
#include "weft/fft.hpp"
#include "weft/linalg/solvers.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

TEST_CASE("an op that needs new memory in the scope throws, and names itself") {
  auto x = ones<float>({300, 1001});
  empty_cache();
  const std::string refusal =
      ": it would ask the system for 1201200 bytes inside a NoAllocationScope";
  {
    const NoAllocationScope scope;
    { const NoAllocationScope inner; }
    CHECK(NoAllocationScope::is_active());
    CHECK(WEFT_ERROR(AllocationError, exp(x)) == "exp" + refusal);
    x += 1;
    std::thread([&] { CHECK(exp(x).size() == x.size()); }).join();
  }
  CHECK(!NoAllocationScope::is_active());
  CHECK(is(x, full<float>(x.shape(), 2)));
}

// A sanitizer turns the cache off, so no loop is ever warm.
#if !defined(WEFT_SANITIZED)
TEST_CASE("a warm loop allocates nothing, whichever threads do its work") {
  Philox random(3);
  for (const std::int64_t rows : {4, 700}) {
    const auto x = uniform<float>(random, {rows, 600});
    const auto labels = integers<int>(random, {rows * 600}, 0, 50);
    const auto round = [&] {
      const auto y = softmax(sort(x) + x.flip(1));
      static_cast<void>(topk(y, 5));
      static_cast<void>(mask_select(y.transpose(), y.transpose() > 0.001F));
      static_cast<void>(unique(labels));
      static_cast<void>(cumsum(y.flatten()));
      static_cast<void>(cat({sum(y, 0), median(y, 0)}));
    };
    for (const int threads : {1, 2, 7}) {
      const ThreadCount count(threads);
      round();
      const NoAllocationScope scope;
      for (int i = 0; i < 10; ++i) CHECK(allocations_of(round).calls == 0);
    }
  }
}

/// Runs each share on a new thread, all at once or one after another.
class FreshThreads : public Executor {
 public:
  FreshThreads() { set_executor(this); }
  FreshThreads(const FreshThreads&) = delete;
  FreshThreads& operator=(const FreshThreads&) = delete;
  ~FreshThreads() override { set_executor(nullptr); }

  void run(int count, FunctionRef<void(int)> task) override {
    std::vector<std::thread> threads;
    for (int share = 0; share < count; ++share) {
      threads.emplace_back(task, share);
      if (takes_turns) threads.back().join();
    }
    for (std::thread& thread : threads) {
      if (thread.joinable()) thread.join();
    }
  }

  bool takes_turns = true;
};

TEST_CASE("threads that took turns in the warm-up may then all hold memory at once") {
  constexpr int count = 4;
  const ThreadCount threads(count);
  FreshThreads executor;
  const auto x = ones<float>({count, 100'000});
  std::atomic<int> holding = 0;
  const auto round = [&] {
    for_each_tad(x, 1, [&](i64 /*number*/, const auto& row) {
      const auto large = row + 1;
      const auto small = sum(large);
      const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
      for (holding += executor.takes_turns ? 0 : 1;
           holding % count != 0 && std::chrono::steady_clock::now() < deadline;)
        std::this_thread::yield();
    });
  };
  empty_cache();
  round();
  round();
  executor.takes_turns = false;
  const NoAllocationScope scope;
  CHECK_NOTHROW(round());
  CHECK(holding == count);
}

TEST_CASE("two runs warm an op whose threads take their own memory") {
  Philox random(5);
  const auto signal = normal<float>(random, {60'000});
  const auto matrices = normal<double>(random, {8, 100, 100});
  const auto tokens = normal<float>(random, {3, 300, 16});
  const std::vector<std::function<void()>> rounds{
      [&] { static_cast<void>(rolling_median(signal, 101)); },
      [&] { static_cast<void>(linalg::inv(matrices)); },
      [&] { static_cast<void>(nn::attention(tokens, tokens, tokens, {.causal = true})); },
      [&] {
        for (int length = 200; length < 240; ++length)
          static_cast<void>(fft::rfft(tokens.reshape({48, -1}), {.n = length}));
      }};
  for (std::size_t number = 0; number < rounds.size(); ++number) {
    for (const int count : {2, 7}) {
      CAPTURE(number, count);
      const ThreadCount threads(count);
      empty_cache();
      rounds[number]();
      rounds[number]();
      const NoAllocationScope scope;
      for (int i = 0; i < 5; ++i) CHECK(allocations_of(rounds[number]).calls == 0);
    }
  }
}
#endif

}  // namespace
}  // namespace weft::test
