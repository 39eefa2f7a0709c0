// Every op that takes a mean or a variance: a constant has no spread, an offset costs no digits,
// 64-bit integers cancel before they are rounded, and a result that fits its type is finite.

#include <cmath>
#include <functional>
#include <vector>

#include "support/checks.hpp"
#include "weft/linalg/covariance.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

/// A row of `offset + unit * step`, where the steps are -3, -1, 0, 1, 2 and 3, repeated. Those have
/// a mean of 1/3 and a mean square of 4.
struct SteppedRow {
  static constexpr double step_variance = 35.0 / 9;

  [[nodiscard]] double mean() const { return offset + unit / 3; }
  [[nodiscard]] double deviation() const { return unit * std::sqrt(step_variance); }
  [[nodiscard]] double variance() const { return deviation() * deviation(); }
  [[nodiscard]] double correlation() const { return unit == 0 ? double{not_a_number} : 1; }
  [[nodiscard]] double first_standardized() const {
    return unit == 0 ? 0 : (-3 - 1.0 / 3) / std::sqrt(step_variance);
  }
  [[nodiscard]] double first_over_rms() const {
    const double size = std::max(std::abs(offset), unit);
    return (offset - 3 * unit) / size / std::hypot(mean() / size, deviation() / size);
  }

  double offset;
  double unit;
};

/// An op that gives one number for each row of a matrix, and what that should be.
template <class T>
struct RowStatistic {
  const char* name;
  double (SteppedRow::*expected)() const;
  std::function<Tensor<detail::Fractional<T>>(const Tensor<T>&)> op;
};

template <class T>
Tensor<T> with_a_gap(const Tensor<T>& x) {
  if constexpr (IntegerElement<T>) {
    return x;
  } else {
    return pad(x, {{0, 0}, {1, 0}}, not_a_number);
  }
}

template <class T>
std::vector<RowStatistic<T>> statistics_of_rows(double eps) {
  using Row = SteppedRow;
  using X = const Tensor<T>&;
  const auto over_rows = [](auto f) { return [f](X x) { return fuse_tads(1, f, x).flatten(); }; };
  const auto paired = [](X x) { return x.unsqueeze(1).expand({x.size(0), 2, x.size(1)}); };
  std::vector<RowStatistic<T>> table{
      {"mean", &Row::mean, [](X x) { return mean(x, 1); }},
      {"nanmean", &Row::mean, [](X x) { return nanmean(with_a_gap(x), 1); }},
      {"fused mean", &Row::mean, over_rows(WEFT_OP(mean))},
      {"rolling_mean", &Row::mean, [](X x) { return rolling_mean(x, x.size(1)).flatten(); }},
      {"var", &Row::variance, [](X x) { return var(x, 1); }},
      {"nanvar", &Row::variance, [](X x) { return nanvar(with_a_gap(x), 1); }},
      {"fused var", &Row::variance, over_rows(WEFT_OP(var))},
      {"cov", &Row::variance,
       [=](X x) {
         return cov(paired(x), {.ddof = 0}).slice({ellipsis, 0, 1});
       }},
      {"stddev", &Row::deviation, [](X x) { return stddev(x, 1); }},
      {"nanstd", &Row::deviation, [](X x) { return nanstd(with_a_gap(x), 1); }},
      {"corrcoef", &Row::correlation, [=](X x) {
         return corrcoef(paired(x).transpose(), {.rowvar = false}).slice({ellipsis, 0, 1});
       }}};
  if constexpr (FloatElement<T>) {
    const auto images = [](X x) { return x.reshape({x.size(0), 2, -1}); };
    const auto each = [](X x, int value) { return full<T>({x.size(1)}, value); };
    const auto firsts = [](X y) { return y.slice({ellipsis, 0}); };
    table.insert(table.end(),
                 {{"avg_pool2d", &Row::mean,
                   [=](X x) {
                     return nn::avg_pool2d(images(x), {2, x.size(1) / 2}).flatten();
                   }},
                  {"adaptive_avg_pool2d", &Row::mean,
                   [=](X x) { return nn::adaptive_avg_pool2d(images(x), 1).flatten(); }},
                  {"layer_norm", &Row::first_standardized,
                   [=](X x) { return firsts(nn::layer_norm(x, each(x, 1), each(x, 0), eps)); }},
                  {"group_norm", &Row::first_standardized,
                   [=](X x) { return firsts(nn::group_norm(x, 1, each(x, 1), each(x, 0), eps)); }},
                  {"rms_norm", &Row::first_over_rms,
                   [=](X x) { return firsts(nn::rms_norm(x, each(x, 1), 0)); }}});
  }
  return table;
}

