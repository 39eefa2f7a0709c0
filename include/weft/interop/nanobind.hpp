#pragma once

// Functions bound with nanobind take and return tensors, and take views, as Python's arrays.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <nanobind/nanobind.h>
#include <structmember.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "weft/interop/python/conversions.hpp"

namespace weft::detail::python {

/// What weft adds to a module: its errors, and the reasons in a `TypeError`.
class WEFT_PER_MODULE NanobindModule {
 public:
  static void define(nanobind::module_& scope, void (*body)(nanobind::module_&)) {
    translate_errors();
    body(scope);
    std::unordered_set<PyObject*> seen;
    explain_refusals_in(scope, text_of(scope.attr("__name__").ptr()) + '.', seen);
  }

  /// Conversions call it too, for a module whose `NB_MODULE` is in a file without this header.
  static void translate_errors() {
    if (is_translating.load(std::memory_order_relaxed) || is_translating.exchange(true)) return;
    nanobind::register_exception_translator(
        [](const std::exception_ptr& thrown, void*) { translate(thrown); });
  }

 private:
  using Vectorcall = PyObject* (*)(PyObject*, PyObject* const*, std::size_t, PyObject*);

  /// When no overload fits, nanobind's error names only the arguments' classes, and it has no hook
  /// for more. So the functions that take arrays are entered here, and the reasons are added.
  static PyObject* call(PyObject* function, PyObject* const* arguments, std::size_t count,
                        PyObject* names) {
    refusals.clear();
    PyObject* const result = dispatchers.find(function)->second(function, arguments, count, names);
    if (result == nullptr && !refusals.empty() && PyErr_Occurred() == PyExc_TypeError) {
      const Object error = take_error();
      const std::string message = text_of(error.get());
      if (message.find("(): incompatible function arguments") == std::string::npos) {
        PyErr_SetObject(PyExc_TypeError, error.get());
      } else {
        set_error(PyExc_TypeError, (message + std::exchange(refusals, {})).c_str());
      }
    }
    return result;
  }

  /// Where Python's vectorcall protocol looks for an object's entry, as even the stable ABI shows.
  static Vectorcall* entry_of(PyObject* function) {
    const auto* member =
        static_cast<PyMemberDef*>(PyType_GetSlot(Py_TYPE(function), Py_tp_members));
    for (; member != nullptr && member->name != nullptr; ++member) {
      if (std::string_view(member->name) == "__vectorcalloffset__") {
        return reinterpret_cast<Vectorcall*>(reinterpret_cast<char*>(function) + member->offset);
      }
    }
    return nullptr;
  }

  static void explain_refusals_in(nanobind::handle found, const std::string& package,
                                  std::unordered_set<PyObject*>& seen) {
    if (!seen.insert(found.ptr()).second) return;
    const auto text = [&](const char* name) { return text_of(attribute(found.ptr(), name).get()); };
    const std::string kind = nanobind::inst_name(found).c_str();
    if (PyModule_Check(found.ptr()) != 0 || PyType_Check(found.ptr()) != 0) {
      const std::string home = text(PyType_Check(found.ptr()) != 0 ? "__module__" : "__name__");
      if (!(home + '.').starts_with(package)) return;
      for (const auto member : nanobind::list(found.attr("__dict__").attr("values")())) {
        explain_refusals_in(member, package, seen);
      }
    } else if (PyObject_TypeCheck(found.ptr(), &PyProperty_Type) != 0) {
      explain_refusals_in(found.attr("fset"), package, seen);
    } else if (kind.ends_with("nb_func") || kind.ends_with("nb_method")) {
      Vectorcall* const entry = entry_of(found.ptr());
      if (entry != nullptr && text("__doc__").find(annotation_start) != std::string::npos) {
        dispatchers[found.ptr()] = std::exchange(*entry, &call);
      }
    }
  }

  static inline std::atomic<bool> is_translating{false};
  static inline std::unordered_map<PyObject*, Vectorcall> dispatchers;
};

}  // namespace weft::detail::python

// NOLINTBEGIN(readability-identifier-naming): the names are nanobind's.
template <weft::detail::python::HostArray A>
struct nanobind::detail::type_caster<A> : weft::detail::python::SettlesLoans {
  NB_TYPE_CASTER(A, const_name(weft::detail::python::annotation<A>.text))

  bool from_python(handle source, std::uint32_t flags, cleanup_list* cleanup) noexcept {
    namespace python = weft::detail::python;
    python::NanobindModule::translate_errors();
    const auto has = [&](auto flag) { return (flags & static_cast<std::uint32_t>(flag)) != 0; };
    return python::load(value, source.ptr(), has(cast_flags::convert), [&](python::Object owner) {
      if (cleanup == nullptr || has(cast_flags::manual)) return false;
      cleanup->append(owner.release());
      return true;
    });
  }

  template <class Given>
    requires std::is_same_v<std::remove_cvref_t<Given>, A>
  static handle from_cpp(Given&& t, rv_policy policy, cleanup_list* /*cleanup*/) noexcept {
    namespace python = weft::detail::python;
    python::NanobindModule::translate_errors();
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

// nanobind can be told nothing before a module starts, so the module's own macro does it.
#undef NB_MODULE
#define NB_MODULE(name, variable)                                                       \
  static void WEFT_JOIN(weft_define_, name)(nanobind::module_&);                        \
  NB_MODULE_IMPL(name, scope) {                                                         \
    weft::detail::python::NanobindModule::define(scope, WEFT_JOIN(weft_define_, name)); \
  }                                                                                     \
  void WEFT_JOIN(weft_define_, name)(nanobind::module_ & (variable))

#pragma pop_macro("max")
#pragma pop_macro("min")
