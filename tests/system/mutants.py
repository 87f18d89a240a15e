"""Small edits that may put a bug into a correct kernel. Each keeps the numbers of the lines."""

import re
from dataclasses import dataclass
from typing import Iterator

COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
FUNCTION = re.compile(r"^\w[^\n(]*[ *](\w+)\([^{;]*\) (\{\n.*?^\})", re.DOTALL | re.MULTILINE)
TYPE = r"(?:u?(?:char|short|int|long)|float|size_t)\d*"
DECLARATION = re.compile(rf"^ *(?:local .*|{TYPE} \w+\[.*)$", re.MULTILINE)
CONSTANT = r"(?:0|0\.0f|\{0\}|-INFINITY)"


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str

    def apply(self, source: str) -> str:
        return source[:self.start] + self.text + source[self.end:]

    def describe(self, source: str) -> str:
        number = source.count("\n", 0, self.start)
        before, after = (text.splitlines()[number].strip() for text in (source, self.apply(source)))
        return f"line {number + 1}, `{before}` to `{after}`"


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def code_of(source: str, kernel: str) -> str:
    """The source with spaces for all but the bodies of the kernel and of what it calls."""
    source = COMMENT.sub(lambda comment: blank(comment[0]), source)
    code = blank(source)
    for function in reversed(list(FUNCTION.finditer(source))):  # callers come after their callees
        if function[1] == kernel or re.search(rf"\b{function[1]}\(", code):
            code = Edit(*function.span(2), function[2]).apply(code)
    return code


def drop_a_barrier(code: str) -> Iterator[Edit]:
    for call in re.finditer(r"\bbarrier\(\w+\)", code):
        yield Edit(*call.span(), "")


def shift_an_index(code: str) -> Iterator[Edit]:
    statements = DECLARATION.sub(lambda line: blank(line[0]), code)
    for index in re.finditer(r"(?<=\[)[^][\n]+(?=\])", statements):
        for sign in "+-":
            yield Edit(*index.span(), f"({index[0]}) {sign} 1")


def remove_an_initialiser(code: str) -> Iterator[Edit]:
    """Not that of a `for`, which might then never end."""
    for found in re.finditer(rf"^ *{TYPE} [][\w]+( = {CONSTANT});", code, re.MULTILINE):
        yield Edit(*found.span(1), "")
    for found in re.finditer(rf"(?:^ +|\) )([][\w]+ = {CONSTANT});", code, re.MULTILINE):
        yield Edit(*found.span(1), "")


MUTATIONS = (drop_a_barrier, shift_an_index, remove_an_initialiser)
