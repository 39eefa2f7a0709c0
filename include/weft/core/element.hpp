#pragma once

#include <bit>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "weft/core/dtype.hpp"
#include "weft/core/error.hpp"
#include "weft/core/float8.hpp"
#include "weft/core/slips.hpp"

namespace weft {

namespace detail {
template <class T, class... Options>
concept OneOf = (std::is_same_v<T, Options> || ...);
}

/// A standard signed or unsigned integer type.
template <class T>
concept IntegerElement = detail::OneOf<T, signed char, short, int, long, long long, unsigned char,
                                       unsigned short, unsigned, unsigned long, unsigned long long>;

/// A floating-point type that a tensor can hold.
template <class T>
concept FloatElement = detail::OneOf<T, float16, bfloat16, float, double>;

/// A complex type that a tensor can hold.
template <class T>
concept ComplexElement = detail::OneOf<T, std::complex<float>, std::complex<double>>;

/// A type that a tensor can hold and move, but that must be cast before any arithmetic.
template <class T>
concept Float8Element = detail::OneOf<T, float8_e4m3, float8_e5m2>;

/// A type that a tensor can hold, and whose values have an order.
template <class T>
concept RealElement = std::is_same_v<T, bool> || IntegerElement<T> || FloatElement<T>;

/// A type that a tensor can hold.
template <class T>
concept Element = RealElement<T> || ComplexElement<T> || Float8Element<T>;

namespace detail {

template <class T>
struct PartType : std::type_identity<T> {};
template <class T>
struct PartType<std::complex<T>> : std::type_identity<T> {};

/// The type of the two parts of a complex `T`. Any other type stays as it is.
template <class T>
using RealOf = typename PartType<T>::type;

/// The complex type with the precision of `T`.
template <class T>
using ComplexOf = std::complex<RealOf<T>>;

/// A type whose arithmetic rounds.
template <class T>
concept Inexact = FloatElement<T> || ComplexElement<T>;

template <class T>
concept Half = OneOf<T, float16, bfloat16>;

/// The type that ops compute a `T` in.
template <class T>
using Computed = std::conditional_t<Half<T>, float, T>;

/// A C++ value that can stand beside a tensor in an op.
template <class T>
concept Scalar = std::is_arithmetic_v<Computed<std::remove_cvref_t<T>>> ||
    ComplexElement<std::remove_cvref_t<T>> || Float8Element<std::remove_cvref_t<T>>;

template <class T>
concept Boolean = std::is_same_v<T, bool>;

template <class T>
concept SignedElement = IntegerElement<T> && std::is_signed_v<T>;

template <std::size_t Bytes>
using Unsigned =
    std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>;

template <std::size_t Bytes>
using Signed = std::make_signed_t<Unsigned<Bytes>>;

/// The type that a kernel which only moves elements uses for `T`, so that all types of one size
/// share a kernel.
template <class T>
using AsWord = std::conditional_t<(sizeof(T) > sizeof(std::uint64_t)), T, Unsigned<sizeof(T)>>;

/// The integer of the given size with the sign of `T`.
template <class T, std::size_t Bytes>
using Resized = std::conditional_t<std::is_signed_v<T>, Signed<Bytes>, Unsigned<Bytes>>;

/// The one type that kernels use for all types of a `DType`, such as `long` and `long long`.
template <class T>
using Canonical =
    std::conditional_t<std::is_integral_v<T> && !Boolean<T>, Resized<T, sizeof(T)>, T>;

/// The type of a `T` in memory, where a bool is a byte of 0 or 1.
template <class T>
using Stored = std::conditional_t<Boolean<T>, std::uint8_t, Canonical<T>>;

template <class A, class B>
concept SameDType = std::is_same_v<Canonical<A>, Canonical<B>>;

template <class T>
using Limits = std::numeric_limits<T>;

/// Whether every `From` has exactly the same value as a `To`.
template <class From, class To>
inline constexpr bool holds_all = Limits<From>::digits <=
                                      Limits<To>::digits&& Limits<From>::max_exponent <=
                                      Limits<To>::max_exponent &&
                                  (Limits<To>::is_signed || !Limits<From>::is_signed) &&
                                  (Limits<From>::is_integer || !Limits<To>::is_integer);

template <Element T>
constexpr DType find_dtype() {
  if constexpr (Boolean<T>) {
    return DType::boolean;
  } else if constexpr (IntegerElement<T>) {
    const DType smallest = std::is_signed_v<T> ? DType::int8 : DType::uint8;
    return static_cast<DType>(static_cast<int>(smallest) + std::countr_zero(sizeof(T)));
  } else if constexpr (Half<T>) {
    return std::is_same_v<T, float16> ? DType::float16 : DType::bfloat16;
  } else if constexpr (Float8Element<T>) {
    return std::is_same_v<T, float8_e4m3> ? DType::float8_e4m3 : DType::float8_e5m2;
  } else if constexpr (ComplexElement<T>) {
    return std::is_same_v<RealOf<T>, float> ? DType::complex64 : DType::complex128;
  } else {
    return std::is_same_v<T, float> ? DType::float32 : DType::float64;
  }
}

}  // namespace detail

/// The `DType` of an element type.
template <Element T>
inline constexpr DType dtype_of = detail::find_dtype<T>();

namespace detail {

/// A user's scalar as an element. A float type rounds the scalar; any other type throws
/// `ValueError` unless it can hold the scalar exactly.
template <Element T, Scalar S>
  requires(!ComplexElement<T> && !ComplexElement<S>)
constexpr T to_element(const char* op, S scalar) {
  constexpr bool is_float = FloatElement<T> || Float8Element<T>;
  WEFT_REQUIRE(is_float || std::is_integral_v<S>,
               "weft: a floating-point scalar needs a floating-point tensor; cast one of them");
  const auto element = static_cast<T>(scalar);
  if constexpr (!is_float && std::is_integral_v<S> && !holds_all<S, T>) {
    if (static_cast<S>(element) != scalar || (element > T{}) != (scalar > S{})) {
      fail<ValueError>("{}: the scalar {} does not fit {}", op, scalar, dtype_of<T>);
    }
  }
  return element;
}

template <Element T, Scalar S>
  requires(ComplexElement<T> || ComplexElement<S>)
constexpr T to_element(const char* /*op*/, S scalar) {
  WEFT_REQUIRE(ComplexElement<T>,
               "weft: a complex scalar needs a complex tensor; use cast<std::complex<float>>() "
               "on the tensor, or the scalar's real(), imag() or std::abs");
  if constexpr (!ComplexElement<T>) {
    return {};
  } else if constexpr (ComplexElement<S>) {
    return {static_cast<RealOf<T>>(scalar.real()), static_cast<RealOf<T>>(scalar.imag())};
  } else {
    return {static_cast<RealOf<T>>(scalar), 0};
  }
}

template <class T>
constexpr auto require_computable() {
  WEFT_REQUIRE(!Float8Element<T>,
               "weft: floats of 8 bits only store values; use cast<float>() on the tensor first");
}

template <class... Ts>
constexpr auto require_order() {
  (require_computable<Ts>(), ...);
  WEFT_REQUIRE(!(ComplexElement<Ts> || ...),
               "weft: complex numbers have no order; use real(z), imag(z) or abs(z)");
}

/// Calls `f` with the `std::type_identity` of the real type that `type` stands for.
template <class F>
decltype(auto) visit_dtype(DType type, F&& f) {
  using std::type_identity;
  switch (type) {
    case DType::boolean: return f(type_identity<bool>{});
    case DType::int8: return f(type_identity<std::int8_t>{});
    case DType::int16: return f(type_identity<std::int16_t>{});
    case DType::int32: return f(type_identity<std::int32_t>{});
    case DType::int64: return f(type_identity<std::int64_t>{});
    case DType::uint8: return f(type_identity<std::uint8_t>{});
    case DType::uint16: return f(type_identity<std::uint16_t>{});
    case DType::uint32: return f(type_identity<std::uint32_t>{});
    case DType::uint64: return f(type_identity<std::uint64_t>{});
    case DType::float16: return f(type_identity<float16>{});
    case DType::bfloat16: return f(type_identity<bfloat16>{});
    case DType::float32: return f(type_identity<float>{});
    case DType::float64: return f(type_identity<double>{});
    case DType::complex64:
    case DType::complex128:
    case DType::float8_e4m3:
    case DType::float8_e5m2: fail<ValueError>("visit: the tensor holds {}; use visit_all", type);
    default: fail<ValueError>("visit: {} is not a value of DType", static_cast<int>(type));
  }
}

/// Calls `f` with the `std::type_identity` of any type, complex types and floats of 8 bits
/// included.
template <class F>
decltype(auto) visit_all_dtypes(DType type, F&& f) {
  if (type == DType::complex64) return f(std::type_identity<std::complex<float>>{});
  if (type == DType::complex128) return f(std::type_identity<std::complex<double>>{});
  if (type == DType::float8_e4m3) return f(std::type_identity<float8_e4m3>{});
  if (type == DType::float8_e5m2) return f(std::type_identity<float8_e5m2>{});
  return visit_dtype(type, f);
}

}  // namespace detail
}  // namespace weft
