#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/core/numbered.hpp"
#include "weft/cpu/plan/block.hpp"
#include "weft/cpu/plan/words.hpp"
#include "weft/cpu/runtime/platform.hpp"
#include "weft/formula/formula.hpp"

namespace weft::detail::inline WEFT_ISA {

// Only the vector loops need these types defined, so the loop for a plain callable compiles without
// the SIMD headers.
template <class T, int N>
struct Pack;
template <int N>
struct LaneCount;

/// One row of an input. It is passed by value, so that the compiler knows that no store changes it.
template <class T>
class RowReader {
 public:
  WEFT_HOST_INLINE RowReader(const Run& run, std::int64_t row)
      : data_(run.data + row * run.row_step), repeats_(run.repeats) {}

  template <int N>
  [[nodiscard]] WEFT_HOST_INLINE Pack<T, N> load(std::int64_t col) const {
    if (repeats_) return load_as<T>(data_);
    return Pack<T, N>::load(data_ + col * size_of<T>);
  }

  [[nodiscard]] WEFT_HOST_INLINE T operator[](std::int64_t col) const {
    return load_as<T>(repeats_ ? data_ : data_ + col * size_of<T>);
  }

  /// Prefetches `ahead` bytes past a column, unless the row repeats one element: there may be no
  /// pages past that, and a prefetch from an unmapped page is very slow.
  WEFT_HOST_INLINE void prefetch(std::int64_t col, std::int64_t ahead) const {
    platform::prefetch(data_, repeats_ ? 0 : col * size_of<T> + ahead);
  }

 private:
  template <class, int>
  friend class PackReader;

  const std::byte* data_;
  bool repeats_;
};

/// The packs of a row in turn, with no branch: an element that repeats is read from a `spare` pack.
template <class T, int N>
class PackReader {
 public:
  WEFT_HOST_INLINE PackReader(RowReader<T> row, Pack<T, N>& spare)
      : data_(row.data_), step_(row.repeats_ ? 0 : N * size_of<T>) {
    if (!row.repeats_) return;
    spare = load_as<T>(data_);
    data_ = reinterpret_cast<const std::byte*>(&spare);
  }

  WEFT_HOST_INLINE Pack<T, N> next() {
    const auto values = Pack<T, N>::load(data_);
    data_ += step_;
    return values;
  }

 private:
  const std::byte* data_;
  std::int64_t step_;
};

template <class Indices, class... Ts>
struct RowReaders;

/// One row of all the inputs.
template <std::size_t... Is, class... Ts>
struct RowReaders<std::index_sequence<Is...>, Ts...> : Numbered<Is, RowReader<Ts>>... {
  WEFT_HOST_INLINE RowReaders([[maybe_unused]] const Run* runs, [[maybe_unused]] std::int64_t row)
      : Numbered<Is, RowReader<Ts>>{{runs[Is], row}}... {}

  /// A formula's values in `N` columns from `col`.
  template <int N, class Node>
  [[nodiscard]] WEFT_HOST_INLINE auto evaluate(const Formula<Node>& formula,
                                               [[maybe_unused]] std::int64_t col) const {
    return formula.root.evaluate(LaneCount<N>{},
                                 Numbered<Is, RowReader<Ts>>::value.template load<N>(col)...);
  }

  /// Prefetches `ahead` bytes past a column of the first input.
  WEFT_HOST_INLINE void prefetch([[maybe_unused]] std::int64_t col,
                                 [[maybe_unused]] std::int64_t ahead) const {
    if constexpr (sizeof...(Ts) > 0)
      nth<0>(Numbered<Is, RowReader<Ts>>::value...).prefetch(col, ahead);
  }

  /// Writes a formula's values, of type `R`, in the first `count` columns, a multiple of `N`.
  template <int N, class R, class Node>
  WEFT_HOST_INLINE void write_packs(const Formula<Node>& formula, std::byte* to,
                                    std::int64_t count) const {
    struct Spares : Numbered<Is, Pack<Ts, N>>... {};
    struct Readers : Numbered<Is, PackReader<Ts, N>>... {};
    [[maybe_unused]] Spares spares;
    [[maybe_unused]] Readers readers{{{Numbered<Is, RowReader<Ts>>::value,
                                       static_cast<Numbered<Is, Pack<Ts, N>>&>(spares).value}}...};
    for (const std::byte* const end = to + count * size_of<R>; to != end; to += N * size_of<R>) {
      storable(formula.root.evaluate(
                   LaneCount<N>{},
                   static_cast<Numbered<Is, PackReader<Ts, N>>&>(readers).value.next()...))
          .store(to);
    }
  }

  template <class F>
  [[nodiscard]] WEFT_HOST_INLINE auto invoke(const F& f, [[maybe_unused]] std::int64_t col) const {
    return f(Numbered<Is, RowReader<Ts>>::value[col]...);
  }
};

template <class... Ts>
using InputRow = RowReaders<std::index_sequence_for<Ts...>, Ts...>;

}  // namespace weft::detail::inline WEFT_ISA
