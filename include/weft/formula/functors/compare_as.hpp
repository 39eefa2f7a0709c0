#pragma once

#include "weft/formula/functors/compare.hpp"

namespace weft {

/// How `compare_along` compares an element `x` with the scalar `s` of its TAD. A TAD (tensor along
/// dimension) is one of the sub-tensors that span the chosen axes, such as each row of a matrix.
enum class Compare {
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  close,  ///< `x == s` or `|x - s| <= tolerance`
  not_close,
  abs_less,           ///< `|x| < s`
  abs_less_equal,     ///< `|x| <= s`
  abs_greater,        ///< `|x| > s`
  abs_greater_equal,  ///< `|x| >= s`
  logical_and,        ///< `x != 0 && s != 0`
  logical_or,         ///< `x != 0 || s != 0`
  logical_xor,        ///< `(x != 0) != (s != 0)`
};

namespace detail::inline WEFT_ISA {

/// One of the six plain comparisons, picked at run time. The branch goes the same way for a whole
/// tensor and covers many lanes, so it costs less than compiling a kernel for each.
struct Ordering {
  template <class A, class B>
  WEFT_INLINE auto operator()(const A& x, const B& s) const {
    const auto [p, q] = comparable(x, s);
    switch (op) {
      case Compare::less: return p < q;
      case Compare::less_equal: return p <= q;
      case Compare::greater: return p > q;
      case Compare::greater_equal: return p >= q;
      case Compare::equal: return p == q;
      default: return p != q;
    }
  }

  Compare op;
};

/// The comparison `close` or `not_close`, picked at run time.
struct Closeness {
  template <class A, class B>
  WEFT_INLINE auto operator()(const A& x, const B& s) const {
    const auto is_close = close(x, s);
    return op == Compare::close ? is_close : !is_close;
  }

  Compare op;
  Close close;
};

/// One of the three logical comparisons, picked at run time.
struct Logical {
  template <class A, class B>
  WEFT_INLINE auto operator()(const A& x, const B& s) const {
    const auto p = CastTo<bool>{}(x);
    const auto q = CastTo<bool>{}(s);
    if (op == Compare::logical_and) return p & q;
    return op == Compare::logical_or ? p | q : p ^ q;
  }

  Compare op;
};

}  // namespace detail::inline WEFT_ISA
}  // namespace weft
