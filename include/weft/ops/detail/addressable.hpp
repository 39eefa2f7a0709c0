#pragma once

// An op whose parameter is a `Readable` does not fit a pointer to a function of a `const Tensor&`.
// `WEFT_ADDRESSABLE(op)`, after the op's overloads, adds one that does. Only such a pointer's type
// can supply its result type, so no call ever chooses it.

#include <concepts>
#include <cstddef>
#include <utility>

#include "weft/ops/detail/expression.hpp"

namespace weft::detail::inline WEFT_ISA {

struct NotDeduced {};

template <class Result, class... Parameters>
concept PointerOnTensors = !std::same_as<Result, NotDeduced> && (TensorArg<Parameters> || ...);

}  // namespace weft::detail::inline WEFT_ISA

#define WEFT_ADDRESSABLE_AS(op, callee, ...)                                     \
  template <__VA_ARGS__, class Result = detail::NotDeduced, class... Parameters> \
    requires detail::PointerOnTensors<Result, Parameters...> &&                  \
        std::same_as<Result, decltype(callee(std::declval<Parameters>()...))>    \
            Result op(Parameters... arguments) {                                 \
      return callee(std::forward<Parameters>(arguments)...);                     \
    }

#define WEFT_ADDRESSABLE(op) WEFT_ADDRESSABLE_AS(op, (weft::op<Given...>), class... Given)

/// For the form whose first template argument is a number, as in `split<2>`.
#define WEFT_ADDRESSABLE_WITH_COUNT(op) \
  WEFT_ADDRESSABLE_AS(op, (weft::op<Count, Given...>), std::size_t Count, class... Given)
