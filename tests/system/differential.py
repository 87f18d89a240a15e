"""Runs a launch natively and in the resumable build, and requires the same results."""

import json
import math
import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CompletedProcess
from typing import Callable

import numpy as np

from harness import BUILD_DIR, TEST_KERNELS, SystemTest

LANGUAGE = TEST_KERNELS / "language"
STEPPER = BUILD_DIR / "tests/system/stepper"

# These agree with slots.h.
WORDS = 32
SLOT_BYTES = 128
SLOT = re.compile(r"\b(SLOT|ROUGH)\(([a-z]+)(\d*)\)")

UNWRITTEN = 0xa5
ROUGH_TOLERANCE = 1e-6  # relative: about 8 units in the last place of a float
DTYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
          "long": "i8", "ulong": "u8", "float": "f4", "double": "f8"}
MADE_BUFFER = re.compile(r"(\w+)=(zeros|iota|random|fill|image):")


@dataclass
class Launch:
    """Every buffer and image that `options` makes is an output."""
    path: Path
    kernel: str
    options: list[str]
    rough: bool = False  # its results go through float built-ins that may have some error

    @property
    def outputs(self) -> list[str]:
        return [found[1] for found in map(MADE_BUFFER.match, self.options) if found]

    def differences(self, name: str, native: np.ndarray, resumed: np.ndarray) -> list[str]:
        if native.tobytes() == resumed.tobytes():
            return []
        if self.rough and np.allclose(resumed, native, rtol=ROUGH_TOLERANCE, atol=0):
            return []
        at = next((i for i, (a, b) in enumerate(zip(native.flat, resumed.flat))
                   if a.tobytes() != b.tobytes()), None)
        if at is None:  # only the padding of structs differs
            return []
        return [f"{name}[{at}] is {resumed.flat[at]}, but natively {native.flat[at]}"]


class SlotLaunch(Launch):
    """A launch of a kernel that follows slots.h, where `out` has a slot for each source line."""

    def __init__(self, path: Path, kernel: str, options: list[str]) -> None:
        self.lines = ["", *path.read_text().splitlines()]

        def size(option: str) -> int:
            return math.prod(map(int, options[options.index(option) + 1].split(",")))

        threads = size("--global") if "--global" in options else size("--groups") * size("--local")
        filler = int.from_bytes(bytes([UNWRITTEN]) * 8, "little")
        super().__init__(path, kernel, [
            *options, "-I", str(LANGUAGE), "-D", f"LINES={len(self.lines)}",
            f"in=random:{threads * WORDS}", f"out=fill:{threads}x{len(self.lines)}:{filler}"])

    def unwritten_lines(self, out: np.ndarray) -> list[int]:
        untouched = (out.view(np.uint8) == UNWRITTEN).all((0, 2))
        return [n for n, line in enumerate(self.lines) if SLOT.search(line) and untouched[n]]

    def slot_difference(self, number: int, native: np.ndarray, resumed: np.ndarray) -> str | None:
        """The arrays hold one line's bytes for every thread."""
        slot = SLOT.search(self.lines[number])
        kind, scalar, width = slot.groups() if slot else ("SLOT", "uchar", SLOT_BYTES)
        lanes = int(width or 1)
        dtype = np.dtype(DTYPES[scalar])
        same = (native == resumed).reshape(len(native), -1, dtype.itemsize).all(2)
        native, resumed = native.view(dtype)[:, :lanes], resumed.view(dtype)[:, :lanes]
        if kind == "ROUGH":
            scale = np.finfo(dtype).eps / np.finfo(np.float32).eps
            same[:, :lanes] |= np.isclose(resumed, native, rtol=ROUGH_TOLERANCE * scale, atol=0)
        if lanes == 3:  # the fourth lane is padding
            same[:, 3] = True
        if same.all():
            return None
        thread = np.argmin(same.all(1))
        return (f"{self.path.name}:{number}: {self.lines[number].strip()}\n"
                f"  thread {thread} has {resumed[thread].tolist()},\n"
                f"  but natively {native[thread].tolist()}")

    def differences(self, name: str, native: np.ndarray, resumed: np.ndarray) -> list[str]:
        if name != "out":
            return super().differences(name, native, resumed)
        native, resumed = native.view(np.uint8), resumed.view(np.uint8)
        found = (self.slot_difference(number, native[:, number].copy(), resumed[:, number].copy())
                 for number in np.flatnonzero((native != resumed).any((0, 2))))
        return list(filter(None, found))


def launches_in(path: Path, kernel: str) -> list[SlotLaunch]:
    """Those that the file's first comment lists."""
    comment = path.read_text().partition("*/")[0].replace("\n *", " ")
    return [SlotLaunch(path, kernel, shlex.split(text)) for text in comment.split("Launch:")[1:]]


@dataclass
class Results:
    way: str
    outputs: dict[str, np.ndarray]
    printed: list[str]


def by_thread(lines: list[str]) -> list[str]:
    """Each starts with its thread's number. One thread's lines keep their order."""
    return sorted(lines, key=lambda line: line.partition(" ")[0])


class DifferentialTest(SystemTest):
    daemon_arguments: tuple[str, ...] = ()

    def setUp(self) -> None:
        super().setUp()
        self.use_class_daemon(*self.daemon_arguments)

    def output_options(self, launch: Launch, way: str) -> list[str]:
        return ["--json", *(f"--out={name}={way}.{name}.npy" for name in launch.outputs)]

    def results(self, launch: Launch, way: str, process: CompletedProcess[str]) -> Results:
        report = json.loads(process.stdout)
        self.assertEqual(report["state"], "done", f"{process.stdout}\n{process.stderr}")
        return Results(way, {name: np.load(self.directory / f"{way}.{name}.npy")
                             for name in launch.outputs}, report.get("output", "").splitlines())

    def start(self, launch: Launch, way: str, *options: str) -> Callable[[], Results]:
        process = self.spawn_kernel(launch.path, launch.kernel, *launch.options, *options,
                                    *self.output_options(launch, way))
        return lambda: self.results(launch, way, self.finish(process))

    def step_through(self, launch: Launch, start: str | int) -> Results:
        """Steps all threads from the breakpoint `start` to the end."""
        job = self.run_kernel(launch.path, launch.kernel, *launch.options, "--break", start,
                              "--detach").stdout.strip()
        *printed, stops = self.execute(STEPPER, job).stdout.splitlines()
        self.assertGreater(int(stops), 2, "it hardly stopped")
        ended = self.heddle("wait", job, *self.output_options(launch, "stepped"))
        return replace(self.results(launch, "stepped", ended), printed=printed)

    def assert_same(self, launch: Launch, native: Results, resumed: Results) -> None:
        title = f"the {resumed.way} run of {launch.kernel} differs"
        differences = [line for name in launch.outputs for line in
                       launch.differences(name, native.outputs[name], resumed.outputs[name])]
        if differences:
            self.fail("\n".join([f"{title}:", *differences]))
        self.assertEqual(by_thread(resumed.printed), by_thread(native.printed), title)

    def compare(self, launch: Launch, active_groups: int = 1) -> Results:
        """Returns the native results."""
        # Each of the first three needs a build of its own, so they go side by side.
        pending = self.start(launch, "native"), self.start(launch, "plain", "--resumable")
        stepped = self.step_through(launch, launch.kernel)
        native, plain = (finish() for finish in pending)
        windowed = self.start(launch, "windowed", "--resumable", f"--active-groups={active_groups}")
        for resumed in (plain, stepped, windowed()):
            self.assert_same(launch, native, resumed)
        return native
