#pragma once

// The list of the library's kernels. `listed<T>(family)` names those whose first operand is a `T`,
// each as a function type: `Add(float, float)` is the loop that adds floats. Both sides read it, so
// a place in the list is all that a call needs.
//
// An element-wise op that is not here still works: it is traced down to the lane ops, at a pass
// over the block for each. So an op is listed if it has more than a step or two.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "weft/cpu/compiled/dispatch.hpp"
#include "weft/cpu/compiled/families.hpp"
#include "weft/cpu/compiled/pairs.hpp"
#include "weft/cpu/kernels/scalar/jobs.hpp"
#include "weft/formula/functors/activations.hpp"
#include "weft/formula/functors/arithmetic.hpp"
#include "weft/formula/functors/bases.hpp"
#include "weft/formula/functors/bits.hpp"
#include "weft/formula/functors/compare_as.hpp"
#include "weft/formula/functors/complex_power.hpp"
#include "weft/formula/functors/division.hpp"
#include "weft/formula/functors/erf.hpp"
#include "weft/formula/functors/float_bits.hpp"
#include "weft/formula/functors/hyperbolic.hpp"
#include "weft/formula/functors/inverse_trigonometric.hpp"
#include "weft/formula/functors/log_add_exp.hpp"
#include "weft/formula/functors/log_gamma.hpp"
#include "weft/formula/functors/order.hpp"
#include "weft/formula/functors/power.hpp"
#include "weft/formula/functors/random.hpp"
#include "weft/formula/functors/rounding.hpp"
#include "weft/formula/functors/trigonometric.hpp"
#include "weft/formula/reduction.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class... Ts>
struct List {};

template <class... As, class... Bs>
constexpr List<As..., Bs...> operator+(List<As...> /*a*/, List<Bs...> /*b*/) {
  return {};
}

/// The `Signatures` if the condition holds, and otherwise an empty list.
template <bool Applies, class... Signatures>
inline constexpr std::conditional_t<Applies, List<Signatures...>, List<>> when{};

using RealElements =
    List<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
         std::uint32_t, std::uint64_t, float16, bfloat16, float, double>;

/// All the element types, in the order of `DType`.
using Elements = decltype(RealElements{} + List<std::complex<float>, std::complex<double>>{});

// No op sees a half, so most loops are for these two concepts.
template <class T>
concept Real = OneOf<T, float, double>;
template <class T>
concept Number = IntegerElement<T> || Real<T>;

/// The signature in a family that has one kernel for a type.
using Only = void();

template <class T>
constexpr auto listed(const library::ArithmeticLoops* /*family*/) {
  return when<RealElement<T>, Identity(T)> +
         when<Number<T>, Add(T, T), Subtract(T, T), Multiply(T, T), Lesser(T, T), Larger(T, T),
              Clamp(T, T, T)> +
         when<SignedElement<T>, Abs(T)> +
         when<Real<T>, Divide(T, T), Fma(T, T, T), Sqrt(T), ReciprocalSqrt(T), Minimum(T, T),
              Maximum(T, T), Sign(T), Floor(T), ToWhole<NearestEven>(T), ToWhole<Floor>(T),
              ToWhole<Upward>(T), ToWhole<TowardZero>(T)>;
}

template <class T, class Divisor>
constexpr auto divisions() {
  return when<IntegerElement<T>, Quotient<Divisor>(T, T), Remainder<Divisor>(T, T),
              FloorQuotient<Divisor>(T, T), FloorRemainder<Divisor>(T, T)>;
}

template <class T>
constexpr auto listed(const library::DivisionLoops* /*family*/) {
  return divisions<T, AnyDivisor>() + divisions<T, FixedDivisor<T>>() +
         when<IntegerElement<T>, IntegerPower(T, T)> +
         when<Real<T>, Fmod(T, T), FloorQuotient<AnyDivisor>(T, T),
              FloorRemainder<AnyDivisor>(T, T)>;
}

template <class T, class... Us>
constexpr auto choices(List<Us...> /*types*/) {
  return (when < Boolean<T> && !Half<Us>, Choose(T, Us, Us) > +...);
}

