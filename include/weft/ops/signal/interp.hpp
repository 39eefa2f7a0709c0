#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/ops/elementwise/complex.hpp"
#include "weft/ops/index/index.hpp"
#include "weft/ops/index/search.hpp"
#include "weft/ops/shape/lines.hpp"
#include "weft/primitives/signal.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The floating-point result type for operands of these types: that of `mean`, or the widest.
template <class T, class... Others>
using SharedFraction = std::conditional_t<
    (std::is_same_v<T, Others> && ...), Fractional<T>,
    std::common_type_t<Computed<Fractional<T>>, Computed<Fractional<Others>>...>>;

/// The height at `x` of the line through two points. It is measured from the first, or from the
/// second where an infinity makes that NaN.
inline constexpr auto on_segment = [](auto x, auto x0, auto x1, auto y0, auto y1) {
  const auto slope = (y1 - y0) / difference(x1, x0);
  const auto forward = slope * difference(x, x0) + y0;
  const auto backward = where((y0 == y1) & !isnan(x), y0, slope * difference(x, x1) + y1);
  return where(x == x0, y0, where(isnan(forward), backward, forward));
};

/// `on_segment`, of the first or the last segment for an `x` outside them all.
template <class R>
auto interpolation(std::optional<double> left, std::optional<double> right) {
  return [left, right](auto x, auto x0, auto x1, auto y0, auto y1) {
    const auto before = where(constant(left.has_value()), left.value_or(0), y0);
    const auto after = where((x > x1) & right.has_value(), right.value_or(0), y1);
    return cast<R>(where(x < x0, before, where(x >= x1, after, on_segment(x, x0, x1, y0, y1))));
  };
}

/// When a result is computed in two parts, the first takes the user's `end` (`left` or `right`),
/// and the second takes this 0 in its place.
inline std::optional<double> zero_if(std::optional<double> end) {
  return end ? std::optional(0.0) : end;
}

/// Finds each segment with `searchsorted`. The positions keep their types, and so all their
/// digits.
template <class R, class X, class Knot, class F, class D>
Tensor<R, D> interp_by_search(const Tensor<X, D>& x, const Tensor<Knot, D>& xp,
                              const Tensor<double, D>& fp, const F& f) {
  constexpr const char* op = "interp";
  const std::int64_t count = xp.size(-1);
  const auto at = x.rank() == 0 ? x.unsqueeze(0) : x;
  const auto first_of_lines = [](Shape shape) {
    shape[-1] = 1;
    return shape;
  };
  const Shape shape =
      broadcast(op, at.shape(), first_of_lines(xp.shape()), first_of_lines(fp.shape()));
  Shape lines = shape;
  lines[-1] = count;
  const auto keys = search_keys<Knot>(at);
  // With one line of knots, the lines of `fp` share a search.
  auto passed = xp.rank() == 1 ? searchsorted(xp, keys, Side::right)
                               : searchsorted(xp.expand(lines), keys.expand(shape), Side::right);
  const auto j = minimum(maximum(std::move(passed), 1), count - 1);
  const auto i = maximum(j - 1, 0);
  const auto pick = [&](const auto& table, const auto& index) {
    return table.rank() == 1 ? take(table, 0, index)
                             : gather(table.expand(lines), -1, index.expand(shape));
  };
  auto result = fused(op, f, at, pick(xp, i), pick(xp, j), pick(fp, i), pick(fp, j));
  return x.rank() == 0 ? std::move(result).squeeze(-1) : result;
}

template <class R, class D, class X>
Tensor<R, D> by_default(const primitive::Interp<R>& interp, const D& /*device*/,
                        const Tensor<X, D>& x, const Tensor<double, D>& xp,
                        const Tensor<double, D>& fp) {
  return interp_by_search<R>(converted<double>(x), xp, fp,
                             interpolation<R>(interp.left, interp.right));
}

