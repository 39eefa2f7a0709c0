// weft under a host program's floating-point mode, stacks, signals, affinity and limits.

#if defined(__linux__)
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#endif
#if defined(__SSE2__)
#include <xmmintrin.h>
#endif
#include <atomic>
#include <cfenv>
#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>
#include <vector>

#include "support/checks.hpp"
#include "weft/linalg.hpp"

namespace weft::test {
namespace {

/// Calls `f` on the pool's one worker.
void on_the_worker(FunctionRef<void()> f) {
  const ThreadCount threads(2);
  std::atomic<bool> is_done = false;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  for_each_tad(zeros<float>({64, 8192}), 1,
               [&, caller = std::this_thread::get_id()](i64, const auto&) {
                 if (std::this_thread::get_id() != caller && !is_done) {
                   f();
                   is_done = true;
                 }
                 while (!is_done && std::chrono::steady_clock::now() < deadline)
                   std::this_thread::yield();
               });
}

TEST_CASE("workers round as the caller does") {
  const auto third_on_the_worker = [] {
    float third = 0;
    on_the_worker([&] { third = (Tensor<float>{1} / 3).item(); });
    return third;
  };
  const float nearest = third_on_the_worker();
  std::fesetround(FE_DOWNWARD);
  const float lower = third_on_the_worker();
  std::fesetround(FE_TONEAREST);
  CHECK(lower < nearest);
  CHECK(third_on_the_worker() == nearest);
}

#if defined(__SSE2__)
TEST_CASE("workers flush to zero if the caller does") {
  const ThreadCount threads(2);
  const auto tiny = full<float>({1 << 23}, 1e-30F);
  CHECK(all(tiny * 1e-10F > 0).item());
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  const auto flushed = tiny * 1e-10F;
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
  CHECK(all(flushed == 0).item());
  CHECK(all(tiny * 1e-10F > 0).item());
}
#endif

TEMPLATE_TEST_CASE("whole numbers do not depend on the rounding mode", "", float, double) {
  using Values = Tensor<TestType>;
  const auto x =
      lengthened(cast<TestType>(Tensor<double>{0.1, 0.5, 0.9, 1.5, 2.5, -0.1, -1.5, 8388607.5}));
  const Tensor<i64> dividends{(i64{1} << 53) - 2, (i64{1} << 52) - 2, 5};
  const Tensor<i64> divisors{3, 3, 3};
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
    const std::vector<Values> results{round(x), floor(x), ceil(x)};
    const auto quotients = lengthened(dividends) / lengthened(divisors);
    std::fesetround(FE_TONEAREST);
    CHECK(is(results[0], lengthened(Values{0, 0, 1, 2, 2, -0.F, -2, 8388608})));
    CHECK(is(results[1], floor(x)));
    CHECK(is(results[2], ceil(x)));
    CHECK(is(quotients, lengthened(dividends / divisors)));
  }
}

#if defined(__linux__) && !defined(WEFT_TEST_EMULATED) && !defined(WEFT_SANITIZED)
/// Whether `f` returns true in a process of its own.
bool holds_in_a_child(FunctionRef<bool()> f) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(f() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

void run_one_op_of_each_kind() {
  const auto sum_of_twelve = [](auto... v) { return (v + ...); };
  for (const i64 n : {4, 70, 600}) {
    const auto x = ones<float>({n, 2 * n}).slice({Slice(), Slice({}, {}, 2)});
    const auto y = x.clone();
    const auto t = y.transpose();
    const auto index = zeros<int>({n, n}).transpose();
    const std::vector<AnyTensor> results{
        sum(x, 0),
        sum(y.narrow(1, 0, 3), 1),
        var(t, 0),
        argmax(x, 1),
        softmax(t),
        cumsum(t, 1),
        cumsum(x),
        exp(x + t),
        mask_select(t, x > 0),
        argwhere(t),
        gather(t, 1, index),
        scatter_add(x, 0, index, t),
        sort(t),
        topk(x, 2).indices,
        median(t),
        matmul(y, y),
        matmul(t, y),
        matmul(t, x.slice({0})),
        matmul(y, y.slice({Slice(), 0})),
        fuse(sum_of_twelve, x, t, y, x, t, y, x, t, y, x, t, y),
        fuse_sum(0, sum_of_twelve, x, t, y, x, t, y, x, t, y, x, t, y)};
    if (results[0].as<float>()(0) != static_cast<float>(n)) _exit(1);
  }
}

TEST_CASE("ops run on a stack of 64 KiB") {
  CHECK(holds_in_a_child([] {
    pthread_attr_t small;
    pthread_attr_init(&small);
    // With so large a guard, no frame can jump over it.
    pthread_attr_setguardsize(&small, 1 << 22);
    const auto body = [](void*) -> void* { return run_one_op_of_each_kind(), nullptr; };
    pthread_t thread{};
    return pthread_attr_setstacksize(&small, 1 << 16) == 0 &&
           pthread_create(&thread, &small, body, nullptr) == 0 &&
           pthread_join(thread, nullptr) == 0;
  }));
}

TEST_CASE("workers have a large stack, and leave signals to the program") {
  CHECK(holds_in_a_child([] {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 17);
    pthread_setattr_default_np(&attributes);
    std::size_t stack = 0;
    on_the_worker([&] {
      pthread_getattr_np(pthread_self(), &attributes);
      pthread_attr_getstacksize(&attributes, &stack);
    });
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
    kill(getpid(), SIGTERM);
    int received = 0;
    return sigwait(&awaited, &received) == 0 && received == SIGTERM && stack >= 8 << 20;
  }));
}

TEST_CASE("workers have the process's cores, though the first caller is pinned") {
  CHECK(holds_in_a_child([] {
    cpu_set_t process;
    cpu_set_t worker;
    sched_getaffinity(0, sizeof process, &process);
    std::thread([&] {
      cpu_set_t one;
      CPU_ZERO(&one);
      CPU_SET(sched_getcpu(), &one);
      sched_setaffinity(0, sizeof one, &one);
      on_the_worker([&] { sched_getaffinity(0, sizeof worker, &worker); });
    }).join();
    return CPU_EQUAL(&process, &worker) != 0;
  }));
}

TEST_CASE("the cache leaves room under ulimit") {
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    CHECK(holds_in_a_child([&] {
      constexpr i64 megabyte = 1000000;
      i64 mapped_pages = 0;
      std::ifstream("/proc/self/statm") >> mapped_pages;
      const auto bytes = static_cast<rlim_t>(mapped_pages * getpagesize() + 1500 * megabyte);
      const rlimit limit{bytes, bytes};
      setrlimit(resource, &limit);
      for (i64 size = 100; size <= 300; size += 20) static_cast<void>(empty<u8>({size * megabyte}));
      return cached_bytes() <= bytes / 8;
    }));
  }
}
#endif

}  // namespace
}  // namespace weft::test
