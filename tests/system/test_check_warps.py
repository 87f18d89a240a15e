"""With warps, the checker tells the races that lockstep orders from those that nothing does."""

import collections
import csv
import io
import itertools
import json
import os
import random
import sys
from typing import NamedTuple

import numpy as np

from checking import CheckTest, describe
from harness import BUILD_DIR, HEDDLE, SOURCE_DIR, needs_cpu, needs_pyopencl

sys.path.append(str(SOURCE_DIR / "tests/conformance"))

from sides import sanitizer_prefix  # noqa: E402

SEED = int(os.environ.get("HEDDLE_TEST_SEED", 1))
WIDTH, GROUP, ROUNDS, TRIPS = 4, 8, 2, 2
READ, ATOMIC = 1, 2  # any higher action is a value to write
NO_BARRIER, WARP_BARRIER, GROUP_BARRIER = range(3)

# Each group follows a plan of its own, on one place. A thread's plan for a trip has an action for
# each step, and then its way at each branch.
STEPS, BRANCHES = 7, 3
PLANNED = """
#define ACT(a) if (a == 1) sum += *x; if (a == 2) atomic_inc(x); if (a > 2) *x = a;
#define STEP(n) { int action = p[n]; ACT(action) }
kernel void k(global const int *plans, global const int *barriers, global int *places) {
  local int place;
  SPACE int *x = PLACE;
  int sum = 0;
  for (int round = 0; round < 2; round++) {
    for (int trip = 0; trip < 2; trip++) {
      global const int *p = plans + ((get_global_id(0) * 2 + round) * 2 + trip) * 10;
      if (p[7] && p[7] < 2) {
        STEP(0)
        if (p[8])
          STEP(1)
        else
          STEP(2)
      } else
        STEP(3)
      STEP(4)
      if (p[9]) {
        STEP(5)
        break;
      }
      STEP(6)
    }
    if (barriers[get_group_id(0)] == 1) sub_group_barrier(FENCE);
    if (barriers[get_group_id(0)] == 2) barrier(FENCE);
  }
}
"""
STEP_LINES = [number for number, line in enumerate(PLANNED.splitlines(), 1)
              if line.lstrip().startswith("STEP")]
OPPOSITE_STEPS = [{1, 2}, {0, 3}, {1, 3}, {2, 3}]
BREAKING, SKIPPED = 5, 6


class Access(NamedTuple):
    round: int
    trip: int
    step: int
    thread: int
    action: int


def accesses_of(plan):
    for thread, round_ in itertools.product(range(GROUP), range(ROUNDS)):
        for trip in range(TRIPS):
            actions = plan[thread, round_, trip]
            outer, inner, breaks = actions[STEPS:]
            steps = [0, 1 if inner else 2] if outer == 1 else [3]
            for step in [*steps, 4, BREAKING if breaks else SKIPPED]:
                if actions[step]:
                    yield Access(round_, trip, step, thread, actions[step])
            if breaks:
                break


def relation(first, second, barrier):
    """The label of the finding for two accesses in lockstep order, or None if there is none."""
    same_warp = first.thread // WIDTH == second.thread // WIDTH
    if first.thread == second.thread or first.action == second.action:
        return None
    if first.round != second.round and barrier >= (WARP_BARRIER if same_warp else GROUP_BARRIER):
        return None
    if not same_warp:
        return ""
    if first.round != second.round:
        return "lockstep"
    if first.step == BREAKING and second.step == SKIPPED:
        return ""
    if first.trip != second.trip:
        return "either" if first.step == BREAKING else "lockstep"
    both_write = min(first.action, second.action) > ATOMIC
    at_once = first.step == second.step and both_write
    return "" if at_once or {first.step, second.step} in OPPOSITE_STEPS else "lockstep"


