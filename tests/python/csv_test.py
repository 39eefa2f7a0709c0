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

    def test_an_integer_is_not_rounded_unasked(self) -> None:
        Path("t.dat").write_text("id,x\n9007199254740992,1\n9007199254740993,2\n")
        refusal = self.convert("t.dat", "t.npy", status=1)
        self.assertIn("line 3: float64 would round 9007199254740993; give --type int64", refusal)
        self.convert("t.dat", "t.npy", "--type", "int64")
        self.assertEqual(np.load("t.npy")[1, 0], 9007199254740993)
        self.convert("t.dat", "t.npy", "--type", "float64")
        Path("t.dat").write_text("x\n9007199254740994\n-1.5e300\n")
        self.convert("t.dat", "t.npy")

    def test_years_above_measurements_need_an_answer(self) -> None:
        np.savetxt("t.csv", TABLE, delimiter=",", header="2019,2020,2021", comments="")
        self.assertIn("--header yes|no", self.convert("t.csv", "t.npy", status=1))
        self.convert("t.csv", "t.npy", "--header", "yes")
        np.testing.assert_array_equal(np.load("t.npy"), TABLE)

    def test_what_is_no_table_is_refused(self) -> None:
        np.save("z.npy", TABLE * 1j)
        np.save("cube.npy", np.zeros((2, 2, 2)))
        self.assertIn("is complex128", self.convert("z.npy", "out.csv", status=1))
        self.assertIn("shape [2, 2, 2]", self.convert("cube.npy", "out.csv", status=1))
        self.assertIn("need a .csv", self.convert("z.npy", "o.npy", "--type", "int8", status=1))
        self.assertFalse(Path("out.csv").exists())


if __name__ == "__main__":
    unittest.main()
