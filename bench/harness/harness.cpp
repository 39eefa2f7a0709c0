#include "harness.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iostream>
#include <optional>
#include <thread>
#include <utility>

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;

/// A field of /proc/self/status, in bytes.
double memory_status(const std::string& field) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == field) status >> kibibytes;
  }
  return kibibytes * 1024;
}

/// The peak of the result counts from the memory that was resident before the call.
Checked call_once(const Case& subject) {
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
  const double before = memory_status("VmRSS:");
  Checked result = subject.check();
  result.peak_bytes -= before;
  return result;
}

/// The median time of calls that are a millisecond apart, so that each finds any workers asleep.
void time_with_pauses(benchmark::State& state, const Case& subject) {
  std::vector<double> seconds(61);
  for ([[maybe_unused]] auto pass : state) {
    for (double& time : seconds) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      const Clock::time_point start = Clock::now();
      subject.repeat(1);
      time = std::chrono::duration<double>(Clock::now() - start).count();
    }
    std::sort(seconds.begin(), seconds.end());
    state.SetIterationTime(seconds[seconds.size() / 2]);
  }
}

/// The share of a core that the process uses while it waits, starting right after some work.
double idle_cpu_share(const Case& subject) {
  constexpr std::chrono::duration<double> wait{0.2};
  subject.repeat(10);
  const std::clock_t start = std::clock();
  std::this_thread::sleep_for(wait);
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / wait.count();
}

}  // namespace

std::vector<float> uniform(Stream stream, std::int64_t count) {
  std::vector<float> values(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>(random_bits(stream, i)) * 0x1p-24F;
  }
  return values;
}

std::vector<std::int64_t> below(Stream stream, std::int64_t count, std::int64_t limit) {
  std::vector<std::int64_t> values(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<std::int64_t>(random_bits(stream, i)) * limit >> 24;
  }
  return values;
}

int divisor() {
  const volatile int seven = 7;
  return seven;
}

double microseconds() {
  return std::chrono::duration<double, std::micro>(Clock::now().time_since_epoch()).count();
}

double peak_bytes() {
  return memory_status("VmHWM:");
}

Suite::Suite() = default;
Suite::~Suite() = default;

void Suite::add(Case added) {
  cases_.push_back(std::move(added));
}

void Suite::run(const std::function<void()>& reset) {
  const bool pauses = std::getenv("BENCH_PAUSE") != nullptr;
  // A turn starts with an untimed call, since other cases have used the memory since the last.
  const Case* warmed = nullptr;
  for (const Case& subject : cases_) {
    auto body = [&, first = std::optional<Checked>()](benchmark::State& state) mutable {
      if (!first) {
        reset();
        first = call_once(subject);
      }
      if (std::exchange(warmed, &subject) != &subject) subject.repeat(1);
      if (pauses) {
        time_with_pauses(state, subject);
        if (&subject == cases_.data()) state.counters["idle_cpu"] = idle_cpu_share(subject);
      } else {
        while (state.KeepRunningBatch(state.max_iterations)) subject.repeat(state.max_iterations);
      }
      state.counters["checksum"] = first->checksum;
      state.counters["first_time"] = first->microseconds;
      state.counters["peak_bytes"] = first->peak_bytes;
    };
    auto* registered = benchmark::RegisterBenchmark(subject.name.c_str(),
                                                    std::function<void(benchmark::State&)>(body));
    (pauses ? registered->UseManualTime()->Iterations(1) : registered->UseRealTime())
        ->Unit(benchmark::kMicrosecond);
  }
  for (const Case& subject : cases_) std::cout << subject.name << ' ';
  std::cout << "\nready" << std::endl;
  for (std::string name; std::getline(std::cin, name);) {
    warmed = nullptr;
    benchmark::JSONReporter reporter;
    benchmark::RunSpecifiedBenchmarks(&reporter, "^" + name + "/");
    std::cout << "ready" << std::endl;
  }
}

}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc < 2) {
    std::cerr << "This is one side of a comparison. Run them all with: cmake/build.sh bench\n";
    return 2;
  }
  bench::run_side({argv + 1, argv + argc});
}
