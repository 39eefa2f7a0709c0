// The library holds every op for every element type, and each gives what its scalar meaning does.

#include "support/checks.hpp"
#include "weft/linalg.hpp"

namespace weft::test {
namespace {

#define WEFT_ALL WEFT_ELEMENTS, WEFT_HALVES

/// Rows that are longer than a pack and no multiple of one.
const Shape awkward{3, 150};

/// Whether a traced `f` runs in the library as on scalars, with each operand in turn repeating
/// along the rows. It calls the devices' entries, since whole ops would take far longer to compile.
template <class F, class... Ts>
Verdict runs(F f, const Tensor<Ts>&... args) {
  const detail::Formula formula{detail::trace<Tensor<Ts>...>(f).node};
  using R = typename decltype(formula.root)::Value;
  const auto actual = empty<R>(awkward);
  const auto expected = empty<R>(awkward);
  const auto differs = [&](const Tensor<Ts>&... given) {
    using detail::Access;
    Cpu::map(formula, Access::output(actual), Access::input(given)...);
    Reference::map(formula, Access::output(expected), Access::input(given)...);
    return identical(actual, expected);
  };
  for (unsigned repeating = 0; repeating < 1U << sizeof...(Ts); ++repeating) {
    Verdict verdict = [&]<unsigned... Is>(std::integer_sequence<unsigned, Is...>) {
      return differs(((repeating >> Is & 1U) != 0 ? args.narrow(1, 7, 1) : args)...);
    }
    (std::make_integer_sequence<unsigned, sizeof...(Ts)>{});
    if (!verdict) return verdict;
  }
  return {};
}

template <class T, class... Us>
void check_against(Samples& samples, const Tensor<T>& a) {
  const auto against = [&]<class U>(const Tensor<U>& b) {
    INFO(dtype_of<U>);
    CHECK(runs(WEFT_OP(cast<U>), a));
    CHECK(runs([](auto x, auto y) { return (x < y) ^ (x == y); }, a, b));
  };
  (against(samples.tensor<Us>(awkward)), ...);
}

TEMPLATE_TEST_CASE("the library casts and compares every pair of types", "", WEFT_ALL) {
  Samples samples;
  check_against<TestType, WEFT_ALL>(samples, samples.tensor<TestType>(awkward));
}

TEMPLATE_TEST_CASE("the library has the element-wise ops of any type", "", WEFT_ALL) {
  Samples samples;
  const auto a = samples.tensor<TestType>(awkward);
  const auto b = samples.tensor<TestType>(awkward);
  CHECK(runs(WEFT_OP(minimum), a, b));
  CHECK(runs(WEFT_OP(maximum), a, b));
  CHECK(runs(WEFT_OP(clamp), a, b, samples.tensor<TestType>(awkward)));
  CHECK(runs(WEFT_OP(where), samples.tensor<bool>(awkward), a, b));
  CHECK(runs(WEFT_OP(isnan), a));
  CHECK(runs(WEFT_OP(isinf), a));
  CHECK(runs(WEFT_OP(isfinite), a));
  CHECK(runs(WEFT_OP(nan_to_num), a));
  CHECK(runs(WEFT_OP(isclose), a, b));
  CHECK(runs(WEFT_OP(less_equal), a, b));
  CHECK(runs(WEFT_OP(not_equal), a, b));
  for (const double s : {-1e30, -1.0, 0.0, 0.5, 1.0, 300.0, 1e30, double{not_a_number}}) {
    CHECK(runs([s](auto x) { return x < s; }, a));
    CHECK(runs([s](auto x) { return x >= s; }, a));
    CHECK(runs([s](auto x) { return x == s; }, a));
    CHECK(runs([s](auto x) { return s != x; }, a));
  }
}

TEMPLATE_TEST_CASE("the library has arithmetic", "", WEFT_NUMBERS, WEFT_HALVES) {
  Samples samples;
  const auto a = samples.tensor<TestType>(awkward);
  const auto b = samples.tensor<TestType>(awkward, Values::nonzero);
  CHECK(runs(WEFT_OP(operator+), a, b));
  CHECK(runs(WEFT_OP(operator-), a, b));
  CHECK(runs(WEFT_OP(operator*), a, b));
  CHECK(runs(WEFT_OP(operator/), a, b));
  CHECK(runs(WEFT_OP(operator%), a, b));
  CHECK(runs(WEFT_OP(floor_divide), a, b));
  CHECK(runs(WEFT_OP(floor_mod), a, b));
  CHECK(runs(WEFT_OP(pow), a, b));
  CHECK(runs(WEFT_OP(fma), a, b, a));
  CHECK(runs([](auto x) { return x / 7 + x % 5 + floor_divide(x, 3) + floor_mod(x, 9); }, a));
  CHECK(runs([](auto x) { return -x + abs(x) + sign(x) + pow(x, 3); }, a));
  CHECK(runs([](auto x) { return round(x) + floor(x) * 2 + ceil(x) * 4 + trunc(x) * 8; }, a));
}

TEMPLATE_TEST_CASE("the library has the ops on bits", "", bool, WEFT_INTEGERS) {
  Samples samples;
  const auto a = samples.tensor<TestType>(awkward);
  const auto b = samples.tensor<TestType>(awkward, Values::small);
  CHECK(runs(WEFT_OP(operator&), a, b));
  CHECK(runs(WEFT_OP(operator|), a, b));
  CHECK(runs(WEFT_OP(operator^), a, b));
  CHECK(runs(WEFT_OP(operator~), a));
  if constexpr (IntegerElement<TestType>) {
    CHECK(runs([](auto x, auto y) { return (x << y) ^ (x >> y); }, a, b));
    for (const int count : {0, 3, 64})
      CHECK(runs([=](auto x) { return (x << count) + (x >> count); }, a));
  }
}

TEMPLATE_TEST_CASE("the library has the functions of floats", "", float, double, float16) {
  Samples samples;
  const auto a = samples.tensor<TestType>(awkward);
  const auto check = [&](auto... fs) { CHECK((runs(fs, a).difference + ...).empty()); };
  check(WEFT_OP(sqrt), WEFT_OP(rsqrt), WEFT_OP(recip), WEFT_OP(exp), WEFT_OP(expm1), WEFT_OP(log),
        WEFT_OP(log2), WEFT_OP(log1p), WEFT_OP(erf), WEFT_OP(sigmoid));
  check(WEFT_OP(sin), WEFT_OP(cos), WEFT_OP(tan), WEFT_OP(asin), WEFT_OP(acos), WEFT_OP(atan));
  check(WEFT_OP(sinh), WEFT_OP(cosh), WEFT_OP(tanh), WEFT_OP(asinh), WEFT_OP(acosh),
        WEFT_OP(atanh));
  check(WEFT_OP(log10), WEFT_OP(exp2), WEFT_OP(cbrt), WEFT_OP(square), WEFT_OP(erfc),
        WEFT_OP(lgamma), WEFT_OP(signbit));
  CHECK(runs(WEFT_OP(logaddexp), a, samples.tensor<TestType>(awkward)));
  CHECK(runs(WEFT_OP(copysign), a, samples.tensor<TestType>(awkward)));
  CHECK(runs(WEFT_OP(nextafter), a, samples.tensor<TestType>(awkward)));
  CHECK(runs(WEFT_OP(hypot), a, samples.tensor<TestType>(awkward)));
  CHECK(runs(WEFT_OP(atan2), a, samples.tensor<TestType>(awkward)));
}

TEMPLATE_TEST_CASE("two ops in one loop round as two do", "", float, double) {
  Samples samples;
  const auto a = samples.tensor<TestType>(awkward);
  const auto b = samples.tensor<TestType>(awkward);
  const auto c = samples.tensor<TestType>(awkward);
  const auto after = [&](auto inner) {
    const auto check = [&](auto outer) {
      CHECK(runs([=](auto x, auto y, auto z) { return outer(inner(x, y), z); }, a, b, c));
      CHECK(runs([=](auto x, auto y, auto z) { return outer(z, inner(x, y)); }, a, b, c));
    };
    check(WEFT_OP(operator+));
    check(WEFT_OP(operator-));
    check(WEFT_OP(operator*));
    check(WEFT_OP(operator/));
  };
  after(WEFT_OP(operator+));
  after(WEFT_OP(operator-));
  after(WEFT_OP(operator*));
  const auto choosing_by = [&](auto... relations) {
    const auto check = [&](auto holds) {
      CHECK(runs([=](auto x, auto y, auto p, auto q) { return where(holds(x, y), p, q); }, a, b, c,
                 -a));
    };
    (check(relations), ...);
  };
  choosing_by(WEFT_OP(less), WEFT_OP(less_equal), WEFT_OP(greater), WEFT_OP(greater_equal),
              WEFT_OP(equal), WEFT_OP(not_equal));
  CHECK(runs([](auto x, auto y, auto z) { return where(isfinite(x), y, z); }, a, b, c));
  CHECK(runs([](auto x, auto y) { return abs(x - y) + exp(x - y); }, a, b));
}

TEMPLATE_TEST_CASE("an op that is summed as it is computed has the same values", "", u8, i32, float,
                   double) {
  using T = TestType;
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto x = samples.tensor<T>(shape, Values::small);
        const auto y = samples.tensor<T>(samples.broadcastable_to(shape), Values::small);
        const auto axes = samples.axes(shape.rank());
        const auto check = [&](auto f, const auto& other) {
          CHECK(near(fuse_sum(axes, f, x, other), sum(f(x, other), axes), 1e-5));
          CHECK(is(fuse(f, x, other), f(x, other)));
        };
        check([](auto a, auto b) { return abs(a) * abs(b); }, y);
        check([](auto a, auto b) { return (a - b) * (a - b); }, y);
        check([](auto a, auto b) { return (cast<double>(a) - b) * (cast<double>(a) - b); },
              cast<double>(y));
        check([](auto a, auto b) { return abs(cast<double>(a) - b); }, cast<double>(y));
      },
      1);
}

