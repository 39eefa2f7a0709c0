#include "support/samples.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <numeric>

namespace weft::test {

const std::vector<Shape>& awkward_shapes() {
  static const std::vector<Shape> shapes{
      {},        {0},        {1},        {3},          {15},          {17},        {63},
      {64},      {65},       {129},      {1021},       {0, 3},        {5, 1},      {7, 3},
      {300, 3},  {3, 300},   {700, 2},   {200, 5},     {33, 17},      {17, 33},    {67, 130},
      {130, 67}, {2, 0, 4},  {90, 3, 2}, {2, 3, 5, 7}, {3, 70, 2, 5}, {9, 20, 70}, {2, 3, 2, 9, 4},
      {70001},   {20011, 3}, {3, 20011}, {301, 257}};
  return shapes;
}

std::uint64_t Samples::bits() {
  state_ = state_ * 6364136223846793005U + 1442695040888963407U;
  const std::uint64_t mixed = (state_ ^ (state_ >> 32U)) * 0xD6E8FEB86659FD93U;
  return mixed ^ (mixed >> 32U);
}

std::int64_t Samples::below(std::int64_t count) {
  return static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(count));
}

Shape Samples::broadcastable_to(const Shape& shape) {
  if (below(2) == 0) return shape;
  Shape result;
  for (int axis = shape.rank() > 0 && below(4) == 0 ? 1 : 0; axis < shape.rank(); ++axis) {
    result.push_back(below(2) == 0 ? 1 : shape[axis]);
  }
  return result;
}

std::vector<int> Samples::axes(int rank) {
  std::vector<int> chosen;
  for (int axis = 0; axis < rank; ++axis) {
    if (below(2) == 0) chosen.push_back(below(2) == 0 ? axis : axis - rank);
  }
  return chosen;
}

Strides Samples::strides(const Shape& shape) {
  if (below(3) == 0) return Layout(shape).strides();
  std::vector<int> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (shape.rank() > 1 && below(2) == 0)
    std::swap(order[0], *(order.begin() + 1 + below(shape.rank() - 1)));
  constexpr std::array steps{1, 1, 1, 1, 1, 1, -1, -1, 2, 3, -2, 0};
  Strides result = shape;
  std::int64_t span = 1;
  for (const int axis : order) {
    result[axis] = span * *(steps.begin() + below(steps.size()));
    if (result[axis] != 0) span = std::abs(result[axis]) * std::max<std::int64_t>(shape[axis], 1);
    if (below(4) == 0) span += 1 + below(3);
  }
  return result;
}

template <class T>
T Samples::value(Values values) {
  using Limits = std::numeric_limits<T>;
  const auto small = [&] { return static_cast<T>(below(9) - (Limits::is_signed ? 4 : 0)); };
  if (values == Values::units) return static_cast<T>(Limits::is_signed && below(2) == 0 ? -1 : 1);
  if (values == Values::sparse) return below(100) == 0 ? small() : T{};
  T result{};
  if constexpr (std::is_same_v<T, bool>) {
    result = below(2) == 0;
  } else if (values == Values::small || below(4) == 0) {
    result = small();
  } else if (below(6) == 0) {
    const std::array edges{
        Limits::lowest(),     Limits::max(),       static_cast<T>(Limits::max() - 1),
        Limits::infinity(),   Limits::quiet_NaN(), static_cast<T>(-Limits::infinity()),
        Limits::denorm_min(), static_cast<T>(-T{})};
    result = *(edges.begin() + below(edges.size()));
  } else if constexpr (FloatElement<T> && sizeof(T) == 2) {
    result = below(2) == 0 ? std::bit_cast<T>(static_cast<std::uint16_t>(bits()))
                           : T(static_cast<double>(below(4000) - 2000) / 300);
  } else if constexpr (FloatElement<T>) {
    const auto digits = static_cast<std::int64_t>(bits()) >> below(64);
    result =
        std::ldexp(static_cast<T>(digits), static_cast<int>(below(3) == 0 ? 1 - below(64) : 0));
  } else {
    result = static_cast<T>(static_cast<T>(bits()) >> (below(2) == 0 ? 0 : below(Limits::digits)));
  }
  return values == Values::nonzero && result == T{} ? T{1} : result;
}

