"""Turns help text, and the Markdown that docs/ uses, into lines for the man macros."""

import re
from typing import Iterable, Iterator

import help_text

Lines = Iterator[str]
ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti",
                         "^": r"\(ha", '"': r"\(dq"})


def plain(text: str) -> str:
    escaped = "".join(c if c.isascii() else rf"\[u{ord(c):04X}]" for c in text.translate(ESCAPES))
    return rf"\&{escaped}" if escaped.startswith(".") else escaped


def bold(text: str) -> str:
    return rf"\fB{plain(text)}\fR"


def inline(markdown: str) -> str:
    """Code and strong text become bold, and a link becomes its text."""
    text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", markdown.strip()).replace(r"\|", "|")
    parts = re.split(r"(`[^`]*`|\*\*[^*]+\*\*)", text)
    return "".join(bold(part[1:-1] if part[0] == "`" else part[2:-2]) if index % 2 else plain(part)
                   for index, part in enumerate(parts))


def verbatim(lines: Iterable[str]) -> Lines:
    yield from [".PP", ".RS 2", ".EX", *map(plain, lines), ".EE", ".RE"]


def from_help(text: str) -> Lines:
    """Options become tagged paragraphs. Other indented lines keep their layout."""
    for block in re.findall(r"^  -.*(?:\n   .*)*|^ .*(?:\n(?!  -) .*)*|^\S.*(?:\n\S.*)*", text,
                            re.MULTILINE):
        first, *rest = block.splitlines()
        if option := help_text.entry(first):
            meaning = [line.strip() for line in [option[1], *rest] if line.strip()]
            yield from [".TP", bold(option[0]), *map(plain, meaning)]
        elif first.startswith(" "):
            yield from verbatim(line.removeprefix("  ") for line in [first, *rest])
        else:
            yield from [".PP", *map(plain, [first, *rest])]


def from_table(lines: list[str]) -> Lines:
    """Each row is a paragraph, tagged with its first cell. Other cells follow its meaning."""
    header, _, *rows = ([cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
                        for line in lines)
    main = header.index("meaning") if "meaning" in header[1:] else len(header) - 1
    for row in rows:
        yield from [".TP", inline(row[0])]
        cells = [cell for cell in row[main:main + 1] if cell]
        cells += [f"{title.capitalize()}: {cell}"
                  for index, (title, cell) in enumerate(zip(header, row))
                  if cell and index not in (0, main)]
        if cells:
            yield "\n.br\n".join(map(inline, cells))


def from_markdown(text: str) -> Lines:
    for block in re.findall(r"^```.*?^```|^[^\n]+(?:\n(?!```)[^\n]+)*", text,
                            re.MULTILINE | re.DOTALL):
        lines = block.splitlines()
        if block.startswith("```"):
            yield from verbatim(lines[1:-1])
        elif block.startswith("|") and len(lines) > 1:
            yield from from_table([line for line in lines if line.startswith("|")])
        elif block.startswith("#"):
            yield f'.SS "{inline(block.lstrip("#"))}"'
        elif re.match(r"(-|\d+\.) ", block):
            for mark, item in re.findall(r"^(-|\d+\.) (.*(?:\n .*)*)", block, re.MULTILINE):
                yield ".IP \\(bu 2" if mark == "-" else f".IP {mark} 4"
                yield inline(" ".join(item.split()))
        else:
            yield from [".PP", inline(" ".join(lines))]
