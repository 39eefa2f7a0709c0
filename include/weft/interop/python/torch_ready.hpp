#pragma once

// NumPy exports no bfloat16 through DLPack, and PyTorch imports no negative strides. A result with
// either gets a subclass of NumPy's array, whose export `torch.from_dlpack` takes.

#include <cstdint>

#include "weft/interop/python/foreign_array.hpp"

namespace weft::detail::python {

/// The subclass's source. Arithmetic, printing and pickling all treat it as a plain array.
inline constexpr const char* torch_ready_source = R"(
import numpy

class ndarray(numpy.ndarray):
    def __dlpack__(self, **options: object) -> object:
        plain = numpy.asarray(self)
        if any(stride < 0 for stride in plain.strides) and options.get("copy") is not False:
            plain = plain.copy()
        if plain.dtype.name != "bfloat16":
            return plain.__dlpack__(**options)
        return mark_bfloat16(plain.view("uint16").__dlpack__(**options))

    def __array_wrap__(self, array: numpy.ndarray, *_: object) -> object:
        return numpy.asarray(array)[()]

    def __reduce_ex__(self, protocol: int) -> object:
        return numpy.asarray(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(numpy.asarray(self))
)";

/// Relabels the 16-bit integers of an unconsumed DLPack capsule as bfloat16, and returns it.
inline PyObject* mark_bfloat16(PyObject* /*module*/, PyObject* capsule) {
  constexpr std::uint8_t bfloat = 4;
  auto* const versioned = capsule_contents<VersionedDlpackTensor>(capsule, "dltensor_versioned");
  auto* const tensor = versioned != nullptr ? &versioned->tensor
                                            : capsule_contents<DlpackTensor>(capsule, "dltensor");
  if (tensor != nullptr) tensor->code = bfloat;
  Py_IncRef(capsule);
  return capsule;
}

/// A new reference to the subclass, or null with Python's error set.
inline PyObject* make_torch_ready_type() {
  static PyMethodDef mark{"mark_bfloat16", &mark_bfloat16, METH_O, nullptr};
  const Object names(Py_BuildValue("{sssOsN}", "__name__", "weft", "__builtins__",
                                   PyEval_GetBuiltins(), mark.ml_name,
                                   PyCFunction_New(&mark, nullptr)));
  const Object code(names ? Py_CompileString(torch_ready_source, "<weft>", Py_file_input)
                          : nullptr);
  if (!code || !Object(PyEval_EvalCode(code.get(), names.get(), names.get()))) return nullptr;
  return PyMapping_GetItemString(names.get(), "ndarray");
}

}  // namespace weft::detail::python
