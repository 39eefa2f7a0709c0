"""Writes figures into the README and the manual, each with what it was measured on."""

import importlib.metadata
import importlib.util
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"<!-- (\w+) -->\n.*?<!-- end -->", re.DOTALL)
MODULES = {"PyTorch": "torch", "ONNX Runtime": "onnxruntime"}


def cpu_setup(build: Path, peers: Iterable[str]) -> list[str]:
    """The machine, the compiler, and the versions of the C++ libraries and the Python `peers`."""
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    widest = next((s for s in ("avx512f", "avx2") if s in cpu.get("flags", "").split()), "no AVX2")
    compiler, *libraries = (build / "bench/versions.txt").read_text().splitlines()
    for peer in peers:
        module = MODULES.get(peer, peer.lower())
        installed = importlib.util.find_spec(module)
        libraries.append(
            f"{peer} {importlib.metadata.version(module)}" if installed else f"no {peer}"
        )
    return [
        f"{len(os.sched_getaffinity(0))} cores of {cpu.get('model name')} "
        f"(family {cpu.get('cpu family')}, model {cpu.get('model')}, {widest})",
        subprocess.check_output([compiler, "--version"], text=True).splitlines()[0],
        ", ".join(libraries),
    ]


def with_setup(blocks: dict[str, str], setup: list[str]) -> dict[str, str]:
    """Ends each block with its own setup, so that publishing one cannot mislabel another."""
    numbers = re.findall(r"#define \w+ (\d+)", (ROOT / "include/weft/version.hpp").read_text())
    line = f"<sub>weft {'.'.join(numbers)} on {'; '.join(filter(None, setup))}</sub>"
    return {name: f"{text}\n\n{line}" for name, text in blocks.items()}


def show(blocks: dict[str, str]) -> None:
    for name, text in blocks.items():
        print(f"## {name}\n\n{text}\n", flush=True)


def publish(blocks: dict[str, str]) -> None:
    """Replaces what stands between `<!-- name -->` and `<!-- end -->`, on any page."""

    def replace(old: re.Match[str]) -> str:
        name = old[1]
        unplaced.discard(name)
        return f"<!-- {name} -->\n{blocks[name]}\n<!-- end -->" if name in blocks else old[0]

    unplaced = set(blocks)
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        text = page.read_text(encoding="utf-8")
        if (rewritten := BLOCK.sub(replace, text)) != text:
            page.write_text(rewritten, encoding="utf-8")
            print(f"The figures in {page} are rewritten.", file=sys.stderr)
    if unplaced:
        sys.exit(f"No page has a place for {', '.join(sorted(unplaced))}.")
