#include "weft/fft.hpp"

#include <array>
#include <string>
#include <vector>

#include "support/numpy.hpp"

namespace weft::test {
namespace {

using fft::Norm;

template <class T>
constexpr double fourier_tolerance = sizeof(detail::RealOf<T>) == sizeof(float) ? 3e-6 : 1e-14;

constexpr std::array fourier_norms{"'backward'", "'ortho'", "'forward'"};

template <class Range>
std::string fourier_list(const Range& values) {
  std::string text = "[";
  for (const auto value : values) text += std::to_string(value) + ",";
  return text + "]";
}

/// Compares a result with NumPy's, which is worked out in double.
template <class R, class T>
void check_fourier(const std::string& op, const std::string& arguments, const Tensor<R>& result,
                   const Tensor<T>& x) {
  INFO(x.shape() << " with strides " << x.strides());
  CHECK(result.is_contiguous());
  check_numpy("np.fft." + op + "(a * np.float64(1)," + arguments + ")", result, {x},
              fourier_tolerance<R>);
}

/// One of the seven transforms along an axis, in turn.
template <class R>
void check_fourier_line(Samples& samples, int turn, Shape shape, int axis, i64 n, bool fits) {
  const i64 norm = samples.below(3);
  const fft::FftOptions options{.n = n, .axis = axis, .norm = static_cast<Norm>(norm)};
  const std::string arguments = std::to_string(n) + "," + std::to_string(axis) + "," +
                                fourier_norms.at(static_cast<std::size_t>(norm));
  const int kind = turn % 7;
  const i64 needed = kind == 2 || kind == 3 ? n / 2 + 1 : n;
  shape[axis] = fits ? needed : 1 + samples.below(2 * needed);
  if (kind < 4) {
    const auto z = samples.tensor<std::complex<R>>(shape, Values::small);
    if (kind == 0) check_fourier("fft", arguments, fft::fft(z, options), z);
    if (kind == 1) check_fourier("ifft", arguments, fft::ifft(z, options), z);
    if (kind == 2) check_fourier("irfft", arguments, fft::irfft(z, options), z);
    if (kind == 3) check_fourier("hfft", arguments, fft::hfft(z, options), z);
  } else {
    const auto x = samples.tensor<R>(shape, Values::small);
    if (kind == 4) check_fourier("rfft", arguments, fft::rfft(x, options), x);
    if (kind == 5) check_fourier("ihfft", arguments, fft::ihfft(x, options), x);
    if (kind == 6) check_fourier("ifft", arguments, fft::ifft(x, options), x);
  }
}

TEST_CASE("short transforms have the values worked out by hand") {
  const Tensor<double> x{1, 2, 3, 4};
  const Tensor<c128> spectrum{c128(10, 0), c128(-2, 2), c128(-2, 0), c128(-2, -2)};
  CHECK(near(fft::fft(x), spectrum, 0));
  CHECK(near(fft::ifft(spectrum), cast<c128>(x), 0));
  CHECK(near(fft::rfft(x), spectrum.narrow(0, 0, 3), 0));
  CHECK(near(fft::irfft(spectrum.narrow(0, 0, 3)), x, 0));
  CHECK(near(fft::fft(x, {.norm = Norm::ortho}), spectrum / 2, 0));
  CHECK(near(fft::fft(x, {.n = 2}), Tensor<c128>{c128(3), c128(-1)}, 0));
  CHECK(near(fft::fft2(x.reshape({2, 2})), cast<c128>(Tensor<double>{{10, -2}, {-4, 0}}), 0));
  CHECK(near(fft::fft(x.view()), spectrum, 0));
}

TEMPLATE_TEST_CASE("transforms along an axis agree with NumPy", "", float, double) {
  Samples samples(17);
  int turn = 0;
  const auto check_batch = [&](i64 n) {
    const std::array<Shape, 6> shapes{{{1}, {3, 1}, {16, 1}, {1, 37}, {18, 1, 3}, {2, 1, 19}}};
    const Shape& shape = shapes.at(static_cast<std::size_t>(samples.below(6)));
    const int axis = static_cast<int>(std::ranges::find(shape, 1) - shape.begin());
    check_fourier_line<TestType>(samples, turn++, shape, axis, n, samples.below(3) > 0);
  };
  SECTION("at each short length") {
    for (i64 n = 1; n <= 130; ++n) check_batch(n);
  }
  SECTION("of each kind, with each radix and as a convolution") {
    for (const i64 n : {1, 2, 53, 106, 512, 630, 1001, 1009}) {
      for (int kind = 0; kind < 7; ++kind) check_batch(n);
    }
  }
  SECTION("of lines that are too few for the lanes") {
    // Squares, oblongs with and without a large prime, a prime, and twice one.
    for (const i64 n : {256, 2187, 4000, 53 * 59, 47 * 47 * 6, 4099, 2 * 1009}) {
      for (int kind = 0; kind < 7; ++kind) {
        check_fourier_line<TestType>(samples, turn++, {1}, 0, n, true);
        check_fourier_line<TestType>(samples, turn++, {1, 2}, 0, n, false);
      }
    }
  }
}

TEMPLATE_TEST_CASE("transforms over several axes agree with NumPy", "", float, double) {
  Samples samples(18);
  for (int turn = 0; turn < 60; ++turn) {
    Shape shape;
    for (i64 rank = 1 + samples.below(5), i = 0; i < rank; ++i)
      shape.push_back(2 + samples.below(rank > 2 ? 5 : 40));
    std::vector<int> axes = samples.axes(shape.rank());
    if (axes.empty()) axes.push_back(-1);
    if (turn % 3 == 0) std::ranges::reverse(axes);
    Shape sizes;
    for (std::size_t i = 0; turn % 5 < 3 && i < axes.size(); ++i)
      sizes.push_back(samples.below(4) == 0 ? -1 : 1 + samples.below(9));
    const i64 norm = samples.below(3);
    const fft::FftnOptions options{.s = sizes, .axes = axes, .norm = static_cast<Norm>(norm)};
    const std::string arguments = (sizes.empty() ? "None" : fourier_list(sizes)) + "," +
                                  fourier_list(axes) + "," +
                                  fourier_norms.at(static_cast<std::size_t>(norm));
    const auto z = samples.tensor<std::complex<TestType>>(shape, Values::small);
    const auto x = samples.tensor<TestType>(shape, Values::small);
    if (turn % 2 == 0) {
      check_fourier("fftn", arguments, fft::fftn(z, options), z);
      check_fourier("rfftn", arguments, fft::rfftn(x, options), x);
    } else {
      check_fourier("ifftn", arguments, fft::ifftn(x, options), x);
      check_fourier("irfftn", arguments, fft::irfftn(z, options), z);
    }
  }
}

TEST_CASE("the axes of a transform default as in NumPy") {
  Samples samples(19);
  const auto x = samples.tensor<double>({3, 10, 7}, Values::small);
  const auto z = samples.tensor<c128>({3, 10, 7}, Values::small);
  check_fourier("fft2", "", fft::fft2(z), z);
  check_fourier("ifft2", "[4, 9]", fft::ifft2(z, {.s = {4, 9}}), z);
  check_fourier("rfft2", "axes=[2, 0]", fft::rfft2(x, {.axes = {2, 0}}), x);
  check_fourier("irfft2", "", fft::irfft2(z), z);
  check_fourier("fftn", "", fft::fftn(x), x);
  check_fourier("rfftn", "[5, 6], [1, 2]", fft::rfftn(x, {.s = {5, 6}}), x);
  check_fourier("irfft", "", fft::irfft(x), x);
}

TEST_CASE("a transform takes any element type, as NumPy does") {
  const Tensor<c128> spectrum{c128(2), c128(0), c128(2), c128(0)};
  const Tensor<i16> x{1, 0, 1, 0};
  CHECK(near(fft::fft(x), spectrum, 0));
  CHECK(near(fft::fft(cast<bool>(x)), spectrum, 0));
  CHECK(near(fft::rfft(cast<float16>(x)), cast<c64>(spectrum.narrow(0, 0, 3)), 0));
}

TEST_CASE("a transform of nothing is empty or zero") {
  CHECK(fft::rfft(zeros<float>({0, 6})).shape() == Shape{0, 4});
  CHECK(is(fft::fft(zeros<float>({2, 0}), {.n = 3}), zeros<c64>({2, 3})));
  CHECK(is(fft::fftn(full<float>({}, 2)), full<c64>({}, 2)));
  CHECK(is(fft::fftn(ones<c64>({3}), {.axes = {}}), ones<c64>({3})));
}

TEST_CASE("a transform leaves its input, and a NaN stays in its line") {
  auto z = ones<c64>({40, 6});
  z.set({7, 2}, c64(not_a_number, 0));
  const auto before = z.clone();
  const auto spoiled = arange<int>(40) == 7;
  const auto signal = fft::irfft(z, {.n = 9});
  // cuFFT makes no such promise of real lines.
  if (Tested::is_host) CHECK(is(any(isnan(signal), 1), spoiled));
  CHECK(is(any(isnan(fft::fft(z)), 1), spoiled));
  CHECK(all(isnan(fft::fft2(z))).item());
  CHECK(is(z, before));
}

TEST_CASE("a transform has the same bits on any number of threads") {
  Samples samples(20);
  for (const Shape& shape : {Shape{301, 210}, Shape{3, 30000}, Shape{20011}}) {
    const auto x = samples.tensor<float>(shape, Values::small);
    const auto round_trip = [&](int threads) {
      const ThreadCount count(threads);
      return fft::irfftn(fft::rfftn(x), {.s = shape});
    };
    const auto alone = round_trip(1);
    CHECK(max(abs(alone - x)).item() <= fourier_tolerance<float> * max(abs(x)).item());
    CHECK(identical(round_trip(2), alone));
    const BackwardExecutor executor;
    CHECK(identical(round_trip(7), alone));
  }
}

TEST_CASE("a user's device has the transforms too") {
  const auto x = Samples(21).tensor<double>({5, 12}, Values::small);
  const auto there = on_reference(x);
  CHECK(identical(fft::rfft2(there), fft::rfft2(on_host(x))));
  CHECK(identical(fft::irfft(there), fft::irfft(on_host(x))));
  CHECK(identical(fft::fftshift(there), fft::fftshift(x)));
  CHECK(identical(fft::fftfreq<float>(5, 2, Reference{}), fft::fftfreq<float>(5, 2)));
}

TEST_CASE("frequencies and shifts agree with NumPy") {
  CHECK(is(fft::fftfreq(4, 0.5, Tested{}), {0, 0.5, -1, -0.5}));
  CHECK(is(fft::fftshift(Tensor<int>{0, 1, 2, -2, -1}), {-2, -1, 0, 1, 2}));
  for (const int n : {1, 2, 7, 1000}) {
    const std::string arguments = std::to_string(n) + ", 0.3)";
    check_numpy("np.fft.fftfreq(" + arguments, fft::fftfreq<double>(n, 0.3, Tested{}));
    check_numpy("np.fft.rfftfreq(" + arguments, fft::rfftfreq<float>(n, 0.3, Tested{}), {}, 1e-7);
  }
  Samples samples(22);
  for (const Shape& shape : {Shape{1}, Shape{0, 3}, Shape{5, 8}, Shape{3, 1, 4, 67}}) {
    const auto x = samples.tensor<i16>(shape);
    check_numpy("np.fft.fftshift(a)", fft::fftshift(x), {x});
    check_numpy("np.fft.ifftshift(a, -1)", fft::ifftshift(x.view(), -1), {x});
  }
  CHECK(is(fft::fftshift(full<int>({}, 3)), full<int>({}, 3)));
}

TEST_CASE("a transform names what is wrong with its options") {
  const auto x = ones<float>({4, 1});
  CHECK(WEFT_ERROR(ValueError, fft::fft(x, {.n = 0})) ==
        "fft: axis 1 of size 1 would have 0 points, but needs at least 1");
  CHECK(WEFT_ERROR(ValueError, fft::irfft(x)) ==
        "irfft: axis 1 of size 1 would have 0 points, but needs at least 1");
  CHECK(WEFT_ERROR(IndexError, fft::rfft(x, {.axis = 2})) ==
        "rfft: axis 2 is out of range for rank 2");
  CHECK(WEFT_ERROR(IndexError, fft::fft2(x.flatten())) ==
        "fft2: axis -2 is out of range for rank 1");
  CHECK(WEFT_ERROR(IndexError, fft::fftn(x, {.axes = {0, -2}})) == "fftn: axis 0 is listed twice");
  CHECK(WEFT_ERROR(IndexError, fft::rfftn(x, {.axes = {}})) ==
        "rfftn: there is no axis to transform");
  CHECK(WEFT_ERROR(ValueError, fft::ifft2(x, {.s = {3}})) ==
        "ifft2: s is [3], but there are 2 axes");
  CHECK(
      WEFT_ERROR(ShapeError, fft::fft(x, {.n = highest<i64>})).starts_with("fft: the byte count"));
  CHECK(WEFT_ERROR(ValueError, fft::fftfreq(0)) ==
        "fftfreq: there are 0 points, but at least 1 is needed");
  CHECK(WEFT_ERROR(ValueError, fft::rfftfreq(4, 0)) == "rfftfreq: the spacing is 0");
}

#if defined(__CUDACC__)
TEST_CASE("a transform that has run before can be recorded in a graph") {
  auto x = Samples(23).tensor<float>({6, 77, 90}, Values::small).clone();
  auto out = zeros<float>(x.shape());
  const auto work = [&] { out.mutable_view().assign(fft::irfft2(fft::rfft2(x) * 2)); };
  CHECK(WEFT_ERROR(DeviceError, CudaGraph(Cuda{}, work)).starts_with("rfft2: it cannot be"));
  work();
  const CudaGraph graph(Cuda{}, work);
  x.mutable_view().fill(3);
  graph.launch();
  CHECK(near(out, full<float>(x.shape(), 6), 1e-5));
}
#endif

}  // namespace
}  // namespace weft::test
