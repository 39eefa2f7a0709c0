#pragma once

// `std::format` of tensors, where the standard library has it. Elsewhere this header adds nothing.

#include "weft/core/hide_min_max.inc"

#include <version>

#include "weft/weft.hpp"

#if defined(__cpp_lib_format)

#include <format>
#include <string>
#include <string_view>

/// Formats a `float16` or a `bfloat16`, with the options of a `float`.
template <weft::detail::Half H>
struct std::formatter<H> : formatter<float> {
  template <class Context>
  auto format(H value, Context& context) const {
    return formatter<float>::format(float{value}, context);
  }
};

/// Formats a view. The options apply to each number, as in `std::format("{:.2f}", view)`. A width
/// or precision that is not literal does not compile, or in `std::vformat` throws `ValueError`.
template <class T, class D>
struct std::formatter<weft::View<T, D>> {
  using Element = std::remove_const_t<T>;

  constexpr auto parse(format_parse_context& context) {
    const auto end = formatter<weft::detail::RealOf<Element>>().parse(context);
    options_ = {context.begin(), end};
    if (options_.find('{') != string_view::npos) weft_needs_a_literal_width_and_precision();
    return end;
  }

  template <class Context>
  auto format(const weft::View<T, D>& view, Context& context) const {
    const std::string pattern = "{:" + std::string(options_) + "}";
    const auto number = [&](weft::detail::RealOf<Element> value) {
      return options_.empty() ? weft::detail::element_text(value, {})
                              : std::vformat(pattern, std::make_format_args(value));
    };
    const auto text_of = [&](Element value) {
      if constexpr (weft::ComplexElement<Element>) {
        return weft::detail::complex_text(number(value.real()), number(value.imag()));
      } else {
        return number(value);
      }
    };
    return std::format_to(context.out(), "{}", weft::detail::Printer::print(view, {}, text_of));
  }

 private:
  /// Not constexpr on purpose: a pattern that is checked while compiling then fails with an error
  /// that shows this function's name.
  static void weft_needs_a_literal_width_and_precision() {
    weft::detail::fail<weft::ValueError>("format: a tensor's width and precision must be literal");
  }

  string_view options_;
};

/// Formats a tensor. The options apply to each number, as in `std::format("{:.2f}", t)`.
template <class T, class D>
struct std::formatter<weft::Tensor<T, D>> : formatter<weft::View<const T, D>> {
  template <class Context>
  auto format(const weft::Tensor<T, D>& t, Context& context) const {
    return formatter<weft::View<const T, D>>::format(weft::detail::Access::printed_view(t),
                                                     context);
  }
};

/// Formats a mutable view. The options apply to each number.
template <class T, class D>
struct std::formatter<weft::MutableView<T, D>> : formatter<weft::View<T, D>> {};

/// Formats a shape as `to_string` does, with the options of a string.
template <>
struct std::formatter<weft::Shape> : formatter<string> {
  template <class Context>
  auto format(const weft::Shape& shape, Context& context) const {
    return formatter<string>::format(to_string(shape), context);
  }
};

/// Formats an element type's name, with the options of a string.
template <>
struct std::formatter<weft::DType> : formatter<string_view> {
  template <class Context>
  auto format(weft::DType type, Context& context) const {
    return formatter<string_view>::format(to_string(type), context);
  }
};

#endif

#include "weft/core/restore_min_max.inc"
