"""The base of the tests that run `convert`, whose path is the program's argument."""

import os
import subprocess
import sys
import tempfile
import unittest

CONVERT = os.path.abspath(sys.argv.pop(1))


class Converting(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory.name)

    def convert(self, *arguments: str, status: int = 0) -> str:
        done = subprocess.run([CONVERT, *arguments], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr
