#pragma once

#include <compare>
#include <cstdint>
#include <iterator>
#include <type_traits>

namespace weft::detail {

/// A random-access iterator whose element `i` is `(source->*At)(i)`.
template <class Source, auto At>
class IndexIterator {
 public:
  using difference_type = std::int64_t;
  using reference = std::invoke_result_t<decltype(At), const Source*, difference_type>;
  using value_type = std::remove_cvref_t<reference>;
  using iterator_category = std::random_access_iterator_tag;

  IndexIterator() = default;
  IndexIterator(const Source* source, difference_type index) : source_(source), index_(index) {}

  reference operator*() const { return (source_->*At)(index_); }
  reference operator[](difference_type n) const { return *(*this + n); }

  IndexIterator& operator+=(difference_type n) {
    index_ += n;
    return *this;
  }
  IndexIterator& operator-=(difference_type n) { return *this += -n; }
  IndexIterator& operator++() { return *this += 1; }
  IndexIterator& operator--() { return *this -= 1; }
  IndexIterator operator++(int) { return {source_, index_++}; }
  IndexIterator operator--(int) { return {source_, index_--}; }

  friend IndexIterator operator+(IndexIterator it, difference_type n) { return it += n; }
  friend IndexIterator operator+(difference_type n, IndexIterator it) { return it += n; }
  friend IndexIterator operator-(IndexIterator it, difference_type n) { return it -= n; }
  friend difference_type operator-(IndexIterator a, IndexIterator b) { return a.index_ - b.index_; }
  friend bool operator==(IndexIterator a, IndexIterator b) { return a.index_ == b.index_; }
  friend auto operator<=>(IndexIterator a, IndexIterator b) { return a.index_ <=> b.index_; }

 private:
  const Source* source_ = nullptr;
  difference_type index_ = 0;
};

}  // namespace weft::detail
