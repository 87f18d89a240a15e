"""Random statements that any thread may run or skip. Every loop has a counter that nothing else
writes, every variable is initialised, and no pointer outlives what it points to."""

import contextlib
import itertools
from dataclasses import dataclass, field, replace
from random import Random
from typing import Iterator

from .datatypes import (LANES, UINT, ULONG, Array, Integer, Place, Record, Type, declare, leaves,
                        random_scalar, random_type)
from .expressions import Expressions, swizzle

DEPTH = 2  # of expressions


@dataclass(frozen=True)
class Pointer:
    name: str
    targets: tuple[str, ...]  # addresses that stay valid for as long as it is in scope


@dataclass
class Context:
    """What a statement may do where it stands."""
    nesting: int = 0
    exits: tuple[str, ...] = ()  # jumps that are allowed
    pointers: list[Pointer] = field(default_factory=list)


class Statements(Expressions):
    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.lines: list[str] = []
        self.indent = 0
        self.records: list[Record] = []
        self.numbers = itertools.count()
        self.context = Context()
        self.irreducible = False
        self.shared_cells: tuple[str, ...] = ()  # arrays for atomics, one cell for each operation

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self.numbers)}"

    def emit(self, line: str) -> None:
        self.lines.append("  " * self.indent + line)

    @contextlib.contextmanager
    def scope(self, opening: str, exits: tuple[str, ...] = (),
              closing: str = "}") -> Iterator[None]:
        outer, known = self.context, len(self.variables)
        self.context = Context(outer.nesting + 1, outer.exits + exits, list(outer.pointers))
        self.emit(f"{opening} {{".lstrip())
        self.indent += 1
        yield
        self.indent -= 1
        self.emit(closing)
        self.context = outer
        del self.variables[known:]

    def statements(self, count: int) -> None:
        simple = {self.assignment: 8, self.update: 4, self.declaration: 3, self.pointer: 3,
                  self.retarget: 2, self.copy: 2, self.impure_call: 3, self.atomic: 1, self.jump: 3}
        compound = {self.branch: 4, self.loop: 4, self.switch: 2, self.skip: 1, self.goto_loop: 1}
        forms = {**simple, **(compound if self.context.nesting < 4 else {})}
        for _ in range(count):
            written = len(self.lines)
            while len(self.lines) == written:  # a form that is impossible here writes nothing
                self.random.choices(list(forms), list(forms.values()))[0]()

    def body(self) -> None:
        """`trail` hashes the thread's path, and values that go out of scope."""
        known = len(self.variables)
        self.statements(self.random.randint(1, 2))
        if len(self.variables) > known:
            leaf = self.random.choice(leaves(self.variables[-1]))
            assert isinstance(leaf.type, Integer)
            self.emit(f"trail = trail * 31 + {self.convert(leaf.text, leaf.type, ULONG)};")
        else:
            self.emit(f"trail = trail * 31 + {len(self.lines)};")

    def block(self, opening: str, exits: tuple[str, ...] = (), closing: str = "}") -> None:
        with self.scope(opening, exits, closing):
            self.body()

    def define(self, of: Type, initialiser: str) -> None:
        name = self.name("v")
        self.emit(f"{declare(of, name)} = {initialiser};")
        self.variables.append(Place(name, of))

    def declaration(self) -> None:
        of = random_type(self.random, self.records)
        self.define(of, self.value(of, DEPTH))

    def lvalue(self) -> tuple[str, Integer]:
        place = self.place(lambda found: found.writable and isinstance(found.type, Integer))
        assert place and isinstance(place.type, Integer)
        if not place.type.vector or self.random.random() < 0.4:
            return place.text, place.type
        count = self.random.choice([n for n in (1, *LANES) if n <= place.type.lanes])
        lanes = self.random.sample(range(place.type.lanes), count)
        return place.text + swizzle(lanes), place.type.with_lanes(count)

    def assignment(self) -> None:
        target, of = self.lvalue()
        self.emit(f"{target} = {self.integer(of, DEPTH)};")

    def update(self) -> None:
        target, of = self.lvalue()
        operator = self.random.choice(("^=",) if of.signed else ("+=", "-=", "^=", "++", "--"))
        self.emit(f"{target}{operator};" if "=" not in operator
                  else f"{target} {operator} {self.integer(of, DEPTH)};")

    def copy(self) -> None:
        if place := self.place(lambda found: found.writable and isinstance(found.type, Record)):
            self.emit(f"{place.text} = {self.value(place.type, DEPTH)};")

    def address(self, like: Place) -> str | None:
        place = self.place(lambda found: found.addressable and found.writable == like.writable
                           and (found.type, found.space) == (like.type, like.space))
        return f"&{place.text}" if place else None

    def pointer(self) -> None:
        """One pointer or an array of them, to one of several places of a type."""
        first = self.place(lambda found: found.addressable and not isinstance(found.type, Array))
        assert first
        targets = (f"&{first.text}", *filter(None, (self.address(first), self.address(first))))
        name = self.name("p")
        declared = f"{first.space} {'' if first.writable else 'const '}{first.type} *{name}"
        if self.random.random() < 0.3:
            self.emit(f"{declared}[] = {{{', '.join(targets)}}};")
            name += f"[{self.index(len(targets), 1)}]"
        else:
            self.emit(f"{declared} = {self.condition(1)} ? {targets[0]} : {targets[-1]};")
        self.context.pointers.append(Pointer(name, targets))
        self.variables.append(replace(first, text=f"(*{name})"))

    def retarget(self) -> None:
        if self.context.pointers:
            pointer = self.random.choice(self.context.pointers)
            self.emit(f"trail += {pointer.name} == {self.random.choice(pointer.targets)};")
            self.emit(f"{pointer.name} = {self.random.choice(pointer.targets)};")

    def impure_call(self) -> None:
        if self.functions and self.calls_left > 0:
            function = self.random.choice(self.functions)
            if function.target and (address := self.address(function.target)):
                self.define(function.result, self.call(function, DEPTH, address))

    def atomic(self) -> None:
        """On a cell that others use, the result would depend on their order, so it is dropped."""
        cell, operation = self.random.choice(list(enumerate(("add", "sub", "min", "max", "xor"))))
        operand = self.integer(UINT, DEPTH)
        own = self.place(lambda found: found.type == UINT and found.writable
                         and found.space in ("global", "local"))
        if own and self.random.random() < 0.5:
            self.define(UINT, f"atomic_{operation}(&{own.text}, {operand})")
        elif self.shared_cells:
            cells = self.random.choice(self.shared_cells)
            self.emit(f"atomic_{operation}({cells} + {cell}, {operand});")

    def jump(self) -> None:
        if self.context.exits:
            self.emit(f"if ({self.condition(DEPTH)})")
            self.emit(f"  {self.random.choice(self.context.exits)};")

    def branch(self) -> None:
        self.block(f"if ({self.condition(DEPTH)})")
        if self.random.random() < 0.5:
            self.block("else")

    def counter(self) -> str:
        name = self.name("n")
        self.emit(f"uint {name} = {self.integer(UINT, 1)} % 3 + 1;")
        self.variables.append(Place(name, UINT, writable=False))
        return name

    def loop(self) -> None:
        counter, exits = self.counter(), ("break", "continue")
        match self.random.randrange(3):
            case 0:
                self.block(f"for (; {counter} > 0; {counter}--)", exits)
            case 1:
                self.block(f"while ({counter}-- && {self.condition(1)})", exits)
            case 2:
                self.block("do", exits, f"}} while (--{counter});")

    def switch(self) -> None:
        values = range(-2, 3)
        labels = [f"case {value}:" for value in self.random.sample(values, 2)]
        labels.insert(self.random.randrange(3), self.random.choice(("default:", "case 3:")))
        of = random_scalar(self.random).with_sign(True)
        with self.scope(f"switch (({of}){self.scattered(DEPTH)} % 4)", ("break",)):
            for label in labels:
                self.block(label, closing=self.random.choice(("} break;", "} break;", "}")))

    def skip(self) -> None:
        label = self.name("past")
        with self.scope("", (f"goto {label}",) * 3):
            self.statements(2)
            self.emit(f"if ({self.condition(DEPTH)})")
            self.emit(f"  goto {label};")
            self.body()
        self.emit(f"{label}:;")

    def goto_loop(self) -> None:
        """If it may be irreducible, it has a second entry in its middle."""
        counter, top, middle = self.counter(), self.name("top"), self.name("middle")
        if self.irreducible:
            self.emit(f"if ({self.condition(DEPTH)})")
            self.emit(f"  goto {middle};")
        self.block(f"{top}:", (f"goto {middle}",))
        self.block(f"{middle}:")
        self.emit(f"if (--{counter})")
        self.emit(f"  goto {top};")
