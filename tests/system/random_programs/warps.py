"""Random programs whose lanes exchange values with no barrier, each with its model.

Whatever writes a piece of OpenCL C here also returns the action that does the same in lockstep.py.
Every function computes with two uints, `x` and `y`. Lanes exchange them through *rings*, which are
arrays in volatile local or global memory with a cell for each thread.

Lockstep does not say which way of a branch runs first, so the ways never share a ring. A way that
ends in a jump has none, since its other way is all that follows. Lanes of two ways could
also meet in a sub-group function of a helper that both call, so those go with the first ring.
"""

import contextlib
import operator
from dataclasses import dataclass, replace
from random import Random
from typing import Callable, Iterator

import numpy as np

from .lockstep import RINGS, Action, Frame, Grid, Visit, branch, loop, sequence, switch

GROUPS = 2
MOST_TRIPS = 3
OPERATORS = {"+": operator.add, "-": operator.sub, "^": operator.xor}

PREAMBLE = """\
/* The random program of seed {seed}, for warps of {width}.
 * Launch: {launch} */
#define SIZE {size}u
#define WIDTH {width}u
#define LANE (item % WIDTH)
#define MATE(distance) (item - LANE + (LANE + (distance)) % min(SIZE - (item - LANE), WIDTH))
#define SHARED local volatile uint *near, global volatile uint *far, local uint *board

typedef struct {{
  uint first;
  uint rest[2];
}} record;"""

# The ways to pass x and y: the parameters, how the callee unpacks them, and the arguments.
PASSING = [("uint x, uint y", "", "{}, {}"),
           ("record r", "uint x = r.first, y = r.rest[1];", "(record){{{}, {{0, {}}}}}"),
           ("uint4 v", "uint x = v.y, y = v.w;", "(uint4)(0, {}, 1, {})")]
# The ways to give a result: its type, what is returned, and how the caller unpacks it.
RETURNING = [("uint", "{}", "{}"),
             ("record", "(record){{{}, {{1, 2}}}}", "{}.first"),
             ("uint2", "(uint2)(0, {})", "{}.y"),
             ("uint *", "room[1] = {}, room + 1", "*{}")]
# The sums over a group or a warp: the ends of their names, and whose values a thread's sum takes.
SUMS = {"reduce_add": lambda other, own: True,
        "scan_inclusive_add": operator.le,
        "scan_exclusive_add": operator.lt}


@dataclass
class Value:
    text: str
    of: Action


@dataclass
class Helper:
    call: str  # with gaps for the two arguments
    rings: frozenset[str]
    is_collective: bool  # the whole group must call it
    body: Action


@dataclass(frozen=True)
class Context:
    """What the code at some place may do."""
    rings: frozenset[str] = frozenset(RINGS)
    is_uniform: bool = True  # the whole group gets there together
    jumps: tuple[tuple[str, str], ...] = ()  # the text of each, and its goal
    depth: int = 0
    loops: int = 0

    def within(self, **changes) -> "Context":
        return replace(self, **{"is_uniform": False, "depth": self.depth + 1, **changes})

    def jumping(self, **goals: str) -> "Context":
        """With new goals for `break` or `continue`."""
        kept = tuple(jump for jump in self.jumps if jump[0] not in goals)
        return replace(self, jumps=kept + tuple(goals.items()))