class Scenario:
    def __init__(self, rng):
        self.barrier = rng.randrange(3)
        self.plan = np.zeros((GROUP, ROUNDS, TRIPS, STEPS + BRANCHES), np.int32)
        for thread, round_, trip in np.ndindex(GROUP, ROUNDS, TRIPS):
            self.plan[thread, round_, trip, STEPS:] = (rng.choice([0, 1, 1, 2]), rng.randrange(2),
                                                       rng.random() < 0.25)
        self.has_one_value = rng.random() < 0.25
        values = itertools.repeat(3) if self.has_one_value else itertools.count(3)
        threads = rng.choice([WIDTH, WIDTH, WIDTH + 1, GROUP])
        trips = [(rng.randrange(ROUNDS), rng.randrange(TRIPS)) for _ in range(2)]
        for _ in range(rng.randrange(3, 12)):
            self.plan[(rng.randrange(threads), *rng.choice(trips), rng.randrange(STEPS))] = (
                rng.choice([READ, READ, READ, ATOMIC, next(values), next(values)]))
        self.lines = collections.defaultdict(set)
        for first, second in itertools.combinations(sorted(accesses_of(self.plan)), 2):
            label = relation(first, second, self.barrier)
            if label is not None:
                self.lines[label] |= {STEP_LINES[first.step], STEP_LINES[second.step]}
        self.verdict = next((each for each in ("either", "", "lockstep") if each in self.lines),
                            None)

    def __str__(self):
        return f"barrier {self.barrier}: {sorted(accesses_of(self.plan))}"


class WarpTest(CheckTest):
    def findings(self, path, *options):
        result = self.finish(self.spawn(HEDDLE, "check", path, "k", *options, "--device",
                                        self.device, "--json"), status=None)
        self.assertIn('"findings"', result.stdout, result.stderr)
        report = json.loads(result.stdout)
        self.assertFalse(report.get("error"))
        return report["findings"]


class Model(WarpTest):
    def run_plans(self, scenarios, defines):
        np.save(self.directory / "plans.npy", np.ravel([each.plan for each in scenarios]))
        np.save(self.directory / "barriers.npy", np.int32([each.barrier for each in scenarios]))
        return self.findings(
            self.write("planned.cl", defines + PLANNED), "--vector-width", WIDTH, "--checks",
            "race", "--global", GROUP * len(scenarios), "--local", GROUP,
            f"plans=@{self.directory}/plans.npy", f"barriers=@{self.directory}/barriers.npy",
            f"places=zeros:{len(scenarios)}")

    def compare(self, *defines):
        """What must not be found is tried in bulk, and what must be, a group at a time."""
        defines = "".join(f"#define {each}\n" for each in defines)
        shift = defines.count("\n")
        rng = random.Random(SEED)
        scenarios = [Scenario(rng) for _ in range(1500)]
        clean, ordered, racing = ([each for each in scenarios if each.verdict == verdict]
                                  for verdict in (None, "lockstep", ""))
        self.assert_no_finding(self.run_plans(clean, defines))
        found = self.run_plans(ordered, defines)
        self.assertEqual([each["label"] for each in found], ["lockstep"], describe(found))
        count = int(os.environ.get("HEDDLE_TEST_PROGRAMS", 2)) * 10
        for scenario in ordered[:count] + racing[:2 * count]:
            found = self.run_plans([scenario], defines)
            report = f"{scenario}{describe(found)}"
            self.assertIn(scenario.verdict, [each["label"] for each in found], report)
            # With equal values, the other line may be that of a write which does no harm.
            for finding in found:
                places = [finding] if scenario.has_one_value else [finding, *finding["lines"]]
                self.assertLessEqual({place["line"] - shift for place in places},
                                     scenario.lines[""] | scenario.lines[finding["label"]], report)

    @needs_cpu
    def test_local_memory(self):
        self.compare("SPACE local", "PLACE &place", "FENCE CLK_LOCAL_MEM_FENCE")

    @needs_cpu
    def test_global_memory(self):
        self.compare("SPACE global", "PLACE places + get_group_id(0)", "FENCE CLK_GLOBAL_MEM_FENCE")


RING = """kernel void k(global int *out, int twice) {
  local int ring[64];
  int i = get_local_id(0), next = i / 32 * 32 + (i + 1) % 32;
  ring[i] = i;
  out[i] = ring[next];
  if (twice)
    ring[i] = 0;
}
"""
TWO_LAUNCHES = f"""
import numpy as np, pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context(False))
k = cl.Program(queue.context, {RING!r}).build().k
for twice in range(2):
    k(queue, (64,), (64,), cl.Buffer(queue.context, 0, 256), np.int32(twice)).wait()
"""


