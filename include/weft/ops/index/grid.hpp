#pragma once

// Ops that go by the row and the column of each element.

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>

#include "weft/ops/create/ranges.hpp"
#include "weft/ops/index/index.hpp"
#include "weft/ops/shape/join.hpp"

namespace weft {

/// The type of `matrix_indexing`.
struct MatrixIndexing {
  /// The constructor is explicit so that `{}` is never taken for this tag.
  explicit MatrixIndexing() = default;
};

/// Asks `meshgrid` to lay its `i`-th argument along axis `i`: NumPy's `indexing="ij"`.
inline constexpr MatrixIndexing matrix_indexing{};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

/// `t` where `Op` holds between each column and its row plus `k`, and zero elsewhere.
template <class Op, TensorArg A>
auto triangle(const char* op, A&& t, std::int64_t k) {
  if (t.rank() < 2) fail<ShapeError>("{}: shape {} has no rows and columns", op, t.shape());
  const std::int64_t first = std::clamp(k, -t.size(-2), t.size(-1));
  const auto limits = arange<std::int64_t>(first, first + t.size(-2), t.device()).unsqueeze(1);
  const auto cols = arange<std::int64_t>(t.size(-1), t.device());
  const auto keep = [op](auto value, auto col, auto limit) {
    return where(Comparison<Op>::trace(op, col, limit), value, 0);
  };
  return fused(op, keep, std::forward<A>(t), cols, limits);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Each matrix in the last two axes with zeros above diagonal `k`, in the type and shape of `t`.
/// The main diagonal is 0, and those above it are positive. Throws `ShapeError` below rank 2.
template <detail::Source A>
[[nodiscard]] auto tril(A&& t, detail::Amount k = 0) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::triangle<detail::LessEqual>("tril", tensor_of(std::forward<A>(t)), k);
}

/// Each matrix in the last two axes with zeros below diagonal `k`, in the type and shape of `t`.
/// The main diagonal is 0, and those above it are positive. Throws `ShapeError` below rank 2.
template <detail::Source A>
[[nodiscard]] auto triu(A&& t, detail::Amount k = 0) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::triangle<detail::Reversed<detail::LessEqual>>("triu",
                                                               tensor_of(std::forward<A>(t)), k);
}

/// Diagonal `k` of a matrix as a 1-D tensor, with no copy unless `t` is a view. Of a 1-D tensor,
/// the square matrix of its type with that diagonal. Throws `ShapeError` for any other rank.
template <detail::Source A>
[[nodiscard]] detail::Like<A> diag(A&& t, detail::Amount k = 0) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, t);
  if (t.rank() == 2) return detail::detached(tensor_of(t).diagonal(k), t);
  if (t.rank() != 1)
    detail::fail<ShapeError>("diag: shape {} does not have one or two axes", t.shape());
  if (detail::is_differentiated(t))
    return detail::recorded<detail::Like<A>>("diag", detail::rule::Diagonal{}, tensor_of(t),
                                             std::int64_t{k});
  const std::int64_t side = detail::add_sizes(
      t.size(), detail::Extent(detail::Magnitude{}(detail::Lane<std::int64_t>(k)).value));
  auto result = detail::filled("diag", {side, side}, T{0}, t.device());
  detail::Access::output_view(result).diagonal(k).assign(tensor_of(t));
  return result;
}

/// A tuple of the flattened tensors, each in its own type and spread over the grid of them all,
/// with no copy but of a view. The `i`-th lies along axis `i`.
template <detail::Source... Lines>
[[nodiscard]] std::tuple<detail::Like<Lines>...> meshgrid(MatrixIndexing /*tag*/,
                                                          Lines&&... lines) {
  const detail::LetGoOnReturn<Lines...> operands(__func__, lines...);
  const Shape shape{lines.size()...};
  const auto spread = [&]<int... Axes>(std::integer_sequence<int, Axes...>) {
    return std::tuple(detail::along_axis(detail::owned_tensor(lines).flatten(), Axes, shape.rank())
                          .expand(shape)...);
  };
  return spread(std::make_integer_sequence<int, sizeof...(Lines)>{});
}

/// A tuple of the flattened tensors, each in its own type and spread over the grid of them all, as
/// in a plot: the first goes across the columns, and the second down the rows.
template <detail::Source... Lines>
[[nodiscard]] std::tuple<detail::Like<Lines>...> meshgrid(Lines&&... lines) {
  const auto swap_first_two = [](const auto&... grids) {
    return std::tuple(grids.swap_dims(0, sizeof...(Lines) > 1 ? 1 : 0)...);
  };
  return std::apply(swap_first_two, meshgrid(matrix_indexing, std::forward<Lines>(lines)...));
}

}  // namespace weft::inline WEFT_ISA
