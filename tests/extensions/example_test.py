"""Installs examples/python with pip into a folder of its own, and calls it."""

import importlib
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal


class Example(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        target = tempfile.TemporaryDirectory()
        cls.addClassCleanup(target.cleanup)
        # This Python has the build's requirements already, and no optimisation is quicker to build.
        quickly = ["--no-index", "--no-deps", "--no-build-isolation"]
        quickly += ["--config-settings", "cmake.build-type=None"]
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "--target", target.name, *quickly, "."],
            cwd=Path(__file__).parents[2] / "examples/python",
            check=True,
        )
        sys.path.insert(0, target.name)
        cls.example = importlib.import_module("weft_example")

    def test_standardize(self) -> None:
        for dtype in (np.float32, np.float64):
            table = np.random.default_rng(1).normal(5, 3, (7, 100)).astype(dtype).T[::-2]
            expected = (table - table.mean(0)) / table.std(0)
            assert_allclose(self.example.standardize(table), expected, atol=1e-5, strict=True)
        with self.assertRaisesRegex(TypeError, r"(?s)numpy\.float32.*numpy\.float64"):
            self.example.standardize(np.arange(3))
        with self.assertRaises(IndexError):
            self.example.standardize(np.array(1.0))

    def test_limit(self) -> None:
        values = np.arange(6, dtype=np.float32)
        self.example.limit(values[::2], low=1, high=3)
        assert_array_equal(values, [1, 1, 2, 3, 3, 5])


if __name__ == "__main__":
    unittest.main()
