// Every op that only reads takes a view, gives what it gives for a tensor, and keeps no hold on the
// view's memory. Every op lets go of a temporary slice.

#include <tuple>
#include <vector>

#include "support/allocations.hpp"
#include "support/checks.hpp"
#include "weft/linalg.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

/// The operands of an op, all tensors or all views: a matrix, its first
/// row, some indices, a mask, and a batch of one image.
template <class Floats, class Indices, class Mask>
struct ReadOperands {
  Floats m;
  Floats v;
  Indices i;
  Mask b;
  Floats image;
};

using ReadTensors = ReadOperands<Tensor<float>, Tensor<int>, Tensor<bool>>;
using ReadViews =
    ReadOperands<View<float, Tested>, View<const int, Tested>, View<const bool, Tested>>;

Verdict reads_alike(FunctionRef<Elements(const ReadTensors&)> of_tensors,
                    FunctionRef<Elements(const ReadViews&)> of_views) {
  const Tensor<float> m{{4, 1}, {1, 3}};
  const ReadTensors t{m, m[0], {1, 0}, {true, false}, m.reshape({1, 1, 2, 2})};
  auto floats = m.clone();
  auto indices = t.i.clone();
  const auto v = floats.mutable_view();
  const Elements actual = of_views({v, v[0], indices.view(), t.b.view(), v[{new_axis, new_axis}]});
  if (Verdict untouched = is(borrow(v), m); !untouched) return untouched;
  floats.fill(-1);
  indices.fill(-1);
  return identical(actual, of_tensors(t));
}

