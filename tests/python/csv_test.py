"""Tables of NumPy and Python's csv module, through `convert` (the argument) and back."""

import csv
import unittest
from pathlib import Path

import numpy as np
from converting import Converting

TABLE = np.random.default_rng(1).normal(0, 50, (40, 3))


class Tables(Converting):
    def test_numpy_reads_each_type_back_exactly(self) -> None:
        for array in (TABLE, TABLE.astype("f4"), TABLE.astype("f2"), (TABLE * 1e16).astype("i8")):
            np.save("t.npy", array)
            self.convert("t.npy", "t.csv")
            np.testing.assert_array_equal(np.loadtxt("t.csv", array.dtype, delimiter=","), array)
            self.convert("t.csv", "back.npy", "--type", array.dtype.name)
            np.testing.assert_array_equal(np.load("back.npy"), array, strict=True)

    def test_savetxt_has_its_header_in_a_comment(self) -> None:
        np.savetxt("t.txt", TABLE, header="x y z")
        self.assertEqual(self.convert("t.txt"), "t: float64 [40, 3]\n  x\n  y\n  z\n")
        self.assertIn("names have no place", self.convert("t.txt", "t.npz"))
        np.testing.assert_array_equal(np.load("t.npz")["t"], TABLE)

    def test_text_columns_are_left_out_only_when_asked(self) -> None:
        with open("t.csv", "w", newline="", encoding="utf-16") as file:
            writer = csv.writer(file, "excel-tab")
            writer.writerows([["x", "=y", "z", "note"], *([*row, 'a\t"b"\nc'] for row in TABLE)])
        self.assertIn("line 2, column 4 ('note')", self.convert("t.csv", "out.csv", status=1))
        self.assertFalse(Path("out.csv").exists())
        self.convert("t.csv", "out.csv", "--skip-text")
        with open("out.csv", newline="") as file:
            names, *rows = csv.reader(file)
        self.assertEqual(names, ["x", "'=y", "z"])
        np.testing.assert_array_equal(np.array(rows, float), TABLE)

    def test_what_is_no_table_is_refused(self) -> None:
        np.save("z.npy", TABLE * 1j)
        np.save("cube.npy", np.zeros((2, 2, 2)))
        self.assertIn("is complex128", self.convert("z.npy", "out.csv", status=1))
        self.assertIn("shape [2, 2, 2]", self.convert("cube.npy", "out.csv", status=1))
        self.assertIn("need a .csv", self.convert("z.npy", "o.npy", "--type", "int8", status=1))
        self.assertFalse(Path("out.csv").exists())


if __name__ == "__main__":
    unittest.main()
