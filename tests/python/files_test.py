"""Files of NumPy and the safetensors package, through `convert` (the argument) and back."""

import io
import itertools
import os
import unittest
import warnings
import zipfile
from pathlib import Path

import numpy as np
import safetensors
from converting import Converting
from safetensors.numpy import load_file, save_file

Arrays = dict[str, np.ndarray]

TYPES = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8"
NAMES = ("größe/重み", '../"up"\\\'', "/absolute", "twice.npy", " ", "", "line\nbreak")
ARRAYS: Arrays = {
    **{code: (np.arange(15) % 4 * 37).astype(code).reshape(3, 5) for code in TYPES.split()},
    **{name: np.float32([number, 0.1]) for number, name in enumerate(NAMES)},
    "scalar": np.array(2.5),
    "empty": np.zeros((0, 3), np.int16),
    "large": np.random.default_rng(1).random((700, 900)),
}


def npy_bytes(array: np.ndarray) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def read_npz(path: str) -> Arrays:
    with np.load(path) as archive:
        return dict(archive)


class Files(Converting):
    def refusal(self, source: str, target: str) -> str:
        before = {path: path.read_bytes() for path in Path().iterdir()}
        message = self.convert(source, target, status=1)
        self.assertEqual({path: path.read_bytes() for path in Path().iterdir()}, before)
        return message

    def assert_same(self, actual: Arrays, expected: Arrays) -> None:
        self.assertEqual(actual.keys(), expected.keys())
        for name, array in expected.items():
            native = array.astype(array.dtype.newbyteorder("="))
            np.testing.assert_array_equal(actual[name], native, name, strict=True)

    def test_every_archive_becomes_every_other(self) -> None:
        np.savez("stored.npz", **ARRAYS)
        np.savez_compressed("deflated.npz", **ARRAYS)
        save_file(ARRAYS, "in.safetensors")
        sources = os.listdir()
        readers = {"out.npz": read_npz, "out.safetensors": load_file}
        for source, (target, read) in itertools.product(sources, readers.items()):
            self.convert(source, target)
            self.assert_same(read(target), ARRAYS)
        self.assertCountEqual(os.listdir(), [*sources, *readers])
        self.convert("stored.npz", "small.npz", "--deflate")
        self.assert_same(read_npz("small.npz"), ARRAYS)
        self.convert("small.npz", "out.safetensors", "--no-inflate-limit")
        self.assert_same(load_file("out.safetensors"), ARRAYS)
        self.assertLess(os.path.getsize("small.npz"), os.path.getsize("out.npz"))

    def test_any_order_of_elements_and_bytes_reads_right(self) -> None:
        table = np.arange(6).reshape(2, 3)
        for array in (table.T, table.astype(">f2"), table.astype(">i8").T, *ARRAYS.values()):
            np.save("t.npy", array)
            np.savez("t.npz", t=array)
            for source in ("t.npy", "t.npz"):
                self.convert(source, "out.npy")
                self.convert(source, "OUT.SAFETENSORS")
                self.assert_same({"t": np.load("out.npy")}, {"t": array})
                self.assert_same(load_file("OUT.SAFETENSORS"), {"t": array})

    def test_complex_numbers_read_right_in_either_byte_order(self) -> None:
        for code in ("<c8", ">c8", "<c16", ">c16"):
            array = (np.arange(6) * (1 - 0.1j)).astype(code).reshape(2, 3).T
            np.save("t.npy", array)
            self.convert("t.npy", "t.npz")
            self.assert_same(read_npz("t.npz"), {"t": array})

    def test_an_archive_from_another_zip_tool_loads(self) -> None:
        class Unseekable(io.BytesIO):
            def seek(self, *_: int) -> int:
                raise OSError

        # Without seeking, each member's size comes after its data.
        stream = Unseekable()
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.comment = b"a comment"
            archive.writestr("folder/", b"")
            archive.writestr("folder/t.npy", npy_bytes(ARRAYS["f4"]))
        Path("t.npz").write_bytes(stream.getvalue())
        self.assertEqual(self.convert("t.npz"), "folder/t: float32 [3, 5]\n")
        self.convert("t.npz", "t.npz")
        self.assert_same(read_npz("t.npz"), {"folder/t": ARRAYS["f4"]})

    def test_no_tensors_and_more_than_plain_zip_can_list(self) -> None:
        for count in (0, 66000):
            save_file({str(i): np.int32([i]) for i in range(count)}, "t.safetensors")
            self.convert("t.safetensors", "t.npz")
            self.convert("t.npz", "back.safetensors")
            with np.load("t.npz") as archive:
                self.assertEqual(len(archive), count)
            back = load_file("back.safetensors")
            self.assertEqual({int(k): v[0] for k, v in back.items()}, {i: i for i in range(count)})

    def test_metadata_is_kept_or_its_loss_is_reported(self) -> None:
        metadata = {"format": "pt", 'a "b"': "ü\n\\"}
        save_file({"t": ARRAYS["f4"]}, "t.safetensors", metadata)
        self.convert("t.safetensors", "out.safetensors")
        with safetensors.safe_open("out.safetensors", "np") as file:
            self.assertEqual(file.metadata(), metadata)
        self.assertIn("metadata", self.convert("t.safetensors", "out.npz"))

    def test_listing(self) -> None:
        np.save("one.npy", ARRAYS["?"])
        save_file({"b\x1b": ARRAYS["scalar"], "a": ARRAYS["empty"]}, "two.safetensors")
        self.assertEqual(self.convert("one.npy"), "one: bool [3, 5]\n")
        self.assertEqual(self.convert("two.safetensors"), "a: int16 [0, 3]\nb?: float64 []\n")

    def test_an_error_names_its_cause_and_writes_nothing(self) -> None:
        Path("old.npy").write_text("precious")
        np.savez("two.npz", a=[1], b=[2])
        np.savez("complex.npz", z=[1j])
        np.savez("text.npz", s=["a"])
        np.savez("objects.npz", o=np.array([None]))
        with zipfile.ZipFile("twice.npz", "w") as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for _ in range(2):
                archive.writestr("a.npy", npy_bytes(ARRAYS["f4"]))
        with zipfile.ZipFile("notes.npz", "w") as archive:
            archive.writestr("notes.txt", "some notes")
        causes = {
            ("two.npz", "old.npy"): "has 2 tensors",
            ("two.npz", "t.txt"): "'t.txt' does not end in",
            ("two.npz", "no/such/t.npz"): "No such file",
            ("missing.safetensors", "old.npy"): "No such file",
            ("old.npy", "t.npz"): "not a .npy file",
            ("complex.npz", "t.safetensors"): "member 'z': safetensors has no complex128",
            ("text.npz", "old.npy"): "member 's': the element type '<U1'",
            ("objects.npz", "old.npy"): "member 'o': the element type '|O'",
            ("twice.npz", "old.npy"): "member 'a': it is listed twice",
            ("notes.npz", "old.npy"): "member 'notes.txt': it is not a .npy file",
        }
        for (source, target), cause in causes.items():
            self.assertIn(cause, self.refusal(source, target))
        self.assertIn("usage", self.convert(status=1))


if __name__ == "__main__":
    unittest.main()
