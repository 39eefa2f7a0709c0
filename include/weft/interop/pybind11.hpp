#pragma once

// Functions bound with pybind11 take and return tensors, and take views, as Python's arrays.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <pybind11/pybind11.h>

#include <atomic>
#include <cstddef>
#include <exception>
#include <string>
#include <type_traits>
#include <utility>

#include "weft/interop/python/conversions.hpp"

namespace weft::detail::python {

/// What weft adds to a module: its errors, and the reasons in a `TypeError`.
class WEFT_PER_MODULE Pybind11Module {
 public:
  /// It is called when Python loads the module, and by conversions for a program that embeds
  /// Python.
  static bool translate_errors() {
    if (is_translating.load(std::memory_order_relaxed) || is_translating.exchange(true))
      return true;
    // NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is pybind11's.
    pybind11::register_exception_translator([](std::exception_ptr thrown) { translate(thrown); });
    return true;
  }

  /// Runs `load`, which converts the arguments of one overload. If that was the last chance and
  /// arrays were refused, it throws the reasons, since pybind11's error does not always show a
  /// dtype.
  template <class Load>
  static bool try_overload(const pybind11::detail::function_call& call, Load load) {
    const auto* last = &call.func;
    while (last->next != nullptr) last = last->next;
    if (std::exchange(awaited, nullptr) != last) refusals.clear();
    if (load()) return true;
    if (refusals.empty() || last->is_operator || !is_final_pass(call)) return false;
    if (last != &call.func) {
      awaited = last;
      return false;
    }
    throw pybind11::type_error(std::string(last->name) + "(): incompatible function arguments:" +
                               std::exchange(refusals, {}));
  }

 private:
  /// A function with overloads is first tried with no conversions, and one without has one pass.
  static bool is_final_pass(const pybind11::detail::function_call& call) {
    for (std::size_t at = 0; at < call.args.size(); ++at) {
      if (call.args_convert[at]) return true;
    }
    return call.func.next == nullptr && call.func.sibling.is_none();
  }

  static inline std::atomic<bool> is_translating{false};
  /// The last overload of the function that the reasons so far belong to.
  static inline thread_local const void* awaited = nullptr;
};

WEFT_PER_MODULE inline const bool translates_from_import =
    Py_IsInitialized() != 0 && PyGILState_Check() != 0 && Pybind11Module::translate_errors();

/// Whether a parameter is an array, or holds some as a vector or an optional does.
template <class A>
inline constexpr bool mentions_array = HostArray<A>;
template <template <class...> class Holder, class... Held>
inline constexpr bool mentions_array<Holder<Held...>> = HostArray<Holder<Held...>> ||
                                                        (mentions_array<Held> || ...);

template <class Parameter>
concept TakesArray = mentions_array<pybind11::detail::intrinsic_t<Parameter>>;

/// Converts as `Parameter` does, but hides it, so that pybind11's own loader can be a base of ours.
template <class Parameter>
struct Hidden {};
template <class Parameter>
inline constexpr bool mentions_array<Hidden<Parameter>> = false;

template <class Parameter>
using HiddenIfArray = std::conditional_t<TakesArray<Parameter>, Hidden<Parameter>, Parameter>;

}  // namespace weft::detail::python

// NOLINTBEGIN(readability-identifier-naming): the names are pybind11's.
namespace PYBIND11_NAMESPACE {  // NOLINT(modernize-concat-nested-namespaces): it has an attribute.
namespace detail {

template <weft::detail::python::HostArray A>
class type_caster<A> : weft::detail::python::SettlesLoans {
 public:
  PYBIND11_TYPE_CASTER(A, const_name(weft::detail::python::annotation<A>.text));

  bool load(handle source, bool convert) {
    namespace python = weft::detail::python;
    python::Pybind11Module::translate_errors();
    return python::load(value, source.ptr(), convert, [](const python::Object& owner) {
      try {
        loader_life_support::add_patient(owner.get());
        return true;
      } catch (const cast_error&) {
        return false;
      }
    });
  }

  template <class Given>
    requires std::is_same_v<std::remove_cvref_t<Given>, A>
  static handle cast(Given&& t, return_value_policy policy, handle /*parent*/) {
    namespace python = weft::detail::python;
    python::Pybind11Module::translate_errors();
    const bool is_reference =
        std::is_lvalue_reference_v<Given> && (policy == return_value_policy::reference ||
                                              policy == return_value_policy::reference_internal);
    python::Object array = python::to_array<A>(std::forward<Given>(t), is_reference);
    if (!array) throw error_already_set();
    return array.release();
  }
};

template <class Parameter>
class type_caster<weft::detail::python::Hidden<Parameter>> : public make_caster<Parameter> {
 public:
  template <class>
  using cast_op_type = typename make_caster<Parameter>::template cast_op_type<Parameter&&>;
};

/// Only the loader of a function's arguments is told which overload is being tried.
template <class... Parameters>
  requires(weft::detail::python::TakesArray<Parameters> || ...)
class argument_loader<Parameters...>
    : public argument_loader<weft::detail::python::HiddenIfArray<Parameters>...> {
  using Base = argument_loader<weft::detail::python::HiddenIfArray<Parameters>...>;

 public:
  bool load_args(function_call& call) {
    return weft::detail::python::Pybind11Module::try_overload(
        call, [&] { return Base::load_args(call); });
  }
};

}  // namespace detail
}  // namespace PYBIND11_NAMESPACE
// NOLINTEND(readability-identifier-naming)

#pragma pop_macro("max")
#pragma pop_macro("min")
