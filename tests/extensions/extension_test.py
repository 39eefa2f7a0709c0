"""Arrays through the functions of bindings.cpp. The argument is the path of the built module."""

import array
import ctypes
import gc
import importlib
import importlib.util
import os
import pickle
import subprocess
import sys
import threading
import time
import unittest
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from unittest import mock

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

MODULE = Path(sys.argv.pop(1)).resolve()
NAME = MODULE.name.partition(".")[0]
sys.path.insert(0, str(MODULE.parent))
m = importlib.import_module(NAME)

TYPES = ["?", "i1", "i2", "i4", "i8", "q", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
# Parameters as a signature shows them.
FLOATS = "typing.Annotated[numpy.typing.NDArray[numpy.float32], 'cpu']"
WRITABLE_FLOATS = "typing.Annotated[numpy.typing.NDArray[numpy.float32], 'cpu', 'writable']"
ANY = "typing.Annotated[numpy.typing.NDArray[numpy.generic], 'cpu']"


def installed(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


torch = installed("torch")
ml_dtypes = installed("ml_dtypes")
SUBINTERPRETERS = next(
    filter(importlib.util.find_spec, ("_interpreters", "_xxsubinterpreters")), None
)


def floats(*shape: int) -> np.ndarray:
    return np.arange(np.prod(shape, dtype=int), dtype=np.float32).reshape(shape).copy()


def layouts() -> Iterator[np.ndarray]:
    x = floats(4, 5, 6)
    yield from (x, x.T, x[::-1, 1::2, ::-3], x[:, None, 2], x[1, 2, 3, ...])
    yield from (np.broadcast_to(x[0, 0], (3, 6)), np.lib.stride_tricks.sliding_window_view(x, 2, 1))


def awkward() -> Iterator[np.ndarray]:
    """Arrays of float32 that C++ cannot read where they lie."""
    yield floats(3, 4).astype(np.dtype("f4").newbyteorder())[::-1].T
    yield np.frombuffer(bytearray(b"\0" + floats(5).tobytes()), np.float32, offset=1)
    yield np.array([(1, 0), (2, 0), (3, 0)], [("x", "f4"), ("tag", "u2")])["x"]


def python(code: str) -> subprocess.CompletedProcess[str]:
    """Runs code in an interpreter of its own, in which the module is `m`."""
    command = [sys.executable, "-c", f"import {NAME} as m\n{code}"]
    return subprocess.run(command, cwd=MODULE.parent, capture_output=True, text=True, timeout=60)


class OnlyDlpack:
    """An array as a library without the buffer protocol offers it."""

    def __init__(self, x: np.ndarray) -> None:
        self.x = x

    def __dlpack__(self, **options: object) -> object:
        return self.x.__dlpack__(**options)


class OldDlpack(OnlyDlpack):
    def __dlpack__(self) -> object:
        return self.x.__dlpack__()


class GpuDlpack(OnlyDlpack):
    """An array whose capsule says that its memory is a CUDA device's."""

    def __dlpack__(self, **_: object) -> object:
        capsule = self.x.__dlpack__()
        prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_int32.from_address(tensor + ctypes.sizeof(ctypes.c_void_p)).value = 2
        return capsule


class Case(unittest.TestCase):
    def refusal(self, function: Callable[..., object], *arguments: object) -> str:
        with self.assertRaises(TypeError) as caught:
            function(*arguments)
        return str(caught.exception)

    def tearDown(self) -> None:
        m.drop()


class Passing(Case):
    def test_any_strides_pass_with_no_copy(self) -> None:
        for x in layouts():
            for given in (x, OnlyDlpack(x)):
                self.assertEqual(m.tensor_address(given), x.ctypes.data)
                self.assertEqual(m.view_address(given), x.ctypes.data)
                for function in (m.same, m.copy, m.copy_view):
                    assert_array_equal(function(given), x, strict=True)
                self.assertEqual(m.same(given).ctypes.data, x.ctypes.data)

    def test_every_type_passes(self) -> None:
        for code in TYPES:
            x = floats(3, 4).astype(code)[::-1].T
            for given in (x, OnlyDlpack(x), OldDlpack(x)):
                assert_array_equal(m.same_any(given), x, strict=True)
                self.assertTrue(np.shares_memory(m.same_any(given), x))

    def test_empty_arrays_and_other_buffers_pass(self) -> None:
        for x in (floats(0), floats(3, 0, 2), floats(4, 4)[2:2, ::-1], next(awkward())[:0]):
            self.assertEqual(m.same(x).shape, x.shape)
            self.assertEqual(m.doubled(x).shape, x.shape)
        assert_array_equal(m.copy(array.array("f", [1, 2])), [1, 2])
        self.assertEqual(m.copy(np.float32(3)).shape, ())

    def test_swapped_and_unaligned_arrays_are_copied_for_reading(self) -> None:
        for x in awkward():
            assert_array_equal(m.same(x), x)
            assert_array_equal(m.copy_view(x), x)
            self.assertIn(WRITABLE_FLOATS, self.refusal(m.fill, x, 0))
            self.assertIn(FLOATS, self.refusal(m.exact, x))
        for copy, x in zip(m.copy_views(list(awkward())), awkward(), strict=True):
            assert_array_equal(copy, x)
        z = np.array([1 + 2j, 3 - 4j], np.dtype("c16").newbyteorder())
        assert_array_equal(m.copy_complex(z), z)

    def test_a_tensor_never_writes_to_the_array(self) -> None:
        x = floats(100)
        self.assertEqual(m.overwrite(x)[0], -1)
        assert_array_equal(m.doubled(x), 2 * floats(100))
        assert_array_equal(x, floats(100))

    def test_a_view_writes_in_place(self) -> None:
        for wrap in (np.asarray, OnlyDlpack):
            x, expected = floats(4, 6), floats(4, 6)
            m.fill(wrap(x[::-2, 1::2].T), 7)
            expected[::-2, 1::2] = 7
            assert_array_equal(x, expected)

    def test_a_writable_view_refuses_what_it_must_not_write(self) -> None:
        x = floats(4)
        self.assertIn(WRITABLE_FLOATS, self.refusal(m.fill, as_strided(x, (2, 4), (0, 4)), 9))
        self.assertIn(WRITABLE_FLOATS, self.refusal(m.fill, OldDlpack(x), 9))
        x.flags.writeable = False
        for given in (x, OnlyDlpack(x), np.broadcast_to(x, (2, 4))):
            self.assertIn(WRITABLE_FLOATS, self.refusal(m.fill, given, 9))
        self.assertIn(WRITABLE_FLOATS, self.refusal(m.fill, OldDlpack(x), 9))
        assert_array_equal(x, floats(4))

    def test_a_masked_array_is_refused(self) -> None:
        class Derived(np.ma.MaskedArray):
            pass

        x = np.ma.array(floats(3), mask=[False, True, False])
        functions = (m.same, m.same_any, m.copy_view, lambda x: m.fill(x, 0), m.size_if_any)
        for given in (x, x.view(Derived), np.ma.array(floats(3))):
            for function in functions:
                self.assertIn("NDArray", self.refusal(function, given))
        assert_array_equal(m.same(x.filled(7)), [0, 7, 2])
        assert_array_equal(m.same(floats(3).view(np.recarray)), floats(3))

    def test_optional_arrays(self) -> None:
        self.assertEqual((m.size_if_any(), m.size_if_any(t=floats(3))), (-1, 3))

    @unittest.skipUnless(ml_dtypes, "ml_dtypes is not installed")
    def test_bfloat16_is_that_of_ml_dtypes(self) -> None:
        x = floats(3, 4).astype(ml_dtypes.bfloat16).T
        self.assertEqual(m.same_any(x).dtype, x.dtype)
        assert_array_equal(m.same_any(x).astype("f4"), floats(3, 4).T)
        self.assertIn(FLOATS, self.refusal(m.same, x))


class Results(Case):
    def test_a_result_is_handed_over(self) -> None:
        made, address = m.made()
        self.assertEqual(made.ctypes.data, address)
        view = made[1:]
        del made
        others = [m.made() for _ in range(10)]
        view += 10
        assert_array_equal(view, [[11, 14], [10, 13]])
        assert_array_equal(others[0][0], [[2, 5], [1, 4], [0, 3]])

    def test_a_flipped_result_exports_no_negative_stride(self) -> None:
        made = m.made()[0]
        self.assertGreater(min(np.from_dlpack(made).strides), 0)
        assert_array_equal(np.from_dlpack(made), made)
        self.assertTrue(np.shares_memory(np.from_dlpack(made[::-1]), made))
        for derived in (made + 1, made.sum(0), pickle.loads(pickle.dumps(made)), m.copy(made)):
            self.assertIs(type(derived), np.ndarray)
        self.assertIs(type(made.sum()), np.float32)
        self.assertEqual(repr(made), repr(np.asarray(made)))
        made += 1
        assert_array_equal(made, [[3, 6], [2, 5], [1, 4]])

    @unittest.skipUnless(ml_dtypes, "ml_dtypes is not installed")
    def test_a_bfloat16_result_exports_its_type(self) -> None:
        x = floats(3, 4).astype(ml_dtypes.bfloat16)
        for given in (x, x[::-1]):
            back = m.same_any(OnlyDlpack(m.same_any(given)))
            self.assertEqual(back.dtype, x.dtype)
            assert_array_equal(back.astype("f4"), given.astype("f4"))
        self.assertEqual(m.same_any(OldDlpack(m.same_any(x).copy())).dtype, x.dtype)

    def test_a_write_never_changes_what_cpp_holds(self) -> None:
        m.hold_clone(floats(3))
        for get in (m.held, m.held_reference):
            get()[:] = 9
            assert_array_equal(m.held(), floats(3))
        first, second = m.twice()
        first[:] = 9
        assert_array_equal(second, [1, 2])

    def test_shared_memory_is_read_only_for_good(self) -> None:
        model = m.Model(floats(3))
        for x in (model.weights, m.same(floats(3)), m.broadcast()):
            with self.assertRaises(ValueError):
                x[0] = 9
            with self.assertRaises(ValueError):
                x.flags.writeable = True
        self.assertEqual(m.broadcast().strides, (0, 4))

    def test_a_field_outlasts_its_object(self) -> None:
        model = m.Model(floats(2))
        model.weights = floats(3)
        weights = model.weights
        del model
        assert_array_equal(weights, floats(3))

    def test_memory_with_no_owner_is_copied(self) -> None:
        x = floats(3)
        self.assertFalse(np.shares_memory(m.unowned(x), x))
        assert_array_equal(m.unowned(x), x)


class Lifetimes(Case):
    def lend(self, wrap: Callable[[np.ndarray], object] = np.asarray) -> weakref.ref:
        x = floats(1000)
        m.hold(wrap(x))
        return weakref.ref(x)

    def test_an_array_lasts_until_both_sides_let_go(self) -> None:
        for wrap in (np.asarray, OnlyDlpack, OldDlpack):
            alive = self.lend(wrap)
            gc.collect()
            back = m.held()
            m.drop()
            self.assertIsNotNone(alive())
            assert_array_equal(back, floats(1000))
            del back
            self.assertIsNone(alive())

    def test_the_last_owner_may_lack_the_gil(self) -> None:
        for drop in (m.drop_without_gil, m.drop_on_thread):
            alive = self.lend()
            drop()
            deadline = time.monotonic() + 30
            while alive() is not None and time.monotonic() < deadline:
                time.sleep(0.001)
            self.assertIsNone(alive())

    @unittest.skipUnless(SUBINTERPRETERS, "this Python has no module for subinterpreters")
    def test_a_thread_drops_a_tensor_after_a_subinterpreter(self) -> None:
        ended = python(
            f"import {SUBINTERPRETERS} as sub, numpy as np, threading, weakref\n"
            "sub.destroy(sub.create())\n"
            "for drop in (m.drop_on_thread, m.drop_without_gil):\n"
            "    x = np.ones(9, 'f4')\n"
            "    weakref.finalize(x, lambda: print(threading.current_thread().name))\n"
            "    m.hold(x); del x; drop(); m.made()\n"
        )
        self.assertEqual((ended.returncode, ended.stdout), (0, "MainThread\n" * 2))

    def test_calls_leave_no_reference(self) -> None:
        x = floats(3)
        before = sys.getrefcount(x)
        for function in (m.same, m.doubled, m.copy_view, m.same_any):
            function(x)
            function(OnlyDlpack(x))
        self.refusal(m.copy_complex, x)
        self.refusal(m.copy_complex, OnlyDlpack(x))
        self.assertEqual(sys.getrefcount(x), before)

    def test_threads_call_at_once(self) -> None:
        totals = []

        def work() -> None:
            totals.extend(m.doubled(np.ones(200_000, np.float32)).sum() for _ in range(50))

        threads = [threading.Thread(target=work) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(totals, [400_000] * 200)

    def test_a_tensor_may_outlast_the_interpreter(self) -> None:
        hold = "import atexit, numpy as np\nx = np.ones(9, 'f4')\n"
        for code in ("m.hold(x)", "atexit.register(m.drop_on_thread); m.hold(x); y = m.made()"):
            ended = python(hold + code)
            self.assertEqual((ended.returncode, ended.stderr), (0, ""))


class Errors(Case):
    def test_a_wrong_type_shows_the_right_one(self) -> None:
        def set_weights(x: object) -> None:
            m.Model(floats(1)).weights = x

        functions = [m.same, m.copy_view, m.exact, m.size_if_any, m.Model, m.inner.nested]
        functions += [set_weights, lambda x: m.copy_views([floats(1), x])]
        for name in ("float64", "int64", "bool", "complex64", "datetime64[s]", "object", "<U3"):
            x = np.zeros(2, name)
            for function in functions:
                self.assertIn(FLOATS, self.refusal(function, x))
            self.assertIn(WRITABLE_FLOATS, self.refusal(m.fill, x, 0))
        self.assertIn("NDArray[numpy.complex128]", self.refusal(m.copy_complex, floats(2)))

    def test_other_refusals(self) -> None:
        self.assertIn(ANY, self.refusal(m.same_any, np.zeros(2, "U1")))
        for given in (floats(*[1] * 13), GpuDlpack(floats(2)), [1.0], None, "text"):
            self.assertIn(FLOATS, self.refusal(m.same, given))

    def test_a_refusal_leaves_no_error_for_the_next_overload(self) -> None:
        class Unshared(list[float]):
            def __dlpack__(self, **_: object) -> object:
                raise BufferError

        self.assertEqual(m.or_list(Unshared([1.0])), "list")

    def test_overloads_go_by_type(self) -> None:
        for scale in (1.0, 1):  # An int needs converting, which takes a second pass.
            self.assertEqual(m.kind(scale, floats(2)), "float32")
            self.assertEqual(m.kind(scale, np.zeros(2)), "writable float64")
            self.assertEqual(m.kind(scale, np.broadcast_to(0.0, 2)), "float64")
            message = self.refusal(m.kind, scale, np.zeros(2, "i2"))
            for accepted in (
                FLOATS,
                WRITABLE_FLOATS.replace("32", "64"),
                FLOATS.replace("32", "64"),
            ):
                self.assertEqual(message.count(accepted), 1)
        self.assertEqual((m.or_list(floats(2)), m.or_list(np.arange(2))), ("array", "list"))
        self.assertEqual(self.refusal(m.raises, np.zeros(2)), "my own")
        self.assertIs(m.Model(floats(1)).__eq__(np.zeros(1)), NotImplemented)

    def test_errors_are_pythons(self) -> None:
        with self.assertRaisesRegex(IndexError, "index 3 is out of range"):
            m.element(floats(3), 3)
        with self.assertRaisesRegex(ValueError, "reshape"):
            m.reshaped(floats(3), 2)
        with self.assertRaisesRegex(ValueError, "holds float32, not float64"):
            m.as_doubles(floats(3))

    def test_errors_are_translated_before_any_array_has_passed(self) -> None:
        ended = python(f"m.load({os.devnull + '/absent.npy'!r})")
        self.assertRegex(ended.stderr, "\nOSError: .*absent.npy")

    def test_passing_an_array_registers_the_errors(self) -> None:
        for call in ("m.made()", "m.hold(np.ones(1, 'f4'))"):
            with mock.patch.dict(os.environ, WEFT_TEST_NO_REGISTRATION="1"):
                ended = python(
                    f"import numpy as np; {call}; m.load({os.devnull + '/absent.npy'!r})"
                )
            self.assertRegex(ended.stderr, "\nOSError: .*absent.npy")


@unittest.skipUnless(torch, "PyTorch is not installed")
class PyTorch(Case):
    def test_tensors_pass_with_no_copy(self) -> None:
        x = torch.arange(24.0).reshape(4, 6)
        for t in (x, x.T, x[1:, ::2], x[0].expand(3, 6), x[1, 2]):
            self.assertEqual(m.tensor_address(t), t.data_ptr())
            assert_array_equal(m.doubled(t), 2 * t.numpy(), strict=True)
        self.assertEqual(m.copy(x[:0]).shape, (0, 6))
        m.fill(x[:, 1], -1)
        self.assertEqual(x[:, 1].tolist(), [-1] * 4)
        for dtype in (torch.bool, torch.uint8, torch.int64, torch.float16, torch.complex64):
            assert_array_equal(m.same_any(x.to(dtype)), x.to(dtype).numpy(), strict=True)

    def test_memory_lasts_both_ways(self) -> None:
        m.hold(torch.ones(100_000))
        result = torch.from_dlpack(m.doubled(m.held()))
        gc.collect()
        torch.zeros(100_000)
        self.assertEqual((m.held().sum(), result.sum().item()), (100_000, 200_000))

    def test_flipped_and_bfloat16_results_pass(self) -> None:
        self.assertEqual(torch.from_dlpack(m.made()[0]).tolist(), [[2, 5], [1, 4], [0, 3]])
        if ml_dtypes:
            x = torch.arange(6.0).bfloat16()
            back = torch.from_dlpack(m.same_any(x))
            self.assertEqual((back.dtype, back.data_ptr()), (x.dtype, x.data_ptr()))
            self.assertTrue(torch.equal(torch.from_dlpack(m.same_any(x)[::-1]), x.flip(0)))

    def test_refusals(self) -> None:
        for dtype in (torch.float64, torch.bfloat16, torch.float8_e4m3fnuz):
            self.assertIn(FLOATS, self.refusal(m.same, torch.zeros(2, dtype=dtype)))
        masked = torch.masked.masked_tensor(torch.ones(2), torch.tensor([True, False]))
        z = torch.tensor([1 + 2j])
        with_gradient, on_meta = torch.ones(2, requires_grad=True), torch.ones(2, device="meta")
        for given in (masked, with_gradient, z.conj().imag, on_meta):
            self.assertIn(FLOATS, self.refusal(m.same, given))
        self.assertIn(ANY, self.refusal(m.same_any, z.conj()))
        self.assertIn(WRITABLE_FLOATS, self.refusal(m.fill, torch.ones(1).expand(3), 0))

    @unittest.skipIf(ml_dtypes, "ml_dtypes is installed")
    def test_bfloat16_cannot_come_back_without_ml_dtypes(self) -> None:
        self.assertIn("NumPy has no bfloat16", self.refusal(m.same_any, torch.ones(2).bfloat16()))


if __name__ == "__main__":
    unittest.main()
