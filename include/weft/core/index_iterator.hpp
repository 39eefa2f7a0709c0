#pragma once

#include <compare>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "weft/core/layout.hpp"

namespace weft::detail {

/// A random-access iterator whose element `i` is `at(i)`.
template <class At>
class IndexIterator {
 public:
  using difference_type = std::int64_t;
  using reference = std::invoke_result_t<const At&, difference_type>;
  using value_type = std::remove_cvref_t<reference>;
  using iterator_category = std::random_access_iterator_tag;

  IndexIterator() = default;
  IndexIterator(const At& at, difference_type index) : at_(at), index_(index) {}

  reference operator*() const { return at_(index_); }
  reference operator[](difference_type n) const { return at_(index_ + n); }

  IndexIterator& operator+=(difference_type n) {
    index_ += n;
    return *this;
  }
  IndexIterator& operator-=(difference_type n) { return *this += -n; }
  IndexIterator& operator++() { return *this += 1; }
  IndexIterator& operator--() { return *this -= 1; }
  IndexIterator operator++(int) { return {at_, index_++}; }
  IndexIterator operator--(int) { return {at_, index_--}; }

  friend IndexIterator operator+(const IndexIterator& it, difference_type n) {
    return {it.at_, it.index_ + n};
  }
  friend IndexIterator operator+(difference_type n, const IndexIterator& it) { return it + n; }
  friend IndexIterator operator-(const IndexIterator& it, difference_type n) { return it + -n; }
  friend difference_type operator-(const IndexIterator& a, const IndexIterator& b) {
    return a.index_ - b.index_;
  }
  friend bool operator==(const IndexIterator& a, const IndexIterator& b) {
    return a.index_ == b.index_;
  }
  friend auto operator<=>(const IndexIterator& a, const IndexIterator& b) {
    return a.index_ <=> b.index_;
  }

 private:
  At at_;
  difference_type index_ = 0;
};

/// Gives element `i` of a container by calling one of its member functions.
template <class Container, auto Member>
struct ByMember {
  decltype(auto) operator()(std::int64_t index) const { return (container->*Member)(index); }

  const Container* container = nullptr;
};

/// Gives element `i` of strided memory in row-major order, and holds no reference to the view.
/// Evenly spaced axes are merged, so a row, a column or a dense block takes no division.
template <class T>
class ByStrides {
 public:
  ByStrides() = default;

  ByStrides(T* data, const Layout& layout) : data_(data) {
    std::int64_t run = 1;
    for (int axis = layout.rank() - 1; axis >= 0; --axis) {
      const Run next{layout.shape().begin()[axis], layout.strides().begin()[axis]};
      if (next.size <= 1) continue;
      if (run > 1 && next.stride != run * step_) inner_[count_++] = {std::exchange(run, 1), step_};
      if (run == 1) step_ = next.stride;
      run *= next.size;
    }
  }

  // Iterators are copied often, so a copy takes only the runs that are in use.
  ByStrides(const ByStrides& other) { *this = other; }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it owns nothing.
  ByStrides& operator=(const ByStrides& other) {
    data_ = other.data_;
    step_ = other.step_;
    count_ = other.count_;
    for (int i = 0; i < count_; ++i) inner_[i] = other.inner_[i];
    return *this;
  }

  ~ByStrides() = default;

  T& operator()(std::int64_t index) const {
    std::int64_t offset = 0;
    for (int i = 0; i < count_; ++i) {
      offset += index % inner_[i].size * inner_[i].stride;
      index /= inner_[i].size;
    }
    return data_[offset + index * step_];
  }

 private:
  struct Run {
    std::int64_t size;
    std::int64_t stride;
  };

  T* data_ = nullptr;
  /// The stride of the outermost run.
  std::int64_t step_ = 0;
  int count_ = 0;
  Run inner_[max_rank];  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace weft::detail
