"""The functions of work-groups and sub-groups in instrumented builds, against NumPy's models. The
driver need not have them."""

from dataclasses import dataclass
from typing import Callable

import numpy as np

import drivers
from checking import CheckTest
from differential import Launch
from harness import DEVICE_KIND
from inspection import InspectionTest

STANDARD = "--cl-option=-cl-std=CL3.0"
SIMULATES = DEVICE_KIND == "cpu" and drivers.chosen() != "rusticl"
WIDTH = 8 if SIMULATES else 1 if DEVICE_KIND == "cpu" else 32
WARPS = ["--vector-width", WIDTH]


@dataclass
class Row:
    """An expression of the thread's `int n` and `float x`. The model gets those of one party, and
    the members' lanes. With `where`, only the lanes that it picks make the call."""
    text: str
    model: Callable
    where: Callable | None = None


def exclusive(scan, identity):
    return np.concatenate([np.array([identity], scan.dtype), scan[:-1]])


def bits(lanes):
    return sum(1 << int(lane) for lane in lanes)


def folds(prefix):
    return [
        Row(f"as_int({prefix}_reduce_add(x))", lambda n, x, _: np.cumsum(x)[-1].view("i4")),
        Row(f"as_int({prefix}_scan_inclusive_add(x))", lambda n, x, _: np.cumsum(x).view("i4")),
        Row(f"{prefix}_scan_exclusive_add((long)n)", lambda n, x, _: exclusive(np.cumsum(n), 0)),
        Row(f"{prefix}_reduce_min(n)", lambda n, x, _: n.min()),
        Row(f"{prefix}_reduce_min((uint)n)", lambda n, x, _: n.view("u4").min()),
        Row(f"{prefix}_scan_exclusive_max(n)",
            lambda n, x, _: exclusive(np.maximum.accumulate(n), -2**31)),
        Row(f"as_int({prefix}_scan_exclusive_min(x))",
            lambda n, x, _: exclusive(np.minimum.accumulate(x), np.inf).view("i4")),
        Row(f"{prefix}_all(n & 24) != 0", lambda n, x, _: (n & 24).all()),
        Row(f"{prefix}_any(n % 16 == 0) != 0", lambda n, x, _: (n % 16 == 0).any()),
    ]


def odd(n):
    return n & 1 == 1


GROUP_ROWS = [
    *folds("work_group"),
    Row("work_group_broadcast(n, 7)", lambda n, x, _: n[7]),
    Row("work_group_broadcast((ulong)n << 9, 2, 1)", lambda n, x, _: int(n[10 + 2]) << 9),
]

