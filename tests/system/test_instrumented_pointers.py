"""Pointers in the resumable and the checked build: aliases, and indices of any size."""

import re

import numpy as np

from harness import HEDDLE
from pyopencl_programs import PyOpenCLTest

# Each thread makes one kind of access. `pick` is 0, which the compiler cannot know. With 4-byte
# elements, 2^46 of them is the distance between two objects, and 2^62 wraps around to the start.
FAR_ACCESSES = """
constant int table[4] = {1, 2, 3, 4}, other_table[4] = {5, 6, 7, 8};
struct pair { int left, right; };
kernel void k(global int *first, global int *second, constant int *weights, int pick, long far,
              int steps, int thread) {
  local int tile[4], other_tile[4], grid[4][4];
  int own[4] = {0}, other_own[4] = {0};
  tile[0] = other_tile[0] = 0;
  global int *chosen = pick ? first : pick + 1 ? second : first, *walked = chosen;
  constant int *fixed = pick ? table : other_table;
  local int *shared = pick ? other_tile : tile;
  int *mine = pick ? other_own : own;
  for (int i = 0; i < steps; i++) walked += far / steps;
  event_t copy;
  switch (thread < 0 ? get_group_id(0) : thread) {
  case 0: first[far] = 1; break;
  case 1: chosen[far] = 1; break;
  case 2: *walked = 1; break;
  case 3: own[0] = weights[far]; break;
  case 4: own[0] = fixed[far]; break;
  case 5: shared[far] = 1; break;
  case 6: mine[far] = 1; break;
  case 7: vstore2((int2)1, far / 2, chosen); break;
  case 8: atomic_inc(chosen + far); break;
  case 9: ((global int (*)[4])chosen)[far / 4][0] = 1; break;
  case 10: copy = async_work_group_strided_copy(tile, chosen, 2, far, 0); break;
  case 11: chosen[1L << 62] = 1; break;
  case 12: own[0] = (table + (1L << 46))[0]; break;
  case 13: (chosen + far)[-(far / 2)] = 1; break;
  case 14: (first + far)[-(far / 2)] = 1; break;
  case 15: ((global struct pair *)first)[far / 2].right = 1; break;
  case 16: grid[far][pick] = 1; break;
  case 17: grid[far][-(far / 2)] = 1; break;
  case 18: grid[pick][far] = 1; break;
  }
}
"""
CASE_LINES = [number for number, line in enumerate(FAR_ACCESSES.splitlines(), 1)
              if line.startswith("  case")]

ALIASES = """
source = '''
kernel void relate(global int *a, global int *b, constant int *c, global long *out) {
  global int *either = out[0] ? a : b;
  out[0] = a == b;
  out[1] = a + 256 == b;
  out[2] = a < b;
  out[3] = a + 300 >= b + 40;
  out[4] = (a + 3) - b;
  out[5] = (ulong)b - (ulong)a;
  out[6] = (ulong)c - (ulong)b;
  out[7] = either - a;
  out[8] = ((global int *)(ulong)b)[511];
  out[9] = *(global int *)(((ulong)(b + 1) + 63) & ~63UL);
  out[10] = (global int *)((ulong)a + 8) == a + 2;
  out[11] = *(global int *)((ulong)a + ((ulong)b - (ulong)a));
  out[12] = (ulong)b % 64;
}'''
relate = cl.Program(context, source).build().relate
whole = filled(np.arange(2048, dtype=np.int32))
parts = {start: whole.get_sub_region(4 * start, 4 * 512) for start in (0, 256, 1024)}
for first, second in [(0, 0), (256, 256), (0, 256), (256, 0), (0, 1024)]:
    out = filled(np.zeros(13, np.int64))
    relate(queue, (1,), None, parts[first], parts[second], whole, out)
    gap = second - first
    expected = [gap == 0, gap == 256, gap > 0, 260 >= gap, 3 - gap, 4 * gap, -4 * second, gap,
                second + 511, second + 16, 1, second, 0]
    assert read(out, np.int64).tolist() == expected, (first, second, read(out, np.int64))
"""

ALIASED_FAULTS = """
program = cl.Program(context, '''
kernel void racing(global int *a, global int *b) {
  if (get_global_id(0)) a[256] = 1; else b[0] = 2;
}
kernel void hand_over(global int *a, global int *b, global int *out) { a[256] = 1; *out = *b; }
kernel void unset(global int *a, global int *b, global int *out) { a[256] = 1; *out = b[1]; }
kernel void overrun(global int *a, global int *b, int pick) { (pick ? b : a)[512] = 1; }
''').build()
out = filled(np.zeros(1, np.int32))
for kernel, threads, rest in [(program.racing, 2, []), (program.hand_over, 1, [out]),
                              (program.unset, 1, [out]), (program.overrun, 1, [np.int32(0)])]:
    whole = empty(4096)
    kernel(queue, (threads,), None, whole.get_sub_region(0, 2048),
           whole.get_sub_region(1024, 2048), *rest)
"""


class FarIndices(PyOpenCLTest):
    def launch(self, far, steps=4, thread=-1):
        groups = len(CASE_LINES) if thread < 0 else 1
        return [self.write("far.cl", FAR_ACCESSES), "k", "--global", groups, "--local", 1,
                "first=zeros:4", "second=zeros:4", "weights=zeros:4", "pick=0", f"far={far}",
                f"steps={steps}", f"thread={thread}", "--device", self.device]

    def test_the_checker_finds_each_and_nothing_is_written(self):
        for far in (1 << 46, -(1 << 46), 1 << 62, -(1 << 63), 3 << 46):
            with self.subTest(far=far):
                report = self.heddle_json("check", *self.launch(far, steps=1024),
                                          "--out=first=1.npy", "--out=second=2.npy", status=1)
                self.assertEqual([(each["kind"], each["line"]) for each in report["findings"]],
                                 [("out-of-bounds", line) for line in CASE_LINES])
                for name in ("1.npy", "2.npy"):
                    self.assertFalse(np.load(self.directory / name).any())

    def test_the_resumable_build_faults_at_each(self):
        for far in (1 << 46, -(1 << 62)):
            with self.subTest(far=far):
                result = self.heddle("run", *self.launch(far), "--resumable")
                job = re.search(r"job (\d+)", result.stdout + result.stderr)[1]
                table = self.heddle_json("threads", job, "--where", 'state == "faulted"',
                                         "--select", "$line")
                self.assertEqual([row["$line"] for row in table["rows"]], CASE_LINES)
                self.heddle("cancel", job)


class Aliases(PyOpenCLTest):
    def test_pointers_relate_as_their_bytes_do(self):
        for options in ([], ["--resumable"], ["--check"]):
            with self.subTest(options):
                self.execute(HEDDLE, "exec", *options, "--", *self.program(ALIASES))

    def test_the_checker_sees_through_them_and_keeps_their_bounds(self):
        self.assertEqual(self.findings(ALIASED_FAULTS),
                         [("race", "racing"), ("uninitialized", "unset"),
                          ("out-of-bounds", "overrun")])


class AliasesInTheDebugger(PyOpenCLTest):
    """The device has memory of its own, so the debugger works on a copy of the buffer."""

    daemon_options = ["--separate-memory"]

    def test_they_are_equal_and_share_what_is_set(self):
        path = self.write("k.cl", "kernel void k(global int *a, global int *b) {\n"
                                  "  global int *p = get_global_id(0) % 2 ? a : b;\n"
                                  "  global int *again = (global int *)(ulong)(b + 1);\n"
                                  "  *p = *again;\n}\n")
        result = self.heddle("run", path, "k", "--global", 4, "a=zeros:4", "b=same:a", "--break",
                             "k.cl:4 if a == b", "--device", self.device)
        job = re.search(r"job (\d+)", result.stdout + result.stderr)[1]
        table = self.heddle_json("threads", job, "--select", "(b + 3) - a, again")
        self.assertEqual({tuple(row.values())[-2:] for row in table["rows"]}, {(3, "&a[1]")})
        self.heddle("set", job, "p[$gid] = $gid + 1")
        table = self.heddle_json("threads", job, "--select", "a[$gid], b[$gid]")
        self.assertEqual([tuple(row.values())[-2:] for row in table["rows"]],
                         [(1, 1), (2, 2), (3, 3), (4, 4)])
