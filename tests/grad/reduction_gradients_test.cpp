#include "grad/differences.hpp"

namespace weft::test::differences {

TEST_CASE("Reductions have their gradients") {
  const Doubles a = drawn({3, 2, 4}, 0.5, 1.5);
  for (const Axes& axes : {Axes::all(), Axes(1), Axes({-1, 0}), Axes()}) {
    CHECK(WEFT_SMOOTH(together(sum(x, axes), mean(x, axes, keepdims), prod(x, axes)), a));
    CHECK(WEFT_SMOOTH(together(min(x, axes), max(x, axes, keepdims), var(x, axes)), a));
    CHECK(WEFT_SMOOTH(together(softmax(x, axes), log_softmax(x, axes), logsumexp(x, axes)), a));
    CHECK(WEFT_SMOOTH(
        together(median(x, axes), quantile(x, 0.3, axes), quantile(x, {0, 0.6}, axes)), a));
  }
  CHECK(WEFT_SMOOTH(together(stddev(x, 2, Correction(1)), var(x, 0, keepdims, Correction(1))), a));
  CHECK(WEFT_SMOOTH(
      together(sum(paired(x), 0), mean(paired(x)), prod(paired(x), 1), stddev(paired(x))), a));
}

TEST_CASE("Reductions that skip NaN give it no gradient") {
  const Doubles a = drawn({3, 5});
  const Doubles gaps = where(eye<double>(5).narrow(0, 0, 3) > 0, not_a_number, zeros<double>({}));
  const auto skipping = [](const Doubles& t) {
    return together(nansum(t, 1), nanmean(t, 1), nanvar(t, 0), nanstd(t), nanmin(t, 1),
                    nanmax(t, 1), nanmedian(t, 1), nanquantile(t, 0.2));
  };
  CHECK(WEFT_SMOOTH(skipping(x + gaps), a));
}

TEST_CASE("Reductions share a gradient among ties, and are right at zeros") {
  CHECK(near(WEFT_GRADIENT(max(x), 2, 1, 2), Doubles{0.5, 0, 0.5}, 0));
  CHECK(near(WEFT_GRADIENT(max_with_indices(x, 0).values, 2, 1, 2), Doubles{1, 0, 0}, 0));
  CHECK(near(WEFT_GRADIENT(cummax(x), 2, 1, 2), Doubles{2, 0, 1}, 0));
  CHECK(near(WEFT_GRADIENT(stddev(x) + norm(x - 3), 3, 3), Doubles{0, 0}, 0));
  CHECK(WEFT_SMOOTH(together(prod(x, 1), cumprod(x, 1)),
                    Doubles({{2, 0, 3, 1, 2}, {0, 4, 0, 2, 1}})));
  CHECK(near(WEFT_GRADIENT(softmax(x)[0], 0, -infinity, 0), Doubles{0.25, 0, -0.25}, 0));
}

TEST_CASE("Scans and sorts have their gradients") {
  const Doubles a = drawn({2, 7, 3}, -1.5, 1.5);
  CHECK(WEFT_SMOOTH(together(cumsum(x, 1), cumprod(x, 1), cummin(x, 0), cummax(x, -2), cumsum(x)),
                    a));
  CHECK(WEFT_SMOOTH(together(cumsum(paired(x), 0), cumprod(paired(x), 0), diff(x, 2, 1)), a));
  CHECK(WEFT_SMOOTH(together(sort(x, 1), sort(x, 0, descending), topk(x, 3, 1).values), a));
  CHECK(WEFT_SMOOTH(
      together(min_with_indices(x, 1).values, max_with_indices(x, 2, keepdims).values), a));
}

TEST_CASE("Fused reductions and lambdas over TADs have their gradients") {
  const Doubles a = drawn({4, 5});
  const Doubles b = drawn({5});
  const auto term = [](auto u, auto v) { return u * v + u; };
  const auto normalised = [](auto u, auto v) {
    return (u - mean(u)) / stddev(u) * v +
           where(u == max(u), sum(v * v), cast<double>(count_nonzero(u > 0)));
  };
  CHECK(WEFT_SMOOTH(
      together(fuse_sum(1, term, x, y), fuse_max(term, x, y), fuse_min(0, keepdims, term, x, y)), a,
      b));
  CHECK(WEFT_SMOOTH(fuse_tads(1, normalised, x, y), a, b));
  CHECK(WEFT_SMOOTH(fuse_tads(
                        0, [](auto u, auto v) { return sum(v) * var(u); }, x, y),
                    a, b));
  CHECK(WEFT_SMOOTH(tads(x, 0)[2], a));
}

TEST_CASE("Signal ops have their gradients") {
  const Doubles a = drawn({2, 9});
  const Doubles places = cumsum(drawn({9}, 0.5, 1));
  for (const Convolve mode : {Convolve::full, Convolve::same, Convolve::valid}) {
    CHECK(WEFT_SMOOTH(together(convolve(x, y, mode), convolve(z, x, mode)), a, drawn({4}),
                      drawn({3, 1, 3})));
    CHECK(WEFT_SMOOTH(convolve(paired(x), paired(y), mode), a, drawn({2, 2})));
  }
  CHECK(WEFT_SMOOTH(together(gradient(x, 0.5), gradient(x, y), gradient(x, 2, 0)), a, places));
  CHECK(WEFT_SMOOTH(together(trapezoid(x, 0.5, 0), trapezoid(x, y)), a, places));
  CHECK(WEFT_SMOOTH(together(interp(x, y, z), interp(x, y, z[0], 1, 2)), drawn({12}, -1, 9), places,
                    a));
  CHECK(near(WEFT_GRADIENT(interp(x, Doubles{0, 1, 2}, Doubles{0, 2, 5}), 0, 1, 2, 3),
             Doubles{2, 3, 3, 0}, 0));
  CHECK(WEFT_SMOOTH(
      together(rolling_mean(x, 4), rolling_min(x, 3), rolling_max(x, 2, 0), rolling_median(x, 4)),
      a));
}

TEST_CASE("Fourier transforms have their gradients") {
  using fft::Norm;
  const Doubles a = drawn({2, 3, 6});
  for (const int n : {4, 5, 6, 9}) {
    const fft::FftOptions line{.n = n,
                               .norm = n == 4   ? Norm::ortho
                                       : n == 5 ? Norm::forward
                                                : Norm::backward};
    const fft::Fft2Options plane{.s = {n / 2, n}};
    const auto of_complex = [&](const Tensor<c128>& u) {
      return together(fft::fft(u, line), fft::ifft(u, line), fft::irfft(u, line),
                      fft::hfft(u, line), fft::fft2(u, plane), fft::ifft2(u, plane),
                      fft::irfft2(u, plane));
    };
    CHECK(WEFT_SMOOTH(of_complex(paired(x)), a));
    CHECK(WEFT_SMOOTH(
        together(fft::fft(x, line), fft::rfft(x, line), fft::ihfft(x, line), fft::rfft2(x, plane)),
        a));
  }
  CHECK(WEFT_SMOOTH(
      together(fft::fftn(x), fft::ifftn(x), fft::rfftn(x, {.axes = {2, 1}}), fft::irfftn(x)), a));
  CHECK(WEFT_SMOOTH(together(fft::fftshift(x), fft::ifftshift(x, 1)), a));
}

}  // namespace weft::test::differences
