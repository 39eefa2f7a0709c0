#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <ostream>
#include <string>

#include "weft/tensor.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The nearest double to a value rounded to some significant decimal digits.
inline double rounded_to_digits(double value, int digits) {
  const std::string text = number_text(value, std::chars_format::scientific, digits - 1);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// The shortest text that reads back as `value`.
template <Element T>
std::string element_text(T value) {
  if constexpr (Boolean<T>) {
    return value ? "true" : "false";
  } else if (IsNan{}(Lane<Computed<T>>(value)).value) {
    return "nan";
  } else if constexpr (Half<T>) {
    int digits = 1;
    while (T(rounded_to_digits(value, digits)) != value) ++digits;
    return number_text(rounded_to_digits(value, digits));
  } else {
    return number_text(value);
  }
}

/// Lays out nested lists as NumPy does. It reads only the elements that it shows.
class Printer {
 public:
  using TextAt = FunctionRef<std::string(std::int64_t)>;

  /// `text_at` gives the element at an offset.
  static std::string print(const Layout& layout, TextAt text_at) {
    if (layout.size() == 0) return "[]";
    Printer printer(layout, text_at);
    printer.append(0, 0);
    if (layout.rank() > 1) {
      // Now that the widest element is known, do it again with the columns aligned.
      printer.width_ = printer.widest_;
      printer.text_.clear();
      printer.append(0, 0);
    }
    return printer.text_;
  }

 private:
  static constexpr std::int64_t most_in_full = 1000;
  static constexpr std::int64_t edge_items = 3;

  Printer(const Layout& layout, TextAt text_at) : layout_(layout), text_at_(text_at) {}

  void append(int axis, std::int64_t offset) {
    if (axis == layout_.rank()) {
      const std::string element = text_at_(offset);
      widest_ = std::max(widest_, element.size());
      text_.append(width_ - std::min(width_, element.size()), ' ') += element;
      return;
    }
    const auto inner_axes = static_cast<std::size_t>(layout_.rank() - axis - 1);
    std::string separator = ",";
    separator.append(inner_axes, '\n')
        .append(inner_axes > 0 ? static_cast<std::size_t>(axis) + 1 : 1, ' ');
    const std::int64_t size = layout_.shape()[axis];
    text_ += '[';
    for (std::int64_t i = 0; i < size; ++i) {
      if (i > 0) text_ += separator;
      if (i == edge_items && size > 2 * edge_items && layout_.size() > most_in_full) {
        text_.append("...") += separator;
        i = size - edge_items;
      }
      append(axis + 1, offset + i * layout_.strides()[axis]);
    }
    text_ += ']';
  }

  const Layout& layout_;
  TextAt text_at_;
  std::string text_;
  std::size_t width_ = 0;
  std::size_t widest_ = 0;
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Prints nested lists. Of more than 1000 elements, only the ends of each axis are shown.
template <class T, class D>
std::ostream& operator<<(std::ostream& out, const View<T, D>& view) {
  return out << detail::Printer::print(view.layout(), [&](std::int64_t offset) {
           std::remove_const_t<T> value;
           view.device().download(&value, view.data() + offset, sizeof value);
           return detail::element_text(value);
         });
}

template <class T, class D>
std::ostream& operator<<(std::ostream& out, const Tensor<T, D>& t) {
  return out << t.view();
}

/// Prints the name that `to_string` gives.
inline std::ostream& operator<<(std::ostream& out, DType type) {
  return out << to_string(type);
}

}  // namespace weft::inline WEFT_ISA