SUB_GROUP_ROWS = [
    *folds("sub_group"),
    Row("get_sub_group_size() * 100 + get_max_sub_group_size()",
        lambda n, x, _: len(n) * 100 + WIDTH),
    Row("get_num_sub_groups()", lambda n, x, _: -(-20 // WIDTH)),
    Row("sub_group_broadcast((long3)(1, 2, n), size - 1).z", lambda n, x, _: n[-1]),
    Row("sub_group_shuffle((char)n, (lane * 3 + 1) % size)",
        lambda n, x, lane: n.astype("i1")[(lane * 3 + 1) % len(n)]),
    Row("sub_group_shuffle_xor(n, size > 1)", lambda n, x, lane: n[lane ^ (len(n) > 1)]),
    Row("sub_group_shuffle_up(n, 1) * (lane > 0)", lambda n, x, _: exclusive(n, 0)),
    Row("sub_group_shuffle_down(n, 1) * (lane + 1 < size)", lambda n, x, _: np.append(n[1:], 0)),
    Row("sub_group_clustered_reduce_xor(n, 2)",
        lambda n, x, lane: [np.bitwise_xor.reduce(n[lane // 2 == i // 2]) for i in lane]),
    Row("sub_group_ballot_exclusive_scan(sub_group_ballot(n & 2))",
        lambda n, x, _: exclusive(np.cumsum(n & 2 != 0), 0)),
    Row("get_sub_group_gt_mask().x", lambda n, x, lane: [bits(lane[lane > i]) for i in lane]),
]

DIVERGENT_ROWS = [
    Row("sub_group_ballot(n & 2).x", lambda n, x, lane: bits(lane[n & 2 != 0]), odd),
    Row("sub_group_ballot_find_lsb(sub_group_ballot(1))", lambda n, x, lane: lane[0], odd),
    Row("sub_group_ballot_find_msb(sub_group_ballot(1))", lambda n, x, lane: lane[-1], odd),
    Row("sub_group_elect()", lambda n, x, lane: lane == lane[0], odd),
    Row("sub_group_broadcast_first(n)", lambda n, x, _: n[0], odd),
    Row("sub_group_non_uniform_all_equal(n & 2)", lambda n, x, _: len(set(n & 2)) == 1, odd),
    Row("sub_group_non_uniform_scan_inclusive_mul((ushort)n)",
        lambda n, x, _: np.cumprod(n.astype("u2"), dtype="u2"), odd),
    Row("sub_group_non_uniform_reduce_logical_xor(n & 6)",
        lambda n, x, _: np.count_nonzero(n & 6) % 2, odd),
]

INTEL_ROWS = [
    Row("intel_sub_group_shuffle_down((int2)n, (int2)~n, 3).y",
        lambda n, x, lane: np.append(n, ~n)[lane + 3]),
    Row("intel_sub_group_shuffle_up(~n, n, 1)", lambda n, x, lane: np.append(~n, n)[lane + 3]),
    Row("(int)intel_sub_group_block_read2((global uint *)ns + id - lane).x", lambda n, x, _: n),
]


def source_of(rows, attribute=""):
    lines = [f"  {'if (n & 1) ' if row.where else ''}out[id * {len(rows)} + {i}] = {row.text};"
             for i, row in enumerate(rows)]
    return "\n".join([
        f"kernel {attribute} void k(global int *ns, global float *xs, global long *out) {{",
        "  int id = get_group_id(0) * get_local_size(0) * get_local_size(1)"
        " + get_local_linear_id();",
        "  int n = ns[id]; float x = xs[id];",
        "  uint lane = get_sub_group_local_id(), size = get_sub_group_size();"
        if "sub_group" in rows[0].text else "",
        *lines, "}"])


class CollectivesTest(CheckTest):
    def launch(self, source, *options):
        return Launch(self.write("k.cl", source), "k", [*map(str, options), STANDARD])

    def assert_follows_models(self, rows, width, *options, attribute=""):
        """Runs two groups of 10 by 2, whose parties have `width` threads but for the last."""
        random = np.random.default_rng(1)
        ns = random.integers(-2**31, 2**31, 48, np.int32)
        xs = (random.normal(size=48) * 10.0 ** random.integers(0, 6, 48)).astype("f4")
        np.save(self.directory / "ns.npy", ns)
        np.save(self.directory / "xs.npy", xs)
        launch = self.launch(source_of(rows, attribute), "--global", "20,2", "--local", "10,2",
                             "ns=@ns.npy", "xs=@xs.npy", f"out=zeros:40x{len(rows)}", *options)
        out = self.start(launch, "resumed", "--resumable")().outputs["out"]
        parties = [np.arange(group + first, group + min(first + width, 20))
                   for group in (0, 20) for first in range(0, 20, width)]
        for row, column in zip(rows, out.T):
            expected = np.zeros(40, np.int64)
            for party in parties:
                ids = party[row.where(ns[party])] if row.where else party
                if len(ids):
                    expected[ids] = row.model(ns[ids], xs[ids], ids - party[0])
            with self.subTest(row.text):
                np.testing.assert_array_equal(column, expected)

    def findings(self, source, *options):
        launch = self.launch(source, "--global", 16, "--local", 16, "out=zeros:16", *options)
        return [(each["kind"], each["line"]) for each in self.start_check(launch)()]

    def test_work_group_functions(self):
        self.assert_follows_models(GROUP_ROWS, 20)

    def test_sub_group_functions_act_among_the_lanes_that_are_there(self):
        self.assert_follows_models(SUB_GROUP_ROWS + DIVERGENT_ROWS, WIDTH, *WARPS)

    def test_intels_functions_in_sub_groups_of_a_required_size(self):
        if not SIMULATES:
            self.skipTest("is about CPU devices that simulate warps")
        self.assert_follows_models(INTEL_ROWS, 4,
                                   attribute="__attribute__((intel_reqd_sub_group_size(4)))")

    def test_lanes_that_call_a_kept_function_from_two_places_are_two_parties(self):
        if DEVICE_KIND == "cpu" and not SIMULATES:
            self.skipTest("is about CPU devices that simulate warps")
        padding = "".join(f"n = n * 3 + {i}; " for i in range(850))  # too long to inline twice
        launch = self.launch(f"""
            int count(uint n) {{ if (n == 99) {{ {padding} return n; }}
                                 return sub_group_non_uniform_reduce_add(1); }}
            kernel void k(global int *out) {{
              int i = get_global_id(0);
              if (i % 4) out[i] = count(i); else out[i] = -count(i);
            }}""", "--global", 32, "--local", 32, "out=zeros:32", *WARPS)
        out = self.start(launch, "resumed", "--resumable")().outputs["out"]
        expected = np.where(np.arange(32) % 4, WIDTH * 3 // 4, -WIDTH // 4)
        np.testing.assert_array_equal(out, expected)

    def test_a_sub_group_waits_for_lanes_that_have_stepped_aside_from_a_lock(self):
        if not SIMULATES:
            self.skipTest("is about CPU devices that simulate warps")
        launch = self.launch("""kernel void k(global int *lock, global int *out) {
          int i = get_global_id(0);
          for (int trip = 0; trip < 3; trip++) {
            out[i] += sub_group_reduce_add(1);
            while (atomic_cmpxchg(lock, 0, 1));
            atomic_xchg(lock, 0);
          }
        }""", "--global", 16, "--local", 16, "lock=zeros:1", "out=zeros:16", *WARPS)
        out = self.start(launch, "resumed", "--resumable")().outputs["out"]
        np.testing.assert_array_equal(out, [3 * WIDTH] * 16)

    def test_the_checker_sees_through_work_group_functions(self):
        self.assertCountEqual(self.findings("""kernel void k(global int *out) {
          local int tile[16];
          int i = get_local_id(0), unset;
          tile[i] = i;
          out[i] = work_group_reduce_add(unset);
          out[i] = tile[15 - i];
          if (i < 8)
            out[i] = work_group_any(i);
        }"""), [("uninitialized", 5), ("race", 6), ("barrier-divergence", 8)])

    def test_a_built_in_is_declared_though_the_driver_lacks_its_macro(self):
        self.assertEqual(self.findings("""
          #ifdef cl_khr_subgroup_ballot
          #pragma OPENCL EXTENSION cl_khr_subgroup_ballot : enable
          #endif
          kernel void k(global int *out) {
            uint count = sub_group_ballot_bit_count(sub_group_ballot(1));
            out[count == get_sub_group_size() ? (int)get_global_id(0) : -1] = 1;
          }"""), [])


STEPPED = """kernel void k(global int *out) {
  int total = get_local_id(0);
  for (int trip = 0; trip < 3000; trip++)
    total = sub_group_reduce_max(total) + 1;
  int lane = get_sub_group_local_id();
  total += sub_group_reduce_add(lane);
  total = work_group_reduce_add(total);
  out[get_global_id(0)] = total;
}"""


class SteppingTest(InspectionTest):
    def test_threads_stop_and_step_around_collectives(self):
        self.start(self.write("k.cl", STEPPED), "k", "--global", 32, "--local", 32, "out=zeros:32",
                   STANDARD, "--break", 6)
        self.assertEqual(self.counts("lane == $lane"), {True: 32})
        width = max(self.column("lane")) + 1
        totals = 3000 + np.arange(32) // width * width + width - 1 + width * (width - 1) // 2
        if SIMULATES:  # a lane that moves alone waits for the others
            self.assertEqual(self.move("step", "--ids", 1)[1], 6)
        self.assertEqual(self.move("step"), ("step", 7))
        self.assertEqual(self.column("total"), totals.tolist())
        self.assertEqual(self.move("step"), ("step", 8))
        self.assert_finishes_with("out", [totals.sum()] * 32)
