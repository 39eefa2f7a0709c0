"""tidy.py FILE...: runs clang-tidy on sources and headers, with the flags of compile_commands.json.

Most of a run goes on the standard library's headers and weft's, whatever the file. So the files are
joined into a few batches, and each warning is traced back to its own file and line.
"""

import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from joining import QUOTED_INCLUDE, can_be_joined, join

ROOT = Path(__file__).resolve().parent.parent
# The batches lie under the root, so that its .clang-tidy applies to them.
BATCHES = ROOT / "build/lint/batches"
DATABASE = ROOT / "build/lint/database/compile_commands.json"
LEFT_OUT = ROOT / "build/lint/left_out.txt"

# Why clang-tidy cannot read a file whose path or #include lines have this word.
UNREADABLE = {
    "cuda": "clang 14 cannot parse CUDA 13",
    "xtensor": "xtensor needs a newer clang than 14",
}

# Every run has these flags. A `main` in a namespace would otherwise need a `return`.
COMMON_FLAGS = "-std=c++20 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wno-return-type"
# Of a file's own flags, a run takes only these.
KEPT_FLAGS = re.compile(r"-D(?!NDEBUG|WEFT_NO_SIMD|\w+_EXPORTS)|-fopenmp")

# Header-only files are read with plain loops, which is quickest. These files reach many kernels,
# and are read with vectors too.
VECTOR_BUILDS = {
    "avx512": ("bench/sides/weft_side.cpp", "-march=icelake-server"),
    "avx2": ("tests/linking/kernels.cpp", "-march=x86-64-v3"),
    "sse2": ("bench/sides/sweep_side.cpp", "-march=x86-64"),
}

# These headers of the library call its other kernels through calls.hpp, which clashes with those
# kernels' definitions.
LIBRARY_CALLERS = {"lazy.hpp", "solvers.hpp"}

# A batch takes memory in proportion, and a single large one would leave the other cores idle.
MAX_BATCH_FILES = 70


@dataclass
class Batch:
    """What one run of clang-tidy reads: some source files, and then some headers."""

    path: Path
    flags: list[str]
    sources: list[Path]
    headers: list[Path] = field(default_factory=list)
    # For each line of the joined file, the file and line that it came from.
    origins: list[str] = field(default_factory=list)

    def write(self) -> None:
        text, self.origins = join(self.sources, self.headers)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(text)

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        result = subprocess.run([*command, *self.flags], capture_output=True, text=True)
        place = re.compile(re.escape(str(self.path)) + r":(\d+)")
        result.stdout, result.stderr = (
            place.sub(lambda match: self.origins[int(match[1]) - 1], output)
            for output in (result.stdout, result.stderr)
        )
        return result

    def files_read(self) -> set[Path]:
        result = self.run("clang++-14", "-MM", str(self.path))
        if result.returncode != 0:
            sys.exit(result.stderr)
        names = shlex.split(result.stdout.replace("\\\n", ""))[1:]
        return {*self.sources, *(Path(name).resolve() for name in names)}

    def tidy(self) -> bool:
        start = time.monotonic()
        result = self.run("clang-tidy-14", "--quiet", str(self.path), "--")
        ending = f"Read {self.path.relative_to(BATCHES)} in {time.monotonic() - start:.0f} s"
        print(result.stdout + (result.stderr if result.returncode else "") + ending, flush=True)
        return result.returncode == 0


def read_database() -> tuple[dict[Path, list[str]], list[str]]:
    """Each file's flags, and the flags for every folder of headers.

    A file that is built in several ways has the flags of its first build against the library, or
    else of its first build.
    """
    flags_of: dict[Path, list[str]] = {}
    folders: dict[str, None] = {}
    for entry in json.loads(DATABASE.read_text()):
        words = shlex.split(entry["command"].replace(" -isystem ", " -isystem"))
        folders |= dict.fromkeys(word for word in words if word.startswith(("-I", "-isystem")))
        path = Path(entry["file"]).resolve()
        if path not in flags_of or is_compiled(words) > is_compiled(flags_of[path]):
            flags_of[path] = [word for word in words if KEPT_FLAGS.match(word)]
    return flags_of, list(folders)


def is_compiled(flags: list[str]) -> bool:
    return "-DWEFT_COMPILED" in flags


def merged_flags(sources: list[Path], flags_of: dict[Path, list[str]]) -> list[str]:
    """The flags of all the files, with one value for each macro."""
    return list({flag.split("=")[0]: flag for path in sources for flag in flags_of[path]}.values())


