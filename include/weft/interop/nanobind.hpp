#pragma once

// Functions bound with nanobind take and return tensors, and take views, as Python's arrays.

#include "weft/core/hide_min_max.inc"

#include <nanobind/nanobind.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <new>
#include <type_traits>
#include <utility>

#include "weft/interop/python/conversions.hpp"

namespace weft {

/// Makes nanobind raise weft's errors as Python's `ValueError`, `IndexError` and `OSError`. Call it
/// at the start of `NB_MODULE`; otherwise they are `RuntimeError` until the first array passes.
WEFT_PER_MODULE inline void register_nanobind_errors() {
  static std::atomic<bool> is_registered{false};
  if (is_registered.load(std::memory_order_relaxed) || is_registered.exchange(true)) return;
  nanobind::register_exception_translator(
      [](const std::exception_ptr& thrown, void*) { detail::python::translate(thrown); });
}

}  // namespace weft

// NOLINTBEGIN(readability-identifier-naming): the names are nanobind's.
template <weft::detail::python::HostArray A>
struct nanobind::detail::type_caster<A> : weft::detail::python::ReleasesQueuedObjects {
  NB_TYPE_CASTER(A, const_name(weft::detail::python::annotation<A>.text))

  bool from_python(handle source, std::uint32_t flags, cleanup_list* cleanup) noexcept {
    namespace python = weft::detail::python;
    weft::register_nanobind_errors();
    const auto has = [&](auto flag) { return (flags & static_cast<std::uint32_t>(flag)) != 0; };
    return python::load(value, source.ptr(), has(cast_flags::convert), [&](python::Object owner) {
      // `nanobind::cast` empties its cleanup list before the caller can use the view.
      if (cleanup == nullptr || has(cast_flags::manual)) return false;
      cleanup->append(owner.release());
      return true;
    });
  }

  template <class Given>
    requires std::is_same_v<std::remove_cvref_t<Given>, A>
  static handle from_cpp(Given&& t, rv_policy policy, cleanup_list* /*cleanup*/) noexcept {
    namespace python = weft::detail::python;
    weft::register_nanobind_errors();
    const bool is_reference =
        std::is_lvalue_reference_v<Given> &&
        (policy == rv_policy::reference || policy == rv_policy::reference_internal);
    try {
      return python::to_array<A>(std::forward<Given>(t), is_reference).release();
    } catch (const std::bad_alloc&) {
      return PyErr_NoMemory();
    } catch (const std::exception& error) {
      python::set_error(PyExc_RuntimeError, error.what());
      return {};
    }
  }
};
// NOLINTEND(readability-identifier-naming)

#include "weft/core/restore_min_max.inc"
