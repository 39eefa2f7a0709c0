#pragma once

// References to Python's objects, and how a tensor holds one.

#include <Python.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "weft/backend/buffer.hpp"

// State of which each extension module needs its own, even if it exports its symbols.
#if defined(__GNUC__) && !defined(_WIN32)
#define WEFT_PER_MODULE __attribute__((visibility("hidden")))
#else
#define WEFT_PER_MODULE
#endif

namespace weft::detail::python {

struct DropReference {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};

/// A reference, for a thread that holds the GIL.
using Object = std::unique_ptr<PyObject, DropReference>;

/// Null, with no error pending, if there is none.
inline Object attribute(PyObject* object, const char* name) {
  Object found(PyObject_GetAttrString(object, name));
  if (!found) PyErr_Clear();
  return found;
}

/// `str(object)`, or nothing if it is null or has no text.
inline std::string text_of(PyObject* object) {
  const Object text(object != nullptr ? PyObject_Str(object) : nullptr);
  const char* const bytes = text ? PyUnicode_AsUTF8AndSize(text.get(), nullptr) : nullptr;
  if (bytes != nullptr) return bytes;
  PyErr_Clear();
  return {};
}

/// A buffer that keeps a Python object alive. Its last owner may go on any thread, and never waits
/// for the GIL, whose holder may be waiting for that thread or for one of its locks. The object is
/// left for the next conversion, or for the interpreter's main thread. That is so even on a
/// thread that holds the GIL: once there has been a subinterpreter, `PyGILState_Check` says that
/// all do.
class Loan : BufferHeader {
 public:
  static Buffer of(Object lender) {
    if (!is_watching_exit.exchange(true)) watch_exit();
    return Buffer(new Loan(std::move(lender)));
  }

  /// Lets go of the objects whose buffers have ended. The caller holds the GIL.
  static void settle() noexcept {
    if (ended.load(std::memory_order_relaxed) == nullptr) return;
    for (Loan* loan = ended.exchange(nullptr); loan != nullptr;) {
      delete std::exchange(loan, loan->next_);
    }
  }

 private:
  explicit Loan(Object lender) : BufferHeader(nullptr, &end, true), lender_(std::move(lender)) {}

  static void end(BufferHeader* header) noexcept {
    auto* const loan = static_cast<Loan*>(header);
    // No object may be touched once the interpreter has ended.
    if (Py_IsInitialized() == 0) return;
    while (!ended.compare_exchange_weak(loan->next_, loan)) {
    }
    if (is_scheduled.exchange(true)) return;
    const auto run = [](void*) {
      is_scheduled = false;
      settle();
      return 0;
    };
    const std::lock_guard lock(exit_mutex);
    if (is_exiting || Py_AddPendingCall(run, nullptr) != 0) is_scheduled = false;
  }

  /// A call must not be scheduled while the interpreter is taken apart.
  static void watch_exit() {
    static PyMethodDef on_exit{"weft_on_exit",
                               [](PyObject*, PyObject*) {
                                 const std::lock_guard lock(exit_mutex);
                                 is_exiting = true;
                                 return Py_BuildValue("");
                               },
                               METH_NOARGS, nullptr};
    const Object atexit(PyImport_ImportModule("atexit"));
    if (!atexit || !Object(PyObject_CallMethod(atexit.get(), "register", "N",
                                               PyCFunction_New(&on_exit, nullptr)))) {
      PyErr_Clear();
    }
  }

  static inline std::atomic<Loan*> ended{nullptr};
  static inline std::atomic<bool> is_scheduled{false};
  static inline std::atomic<bool> is_watching_exit{false};
  static inline std::mutex exit_mutex;
  static inline bool is_exiting = false;

  Object lender_;
  Loan* next_ = nullptr;
};

}  // namespace weft::detail::python