def source_batches(sources: list[Path], flags_of: dict[Path, list[str]]) -> list[Batch]:
    def folder(path: Path) -> Path:
        return BATCHES / "tests" if path.is_relative_to(ROOT / "tests") else BATCHES

    # The files of a group share a .clang-tidy, and are all header-only or all use the library.
    groups: dict[Path, list[Path]] = defaultdict(list)
    for path in sources:
        build = "compiled" if is_compiled(flags_of[path]) else "plain"
        # Beside grad.hpp, every op of the other files would be read with the rule of its gradient.
        if re.search(r'#include [<"].*grad', path.read_text()):
            build += "_grad"
        alone = "_".join(path.relative_to(ROOT).with_suffix("").parts)
        groups[folder(path) / (build if can_be_joined(path) else alone)].append(path)

    batches = []
    for stem, group in groups.items():
        count = math.ceil(len(group) / MAX_BATCH_FILES)
        for i in range(count):
            part = group[i * len(group) // count : (i + 1) * len(group) // count]
            flags = merged_flags(part, flags_of)
            flags += [] if is_compiled(flags) else ["-DWEFT_NO_SIMD"]
            batches.append(Batch(Path(f"{stem}_{i}.cpp"), flags, part))
    for name, (source, flag) in VECTOR_BUILDS.items():
        if (path := ROOT / source) in sources:
            flags = [flag, *(flag for flag in flags_of[path] if not is_compiled([flag]))]
            batches.append(Batch(folder(path) / f"{name}.cpp", flags, [path]))
    return batches


def library_batches(flags_of: dict[Path, list[str]]) -> list[Batch]:
    """The headers that the library's generated files include. Those files only instantiate them."""
    generated = [path for path, flags in flags_of.items() if "-DWEFT_LIBRARY" in flags]
    text = "".join(path.read_text() for path in generated)
    headers = sorted({ROOT / "include" / name for name in QUOTED_INCLUDE.findall(text)})
    callers = [path for path in headers if path.name in LIBRARY_CALLERS]
    flags = ["-march=x86-64-v3", "-DWEFT_BUILT_SETS=InstructionSet::avx2"]
    flags += merged_flags(generated, flags_of)
    return [
        Batch(BATCHES / "library.cpp", [*flags], [], sorted({*headers} - {*callers})),
        Batch(BATCHES / "library_callers.cpp", [*flags], [], callers),
    ]


def why_unreadable(path: Path) -> str | None:
    if path.suffix == ".cu":
        return UNREADABLE["cuda"]
    text = str(path.relative_to(ROOT)) + "".join(re.findall("#include.*", path.read_text()))
    return next((why for word, why in UNREADABLE.items() if word in text), None)


def plan(files: list[Path]) -> list[Batch]:
    """Writes the batches that read these files, and the list of those that cannot be read."""
    flags_of, folders = read_database()
    shutil.rmtree(BATCHES, ignore_errors=True)
    (BATCHES / "tests").mkdir(parents=True)
    shutil.copy(ROOT / "tests/.clang-tidy", BATCHES / "tests")

    def prepare(batch: Batch) -> set[Path]:
        batch.flags += COMMON_FLAGS.split() + folders
        batch.write()
        return batch.files_read()

    batches = source_batches([path for path in files if path in flags_of], flags_of)
    unread = set(files).difference(*map(prepare, batches))
    for library in library_batches(flags_of):
        if unread & (read_by_library := prepare(library)):
            batches.append(library)
            unread -= read_by_library

    headers = sorted(path for path in unread if path.suffix == ".hpp" and not why_unreadable(path))
    if headers:
        batches.append(Batch(BATCHES / "headers.cpp", ["-DWEFT_NO_SIMD"], [], headers))
        unread -= prepare(batches[-1])

    if unbuilt := sorted(str(path) for path in unread if not why_unreadable(path)):
        sys.exit(f"No CMake target builds these, so they cannot be linted: {' '.join(unbuilt)}")
    counts = Counter(map(why_unreadable, unread)).items()
    LEFT_OUT.write_text("".join(f"clang-tidy on {n} of the files, as {why}\n" for why, n in counts))
    return batches


def main() -> None:
    batches = plan([Path(name).resolve() for name in sys.argv[1:]])
    # The longest runs start first, so that the cores end together.
    batches.sort(key=lambda batch: -len(batch.origins))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(Batch.tidy, batches))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