template <class T>
constexpr auto listed(const library::LogicLoops* /*family*/) {
  return choices<T>(Elements{}) + when<!Inexact<T>, And(T, T), Or(T, T), Xor(T, T)> +
         when<IntegerElement<T>, ShiftAll<ShiftLeft>(T), ShiftAll<ShiftRight>(T),
              ShiftByAny<ShiftLeft>(T, T), ShiftByAny<ShiftRight>(T, T), IsOutOfRange(T)> +
         when<Number<T>, Less(T, T), LessEqual(T, T), Equal(T, T), NotEqual(T, T),
              ThroughNeighbor<Ordering>(T, T, bool)> +
         when<Real<T>, IsInf(T), IsFinite(T), Closeness(T, T)>;
}

/// Whether a `T` and the `U` that it converts to have the same bits.
template <class T, class U>
concept SameBits = std::is_same_v<T, U> ||(sizeof(T) == sizeof(U) && !Inexact<T> && !Inexact<U>);

template <class T, class... Us>
constexpr auto casts(List<Us...> /*targets*/) {
  return (when < !SameBits<T, Us> && (Half<T> ? std::is_same_v<Us, float> : !Boolean<Us>),
          CastTo<Us>(T) > +...);
}

template <class T>
constexpr auto listed(const library::CastLoops* /*family*/) {
  if constexpr (ComplexElement<T>) {
    return List<>{};
  } else {
    return casts<T>(RealElements{});
  }
}

template <class T, class Float>
constexpr auto on_bits_of() {
  return when<std::is_same_v<T, Signed<sizeof(Float)>>, NextBits<Float>(T, T)>;
}

template <class T>
constexpr auto listed(const library::MathLoops* /*family*/) {
  return when<Real<T>, Exp(T), Expm1(T), Sigmoid(T), Erf(T), Log(T), Log2(T), Log1p(T), Hypot(T, T),
              Periodic<Sine>(T), Periodic<Cosine>(T), Periodic<Tangent>(T), Asin(T), Acos(T),
              Atan(T), Atan2(T, T), Sinh(T), Cosh(T), Tanh(T), Asinh(T), Acosh(T), Atanh(T),
              Log10(T), Exp2(T), Cbrt(T), Erfc(T), LogAddExp(T, T), Gelu(T), TimesSigmoid(T, T),
              LeakyRelu(T, T)> +
         on_bits_of<T, float16>() + on_bits_of<T, bfloat16>() + on_bits_of<T, float>() +
         on_bits_of<T, double>() +
         when<OneOf<T, std::int16_t, std::int32_t, std::int64_t>, CopySignBit(T, T)>;
}

/// The functions that need the most registers, which are compiled apart from the `MathLoops`.
template <class T>
constexpr auto listed(const library::PowerLoops* /*family*/) {
  return when<Real<T>, FloatPower(T, T), FloatPowerOf(T), LogGamma(T)>;
}

template <class K, class... Ts>
constexpr auto from_keys(List<Ts...> /*types*/) {
  return (when < std::is_same_v<K, SortKey<Ts>> && !Half<Ts>, FromKey<Ts>(K) > +...);
}

template <class T>
constexpr auto listed(const library::OrderLoops* /*family*/) {
  return from_keys<T>(RealElements{}) + when < RealElement<T> && !Half<T>, ToKey<Ties::kept>(T),
         ToKey<Ties::merged>(T),
         InsertionPoint<T>(T, std::int64_t) >
             +when<std::is_same_v<T, float>, InsertionPoint<float16>(T, std::int64_t),
                   InsertionPoint<bfloat16>(T, std::int64_t)>;
}

template <class T>
using DrawUniform = Draw<UniformReal<T>>;

template <class T>
constexpr auto listed(const library::RandomLoops* /*family*/) {
  return when<std::is_same_v<T, std::uint64_t>, Draw<RawBits>(T), Draw<UniformInteger>(T),
              Draw<Bernoulli>(T), Draw<Normal<float16>>(T), Draw<Normal<bfloat16>>(T),
              Draw<Normal<float>>(T), Draw<Normal<double>>(T), DrawUniform<float16>(T),
              DrawUniform<bfloat16>(T), DrawUniform<float>(T), DrawUniform<double>(T)>;
}

