"""DLPack between weft and NumPy, in both directions. The argument is the bridge library."""

import ctypes
import sys
import unittest
import weakref

import numpy as np

bridge = ctypes.PyDLL(sys.argv.pop(1))
api = ctypes.pythonapi
api.PyCapsule_New.restype = ctypes.py_object
api.PyCapsule_GetPointer.restype = ctypes.c_void_p

# A capsule refers to its name, so these must last.
NAMES = {
    "": (b"dltensor", b"used_dltensor"),
    "_versioned": (b"dltensor_versioned", b"used_dltensor_versioned"),
}
HAS_VERSIONS = hasattr(bridge, "hold_versioned")
KINDS = list(NAMES) if HAS_VERSIONS else [""]
MADE = [[2, 5], [1, 4], [0, 3]]
TYPES = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16"


def pointer_from(function: str) -> int:
    bridge_function = getattr(bridge, function)
    bridge_function.restype = ctypes.c_void_p
    return bridge_function()


def hold(array: np.ndarray, kind: str) -> None:
    capsule = ctypes.py_object(array.__dlpack__(max_version=(1, 0) if kind else None))
    fresh, used = NAMES[kind]
    managed = api.PyCapsule_GetPointer(capsule, fresh)
    api.PyCapsule_SetName(capsule, used)
    getattr(bridge, "hold" + kind)(ctypes.c_void_p(managed))


def receive(function: str, kind: str) -> np.ndarray:
    class Producer:
        def __dlpack__(self, **_: object) -> object:
            managed = ctypes.c_void_p(pointer_from(function + kind))
            return api.PyCapsule_New(managed, NAMES[kind][0], None)

        def __dlpack_device__(self) -> tuple[int, int]:
            return (1, 0)

    return np.from_dlpack(Producer())


class Dlpack(unittest.TestCase):
    def tearDown(self) -> None:
        bridge.release()

    def test_every_type_and_layout_comes_in_without_a_copy_and_goes_back(self) -> None:
        for kind in KINDS:
            for dtype in TYPES.split():
                whole = (np.arange(24) % 7).astype(dtype).reshape(2, 3, 4)
                for array in (whole, whole.T, whole[1, ::-1, 1::2], whole[0, 0, 1, ...]):
                    hold(array, kind)
                    self.assertEqual(pointer_from("address"), array.ctypes.data)
                    np.testing.assert_array_equal(receive("share", kind), array, strict=True)
                hold(whole[:, :0], kind)
                self.assertEqual(receive("share", kind).shape, (2, 0, 4))

    def test_numpy_s_array_lives_as_long_as_the_tensor_and_is_never_written(self) -> None:
        for kind in KINDS:
            array = np.ones(3, np.float32)
            watcher = weakref.ref(array)
            hold(array, kind)
            del array
            survivor = watcher()
            self.assertIsNotNone(survivor)
            bridge.add_one()
            self.assertEqual(survivor.tolist(), [1, 1, 1])
            self.assertEqual(receive("share", kind).tolist(), [2, 2, 2])
            del survivor
            self.assertIsNone(watcher())

    def test_a_tensor_that_is_given_up_is_not_copied(self) -> None:
        for kind in KINDS:
            bridge.make()
            address = pointer_from("address")
            array = receive("give_up", kind)
            self.assertEqual((array.ctypes.data, array.tolist()), (address, MADE))
            self.assertTrue(array.flags.writeable or not kind)

    def test_a_write_to_a_shared_tensor_does_not_show_in_weft(self) -> None:
        bridge.make()
        array = receive("share", "")
        ctypes.memset(array.ctypes.data, 0, array.nbytes)
        self.assertEqual(receive("share", "").tolist(), MADE)

    @unittest.skipUnless(HAS_VERSIONS, "this dlpack.h has no read-only flag")
    def test_the_read_only_flag_goes_both_ways(self) -> None:
        bridge.make()
        array = receive("share", "_versioned")
        self.assertEqual(array.ctypes.data, pointer_from("address"))
        self.assertFalse(array.flags.writeable)
        hold(np.broadcast_to(np.float32(7), (2, 2)), "_versioned")
        array = receive("give_up", "_versioned")
        self.assertEqual((array.tolist(), array.flags.writeable), ([[7, 7], [7, 7]], False))


if __name__ == "__main__":
    unittest.main()