class Reports(WarpTest):
    LAUNCH = ("--vector-width", 32, "--global", 64, "--local", 64, "out=zeros:64", "twice=1")

    def lines(self, *options):
        return [[place["line"] for place in finding["lines"]]
                for finding in self.findings(self.write("ring.cl", RING), *self.LAUNCH, *options)]

    @needs_cpu
    def test_one_finding_lists_the_lines(self):
        command = ("check", self.write("ring.cl", RING), "k", *self.LAUNCH, "--device", self.device)
        self.assertRegex(self.heddle(*command, status=1).stdout,
                         r"ring.cl:5: race \(lockstep\): 64 threads relied on a warp's "
                         r"lockstep: thread 0 read ring\[1\] at \S+:5, and thread 1 wrote it at "
                         r"\S+:4; the lines are \S*ring.cl:4, 5, 7\n")
        row, = csv.DictReader(io.StringIO(self.heddle(*command, "--csv", status=1).stdout))
        self.assertEqual((row["kind"], row["label"]), ("race", "lockstep"))
        self.assertIn("ring.cl:4, 5, 7", row["message"])
        self.assertEqual(self.lines("--assume-lockstep"), [])

    @needs_cpu
    def test_a_suppression_hides_the_pairs_that_have_its_line(self):
        for line, left in [(4, [[5, 7]]), (5, []), (7, [[4, 5]])]:
            self.assertEqual(self.lines("--suppress", self.write("hide", f"race k *:{line}\n")),
                             left)

    @needs_cpu
    @needs_pyopencl
    def test_launches_add_up(self):
        report = self.directory / "report.json"
        command = ("exec", "--vector-width", 32, "--report", report)
        program = ("--", *sanitizer_prefix(BUILD_DIR), sys.executable,
                   self.write("two.py", TWO_LAUNCHES))
        self.heddle(*command, *program, status=1)
        finding, = json.loads(report.read_text())["findings"]
        self.assertEqual((finding["launches"], [place["line"] for place in finding["lines"]]),
                         (2, [4, 5, 7]))
        self.heddle(*command, "--assume-lockstep", *program)


class KeptFunctions(WarpTest):
    @needs_cpu
    def test_findings_have_their_callers_and_forks_reach_into_them(self):
        padding = "v = v * 3 + 1; " * 400
        source = f"""void put(global int *out, int i, int v) {{
  if (v == -1) {{ {padding} }}
  out[i] = v;
}}
void both(global int *out, int i, int v) {{
  if (v == -1) {{ {padding} }}
  put(out, i, v);
  put(out, i + 8, v);
}}
kernel void k(global int *out) {{
  int i = get_local_id(0);
  put(out, 4 + i, 0);
  if (i % 2)
    put(out, i / 2, 1);
  else
    both(out, i / 2, 2);
}}
"""
        found = self.findings(self.write("kept.cl", source), "--vector-width", 4, "--global", 4,
                              "--local", 4, "out=zeros:9")
        self.assertEqual([(each["kind"], each["label"], [place["line"] for place in each["stack"]])
                          for each in found],
                         [("out-of-bounds", "", [3, 8, 16]), ("race", "", [3, 7, 16])])

    def test_a_barrier_that_is_reached_by_two_calls_diverges(self):
        source = f"""void meet(global int *out, int v) {{
  if (v == -1) {{ {"v = v * 3 + 1; " * 700} }}
  barrier(CLK_LOCAL_MEM_FENCE);
}}
kernel void k(global int *out) {{
  meet(out, 0);
  if (get_local_id(0) % 4)
    meet(out, 1);
  else
    meet(out, 2);
}}
"""
        found, = self.findings(self.write("meet.cl", source), "--global", 4, "--local", 4,
                               "out=zeros:1")
        self.assertEqual([place["line"] for place in found["stack"]], [3, 10])
        self.assertRegex(found["message"], r"1 waited at \S+:3, 3 at \S+:3 by another way")
