#pragma once

// Tensors and views to and from Python's arrays, whichever library binds the function.

#include <array>
#include <cstddef>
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

/// The tensors and views that a bound function may take.
template <class A>
concept HostArray = is_host_array<A>;

template <class A>
inline constexpr bool is_writable_view = false;
template <class T>
inline constexpr bool is_writable_view<View<T>> = Mutable<T>;

/// The element type that a parameter requires, or nothing for `AnyTensor`.
template <HostArray A>
constexpr std::optional<DType> required_dtype() {
  if constexpr (std::is_same_v<A, AnyTensor>) {
    return std::nullopt;
  } else {
    return dtype_of<typename A::value_type>;
  }
}

/// The pieces of the type that a signature shows for `A`. A binder's `TypeError` prints the
/// signature, which is all that tells the caller what to pass.
template <HostArray A>
constexpr auto annotation_parts() {
  constexpr std::optional<DType> dtype = required_dtype<A>();
  constexpr std::string_view name = !dtype                    ? "generic"
                                    : dtype == DType::boolean ? "bool_"
                                                              : to_string(*dtype);
  return std::to_array<std::string_view>(
      {"typing.Annotated[numpy.typing.NDArray[", dtype == DType::bfloat16 ? "ml_dtypes." : "numpy.",
       name, is_writable_view<A> ? "], 'cpu', 'writable']" : "], 'cpu']"});
}

/// The annotation's pieces, joined. `text` is a C array, since the binders' `const_name` takes one.
template <HostArray A>
inline constexpr auto annotation = [] {
  constexpr std::size_t length = [] {
    std::size_t total = 0;
    for (const auto part : annotation_parts<A>()) total += part.size();
    return total;
  }();
  struct {
    char text[length + 1];  // NOLINT(modernize-avoid-c-arrays)
  } joined{};
  char* end = joined.text;
  for (const auto part : annotation_parts<A>()) end += part.copy(end, part.size());
  return joined;
}();

/// Makes `value` refer to the elements of `source`. A refusal returns false and leaves no error
/// set, since a later overload may take the array. A view owns nothing, so `keep` is given the
/// object that must outlast it, and returns whether the binder will hold that until the call ends.
template <HostArray A, class Keep>
bool load(A& value, PyObject* source, bool may_copy, Keep keep) try {
  ForeignArray array;
  if (!array.open(source, required_dtype<A>(), may_copy && !is_writable_view<A>)) {
    PyErr_Clear();
    return false;
  }
  if (is_writable_view<A> && (!array.is_writable || may_repeat_elements(array.layout)))
    return false;
  if constexpr (std::is_same_v<A, AnyTensor>) {
    value = AnyAccess::wrap(array.dtype, PythonBuffer::of(std::move(array.owner)), array.data,
                            array.layout);
  } else if constexpr (auto* const data = static_cast<typename A::value_type*>(array.data);
                       is_view<A>) {
    value = make_view(data, array.layout, Cpu{});
    return keep(std::move(array.owner)) || !array.is_copy;
  } else {
    value = Access::wrap(PythonBuffer::of(std::move(array.owner)), data, array.layout, Cpu{});
  }
  return true;
} catch (const std::exception&) {
  // nanobind's casters must not throw.
  return false;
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
  // Memory with no owner may be freed before the array is, so it is copied below.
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

/// The base of the type casters. An argument's caster is destroyed under the GIL after the call, so
/// it can release the arrays whose last tensor ended during the call.
struct ReleasesQueuedObjects {
  ~ReleasesQueuedObjects() { PythonBuffer::release_queued(); }
};

}  // namespace weft::detail::python
