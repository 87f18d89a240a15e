"""Random expressions. They have no side effects, so the order of evaluation cannot matter, and no
operands can make them overflow a signed type, divide by zero or index out of bounds."""

from dataclasses import dataclass
from random import Random
from typing import Callable

from .datatypes import UINT, Array, Integer, Place, Record, Type, random_integer, random_scalar

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
BINARY_FUNCTIONS = ("add_sat", "sub_sat", "hadd", "rhadd", "min", "max", "mul_hi", "rotate")


@dataclass(frozen=True)
class Function:
    """A helper. If it has a `target`, it takes a pointer to such a place first, and may write."""
    name: str
    result: Type
    parameters: tuple[Type, ...]
    target: Place | None


def swizzle(lanes: list[int]) -> str:
    return ".s" + "".join(f"{lane:x}" for lane in lanes)


class Expressions:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.variables: list[Place] = []  # in scope, and initialised
        self.functions: list[Function] = []
        self.calls_left = 0  # every call is inlined, so they are rationed

    def literal(self, of: Integer) -> str:
        top = 1 << of.bits
        value = self.random.choice((self.random.randrange(top), self.random.randrange(top),
                                    self.random.randrange(1, 9), top - 1, top // 2, top // 2 - 1))
        return f"(({of})({of.with_lanes(1)}){value:#x}{'UL' if of.bits == 64 else 'U'})"

    def index(self, length: int, depth: int) -> str:
        if depth <= 0 or self.random.random() < 0.3:
            return str(self.random.randrange(length))
        return f"{self.integer(UINT, depth - 1)} % {length}"

    def descend(self, place: Place, depth: int) -> list[Place]:
        """The place, a part of it, a part of that, and so on down to a scalar or vector."""
        match place.type:
            case Array(element, length):
                part = place.part(f"[{self.index(length, depth)}]", element)
            case Record(members=members):
                i = self.random.randrange(len(members))
                part = place.part(f".m{i}", members[i])
            case _:
                return [place]
        return [place, *self.descend(part, depth)]

    def place(self, suits: Callable[[Place], bool], depth: int = 1) -> Place | None:
        for variable in self.random.sample(self.variables, len(self.variables)):
            if found := [place for place in self.descend(variable, depth) if suits(place)]:
                return self.random.choice(found)
        return None

    def convert(self, text: str, source: Integer, to: Integer) -> str:
        if source.vector and (source.lanes != to.lanes or self.random.random() < 0.5):
            text += swizzle(self.random.choices(range(source.lanes), k=to.lanes))
            source = source.with_lanes(to.lanes)
        if source == to:
            return text
        if self.random.random() < 0.1:
            text = f"convert_{to.with_lanes(source.lanes)}_sat({text})"
        elif source.vector:
            text = f"convert_{to}({text})"
        elif to.vector:
            text = f"({to.with_lanes(1)}){text}"
        return f"(({to}){text})"

    def operand(self, of: Integer, depth: int) -> str:
        place = self.place(lambda found: isinstance(found.type, Integer), depth)
        if not place or self.random.random() < 0.1:
            return self.literal(of)
        assert isinstance(place.type, Integer)
        return self.convert(place.text, place.type, of)

    def arithmetic(self, of: Integer, depth: int) -> str:
        operator = self.random.choice("+ + - - ^ ^ * & | << >> / %".split())
        left, right = self.integer(of, depth - 1), self.integer(of, depth - 1)
        lane = of.with_lanes(1)
        if operator in "/%":  # never by 0 or -1
            right = f"(({right} & ({lane})60) - ({lane})30)"
        elif operator in "+ - * <<" and of.vector and of.signed:
            unsigned = of.with_sign(False)
            return f"as_{of}(as_{unsigned}({left}) {operator} as_{unsigned}({right}))"
        elif operator in "+ - * <<" and not of.vector and (of.bits > 16 or operator in "* <<"):
            left = f"({Integer(max(of.bits, 32), False)}){left}"
        return f"(({of})({left} {operator} {right}))"

    def comparison(self, of: Integer, depth: int) -> str:
        operator = self.random.choice(COMPARISONS)
        return f"({self.integer(of, depth - 1)} {operator} {self.integer(of, depth - 1)})"

    def scattered(self, depth: int) -> str:
        """A uint that differs from thread to thread, so that no branch on it is dead."""
        return f"({self.integer(UINT, depth)} ^ (uint)(trail >> {self.random.randrange(16)}))"

    def condition(self, depth: int) -> str:
        """A scalar that threads are likely to disagree on."""
        match self.random.randrange(12):
            case 0 if depth > 1:
                operator = self.random.choice(("&&", "||"))
                return f"({self.condition(depth - 1)} {operator} {self.condition(depth - 1)})"
            case 1:
                lanes = random_scalar(self.random).with_lanes(2)
                return f"{self.random.choice(('any', '!all'))}{self.comparison(lanes, depth)}"
            case 2 | 3:
                return self.comparison(random_scalar(self.random), depth)
        return f"({self.scattered(depth - 1)} % {self.random.choice((2, 2, 3))} == 1)"

    def choice(self, of: Integer, depth: int) -> str:
        by_lane = of.vector and self.random.random() < 0.5
        condition = self.comparison(of, depth - 1) if by_lane else self.condition(depth - 1)
        return f"(({of})({condition} ? {self.integer(of, depth - 1)} : {self.integer(of, 0)}))"

    def built_in(self, of: Integer, depth: int) -> str:
        first = self.integer(of, depth - 1)
        if self.random.random() < 0.3:
            return f"(({of}){self.random.choice(('~', '~', 'popcount', 'clz'))}({first}))"
        return f"{self.random.choice(BINARY_FUNCTIONS)}({first}, {self.integer(of, depth - 1)})"

    def combination(self, of: Integer, depth: int) -> str:
        """A vector made of two, or a scalar from another type."""
        if not of.vector:
            source = random_integer(self.random)
            return self.convert(self.integer(source, depth - 1), source, of)
        halves = (of.lanes // 2, of.lanes - of.lanes // 2)
        return f"(({of})({', '.join(self.integer(of.with_lanes(n), depth - 1) for n in halves)}))"

    def call(self, function: Function, depth: int, *first: str) -> str:
        self.calls_left -= 1
        arguments = [self.value(parameter, depth - 1) for parameter in function.parameters]
        return f"{function.name}({', '.join([*first, *arguments])})"

    def pure_call(self, of: Integer, depth: int) -> str:
        pure = [function for function in self.functions if not function.target]
        if not pure or self.calls_left <= 0:
            return self.arithmetic(of, depth)
        function = self.random.choice(pure)
        result = self.descend(Place(self.call(function, depth), function.result), 0)[-1]
        assert isinstance(result.type, Integer)
        return self.convert(result.text, result.type, of)

    def integer(self, of: Integer, depth: int) -> str:
        """It has exactly that type, and needs no more parentheses."""
        if depth <= 0:
            return self.operand(of, 0)
        forms = (self.arithmetic, self.operand, self.choice, self.built_in, self.combination,
                 self.pure_call)
        return self.random.choices(forms, (10, 4, 2, 2, 2, 1))[0](of, depth)

    def braces(self, of: Type, element: Callable[[Integer], str]) -> str:
        """An initialiser. It may leave out a last part, which is then zero."""
        match of:
            case Array(part, length):
                parts = [part] * length
            case Record(members=members, union=union):
                parts = list(members[:1] if union else members)
            case Integer():
                return element(of)
        if len(parts) > 1 and self.random.random() < 0.2:
            parts.pop()
        return "{" + ", ".join(self.braces(part, element) for part in parts) + "}"

    def value(self, of: Type, depth: int) -> str:
        """For an array this is only an initialiser."""
        if isinstance(of, Integer):
            return self.integer(of, depth)
        if isinstance(of, Record) and self.random.random() < 0.6:
            if place := self.place(lambda found: found.type == of, depth):
                return place.text
        braces = self.braces(of, lambda part: self.integer(part, 0))
        return braces if isinstance(of, Array) else f"({of}){braces}"
