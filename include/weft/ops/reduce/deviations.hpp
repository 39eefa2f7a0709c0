#pragma once

// Each element's deviation from the mean of its TAD (the sub-tensor that spans the reduced axes),
// for covariances and for the norms of neural networks. A deviation is
// `x * scale - origin - offset`. The scale is a power of two that lets squares be summed, and the
// other two together are the scaled mean, to twice the digits of `x`.

#include <cmath>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>

#include "weft/ops/elementwise/transcendental.hpp"
#include "weft/ops/reduce/variance.hpp"

namespace weft::detail::inline WEFT_ISA {

/// What a `Deviation` gives: the scaled deviations, their scale, the deviations divided by the
/// root of the variance plus `eps`, or the inverse of that root.
enum class DeviationPart { scaled, scale, standardized, inverse };

/// The rule for deviations. Halves must be widened first.
template <DeviationPart Part, Centre From = Centre::mean>
class Deviation {
 public:
  template <class T>
  using Result = Fractional<T>;

  static constexpr bool gives_elements =
      Part == DeviationPart::scaled || Part == DeviationPart::standardized;

  explicit Deviation(double eps = 0) : eps_(eps) {}

  [[nodiscard]] double eps() const { return eps_; }

  template <class D, class E, class T = ElementOf<E>>
  [[nodiscard]] auto run(const Recorder<D>& over, const E& x) const {
    if constexpr (FloatElement<T>) {
      return of_floats(over, x);
    } else if constexpr (Part == DeviationPart::scale) {
      return constant(1.0);
    } else {
      static_assert(Part == DeviationPart::scaled);
      const auto moments = VarianceSteps<Nans::passed_on, From, D, E>(over, x, 0).carefully();
      return as_type<double>(moments.values) - moments.mean;
    }
  }

 private:
  /// The numbers that each TAD has one of, in the order of the tuple that `careful_terms` gives.
  /// `inverse` is one over the scaled root of the variance plus `eps`.
  enum Term : std::size_t { scale, origin, offset, inverse };

  template <class D, class E, class T = ElementOf<E>>
  [[nodiscard]] auto of_floats(const Recorder<D>& over, const E& x) const {
    const VarianceSteps<Nans::passed_on, From, D, E> variance(over, x, 0);
    // The first term that is asked for records the passes that all of them share.
    std::optional<decltype(careful_terms<T>(over, variance.carefully()))> terms;
    const auto careful = [&] {
      if (!terms) terms.emplace(careful_terms<T>(over, variance.carefully()));
      return *terms;
    };
    if constexpr (skips_second_tries<D>) {
      const auto mean = variance.template centre_of<T>(x);
      const auto quick = over.stored(variance.around(mean, x));
      // Each deviation carries the mean's rounding error, so the mean must not be far above the
      // spread.
      constexpr T least_share = 0x1p-4;
      const auto doubt = over.stored(is_doubtful<Identity>(mean, quick, least_share));
      // As constants, this 1 and 0 would be two steps of one type, which a kernel cannot have.
      const std::tuple first(as_type<T>(!doubt), mean, as_type<T>(doubt), rsqrt(quick + eps_));
      return from_terms(x, [&]<Term Which>(std::integral_constant<Term, Which> /*which*/) {
        return over.redone(std::get<Which>(first), doubt,
                           [&] { return std::get<Which>(careful()); });
      });
    } else {
      return from_terms(x, [&]<Term Which>(std::integral_constant<Term, Which> /*which*/) {
        return over.stored(std::get<Which>(careful()));
      });
    }
  }

  template <class T, class D, class M>
  [[nodiscard]] auto careful_terms(const Recorder<D>& over, const M& moments) const {
    const auto terms = [&](const auto& by, const auto& most, const auto& rest, const auto& spread) {
      return std::tuple(as_type<T>(by), as_type<T>(most), as_type<T>(rest),
                        as_type<T>(recip(hypot(spread, by * std::sqrt(eps_)))));
    };
    const auto spread = over.stored(sqrt(moments.variance));
    if constexpr (std::is_same_v<T, double>) {
      return terms(moments.scale, as_traced(moments.origin), moments.mean, spread);
    } else {
      // A constant can be huge, and so must not be scaled up.
      const auto by = over.stored(where(spread == 0, 1.0, ScaleForSquares<T>{}(spread)));
      const auto mean = moments.mean * by;
      return terms(by, mean, mean - as_type<double>(as_type<T>(mean)), spread * by);
    }
  }

  /// `term_of` records a term, so it is asked only for those that are needed.
  template <class E, class TermOf>
  static auto from_terms(const E& x, TermOf term_of) {
    const auto by = term_of(std::integral_constant<Term, scale>{});
    const auto deviations = [&] {
      if constexpr (From == Centre::zero) {
        return x * by;
      } else {
        const auto most = term_of(std::integral_constant<Term, origin>{});
        return x * by - most - term_of(std::integral_constant<Term, offset>{});
      }
    };
    if constexpr (Part == DeviationPart::scaled) {
      return deviations();
    } else if constexpr (Part == DeviationPart::standardized) {
      return deviations() * term_of(std::integral_constant<Term, inverse>{});
    } else if constexpr (Part == DeviationPart::inverse) {
      return by * term_of(std::integral_constant<Term, inverse>{});
    } else {
      // Any scale fits a constant's deviations. A constant gets the largest, so that the least of
      // two scales is never the constant's.
      return where(isinf(term_of(std::integral_constant<Term, inverse>{})),
                   range_step<ElementOf<E>>, by);
    }
  }

  double eps_;
};

}  // namespace weft::detail::inline WEFT_ISA
