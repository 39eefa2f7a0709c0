#if !defined(_WIN32)
#include <sys/wait.h>
#include <unistd.h>
#endif
#include <atomic>
#include <chrono>
#include <ctime>
#include <future>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "weft/cpu/runtime/own_runtime.hpp"

namespace weft::test {
namespace {

/// The threads that run a large op. Each waits a little for the `expected` others to turn up.
std::set<std::thread::id> threads_used(std::size_t expected) {
  std::mutex mutex;
  std::set<std::thread::id> seen;
  const auto arrivals = [&] {
    const std::lock_guard lock(mutex);
    seen.insert(std::this_thread::get_id());
    return seen.size();
  };
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  for_each_tad(zeros<float>({64, 8192}), 1, [&](i64, const auto&) {
    while (arrivals() < expected && std::chrono::steady_clock::now() < deadline)
      std::this_thread::yield();
  });
  return seen;
}

TEST_CASE("ops use as many threads as are set") {
  for (const int count : {3, 1, 2}) {
    const ThreadCount threads(count);
    CHECK(num_threads() == count);
    CHECK(std::ssize(threads_used(static_cast<std::size_t>(count))) == count);
  }
  CHECK_THROWS_AS(set_num_threads(0), ValueError);

  const ThreadCount threads(4);
  const SerialScope serial;
  CHECK(threads_used(1) == std::set{std::this_thread::get_id()});
}

#if defined(__linux__)
TEST_CASE("WEFT_NUM_THREADS sets the default") {
  setenv("WEFT_NUM_THREADS", "5", 1);
  CHECK(detail::default_thread_count() == 5);
  setenv("WEFT_NUM_THREADS", "lots", 1);
  CHECK(WEFT_ERROR(ValueError, detail::default_thread_count()) ==
        "WEFT_NUM_THREADS: 'lots' is not a positive whole number");
  unsetenv("WEFT_NUM_THREADS");
  CHECK(detail::default_thread_count() == detail::platform::usable_cores());
}

TEST_CASE("the tightest cgroup limit counts") {
  using detail::platform::Cgroups;
  const ScratchDirectory root;
  root.write("cpu.max", "max 100000\n");
  root.write("outer/cpu.max", "150000 100000\n");
  root.write("outer/inner/cpu.max", "400000 100000\n");
  root.write("outer/memory.max", "9000\n");
  root.write("outer/inner/memory.high", "7000\n");
  const Cgroups second{root / "", "1:name=x:/\n0::/outer/inner\n"};
  CHECK(second.cores() == 1.5);
  CHECK(second.memory() == 7000);
  CHECK(Cgroups{root / "", "0::/\n"}.cores() == detail::platform::no_limit);

  root.write("cpu/cpu.cfs_quota_us", "-1\n");
  root.write("cpu/cpu.cfs_period_us", "100000\n");
  root.write("cpu/job/cpu.cfs_quota_us", "100000\n");
  root.write("cpu/job/cpu.cfs_period_us", "100000\n");
  root.write("memory/job/memory.limit_in_bytes", "536870912\n");
  const Cgroups first{root / "", "5:cpuset:/other\n4:memory:/job/step\n3:cpuacct,cpu:/job\n0::/\n"};
  CHECK(first.cores() == 1);
  CHECK(first.memory() == 536870912);
}
#endif

TEST_CASE("float results have the same bits at any thread count and alignment") {
  for (const Shape& shape : {Shape{1, 2000003}, Shape{700001, 3}, Shape{3, 700001},
                             Shape{1021, 1500}, Shape{40001, 40}}) {
    const i64 size = shape[0] * shape[1];
    const auto x = sqrt(arange<float>(size)).reshape(shape);
    const auto shifted = cat({Tensor<float>{0}, x.flatten()}).narrow(0, 1, size).reshape(shape);
    const auto bins = arange<int>(size) % 1000;
    const auto results = [&](const Tensor<float>& t) {
      return std::vector{sum(t),
                         sum(t, 0),
                         sum(t, 1),
                         sum(t.transpose(), 0),
                         var(t, 0),
                         exp(t / -500),
                         scatter_add(zeros<float>({1000}), 0, bins, t.flatten())};
    };
    const ThreadCount one(1);
    const auto expected = results(x);
    for (const int count : {2, 7}) {
      const ThreadCount threads(count);
      const auto actual = results(count == 2 ? x : shifted);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        CAPTURE(shape, count, i);
        CHECK(is(actual[i], expected[i]));
      }
    }
  }
}

TEST_CASE("an exception reaches the caller, and the pool goes on") {
  const ThreadCount threads(3);
  const auto t = arange<int>(1000000);
  for (const int bad : {0, 500000, 999999}) {
    const auto fussy = [bad](int v) { return v == bad ? throw std::out_of_range("bad") : v; };
    CHECK_THROWS_AS(map_elements(fussy, t), std::out_of_range);
  }
  CHECK(threads_used(3).size() == 3);
}

TEST_CASE("nested and concurrent ops do not deadlock") {
  const ThreadCount threads(3);
  const auto t = ones<int>({8, 300000});
  std::atomic<i64> total = 0;
  std::vector<std::thread> callers;
  callers.reserve(4);
  for (int i = 0; i < 4; ++i) {
    callers.emplace_back([&, i] {
      for (int round = 0; round < 10; ++round) {
        set_num_threads(2 + (i + round) % 3);
        for_each_tad(t, 1,
                     [&](i64, const View<const int>& row) { total += sum(borrow(row)).item(); });
      }
    });
  }
  for (auto& caller : callers) caller.join();
  CHECK(total == 40 * t.size());
}

TEST_CASE("many callers share tensors, and throw, while the settings change") {
  const ThreadCount threads(3);
  const std::size_t limit = cache_limit();
  const auto shared = arange<i64>(600000);
  const i64 total = sum(shared).item();
  std::atomic<int> right_answers = 0;
  const auto call = [&](int round) {
    Tensor<i64> own = shared;
    own += round;
    const auto fussy = [&](i64 v) {
      return v == i64{1000} * round ? throw std::out_of_range("bad") : v;
    };
    if (sum(own).item() == total + round * shared.size() &&
        array_equal(sort(shared.flip(0).narrow(0, 0, 20000)), shared.narrow(0, 580000, 20000)) &&
        WEFT_ERROR(std::out_of_range, map_elements(fussy, shared)) == "bad") {
      ++right_answers;
    }
  };
  std::vector<std::future<void>> callers;
  callers.reserve(16);
  for (int i = 0; i < 16; ++i) {
    callers.push_back(std::async(std::launch::async, [&] {
      for (int round = 0; round < 10; ++round) call(round);
    }));
  }
  int turn = 0;
  for (auto& caller : callers) {
    while (caller.wait_for(std::chrono::microseconds(200)) != std::future_status::ready) {
      set_num_threads(1 + ++turn % 8);
      set_cache_limit(turn % 5 == 0 ? 0 : limit);
    }
  }
  set_cache_limit(limit);
  CHECK(right_answers == 160);
}

#if !defined(_WIN32) && !defined(WEFT_TEST_EMULATED)
TEST_CASE("a forked child has threads of its own, though the parent's were busy") {
  const ThreadCount threads(2);
  REQUIRE(threads_used(2).size() == 2);
  std::atomic<bool> is_over = false;
  // A sanitizer's own allocator may be locked at the fork, so this thread never calls it.
  auto counts = zeros<int>({3000000});
  std::thread busy([&, view = counts.mutable_view()] {
    while (!is_over) view += 1;
  });
  for (int round = 0; round < 10; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(threads_used(2).size() == 2 && sum(ones<int>({3000000})).item() == 3000000 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
  is_over = true;
  busy.join();
}
#endif

TEST_CASE("a host's executor runs the shares") {
  struct Spawner : BackwardExecutor {
    void run(int count, FunctionRef<void(int)> task) override {
      for (int i = 0; i < count; ++i) std::thread(task, i).join();
    }
  };
  const ThreadCount threads(3);
  const Spawner spawner;
  CHECK_FALSE(threads_used(1).contains(std::this_thread::get_id()));
  CHECK_THROWS_AS(
      map_elements([](int) -> int { throw std::out_of_range("bad"); }, arange<int>(1000000)),
      std::out_of_range);
}

}  // namespace
}  // namespace weft::test
