#pragma once

// A NumPy array over a tensor's memory.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "weft/any_tensor.hpp"
#include "weft/interop/python/errors.hpp"
#include "weft/interop/python/torch_ready.hpp"

namespace weft::detail::python {

/// The `struct` module format for `type`, or null if there is none. bfloat16 passes as its bits.
inline const char* format_of(DType type) {
  constexpr const char* signed_64 = std::is_same_v<std::int64_t, long> ? "l" : "q";
  constexpr const char* unsigned_64 = std::is_same_v<std::int64_t, long> ? "L" : "Q";
  // In the order of `DType`, which ends with the floats of 8 bits.
  constexpr std::array<const char*, dtype_count> formats{
      "?", "b", "h", "i", signed_64, "B",  "H",     "I",    unsigned_64,
      "e", "H", "f", "d", "Zf",      "Zd", nullptr, nullptr};
  return formats[static_cast<std::size_t>(type)];
}

/// Calls `make` once, and keeps its result for good; each lambda's type has its own. A static that
/// `make` initialised could deadlock, by holding its guard while Python let the GIL go.
template <class Make>
PyObject* make_once(Make make) {
  static std::atomic<PyObject*> kept{nullptr};
  if (kept == nullptr) kept = make();
  return kept;
}

/// The Python object that owns a tensor on an array's behalf, and offers the buffer protocol.
class Exporter {
 public:
  static Object of(AnyTensor tensor, bool is_writable) {
    auto contents = std::unique_ptr<Exporter>(new Exporter(std::move(tensor), is_writable));
    auto* const type = reinterpret_cast<PyTypeObject*>(make_once([] { return make_type(); }));
    Object self(type != nullptr ? PyType_GenericAlloc(type, 0) : nullptr);
    if (self) contents_of(self.get()) = contents.release();
    return self;
  }

 private:
  struct Instance {
    PyObject head;
    Exporter* contents;
  };

  Exporter(AnyTensor tensor, bool is_writable)
      : tensor_(std::move(tensor)), is_writable_(is_writable) {
    const Layout& layout = AnyAccess::first_bytes(tensor_).layout();
    std::copy(layout.shape().begin(), layout.shape().end(), shape_.begin());
    std::transform(layout.strides().begin(), layout.strides().end(), strides_.begin(),
                   [&](std::int64_t stride) { return stride * item_size(); });
  }

  [[nodiscard]] Py_ssize_t item_size() const {
    return static_cast<Py_ssize_t>(element_size(tensor_.dtype()));
  }

  static Exporter*& contents_of(PyObject* self) {
    return reinterpret_cast<Instance*>(self)->contents;
  }

  static PyObject* make_type() {
    std::array<PyType_Slot, 3> parts{{{Py_bf_getbuffer, reinterpret_cast<void*>(&get_buffer)},
                                      {Py_tp_dealloc, reinterpret_cast<void*>(&destroy)},
                                      {0, nullptr}}};
    PyType_Spec spec{"weft.Tensor", sizeof(Instance), 0,
                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, parts.data()};
    return PyType_FromSpec(&spec);
  }

  static void destroy(PyObject* self) {
    // An instance of a heap type owns a reference to its type, which is dropped last.
    const Object type(reinterpret_cast<PyObject*>(Py_TYPE(self)));
    delete contents_of(self);
    PyObject_Free(self);
    PythonBuffer::release_queued();
  }

  static int get_buffer(PyObject* self, Py_buffer* buffer, int flags) {
    Exporter& contents = *contents_of(self);
    const auto& bytes = AnyAccess::first_bytes(contents.tensor_);
    const auto asks = [&](int flag) { return (flags & flag) == flag; };
    const bool asks_dense =
        !asks(PyBUF_STRIDES) || asks(PyBUF_C_CONTIGUOUS) || asks(PyBUF_ANY_CONTIGUOUS);
    if (asks(PyBUF_F_CONTIGUOUS) || (asks_dense && !bytes.is_contiguous())) {
      buffer->obj = nullptr;
      set_error(PyExc_BufferError, "the tensor is not dense in that order");
      return -1;
    }
    // An empty tensor has no address, but a buffer must.
    const void* const data =
        bytes.size() > 0 ? static_cast<const void*>(bytes.view().data()) : self;
    if (PyBuffer_FillInfo(buffer, self, const_cast<void*>(data),
                          bytes.size() * contents.item_size(), contents.is_writable_ ? 0 : 1,
                          flags) != 0) {
      return -1;
    }
    if (!asks(PyBUF_ND)) return 0;
    buffer->itemsize = contents.item_size();
    buffer->ndim = bytes.rank();
    buffer->shape = contents.shape_.data();
    if (asks(PyBUF_STRIDES)) buffer->strides = contents.strides_.data();
    if (asks(PyBUF_FORMAT)) buffer->format = const_cast<char*>(format_of(contents.tensor_.dtype()));
    return 0;
  }

  AnyTensor tensor_;
  bool is_writable_;
  std::array<Py_ssize_t, max_rank> shape_{};
  std::array<Py_ssize_t, max_rank> strides_{};
};

/// A new reference to an attribute of a module, or null with Python's error set.
inline PyObject* import_attribute(const char* module_name, const char* name) {
  const Object found(PyImport_ImportModule(module_name));
  return found ? PyObject_GetAttrString(found.get(), name) : nullptr;
}

/// A NumPy array that owns `tensor`, or null with Python's error set.
inline Object numpy_array(AnyTensor tensor, bool is_writable) {
  const DType dtype = tensor.dtype();
  const Object added_type(dtype == DType::bfloat16 ? import_attribute("ml_dtypes", "bfloat16")
                                                   : nullptr);
  if (format_of(dtype) == nullptr || (dtype == DType::bfloat16 && !added_type)) {
    const char* const advice = dtype == DType::bfloat16 ? ", or install ml_dtypes" : "";
    PyErr_Clear();
    PyErr_Format(PyExc_TypeError, "NumPy has no %s; cast the result%s", to_string(dtype).data(),
                 advice);
    return nullptr;
  }
  const Strides& strides = AnyAccess::first_bytes(tensor).layout().strides();
  const bool is_flipped =
      std::any_of(strides.begin(), strides.end(), [](std::int64_t stride) { return stride < 0; });
  PyObject* const as_array = make_once([] { return import_attribute("numpy", "asarray"); });
  const Object exporter =
      as_array != nullptr ? Exporter::of(std::move(tensor), is_writable) : nullptr;
  Object array(exporter ? PyObject_CallFunctionObjArgs(as_array, exporter.get(), nullptr)
                        : nullptr);
  if (array && added_type)
    array.reset(PyObject_CallMethod(array.get(), "view", "O", added_type.get()));
  if (!array || !(added_type || is_flipped)) return array;
  PyObject* const subclass = make_once([] { return make_torch_ready_type(); });
  return Object(subclass != nullptr ? PyObject_CallMethod(array.get(), "view", "O", subclass)
                                    : nullptr);
}

}  // namespace weft::detail::python
