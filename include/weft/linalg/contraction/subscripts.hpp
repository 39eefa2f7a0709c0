#pragma once

// From the text of an `einsum` to labels.

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "weft/linalg/contraction/labels.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A sum of products: the label of each axis of each operand, and of the result.
struct Contraction {
  CachedVector<Labels> inputs;
  Labels output;
  ByLabel sizes{1};
};

class SubscriptReader {
 public:
  explicit SubscriptReader(std::string_view text) : text_(text) {}

  WEFT_NOINLINE Contraction read(const CachedVector<Shape>& shapes) {
    const std::size_t arrow = text_.find("->");
    std::string_view inputs = text_.substr(0, arrow);
    const auto count = static_cast<std::size_t>(std::count(inputs.begin(), inputs.end(), ',')) + 1;
    if (count != shapes.size())
      fail<ValueError>("einsum: \"{}\" is for {} operands, not {}", text_, count, shapes.size());
    for (const Shape& shape : shapes) {
      const std::size_t comma = inputs.find(',');
      read_input(inputs.substr(0, comma), shape);
      inputs.remove_prefix(comma + 1);
    }
    if (arrow != std::string_view::npos) {
      read_output(text_.substr(arrow + 2));
    } else {
      result_.output = with_ellipsis({{}, 0}, ellipsis_rank_);
      for (char label = max_rank; label < label_count; ++label) {
        if (is_among(label, seen_ & ~repeated_)) result_.output += label;
      }
    }
    if (result_.output.size() > max_rank) {
      fail<ShapeError>("einsum: \"{}\" gives rank {}, which is over the limit of {}", text_,
                       result_.output.size(), max_rank);
    }
    return result_;
  }

 private:
  /// The character of each label. The labels below `max_rank` are for the axes of an ellipsis, and
  /// are aligned at the end so that those axes broadcast.
  static constexpr std::string_view alphabet =
      "............ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  static_assert(alphabet.size() == label_count && alphabet.find('A') == max_rank);
  static constexpr std::string_view dots = "...";

  struct Term {
    Labels letters;
    /// How many letters come before the ellipsis, if there is one.
    std::size_t ellipsis_at = Labels::npos;

    [[nodiscard]] bool has_ellipsis() const { return ellipsis_at != Labels::npos; }
  };

  static std::string_view name_of(char label) {
    return label < max_rank ? dots : alphabet.substr(static_cast<std::size_t>(label), 1);
  }

  static Labels with_ellipsis(Term term, int rank) {
    for (char label = max_rank - 1; label >= max_rank - rank; --label)
      term.letters.insert(term.ellipsis_at, 1, label);
    return term.letters;
  }

  [[nodiscard]] Term term_of(std::string_view text) const {
    Term term;
    for (; !text.empty(); text.remove_prefix(1)) {
      if (text.starts_with(dots)) {
        if (term.has_ellipsis())
          fail<ValueError>("einsum: \"{}\" has two ellipses in a term", text_);
        term.ellipsis_at = term.letters.size();
        text.remove_prefix(dots.size() - 1);
      } else if (const auto label = alphabet.find(text[0], max_rank); label != Labels::npos) {
        term.letters += static_cast<char>(label);
      } else if (text[0] != ' ') {
        fail<ValueError>(R"(einsum: "{}" has '{}' where a letter or "..." is needed)", text_,
                         text.substr(0, 1));
      }
    }
    return term;
  }

  void read_input(std::string_view text, const Shape& shape) {
    const Term term = term_of(text);
    const std::size_t operand = result_.inputs.size();
    if (term.has_ellipsis() ? term.letters.size() > shape.size()
                            : term.letters.size() != shape.size()) {
      fail<ShapeError>("einsum: \"{}\" names {} axes, but operand {} has shape {}", text,
                       term.letters.size(), operand, shape);
    }
    const auto unnamed = static_cast<int>(shape.size() - term.letters.size());
    ellipsis_rank_ = std::max(ellipsis_rank_, unnamed);
    const Labels& labels = result_.inputs.emplace_back(with_ellipsis(term, unnamed));
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      const char label = labels[axis];
      if (shape[axis] != shape[labels.find(label)]) {
        fail<ShapeError>("einsum: the axes '{}' of operand {}, of shape {}, differ in size",
                         name_of(label), operand, shape);
      }
      std::int64_t& size = result_.sizes[label];
      if (size == 1) size = shape[axis];
      if (shape[axis] != size && shape[axis] != 1) {
        fail<ShapeError>("einsum: '{}' has size {} in operand {}, of shape {}, but {} before it",
                         name_of(label), shape[axis], operand, shape, size);
      }
      repeated_ |= seen_ & LabelSet{1} << label;
      seen_ |= LabelSet{1} << label;
    }
  }

  void read_output(std::string_view text) {
    const Term term = term_of(text);
    for (const char label : term.letters) {
      if (!is_among(label, seen_)) {
        fail<ValueError>("einsum: the result of \"{}\" has '{}', which no operand has", text_,
                         name_of(label));
      }
      if (term.letters.find(label) != term.letters.rfind(label))
        fail<ValueError>("einsum: the result of \"{}\" has '{}' twice", text_, name_of(label));
    }
    if (ellipsis_rank_ > 0 && !term.has_ellipsis()) {
      fail<ValueError>(R"(einsum: the result of "{}" needs "..." for {} unnamed axes)", text_,
                       ellipsis_rank_);
    }
    result_.output = with_ellipsis(term, ellipsis_rank_);
  }

  std::string_view text_;
  Contraction result_;
  LabelSet seen_ = 0;
  LabelSet repeated_ = 0;
  int ellipsis_rank_ = 0;
};

}  // namespace weft::detail::inline WEFT_ISA
