"""Decides whether two OpenCL C texts are the same but for comments, spacing and names."""

import itertools
import re
from typing import Iterator

TOKEN = re.compile(r"""
    (?P<ignored> /\*.*?\*/ | //[^\n]* | \\\n | [^\S\n]+ )
  | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
  | \.?\d(?:[eEpP][-+]|[\w.])*
  | \w+
  | <<=? | >>=? | -> | \+\+ | -- | && | \|\| | \#\# | [-+*/%&|^<>=!]=
  | .
""", re.VERBOSE | re.DOTALL)


class Difference(Exception):
    pass


def tokens(text: str) -> Iterator[tuple[str, int]]:
    """Yields each token with its position. A line's end counts only where it ends a directive."""
    in_directive = False
    for match in TOKEN.finditer(text + "\n"):
        token = match.group()
        if not match.group("ignored") and (token != "\n" or in_directive):
            yield token, match.start()
            in_directive = token == "#" or (in_directive and token != "\n")


def line_at(text: str, position: int) -> str:
    number = text.count("\n", 0, position)
    return f"line {number + 1}: " + (text + "\n").split("\n")[number].strip()


def between(old: str, new: str) -> set[tuple[str, str]]:
    """Returns the renamed identifiers as (old, new) pairs, or raises Difference.

    A name with several meanings may become several names. But a new name must be new to the text,
    and stand for one old name: otherwise it would be another variable, or another function."""
    old_tokens = list(tokens(old))
    old_names = {token for token, _ in old_tokens}
    origins: dict[str, str] = {}
    for first, second in itertools.zip_longest(old_tokens, tokens(new)):
        before, old_position = first or ("", len(old))
        after, new_position = second or ("", len(new))
        renamed = (before.isidentifier() and after.isidentifier() and after not in old_names
                   and origins.setdefault(after, before) == before)
        if before != after and not renamed:
            raise Difference(f"\n  old {line_at(old, old_position)}"
                             f"\n  new {line_at(new, new_position)}")
    return {(before, after) for after, before in origins.items() if before != after}
