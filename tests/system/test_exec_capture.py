"""`heddle exec --capture`: a saved launch must give the program's own result again."""

import json
import os

import numpy as np

from harness import BUILD_DIR
from unmodified import AFTER_STEPS, IOTA, ExecTest, numbers, scenario


def bits(value):
    return int(np.float32(value).view(np.int32))


def mixed():
    """What the kernel mix_all leaves in `out`."""
    out = IOTA.reshape(16, 16).copy()
    for item, row in enumerate(out):
        group, lane = divmod(item, 8)
        row[:14] = [-2**28 - 1, -1, bits(1.5), bits(-0.0), bits(1e-30), -3, bits(0.1), -2100,
                    0x7fc01234, 1, 128 + group * 8 + 7 - lane, 7 * (17 + item % 4 * 4), 514,
                    (3 + group * 4 + lane % 4) * 100 + 1 + lane // 4]
        row[14] += 1000
    return out.ravel().tolist()


class Capture(ExecTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()
        self.captures = self.directory / "it's a $capture"

    def capture(self, name, *options):
        return self.exec("--capture", self.captures.name, *options, "--", *scenario(name))

    def saved(self):
        return sorted(path.name for path in self.captures.iterdir())

    def repeat(self, launch, buffer):
        result = self.execute(self.captures / launch / "run", "--device", self.device, "--print",
                              buffer, "--json", cwd="/",
                              env={"PATH": f"{BUILD_DIR}:{os.environ['PATH']}"})
        return json.loads(result.stdout)["data"][buffer]

    def test_every_kind_of_argument_is_repeated(self):
        self.assertEqual(numbers(self.capture("every-argument").stdout), mixed())
        self.assertEqual(self.repeat("mix_all-1", "out"), mixed())
        (line,) = (self.captures / "mix_all-1/command").read_text().splitlines()
        self.assertRegex(line, "^heddle run ")
        self.assertIn("given='{tag: -3, gain: 0.1, pair: [-300, 7]}'", line)
        self.assertEqual((self.captures / "mix_all-1/version").read_text(), "2\n")

    def test_inputs_are_those_before_each_chosen_launch(self):
        self.assert_prints(self.capture("steps", "--kernel", "add", "--launch", "2.."), AFTER_STEPS)
        self.assertEqual(self.saved(), ["add-2", "add-3"])
        np.testing.assert_array_equal(np.fromfile(self.captures / "add-2/x.bin", np.int32),
                                      (IOTA + 1) * 2)
        self.assertEqual(self.repeat("add-3", "x"), list(AFTER_STEPS))

    def test_a_launch_may_wait_for_a_user_event(self):
        self.assert_prints(self.capture("gated"), [6] * 256)
        self.assertEqual(self.repeat("add-1", "x"), [6] * 256)

    def test_a_program_may_exit_without_waiting(self):
        self.capture("hasty")
        self.assertEqual(self.repeat("add-2", "x"), list(IOTA * 2 + 1))

    def test_an_earlier_capture_is_kept(self):
        self.capture("gated")
        self.capture("steps", "--launch", 1)
        self.assertEqual(self.saved(), ["add-1", "add-1.2"])
        self.assertEqual(self.repeat("add-1", "x"), [6] * 256)
        self.assertEqual(self.repeat("add-1.2", "x"), list(IOTA + 1))

    def test_a_failure_to_save_is_reported_and_the_program_goes_on(self):
        result = self.exec("--capture", "gone", "--", "sh", "-c", 'rmdir gone && "$@"', "sh",
                           *scenario("steps"))
        self.assert_prints(result, AFTER_STEPS)
        self.assertRegex(result.stderr, "cannot capture .*add.*No such file")
