"""The types of a random program, and places that hold them."""

from dataclasses import dataclass
from random import Random
from typing import Union

WIDTHS = {8: "char", 16: "short", 32: "int", 64: "long"}
LANES = (2, 3, 4, 8, 16)


@dataclass(frozen=True)
class Integer:
    """A scalar, or a vector if it has several lanes."""
    bits: int
    signed: bool
    lanes: int = 1

    def __str__(self) -> str:
        return f"{'' if self.signed else 'u'}{WIDTHS[self.bits]}{self.lanes if self.vector else ''}"

    @property
    def vector(self) -> bool:
        return self.lanes > 1

    def with_lanes(self, lanes: int) -> "Integer":
        return Integer(self.bits, self.signed, lanes)

    def with_sign(self, signed: bool) -> "Integer":
        return Integer(self.bits, signed, self.lanes)


@dataclass(frozen=True)
class Array:
    element: "Type"
    length: int


@dataclass(frozen=True)
class Record:
    """A struct, or a union whose members all have one size and no padding."""
    name: str
    members: tuple["Type", ...]
    union: bool = False
    packed: bool = False

    def __str__(self) -> str:
        return self.name

    def definition(self) -> str:
        members = " ".join(f"{declare(member, f'm{i}')};" for i, member in enumerate(self.members))
        return (f"typedef {'union' if self.union else 'struct'} "
                f"{'__attribute__((packed)) ' if self.packed else ''}{{ {members} }} {self.name};")


Type = Union[Integer, Array, Record]

UINT = Integer(32, False)
ULONG = Integer(64, False)


@dataclass(frozen=True)
class Place:
    """An lvalue. A pointer to a part of a union or a packed struct would break the rules of
    aliasing or alignment, so those are not addressable."""
    text: str
    type: Type
    space: str = "private"
    writable: bool = True
    addressable: bool = True

    def part(self, suffix: str, part_type: Type) -> "Place":
        sealed = isinstance(self.type, Record) and (self.type.union or self.type.packed)
        return Place(self.text + suffix, part_type, self.space, self.writable,
                     self.addressable and not sealed)


def declare(declared: Type, name: str) -> str:
    if isinstance(declared, Array):
        return declare(declared.element, f"{name}[{declared.length}]")
    return f"{declared} {name}"


def leaves(place: Place) -> list[Place]:
    """Every scalar and vector in a place."""
    match place.type:
        case Array(element, length):
            parts = [place.part(f"[{i}]", element) for i in range(length)]
        case Record(members=members):
            parts = [place.part(f".m{i}", member) for i, member in enumerate(members)]
        case _:
            return [place]
    return [leaf for part in parts for leaf in leaves(part)]


def random_scalar(random: Random) -> Integer:
    return Integer(random.choice(list(WIDTHS)), random.random() < 0.5)


def random_integer(random: Random) -> Integer:
    lanes = random.choices((1, *LANES), (16, 3, 3, 3, 1, 1))[0]
    return random_scalar(random).with_lanes(lanes)


def random_type(random: Random, records: list[Record], arrays: bool = True) -> Type:
    if arrays and random.random() < 0.25:
        element = random_type(random, records, random.random() < 0.5)
        if len(leaves(Place("", element))) <= 4:
            return Array(element, random.randint(2, 3))
    if records and random.random() < 0.3:
        return random.choice(records)
    return random_integer(random)


def random_record(random: Random, name: str, records: list[Record]) -> Record:
    kind = random.choice(("struct", "struct", "packed", "union"))
    if kind == "struct":
        members = [random_type(random, records) for _ in range(random.randint(2, 3))]
        return Record(name, tuple(members))
    if kind == "packed":
        return Record(name, tuple(random_scalar(random) for _ in range(3)), packed=True)
    views: list[Type] = [Integer(64, True), Integer(16, False, 4), Integer(8, True, 8),
                         Array(UINT, 2), Array(Integer(8, False, 4), 2)]
    return Record(name, tuple(random.sample(views, 3)), union=True)
