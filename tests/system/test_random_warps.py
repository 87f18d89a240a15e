"""Random programs that rely on lockstep, against a model of it: with little fuel, with random
breakpoints and moves, and with the checker's code in them."""

from collections import deque
from random import Random

import numpy as np

from harness import DEVICE_KIND
from inspection import InspectionTest
from random_programs import SEEDS, kept_on_failure
from random_programs.warps import WarpProgram

WIDTHS = (1, 3, 32, 2, 64, 8, 16)
MOVES = 25
# A simulated lane also burns fuel whenever it yields.
FUEL = 6 if DEVICE_KIND == "gpu" else 200


class Breakpoints:
    """Some on random lines, and the visits at which the model says that each thread hits them."""

    def __init__(self, random, grid):
        self.grid = grid
        self.places = []
        tests = {}
        for modulus in (1, 5, 2 * grid.width):
            visit = random.choice(grid.visits)
            remainder = random.choice(visit.x[visit.mask].tolist()) % modulus
            if visit.line not in tests:
                tests[visit.line] = modulus, remainder
                condition = f" if x % {modulus} == {remainder}" if modulus > 1 else ""
                self.places.append(f"{visit.line}{condition}")
        self.hits = [deque() for _ in grid.thread]
        for visit in grid.visits:
            if visit.line in tests:
                modulus, remainder = tests[visit.line]
                for thread in np.flatnonzero(visit.mask & (visit.x % modulus == remainder)):
                    self.hits[thread].append(visit)


class RandomWarps(InspectionTest):
    def connect(self):
        """Each seed has a daemon of its own."""

    def assert_results(self, report, expected, way):
        self.assertEqual(report["state"], "done", report)
        for name, values in expected.items():
            np.testing.assert_array_equal(report["data"][name], values, f"{name}, {way}")

    def assert_warps_are_at_their_next_hits(self, breakpoints):
        grid = breakpoints.grid
        rows = self.rows("--select", "$stopped, $line, x")
        for thread in (thread for thread, row in enumerate(rows) if row[0]):
            self.assertTrue(breakpoints.hits[thread], f"thread {thread} stopped: {rows[thread]}")
            visit = breakpoints.hits[thread].popleft()
            together = np.flatnonzero(visit.mask & (grid.warp == grid.warp[thread]))
            self.assertEqual({lane: rows[lane][1:] for lane in together},
                             {lane: (visit.line, visit.x[lane]) for lane in together},
                             f"the lanes that are with thread {thread}")

    def debug(self, launch, random, grid, printing):
        """Returns the report of the job's end."""
        breakpoints = Breakpoints(random, grid)
        self.start(*launch, *(f"--break={place}" for place in breakpoints.places))
        for _ in range(MOVES):
            self.assert_warps_are_at_their_next_hits(breakpoints)
            verb = random.choice(("continue", "step", "step", "next", "finish", "until"))
            goal = [random.choice(grid.visits).line] if verb == "until" else []
            report = self.ask(verb, *goal, *printing)
            if report["state"] != "stopped":
                self.assertFalse(any(breakpoints.hits), "a thread has missed a breakpoint")
                return report
            self.assertIn(report["stop"]["reason"], ("breakpoint", "step"))
        self.text("delete")
        return self.ask("continue", *printing)

    def compare(self, path, program, random):
        grid, expected = program.model()
        launch = [path, "generated", *program.launch.split()]
        printing = [f"--print={name}" for name in expected]
        for verb, *options in (("run", "--resumable"), ("check", "--checks=uninitialized")):
            self.assert_results(self.heddle_json(verb, *launch, *options, *printing,
                                                 "--device", self.device), expected, verb)
        self.assert_results(self.debug(launch, random, grid, printing), expected, "debug")

    def test_seeds(self):
        for seed in SEEDS:
            # With separate memory, a CPU's frames are laid out like a GPU's.
            self.start_daemon(*(["--separate-memory"] if seed % 4 >= 2 else []),
                              env={"HEDDLE_TEST_FUEL": str(FUEL)})
            width = self.warp_width(on_cpu=WIDTHS[seed % len(WIDTHS)])
            program = WarpProgram(seed, width, is_large=seed % 2 == 0)
            path = self.write(f"seed{seed}.cl", program.text)
            with kept_on_failure(self, seed, path):
                self.compare(path, program, Random(seed))
            self.daemon.stop()
