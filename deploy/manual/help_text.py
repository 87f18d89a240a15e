"""Reads what the programs print for --help."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

OPTION = re.compile(r"(?<![\w-])(?:--[a-z][a-z0-9-]*|-[A-Za-z]\b)")


@dataclass
class Help:
    usage: list[str]
    body: str  # all between the usage and the common options
    common: str  # the common options, and what follows them


def read(program: str, *verb: str) -> Help:
    text = subprocess.check_output([Path(program).absolute(), *verb, "--help"], text=True)
    match = re.match(r"usage: (.*\n(?: +.*\n)*)", text)
    if not match:
        raise ValueError(f"the help of {program} does not start with its usage")
    body, _, common = text[match.end():].partition("Common options:\n")
    return Help([line.strip() for line in match[1].splitlines()], body.strip("\n"), common)


def verbs(heddle: str) -> dict[str, Help]:
    names = re.findall(r"^  ([a-z][a-z-]*) ", read(heddle).body, re.MULTILINE)
    return {name: read(heddle, name) for name in names}


def entry(line: str) -> Optional[tuple[str, str]]:
    """Splits a line that introduces an option into its spelling and its meaning."""
    match = re.fullmatch(r"  (-.*?)(?:  +(.*))?", line)
    return (match[1], match[2] or "") if match else None


def options(page: Help) -> set[str]:
    """Those that the page offers, and not those that it merely mentions."""
    entries = filter(None, map(entry, f"{page.body}\n{page.common}".splitlines()))
    return set(OPTION.findall(" ".join([*page.usage, *(spelling for spelling, _ in entries)])))
