"""An expression picks the same threads as a condition on the device and a filter on the host."""

import json

import numpy as np

from harness import SystemTest

SOURCE = """\
typedef struct __attribute__((packed)) { char tag; int value; } record;
constant short steps[4] = {3, -1, 4, -1};
kernel void k(global const float *in, global float *out, int n) {
  local int tile[8][8];
  int i = (int)get_global_id(0) - 20;
  uchar small = i * 9;
  bool odd = i & 1;
  float x = in[i + 20] / 8;
  float3 v = (float3)(x, -x, 2);
  record r = {i, i * i};
  int a[4] = {i, i + 1, i + 2, i + 3};
  global const float *p = odd ? in + i : 0;
  tile[get_local_id(0) / 8][get_local_id(0) % 8] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < n; k++)
    out[i + 20] += v.y + r.value + a[k & 3] + small + odd + tile[k][0] + steps[k & 3] + (p != 0);
}
"""
LINE = 16

THREAD = np.arange(64)
INDEX = THREAD - 20
CASES = {
    "i / (i % 4) > 4 || small + small > 480":
        (INDEX % 4 != 0) & ((np.trunc(INDEX / np.where(INDEX % 4, np.fmod(INDEX, 4), 1)) > 4)
                            | (INDEX * 9 % 256 > 240)),
    "*p > 6 && in[2 * i] < 1000": (INDEX % 2 == 1) & (INDEX > 6) & (INDEX < 32),
    "any(v.xy < -7.5) || x == 0.375 || sqrt(v[i & 1]) == 2":
        (THREAD > 60) | (THREAD == 3) | (THREAD == 32),
    "r.value + a[lid.x % 4] * steps[$thread / 16] > tile[7 - gid / 8][7 - gid % 8] * 20 && line":
        INDEX**2 + (INDEX + THREAD % 4) * np.repeat([3, -1, 4, -1], 16) > INDEX[::-1] * 20,
}


class Conditions(SystemTest):
    def stop(self, location):
        return json.loads(self.run_kernel("k.cl", "k", "--global", 64, "--local", 64, "in=iota:64",
                                          "out=zeros:64", "n=1", "--break", location,
                                          "--json").stdout)["job"]

    def threads(self, job, where):
        table = self.heddle("threads", job, "--where", where, "--select", "$thread", "--csv").stdout
        return [int(row) for row in table.split()[1:]]

    def test_device_and_host_agree_with_numpy(self):
        self.start_daemon()
        self.write("k.cl", SOURCE)
        everyone = self.stop(LINE)
        self.assertIn("&tile[2][3]", self.heddle("print", everyone, "tile[0] + 19").stdout)
        for condition, holds in CASES.items():
            with self.subTest(condition):
                expected = THREAD[holds].tolist()
                self.assertEqual(self.threads(everyone, condition), expected)
                job = self.stop(f"{LINE} if {condition}")
                self.assertEqual(self.threads(job, "$stopped"), expected)
                self.heddle("cancel", job)