template <class T>
Tensor<T> Samples::generate(const Shape& shape, FunctionRef<T()> next) {
  const Strides steps = strides(shape);
  std::int64_t before = 0;
  std::int64_t count = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const std::int64_t reach = std::max<std::int64_t>(shape[axis] - 1, 0) * steps[axis];
    before -= std::min<std::int64_t>(reach, 0);
    count += std::abs(reach);
  }
  T* const memory = new T[static_cast<std::size_t>(count)];
  const std::shared_ptr<const void> owner(memory, [](const T* elements) { delete[] elements; });
  for (std::int64_t i = 0; i < count; ++i) memory[i] = next();
  return borrow(memory + before, shape, steps, owner);
}

template <Element T>
Tensor<T> Samples::host_tensor(const Shape& shape, Values values) {
  return generate<T>(shape, [&] {
    if constexpr (ComplexElement<T>) {
      const T z{value<typename T::value_type>(values), value<typename T::value_type>(values)};
      if (values != Values::units) return z;
      return below(2) == 0 ? T(z.real(), 0) : T(0, z.imag());
    } else {
      return value<T>(values);
    }
  });
}

template <IntegerElement I>
Tensor<I> Samples::host_indices(const Shape& shape, std::int64_t size) {
  const std::int64_t reach = std::cmp_less(std::numeric_limits<I>::max(), size)
                                 ? static_cast<std::int64_t>(std::numeric_limits<I>::max())
                                 : size;
  return generate<I>(shape, [&] {
    return static_cast<I>(below(reach) - (std::is_signed_v<I> && below(4) == 0 ? reach : 0));
  });
}

template Tensor<bool> Samples::host_tensor(const Shape&, Values);
template Tensor<std::int8_t> Samples::host_tensor(const Shape&, Values);
template Tensor<std::int16_t> Samples::host_tensor(const Shape&, Values);
template Tensor<std::int32_t> Samples::host_tensor(const Shape&, Values);
template Tensor<std::int64_t> Samples::host_tensor(const Shape&, Values);
template Tensor<std::uint8_t> Samples::host_tensor(const Shape&, Values);
template Tensor<std::uint16_t> Samples::host_tensor(const Shape&, Values);
template Tensor<std::uint32_t> Samples::host_tensor(const Shape&, Values);
template Tensor<std::uint64_t> Samples::host_tensor(const Shape&, Values);
template Tensor<float16> Samples::host_tensor(const Shape&, Values);
template Tensor<bfloat16> Samples::host_tensor(const Shape&, Values);
template Tensor<float> Samples::host_tensor(const Shape&, Values);
template Tensor<double> Samples::host_tensor(const Shape&, Values);
template Tensor<std::complex<float>> Samples::host_tensor(const Shape&, Values);
template Tensor<std::complex<double>> Samples::host_tensor(const Shape&, Values);
template Tensor<std::int8_t> Samples::host_indices(const Shape&, std::int64_t);
template Tensor<std::int16_t> Samples::host_indices(const Shape&, std::int64_t);
template Tensor<std::int32_t> Samples::host_indices(const Shape&, std::int64_t);
template Tensor<std::int64_t> Samples::host_indices(const Shape&, std::int64_t);
template Tensor<std::uint8_t> Samples::host_indices(const Shape&, std::int64_t);
template Tensor<std::uint16_t> Samples::host_indices(const Shape&, std::int64_t);
template Tensor<std::uint32_t> Samples::host_indices(const Shape&, std::int64_t);
template Tensor<std::uint64_t> Samples::host_indices(const Shape&, std::int64_t);

}  // namespace weft::test
