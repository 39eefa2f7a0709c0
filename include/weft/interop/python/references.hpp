#pragma once

// References to Python's objects, and how a tensor holds one.

#include <Python.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "weft/backend/buffer.hpp"

// Marks state of which each extension module needs its own copy. Without it, the dynamic linker
// would merge the copies of modules that export their symbols.
#if defined(__GNUC__) && !defined(_WIN32)
#define WEFT_PER_MODULE __attribute__((visibility("hidden")))
#else
#define WEFT_PER_MODULE
#endif

namespace weft::detail::python {

struct DropReference {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};

/// An owning reference, which only a thread that holds the GIL may destroy.
using Object = std::unique_ptr<PyObject, DropReference>;

/// An object's attribute, or null with no error set if the look-up fails.
inline Object attribute(PyObject* object, const char* name) {
  Object found(PyObject_GetAttrString(object, name));
  if (!found) PyErr_Clear();
  return found;
}

/// `str(object)`, or an empty string if `object` is null or `str` fails.
inline std::string text_of(PyObject* object) {
  const Object text(object != nullptr ? PyObject_Str(object) : nullptr);
  const char* const bytes = text ? PyUnicode_AsUTF8AndSize(text.get(), nullptr) : nullptr;
  if (bytes != nullptr) return bytes;
  PyErr_Clear();
  return {};
}

/// A buffer that keeps a Python object alive. The last owner may be destroyed on any thread, and
/// must not wait for the GIL, whose holder may be waiting for that thread or for one of its locks.
/// So the object is queued, for the next conversion or the interpreter's main thread to release.
/// A thread that holds the GIL queues it too, since it cannot tell: once there has been a
/// subinterpreter, `PyGILState_Check` is true on every thread.
class PythonBuffer : BufferHeader {
 public:
  static Buffer of(Object object) {
    if (!is_watching_exit.exchange(true)) watch_exit();
    return Buffer(new PythonBuffer(std::move(object)));
  }

  /// Releases the queued objects. The caller holds the GIL.
  static void release_queued() noexcept {
    if (queued.load(std::memory_order_relaxed) == nullptr) return;
    for (PythonBuffer* buffer = queued.exchange(nullptr); buffer != nullptr;) {
      delete std::exchange(buffer, buffer->next_);
    }
  }

 private:
  explicit PythonBuffer(Object object)
      : BufferHeader(nullptr, &enqueue, true), object_(std::move(object)) {}

  static void enqueue(BufferHeader* header) noexcept {
    auto* const buffer = static_cast<PythonBuffer*>(header);
    // No object may be touched once the interpreter has ended.
    if (Py_IsInitialized() == 0) return;
    while (!queued.compare_exchange_weak(buffer->next_, buffer)) {
    }
    if (is_scheduled.exchange(true)) return;
    const auto run = [](void*) {
      is_scheduled = false;
      release_queued();
      return 0;
    };
    const std::lock_guard lock(exit_mutex);
    if (is_exiting || Py_AddPendingCall(run, nullptr) != 0) is_scheduled = false;
  }

  /// Registers an `atexit` hook that sets `is_exiting`, since `Py_AddPendingCall` must not be
  /// called while the interpreter is being finalised.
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

  static inline std::atomic<PythonBuffer*> queued{nullptr};
  static inline std::atomic<bool> is_scheduled{false};
  static inline std::atomic<bool> is_watching_exit{false};
  static inline std::mutex exit_mutex;
  static inline bool is_exiting = false;

  Object object_;
  PythonBuffer* next_ = nullptr;
};

}  // namespace weft::detail::python