/// Checks an expression in the members of `ReadOperands`.
#define WEFT_READS(...)                                            \
  do {                                                             \
    const auto run = [](const auto& operands) -> Elements {        \
      [[maybe_unused]] const auto& [m, v, i, b, image] = operands; \
      return __VA_ARGS__;                                          \
    };                                                             \
    INFO(#__VA_ARGS__);                                            \
    CHECK(reads_alike(run, run));                                  \
  } while (false)

Tensor<bool> as_flag(bool value) {
  return {value};
}

// The element-wise ops share one way to a kernel, so only a few of them are run below.
template <class Floats, class Mask>
concept TakenByElementwiseOps = requires(Floats v, Mask b) {
  std::tuple(abs(v), acos(v), acosh(v), angle(v), asin(v), asinh(v), atan(v), atanh(v), cbrt(v),
             ceil(v), cos(v), cosh(v), erf(v), erfc(v), exp(v), exp2(v), expm1(v), floor(v),
             imag(v), isfinite(v), isinf(v), isnan(v), lgamma(v), log(v), log10(v), log1p(v),
             log2(v), recip(v), rsqrt(v), sigmoid(v), sign(v), signbit(v), sin(v), sinh(v), sqrt(v),
             square(v), tan(v), tanh(v), trunc(v), nn::gelu(v), nn::gelu_tanh(v), nn::leaky_relu(v),
             nn::silu(v), nn::softplus(v), atan2(v, v), copysign(v, v), floor_divide(v, v),
             floor_mod(v, v), hypot(v, v), logaddexp(v, v), make_complex(v, v), maximum(v, v),
             minimum(v, v), nextafter(v, v), pow(v, v), equal(v, v), not_equal(v, v), less(v, v),
             less_equal(v, v), greater(v, v), greater_equal(v, v), isclose(v, v), clamp(v, v, v),
             fma(v, v, v), mask_where(v, b, v), logical_not(b), logical_and(b, b), logical_or(b, b),
             logical_xor(b, b));
};
static_assert(TakenByElementwiseOps<View<float, Tested>, View<const bool, Tested>>);

TEST_CASE("reductions, scans and orders take views") {
  WEFT_READS(sum(m, {0, 1}) + prod(m) + mean<float>(m, 0) + min(m, {0}) + max(m, 1));
  WEFT_READS(var(m) + var(m, Correction(1)) + stddev(m, 0, Correction(1)));
  WEFT_READS(any(b) ^ all(b));
  WEFT_READS(count_nonzero(i) + argmin(m, 0) + argmax(m));
  WEFT_READS(sum(m, {}));
  WEFT_READS(nansum(m) + nanmean(m) + nanmin(m) + nanmax(m, {0}) + nan_to_num(m));
  WEFT_READS(softmax(m) + log_softmax(m, {0, 1}) + logsumexp(m));
  WEFT_READS(cumsum(m, 0) + cumprod(m, 1) + cummin(m, 0) + cummax(m, 0) + diff(m));
  WEFT_READS(diff(m, 0));
  WEFT_READS(sort(m) + topk(m, 1).values + min_with_indices(m, 0).values);
  WEFT_READS(argsort(m) + max_with_indices(m, 0).indices + searchsorted(v.flip(0), m));
  WEFT_READS(median(m) + quantile(m, 0.25, {0}));
  WEFT_READS(unique(m) + unique_all(m).values);
  WEFT_READS(cast<double>(bincount(i)) + bincount(i, v));
}

TEST_CASE("statistics and signals take views") {
  WEFT_READS(nanvar(m) + nanstd(m, 0) + nanmedian(m) + nanquantile(m, {0.25, 0.5}));
  WEFT_READS(quantile(m, m[0] / 4));
  WEFT_READS(nanargmin(m) + nanargmax(m, 0) + histogram(m, v.flip(0)).counts);
  WEFT_READS(histogram(m, 2).counts);
  WEFT_READS(isin(m, v));
  WEFT_READS(interp(m, v.flip(0), v) + convolve(v, v, Convolve::same) + gradient(m) +
             trapezoid(m, v));
  WEFT_READS(rolling_mean(m, 2) + rolling_max(m, 2) + rolling_median(m, 2));
}

TEST_CASE("masks and indices take views") {
  WEFT_READS(mask_select(m, b) + compress(m, 0, b) + where(b, m, v) + mask_fill(m, b, 0));
  WEFT_READS(argwhere(i) + nonzero(i)[0] + nonzero<1>(i)[0]);
  WEFT_READS(gather(v, 0, i) + select(m, 0, i) + select(m, 0, {1}) + take(m, 0, i) + take(m, i));
  WEFT_READS(gather_nd(m, i) + one_hot<float>(i, 2));
  WEFT_READS(slice_assign(m, {0}, v.flip(0)));
  WEFT_READS(scatter(v, 0, i, v) + scatter_add(v, 0, i, v) + scatter_mul(v, 0, i, v));
  WEFT_READS(scatter_min(v, 0, i, v) + scatter_max(v, 0, i, v));
  WEFT_READS(scatter_or(i, 0, i, i) + select_or(i, 0, i, i));
  WEFT_READS(select_assign(m, 0, i, v) + select_add(m, 0, i, v));
  WEFT_READS(scatter_nd(m, i, v[0]) + scatter_nd_add(m, i, v[0]));
}

TEST_CASE("ops that could return their input copy a view") {
  WEFT_READS(cat({m}));
  WEFT_READS(stack(std::vector{v, v}) + cat(std::vector{m}) + stack({v, v}, 1));
  WEFT_READS(chunk(m, 2)[1]);
  WEFT_READS(split(m, 2)[1]);
  WEFT_READS(split<2>(m)[1]);
  WEFT_READS(split(m, {1})[1]);
  WEFT_READS(split_with_sizes(m, {1, 1})[1]);
  WEFT_READS(unstack(m)[1]);
  WEFT_READS(unstack<2>(m)[1]);
  WEFT_READS(tile(m, {1}));
  WEFT_READS(repeat_dim(m, 0, 1));
  WEFT_READS(repeat(m, 1));
  WEFT_READS(repeat(m, i, 0));
  WEFT_READS(roll(m, 0));
  WEFT_READS(rolling_min(m, 1));
  WEFT_READS(rolling_median(m, 1));
  WEFT_READS(histogram(m, v.flip(0)).edges);
  WEFT_READS(einsum("ij->ji", m));
  WEFT_READS(einsum("ij->ij", m));
  WEFT_READS(einsum("ii->i", m));
  WEFT_READS(pad(m, {{0, 0}}));
  WEFT_READS(pad(m, {{0, 0}}, Pad::edge));
  WEFT_READS(diag(m));
  WEFT_READS(diag(v) + tril(m) + triu(m));
  WEFT_READS(std::get<1>(meshgrid(v, i)));
  WEFT_READS(cast<float>(m));
  WEFT_READS(round(i));
  WEFT_READS(real(m));
  WEFT_READS(conj(m));
  WEFT_READS(bitcast<int>(m));
  WEFT_READS(nn::interpolate(image, 2));
  WEFT_READS(nn::max_pool2d(image, 1));
}

TEST_CASE("makers, comparisons and TAD transforms take views") {
  WEFT_READS(zeros_like(m) + ones_like(v) + full_like(m, 2) + (empty_like(m).size() == 4));
  WEFT_READS(as_flag(array_equal(m, m.transpose()) && allclose(m, m) && !to_string(m).empty()));
  WEFT_READS(compare_along(m, {1}, v, Compare::less));
  WEFT_READS(fuse_along(m, {1}, v, [](auto x, auto s) { return x + s; }));
  WEFT_READS(fuse_tads(
      {1}, [](auto x) { return x - sum(x); }, m));
  WEFT_READS(fuse_sum([](auto x, auto y) { return x * y; }, m, v));
  WEFT_READS([](const auto& weights) {
    Philox random(1);
    return categorical(random, permutation(random, weights)) +
           cast<i64>(bernoulli(random, weights[{1, Slice(0, 1)}]));
  }(m));
}

TEST_CASE("products and layers take views") {
  WEFT_READS(matmul(m, v) + matmul<float>(m, m) + dot(v, m) + outer(v, v));
  WEFT_READS(einsum("ij,j", m, v) + tensordot(m, m, 1) + vecdot(m, v) + trace(m));
  WEFT_READS(kron(m, v));
  WEFT_READS(cross(m.diagonal(1).expand({3}), v[0].expand({3})));
  WEFT_READS(cov(m) + corrcoef(v, v));
  WEFT_READS(norm(m, {0}) + vector_norm(m, 1));
  WEFT_READS(nn::linear(m, m) + nn::linear(m, m, v) + nn::relu(m) + nn::rotary(m, v, v));
  WEFT_READS(nn::layer_norm(m, v, v) + nn::rms_norm(m, v) + nn::group_norm(m, 1, v, v) +
             nn::batch_norm(m, v, v, v, v));
  WEFT_READS(nn::attention(m, m, m) + nn::attention(m, m, m, b));
  WEFT_READS(nn::conv2d(image, image) + nn::conv2d(image, image, v[Slice(0, 1)]) +
             nn::conv_transpose2d(image, image) + nn::conv1d(image[0], image[0]));
  WEFT_READS(nn::avg_pool2d(image, 2) + nn::adaptive_avg_pool2d(image, 1));
}

/// Makes temporary slices of two buffers: a matrix, a row, an image, some indices and a mask.
struct TemporarySlices {
  [[nodiscard]] Tensor<float> m() const { return floats.transpose(); }
  [[nodiscard]] Tensor<float> v() const { return floats[1]; }
  [[nodiscard]] Tensor<float> image() const { return floats.reshape({1, 1, 2, 2}); }
  [[nodiscard]] Tensor<int> i() const { return indices.flip(0); }
  [[nodiscard]] Tensor<bool> b() const { return mask.flip(0); }

  [[nodiscard]] bool have_ended() const {
    using detail::Access;
    return Access::is_writable(floats) && Access::is_writable(indices) && Access::is_writable(mask);
  }

  Tensor<float> floats{{4, 1}, {1, 3}};
  Tensor<int> indices{1, 0};
  Tensor<bool> mask{true, false};
};

// The temporaries of an expression last until the check that follows its comma has been made.
#define WEFT_LETS_GO(...) CHECK((static_cast<void>(std::make_tuple(__VA_ARGS__)), s.have_ended()))

TEST_CASE("no temporary slice is still an owner when its op has returned") {
  const TemporarySlices s;
  const auto times = [](auto x, auto y) { return x * y; };
  CHECK_FALSE((static_cast<void>(s.v()), s.have_ended()));
  WEFT_LETS_GO(s.v()(0), s.v()[0].item(), s.v().to_vector(), s.m().clone(), bool(s.b()[0]));
  WEFT_LETS_GO(s.m() + s.v(), cast<float8_e4m3>(s.v()), where(s.b(), s.m(), s.v()));
  WEFT_LETS_GO(sum(s.m()), mean(s.v()), var(s.m(), Correction(1)), max(s.m(), {0}), argmax(s.v()));
  WEFT_LETS_GO(nansum(s.m()), softmax(s.m()), logsumexp(s.v()), cumsum(s.v()), diff(s.m()));
  WEFT_LETS_GO(sort(s.m()), topk(s.v(), 1), median(s.v()), quantile(s.m(), s.v() / 4));
  WEFT_LETS_GO(searchsorted(s.v(), s.m()), unique(s.v()), bincount(s.i(), s.v()));
  WEFT_LETS_GO(isin(s.m(), s.v()), histogram(s.m(), s.v()), interp(s.m(), s.v(), s.v()));
  WEFT_LETS_GO(convolve(s.v(), s.v()), gradient(s.m(), s.v()), rolling_max(s.m(), 2));
  WEFT_LETS_GO(mask_select(s.m(), s.b()), compress(s.m(), 0, s.b()), nonzero(s.i()));
  WEFT_LETS_GO(gather(s.v(), 0, s.i()), take(s.m(), s.i()), gather_nd(s.m(), s.i()));
  WEFT_LETS_GO(scatter_add(s.v(), 0, s.i(), s.v()), slice_assign(s.m(), {0}, s.v()));
  WEFT_LETS_GO(cat({s.v(), s.v()}), stack({s.v(), s.floats.view()[0]}), cat(split(s.m(), 2)));
  WEFT_LETS_GO(repeat(s.m(), s.i(), 0), roll(s.m(), 1), pad(s.m(), {{1, 1}}), tril(s.m()));
  WEFT_LETS_GO(zeros_like(s.m()), array_equal(s.m(), s.m()), allclose(s.v(), s.v()));
  WEFT_LETS_GO(fuse_sum(times, s.m(), s.v()), fuse_along(s.m(), {1}, s.v(), times));
  WEFT_LETS_GO(fuse([](auto x) { return std::tuple(x, -x); }, s.v()));
  WEFT_LETS_GO(compare_along(s.m(), {1}, s.v(), Compare::less));
  WEFT_LETS_GO(matmul(s.m(), s.v()), dot(s.v(), s.v()), outer(s.v(), s.v()), norm(s.m()));
  WEFT_LETS_GO(einsum("ij,j", s.m(), s.v()), einsum("i,i", unstack(s.m())), cov(s.m()));
  WEFT_LETS_GO(nn::linear(s.m(), s.m(), s.v()), nn::layer_norm(s.m(), s.v(), s.v()));
  WEFT_LETS_GO(nn::conv2d(s.image(), s.image()), nn::attention(s.m(), s.m(), s.m(), s.b()));
}

TEST_CASE("tensors, views and derived classes mix in one call") {
  struct Derived : Tensor<float> {};
  Tensor<float> t{2, 1};
  const auto v = t.mutable_view();
  const Tensor<float> other{3, 4};
  const Derived derived{other};
  CHECK(is(cat({v, other, other.view(), derived}), {2, 1, 3, 4, 3, 4, 3, 4}));
  CHECK(dot(derived, v).item() == 10);
  CHECK(is(nn::batch_norm(v.unsqueeze(0), v, other, other.view(), {5, 6}), {{5, 6}}));
  CHECK(is(sort(derived, 0, descending), {4, 3}));
  t.at({}) = derived;
  CHECK(is(t, other));
}

#if !defined(__CUDACC__)
TEST_CASE("an op reads a view where it lies") {
  const ThreadCount threads(1);
  const auto t = ones<float>({300, 1000});
  const auto v = t.view().transpose();
  const auto read = [&] {
    static_cast<void>(sum(v, 0) + select(v, 0, {1}) + matmul(v[{Slice(), 0}], v) + diag(v));
    static_cast<void>(map_along(v[0], {0}, v[{0, 0}], [](float x, float s) { return x + s; }));
  };
  read();
  CHECK(uncached_allocations_of(read).bytes < sizeof(float) * static_cast<std::size_t>(t.size()));
}

#if !defined(WEFT_SANITIZED)
TEST_CASE("lists of views and of indices take no memory in a warm loop") {
  auto t = ones<float>({1, 1, 4, 4});
  const auto round = [&] {
    const auto [first, rest] = split_with_sizes<2>(t.view(), {1, 3}, 2);
    t.at({}) = select(cat({first.view(), rest}, 2), 3, {3, 2, 1, 0});
    static_cast<void>(nn::interpolate(nn::conv2d(t.view(), t), 3, nn::Interpolation::bilinear));
  };
  round();
  const NoAllocationScope scope;
  CHECK(allocations_of(round).calls == 0);
  CHECK(WEFT_ERROR(AllocationError, chunk(t, 2)).starts_with("chunk: "));
  CHECK(WEFT_ERROR(AllocationError, t.to_vector()).starts_with("to_vector: "));
}
#endif
#endif

}  // namespace
}  // namespace weft::test
