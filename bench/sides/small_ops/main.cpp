// The time of every public op on a few elements. Each line of the output is a family, a call, and
// its nanoseconds at each count, dense and then strided, between tabs. An argument is a regular
// expression to look for in the calls.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <limits>
#include <regex>

#include "small_ops.hpp"

namespace bench {
namespace {

/// `t`, dense or as every other element of rows twice as long.
template <class T>
Tensor<T> laid_out(const Tensor<T>& t, bool is_strided) {
  return is_strided ? stack({t, t}, -1).slice({ellipsis, 0}) : t.clone();
}

/// Values from 0 up to `limit`, in no order.
template <class T>
Tensor<T> noise(Philox& random, const Shape& shape, double limit = 1) {
  std::vector<T> values(static_cast<std::size_t>(Layout(shape).size()));
  for (T& value : values)
    value = static_cast<T>(static_cast<double>(random() % 1000 + 1) / 1001 * limit);
  return from_data(std::move(values), shape);
}

Operands operands_for(const Shape& shape, std::int64_t side, bool is_strided) {
  Philox random(1);
  const auto lay = [&](const auto& t) { return laid_out(t, is_strided); };
  const std::int64_t count = Layout(shape).size();
  const auto x = noise<double>(random, shape);
  const auto y = noise<double>(random, shape);
  const auto mask = (arange<std::int64_t>(count) % 3 != 1).reshape(shape);
  const auto halves = noise<double>(random, {side, side}, 0.5);
  const auto a = halves + halves.transpose() + eye<double>(side) * side;
  return {.x = lay(x),
          .y = lay(y),
          .t = x.clone(),
          .v = lay(x.flatten()),
          .sorted = lay(arange<double>(count) / count),
          .a = lay(a),
          .b = lay(a[0]),
          .points = lay(noise<double>(random, {count / 3, 3})),
          .flags = empty<bool>(a.shape()),
          .image = lay(a.reshape({1, 1, side, side})),
          .z = lay(make_complex(x, y)),
          .mask = lay(mask),
          .index = lay(noise<std::int64_t>(random, shape, static_cast<double>(shape[-1]))),
          .picks = lay(mask_select(x, mask)),
          .rows = lay(arange<std::int64_t>(shape[0]).flip(0)),
          .kept = lay(mask.flatten().narrow(0, 0, shape[0])),
          .places = lay(argwhere(x)),
          .one = {1},
          .n = count,
          .random = random};
}

/// The nanoseconds of one call, in the quickest of a few batches.
double time_of(const Call& call, Operands& operands) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds least_batch_time{20};
  constexpr int batches = 10;
  const auto time_batch = [&](int calls) {
    const auto start = Clock::now();
    for (int i = 0; i < calls; ++i) call.run(operands);
    return Clock::now() - start;
  };
  call.run(operands);
  int calls = 1;
  while (std::min(time_batch(calls), time_batch(calls)) < least_batch_time) calls *= 2;
  auto best = Clock::duration::max();
  for (int batch = 0; batch < batches; ++batch) best = std::min(best, time_batch(calls));
  return std::chrono::duration<double, std::nano>(best).count() / calls;
}

struct Row {
  const char* family;
  Call call;
  std::vector<double> times;
};

void time_all(const std::regex& chosen) {
  std::vector<Operands> columns;
  for (const bool is_strided : {false, true}) {
    columns.push_back(operands_for({3}, 2, is_strided));
    columns.push_back(operands_for({3, 3}, 3, is_strided));
    columns.push_back(operands_for({8, 8}, 8, is_strided));
  }
  std::vector<Row> rows;
  for (const Family* family : Family::all()) {
    for (const Call& call : family->calls) {
      if (std::regex_search(call.text, chosen)) rows.push_back({family->name, call, {}});
    }
  }
  // Each round goes through the whole table, so that a slow spell spoils no figure.
  constexpr int rounds = 5;
  for (int round = 0; round < rounds; ++round) {
    for (Row& row : rows) {
      row.times.resize(columns.size(), std::numeric_limits<double>::infinity());
      for (std::size_t i = 0; i < columns.size(); ++i)
        row.times[i] = std::min(row.times[i], time_of(row.call, columns[i]));
    }
  }
  for (const Row& row : rows) {
    std::printf("%s\t%s", row.family, row.call.text);
    for (const double time : row.times) std::printf("\t%.1f", time);
    std::printf("\n");
  }
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) try {
  bench::time_all(std::regex(count > 1 ? arguments[1] : ""));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
