#pragma once

// The statistics of a few floats, which take less time than recording their passes would.

#include <cstdint>

#include "weft/cpu/kernels/few_tads.hpp"
#include "weft/ops/reduce/variance.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Stands for the CPU in the rules of reductions, while they run on one TAD (the sub-tensor that
/// spans the reduced axes) of a few `T`.
template <class T>
struct OneTad {
  static constexpr bool is_host = true;
};

/// Computes each step at once, and hands it on as a constant.
template <class T>
class Recorder<OneTad<T>> {
 public:
  Recorder(const char* name, FewElements<const T> elements, FewCounts counts)
      : op(name), count(counts.rows * counts.cols), elements_(elements), counts_(counts) {}

  template <class R, class Combine, class Total, Traced E, class Finish>
  [[nodiscard]] WEFT_HOST_INLINE auto run(const E& element, Finish finish) const {
    const auto fold =
        make_reduction<Combine, Total>(Formula{element.node}, Formula{InputNode<0, Total>{}});
    Total total{};
    reduce_each(fold, counts_, true, FewElements<Total>{&total, 0, 0}, elements_);
    return folded(as_type<R>(finish(constant(total))));
  }

  template <Traced E>
  [[nodiscard]] WEFT_HOST_INLINE auto stored(const E& traced) const {
    return folded(traced);
  }

  template <Traced Quick, Traced Doubt, class Careful>
  [[nodiscard]] WEFT_HOST_INLINE auto redone(const Quick& quick, const Doubt& doubtful,
                                             const Careful& careful) const {
    using R = ElementOf<Quick>;
    return constant<R>(Formula{doubtful.node}() ? value_of<R>(careful) : Formula{quick.node}());
  }

  static constexpr bool tries_quickly = true;

  const char* op;
  std::int64_t count;

 private:
  template <class R, class Careful>
  [[nodiscard]] WEFT_NOINLINE R value_of(const Careful& careful) const {
    return Formula{node_of<R>(op, careful())}();
  }

  FewElements<const T> elements_;
  FewCounts counts_;
};

template <class Rule>
struct Kernel<primitive::Statistic<Rule>, Cpu> {
  /// Flattening keeps the constants of each step in registers.
  template <class R, class T>
  WEFT_FLATTEN static void run(const primitive::Statistic<Rule>& statistic, Cpu device,
                               const Tensor<R>& result, const Tensor<T>& t) {
    if constexpr (OneOf<T, float, double>) {
      const auto of_tad = [&](FewElements<const T> elements, FewCounts counts) {
        const Recorder<OneTad<T>> over(statistic.over.op, elements, counts);
        return Formula{statistic.rule.run(over, placeholder<0, Tensor<T>>()).node}();
      };
      if (map_few_tads(statistic.over.output(result), Access::input(t), of_tad)) return;
    }
    by_default(statistic, device, result, t);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
