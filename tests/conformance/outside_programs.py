"""The programs that judge the driver: where they are, how they are run, and what they report."""

import json
import re
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

PLAIN = ("plain",)
BOTH = ("plain", "resumable")
ALL_MODES = (*BOTH, "check")
SLOWEST_COMPUTE_RATIO = 0.95
PYOPENCL_PROGRAM = Path(__file__).resolve().with_name("pyopencl_program.py")


@dataclass(frozen=True)
class Verdict:
    passed: bool
    remark: str = ""

    def __and__(self, other: "Verdict") -> "Verdict":
        return Verdict(self.passed and other.passed, f"{self.remark}\n{other.remark}".strip())


def exited_well(output: str) -> bool:
    return True


def no_comparison(native: str, output: str) -> Verdict:
    return Verdict(True)


@dataclass(frozen=True)
class Case:
    """A run passes if it exits with 0, `succeeded` accepts its output, and `compare` accepts that
    beside the native output."""

    name: str
    command: tuple[str | Path, ...]
    modes: tuple[str, ...] = PLAIN
    succeeded: Callable[[str], bool] = exited_well
    compare: Callable[[str, str], Verdict] = no_comparison
    runs: int = 1
    timed: bool = False  # so nothing else may run meanwhile
    patience: int = 1  # a multiple of the time limit


@dataclass(frozen=True)
class Places:
    piglit: Path
    programs: Path


def piglit_passed(output: str) -> bool:
    return re.findall(r'PIGLIT: \{"result": "(\w+)"', output)[-1:] == ["pass"]


def piglit_compare(native: str, output: str) -> Verdict:
    """A test passes even if it skips some of its subtests."""
    passing = re.compile(r'PIGLIT: \{"subtest": \{"(.*)" : "pass"')
    lost = sorted(set(passing.findall(native)) - set(passing.findall(output)))
    return Verdict(not lost, f"subtests that did not pass: {json.dumps(lost)}" if lost else "")


def piglit_api(places: Places) -> Iterator[Case]:
    for pattern in ("cl-api-*", "cl-custom-*"):
        for program in sorted((places.piglit / "bin").glob(pattern)):
            yield Case(program.name, (program,), PLAIN, piglit_passed, piglit_compare)


def piglit_programs(places: Places, directory: str, modes: tuple[str, ...]) -> Iterator[Case]:
    root = places.piglit / directory
    for path in sorted(root.rglob("*")):
        if path.suffix in (".cl", ".program_test"):
            yield Case(str(path.relative_to(root)), (places.piglit / "bin/cl-program-tester", path),
                       modes, piglit_passed, piglit_compare)


def clinfo_compare(native: str, output: str) -> Verdict:
    """clinfo exits with 0 whatever its queries return, and prints their errors in brackets."""
    error = re.compile(r"^\s*(.*?)\s+<.*: error -?\d+>", re.MULTILINE)
    failed = sorted(set(error.findall(output)) - set(error.findall(native)))
    return Verdict(not failed, f"queries that failed: {json.dumps(failed)}" if failed else "")


def clinfo(places: Places) -> Iterator[Case]:
    yield Case("clinfo", (places.programs / "clinfo",), PLAIN,
               lambda output: "Max compute units" in output, clinfo_compare)


def clpeak_figures(output: str) -> dict[str, dict[str, float]]:
    """Its figures by heading and label."""
    sections: dict[str, dict[str, float]] = {}
    for heading, body in re.findall(r"^ {4}(\S.*\))\n((?: {6}.*\n)+)", output, re.MULTILINE):
        figures = re.findall(r"^ +(.*?) *: ([\d.]+)$", body, re.MULTILINE)
        sections[heading] = {label: float(figure) for label, figure in figures}
    return sections


def clpeak_compare(native: str, output: str) -> Verdict:
    """Each kind of arithmetic is judged by the geometric mean over its vector widths."""
    ours = clpeak_figures(output)
    passed = True
    lines = []
    for heading, figures in clpeak_figures(native).items():
        if missing := figures.keys() - ours.get(heading, {}).keys():
            passed = False
            lines.append(f"{heading}: no figure for {', '.join(sorted(missing))}")
        elif "compute" in heading:
            ratios = {label: ours[heading][label] / figure for label, figure in figures.items()}
            mean = statistics.geometric_mean(ratios.values()) if all(ratios.values()) else 0
            passed &= mean >= SLOWEST_COMPUTE_RATIO
            each = ", ".join(f"{label} {ratio:.2f}" for label, ratio in ratios.items())
            lines.append(f"{heading}: {mean:.3f} of native ({each})")
    return Verdict(passed, "\n".join(lines))


def clpeak(places: Places) -> Iterator[Case]:
    yield Case("clpeak", (places.programs / "clpeak",), PLAIN,
               lambda output: bool(re.search(r"Kernel launch latency : \d", output)),
               clpeak_compare, timed=True, patience=10)


def clblast_count(output: str, outcome: str) -> int:
    return sum(map(int, re.findall(rf"(\d+) test\(s\) {outcome}", output)))


def clblast_passed(output: str) -> bool:
    return clblast_count(output, "passed") > 0 and clblast_count(output, "failed") == 0


def clblast_compare(native: str, output: str) -> Verdict:
    """A kernel that does not build counts as skipped there."""
    ours, theirs = clblast_count(output, "passed"), clblast_count(native, "passed")
    return Verdict(ours >= theirs, f"{ours} of its tests passed, and {theirs} natively")


def clblast(places: Places) -> Iterator[Case]:
    for routine, modes in (("xaxpy", BOTH), ("xdot", PLAIN), ("xgemv", PLAIN), ("xgemm", BOTH)):
        yield Case(routine, (places.programs / f"clblast_test_{routine}",), modes, clblast_passed,
                   clblast_compare, patience=10)


def pyopencl(places: Places) -> Iterator[Case]:
    """The second run takes its programs from PyOpenCL's cache of binaries."""
    for part in ("arrays", "elementwise", "reduction", "scan"):
        yield Case(part, (sys.executable, PYOPENCL_PROGRAM, part), ALL_MODES, runs=2)


SUITES: dict[str, Callable[[Places], Iterator[Case]]] = {
    "clinfo": clinfo,
    "api": piglit_api,
    "pyopencl": pyopencl,
    "clblast": clblast,
    "execute": lambda places: piglit_programs(places, "tests/cl/program/execute", ALL_MODES),
    "generated": lambda places: piglit_programs(places, "generated_tests/cl", BOTH),
    "clpeak": clpeak,
}
