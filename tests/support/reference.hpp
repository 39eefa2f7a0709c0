#pragma once

// The oracle: a device that does everything one element at a time, in the most obvious way. It is
// written against the public contract alone, and claims not to be the host, as a GPU would.

#include <cstdint>
#include <cstring>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/weft.hpp"

namespace weft::test {

struct Reference {
  static constexpr bool is_host = false;
  int ordinal = 0;

  friend bool operator==(Reference, Reference) = default;

  static Buffer allocate(std::size_t bytes) {
    std::vector<std::uint64_t> memory(bytes / sizeof(std::uint64_t) + 1);
    void* const data = memory.data();
    return Buffer::owning(data, std::move(memory));
  }
  static void upload(void* to, const void* from, std::size_t bytes) {
    std::memcpy(to, from, bytes);
  }
  static void download(void* to, const void* from, std::size_t bytes) {
    std::memcpy(to, from, bytes);
  }

  template <class T>
  static void copy(Operand<T> out, Operand<const T> in) {
    map([](T value) { return value; }, out, in);
  }

  template <class F, class R, class... Ts>
  static void map(const F& f, Operand<R> out, Operand<const Ts>... inputs) {
    for (Walk p(out.layout.shape()); p.is_inside(); p.advance()) p.at(out) = f(p.at(inputs)...);
  }

  template <class Reduction, class R, class... Ts>
  static void reduce(const Reduction& reduction, const Shape& shape, Operand<R> out,
                     Operand<const Ts>... inputs) {
    using Total = typename Reduction::Total;
    for (Walk kept(out.layout.shape()); kept.is_inside(); kept.advance()) {
      Total total = reduction.identity;
      for (Walk p(shape, kept); p.is_inside(); p.advance()) {
        total = reduction.combine(total, static_cast<Total>(reduction.element(p.at(inputs)...)));
      }
      kept.at(out) = reduction.finish(total);
    }
  }

  template <class Beats, class T>
  static void arg_reduce(Beats beats, Operand<std::int64_t> out, Operand<const T> in) {
    for (Walk kept(out.layout.shape()); kept.is_inside(); kept.advance()) {
      T best{};
      std::int64_t position = 0;
      for (Walk p(in.layout.shape(), kept); p.is_inside(); p.advance(), ++position) {
        if (position > 0 && !beats(p.at(in), best)) continue;
        best = p.at(in);
        kept.at(out) = position;
      }
    }
  }

  template <class T, class I>
  static bool gather(int axis, Operand<T> out, Operand<const T> source, Operand<const I> index) {
    for (Walk p(out.layout.shape()); p.is_inside(); p.advance()) {
      const T* element = p.indexed(source, axis, p.at(index));
      if (element == nullptr) return false;
      p.at(out) = *element;
    }
    return true;
  }

  template <class Combine, class T, class I>
  static bool scatter(Combine combine, int axis, const Shape& shape, Operand<T> target,
                      Operand<const I> index, Operand<const T> values) {
    bool is_valid = true;
    for (Walk p(shape); p.is_inside(); p.advance()) {
      T* element = p.indexed(target, axis, p.at(index));
      if (element != nullptr) *element = combine(*element, p.at(values));
      is_valid = is_valid && element != nullptr;
    }
    return is_valid;
  }

  template <class T>
  static void compact(const Shape& shape, Operand<const bool> mask, Operand<const T> values,
                      FunctionRef<T*(std::int64_t)> allocate_result) {
    std::vector<T> kept;
    for (Walk p(shape); p.is_inside(); p.advance()) {
      if (p.at(mask)) kept.push_back(p.at(values));
    }
    std::copy(kept.begin(), kept.end(), allocate_result(std::ssize(kept)));
  }

  template <class T>
  static void find(Operand<const T> values,
                   FunctionRef<std::int64_t*(std::int64_t)> allocate_result) {
    std::vector<std::int64_t> found;
    for (Walk p(values.layout.shape()); p.is_inside(); p.advance()) {
      if (p.at(values) != T{}) found.insert(found.end(), p.position().begin(), p.position().end());
    }
    std::copy(found.begin(), found.end(),
              allocate_result(std::ssize(found) / values.layout.rank()));
  }

  template <class Combine, class Total, class R, class T>
  static void scan(Combine combine, Total identity, int axis, Operand<R> out, Operand<const T> in) {
    Shape starts = out.layout.shape();
    starts[axis] = 1;
    for (Walk line(starts); line.is_inside(); line.advance()) {
      Total total = identity;
      for (Walk p(out.layout.shape(), line); p.is_inside(); p.advance()) {
        total = combine(total, static_cast<Total>(p.at(in)));
        p.at(out) = static_cast<R>(total);
      }
    }
  }

  template <class K>
  static void sort(Operand<K> keys, std::int64_t /*first*/, std::int64_t /*last*/) {
    const std::int64_t length = keys.layout.shape()[-1];
    for (K* line = keys.data; line != keys.data + keys.layout.size(); line += length) {
      std::sort(line, line + length);
    }
  }

  template <class K>
  static void argsort(Operand<std::int64_t> out, Operand<K> keys) {
    const std::int64_t length = keys.layout.shape()[-1];
    std::vector<std::int64_t> order(static_cast<std::size_t>(length));
    for (K* line = keys.data; line != keys.data + keys.layout.size(); line += length) {
      std::iota(order.begin(), order.end(), 0);
      std::stable_sort(order.begin(), order.end(),
                       [&](auto a, auto b) { return line[a] < line[b]; });
      out.data = std::copy_n(order.begin(), out.layout.shape()[-1], out.data);
    }
  }

  template <class T>
  static void matmul(Operand<T> out, Operand<const T> a, Operand<const T> b) {
    for (Walk p(out.layout.shape()); p.is_inside(); p.advance()) {
      T total{};
      for (std::int64_t k = 0; k < a.layout.shape()[-1]; ++k)
        total += *p.indexed(a, -1, k) * *p.indexed(b, -2, k);
      p.at(out) = total;
    }
  }

 private:
  /// Steps through the coordinates of a shape in row-major order.
  class Walk {
   public:
    explicit Walk(const Shape& shape);
    /// Only over the axes where `fixed` walks a size of 1. The others keep its coordinates.
    Walk(const Shape& shape, const Walk& fixed);

    [[nodiscard]] bool is_inside() const { return is_inside_; }
    [[nodiscard]] const Shape& position() const { return position_; }
    void advance();

    template <class T>
    [[nodiscard]] T& at(Operand<T> operand) const {
      return operand.data[offset(operand.layout, position_)];
    }

    /// The element with `index` in place of this position's coordinate, or null if there is none.
    template <class T, class I>
    [[nodiscard]] T* indexed(Operand<T> operand, int axis, I index) const {
      const std::int64_t size = operand.layout.shape()[axis];
      if (std::cmp_less(index, -size) || std::cmp_greater_equal(index, size)) return nullptr;
      Shape moved = position_;
      moved[axis] = (static_cast<std::int64_t>(index) + size) % size;
      return operand.data + offset(operand.layout, moved);
    }

   private:
    static std::int64_t offset(const Layout& layout, const Shape& position);

    Shape sizes_;
    Shape position_;
    bool is_inside_ = true;
  };
};

}  // namespace weft::test
