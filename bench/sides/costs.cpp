// How much a layout, a shape or a value can slow each op. Each line of the output is a kind, an op,
// an input and a ratio of times, between tabs. An argument is a regular expression for the ops.

#include <chrono>
#include <cstdio>
#include <functional>
#include <limits>
#include <regex>
#include <string>
#include <utility>
#include <vector>
#include <weft/linalg.hpp>

#include "costed_ops.hpp"

namespace bench {
namespace {

template <class T>
using Named = std::vector<std::pair<std::string, Tensor<T>>>;

/// The least of a few runs, in seconds.
double time_of(const std::function<void()>& op) {
  using Clock = std::chrono::steady_clock;
  constexpr int fewest_runs = 3;
  constexpr std::chrono::milliseconds least_time{4};
  op();
  auto best = Clock::duration::max();
  const auto begin = Clock::now();
  for (int run = 0; run < fewest_runs || Clock::now() - begin < least_time; ++run) {
    const auto start = Clock::now();
    op();
    best = std::min(best, Clock::now() - start);
  }
  return std::chrono::duration<double>(best).count();
}

/// Floats from 0 up to 1, or any bytes.
template <class T>
Tensor<T> ordinary(const Shape& shape) {
  Philox random(1);
  return cast<T>(uniform<float>(random, shape, 0, FloatElement<T> ? 1 : 256));
}

template <class T>
Named<T> layouts_of(const Tensor<T>& t) {
  return {{"transposed", t.transpose().clone().transpose()},
          {"first axis dense", t.movedim(0, -1).clone().movedim(-1, 0)},
          {"flipped", t.flip(-1)},
          {"every other", cat({t, t}, -1).slice({ellipsis, Slice({}, {}, 2)})},
          {"part of each row", cat({t, t}, -1).narrow(-1, 1, t.size(-1))},
          {"first axis broadcast", t.narrow(0, 0, 1).expand(t.shape())},
          {"last axis broadcast", t.narrow(-1, 0, 1).expand(t.shape())}};
}

template <class T>
Named<T> values_like(const Tensor<T>& t) {
  using Limits = std::numeric_limits<T>;
  const auto lines = arange<int>(t.size(0)) % 8 == 0;
  Named<T> values{{"zeros", zeros_like(t)},
                  {"a constant", full_like(t, T{3})},
                  {"every eighth row and column 0", mask_fill(t, lines.unsqueeze(1) | lines, 0)},
                  {"in order", sort(t.flatten()).reshape(t.shape())}};
  if constexpr (FloatElement<T>) {
    values.insert(values.end(), {{"5% NaN", mask_fill(t, t < 0.05, Limits::quiet_NaN())},
                                 {"5% infinite", mask_fill(t, t < 0.05, -Limits::infinity())},
                                 {"huge", t * Limits::max()},
                                 {"subnormal", t * Limits::min()}});
  }
  return values;
}

template <class T>
void sweep(const std::regex& chosen) {
  const Shape square{1024, 1024};
  const std::vector<Shape> narrow{{262144, 4}, {4, 262144}, {262144, 2, 2}, {512, 683, 3}};
  const auto report = [](const char* kind, const Costed<T>& op, const std::string& input,
                         double ratio) {
    std::printf("%s\t%s\t%s %s\t%.2f\n", kind, op.name, std::string(to_string(dtype_of<T>)).c_str(),
                input.c_str(), ratio);
  };
  auto ops = costed_ops<T>();
  std::erase_if(ops, [&](const auto& op) { return !std::regex_match(op.name, chosen); });

  std::vector<Shape> shapes = narrow;
  shapes.push_back(square);
  for (const Shape& shape : shapes) {
    const Indices indices(shape);
    for (const auto& [layout, t] : layouts_of(ordinary<T>(shape))) {
      for (const auto& op : ops) {
        const auto& x = t;
        report("layout", op, to_string(shape) + ", " + layout,
               time_of([&] { op.run(x, indices); }) / time_of([&] { op.run(x.clone(), indices); }));
      }
    }
  }
  const auto against_ordinary = [&, plain = ordinary<T>(square), usual = Indices(square)](
                                    const char* kind, const std::string& input,
                                    const Tensor<T>& t) {
    const Indices indices(t.shape());
    for (const auto& op : ops) {
      report(kind, op, input,
             time_of([&] { op.run(t, indices); }) / time_of([&] { op.run(plain, usual); }));
    }
  };
  for (const auto& [values, t] : values_like(ordinary<T>(square)))
    against_ordinary("value", values, t);
  for (const Shape& shape : narrow) against_ordinary("shape", to_string(shape), ordinary<T>(shape));
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) try {
  const std::regex chosen(count > 1 ? arguments[1] : ".*");
  bench::sweep<float>(chosen);
  bench::sweep<double>(chosen);
  bench::sweep<std::uint8_t>(chosen);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
