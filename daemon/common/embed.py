"""Turns a file into a C header that holds it as a NUL-terminated array named after the file.

With --strip-comments, block comments are left out, except those that start with an @. It is for
device code that is copied and hashed for every job, and has no comment marks inside strings.
"""

import argparse
import re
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strip-comments", action="store_true")
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    options = parser.parse_args()
    data = options.source.read_bytes()
    if options.strip_comments:
        data = re.sub(rb"/\*(?!@).*?\*/", b" ", data, flags=re.DOTALL)
    options.target.write_text(header(options.source.name, data), encoding="ascii")


if __name__ == "__main__":
    main()
