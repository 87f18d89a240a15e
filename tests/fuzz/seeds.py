"""Writes a target's first inputs into DIRECTORY, and its dictionary to DIRECTORY.dict.

    seeds.py TARGET DIRECTORY
"""

import io
import re
import struct
import sys
from pathlib import Path
from typing import Any, Iterator

import numpy

from encode import encode

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
KERNEL_TYPES = 16

# A target's words are the short string literals of the code that it is for.
WORDS_FROM = {
    "assembly": ["daemon/compiler/ir/ptx.c"],
    "expressions": ["daemon/worker/expr/*.c", "tests/unit/inspect/fake_machine.c"],
    "values": ["client/cli/arguments/*.c", "client/cli/data/scalar.c"],
    "npy": ["client/cli/data/npy*.c", "client/cli/data/dtype.c", "client/cli/data/literal.c"],
    "tables": ["client/cli/data/delimited.c", "client/cli/data/rows.c"],
}


def lines(name: str) -> list[bytes]:
    return (HERE / "seeds" / name).read_bytes().splitlines()


def scripts() -> Iterator[bytes]:
    prologue = HERE / "seeds/scripts/prologue.txtpb"
    for path in sorted(set(prologue.parent.iterdir()) - {prologue}):
        yield encode(ROOT, "Script", prologue.read_text() + path.read_text())


def frames() -> Iterator[bytes]:
    samples = [
        ("Request", 'id: 2 command { launch { global: [8, 8] values: "ab" keep { label: "x" } } }'),
        ("Reply", 'id: 2 job { kernel: "k" shares { groups: 4 } stop { line: 3 } }'),
        ("Order", 'load { program: 7 source: "kernel" }'),
        ("FromWorker", "outcomes { times: [1, 2] failure { offset: -4 } }"),
    ]
    for choice, (message_type, text) in enumerate(samples):
        packed = encode(ROOT, message_type, text)
        yield bytes([choice, 2]) + 2 * (struct.pack("<I", len(packed)) + packed)


def npy_files() -> Iterator[bytes]:
    particle = [("id", "u1"), ("at", "<f4", (2,)), ("mass", ">f4")]
    nested = [("taps", "<i4", (2,)), ("whole", "<i4"), ("inner", particle)]
    vector = [(("x", "s0"), "<f4"), (("y", "s1"), "<f4"), (("z", "s2"), "<f4"), ("padding0", "<f4")]
    dtypes: list[Any] = ["<f4", ">f8", "<i8", "u1", "<f2", "?", "<c8", vector, particle, nested]
    for index, dtype in enumerate(dtypes):
        for choice in range(index % 2, KERNEL_TYPES, 2) if index < 8 else (2, 3):
            file = io.BytesIO()
            numpy.save(file, numpy.ones((2, 3), dtype, order="F" if choice % 3 else "C"))
            yield bytes([choice]) + file.getvalue()


def tables() -> Iterator[bytes]:
    texts = [",0,1\n0,1.5,\n1,NA,4\n", '"y" "x"\n"1" 2 1e3\n', "sep=;\r\nT\r\n;\r\n1.234,5;2\r\n",
             "# mass,at[0],at[1],id\n4,2,3,1\n", 'x\n""\n12,05\n\n0\n', "0\t1\n1 234\t#N/A\n"]
    for text in texts:
        for choice in range(KERNEL_TYPES):
            yield bytes([choice, 5 * choice]) + text.encode()


def binaries() -> Iterator[bytes]:
    for strings in (
            ["heddle-program-1", "4 1 2", "-DN=1", "a.h", "int a;", "kernel"],
            ["heddle-program-2", "2 2 1", "-cl-finite-math-only", "1 1 1", "-w", "a.h", "int a;",
             "first", "0 0 0", "second"]):
        yield "\0".join([*strings, ""]).encode()


def inputs(target: str) -> Iterator[bytes]:
    if target in ("assembly", "expressions"):
        return iter(lines(f"{target}.txt"))
    if target == "values":
        return (bytes([choice]) + line
                for line in lines("values.txt") for choice in range(KERNEL_TYPES))
    makers = {"binaries": binaries, "frames": frames, "npy": npy_files, "tables": tables}
    return makers.get(target, scripts)()


def words(target: str) -> set[str]:
    sources: list[Path] = []
    for pattern in WORDS_FROM.get(target, []):
        if not (found := list(ROOT.glob(pattern))):
            raise ValueError(f"no file matches {pattern}")
        sources += found
    return {"0", "9223372036854775807", "4294967296"}.union(
        *(re.findall(r'"[^"\\\s%]{1,24}"', path.read_text()) for path in sources))


def main(target: str, directory: str) -> None:
    for number, contents in enumerate(inputs(target)):
        Path(directory, f"seed-{number}").write_bytes(contents)
    entries = sorted('"' + word.strip('"') + '"\n' for word in words(target))
    Path(f"{directory}.dict").write_text("".join(entries))


if __name__ == "__main__":
    main(*sys.argv[1:])
