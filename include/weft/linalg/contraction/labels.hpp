#pragma once

// The axes of a contraction go by labels, which its operands share. Nothing here has an element
// type.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "weft/core/rearrange.hpp"
#include "weft/cpu/runtime/cached_vector.hpp"

namespace weft::detail::inline WEFT_ISA {

inline constexpr int label_count = 64;

/// A list of labels, which are numbers below `label_count`. It is a string, since a short one needs
/// no allocation.
using Labels = std::basic_string<char, std::char_traits<char>, BlockAllocator<char>>;

/// A bit for each label.
using LabelSet = std::uint64_t;

/// A size or a stride for each label.
class ByLabel {
 public:
  explicit ByLabel(std::int64_t each) { values_.fill(each); }

  std::int64_t& operator[](char label) { return values_[static_cast<std::size_t>(label)]; }
  std::int64_t operator[](char label) const { return values_[static_cast<std::size_t>(label)]; }

 private:
  std::array<std::int64_t, label_count> values_;
};

inline bool is_among(char label, LabelSet set) {
  return (set >> label & 1U) != 0;
}

inline LabelSet set_of(const Labels& labels) {
  LabelSet set = 0;
  for (const char label : labels) set |= LabelSet{1} << label;
  return set;
}

/// The `labels` that are in a set, in their order and each once.
inline Labels filter_labels(const Labels& labels, LabelSet set) {
  Labels kept;
  for (const char label : labels) {
    if (is_among(label, set & ~set_of(kept))) kept += label;
  }
  return kept;
}

/// The number of elements that some labels span. It is a double, since a plan that is rejected may
/// be huge.
inline double combined_size(LabelSet set, const ByLabel& sizes) {
  double count = 1;
  for (; set != 0; set &= set - 1)
    count *= static_cast<double>(sizes[static_cast<char>(std::countr_zero(set))]);
  return count;
}

inline Shape shape_of(const Labels& labels, const ByLabel& sizes) {
  Shape shape;
  for (const char label : labels) shape.push_back(sizes[label]);
  return shape;
}

/// A layout whose axes are found by label. A repeated label is a diagonal, and an axis of size 1 is
/// left out, so that it broadcasts.
class LabelledLayout {
 public:
  WEFT_NOINLINE LabelledLayout(const Layout& layout, const Labels& labels) {
    for (int axis = 0; axis < layout.rank(); ++axis) {
      if (layout.shape()[axis] == 1) continue;
      const char label = labels[static_cast<std::size_t>(axis)];
      if (!is_among(label, set_)) labels_ += label;
      set_ |= LabelSet{1} << label;
      strides_[label] += layout.strides()[axis];
    }
    const auto is_outer = [&](char a, char b) {
      return std::abs(strides_[a]) > std::abs(strides_[b]);
    };
    for (auto next = labels_.begin(); next != labels_.end(); ++next)
      std::rotate(std::upper_bound(labels_.begin(), next, *next, is_outer), next, next + 1);
  }

  /// The labels in the order of memory, from the largest stride to the least.
  [[nodiscard]] const Labels& labels() const { return labels_; }
  [[nodiscard]] LabelSet set() const { return set_; }

  /// The same elements with an axis for each label, which has size 1 if this layout lacks it.
  [[nodiscard]] WEFT_NOINLINE Placement along(const Labels& labels, const ByLabel& sizes) const {
    Placement result;
    for (const char label : labels)
      result.add_axis(is_among(label, set_) ? sizes[label] : 1, strides_[label]);
    return result;
  }

  /// The longest tail of `labels` that can become one axis with no copy.
  [[nodiscard]] Labels last_run(const Labels& labels, const ByLabel& sizes) const {
    std::size_t first = labels.empty() ? 0 : labels.size() - 1;
    while (first > 0 &&
           strides_[labels[first - 1]] == strides_[labels[first]] * sizes[labels[first]])
      --first;
    return labels.substr(first);
  }

 private:
  Labels labels_;
  LabelSet set_ = 0;
  ByLabel strides_{0};
};

}  // namespace weft::detail::inline WEFT_ISA
