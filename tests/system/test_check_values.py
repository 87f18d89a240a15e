"""Unordered writes race exactly if their values differ, in any bit."""

import json

from checking import CheckTest
from harness import needs_cpu

TYPES = ["uchar", "ushort", "uint", "ulong"]

# Each place is written by two threads, which are as close as threads can be, or in different
# groups. A local one first holds 0, the first thread's value or the second's, by turns.
PAIRS = """
kernel void k(global T *apart, ulong step, int flips) {
  local T tile[32];
  uint item = get_local_id(0), group = get_group_id(0), pair = get_global_id(0) / 2;
  T first = VALUE(pair, 0), second = VALUE(pair, 1);
  if (item % 2) tile[item / 2] = pair % 3 == 0 ? 0 : pair % 3 == 1 ? first : second;
  barrier(CLK_LOCAL_MEM_FENCE);
  tile[item / 2] = item % 2 ? second : first;
  uint place = group / 2 * 64 + item;
  apart[place] = VALUE(place, group % 2);
}
"""
VALUE = ("#define VALUE(n, side) (T)(((n) * 0x9e3779b97f4a7c15UL + (side) * step) ^ \\\n"
         "                            (ulong)((side) * flips) << (n) % (8 * sizeof(T)))")
GROUPS = 4096


class Values(CheckTest):
    def races(self, kind, *arguments):
        """The label and the number of threads of each line's finding."""
        path = self.write("pairs.cl", VALUE + PAIRS)
        report = self.heddle_json("check", path, "k", "-D", f"T={kind}", "--global", 64 * GROUPS,
                                  "--local", 64, f"apart=zeros:{32 * GROUPS}", *arguments,
                                  "--checks", "default,same-value", "--device", self.device,
                                  status=1)
        return [(each["label"], each["threads"]) for each in report["findings"]]

    def test_every_pair_of_different_values_is_a_race(self):
        for kind in TYPES:
            for arguments in (["step=0", "flips=1"], ["step=1021", "flips=0"]):
                with self.subTest(kind=kind, arguments=arguments):
                    self.assertEqual(self.races(kind, *arguments), [("", 32 * GROUPS)] * 2)

    def test_no_pair_of_equal_values_is(self):
        for kind in TYPES:
            with self.subTest(kind):
                self.assertEqual(self.races(kind, "step=0", "flips=0"),
                                 [("same-value", 32 * GROUPS)] * 2)


class Barriers(CheckTest):
    @needs_cpu
    def test_a_check_that_cannot_count_them_is_incomplete(self):
        path = self.write("long.cl", "kernel void k(global int *out) {\n"
                                     "  for (int i = 0; i < 1 << 25; i++)\n"
                                     "    barrier(CLK_GLOBAL_MEM_FENCE);\n"
                                     "  *out = get_local_id(0);\n}\n")
        result = self.heddle("check", path, "k", "--global", 2, "--local", 2, "out=zeros:1",
                             "--device", self.device, "--json", status=1)
        self.assertIn("more barriers than the checker", json.loads(result.stdout)["error"])
