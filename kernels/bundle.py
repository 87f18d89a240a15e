"""Writes files as the rows of a C table, {"NAME", TEXT}: bundle.py TARGET FILE..."""

import sys
from pathlib import Path


def row(path: Path) -> str:
    name = f"heddle/{path.name}" if path.suffix == ".h" else path.stem
    lines = ["".join(f"\\{byte:03o}" for byte in line)
             for line in path.read_bytes().splitlines(keepends=True)]
    return f'{{"{name}",\n' + "".join(f' "{line}"\n' for line in lines) + "},\n"


if __name__ == "__main__":
    target, *sources = map(Path, sys.argv[1:])
    target.write_text("".join(map(row, sorted(sources))), encoding="ascii")