template <class T, class... Inner>
constexpr auto then_arithmetic() {
  return (when<Real<T>, Pair<Add, Inner>(T, T, T), Pair<Subtract, Inner>(T, T, T),
               Pair<Reversed<Subtract>, Inner>(T, T, T), Pair<Multiply, Inner>(T, T, T),
               Pair<Quotient<AnyDivisor>, Inner>(T, T, T)> +
          ...);
}

template <class T, class... Relations>
constexpr auto then_choice() {
  return (when<Real<T>, Pair<Choose, Relations>(T, T, T, T)> + ...);
}

/// `Op` of a value that is first widened, as statistics do to keep their digits.
template <class Op>
using InDouble = Pair<Op, CastTo<double>, 1>;

template <class T>
constexpr auto listed(const library::PairLoops* /*family*/) {
  return then_arithmetic<T, Add, Subtract, Multiply>() +
         then_choice<T, Exactly<Less>, Exactly<LessEqual>, Exactly<Equal>, Exactly<NotEqual>,
                     Reversed<Exactly<Less>>, Reversed<Exactly<LessEqual>>>() +
         when<Real<T>, Pair<Choose, IsNan, 1>(T, T, T), Pair<Choose, IsFinite, 1>(T, T, T),
              Pair<Square, Subtract>(T, T), Pair<Abs, Subtract>(T, T), Pair<Exp, Subtract>(T, T)> +
         when<std::is_same_v<T, float>, InDouble<Subtract>(T, double),
              InDouble<Multiply>(T, double), InDouble<Pair<Square, Subtract>>(T, double),
              InDouble<Pair<Abs, Subtract>>(T, double)>;
}

template <class T>
constexpr auto listed(const library::ComplexLoops* /*family*/) {
  using R = RealOf<T>;
  using Other = std::complex<std::conditional_t<std::is_same_v<R, float>, double, float>>;
  return when<Real<T>, JoinParts(T, T), HyperbolicTimes<Sinh>(T, T), HyperbolicTimes<Cosh>(T, T)> +
         when<ComplexElement<T>, Identity(T), RealPart(T), ImagPart(T), Conjugate(T),
              CastTo<Other>(T), Add(T, T), Subtract(T, T), Multiply(T, T), ComplexQuotient(T, T),
              ComplexNegate(T), TimesReal(T, R), OverReal(T, R), Modulus(T), Phase(T),
              ComplexExp(T), ComplexLog(T), ComplexSqrt(T), ComplexPower(T, T), ComplexPowerOf(T),
              ComplexEqual(T, T), ComplexNotEqual(T, T), ComplexSign(T)>;
}

/// Each fold is `Combine(Total)` of elements of type `T`. For any other `Total`, they are cast
/// first.
template <class T>
constexpr auto listed(const library::Folds* /*family*/) {
  constexpr bool is_total = Real<RealOf<T>> || sizeof(T) == sizeof(std::int64_t);
  return when < RealElement<T> && !Half<T>, Minimum(T),
         Maximum(T) > +when<is_total, Add(T), Multiply(T)> +
                          when<!is_total, Add(Computed<Widened<T>>)> +
                          when<OneOf<T, float, std::int32_t>, Add(double)> +
                          when<Real<T>, SkippingNan<Lesser>(T), SkippingNan<Larger>(T)>;
}

/// Ops whose values are summed as they are computed: those of dot products, norms, variances and
/// softmax. A pair is found only through its `Outer`, so that is here too.
template <class T>
constexpr auto listed(const library::Sums* /*family*/) {
  return when<Real<T>, Multiply(T, T), Square(T), Pair<Square, Subtract>(T, T), Exp(T),
              Pair<Exp, Subtract>(T, T)> +
         when<ComplexElement<T>, Multiply(T, T)> +
         when<OneOf<T, float, std::uint8_t, std::int32_t>, InDouble<Square>(T),
              InDouble<Pair<Square, Subtract>>(T, double)>;
}

