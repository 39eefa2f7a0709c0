#pragma once

// weft's errors as Python's.

#include <cstring>
#include <exception>

#include "weft/core/error.hpp"
#include "weft/interop/python/references.hpp"

namespace weft::detail::python {

/// Sets Python's error. `PyErr_SetString` would fail on a message that is not UTF-8, as one that
/// quotes a path or a file's bytes may be.
inline void set_error(PyObject* type, const char* message) {
  const auto length = static_cast<Py_ssize_t>(std::strlen(message));
  const Object text(PyUnicode_DecodeUTF8(message, length, "backslashreplace"));
  if (text) PyErr_SetObject(type, text.get());
}

/// Sets Python's error for one of weft's. Any other exception goes on to the next translator.
inline void translate(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const ShapeError& error) {
    set_error(PyExc_ValueError, error.what());
  } catch (const ValueError& error) {
    set_error(PyExc_ValueError, error.what());
  } catch (const IndexError& error) {
    set_error(PyExc_IndexError, error.what());
  } catch (const IoError& error) {
    set_error(PyExc_OSError, error.what());
  }
}

}  // namespace weft::detail::python
