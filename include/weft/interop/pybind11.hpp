#pragma once

// Functions bound with pybind11 take and return tensors, and take views, as Python's arrays.

#include "weft/core/hide_min_max.inc"

#include <pybind11/pybind11.h>

#include <atomic>
#include <exception>
#include <type_traits>
#include <utility>

#include "weft/interop/python/conversions.hpp"

namespace weft::detail::python {

/// Registers the translator of weft's errors once. Conversions call this function too, since a
/// program that embeds Python has no interpreter yet when its globals are initialised.
WEFT_PER_MODULE inline void register_pybind11_errors() {
  static std::atomic<bool> is_registered{false};
  if (is_registered.load(std::memory_order_relaxed) || is_registered.exchange(true)) return;
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is pybind11's.
  pybind11::register_exception_translator([](std::exception_ptr thrown) { translate(thrown); });
}

/// Python loads a module with the GIL held, so a global's initialiser can register the translator
/// before any bound function runs.
WEFT_PER_MODULE inline const bool is_registered_on_import = [] {
  const bool holds_gil = Py_IsInitialized() != 0 && PyGILState_Check() != 0;
  if (holds_gil) register_pybind11_errors();
  return holds_gil;
}();

}  // namespace weft::detail::python

// NOLINTBEGIN(readability-identifier-naming): the names are pybind11's.
namespace PYBIND11_NAMESPACE {  // NOLINT(modernize-concat-nested-namespaces): it has an attribute.
namespace detail {

template <weft::detail::python::HostArray A>
class type_caster<A> : weft::detail::python::ReleasesQueuedObjects {
 public:
  PYBIND11_TYPE_CASTER(A, const_name(weft::detail::python::annotation<A>.text));

  bool load(handle source, bool convert) {
    namespace python = weft::detail::python;
    python::register_pybind11_errors();
    return python::load(value, source.ptr(), convert, [](const python::Object& owner) {
      // The caster cannot hold the owner: in a `std::vector`, it is destroyed before the call.
      try {
        loader_life_support::add_patient(owner.get());
        return true;
      } catch (const cast_error&) {
        return false;  // No bound function is running.
      }
    });
  }

  template <class Given>
    requires std::is_same_v<std::remove_cvref_t<Given>, A>
  static handle cast(Given&& t, return_value_policy policy, handle /*parent*/) {
    namespace python = weft::detail::python;
    python::register_pybind11_errors();
    const bool is_reference =
        std::is_lvalue_reference_v<Given> && (policy == return_value_policy::reference ||
                                              policy == return_value_policy::reference_internal);
    python::Object array = python::to_array<A>(std::forward<Given>(t), is_reference);
    if (!array) throw error_already_set();
    return array.release();
  }
};

}  // namespace detail
}  // namespace PYBIND11_NAMESPACE
// NOLINTEND(readability-identifier-naming)

#include "weft/core/restore_min_max.inc"
