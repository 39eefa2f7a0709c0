#pragma once

// Random tensors. Element `i` in row-major order comes from the generator's position plus `i`, so
// the thread count does not matter. An op that throws leaves the generator where it was.

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>

#include "weft/core/slabs.hpp"
#include "weft/formula/functors/random.hpp"
#include "weft/ops/elementwise/bits.hpp"
#include "weft/ops/index/index.hpp"
#include "weft/ops/index/search.hpp"
#include "weft/ops/random/draws.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/ops/reduce/scan.hpp"
#include "weft/ops/shape/lines.hpp"

namespace weft {

namespace detail {
struct PhiloxAccess;
}

/// The counter-based generator Philox4x32-10. It is a value: a copy repeats the same draws.
class Philox {
 public:
  using result_type = std::uint64_t;

  /// A generator at position 0. Each `stream` of a seed is an independent sequence of 2^64 draws.
  explicit Philox(std::uint64_t seed, std::uint64_t stream = 0) : seed_(seed), stream_(stream) {
    if (detail::graphs_being_recorded > 0) seeding_ = std::make_shared<char>();
  }

  /// The seed that the generator was made with.
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  /// The stream that the generator was made with.
  [[nodiscard]] std::uint64_t stream() const { return stream_; }

  /// The number of elements drawn so far.
  [[nodiscard]] std::uint64_t position() const { return position_; }

  /// Skips `count` elements, in no time.
  void discard(std::uint64_t count) { position_ += count; }

  /// The next element of `random_bits`, for `std::shuffle` and the distributions of `<random>`. The
  /// template parameter gives each instruction set's copy of this function its own symbol.
  template <class = detail::ThisIsa>
  result_type operator()() {
    return detail::PhiloxRounds{seed_, stream_}(detail::Lane<result_type>(position_++)).low.value;
  }
  /// The least value of a call. The parentheses keep a `min` macro from expanding.
  static constexpr result_type(min)() { return 0; }
  /// The largest value of a call.
  static constexpr result_type(max)() { return ~result_type{0}; }

  /// Whether two generators will give the same draws: the same seed, stream and position.
  friend bool operator==(const Philox& a, const Philox& b) {
    return a.seed_ == b.seed_ && a.stream_ == b.stream_ && a.position_ == b.position_;
  }

 private:
  friend struct detail::PhiloxAccess;

