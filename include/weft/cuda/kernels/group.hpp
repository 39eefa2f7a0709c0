#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/backend/formula.hpp"
#include "weft/cuda/kernels/grid.hpp"

namespace weft::detail::gpu {

/// The elements in a group, for a kernel on these types.
template <class... Ts>
inline constexpr int group_lanes = static_cast<int>(tuning::group_bytes /
                                                    std::max({sizeof(Ts)...}));

/// One thread's `N` elements of an operand. They stay packed until they are used, so that a thread
/// asks for all its operands before it waits for one.
template <class T, int N>
class alignas(std::min(N * sizeof(T), tuning::group_bytes)) Group {
  using Bits = Unsigned<sizeof(T)>;
  using Word = Unsigned<std::max(sizeof(T), std::min(N * sizeof(T), sizeof(std::uint32_t)))>;
  static constexpr int per_word = sizeof(Word) / sizeof(T);

 public:
  /// Lanes from `count` on repeat the last element, so that they are as valid as it is.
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
    const auto bits =
        static_cast<Bits>(words_[lane / per_word] >> (lane % per_word * bit_width_of<T>));
    if constexpr (Boolean<T>) {
      return (bits & 1U) != 0;
    } else {
      return std::bit_cast<T>(bits);
    }
  }

  /// Sets a lane that is still zero.
  __device__ void put(int lane, T value) {
    const Word bits = std::bit_cast<Bits>(value);
    words_[lane / per_word] |= static_cast<Word>(bits << (lane % per_word * bit_width_of<T>));
  }

  /// Whether one instruction can move the group.
  __device__ static bool is_whole(const T* first, std::int64_t step, int count) {
    return step == sizeof(T) && count == N &&
           reinterpret_cast<std::uintptr_t>(first) % alignof(Group) == 0;
  }

 private:
  Word words_[N / per_word];
};

template <int N, class Indices, class... Ts>
struct Groups;

/// A group of each input, which are the first operands of a grid.
template <int N, std::size_t... Is, class... Ts>
struct Groups<N, std::index_sequence<Is...>, Ts...> : Child<Is, Group<Ts, N>>... {
  template <class F, class... Leading>
  __device__ auto apply(const F& f, [[maybe_unused]] int lane, Leading... leading) const {
    return f(leading..., Child<Is, Group<Ts, N>>::node[lane]...);
  }
};

template <class Indices, class... Ts>
struct InputPointers;

template <std::size_t... Is, class... Ts>
struct InputPointers<std::index_sequence<Is...>, Ts...> : Child<Is, const Ts*>... {
  explicit InputPointers(Operand<const Ts>... inputs) : Child<Is, const Ts*>{inputs.data}... {}

  template <int N, std::size_t Room>
  __device__ Groups<N, std::index_sequence<Is...>, Ts...> load(
      [[maybe_unused]] const Grid<Room>& grid, [[maybe_unused]] const Place<Room>& place) const {
    return {{Group<Ts, N>::load(moved_by(Child<Is, const Ts*>::node, place.offsets[Is]),
                                grid.step(Is), place.count)}...};
  }

  /// Whether the groups at a place are whole, and so are those any number of hops on.
  template <int N, std::size_t Room>
  __device__ bool are_whole(const Grid<Room>& grid, const Place<Room>& place,
                            const Offsets<Room>& hop) const {
    return ((Group<Ts, N>::is_whole(moved_by(Child<Is, const Ts*>::node, place.offsets[Is]),
                                    grid.step(Is), place.count) &&
             hop[Is] % alignof(Group<Ts, N>) == 0) &&
            ...);
  }

  template <int N, std::size_t Room>
  __device__ Groups<N, std::index_sequence<Is...>, Ts...> load_whole(
      const Place<Room>& place) const {
    return {{*reinterpret_cast<const Group<Ts, N>*>(
        moved_by(Child<Is, const Ts*>::node, place.offsets[Is]))}...};
  }
};

template <class... Ts>
using Inputs = InputPointers<std::index_sequence_for<Ts...>, Ts...>;

}  // namespace weft::detail::gpu
