#!/usr/bin/python3
"""Runs clang-tidy on each file, unless it has passed before with the same inputs.

Nearly all of the time goes to the static analyzer, a few seconds for each function whose paths it
cannot exhaust. So a pass is remembered, as an empty file in ~/.cache/heddle-tidy. Its name is a
hash of clang-tidy's version and configuration, the compiler's flags, and the text of the file and
of all that it includes. The project's paths in those are relative, so all clones share the entries.
"""

import argparse
import concurrent.futures
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

CLANG, TIDY = "clang-16", "clang-tidy-16"
CONFIGURATION = Path(__file__).resolve().parents[1] / ".clang-tidy"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "heddle-tidy")
# The analyzer wanders over a large heap, and takes a tenth less time if that has huge pages.
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def flags_by_file(build: Path) -> dict[Path, list[str]]:
    """A file that a test compiles a second time is checked once, as the product compiles it."""
    entries = json.loads((build / "compile_commands.json").read_text())
    flags: dict[Path, list[str]] = {}
    for entry in sorted(entries, key=lambda entry: str(entry["output"]).startswith("tests/")):
        words = shlex.split(entry["command"])
        # Meson writes the compiler, its flags, and from -MD on the names of the files.
        first = next(index for index, word in enumerate(words) if word.startswith("-"))
        flags.setdefault((build / entry["file"]).resolve(), words[first:words.index("-MD")])
    return flags


def complaint(build: Path, flags: dict[Path, list[str]], tool: bytes, file: Path) -> str:
    """Empty if the file passes."""
    if file not in flags:
        return f"{file}: no target compiles it, so its flags are unknown\n"

    def run(*command: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(command, cwd=build, env=os.environ | HUGE_PAGES,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    name = os.path.relpath(file, build)
    # Unlike plain -E, this keeps the macros and the comments, which some checks read.
    text = run(CLANG, *flags[file], "-E", "-frewrite-includes", name).stdout
    entry = PASSED / hashlib.sha256(tool + shlex.join(flags[file]).encode() + text).hexdigest()
    if not entry.exists():
        result = run(TIDY, "--quiet", name, "--", *flags[file])
        if result.returncode:
            return f"{result.stdout.decode(errors='replace')}{name} did not pass\n"
        entry.touch()
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a finished build")
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    tool = subprocess.check_output([TIDY, "--version"]) + CONFIGURATION.read_bytes()
    PASSED.mkdir(parents=True, exist_ok=True)
    check = functools.partial(complaint, build, flags_by_file(build), tool)
    status = 0
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for text in filter(None, pool.map(check, map(Path.resolve, arguments.files))):
            print(text, end="", flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