/// Checks the statistics of six `values`, repeated: alone and among ordinary rows, in both layouts.
template <class T>
void check_statistics(const Tensor<T>& values, SteppedRow row, bool only_means = false) {
  using R = detail::Fractional<T>;
  const Tensor<T> ordinary{-3, -1, 0, 1, 2, 3};
  const double tolerance =
      64 * static_cast<double>(std::numeric_limits<detail::Computed<R>>::epsilon()) +
      static_cast<double>(std::numeric_limits<R>::epsilon());
  for (const auto& [others, repeats] : {std::pair{0, 1}, {2000, 1}, {200, 65}}) {
    const auto among = [count = others](const auto& one, const auto& other) {
      const auto many = repeat_dim(other.unsqueeze(0), 0, count);
      return weft::cat({many, one.unsqueeze(0), many});
    };
    const auto x = repeat_dim(among(values, ordinary), 1, repeats);
    for (const auto& statistic : statistics_of_rows<T>(row.unit == 0 ? 1e-20 : 0)) {
      if (only_means && statistic.expected != &SteppedRow::mean) continue;
      CAPTURE(statistic.name, row.offset, row.unit, x.shape());
      const auto of = [&](SteppedRow given) { return full<R>({}, (given.*statistic.expected)()); };
      const auto expected = among(of(row), of({0, 1}));
      CHECK(near(statistic.op(x), expected, tolerance));
      CHECK(near(statistic.op(x.transpose().clone().transpose()), expected, tolerance));
    }
  }
}

TEMPLATE_TEST_CASE("every statistic of floats is right at any offset and scale", "", float, double,
                   bfloat16) {
  using T = TestType;
  using Range = std::numeric_limits<T>;
  const auto two_to = [](int power) { return std::ldexp(1.0, power); };
  const std::vector<SteppedRow> rows{
      {static_cast<double>(static_cast<T>(3.3)), 0},
      {static_cast<double>(static_cast<T>(-1e-30)), 0},
      {two_to(Range::max_exponent - 1) * 1.75, 0},
      {two_to(Range::digits) - 4, 1},
      {-two_to(Range::digits / 2), 1},
      {two_to(Range::max_exponent - 1), two_to(Range::max_exponent - Range::digits)},
      {0, two_to(Range::max_exponent - 2)},
      {0, two_to(Range::max_exponent / 2 - 2)},
      {0, two_to(Range::min_exponent / 2 + 2)},
      {0, two_to(Range::min_exponent + 4)}};
  for (const SteppedRow row : rows) {
    check_statistics(cast<T>(Tensor<double>{-3, -1, 0, 1, 2, 3} * row.unit + row.offset), row);
  }
}

TEST_CASE("every statistic of 64-bit integers cancels before it rounds") {
  constexpr i64 far = (i64{1} << 62) + 1;
  const Tensor<i64> steps{-3, -1, 0, 1, 2, 3};
  check_statistics(full<i64>({6}, far), {0x1p62, 0});
  check_statistics(steps - far, {-0x1p62, 1});
  check_statistics(steps + Tensor<i64>{far, far, far, -far, -far, -far}, {0, 1}, true);
}

TEST_CASE("statistics take bools and complex numbers") {
  CHECK(near(cov(Tensor<bool>{true, false, true, false}, {.ddof = 0}), full<double>({}, 0.25), 0));
  const auto huge = full<c64>({50}, c64(0x1p127F, -0x1p127F));
  CHECK(is(rolling_mean(huge, 40), huge.narrow(0, 0, 11)));
  CHECK(nanstd(with_a_gap(huge.unsqueeze(0))).item() == 0);
}

// A sanitizer turns the cache off, so no loop is ever warm.
#if !defined(__CUDACC__) && !defined(WEFT_SANITIZED)
TEST_CASE("a loop of statistics stays warm when a NaN first comes") {
  Philox random(6);
  for (const i64 rows : {3, 3000}) {
    const auto clean = normal<float>(random, {rows, 120});
    const auto gappy = mask_fill(clean, clean > 2, not_a_number);
    for (const auto& statistic : statistics_of_rows<float>(0)) {
      CAPTURE(statistic.name, rows);
      empty_cache();
      for (int run = 0; run < 2; ++run) static_cast<void>(statistic.op(clean));
      const NoAllocationScope scope;
      CHECK_NOTHROW(statistic.op(gappy));
    }
  }
}
#endif

TEST_CASE("variables of unlike scales have their covariance") {
  const auto k = arange<float>(1000);
  const auto coarse = k * 2 + 1.7e9F;
  CHECK(near(cov(coarse, k), cast<float>(cov(cast<double>(coarse), cast<double>(k))), 1e-5));
  const Tensor<float> a{1, 2, 4};
  const Tensor<float> b{1, 3, 2};
  CHECK(near(corrcoef(a * 1e-24F, b), corrcoef(a, b), 1e-6));
  CHECK(near(cov(a * 0x1p-100F, b * 0x1p100F), Tensor<float>{{0, 0.5}, {0.5, infinity}}, 1e-6));
  const auto z = make_complex(full<float>({3}, 3.3), a * 1e-30F);
  const auto w = make_complex(b * 1e30F, b * 0);
  CHECK(near(corrcoef(z, w).slice({0, 1}), full<c64>({}, c64(0, 0.32732683F)), 1e-6));
}

}  // namespace
}  // namespace weft::test