TEMPLATE_TEST_CASE("the library has the ops along an axis of any type", "", WEFT_ALL) {
  using T = TestType;
  Samples samples;
  const auto wild = samples.tensor<T>(awkward);
  const auto units = samples.tensor<T>(awkward, Values::units);
  const auto index = samples.indices<i16>(awkward, 3);
  const auto check = [](const auto& t, auto... ops) {
    CHECK((agrees(ops, t).difference + ...).empty());
  };
  check(units, WEFT_OP(sum), WEFT_OP(prod), WEFT_OP(mean), WEFT_OP(sum<double>), WEFT_OP(cumsum),
        WEFT_OP(cumprod), WEFT_OP(cummin), WEFT_OP(cummax), WEFT_OP(nanmin), WEFT_OP(nanmax),
        WEFT_OP(weft::min), WEFT_OP(weft::max));
  check(wild, WEFT_OP(any), WEFT_OP(count_nonzero), WEFT_OP(argmin), WEFT_OP(argmax),
        WEFT_OP(argwhere), WEFT_OP(sort), WEFT_OP(argsort));
  CHECK(agrees(WEFT_OP(searchsorted), sort(wild), wild));
  CHECK(agrees(WEFT_OP(mask_select), wild, samples.tensor<bool>(awkward)));
  CHECK(agrees(WEFT_OP(gather), wild, 0, index));
  CHECK(agrees(WEFT_OP(scatter), wild, 0, index, units));
  CHECK(agrees(WEFT_OP(scatter_min), units, 0, index, units));
  CHECK(agrees(WEFT_OP(scatter_max), units, 0, index, units));
  if constexpr (!FloatElement<T>) CHECK(agrees(WEFT_OP(scatter_or), wild, 0, index, units));
  if constexpr (!std::is_same_v<T, bool>) {
    CHECK(agrees(WEFT_OP(scatter_add), units, 0, index, units));
    CHECK(agrees(WEFT_OP(scatter_mul), units, 0, index, units));
    CHECK(agrees(WEFT_OP(matmul), units, units.transpose()));
  }
  Philox random(1);
  CHECK(is(categorical(random, Tensor<T>{0, 0, 1}, 2), {2, 2}));
}

TEMPLATE_TEST_CASE("the library takes indices of every type", "", WEFT_INTEGERS) {
  Samples samples;
  const auto t = samples.tensor<i32>({100, 2500}, Values::small);
  const auto rows = samples.indices<TestType>({2100}, 100);
  CHECK(agrees(WEFT_OP(select), t, 0, rows.narrow(0, 0, 9)));
  CHECK(agrees(WEFT_OP(select_add), t.narrow(1, 0, 20), 0, rows, 3));
  CHECK(agrees(WEFT_OP(scatter_add), t, 0, samples.indices<TestType>({5, 2500}, 100),
               t.narrow(0, 0, 5)));
  CHECK_THROWS_AS(select_add(t, 0, Tensor<TestType>{0, highest<TestType>}, 1), IndexError);
}

}  // namespace
}  // namespace weft::test
