"""Turns a file into a C header that holds it as a NUL-terminated array named after the file."""

import re
import sys
from pathlib import Path

BYTES_PER_LINE = 12


def header(name: str, data: bytes) -> str:
    literals = [f"'\\x{byte:02x}'," for byte in data + b"\0"]
    rows = [
        "    " + " ".join(literals[start:start + BYTES_PER_LINE])
        for start in range(0, len(literals), BYTES_PER_LINE)
    ]
    identifier = re.sub(r"\W", "_", name, flags=re.ASCII)
    return "\n".join(["#pragma once", f"static const char {identifier}[] = {{", *rows, "};", ""])


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    target.write_text(header(source.name, source.read_bytes()), encoding="ascii")


if __name__ == "__main__":
    main()