  std::uint64_t seed_;
  std::uint64_t stream_;
  std::uint64_t position_ = 0;
  /// Null, unless the generator was seeded while a `CudaGraph` was being recorded. From its use
  /// count the graph learns whether the generator or a copy outlasts the recording.
  std::shared_ptr<const void> seeding_;
};

struct detail::PhiloxAccess {
  static const auto& seeding(const Philox& generator) { return generator.seeding_; }
};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

/// A tensor of draws from a distribution whose values have the type `Variate`. It advances the
/// generator by their count.
template <class T, class Variate = T, class Distribution, class D>
Tensor<T, D> draw_tensor(const char* op, Philox& generator, const Shape& shape,
                         const Distribution& distribution, const D& device) {
  const Draw<Distribution> draw{{generator.seed(), generator.stream()}, distribution};
  if (Differentiation::is_running()) Differentiation::digest_of_draws() += Philox(generator)();
  auto result = run_primitive(
      primitive::Random<T, Variate, Draw<Distribution>>{op, shape, draw, generator.position(),
                                                        PhiloxAccess::seeding(generator)},
      device);
  generator.discard(static_cast<std::uint64_t>(result.size()));
  return result;
}

/// The category that each fraction falls in. A line of one weight stands for `count` equal ones.
template <class T, class D>
Tensor<std::int64_t, D> categories_of(const Tensor<double, D>& draws, const Tensor<T, D>& weights,
                                      std::int64_t count) {
  auto sums = run_scan<Add, double, double>("categorical", weights, -1);
  const auto totals = sums.narrow(-1, weights.size(-1) - 1, 1).clone();
  constexpr const char* rule = "each line needs finite weights of 0 or more, and not all 0";
  require_unbroken("categorical", rule, fuse_any([](auto w) { return w < 0; }, weights));
  require_unbroken("categorical", rule,
                   fuse_any([](auto total) { return !((total > 0) & isfinite(total)); }, totals));
  if (weights.size(-1) == 1) {
    return fuse([count](auto draw) { return minimum(cast<std::int64_t>(draw * count), count - 1); },
                draws);
  }
  Shape lines = draws.shape();
  lines[-1] = count;
  // The last share is exactly 1, above every draw, and a weight of 0 adds no interval.
  return searchsorted((std::move(sums) / totals).expand(lines), draws, Side::right);
}

/// Each step of a shuffle depends on the one before, so it is left to the host.
template <class D>
Tensor<std::int64_t, D> by_default(primitive::Shuffle shuffle, const D& device,
                                   const Tensor<std::uint64_t, D>& bits) {
  return run_primitive(shuffle, HostOf<D>{}, bits.to(HostOf<D>{})).to(device);
}

template <class D>
Tensor<std::int64_t, D> shuffled_range(Philox& generator, std::int64_t count, const D& device) {
  return run_primitive(
      primitive::Shuffle{}, device,
      draw_tensor<std::uint64_t>("permutation", generator, {count}, RawBits{}, device));
}

/// The largest `T` that is less than a finite one.
template <FloatElement T>
T just_below(T value) {
  using Bits = Unsigned<sizeof(T)>;
  if (value == 0) return -Limits<T>::denorm_min();
  const auto bits = std::bit_cast<Bits>(value);
  return std::bit_cast<T>(static_cast<Bits>(value > 0 ? bits - 1 : bits + 1));
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Random `uint64_t` in `shape`: the first 64 of the generator's 128 bits at each position. Throws
/// `ShapeError` for a negative size or too large a shape.
template <Device D = Cpu>
[[nodiscard]] Tensor<std::uint64_t, D> random_bits(Philox& generator, const Shape& shape,
                                                   const D& device = {}) {
  const detail::OpCall call(__func__);
  return detail::draw_tensor<std::uint64_t>("random_bits", generator, shape, detail::RawBits{},
                                            device);
}

/// Uniform floats of `T` in `shape`, from `low` up to but not including `high`. Throws `ValueError`
/// if `high` is below `low` or the range is not finite in `T`, and `ShapeError` for a bad shape.
template <FloatElement T, Device D = Cpu>
[[nodiscard]] Tensor<T, D> uniform(Philox& generator, const Shape& shape, double low = 0,
                                   double high = 1, const D& device = {}) {
  const detail::OpCall call(__func__);
  using C = detail::Computed<T>;
  const C first = detail::strict(C{static_cast<T>(low)});
  const C width = detail::strict(C{static_cast<T>(high)}) - first;
  if (!detail::is_within(width, 0, detail::Limits<C>::max())) {
    detail::fail<ValueError>("uniform: there is no finite range of {} from {} to {}", dtype_of<T>,
                             low, high);
  }
  const C largest = std::max<C>(first, detail::just_below(static_cast<T>(high)));
  const C least =
      first < low ? std::min<C>(-detail::just_below(static_cast<T>(-first)), largest) : first;
  detail::UniformReal<T> distribution{first, width, least, largest};
  if (distribution.is_coarse()) distribution = {least, width - (least - first), least, largest};
  return detail::draw_tensor<T>("uniform", generator, shape, distribution, device);
}

/// Floats of `T` in `shape` from the normal distribution. Throws `ValueError` for a deviation that
/// is negative or NaN, and `ShapeError` for a bad shape.
template <FloatElement T, Device D = Cpu>
[[nodiscard]] Tensor<T, D> normal(Philox& generator, const Shape& shape, double mean = 0,
                                  double deviation = 1, const D& device = {}) {
  const detail::OpCall call(__func__);
  using C = detail::Computed<T>;
  if (detail::is_nan(deviation) || deviation < 0)
    detail::fail<ValueError>("normal: the deviation {} is not 0 or more", deviation);
  using Normal = detail::Normal<T>;
  const Normal distribution{static_cast<C>(mean), static_cast<C>(deviation)};
  return detail::draw_tensor<T, typename Normal::Group>("normal", generator, shape, distribution,
                                                        device);
}

/// Uniform integers of `T` in `shape`, from `low` up to but not including `high`. Throws
/// `ValueError` if there are none or they do not fit `T`, and `ShapeError` for a bad shape.
template <IntegerElement T, std::integral Low, std::integral High, Device D = Cpu>
[[nodiscard]] Tensor<T, D> integers(Philox& generator, const Shape& shape, Low low, High high,
                                    const D& device = {}) {
  const detail::OpCall call(__func__);
  if (std::cmp_greater_equal(low, high))
    detail::fail<ValueError>("integers: there are none from {} up to {}", low, high);
  const auto first = static_cast<std::uint64_t>(detail::to_element<T>("integers", low));
  const auto last = static_cast<std::uint64_t>(
      high > 0 ? detail::to_element<T>("integers", high - 1)
               : detail::to_element<T>("integers", static_cast<std::int64_t>(high) - 1));
  return detail::draw_tensor<T, std::uint64_t>(
      "integers", generator, shape, detail::UniformInteger{first, last - first + 1}, device);
}

/// Bools in `shape` that are true with the given probability. Throws `ValueError` unless that is
/// from 0 to 1, and `ShapeError` for a bad shape.
template <Device D = Cpu>
[[nodiscard]] Tensor<bool, D> bernoulli(Philox& generator, const Shape& shape, double probability,
                                        const D& device = {}) {
  const detail::OpCall call(__func__);
  if (!detail::is_within(probability, 0, 1)) {
    detail::fail<ValueError>("bernoulli: the probability {} is not from 0 to 1", probability);
  }
  return detail::draw_tensor<bool>("bernoulli", generator, shape, detail::Bernoulli{probability},
                                   device);
}

/// Bools in the shape of the `given` probabilities, each true with its own. Throws `ValueError`
/// unless all are from 0 to 1.
template <detail::Source A>
[[nodiscard]] Tensor<bool, detail::DeviceOf<A>> bernoulli(Philox& generator, A&& given) {
  const detail::LetGoOnReturn<A> operands(__func__, given);
  detail::require_element<detail::Takes::floats, detail::ElementOf<A>>();
  const detail::Like<A>& probabilities = constant_of(given);
  detail::require_unbroken("bernoulli", "a probability is not from 0 to 1",
                           fuse_any([](auto p) { return !((p >= 0) & (p <= 1)); }, probabilities));
  Philox advanced = generator;
  const detail::DeviceOf<A>& device = probabilities.device();
  auto result = detail::Access::allocate<bool>("bernoulli", probabilities.shape(), device);
  detail::Slab::for_each(
      result.shape(), detail::slab_elements<detail::DeviceOf<A>>, [&](const detail::Slab& slab) {
        fuse_into(
            slab.of(detail::Access::output_view(result)),
            [](auto draw, auto p) { return draw < p; },
            uniform<double>(advanced, slab.shape(), 0, 1, device), slab.of(probabilities));
      });
  generator = advanced;
  return result;
}

/// `count` `int64_t` indices into the last axis of `weights`, in the place of that axis, drawn with
/// replacement and in proportion to the weights. Throws `ShapeError` if there are no categories,
/// and `ValueError` for a negative count, or a line with a negative weight or no finite, positive
/// sum.
template <detail::Source A>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> categorical(Philox& generator, A&& weights,
                                                                    detail::Amount count) {
  const detail::LetGoOnReturn<A> operands(__func__, weights);
  detail::require_order<detail::ElementOf<A>>();
  if (weights.rank() == 0 || weights.size(-1) == 0) {
    detail::fail<ShapeError>("categorical: shape {} has no categories", weights.shape());
  }
  if (count < 0) detail::fail<ValueError>("categorical: the count {} is negative", count);
  Shape shape = weights.shape();
  shape[-1] = count;
  Philox advanced = generator;
  const auto given = detail::distinct(constant_of(weights));
  auto result = detail::Access::allocate<std::int64_t>("categorical", shape, given.device());
  // Each slab has whole lines, and either its running sums or its draws fill the budget.
  const bool is_one_line = given.size() == given.size(-1);
  const auto length = std::max<std::int64_t>({is_one_line ? 1 : given.size(-1), count, 1});
  shape[-1] = 1;
  detail::Slab::for_each(shape,
                         detail::ceil_div(detail::slab_elements<detail::DeviceOf<A>>, length),
                         [&](const detail::Slab& slab) {
                           const auto out = slab.of(detail::Access::output_view(result));
                           out.assign(detail::categories_of(
                               uniform<double>(advanced, out.shape(), 0, 1, given.device()),
                               slab.of(given), weights.size(-1)));
                         });
  generator = advanced;
  return result;
}

/// One `int64_t` index into the last axis of `weights` for each line, in proportion to the weights;
/// that axis is dropped. Throws `ShapeError` if there are no categories, and `ValueError` for a
/// line with a negative weight or no finite, positive sum.
template <detail::Source A>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> categorical(Philox& generator,
                                                                    A&& weights) {
  const detail::LetGoOnReturn<A> operands(__func__, weights);
  return categorical(generator, weights, 1).squeeze(-1);
}

/// The `int64_t` below `count` in a random order, which is the same on every device, as a 1-D
/// tensor. Throws `ValueError` for a negative count.
template <Device D = Cpu>
[[nodiscard]] Tensor<std::int64_t, D> permutation(Philox& generator, detail::Amount count,
                                                  const D& device = {}) {
  const detail::OpCall call(__func__);
  if (count < 0) detail::fail<ValueError>("permutation: the count {} is negative", count);
  const detail::OpScope<D> scope("permutation");
  Philox advanced = generator;
  auto result = detail::shuffled_range(advanced, count, device);
  generator = advanced;
  return result;
}

/// The slices along the first axis of `t` in a random order, in its type and shape. Throws
/// `ShapeError` for rank 0.
template <detail::Source A>
[[nodiscard]] detail::Like<A> permutation(Philox& generator, A&& t) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  if (t.rank() == 0) detail::fail<ShapeError>("permutation: shape {} has no axis", t.shape());
  const detail::OpScope<detail::DeviceOf<A>> scope("permutation", detail::BadIndex::ignored);
  Philox advanced = generator;
  auto result = select(tensor_of(t), 0, permutation(advanced, t.size(0), tensor_of(t).device()));
  generator = advanced;
  return result;
}

}  // namespace weft::inline WEFT_ISA
