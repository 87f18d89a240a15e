"""Oclgrind's opinion of a launch, in the checker's terms."""

import re
import sys
from pathlib import Path

from differential import Launch

HOST = Path(__file__).with_name("oclgrind_host.py")

KINDS = {
    r"Invalid (read|write) of size": "out-of-bounds",
    r"Index \(-?\d+\) exceeds static array size": "out-of-bounds",
    r"Invalid memory (load|store) - source pointer is not aligned|Unaligned address": "misaligned",
    r"(Read|Write)-write data race": "race",
    r"Work-group divergence detected": "barrier-divergence",
    r"Uninitialized|Controlflow depends on uninitialized|Instruction depends on an uninitialized":
        "uninitialized",
}


def command(launch: Launch) -> list[str | Path]:
    return ["oclgrind", "--data-races", "--uninitialized", "--num-threads", "1", "--max-errors",
            "1000000", sys.executable, "-B", HOST, launch.path, launch.kernel, *launch.options]


def lines_by_kind(log: str) -> dict[str, set[int]]:
    """Reads that command's stderr. A message of no known kind counts as a kind of its own."""
    found = {}
    for heading, body in re.findall(r"^(\S.*)\n((?:\t.*\n)+)", log, re.MULTILINE):
        kind = next((kind for start, kind in KINDS.items() if re.match(start, heading)), heading)
        found.setdefault(kind, set()).update(map(int, re.findall(r"At line (\d+)", body)))
    return found
