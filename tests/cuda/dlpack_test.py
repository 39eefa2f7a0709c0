"""DLPack between weft, PyTorch and CuPy on a GPU. The argument is the bridge library."""

import ctypes
import importlib.util
import sys
import unittest

SKIPPED = 77
if not all(map(importlib.util.find_spec, ("torch", "cupy"))):
    sys.exit(SKIPPED)

import cupy  # noqa: E402
import torch  # noqa: E402

if not torch.cuda.is_available():
    sys.exit(SKIPPED)

bridge = ctypes.PyDLL(sys.argv.pop(1))
bridge.twice_transposed.restype = ctypes.c_void_p
api = ctypes.pythonapi
api.PyCapsule_New.restype = ctypes.py_object
api.PyCapsule_GetPointer.restype = ctypes.c_void_p

# A capsule refers to its name, so these must last.
FRESH, USED = b"dltensor", b"used_dltensor"
BUSY_CYCLES = 200_000_000
wefts_stream = torch.cuda.Stream()


class TwiceTransposed:
    """weft's result, and the address at which it read its input."""

    def __init__(self, given: object) -> None:
        stream = wefts_stream.cuda_stream
        capsule = ctypes.py_object(given.__dlpack__(stream=stream))
        managed = ctypes.c_void_p(api.PyCapsule_GetPointer(capsule, FRESH))
        api.PyCapsule_SetName(capsule, USED)
        self.address = ctypes.c_void_p()
        self.managed = bridge.twice_transposed(
            managed, ctypes.c_void_p(stream), ctypes.byref(self.address)
        )

    def __dlpack__(self, **_: object) -> object:
        return api.PyCapsule_New(ctypes.c_void_p(self.managed), FRESH, None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (2, 0)


class Dlpack(unittest.TestCase):
    def test_pytorch_on_a_busy_stream(self) -> None:
        for _ in range(2):
            with torch.cuda.stream(torch.cuda.Stream()):
                whole = torch.zeros(300, 400, device="cuda")
                torch.cuda._sleep(BUSY_CYCLES)
                given = whole.normal_()[1:, ::2]
                result = TwiceTransposed(given)
                self.assertEqual(result.address.value, given.data_ptr())
                self.assertTrue(torch.equal(torch.from_dlpack(result), given.T * 2))

    def test_cupy_on_a_busy_stream(self) -> None:
        for _ in range(2):
            with cupy.cuda.Stream(non_blocking=True) as stream:
                whole = cupy.zeros((300, 400), cupy.float32)
                with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
                    torch.cuda._sleep(BUSY_CYCLES)
                whole += cupy.arange(400, dtype=cupy.float32)
                given = whole[1:, ::2]
                result = TwiceTransposed(given)
                self.assertEqual(result.address.value, given.data.ptr)
                self.assertTrue(cupy.array_equal(cupy.from_dlpack(result), given.T * 2))


if __name__ == "__main__":
    unittest.main()
