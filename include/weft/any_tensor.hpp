#pragma once

#include <utility>

#include "weft/ops/elementwise/math.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft {
namespace detail {
struct AnyAccess;
}

/// A CPU tensor whose element type is known only at run time.
class AnyTensor {
 public:
  /// A `float32` tensor of shape `[0]`.
  AnyTensor() = default;

  /// Shares the buffer of `t`, as a copy of the tensor would.
  template <Element T>
  AnyTensor(const Tensor<T>& t) : dtype_(dtype_of<T>) {
    // Beside a `MutableView`, a copy has elements of its own.
    const Tensor<T> copy = t;  // NOLINT(performance-unnecessary-copy-initialization)
    first_bytes_ = detail::Access::wrap(detail::Access::buffer(copy),
                                        reinterpret_cast<const unsigned char*>(copy.view().data()),
                                        copy.layout(), Cpu{});
  }

  /// A copy of the elements of a view.
  template <class T, class = detail::ThisIsa>
  AnyTensor(const View<T>& view) : AnyTensor(detail::tensor_of(view).clone()) {}

  /// The element type.
  [[nodiscard]] DType dtype() const { return dtype_; }
  /// The size of each axis.
  [[nodiscard]] const Shape& shape() const { return first_bytes_.shape(); }

  /// The same elements as a `Tensor<T>`, with no copy. Throws `ValueError` unless `T` has the held
  /// `DType`.
  template <Element T>
  [[nodiscard]] Tensor<T> as() const {
    if (dtype_ != dtype_of<T>) {
      detail::fail<ValueError>("as: the tensor holds {}, not {}", dtype_, dtype_of<T>);
    }
    return detail::Access::wrap(detail::Access::buffer(first_bytes_),
                                reinterpret_cast<const T*>(first_bytes_.view().data()),
                                first_bytes_.layout(), Cpu{});
  }

  /// Calls `f` with the typed tensor and returns its result, which must have one type for all
  /// element types. A half type that `f` does not accept throws `ValueError`. So do the complex
  /// types and the floats of 8 bits, for which `f` is never instantiated.
  template <class F>
  decltype(auto) visit(F&& f) const {  // NOLINT(modernize-use-nodiscard)
    return detail::visit_dtype(dtype_, [&]<class T>(std::type_identity<T>) -> decltype(auto) {
      return call<T>(std::forward<F>(f));
    });
  }

  /// Calls `f` with the typed tensor, of any element type, and returns its result, which must have
  /// one type for all. A half type or a float of 8 bits that `f` does not accept throws
  /// `ValueError`.
  template <class F>
  decltype(auto) visit_all(F&& f) const {  // NOLINT(modernize-use-nodiscard)
    return detail::visit_all_dtypes(dtype_, [&]<class T>(std::type_identity<T>) -> decltype(auto) {
      return call<T>(std::forward<F>(f));
    });
  }

  /// A `Tensor<T>` of the same shape, with the elements converted as by `weft::cast`. Converting
  /// complex elements to a real type other than `bool` throws `ValueError`.
  template <Element T, class = detail::ThisIsa>
  [[nodiscard]] Tensor<T> cast() const {
    const auto converted = [](const auto& t) { return weft::cast<T>(t); };
    if constexpr (ComplexElement<T> || detail::Boolean<T>) {
      return visit_all(converted);
    } else {
      if (detail::is_complex(dtype_)) {
        detail::fail<ValueError>("cast: {} does not convert to {}; use real, imag or abs", dtype_,
                                 dtype_of<T>);
      }
      if (dtype_ == DType::float8_e4m3) return converted(as<float8_e4m3>());
      if (dtype_ == DType::float8_e5m2) return converted(as<float8_e5m2>());
      return visit(converted);
    }
  }

 private:
  friend struct detail::AnyAccess;

  template <class T, class F>
  decltype(auto) call(F&& f) const {  // NOLINT(modernize-use-nodiscard)
    Tensor<T> typed = as<T>();
    if constexpr (std::is_invocable_v<F, Tensor<T>>) {
      return std::forward<F>(f)(std::move(typed));
    } else if constexpr (std::is_invocable_v<F, Tensor<T>&> ||
                         !(detail::Half<T> || Float8Element<T>)) {
      return std::forward<F>(f)(typed);
    } else {
      detail::fail<ValueError>("visit: the callable does not accept {}", dtype_);
      return call<float>(std::forward<F>(f));  // Never reached, but gives the return type.
    }
  }

  /// The buffer, the address and the layout. The strides count whole elements, and not bytes.
  Tensor<unsigned char> first_bytes_;
  DType dtype_ = DType::float32;
};

namespace detail {

/// What files and other libraries need of a tensor: its memory, whatever the element type.
struct AnyAccess {
  static AnyTensor wrap(DType dtype, Buffer buffer, const void* data, const Layout& layout) {
    AnyTensor result;
    result.first_bytes_ =
        Access::wrap(std::move(buffer), static_cast<const unsigned char*>(data), layout, Cpu{});
    result.dtype_ = dtype;
    return result;
  }

  /// The tensor's memory, typed as bytes. The layout still counts whole elements.
  static const Tensor<unsigned char>& first_bytes(const AnyTensor& t) { return t.first_bytes_; }
};

}  // namespace detail
}  // namespace weft
