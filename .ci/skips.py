"""Lists the tests that CTest skipped, from its JUnit report. Fails unless each skip is excused."""

import re
import sys
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

# What a test prints when it lacks something that .ci/run cannot install, and how the list says it.
EXCUSES = {
    r"this (CPU|GPU) lacks .*|there is no (GPU|nvcc)": r"\g<0>",
    r"sse2 alone": "this CPU lacks avx2",
    r"GPU 0 cannot be used|0 GPUs can be used": "there is no GPU",
    r"^cuda/dlpack$": "it needs a GPU, PyTorch and CuPy",
}
MAX_NAMES = 10


def excuse_for(name: str, output: str) -> str | None:
    for pattern, excuse in EXCUSES.items():
        if match := re.search(pattern, output) or re.search(pattern, name):
            return match.expand(excuse)
    return None


def main() -> None:
    report = Path(sys.argv[1])
    excused: dict[str, list[str]] = defaultdict(list)
    faults = []
    for test in ElementTree.parse(report).iter("testcase"):
        name, output = test.attrib["name"], test.findtext("system-out", "")
        if test.attrib["status"] in ("run", "fail"):
            # Python's unittest passes with skipped cases.
            if cases := re.search(r"^OK \(skipped=(\d+)", output, re.MULTILINE):
                names = excused["an optional package, such as PyTorch, is missing or too old"]
                names.append(f"{cases[1]} of the cases in {name}")
        elif excuse := excuse_for(name, output):
            excused[excuse].append(name)
        else:
            reasons = re.findall(r"^Skipped: (.*)", output, re.MULTILINE)
            faults.append(f"{name} did not run in full: {'; '.join(reasons) or 'no reason given'}")

    for excuse, names in excused.items():
        shown = ", ".join(names) if len(names) <= MAX_NAMES else f"{len(names)} tests"
        print(f"{shown} of the preset {report.parent.name}, as {excuse}")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
