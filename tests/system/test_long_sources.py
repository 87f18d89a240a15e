"""Generated kernels that are long in ways for which the compiler has paths of their own."""

import numpy as np

from harness import SystemTest


class LongSources(SystemTest):
    def setUp(self):
        super().setUp()
        self.use_class_daemon()

    def check(self, source, status):
        return self.heddle_json("check", self.write("long.cl", source), "k", "--global", 1,
                                "x=fill:1:3", "--print", "x", "--device", self.device,
                                status=status)

    def test_a_row_of_calls_in_a_loop_and_before_a_choice(self):
        calls, expected = 260, np.arange(1, 261).sum() * 2 + 3
        row = ", ".join(f"s = add(s, {number + 1})" for number in range(calls))
        report = self.check("int add(int a, int b) { return a + b; }\n"
                            "kernel void k(global int *x) {\n  int s = *x;\n"
                            f"  for (int i = 0; i < 2; i++) *x = s ? ({row}) : 0;\n}}\n", 0)
        self.assertEqual(report["data"]["x"], [expected])

    def test_one_of_many_variables_is_unset_on_the_second_trip(self):
        declarations = "".join(f"int v{i}; if (trip == 0 || {i} != 70) v{i} = *x;\n"
                               for i in range(72))
        uses = "if (v0 + v63 + v64 + v71 == 1) *x = 0;\nif (v70 == 1) *x = 0;\n"
        report = self.check("kernel void k(global int *x) { for (int trip = 0; trip < 2; trip++) {"
                            f"\n{declarations}{uses}}} }}\n", 1)
        self.assertEqual([(each["kind"], each["line"]) for each in report["findings"]],
                         [("uninitialized", 75)])
