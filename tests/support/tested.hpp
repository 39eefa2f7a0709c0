#pragma once

// The device under test: the CPU, or under nvcc the first GPU. There, the names that make tensors
// are hidden by forms that default to the GPU, so that one suite serves both.

#include <cstdint>
#include <memory>
#include <utility>

#include "weft/with_device.hpp"

namespace weft::test {

#if !defined(__CUDACC__)

using Tested = Cpu;

/// A tensor with the same values and strides, on the device under test or on the host.
template <class T>
Tensor<T> on_tested(const Tensor<T>& t) {
  return t;
}

template <class T, class D>
Tensor<T, D> on_host(const Tensor<T, D>& t) {
  return t;
}

/// Writes an element as a user's own code would, with no op.
template <class T>
void write_unseen(T* element, T value) {
  *element = value;
}

#else

using Tested = Cuda;

template <class T, class D = Cuda>
using Tensor = weft::Tensor<T, D>;

/// Copies all from the lowest element to the highest, to memory that ends where they do.
template <class Target, class T, class D>
Tensor<T, Target> with_same_strides(const Tensor<T, D>& t) {
  std::int64_t before = 0;
  std::int64_t count = 1;
  for (int axis = 0; axis < t.rank() && t.size() > 0; ++axis) {
    before -= std::min<std::int64_t>((t.size(axis) - 1) * t.strides()[axis], 0);
    count += std::abs((t.size(axis) - 1) * t.strides()[axis]);
  }
  T* memory = nullptr;
  std::shared_ptr<const void> owner;
  if constexpr (Target::is_host) {
    owner.reset(memory = new T[static_cast<std::size_t>(count)],
                [](const T* elements) { delete[] elements; });
  } else {
    cudaMallocAsync(&memory, static_cast<std::size_t>(count) * sizeof(T), nullptr);
    owner.reset(memory, [](T* elements) { cudaFreeAsync(elements, nullptr); });
  }
  if (t.size() > 0)
    cudaMemcpy(memory, t.view().data() - before, static_cast<std::size_t>(count) * sizeof(T),
               cudaMemcpyDefault);
  return borrow(View<const T, Target>(memory + before, t.shape(), t.strides()), owner);
}

template <class T>
Tensor<T> on_tested(const Tensor<T, Cpu>& t) {
  return with_same_strides<Cuda>(t);
}

template <class A>
A on_host(const A& arg) {
  return arg;
}

template <class T, class D>
auto on_host(const Tensor<T, D>& t) {
  if constexpr (std::is_same_v<D, Cuda>) {
    return with_same_strides<Cpu>(t);
  } else {
    return t;
  }
}

template <class T>
void write_unseen(T* element, T value) {
  cudaMemcpy(element, &value, sizeof(T), cudaMemcpyDefault);
}

// These are objects, since a function would not hide what argument-dependent lookup finds.

#define WEFT_MAKER(name, parameters, ...)        \
  template <class T>                             \
  struct name##_maker {                          \
    template <Device D = Cuda>                   \
    auto operator() parameters const {           \
      return weft::name<T>(__VA_ARGS__, device); \
    }                                            \
  };                                             \
  template <class T>                             \
  inline constexpr name##_maker<T> name {}

WEFT_MAKER(zeros, (const Shape& shape, D device = {}), shape);
WEFT_MAKER(ones, (const Shape& shape, D device = {}), shape);
WEFT_MAKER(empty, (const Shape& shape, D device = {}), shape);
WEFT_MAKER(full, (const Shape& shape, auto value, D device = {}), shape, value);
WEFT_MAKER(eye, (std::int64_t n, D device = {}), n);
WEFT_MAKER(linspace, (auto start, auto stop, std::int64_t count, D device = {}), start, stop,
           count);
WEFT_MAKER(uniform,
           (Philox & random, const Shape& shape, double low = 0, double high = 1, D device = {}),
           random, shape, low, high);
WEFT_MAKER(normal,
           (Philox & random, const Shape& shape, double mean = 0, double deviation = 1,
            D device = {}),
           random, shape, mean, deviation);
WEFT_MAKER(integers, (Philox & random, const Shape& shape, auto low, auto high, D device = {}),
           random, shape, low, high);

template <class T>
struct RangeMaker {
  template <class... Args>
  auto operator()(Args... args) const {
    if constexpr ((Device<Args> || ...)) {
      return weft::arange<T>(args...);
    } else {
      return weft::arange<T>(args..., Cuda{});
    }
  }
};

template <class T>
inline constexpr RangeMaker<T> arange{};

inline constexpr auto from_data = [](auto&& values, const Shape& shape) {
  return weft::from_data(values, shape).to(Cuda{});
};

#endif

/// The address of the element at coordinates (0, 0, ...), whatever the strides.
template <class T, class D>
const T* origin_of(const weft::Tensor<T, D>& t) {
  return t.view().data();
}

/// `map_elements`, for working out what a test expects on any device.
template <class F, class... Tensors>
auto by_hand(const F& f, const Tensors&... tensors) {
  return map_elements(f, on_host(tensors)...).to(Tested{});
}

}  // namespace weft::test
