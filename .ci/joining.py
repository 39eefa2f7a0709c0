"""Joins C++ source files into one, so that a name in one file does not clash with another's.

The text is copied, not included, since some checks look only at the main file. Each edit keeps its
line in place, and relies on clang-format's layout: what is outside any function starts a line.
"""

import re
from pathlib import Path

PREAMBLE = re.compile(r"(?:.*\n)*#include.*\n(?:#endif\n)*")
NAMESPACE = re.compile(r"^namespace ([\w:]+) \{$", re.MULTILINE)
MAIN = re.compile(r"^int main\(", re.MULTILINE)
# A definition that cannot move to another namespace, such as `void bench::run_side(`.
QUALIFIED_DEFINITION = re.compile(
    r"^template <>|^\w[^(=\n]* (\w+::\w+|operator new)\(", re.MULTILINE
)
DEFINED_MACRO = re.compile(r"^#define (\w+)", re.MULTILINE)
QUOTED_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


def preamble(text: str) -> str:
    """A file's text up to the end of its last #include."""
    match = PREAMBLE.match(text)
    return match[0] if match else ""


def can_be_isolated(path: Path) -> bool:
    """Whether all of a file can go in a namespace of its own."""
    text = path.read_text()
    scopes = len(NAMESPACE.findall(text)) + len(MAIN.findall(text))
    defines_a_header = path.with_suffix(".hpp").exists() and not MAIN.search(text)
    return scopes <= 1 and not defines_a_header and not QUALIFIED_DEFINITION.search(text)


def can_be_joined(path: Path) -> bool:
    """False for a file whose `main` must stay global, where it could meet another."""
    return can_be_isolated(path) or not MAIN.search(path.read_text())


def isolated(text: str, namespace: str) -> str:
    """A file's text, with all of its names in `namespace`."""
    if NAMESPACE.search(text):
        # clang-tidy checks the name in a comment that opens with "namespace".
        text = text.replace("}  // namespace ", "}  // end of ")
        return NAMESPACE.sub(rf"namespace \1::{namespace} {{", text)
    start = len(preamble(text))
    return f"{text[:start]}namespace {namespace} {{ {text[start:]}}}\n"


def movable_text(path: Path) -> str:
    """A file's text, with absolute paths for the headers that it finds beside itself."""

    def absolute(include: re.Match[str]) -> str:
        beside = path.parent / include[1]
        return f'#include "{beside}"' if beside.exists() else include[0]

    return QUOTED_INCLUDE.sub(absolute, path.read_text())


def join(sources: list[Path], headers: list[Path]) -> tuple[str, list[str]]:
    """One file of the sources that then includes the headers, and where each line came from."""

    # A macro must come before the headers that it sets up, and names that stay in sight come last.
    def order(path: Path) -> tuple[bool, bool]:
        return "#define" not in preamble(path.read_text()), not can_be_isolated(path)

    lines: list[str] = []
    origins: list[str] = []
    for number, path in enumerate(sorted(sources, key=order)):
        text = movable_text(path)
        if can_be_isolated(path):
            text = isolated(text, f"file_{number}")
        # Any #define also makes the check for duplicate includes start afresh.
        text += "#define WEFT_END_OF_FILE\n"
        text += "".join(f"#undef {macro}\n" for macro in DEFINED_MACRO.findall(text))
        own_lines = text.split("\n")
        lines += own_lines
        origins += [f"{path}:{i + 1}" for i in range(len(own_lines))]
    lines += [f'#include "{path}"' for path in headers]
    origins += [f"{path}:1" for path in headers]
    return "\n".join(lines) + "\n", origins