template <class T>
constexpr auto listed(const library::Rankings* /*family*/) {
  return when<RealElement<T>, Minimum(), Maximum()>;
}

/// Each scan is `Combine(Total, Result)`.
template <class T>
constexpr auto listed(const library::Scans* /*family*/) {
  using R = Widened<T>;
  return when<RealElement<T>, Minimum(Computed<T>, T), Maximum(Computed<T>, T)> +
                     when<true, Add(RunningTotal<T>, R), Multiply(RunningTotal<T>, R)> + when <
                 RealElement<T> &&
             !std::is_same_v<T, double>,
         Add(double, double) > ;
}

/// A gather is listed by the type `T` of its indices.
template <class T>
constexpr auto listed(const library::Gathers* /*family*/) {
  return when<IntegerElement<T>, Only>;
}

template <class T>
constexpr auto listed(const library::Scatters* /*family*/) {
  return when<true, Overwrite()> + when<RealElement<T>, Minimum(), Maximum()> +
         when<!Boolean<T>, Add(), Multiply()> + when<!Inexact<T>, Or()>;
}

template <class T>
constexpr auto listed(const library::Compactions* /*family*/) {
  return when<true, Only>;
}

template <class T>
constexpr auto listed(const library::Expansions* /*family*/) {
  return when<Boolean<T>, Only>;
}

template <class T>
constexpr auto listed(const library::Finds* /*family*/) {
  return when<RealElement<T>, Only>;
}

template <class T, OneOf<library::Sorts, library::Argsorts> Family>
constexpr auto listed(const Family* /*family*/) {
  return when<std::is_same_v<T, SortKey<T>>, Only>;
}

template <class T>
constexpr auto listed(const library::Tallies* /*family*/) {
  return when<std::is_same_v<T, Unsigned<sizeof(T)>>, Only>;
}

template <class T>
constexpr auto listed(const library::ScalarJobs* /*family*/) {
  return when<true, RunWriting<T>()> + when<!Inexact<T>, TableLookup<T>()> +
         when<RealElement<T>, SortedLookup<T>(), BinCounting<T, Computed<T>>()> +
         when<(RealElement<T> && !std::is_same_v<T, double>), BinCounting<T, double>()> +
         when<Real<T>, BlockSumming<T>(), PeakFinding<T>(), Interpolating<T, float>(),
              Interpolating<T, double>()> +
         when<OneOf<T, std::int32_t, std::int64_t>, MedianSliding<T>()> +
         when<std::is_same_v<T, std::uint64_t>, Shuffling<T>()>;
}

template <class T>
constexpr auto listed(const library::Products* /*family*/) {
  return when < FloatElement<T> ||
             OneOf<T, std::int8_t, std::uint8_t, std::uint32_t, std::uint64_t>,
         Only > ;
}

template <class T>
constexpr auto listed(const library::Correlations* /*family*/) {
  return when<Real<T>, Only>;
}

template <class Family, class T>
using Listed = decltype(listed<T>(static_cast<const Family*>(nullptr)));

inline constexpr int unlisted = -1;

template <class Signature, class Signatures>
inline constexpr int place_in = unlisted;
template <class Signature, class... Signatures>
inline constexpr int place_in<Signature, List<Signatures...>> = [] {
  int place = 0;
  return ((std::is_same_v<Signature, Signatures> || (++place, false)) || ...) ? place : unlisted;
}();

template <class Family, class T, class Signature>
concept Lists = place_in<Signature, Listed<Family, T>>
!= unlisted;

/// The library's entry for a signature.
template <class Family, class T, class Signature = Only>
WEFT_HOST_INLINE const typename Family::Entry& entry() {
  constexpr int place = place_in<Signature, Listed<Family, Canonical<T>>>;
  static_assert(place != unlisted,
                "weft: the library has no such kernel; list it in signatures.hpp");
  return library::loaded<Family>().of_type[static_cast<std::size_t>(dtype_of<T>)][place];
}

}  // namespace weft::detail::inline WEFT_ISA