template <class R, class X, class Knot, class D>
Tensor<R, D> interp_lines(const Tensor<X, D>& x, const Tensor<Knot, D>& xp,
                          const Tensor<double, D>& fp, std::optional<double> left,
                          std::optional<double> right) {
  require_order<X, Knot>();
  constexpr const char* op = "interp";
  const OpScope<D> scope(op, BadIndex::ignored);
  common_device(op, x, xp, fp);
  require_ascending(op, "xp must ascend, and not be NaN", xp);
  if (fp.rank() == 0 || fp.size(-1) != xp.size(-1)) {
    fail<ShapeError>("{}: xp has shape {} and fp has shape {}, but their last axes must agree", op,
                     xp.shape(), fp.shape());
  }
  if constexpr (WideInteger<X> || WideInteger<Knot>) {
    using Exact = std::conditional_t<WideInteger<Knot>, Knot, double>;
    if (may_pass_exact_doubles(xp))
      return interp_by_search<R>(x, converted<Exact>(xp), fp, interpolation<R>(left, right));
  }
  const primitive::Interp<R> interp{left, right};
  const auto knots = converted<double>(xp).contiguous();
  if (is_differentiated(x, knots, fp)) return recorded<Tensor<R, D>>(op, interp, x, knots, fp);
  return run_primitive(interp, x.device(), x, knots, fp);
}

/// Heights that doubles cannot hold are interpolated in two parts, so that they cancel first.
template <class R, class X, class Knot, class F, class D>
  requires(!std::is_same_v<F, double>)
Tensor<R, D> interp_lines(const Tensor<X, D>& x, const Tensor<Knot, D>& xp, const Tensor<F, D>& fp,
                          std::optional<double> left, std::optional<double> right) {
  if constexpr (WideInteger<F>) {
    if (may_pass_exact_doubles(fp)) {
      const auto high = fuse([](auto y) { return in_two_doubles(y).first; }, fp);
      const auto low = fuse([](auto y) { return in_two_doubles(y).second; }, fp);
      return interp_lines<R>(x, xp, high, left, right) +
             interp_lines<R>(x, xp, low, zero_if(left), zero_if(right));
    }
  }
  return interp_lines<R>(x, xp, converted<double>(fp), left, right);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The values at `x` of the straight lines between the points `xp`, `fp`, and past the ends `left`
/// and `right` or else the end values. The result has the floating-point type that the operands
/// share and the shape of `x`, whose axes before the last broadcast with those of `xp` and `fp`.
/// Throws `ValueError` if `xp` decreases or has a NaN, and `ShapeError` if it is empty or the
/// shapes do not fit.
template <detail::Value X, detail::Source Xp, detail::Source Fp>
[[nodiscard]] auto interp(X&& x, Xp&& xp, Fp&& fp, std::optional<double> left = {},
                          std::optional<double> right = {}) {
  const detail::LetGoOnReturn<X, Xp, Fp> operands(__func__, x, xp, fp);
  using F = detail::ElementOf<Fp>;
  using Knot = detail::ElementOf<Xp>;
  if constexpr (ComplexElement<F>) {
    return make_complex(interp(x, xp, real(fp), left, right),
                        interp(x, xp, imag(fp), detail::zero_if(left), detail::zero_if(right)));
  } else if constexpr (detail::Scalar<X>) {
    using Given = std::remove_cvref_t<X>;
    using Exact = std::conditional_t<std::is_integral_v<Given> && sizeof(Given) == sizeof(double),
                                     Given, double>;
    return detail::interp_lines<detail::SharedFraction<Knot, F>>(
        full<Exact>({}, x, xp.device()), tensor_of(xp), tensor_of(fp), left, right);
  } else {
    return detail::interp_lines<detail::SharedFraction<detail::ElementOf<X>, Knot, F>>(
        tensor_of(x), tensor_of(xp), tensor_of(fp), left, right);
  }
}

}  // namespace weft::inline WEFT_ISA
