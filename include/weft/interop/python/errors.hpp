#pragma once

// weft's errors as Python's, and the reasons why arrays were refused.

#include <cstring>
#include <exception>
#include <string>

#include "weft/core/error.hpp"
#include "weft/interop/python/references.hpp"

namespace weft::detail::python {

/// A message may quote a path or a file's bytes, which need not be UTF-8.
inline void set_error(PyObject* type, const char* message) {
  const auto length = static_cast<Py_ssize_t>(std::strlen(message));
  const Object text(PyUnicode_DecodeUTF8(message, length, "backslashreplace"));
  if (text) PyErr_SetObject(type, text.get());
}

/// Sets Python's error for one of weft's, and throws any other on.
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

/// Takes the pending error, and gives the exception.
inline Object take_error() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_DecRef(type);
  Py_DecRef(traceback);
  return Object(value);
}

/// Why this call's arrays were refused, a line for each reason. A conversion cannot raise the error
/// itself, since a later overload may take the array.
inline thread_local std::string refusals;

/// Notes a reason, and returns false as a failed conversion does.
template <class... Values>
bool refuse(const char* pattern, const Values&... values) {
  const std::string line = '\n' + fill_in(pattern, {MessagePart(values)...});
  if (refusals.find(line) == std::string::npos) refusals += line;
  return false;
}

}  // namespace weft::detail::python
