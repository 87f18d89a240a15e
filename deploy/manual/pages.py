"""Prints a man page, made from the programs' --help, docs/ and the public headers.

    pages.py PAGE VERSION INPUT...
"""

import re
import sys
from pathlib import Path
from typing import Callable, Iterable

import help_text
import roff
from roff import Lines


def sections(paths: Iterable[str]) -> list[tuple[str, str]]:
    """The titles and texts of Markdown pages' sections, without the pages' introductions."""
    found = []
    for path in paths:
        parts = re.split(r"^## (.*)\n", Path(path).read_text(encoding="utf-8"), flags=re.MULTILINE)
        found += list(zip(parts[1::2], parts[2::2]))
    return found


def is_about_the_file(title: str, text: str) -> bool:
    return title == "The file" or "\n| setting |" in text


def section(title: str, text: str) -> Lines:
    yield f'.SH "{roff.plain(title.replace("`", "").upper())}"'
    yield from roff.from_markdown(text)


def synopsis(usage: list[str]) -> Lines:
    yield "\n.br\n".join(map(roff.bold, usage))


def heddle(program: str) -> Lines:
    overview = help_text.read(program)
    common, _, closing = overview.common.partition("\n\n")
    yield ".SH SYNOPSIS"
    yield from synopsis(overview.usage)
    yield ".SH DESCRIPTION"
    yield from roff.from_help(overview.body)
    yield from roff.from_help(closing)
    yield ".SH OPTIONS"
    yield from roff.from_help(common)
    yield ".SH COMMANDS"
    for name, page in help_text.verbs(program).items():
        yield f".SS {roff.plain(name)}"
        yield from synopsis(page.usage)
        yield from roff.from_help(page.body)


def heddled(program: str, *docs: str) -> Lines:
    page = help_text.read(program)
    yield ".SH SYNOPSIS"
    yield from synopsis(page.usage)
    yield ".SH DESCRIPTION"
    yield from roff.from_help(page.body)
    for title, text in sections(docs):
        if not is_about_the_file(title, text):
            yield from section(title, text)


def heddled_conf(*docs: str) -> Lines:
    for title, text in sections(docs):
        if is_about_the_file(title, text):
            yield from section(title, text)


def libheddle(doc: str, umbrella: str) -> Lines:
    yield ".SH SYNOPSIS"
    yield from synopsis(["#include <heddle.h>",
                         "cc program.c $(pkg-config --cflags --libs heddle)"])
    yield from section("Description", "This is an overview. The headers describe each call.")
    for title, text in sections([doc]):
        if title != "Building":
            yield from section(title, text)
    yield ".SH FUNCTIONS"
    include = Path(umbrella).parent
    for header in [Path(umbrella), *sorted(include.glob("heddle/*.h"))]:
        names = re.findall(r"^HEDDLE_API[^(]*?(\w+)\(", header.read_text(encoding="utf-8"),
                           re.MULTILINE)
        yield from [".TP", roff.bold(f"<{header.relative_to(include)}>"), ", ".join(names)]


PAGES: dict[str, tuple[str, Callable[..., Lines]]] = {
    "heddle.1": ("run, check and debug OpenCL kernels", heddle),
    "libheddle.3": ("run and inspect OpenCL kernels from C", libheddle),
    "heddled.conf.5": ("the settings of the Heddle daemon", heddled_conf),
    "heddled.8": ("the daemon that runs OpenCL kernels for Heddle's clients", heddled),
}


def main(page: str, version: str, *inputs: str) -> None:
    name, number = page.rsplit(".", 1)
    summary, body = PAGES[page]
    others = [r"\fB{}\fR({})".format(*other.rsplit(".", 1)) for other in PAGES if other != page]
    print(f'.TH {name.upper()} {number} "" "Heddle {version}"', ".nr HY 0", ".nh", ".ad l",
          ".SH NAME", rf"{name} \- {roff.plain(summary)}", *body(*inputs),
          '.SH "SEE ALSO"', ", ".join(others), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
