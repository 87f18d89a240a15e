"""Real programs, each with a job in jobs/: what they must show, and how their caches are mixed.

Programs cache the binaries that a driver gives them, under their home directory. So each job runs
twice natively in one home, and twice through Heddle in another, which gives the times from cold
and warm. Then the sides swap homes, and each meets the other's cache.
"""

import json
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from outside_programs import ALL_MODES, Case, Places, Verdict
from sides import Run

JOBS = Path(__file__).resolve().with_name("jobs")
MARK = "result: "  # see jobs/report.py
TOLERANCE = 1e-4
# The bar for a first run, against the native one.
COLD_FACTOR, COLD_SECONDS = 1.2, 0.3


@dataclass(frozen=True)
class Program:
    """`probe` shows that it is installed. It also brings its files into memory, which would
    otherwise count against whichever side runs first."""

    probe: tuple[str, ...]
    environment: dict[str, str] = field(default_factory=dict)


def importing(module: str) -> tuple[str, ...]:
    return (sys.executable, "-c", f"import {module}")


PROGRAMS = {
    "pyopencl": Program(importing("pyopencl.array, pyopencl.reduction")),
    "tinygrad": Program(importing("numpy, tinygrad.runtime.ops_cl"), {"DEV": "CL"}),
    # By default, OpenCV answers a failed call by using its CPU code. And it takes the other side's
    # cache for that of a replaced driver, and deletes it with a warning.
    "opencv": Program(importing("cv2"), {"OPENCV_OPENCL_RAISE_ERROR": "1",
                                         "OPENCV_OPENCL_CACHE_CLEANUP": "0"}),
    "ffmpeg": Program(("ffmpeg", "-version")),
    "openmm": Program(importing("openmm.app")),
    "hashcat": Program(("hashcat", "--version")),
    "darktable": Program(("darktable-cli", "--version")),
}


def cases(places: Places) -> Iterator[Case]:
    for name in PROGRAMS:
        yield Case(name, (sys.executable, "-B", JOBS / f"{name}_job.py"), ALL_MODES,
                   lambda output: bool(results(output)), compare_results, timed=True, patience=10)


def results(output: str) -> dict[str, float | str]:
    lines = re.findall(f"^{MARK}(.*)", output, re.MULTILINE)
    return dict(json.loads(lines[-1])) if lines else {}


def agree(native: float | str, ours: float | str) -> bool:
    if isinstance(native, str) or isinstance(ours, str):
        return native == ours
    return math.isclose(native, ours, rel_tol=TOLERANCE)


def compare_results(native: str, output: str) -> Verdict:
    ours = results(output)
    complaints = [f"{name} is {ours.get(name)}, and {value} natively"
                  for name, value in results(native).items()
                  if not agree(value, ours.get(name, ""))]
    return Verdict(not complaints, "\n".join(complaints))


def compare_kernels(native: Run, run: Run) -> Verdict:
    """A program that falls back to other kernels, or to its CPU code, may get the same result."""
    if native.launched is None:
        return Verdict(True)
    ours = run.launched or frozenset()
    complaints = [f"{words}: {', '.join(sorted(kernels))}" for words, kernels in (
        ("not launched", native.launched - ours), ("not launched natively", ours - native.launched))
        if kernels]
    return Verdict(not complaints, "\n".join(complaints))


def compare_warnings(natives: list[Run], run: Run) -> Verdict:
    """Lines that differ only in numbers and paths count as the same."""
    def form(line: str) -> str:
        return re.sub(r"(?<!\w)/\S+|0x[0-9a-f]+|[\d.]+", "", line).strip()

    known = {""} | {form(line) for native in natives for line in native.output.splitlines()}
    complaints = [f"not printed natively: {line}" for line in run.output.splitlines()
                  if not line.startswith(MARK) and form(line) not in known]
    return Verdict(not complaints, "\n".join(complaints))


def describe_kernels(native: Run) -> str:
    if native.launched is None:
        return "its ICD loader has no layers, so the launched kernels are not compared"
    return f"the same {len(native.launched)} kernels as natively"


def describe_times(native: list[float], ours: list[float]) -> str:
    """Each list has the seconds from cold, and then warm."""
    cold, warm = (f"{mine:.2f} s, natively {theirs:.2f} s, ratio {mine / theirs:.2f}"
                  for theirs, mine in zip(native, ours))
    return f"cold: {cold} (the bar is {COLD_FACTOR * native[0] + COLD_SECONDS:.2f} s)\nwarm: {warm}"
