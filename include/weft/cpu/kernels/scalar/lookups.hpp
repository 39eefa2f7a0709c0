#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/scalar/jobs.hpp"
#include "weft/cpu/kernels/scalar/locator.hpp"
#include "weft/cpu/runtime/threads.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T, class Knot>
void scalar_kernel(const BinCounting<T, Knot>& job) {
  const std::int64_t size = std::ssize(job.values);
  const Locator<Knot> count_up_to(job.edges.data(), std::ssize(job.edges), size);
  const std::int64_t pieces = job.counts.layout.shape()[0];
  const auto start_of = [&](std::int64_t piece) {
    return job.values.data() + size * piece / pieces;
  };
  const auto count_pieces = [&](std::int64_t first, std::int64_t last) {
    std::int64_t* const counts = job.counts.data + first * job.counts.layout.strides()[0];
    std::for_each(start_of(first), start_of(last), [&, last_edge = job.edges.back()](T element) {
      const auto x = static_cast<Knot>(element);
      ++counts[count_up_to(x) - std::int64_t{Equal::scalar(x, last_edge)}];
    });
  };
  parallel_for(pieces, work_of(size, tuning::indexed_element_cost), count_pieces);
}

template <class T, class IsFound>
void look_up_each(std::span<const T> sought, bool* found, const IsFound& is_found) {
  const auto look_up = [&](std::int64_t first, std::int64_t last) {
    std::transform(sought.data() + first, sought.data() + last, found + first, is_found);
  };
  parallel_for(std::ssize(sought), work_of(std::ssize(sought), tuning::indexed_element_cost),
               look_up);
}

template <class T>
void scalar_kernel(const TableLookup<T>& job) {
  // The last entry stands for all that lies outside the range.
  CachedVector<std::uint8_t> table(job.width + 2);
  const auto entry = [least = job.least, outside = job.width + 1,
                      entries = table.data()](T x) -> std::uint8_t& {
    return entries[std::min(static_cast<std::uint64_t>(x) - least, outside)];
  };
  for (const T value : job.values) entry(value) = 1;
  look_up_each(job.sought, job.found, [entry](T x) { return entry(x) != 0; });
}

template <class T>
void scalar_kernel(const SortedLookup<T>& job) {
  const Locator count_up_to(job.sorted.data(), std::ssize(job.sorted), std::ssize(job.sought));
  look_up_each(job.sought, job.found, [&count_up_to, sorted = job.sorted.data()](Computed<T> x) {
    return Equal::scalar(sorted[std::max<std::int64_t>(count_up_to(x) - 1, 0)], x);
  });
}

}  // namespace weft::detail::inline WEFT_ISA
