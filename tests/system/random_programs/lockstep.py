"""A model of lockstep, which the programs of warps.py run on.

All threads of the grid do each statement at once, as NumPy arrays with an element for each thread.
A mask says which of them take part. A branch runs its ways one after the other, each under its own
mask, and a thread that jumps waits at its goal until the rest get there. Warps need no schedule
of their own, since threads of different warps share memory only across barriers.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Callable

import numpy as np

RINGS = ("near", "near + SIZE", "far", "far + SIZE")


@dataclass
class Visit:
    """Some threads reach a line together."""
    line: int
    mask: np.ndarray
    x: np.ndarray


class Grid:
    def __init__(self, groups: int, size: int, width: int) -> None:
        self.size, self.width = size, width
        self.thread = np.arange(groups * size, dtype=np.uint32)
        self.group, self.item = np.divmod(self.thread, np.uint32(size))
        self.lane = self.item % width
        self.warp = self.thread - self.lane  # its first thread
        self.lanes = np.minimum(size - (self.item - self.lane), width).astype(np.uint32)
        self.rings = {ring: self.thread.copy() for ring in RINGS}
        self.visits: list[Visit] = []

    def constant(self, value: int) -> np.ndarray:
        return np.full(len(self.thread), value, np.uint32)

    def mate(self, distance: np.ndarray) -> np.ndarray:
        return self.warp + (self.lane + distance) % self.lanes

    def sums(self, values: np.ndarray, mask: np.ndarray, party: np.ndarray,
             counts: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """For each thread, the sum over the others in its party for which counts(other, own)."""
        chosen = mask & (party == party[:, None]) & counts(self.thread, self.thread[:, None])
        return (chosen * values).sum(1, dtype=np.uint32)


class Frame:
    """One call of a function."""

    def __init__(self, grid: Grid, x: np.ndarray, y: np.ndarray) -> None:
        self.grid = grid
        self.variables = defaultdict(lambda: grid.constant(0), x=x, y=y)
        self.waiting: dict[str, np.ndarray] = {}

    def assign(self, name: str, mask: np.ndarray, value: np.ndarray) -> None:
        self.variables[name] = np.where(mask, value, self.variables[name]).astype(np.uint32)

    def jump(self, goal: str, mask: np.ndarray) -> np.ndarray:
        self.waiting[goal] = self.waiting.get(goal, False) | mask
        return np.zeros_like(mask)

    def join(self, goal: str, mask: np.ndarray) -> np.ndarray:
        return mask | self.waiting.pop(goal, False)


# An expression gives its values, and a statement the mask of the threads that reach its end.
Action = Callable[[Frame, np.ndarray], np.ndarray]


def sequence(actions: list[Action]) -> Action:
    def run(frame, mask):
        for action in actions:
            mask = action(frame, mask) if mask.any() else mask
        return mask
    return run


def branch(condition: Action, then: Action, otherwise: Action) -> Action:
    def run(frame, mask):
        taken = condition(frame, mask) != 0
        return then(frame, mask & taken) | otherwise(frame, mask & ~taken)
    return run


def loop(name: str, limit: Action, body: Action, tests_first: bool) -> Action:
    """Goes on while a counter, which starts at 0 and counts the tests, is below the limit."""
    def run(frame, mask):
        tests = 0 if tests_first else -1
        while mask.any():
            if tests >= 0:
                again = tests < limit(frame, mask)
                frame.jump(f"break {name}", mask & ~again)
                mask = mask & again
            mask = frame.join(f"continue {name}", body(frame, mask))
            tests += 1
        return frame.join(f"break {name}", mask)
    return run


def switch(name: str, selector: Action, cases: list[Action]) -> Action:
    """The cases are numbered from 0, and each falls through to the next."""
    def run(frame, mask):
        chosen = selector(frame, mask)
        falling = np.zeros_like(mask)
        for number, case in enumerate(cases):
            falling = case(frame, falling | mask & (chosen == number))
        return frame.join(f"break {name}", falling | mask & (chosen >= len(cases)))
    return run