class Expressions:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.calls: list[Helper] = []  # that the function in hand has yet to make

    def value(self, depth: int = 1) -> Value:
        if depth:
            left, right = self.value(depth - 1), self.value(0)
            sign = self.random.choice(list(OPERATORS))
            return Value(f"({left.text} {sign} {right.text})",
                         lambda f, m: OPERATORS[sign](left.of(f, m), right.of(f, m)))
        name, number = self.random.choice("xy"), self.random.randrange(1, 24)
        return self.random.choice([
            Value(name, lambda f, m: f.variables[name]),
            Value(f"({name} >> {number})", lambda f, m: f.variables[name] >> number),
            Value(f"item * {number}", lambda f, m: f.grid.item * number)])

    def below(self, bound: int) -> Value:
        value = self.value()
        return Value(f"{value.text} / 8 % {bound}", lambda f, m: value.of(f, m) // 8 % bound)

    def call(self, context: Context, alone: bool = False) -> Value | None:
        """`alone` says that no condition within the statement stands before it."""
        helper = next((helper for helper in self.calls if helper.rings <= context.rings and
                       (not helper.is_collective or context.is_uniform and alone)), None)
        if not helper or context.loops > 1:
            return None
        self.calls.remove(helper)
        x, y = self.value(), self.value(0)

        def run(frame, mask):
            callee = Frame(frame.grid, x.of(frame, mask), y.of(frame, mask))
            helper.body(callee, mask)
            return callee.variables["result"]
        return Value(helper.call.format(x.text, y.text), run)

    def condition(self, context: Context) -> Value:
        left = self.below(self.random.choice((2, 3)))
        if self.random.random() < 0.5:
            return left
        right = self.random.random() < 0.3 and self.call(context) or self.value()
        is_and = self.random.random() < 0.5

        def run(frame, mask):
            first = left.of(frame, mask) != 0
            undecided = first == is_and
            return np.where(undecided, right.of(frame, mask & undecided) & 4 != 0, first)
        return Value(f"{left.text} {'&&' if is_and else '||'} {right.text} & 4", run)


class Statements(Expressions):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.is_version_2 = seed % 3 != 0
        self.lines: list[str] = []
        self.indent = 0

    def emit(self, text: str) -> None:
        self.lines.append("  " * self.indent + text)

    @contextlib.contextmanager
    def scope(self, head: str, tail: str = "") -> Iterator[None]:
        self.emit(f"{head} {{")
        self.indent += 1
        yield
        self.indent -= 1
        self.emit(f"}}{tail}")

    def name(self, stem: str) -> str:
        return f"{stem}{len(self.lines)}"

    def simple(self, text: str, effect: Callable[[Frame, np.ndarray], None]) -> Action:
        """A statement on a line of its own, whose visits the model records."""
        self.emit(f"{text};")
        line = len(self.lines)

        def run(frame, mask):
            frame.grid.visits.append(Visit(line, mask, frame.variables["x"]))
            effect(frame, mask)
            return mask
        return run

    def mix(self, value: Value) -> Action:
        """No value is ever forgotten, so one that is wrong shows in the results."""
        name = self.random.choice("xy")
        return self.simple(f"{name} = {name} * 33 + {value.text}", lambda f, m: f.assign(
            name, m, f.variables[name] * 33 + value.of(f, m)))

    def arithmetic(self, context: Context) -> Action:
        return self.mix(self.call(context, alone=True) or self.value())

    def choice(self, context: Context) -> Action:
        test, first, second = self.below(2), self.call(context) or self.value(), self.value()

        def run(frame, mask):
            taken = test.of(frame, mask) != 0
            return np.where(taken, first.of(frame, mask & taken), second.of(frame, mask))
        return self.mix(Value(f"({test.text} ? {first.text} : {second.text})", run))

    def exchange(self, context: Context) -> Action:
        ring = self.random.choice(sorted(context.rings))
        value, distance, step = self.value(), self.value(0), self.random.randrange(1, 9)

        def read(frame, mask):
            return frame.grid.rings[ring][frame.grid.mate(distance.of(frame, mask))]

        def gather(frame, mask):
            frame.grid.rings[ring][mask] = (read(frame, mask) + value.of(frame, mask))[mask]

        def scatter(frame, mask):
            frame.grid.rings[ring][frame.grid.mate(step)[mask]] ^= value.of(frame, mask)[mask]

        def add(frame, mask):
            cells = frame.grid.mate(distance.of(frame, mask))
            np.add.at(frame.grid.rings[ring], cells[mask], value.of(frame, mask)[mask])

        cell = f"({ring})[MATE({distance.text})]"
        text, effect = self.random.choice([
            (f"({ring})[item] = {cell} + {value.text}", gather),
            (f"({ring})[MATE({step})] ^= {value.text}", scatter),
            (f"atomic_fetch_add((volatile atomic_uint *)&{cell}, {value.text})"
             if self.is_version_2 and step % 2 else f"atomic_add(&{cell}, {value.text})", add)])
        return sequence([self.simple(text, effect), self.mix(Value(cell, read))])

    def across_warps(self, context: Context) -> Action:
        distance = self.random.randrange(100)
        self.emit("board[item] = x;")
        self.emit("barrier(CLK_LOCAL_MEM_FENCE);")
        taken = self.mix(Value(f"board[(item + {distance}) % SIZE]", lambda f, m: f.variables["x"][
            f.grid.thread - f.grid.item + (f.grid.item + distance) % f.grid.size]))
        self.emit("barrier(CLK_LOCAL_MEM_FENCE);")
        return taken

    def collective_sum(self, context: Context) -> Action:
        of_group = context.is_uniform and self.random.random() < 0.5
        prefix = ("work_group" if of_group else
                  "sub_group" if context.is_uniform else "sub_group_non_uniform")
        name, value = self.random.choice(list(SUMS)), self.value()
        return self.mix(Value(f"{prefix}_{name}({value.text})", lambda f, m: f.grid.sums(
            value.of(f, m), m, f.grid.group if of_group else f.grid.warp, SUMS[name])))

    def shuffle(self, context: Context) -> Action:
        distance = self.value(0)
        return self.mix(Value(f"sub_group_shuffle(x, MATE({distance.text}) % WIDTH)",
                              lambda f, m: f.variables["x"][f.grid.mate(distance.of(f, m))]))

    def share_rings(self, context: Context, ways: int) -> list[Context]:
        owners = {ring: self.random.randrange(ways) for ring in sorted(context.rings)}
        return [replace(context, rings=frozenset(ring for ring in owners if owners[ring] == way))
                for way in range(ways)]

    def conditional(self, context: Context) -> Action:
        condition = self.condition(context)
        heads = [f"if ({condition.text})", "else"][:self.random.choice((1, 2))]
        ways = [sequence([])] * 2
        for way, inner in enumerate(self.share_rings(context.within(), len(heads))):
            with self.scope(heads[way]):
                ways[way] = self.block(inner)
        return branch(condition.of, *ways)

    def jump(self, context: Context) -> Action:
        text, goal = self.random.choice(context.jumps)
        test = self.below(4)
        with self.scope(f"if ({test.text} == 0)"):
            way = [self.mix(self.value()) for _ in range(self.random.randrange(2))]
            self.emit(f"{text};")
        return branch(test.of, sequence([]), sequence([*way, lambda f, m: f.jump(goal, m)]))

    def divergent_loop(self, context: Context) -> Action:
        n, limit = self.name("n"), self.below(MOST_TRIPS + 1)
        inner = context.within(loops=context.loops + 1)
        form = self.random.choice(("for", "while", "do", "goto"))
        if form != "for":
            self.emit(f"uint {n} = 0;")
        if form != "goto":
            inner = inner.jumping(**{word: f"{word} {n}" for word in ("break", "continue")})
        test = f"({n}++ < {limit.text})"
        head, tail = {"for": (f"for (uint {n} = 0; {n} < {limit.text}; {n}++)", ""),
                      "while": (f"while {test}", ""),
                      "do": ("do", f" while {test};"),
                      "goto": (f"again_{n}:", f" if {test} goto again_{n};")}[form]
        with self.scope(head, tail):
            return loop(n, limit.of, self.block(inner), tests_first=not tail)

    def uniform_loop(self, context: Context) -> Action:
        n = self.name("n")
        with self.scope(f"for (uint {n} = 0; {n} <= get_group_id(0); {n}++)"):
            body = self.block(context.within(is_uniform=True, loops=context.loops + 1))
        return loop(n, lambda f, m: f.grid.group + 1, body, tests_first=True)

    def cases(self, context: Context) -> Action:
        name, selector = self.name("switch"), self.below(4)
        cases = []
        inner = context.within().jumping(**{"break": f"break {name}"})
        first, second = self.share_rings(inner, 2)
        breaks_after = self.random.randrange(3)
        with self.scope(f"switch ({selector.text})"):
            for number in range(3):
                with self.scope(f"case {number}:"):
                    case = [self.statement(first if number <= breaks_after else second)]
                    if number == breaks_after:
                        self.emit("break;")
                        case.append(lambda f, m: f.jump(f"break {name}", m))
                cases.append(sequence(case))
        return switch(name, selector.of, cases)

    def labelled(self, context: Context) -> Action:
        label = self.name("past")
        inner = context.within(jumps=(*context.jumps, (f"goto {label}", label)))
        body = sequence([self.jump(inner), self.block(inner)])
        self.emit(f"{label}:;")
        return lambda f, m: f.join(label, body(f, m))

    def statement(self, context: Context) -> Action:
        nests = max(3 - context.depth, 0)
        weights = {self.arithmetic: 2, self.choice: 1,
                   self.exchange: 6 * bool(context.rings),
                   self.jump: 4 * bool(context.jumps),
                   self.across_warps: 2 * context.is_uniform,
                   self.collective_sum: 2 * (self.is_version_2 and RINGS[0] in context.rings),
                   self.shuffle: self.is_version_2 and context.is_uniform,
                   self.uniform_loop: context.is_uniform and not context.loops,
                   self.divergent_loop: 1.5 * nests, self.conditional: nests,
                   self.cases: nests / 2, self.labelled: nests / 3}
        return self.random.choices(list(weights), list(weights.values()))[0](context)

    def block(self, context: Context) -> Action:
        return sequence([self.statement(context) for _ in range(self.random.randint(1, 3))])


class WarpProgram(Statements):
    """A kernel named `generated`. A large one has helpers that are called so often that they are
    kept as functions."""

    def __init__(self, seed: int, width: int, is_large: bool) -> None:
        super().__init__(seed)
        self.width = width
        self.size = (width * self.random.randint(1, max(2, 16 // width)) +
                     self.random.choice((0, 1, width - 1)))
        threads = GROUPS * self.size
        self.launch = (f"--groups {GROUPS} --local {self.size} --vector-width {width} "
                       f"--cl-option=-cl-std=CL{'2.0' if self.is_version_2 else '1.2'} "
                       f"out=zeros:{threads} far=zeros:{2 * threads}")
        self.lines = PREAMBLE.format(seed=seed, width=width, size=self.size,
                                     launch=self.launch).split("\n")
        some_rings = frozenset(self.random.sample(RINGS, 2))
        leaf = self.helper(Context(some_rings, is_uniform=False), 25 if is_large else 10, [])
        calls = [leaf] * 2
        if is_large:
            middle = self.helper(Context(is_uniform=False), 25, [leaf] * 3)
            top = self.helper(Context(), 25, [middle, leaf, middle])
            calls = [top, middle, top, leaf, middle, top, top]
        self.body = self.kernel(calls)
        self.text = "\n".join(self.lines) + "\n"

    def function_body(self, context: Context, lines: int, calls: list[Helper],
                      leave: str) -> Action:
        """`leave` gives x + y as the result. No barrier follows a place where some may leave."""
        self.calls = list(calls)
        self.emit("uint spare[2];")
        actions, start = [], len(self.lines)
        while context.is_uniform and (len(self.lines) < start + lines * 2 // 3 or self.calls):
            actions.append(self.arithmetic(context) if len(self.lines) > start + lines
                           else self.statement(context))
        context = replace(context, is_uniform=False, jumps=((leave, "end"),))
        actions.append(self.statement(context))
        while len(self.lines) < start + lines:
            actions.append(self.statement(context))
        while self.calls:
            actions.append(self.arithmetic(context))
        self.emit(f"{leave};")

        def run(frame, mask):
            sequence(actions)(frame, mask)
            frame.assign("result", mask, frame.variables["x"] + frame.variables["y"])
            return mask
        return run

    def helper(self, context: Context, lines: int, calls: list[Helper]) -> Helper:
        name = self.name("helper")
        parameters, unpacking, arguments = self.random.choice(PASSING)
        result, returned, unpacked = self.random.choice(RETURNING)
        self.emit("")
        with self.scope(f"{result} {name}(SHARED, uint *room, {parameters})"):
            self.emit(f"uint item = get_local_id(0); {unpacking}".strip())
            body = self.function_body(context, lines, calls, f"return {returned.format('x + y')}")
        call = unpacked.format(f"{name}(near, far, board, spare, {arguments})")
        return Helper(call, context.rings, context.is_uniform, body)

    def kernel(self, calls: list[Helper]) -> Action:
        self.emit("")
        with self.scope("kernel void generated(global uint *out, global volatile uint *far)"):
            self.emit("local volatile uint near[2 * SIZE];")
            self.emit("local uint board[SIZE];")
            self.emit("uint item = get_local_id(0), thread = get_global_id(0);")
            self.emit("uint x = thread * 2654435761u, y = ~x / 7;")
            self.emit("far += 2 * SIZE * get_group_id(0);")
            self.emit("near[item] = near[SIZE + item] = far[item] = far[SIZE + item] = thread;")
            return self.function_body(Context(), 40, calls, "out[thread] = x + y; return")

    def model(self) -> tuple[Grid, dict[str, np.ndarray]]:
        """The grid after a run, and the contents of the buffers."""
        grid = Grid(GROUPS, self.size, self.width)
        x = grid.thread * np.uint32(2654435761)
        frame = Frame(grid, x, ~x // 7)
        self.body(frame, np.ones(len(x), bool))
        far = np.hstack([grid.rings[ring].reshape(GROUPS, -1) for ring in RINGS[2:]])
        return grid, {"out": frame.variables["result"], "far": far.ravel()}
