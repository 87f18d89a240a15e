"""Jobs of kernels/inspect.cl, and plain models of them, for the inspection tests."""

import csv
import io
import re

import numpy as np

from harness import DEVICE_KIND, TEST_KERNELS
from scenarios import DaemonTest


def named_lines(path):
    """The numbers of the lines that have an @name in a comment."""
    return {name: number for number, text in enumerate(path.read_text().splitlines(), 1)
            for name in re.findall(r"@(\w+)", text)}


SOURCE = TEST_KERNELS / "inspect.cl"
SOURCE_LINES = SOURCE.read_text().splitlines()
LINE = named_lines(SOURCE)
# The lanes of a warp wait for one that has stopped. A CPU has no warps unless it is asked to.
HAS_WARPS = DEVICE_KIND == "gpu"
GROUP = 64
THREADS = 4 * GROUP
PLANE = [SOURCE, "plane", "--global", "10,6", "--local", "5,3", "out=zeros:6x10"]
# With `tile` stopped at @add: the odd threads' state, and the even ones' state and line.
ODD_STATE, EVEN_STATE, EVEN_LINE = (("divergent", "active", LINE["store"]) if HAS_WARPS else
                                    ("active", "blocked", LINE["barrier"]))
GATED = [SOURCE, "gated", "--global", 64, "--local", 32, "gate=zeros:1", "out=zeros:64"]


def tile(threads=THREADS, x=None, shift=0):
    return [SOURCE, "tile", "--global", threads, "--local", GROUP, f"x={x or f'iota:{threads}'}",
            f"y=zeros:{threads}", f"shift={shift}"]


def stored(threads=THREADS):
    """What each thread of `tile` puts in local memory, if x is iota."""
    i = np.arange(threads)
    return 2.0 * i + (i % 2) * (i % GROUP // 2)


def written(values):
    """y, from what the threads put in local memory."""
    return values.reshape(-1, GROUP)[:, ::-1].ravel()


class InspectionTest(DaemonTest):
    def setUp(self):
        super().setUp()
        self.environment["XDG_STATE_HOME"] = str(self.directory / "state")
        self.connect()
        self.job = None

    def connect(self):
        self.start_daemon()

    def warp_width(self, on_cpu):
        """A GPU has a width of its own, where a CPU simulates any."""
        if DEVICE_KIND == "cpu":
            return on_cpu
        self.start(*GATED, "--break", "gated")
        width = self.ask("kernel")["vector_width"]
        self.text("cancel")
        return width

    def start(self, *arguments):
        """Runs a kernel until it stops, makes it the test's job, and returns its stop."""
        report = self.heddle_json("run", *arguments, "--device", self.device)
        self.assertEqual(report["state"], "stopped", report)
        self.job = report["job"]
        return report["stop"]

    def stop_tile_at(self, place, *options, **launch):
        return self.start(*tile(**launch), "--break", LINE[place], *options)

    def text(self, verb, *arguments, **options):
        return self.heddle(verb, self.job, *arguments, **options)

    def ask(self, verb, *arguments, **options):
        return self.heddle_json(verb, self.job, *arguments, **options)

    def rows(self, *arguments):
        """The rows of `heddle threads`, as tuples."""
        table = self.ask("threads", *arguments)
        return [tuple(row[column] for column in table["columns"]) for row in table["rows"]]

    def column(self, expression, *arguments):
        return [value for (value,) in self.rows("--select", expression, *arguments)]

    def counts(self, expression, *arguments):
        return dict(self.rows("--group-by", expression, *arguments))

    def csv(self, verb, *arguments):
        return list(csv.reader(io.StringIO(self.text(verb, *arguments, "--csv").stdout)))

    def move(self, verb, *arguments):
        """Returns the reason and the line of the stop that follows."""
        report = self.ask(verb, *arguments)
        self.assertEqual(report["state"], "stopped", report)
        return report["stop"]["reason"], report["stop"]["line"]

    def assert_finishes_with(self, name, expected):
        self.text("delete")
        report = self.ask("continue", "--print", name)
        self.assertEqual(report["state"], "done", report)
        np.testing.assert_array_equal(report["data"][name], expected)

    def assert_leaves_nothing(self):
        self.assertEqual([state for state in self.job_states().values()
                          if state in ("queued", "running", "stopped")], [])
        self.heddle("shutdown")  # which is refused while a job or its results would be lost
        self.daemon.process.wait()
