#pragma once

// Tensors and views to and from Python's arrays, whichever library binds the function.

#include <exception>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "weft/interop/python/foreign_array.hpp"
#include "weft/interop/python/numpy_array.hpp"
#include "weft/weft.hpp"

namespace weft::detail::python {

template <class A>
inline constexpr bool is_host_array = std::is_same_v<A, AnyTensor>;
template <class T>
inline constexpr bool is_host_array<Tensor<T>> = true;
template <class T>
inline constexpr bool is_host_array<View<T>> = true;

/// What a bound function may take.
template <class A>
concept HostArray = is_host_array<A>;

template <class A>
inline constexpr bool is_writable_view = false;
template <class T>
inline constexpr bool is_writable_view<View<T>> = Mutable<T>;

template <HostArray A>
constexpr std::optional<DType> dtype_held() {
  if constexpr (std::is_same_v<A, AnyTensor>) {
    return std::nullopt;
  } else {
    return dtype_of<typename A::value_type>;
  }
}

inline constexpr std::string_view annotation_start = "numpy.typing.NDArray[";

/// Its `text` is the type as a signature shows it, in the array that the binders ask for.
template <HostArray A>
inline constexpr auto annotation = [] {
  constexpr std::optional<DType> dtype = dtype_held<A>();
  constexpr std::string_view package = dtype == DType::bfloat16 ? "ml_dtypes." : "numpy.";
  constexpr std::string_view name = !dtype                    ? "generic"
                                    : dtype == DType::boolean ? "bool_"
                                                              : to_string(*dtype);
  constexpr auto length = annotation_start.size() + package.size() + name.size() + sizeof("]");
  struct {
    char text[length];  // NOLINT(modernize-avoid-c-arrays)
  } joined{};
  char* end = joined.text;
  for (const auto part : {annotation_start, package, name}) end += part.copy(end, part.size());
  *end = ']';
  return joined;
}();

/// Makes `value` refer to the elements of `source`, or notes why not. A view owns nothing, so
/// `keep` is given the object that must outlast it, and says whether a call is there to keep it.
template <HostArray A, class Keep>
bool load(A& value, PyObject* source, bool may_copy, Keep keep) {
  ForeignArray array;
  try {
    if (!array.open(source, dtype_held<A>(), may_copy && !is_writable_view<A>)) return false;
  } catch (const std::exception& error) {
    return refuse("{}", error.what());
  }
  if constexpr (is_writable_view<A>) {
    if (array.is_unversioned) {
      return refuse(
          "expected a writable array, but got one that counts as read-only, since its DLPack has "
          "no version to say otherwise; of an older PyTorch's tensor, pass its numpy()");
    }
    if (!array.is_writable) return refuse("expected a writable array, but got a read-only one");
    if (may_repeat_elements(array.layout)) {
      return refuse("expected a writable array, but got one whose elements may overlap");
    }
  }
  if constexpr (std::is_same_v<A, AnyTensor>) {
    value =
        AnyAccess::wrap(array.dtype, Loan::of(std::move(array.owner)), array.data, array.layout);
  } else if constexpr (auto* const data = static_cast<typename A::value_type*>(array.data);
                       is_view<A>) {
    value = make_view(data, array.layout, Cpu{});
    return keep(std::move(array.owner)) || !array.is_copy;
  } else {
    value = Access::wrap(Loan::of(std::move(array.owner)), data, array.layout, Cpu{});
  }
  return true;
}

/// The array for a result, or null with Python's error set. `t` is the only owner of its buffer if
/// C++ has given it up. Memory that C++ still holds is copied, or read-only if `is_reference`.
template <HostArray A>
Object to_array(A t, bool is_reference) {
  static_assert(!is_view<A>,
                "weft: Python would outlast a View; return a Tensor, such as its clone()");
  AnyTensor any = std::exchange(t, A());
  const auto& bytes = AnyAccess::first_bytes(any);
  const BufferHeader* const header = header_of(Access::buffer(bytes));
  // Without an owner, the memory may end before the array does.
  if (header != nullptr) {
    const bool is_read_only =
        is_reference || header->is_borrowed || may_repeat_elements(bytes.layout());
    if (is_read_only || header->has_one_owner()) return numpy_array(std::move(any), !is_read_only);
  }
  if constexpr (std::is_same_v<A, AnyTensor>) {
    const auto clone = [](const auto& typed) { return AnyTensor(typed.clone()); };
    return numpy_array(static_cast<const A&>(any).visit_all(clone), true);
  } else {
    return numpy_array(any.as<typename A::value_type>().clone(), true);
  }
}

/// A conversion ends under the GIL, after the call in which a tensor may have ended without it.
struct SettlesLoans {
  ~SettlesLoans() { Loan::settle(); }
};

}  // namespace weft::detail::python
