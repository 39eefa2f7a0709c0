// Math, scans, order and random numbers in weft. Its argument is n.

#include <weft/weft.hpp>

#include "harness.hpp"

namespace bench {

void run_side(const std::vector<std::string>& arguments) {
  const std::int64_t n = std::stoll(arguments[0]);
  const auto x = weft::from_data(uniform(Stream::x, n * n), {n, n});
  const auto y = weft::from_data(uniform(Stream::y, n * n), {n, n});
  const auto k = cast<std::int32_t>(weft::from_data(below(Stream::k, n * n, 1000), {n, n}));
  const auto wide = x * 8 - 3;
  const auto above_one = x + 1;
  const auto near_one = x / 64 + 0.9921875;
  const auto x64 = cast<double>(wide);
  const auto y64 = cast<double>(y);
  const auto h = cast<weft::float16>(x);
  const auto gappy = mask_fill(x, y < 0.1F, std::numeric_limits<float>::quiet_NaN());
  const auto line = x.flatten().narrow(0, 0, n * n / 16);
  const auto edges = sort(y.slice({0}));
  const auto taps = y.slice({0}).narrow(0, 0, 15);
  const auto keys = k.slice({0}).narrow(0, 0, 50);
  const auto counts = k.flatten().narrow(0, 0, line.size()) % 4;
  weft::Philox random(1);

  Suite suite;
  suite.add("log", [&] { return log(above_one); });
  suite.add("log2", [&] { return log2(above_one); });
  suite.add("log1p", [&] { return log1p(x); });
  suite.add("expm1", [&] { return expm1(wide); });
  suite.add("pow", [&] { return pow(above_one, wide); });
  suite.add("rsqrt", [&] { return rsqrt(above_one); });
  suite.add("recip", [&] { return recip(above_one); });
  suite.add("sin", [&] { return sin(wide); });
  suite.add("cos", [&] { return cos(wide); });
  suite.add("tan", [&] { return tan(x); });
  suite.add("asin", [&] { return asin(x); });
  suite.add("acos", [&] { return acos(x); });
  suite.add("atan", [&] { return atan(wide); });
  suite.add("sinh", [&] { return sinh(wide); });
  suite.add("cosh", [&] { return cosh(wide); });
  suite.add("tanh", [&] { return tanh(wide); });
  suite.add("asinh", [&] { return asinh(wide); });
  suite.add("acosh", [&] { return acosh(above_one); });
  suite.add("atanh", [&] { return atanh(x); });
  suite.add("atan2", [&] { return atan2(y, wide); });
  suite.add("hypot", [&] { return hypot(x, y); });
  suite.add("erf", [&] { return erf(wide); });
  suite.add("sigmoid", [&] { return sigmoid(wide); });
  suite.add("round", [&] { return round(wide); });
  suite.add("floor", [&] { return floor(wide); });
  suite.add("sign", [&] { return sign(wide); });
  suite.add("isclose", [&] { return isclose(x, y, 0.125, 0); });
  suite.add("log1p_f64", [&] { return log1p(y64); });
  suite.add("sin_f64", [&] { return sin(x64); });
  suite.add("tanh_f64", [&] { return tanh(x64); });
  suite.add("pow_f64", [&] { return pow(y64, y64); });

  suite.add("cumsum_dim0", [&] { return cumsum(x, 0); });
  suite.add("cumsum_dim1", [&] { return cumsum(x, 1); });
  suite.add("cumsum_flat", [&] { return cumsum(x); });
  suite.add("cumsum_i32", [&] { return cumsum(k, 1); });
  suite.add("cumprod_dim1", [&] { return cumprod(near_one, 1); });
  suite.add("cummax_dim1", [&] { return cummax(x, 1); });

  suite.add("softmax_dim0", [&] { return softmax(wide, 0); });
  suite.add("softmax_dim1", [&] { return softmax(wide, 1); });
  suite.add("log_softmax", [&] { return log_softmax(wide, 1); });
  suite.add("logsumexp", [&] { return logsumexp(wide, 1); });

  suite.add("top5", [&] { return topk(x, 5, 1).values; });
  suite.add("top50", [&] { return topk(x, 50, 1).values; });
  suite.add("top5_dim0", [&] { return topk(x, 5, 0).values; });
  suite.add("top100_flat", [&] { return topk(x.flatten(), 100).values; });

  suite.add("sort_dim1", [&] { return sort(x, 1); });
  suite.add("sort_dim0", [&] { return sort(x, 0); });
  suite.add("sort_line", [&] { return sort(line); });
  suite.add("sort_i32", [&] { return sort(k, 1); });
  suite.add("sort_f64", [&] { return sort(x64, 1); });
  suite.add("argsort_dim1", [&] { return argsort(x, 1); });
  suite.add("argsort_line", [&] { return argsort(line); });

  suite.add("median", [&] { return median(x, 1); });
  suite.add("searchsorted", [&] { return searchsorted(edges, line); });
  suite.add("unique", [&] { return unique(k); });
  suite.add("bincount", [&] { return bincount(k.flatten()); });
  suite.add("nanmean", [&] { return nanmean(gappy, 1); });
  suite.add("pad", [&] { return pad(x, {{2, 2}}, weft::Pad::reflect); });
  suite.add("roll", [&] { return roll(x, 7, 1); });
  suite.add("tril", [&] { return tril(x); });
  suite.add("add_f16", [&] { return h + h; });
  suite.add("to_f16", [&] { return cast<weft::float16>(x); });
  suite.add("uniform", [&] { return weft::uniform<float>(random, {n, n}); });
  suite.add("normal", [&] { return weft::normal<float>(random, {n, n}, 5); });
  suite.add("integers", [&] { return weft::integers<std::int64_t>(random, {n, n}, 0, 1000); });

  suite.add("repeat", [&] { return repeat(x, 2, 1); });
  suite.add("repeat_counts", [&] { return repeat(line, counts, 0); });
  suite.add("permutation", [&] { return permutation(random, line); });
  suite.add("isin", [&] { return isin(k, keys); });
  suite.add("histogram", [&] { return histogram(x, 128, {0, 1}).counts; });
  suite.add("interp", [&] { return interp(line, edges, edges * edges); });
  suite.add("convolve", [&] { return convolve(line, taps, weft::Convolve::same); });
  suite.add("gradient", [&] { return gradient(x, 0.5, 1); });
  suite.add("trapezoid", [&] { return trapezoid(x, 0.5, 1); });
  suite.add("nanstd", [&] { return nanstd(gappy, 1); });
  suite.add("nanmedian", [&] { return nanmedian(gappy, 1); });
  suite.add("quartiles", [&] { return quantile(x, {0.25, 0.5, 0.75}, 1); });
  suite.add("rolling_mean", [&] { return rolling_mean(line, 50); });
  suite.add("rolling_max", [&] { return rolling_max(line, 50); });
  suite.add("rolling_median", [&] { return rolling_median(line, 51); });
  suite.run();
}

}  // namespace bench
