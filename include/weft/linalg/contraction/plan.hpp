#pragma once

// How two operands of a contraction are multiplied.

#include <algorithm>
#include <bit>

#include "weft/linalg/contraction/labels.hpp"

namespace weft::detail::inline WEFT_ISA {

namespace contraction_tuning {
/// A product with this many rows repays packing its other factor again.
inline constexpr double rows_to_repay_packing = 128;
/// Copying a factor is quicker than multiplying it in pieces of fewer elements than this.
inline constexpr double least_piece = 512;
/// Where the batch is the innermost axis, `matmul` must gather its factors, which pays only if each
/// element is used about this often.
inline constexpr double uses_to_repay_gathering = 8;
/// A matrix product with fewer terms than this is mostly overhead.
inline constexpr double fewest_terms = 4;
}  // namespace contraction_tuning

/// Whether `matmul` is quicker than summing an element-wise product as it is computed.
inline bool suits_matmul(const LabelledLayout& larger, const LabelledLayout& smaller, LabelSet kept,
                         const ByLabel& sizes) {
  const LabelSet both = larger.set() & smaller.set();
  const LabelSet either = larger.set() | smaller.set();
  if (both == either || (either & ~kept) == 0) return false;
  if (std::popcount(either) > max_rank) return true;
  const LabelSet batch = both & kept;
  if (combined_size(either & ~batch, sizes) < contraction_tuning::fewest_terms) return false;
  const double uses = 2 / (1 / combined_size(larger.set() & ~both, sizes) +
                           1 / combined_size(smaller.set() & ~both, sizes));
  return !is_among(larger.labels().back(), batch) ||
         uses >= contraction_tuning::uses_to_repay_gathering;
}

/// How two operands are multiplied. Each of their labels must be in both, or be kept.
struct Pairing {
  /// Plans a product with the labels `kept`, if possible in the order that they have in `output`.
  WEFT_NOINLINE Pairing(const LabelledLayout& a, const LabelledLayout& b, LabelSet kept,
                        const Labels& output, const ByLabel& sizes) {
    const auto span = [&](LabelSet set) { return combined_size(set, sizes); };
    const bool is_a_larger = span(a.set()) >= span(b.set());
    const LabelledLayout& larger = is_a_larger ? a : b;
    const LabelledLayout& smaller = is_a_larger ? b : a;
    const Labels memory_order = larger.labels() + smaller.labels();
    const LabelSet both = a.set() & b.set();
    const LabelSet result = (a.set() | b.set()) & kept;
    const Labels wanted =
        filter_labels((result & ~set_of(output)) == 0 ? output : memory_order, result);
    batch = wanted;
    depth = filter_labels(memory_order, ~kept);
    uses_matmul = suits_matmul(larger, smaller, kept, sizes);
    if (!uses_matmul) return;

    // The right factor gives the result its last axis. Against a vector either side would, so a
    // matrix takes the one on which its rows are dense.
    is_swapped = smaller.set() == both ? is_among(larger.labels().back(), kept) == is_a_larger
                                       : is_among(filter_labels(wanted, ~both).back(), a.set());
    const auto lines_of = [&](const LabelledLayout& own, const LabelledLayout& other) {
      // Whichever of the operand and the result is larger keeps its order, and is not copied.
      const Labels all =
          filter_labels(span(own.set()) > span(result) ? own.labels() : wanted, own.set() & ~both);
      const Labels run = own.last_run(all, sizes);
      const double count = span(set_of(run));
      const bool stays_in_place =
          own.last_run(depth, sizes) == depth &&
          count * span(set_of(depth)) >= contraction_tuning::least_piece &&
          count >= std::min(span(other.set() & ~both), contraction_tuning::rows_to_repay_packing);
      return stays_in_place ? run : all;
    };
    rows = is_swapped ? lines_of(b, a) : lines_of(a, b);
    columns = is_swapped ? lines_of(a, b) : lines_of(b, a);
    batch = filter_labels(wanted, ~set_of(rows + columns));
  }

  /// The result has these three groups of axes, in this order. A factor may lack some of the batch.
  Labels batch;
  Labels rows;
  Labels columns;
  /// The labels that are summed.
  Labels depth;
  /// Whether `matmul` is used, and not an element-wise product that is summed as it is computed.
  bool uses_matmul = false;
  /// Whether the second operand is the left factor.
  bool is_swapped = false;
};

}  // namespace weft::detail::inline WEFT_ISA
