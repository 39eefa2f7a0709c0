#pragma once

// A group is the neighbouring elements that one thread moves with one vector load or store. Each
// element of a group is called a lane, as in SIMD, which is not the lane of a warp.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/core/numbered.hpp"
#include "weft/cuda/kernels/grid.hpp"
#include "weft/formula/formula.hpp"

namespace weft::detail::gpu {

/// The elements in a group, for a kernel on these types.
template <class... Ts>
inline constexpr int group_lanes = static_cast<int>(tuning::group_bytes /
                                                    std::max({sizeof(Ts)...}));

/// A `T` in shared memory, where no constructor may run.
template <class T>
class Uninitialized {
 public:
  __device__ void operator=(const T& value) { *reinterpret_cast<T*>(bytes_) = value; }
  __device__ operator T() const { return *reinterpret_cast<const T*>(bytes_); }

 private:
  alignas(T) std::byte bytes_[sizeof(T)];
};

/// One thread's `N` elements of an operand. The elements stay packed in words until they are used,
/// so that a thread issues the loads of all its operands before it waits for one.
template <class T, int N>
class alignas(std::min(N * sizeof(T), tuning::group_bytes)) Group {
  /// A number is an element, or a part of a complex one.
  using Number = RealOf<T>;
  using Bits = Unsigned<sizeof(Number)>;
  using Word = Unsigned<std::max(sizeof(Number), std::min(N * sizeof(T), sizeof(std::uint32_t)))>;
  static constexpr int per_word = sizeof(Word) / sizeof(Number);

 public:
  /// Loads `count` elements that are `step` bytes apart. The other lanes repeat the last element,
  /// so that an op sees no invalid value in them.
  __device__ static Group load(const T* first, std::int64_t step, int count) {
    if (is_whole(first, step, count)) return *reinterpret_cast<const Group*>(first);
    if (step == 0) return splat(*first);
    Group group{};
#pragma unroll
    for (int i = 0; i < N; ++i) group.put(i, *moved_by(first, (i < count ? i : count - 1) * step));
    return group;
  }

  __device__ static Group splat(T value) {
    Group group{};
#pragma unroll
    for (int i = 0; i < N; ++i) group.put(i, value);
    return group;
  }

  __device__ void store(T* first, std::int64_t step, int count) const {
    if (is_whole(first, step, count)) {
      *reinterpret_cast<Group*>(first) = *this;
      return;
    }
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (i < count) *moved_by(first, i * step) = (*this)[i];
    }
  }

  __device__ T operator[](int lane) const {
    if constexpr (Boolean<T>) {
      return (bits_at(lane) & 1U) != 0;
    } else if constexpr (ComplexElement<T>) {
      return std::bit_cast<T>(Parts<Bits>{bits_at(2 * lane), bits_at(2 * lane + 1)});
    } else {
      return std::bit_cast<T>(bits_at(lane));
    }
  }

  /// Sets a lane that is still zero.
  __device__ void put(int lane, T value) {
    if constexpr (ComplexElement<T>) {
      const auto bits = std::bit_cast<Parts<Bits>>(value);
      put_bits(2 * lane, bits.re);
      put_bits(2 * lane + 1, bits.im);
    } else {
      put_bits(lane, std::bit_cast<Bits>(value));
    }
  }

  /// Whether one instruction can move the group.
  __device__ static bool is_whole(const T* first, std::int64_t step, int count) {
    return step == sizeof(T) && count == N &&
           reinterpret_cast<std::uintptr_t>(first) % alignof(Group) == 0;
  }

 private:
  __device__ Bits bits_at(int number) const {
    return static_cast<Bits>(words_[number / per_word] >> (number % per_word * bit_width_of<Bits>));
  }

  __device__ void put_bits(int number, Word bits) {
    words_[number / per_word] |=
        static_cast<Word>(bits << (number % per_word * bit_width_of<Bits>));
  }

  Word words_[N * sizeof(T) / sizeof(Word)];
};

template <int N, class Indices, class... Ts>
struct Groups;

/// A group of each input. The inputs are the first operands of a grid.
template <int N, std::size_t... Is, class... Ts>
struct Groups<N, std::index_sequence<Is...>, Ts...> : Numbered<Is, Group<Ts, N>>... {
  /// Calls `f` with the `leading` arguments, and then one lane of each group.
  template <class F, class... Leading>
  __device__ auto apply(const F& f, [[maybe_unused]] int lane, Leading... leading) const {
    return f(leading..., Numbered<Is, Group<Ts, N>>::value[lane]...);
  }
};

template <class Indices, class... Ts>
struct InputPointers;

template <std::size_t... Is, class... Ts>
struct InputPointers<std::index_sequence<Is...>, Ts...> : Numbered<Is, const Ts*>... {
  explicit InputPointers(Operand<const Ts>... inputs) : Numbered<Is, const Ts*>{inputs.data}... {}

  template <std::size_t MaxOperands>
  InputPointers& moved_to([[maybe_unused]] const Offsets<MaxOperands>& start) {
    ((Numbered<Is, const Ts*>::value = moved_by(Numbered<Is, const Ts*>::value, start[Is])), ...);
    return *this;
  }

  template <int N, std::size_t MaxOperands>
  __device__ Groups<N, std::index_sequence<Is...>, Ts...> load(
      [[maybe_unused]] const Grid<MaxOperands>& grid,
      [[maybe_unused]] const Place<MaxOperands>& place) const {
    return {{Group<Ts, N>::load(moved_by(Numbered<Is, const Ts*>::value, place.offsets[Is]),
                                grid.step(Is), place.count)}...};
  }

  /// Whether one instruction can load each input's group at a place, and at any number of hops from
  /// there.
  template <int N, std::size_t MaxOperands>
  __device__ bool are_whole(const Grid<MaxOperands>& grid, const Place<MaxOperands>& place,
                            const Offsets<MaxOperands>& hop) const {
    return ((Group<Ts, N>::is_whole(moved_by(Numbered<Is, const Ts*>::value, place.offsets[Is]),
                                    grid.step(Is), place.count) &&
             hop[Is] % alignof(Group<Ts, N>) == 0) &&
            ...);
  }

  template <int N, std::size_t MaxOperands>
  __device__ Groups<N, std::index_sequence<Is...>, Ts...> load_whole(
      const Place<MaxOperands>& place) const {
    return {{*reinterpret_cast<const Group<Ts, N>*>(
        moved_by(Numbered<Is, const Ts*>::value, place.offsets[Is]))}...};
  }
};

template <class... Ts>
using Inputs = InputPointers<std::index_sequence_for<Ts...>, Ts...>;

}  // namespace weft::detail::gpu
