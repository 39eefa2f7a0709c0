#pragma once

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <ostream>
#include <sstream>
#include <string>

#include "weft/tensor.hpp"
#include "weft/tensor/access.hpp"

namespace weft {

/// Options for how `to_string` shows a tensor.
struct PrintOptions {
  /// The most significant digits that a float shows. With 0, a float shows as many as it takes to
  /// read the value back.
  int precision = 0;
  /// A tensor with more elements than this shows only the ends of each axis.
  std::int64_t threshold = 1000;
  /// How many items a tensor over the `threshold` shows at each end of an axis.
  std::int64_t edge_items = 3;
};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

/// The nearest double to a value rounded to some significant decimal digits.
inline double rounded_to_digits(double value, int digits) {
  if (!is_finite(value)) return value;
  // Not every standard library has `from_chars` for floats. `strtod` takes its decimal point from
  // the locale, so the point is removed and the exponent adjusted.
  std::string text = number_text(value, std::chars_format::scientific, digits - 1);
  std::erase(text, '.');
  const std::size_t mark = text.find('e') + 1;
  text = text.substr(0, mark) + std::to_string(std::stoi(text.substr(mark)) - (digits - 1));
  const double rounded = std::strtod(text.c_str(), nullptr);
  return is_finite(rounded) ? rounded : value;
}

template <RealElement T>
std::string element_text(T value, const PrintOptions& options) {
  if constexpr (Boolean<T>) {
    return value ? "true" : "false";
  } else if constexpr (IntegerElement<T>) {
    return number_text(value);
  } else {
    if (IsNan{}(Lane<Computed<T>>(value)).value) return "nan";
    const int most = options.precision > 0 ? options.precision : Limits<T>::max_digits10;
    if (!Half<T> && most >= Limits<T>::max_digits10) return number_text(Computed<T>{value});
    int digits = 1;
    while (digits < most && static_cast<T>(rounded_to_digits(value, digits)) != value) ++digits;
    return number_text(rounded_to_digits(value, digits));
  }
}

template <Float8Element T>
std::string element_text(T value, const PrintOptions& options) {
  return element_text(float{value}, options);
}

/// A complex number as Python writes it, such as `1-2.5j`.
inline std::string complex_text(const std::string& re, const std::string& im) {
  return re + (im.starts_with('-') || im.starts_with('+') ? "" : "+") + im + 'j';
}

template <ComplexElement T>
std::string element_text(T value, const PrintOptions& options) {
  return complex_text(element_text(value.real(), options), element_text(value.imag(), options));
}

inline bool has_own_format(const std::ostream& out) {
  using std::ios;
  constexpr std::streamsize usual_precision = 6;
  const ios::fmtflags unusual =
      ios::floatfield | ios::hex | ios::oct | ios::showpos | ios::showpoint | ios::uppercase;
  return (out.flags() & unusual) != 0 || out.precision() != usual_precision || out.width() != 0;
}

/// Lays out nested lists as NumPy does, and reads only the elements that are shown.
class Printer {
 public:
  template <class T, class D, class TextOf>
  static std::string print(const View<T, D>& view, const PrintOptions& options, TextOf text_of) {
    return print(view.layout(), options, [&](std::int64_t offset) {
      std::remove_const_t<T> value;
      view.device().download(&value, view.data() + offset, sizeof value);
      return text_of(value);
    });
  }

 private:
  /// Gives the text of the element at an offset.
  using TextAt = FunctionRef<std::string(std::int64_t)>;

  static std::string print(const Layout& layout, const PrintOptions& options, TextAt text_at) {
    if (options.precision < 0 || options.edge_items < 1) {
      fail<ValueError>(
          "to_string: the precision {} must be 0 or more, and the edge items {} at least 1",
          options.precision, options.edge_items);
    }
    if (layout.size() == 0) return "[]";
    Printer printer(layout, options, text_at);
    printer.append(0, 0);
    if (layout.rank() > 1) {
      // Now that the widest element is known, do it again with the columns aligned.
      printer.width_ = printer.widest_;
      printer.text_.clear();
      printer.append(0, 0);
    }
    return printer.text_;
  }

  Printer(const Layout& layout, const PrintOptions& options, TextAt text_at)
      : layout_(layout), options_(options), text_at_(text_at) {}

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
      if (i == options_.edge_items && size - i > i && layout_.size() > options_.threshold) {
        text_.append("...") += separator;
        i = size - i;
      }
      append(axis + 1, offset + i * layout_.strides()[axis]);
    }
    text_ += ']';
  }

  const Layout& layout_;
  PrintOptions options_;
  TextAt text_at_;
  std::string text_;
  std::size_t width_ = 0;
  std::size_t widest_ = 0;
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// A view's elements as nested lists. Throws `ValueError` for a negative `precision`, or
/// `edge_items` below 1.
template <class T, class D>
[[nodiscard]] std::string to_string(const View<T, D>& view, const PrintOptions& options = {}) {
  return detail::Printer::print(view, options,
                                [&](auto value) { return detail::element_text(value, options); });
}

/// A tensor's elements as nested lists. Throws `ValueError` for a negative `precision`, or
/// `edge_items` below 1.
template <class T, class D>
[[nodiscard]] std::string to_string(const Tensor<T, D>& t, const PrintOptions& options = {}) {
  return to_string(detail::Access::printed_view(t), options);
}

/// Prints a view as `to_string` gives it. If the stream's format has been changed, as by
/// `std::fixed`, `std::setprecision` or `std::setw`, each number follows that format instead.
template <class T, class D>
std::ostream& operator<<(std::ostream& out, const View<T, D>& view) {
  if (!detail::has_own_format(out)) return out << to_string(view);
  std::ostringstream element;
  element.copyfmt(out);
  element.imbue(std::locale::classic());  // A decimal comma would look like a separator.
  const std::streamsize width = out.width(0);
  const auto text_of = [&](const auto& value, std::streamsize least_width) {
    element.str({});
    element.width(least_width);
    element << value;
    return element.str();
  };
  return out << detail::Printer::print(view, {}, [&]<class E>(E value) {
           if constexpr (detail::Boolean<E>) {
             return text_of(value ? "true" : "false", width);
           } else if constexpr (ComplexElement<E>) {
             return text_of(
                 detail::complex_text(text_of(value.real(), 0), text_of(value.imag(), 0)), width);
           } else {
             return text_of(+detail::Computed<E>{value}, width);
           }
         });
}

/// Prints a tensor as `to_string` gives it. If the stream's format has been changed, as by
/// `std::fixed`, `std::setprecision` or `std::setw`, each number follows that format instead.
template <class T, class D>
std::ostream& operator<<(std::ostream& out, const Tensor<T, D>& t) {
  return out << detail::Access::printed_view(t);
}

/// Prints the name of an element type, such as `float32`.
inline std::ostream& operator<<(std::ostream& out, DType type) {
  return out << weft::to_string(type);
}

}  // namespace weft::inline WEFT_ISA
