#include <sstream>
#include <type_traits>

#include "support/checks.hpp"

namespace weft::test {
namespace {

template <class A>
auto widened(const A& arg) {
  if constexpr (FloatElement<typename A::value_type>) {
    return cast<float>(arg);
  } else {
    return arg;
  }
}

/// Whether `op` on halves is `op` on their floats, rounded once.
template <class Op, class H, class... Args>
Verdict computes_in_float(const Op& op, const Tensor<H>& first, const Args&... rest) {
  const auto actual = op(first, rest...);
  using R = typename decltype(actual)::value_type;
  return is(actual, cast<R>(op(widened(first), widened(rest)...)));
}

TEMPLATE_TEST_CASE("element-wise ops on halves compute in float", "", WEFT_HALVES) {
  using H = TestType;
  sweep([](Samples& samples, const Shape& shape) {
    const auto a = samples.tensor<H>(shape);
    const auto b = samples.tensor<H>(samples.broadcastable_to(shape));
    CHECK(computes_in_float(WEFT_OP(operator+), a, b));
    CHECK(computes_in_float(WEFT_OP(floor_mod), a, b));
    CHECK(computes_in_float(WEFT_OP(maximum), a, b));
    CHECK(computes_in_float(WEFT_OP(tanh), a));
    CHECK(computes_in_float(WEFT_OP(less), a, b));
    CHECK(computes_in_float(WEFT_OP(less), a, samples.tensor<i64>(shape)));
    CHECK(computes_in_float(WEFT_OP(mask_where), a, samples.tensor<bool>(shape), b));
    CHECK(computes_in_float(WEFT_OP(argwhere), a));
    CHECK(is(fuse([](auto x, auto y) { return x * y + 0.1 - x; }, a, b), a * b + 0.1 - a));
    CHECK(agrees(WEFT_OP(operator*), a, b));
  });
}

TEMPLATE_TEST_CASE("ops along an axis of halves compute in float", "", WEFT_HALVES) {
  using H = TestType;
  sweep([](Samples& samples, const Shape& shape) {
    if (shape.rank() == 0 || Layout(shape).size() == 0) return;
    const auto axis = static_cast<int>(samples.below(shape.rank()));
    const auto wild = samples.tensor<H>(shape);
    const auto small = samples.tensor<H>(shape, Values::small);
    CHECK(computes_in_float([&](const auto& t) { return sum(t, axis); }, small));
    CHECK(computes_in_float([&](const auto& t) { return cumsum(t, axis); }, small));
    CHECK(near(var(small, axis), cast<H>(var(cast<double>(small), axis)), 0.01));
    CHECK(computes_in_float([&](const auto& t) { return abs(nanmax(t, axis)); }, wild));
    CHECK(computes_in_float([&](const auto& t) { return argmin(t, axis); }, wild));
    CHECK(computes_in_float([&](const auto& t) { return sort(t, axis); }, wild));
    const auto scalars = samples.tensor<double>({wild.size() / shape[axis]});
    CHECK(computes_in_float(
        [&](const auto& t) { return compare_along(t, axis, scalars, Compare::abs_less); }, wild));
    const auto index = samples.indices<i32>({shape[axis]}, shape[axis]);
    CHECK(agrees([&](const auto& t, const auto& at) { return select_add(t, axis, at, t); }, wild,
                 index));
  });
}

TEST_CASE("the other families take halves too") {
  const auto x = Samples().tensor<float16>({5, 70}, Values::small);
  const auto holds = [&](const auto& op) { return computes_in_float(op, x); };
  CHECK(holds([](const auto& t) { return nanmean(t, 1); }));
  CHECK(holds([](const auto& t) { return prod(t, 0); }));
  CHECK(holds([](const auto& t) { return logsumexp(t, 1); }));
  CHECK(holds([](const auto& t) { return count_nonzero(t, 0); }));
  CHECK(holds([](const auto& t) { return pow(t, 3); }));
  CHECK(holds([](const auto& t) { return clamp(t, -1, 2.5); }));
  CHECK(holds([](const auto& t) { return isclose(t, 2); }));
  CHECK(holds([](const auto& t) { return mask_select(t, t > 0); }));
  CHECK(holds([](const auto& t) { return tril(pad(t, {{1, 2}}, 7)); }));
  CHECK(holds([](const auto& t) { return topk(t, 3).values; }));
  CHECK(holds([](const auto& t) { return unique_all(t).counts; }));
  CHECK(holds([](const auto& t) { return cummin(diff(t), 1); }));
  CHECK(holds([](auto t) { return t -= t.flip(0); }));
  CHECK(
      holds([](const auto& t) { return compare_along(t, 1, t.narrow(1, 0, 1), Compare::close); }));
  CHECK(is(one_hot<float16>(Tensor<int>{0, 1}, 2), eye<float16>(2)));
  CHECK(is(linspace<float16>(0, 1, 3), {0, 0.5, 1}));
}

TEST_CASE("halves on literals") {
  const Tensor<float16> x{0.1, 2, -3};
  CHECK(is(x == 0.1, {true, false, false}));
  CHECK(is(x * x(1), {0.2, 4, -6}));
  CHECK(is(Tensor<int>{1, 3} < x(1), {true, false}));
  CHECK(is(where(x > 1, float16(1), float16(0)), {0, 1, 0}));
  CHECK(is(arange<bfloat16>(0, 1, 0.25), {0, 0.25, 0.5, 0.75}));
  CHECK(is(softmax(Tensor<float16>{60000, 60000}), {0.5, 0.5}));
  CHECK(float{sum(ones<float16>({50000})).item()} == 49984);
  CHECK(float{mean(full<float16>({100000}, 3)).item()} == 3);
  CHECK(float{stddev(Tensor<float16>{-1000, 1000}).item()} == 1000);
  CHECK(float{median(x).item()} == float{x(0)});
  std::ostringstream text;
  text << x << Tensor<bfloat16>{3.14159, 1e30, infinity} << Tensor<float16>{65504, 6e-8, 100};
  CHECK(text.str() == "[0.1, 2, -3][3.14, 1e+30, inf][65500, 6e-08, 100]");
}

struct OnlyBuiltIn {
  template <class T>
    requires(std::is_arithmetic_v<T>)
  i64 operator()(const Tensor<T, Cpu>& t) const { return t.size(); }
};

TEST_CASE("AnyTensor holds halves, and a visitor need not take them") {
  const AnyTensor any = Tensor<bfloat16, Cpu>{1.5, 2};
  CHECK(any.dtype() == DType::bfloat16);
  CHECK(identical(any.cast<float>(), Tensor<float>{1.5, 2}));
  CHECK(AnyTensor(Tensor<int, Cpu>{1, 2, 3}).visit(OnlyBuiltIn{}) == 3);
  CHECK(WEFT_ERROR(ValueError, any.visit(OnlyBuiltIn{})) ==
        "visit: the callable does not accept bfloat16");
}

}  // namespace
}  // namespace weft::test
