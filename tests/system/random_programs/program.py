"""A whole random program: types, constants, helpers, and a kernel named `generated`."""

from random import Random

from .datatypes import (UINT, ULONG, Array, Integer, Place, declare, leaves, random_integer,
                        random_record, random_type)
from .expressions import Function
from .statements import DEPTH, Statements

GROUPS = 3
KERNEL_LINES = 70  # roughly, before those that store the results
OWN_CELLS = 4  # of global and of local memory, for each thread
TRAIL = Place("trail", ULONG, writable=False, addressable=False)

PREAMBLE = """\
/* The random program of seed {seed}.
 * Launch: --groups {groups} --local {size} --cl-option=-w far=random:{cells} totals=random:5 */
#include "slots.h"

#define SIZE {size}

ulong from_neighbour(local ulong *posted, ulong value, uint distance) {{
  posted[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  value = posted[(get_local_id(0) + distance) % SIZE];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}}
"""


class Program(Statements):
    def __init__(self, seed: int) -> None:
        super().__init__(Random(seed))
        self.size = self.random.choice((3, 7, 12, 33))
        self.lines = PREAMBLE.format(seed=seed, groups=GROUPS, size=self.size,
                                     cells=GROUPS * self.size * OWN_CELLS).split("\n")
        # PoCL crashes on a kernel that has both barriers and irreducible loops.
        self.irreducible = seed % 3 == 0

    def definitions(self) -> None:
        for _ in range(3):
            self.records.append(random_record(self.random, self.name("record"), self.records))
            self.emit(self.records[-1].definition())
        table = Place("table", Array(random_type(self.random, self.records, False), 3), "constant",
                      writable=False)
        initialiser = self.braces(table.type, self.literal)
        self.emit(f"constant {declare(table.type, table.text)} = {initialiser};")
        self.variables.append(table)

    def helper(self, target: Place | None) -> None:
        types = [random_type(self.random, self.records, False) for _ in range(3)]
        function = Function(self.name("helper"), types[0], tuple(types[1:]), target)
        parameters = [Place(self.name("a"), of) for of in function.parameters]
        declared = [declare(parameter.type, parameter.text) for parameter in parameters]
        if target:
            parameters.append(target)
            declared.insert(0, f"{target.space} {target.type} *target")
        self.calls_left = 1
        self.emit("")
        with self.scope(f"{function.result} {function.name}({', '.join(declared)})"):
            self.variables += parameters
            self.emit("ulong trail = get_global_id(0) * 0x9e3779b97f4a7c15UL;")
            self.variables.append(TRAIL)
            self.context.nesting += 1
            self.context.exits = (f"return {self.value(function.result, 0)}",)
            self.statements(2)
            self.emit(f"return {self.value(function.result, DEPTH)};")
        self.functions.append(function)

    def exchange(self) -> None:
        distance = f"get_group_id(0) + {self.random.randrange(self.size)}"
        self.emit(f"trail ^= {self.operand(ULONG, 0)} / 3;")
        self.define(ULONG, f"from_neighbour(posted, trail, {distance})")

    def phase(self) -> None:
        """Statements that every thread of a group goes through, so that they may hold barriers."""
        self.statements(2)
        if not self.irreducible and self.random.random() < 0.5:
            counter = self.name("round")
            with self.scope(f"for (uint {counter} = 0; {counter} <= get_group_id(0); {counter}++)"):
                self.exchange()
                self.body()
        elif not self.irreducible:
            self.exchange()
        self.emit("SLOT(ulong) = trail;")

    def prologue(self) -> None:
        self.emit("BEGIN;")
        self.emit("local ulong posted[SIZE];")
        self.emit(f"local uint tallies[5], cells[SIZE][{OWN_CELLS}];")
        self.emit("local uint *near = cells[get_local_id(0)];")
        self.emit(f"far += {OWN_CELLS} * thread;")
        self.emit("vstore4(vload4(0, in), 0, near);")
        self.emit("ulong trail = in[4];")
        self.variables += [Place("far", Array(UINT, OWN_CELLS), "global"),
                           Place("near", Array(UINT, OWN_CELLS), "local"),
                           TRAIL]
        self.shared_cells = ("totals",)
        if not self.irreducible:
            self.shared_cells += ("tallies",)
            self.emit("for (uint i = get_local_id(0); i < 5; i += SIZE)")
            self.emit("  tallies[i] = 0x80000000;")
            self.emit("barrier(CLK_LOCAL_MEM_FENCE);")
        targets = [function.target.type for function in self.functions if function.target]
        for of in (*targets, random_integer(self.random), random_type(self.random, self.records)):
            self.define(of, self.braces(of, self.input))

    def input(self, of: Integer) -> str:
        load = f"vload{of.lanes}(0, " if of.vector else "*("
        start = self.random.randrange(128 // (of.bits // 8) - of.lanes + 1)
        return f"{load}(global const {of.with_lanes(1)} *)in + {start})"

    def results(self) -> None:
        if not self.irreducible:
            self.emit("barrier(CLK_LOCAL_MEM_FENCE);")
            self.emit("SLOT(uint) = tallies[thread % 5];")
        for variable in self.variables:
            if variable.writable:
                parts = leaves(variable)
                for leaf in self.random.sample(parts, min(len(parts), 3)):
                    self.emit(f"SLOT({leaf.type}) = {leaf.text};")

    def kernel(self) -> None:
        self.calls_left = 5
        self.emit("")
        with self.scope("kernel void generated(global const uint *in, global slot *out, "
                        "global uint *far, global uint *totals)"):
            self.prologue()
            end = len(self.lines) + KERNEL_LINES
            while len(self.lines) < end:
                self.phase()
            self.results()
            self.context.exits = ("return",)  # now that no barrier is left
            self.jump()
            self.body()
            self.emit("SLOT(ulong) = trail;")


def generate(seed: int) -> str:
    program = Program(seed)
    program.definitions()
    program.helper(None)
    program.helper(Place("(*target)", random_type(program.random, program.records, False)))
    program.helper(Place("(*target)", UINT, program.random.choice(("global", "local"))))
    program.kernel()
    return "\n".join(program.lines) + "\n"
