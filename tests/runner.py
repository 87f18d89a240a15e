"""Runs the C and Python tests of a finished build, and counts their cases.

It needs no Meson, so it also works on a build directory that was copied to another machine.
"""

import argparse
import collections
import functools
import itertools
import json
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Iterator, Optional

import driver_limits
import skips
from system import driver_files, drivers

SYSTEM_TESTS = Path(__file__).resolve().parent / "system"
PROGRAM_SECONDS = 600
# These start first, in this order, so that no core is left alone with a long one at the end. A run
# names its slowest programs and classes before its verdict.
SLOWEST = [
    "test_install.Packages", "test_differential.Language", "test_install.CloneWithoutSystemd",
    "test_check_kinds.Accesses", "test_check_kinds.Races", "test_check_kinds.Language",
    "test_soak.Soak", "library_split", "test_differential.Bundled",
    "test_kernels.BundledKernelsWithSeparateMemory", "test_remote.RemoteDevices",
    "test_scheduling.Shares", "test_tune.Winners", "test_tune.Trials",
    "test_random_warps.RandomWarps",
]
CMOCKA_LINE = re.compile(r"\[ *(RUN|OK|FAILED|SKIPPED|ERROR) *\] (\S+)$")
CMOCKA_OUTCOMES = {"OK": "ok", "SKIPPED": "skipped", "FAILED": "FAILED", "ERROR": "FAILED"}
SANITIZER_DEFAULTS = {
    # Tests crash kernels on purpose, and the daemon must see the signal itself.
    "ASAN_OPTIONS": "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:allocator_may_return_null=1",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:allocator_may_return_null=1:"
                    "atexit_sleep_ms=0",
}


class Tally:
    any_skip = False

    def __init__(self) -> None:
        self.names: dict[str, list[str]] = collections.defaultdict(list)
        self.seconds: collections.Counter[str] = collections.Counter()

    def record(self, outcome: str, name: str, detail: str = "") -> None:
        if outcome == "skipped" and not (self.any_skip or skips.is_allowed(detail)):
            outcome, detail = "FAILED", f"skipped for a reason that tests/skips.py lacks: {detail}"
        elif outcome == "FAILED" and (cause := driver_limits.excuse(name)):
            outcome, detail = "skipped", cause
        self.names[outcome].append(name)
        text = f"{outcome:8}{name}\n"
        if detail.strip():
            text += textwrap.indent(detail.rstrip(), " " * 10) + "\n"
        print(text, end="", flush=True)  # in one piece, since other processes print too

    def add(self, other: "Tally") -> None:
        for outcome, names in other.names.items():
            self.names[outcome] += names
        self.seconds += other.seconds

    def conclude(self) -> int:
        print()
        for name, seconds in self.seconds.most_common(len(SLOWEST)):
            if seconds >= 10:
                print(f"{f'{seconds} s':8}{name}")
        for outcome in ("skipped", "FAILED"):
            for name in self.names[outcome]:
                print(f"{outcome:8}{name}")
        passed, failed = len(self.names["ok"]), len(self.names["FAILED"])
        print(f"{passed} passed, {failed} failed")
        return 0 if passed and not failed else 1


@dataclass
class Program:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    directory: Optional[str] = None


def unit_programs(build: Path) -> Iterator[Program]:
    for test in json.loads((build / "meson-info/intro-tests.json").read_text()):
        if "heddle:system" not in test["suite"]:
            yield Program(f"unit.{test['name']}", test["cmd"], test["env"],
                          test["workdir"] or str(build))


def library_programs(build: Path) -> Iterator[Program]:
    for source in sorted(SYSTEM_TESTS.glob("library_*.c")):
        if not source.with_suffix(".h").exists():  # one with a header is a part of a program
            yield Program(source.stem, [str(build / "tests/system" / source.stem)])


def execute(program: Program) -> tuple[str, str]:
    """Returns the program's output, and what was wrong with the way it ended, if anything."""
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                program.command, env={**os.environ, **program.environment}, cwd=program.directory,
                stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True)
        except OSError as error:
            return "", str(error)
        try:
            status = process.wait(PROGRAM_SECONDS)
            complaint = f"exit status {status}" if status else ""
        except subprocess.TimeoutExpired:
            complaint = f"still running after {PROGRAM_SECONDS} s"
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        output.seek(0)
        return output.read().decode(errors="replace"), complaint


def run_program(program: Program, tally: Tally) -> None:
    """Counts each cmocka case. A bad exit that no case explains is a failure of its own."""
    output, complaint = execute(program)
    outcomes = set()
    case = None
    lines: list[str] = []
    for line in output.splitlines():
        match = CMOCKA_LINE.search(line)
        if match and match[1] == "RUN":
            case, lines = match[2], []
        elif match and match[2] == case:
            raced = any("WARNING: ThreadSanitizer" in line for line in lines)
            outcome = "FAILED" if raced else CMOCKA_OUTCOMES[match[1]]
            tally.record(outcome, f"{program.name}.{case}",
                         "" if outcome == "ok" else "\n".join(lines))
            outcomes.add(outcome)
            case, lines = None, []
        else:
            lines.append(line)
    if case or (complaint and "FAILED" not in outcomes):
        tally.record("FAILED", f"{program.name}.{case}" if case else program.name,
                     "\n".join([*lines, complaint]))
    elif not outcomes:
        tally.record("FAILED", program.name, "\n".join([*lines, "it ran no case"]))


def python_tests(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from python_tests(item)
        else:
            yield item


class PythonResult(unittest.TestResult):
    """Records one outcome for each test, however many of its subtests and cleanups fail."""

    def __init__(self, tally: Tally) -> None:
        super().__init__()
        self.tally = tally

    def startTest(self, test: unittest.TestCase) -> None:
        self.record_fixtures()

    def stopTest(self, test: unittest.TestCase) -> None:
        if not self.record_troubles(test.id()):
            self.tally.record("ok", test.id())

    def record_fixtures(self) -> None:
        """Class and module fixtures fail or skip between tests."""
        troubles: list[Any] = self.errors + self.skipped
        if troubles:
            self.record_troubles(troubles[0][0].id())

    def record_troubles(self, name: str) -> bool:
        failures = [f"{test}\n{trace}" for test, trace in self.errors + self.failures]
        reasons = [reason for _, reason in self.skipped]
        self.errors, self.failures, self.skipped = [], [], []
        if failures or reasons:
            self.tally.record("FAILED" if failures else "skipped", name,
                              "\n".join(failures or reasons))
        return bool(failures or reasons)


def run_class(tests: list[unittest.TestCase], tally: Tally) -> None:
    result = PythonResult(tally)
    unittest.TestSuite(tests).run(result)
    result.record_fixtures()


@dataclass
class Batch:
    """A C program or a Python class."""
    name: str
    run: Callable[[Tally], None]


# The pool's processes inherit it, and are sent only indices.
BATCHES: list[Batch] = []


def run_batch(caches: str, index: int) -> Tally:
    """A daemon trims and distrusts its cache as if alone, so each process has one of its own."""
    cache = Path(caches, str(os.getpid()))
    os.environ["HEDDLE_TEST_CACHE"] = str(cache)
    driver_files.share(cache)
    batch, tally, start = BATCHES[index], Tally(), time.monotonic()
    batch.run(tally)
    tally.seconds[batch.name] = round(time.monotonic() - start)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--system", action="store_true", help="leave out the unit tests")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)),
                        help="programs and classes to run at once; default: one for each core")
    parser.add_argument("--any-skip", action="store_true",
                        help="let tests be skipped for any reason, such as a missing package")
    parser.add_argument("names", nargs="*", help="run only what has one of these in its name")
    arguments = parser.parse_args()
    Tally.any_skip = arguments.any_skip

    unmatched = set(arguments.names)

    def selected(name: str) -> bool:
        matches = {part for part in arguments.names if part in name}
        unmatched.difference_update(matches)
        return bool(matches) or not arguments.names

    build = Path(os.environ.get("HEDDLE_BUILD_DIR", SYSTEM_TESTS.parents[1] / "build")).resolve()
    programs = [] if arguments.system else list(unit_programs(build))
    programs += library_programs(build)
    for variable, value in SANITIZER_DEFAULTS.items():
        os.environ.setdefault(variable, value)

    os.environ["HEDDLE_BUILD_DIR"] = str(build)
    vendors = tempfile.TemporaryDirectory(prefix="heddle-vendors-")
    if drivers.chosen():  # before the tests are imported, since some look at the environment then
        drivers.show_only(drivers.chosen(), Path(vendors.name))
    BATCHES.extend(Batch(program.name, functools.partial(run_program, program))
                   for program in programs if selected(program.name))
    found = python_tests(unittest.defaultTestLoader.discover(str(SYSTEM_TESTS)))
    for cls, tests in itertools.groupby((test for test in found if selected(test.id())), type):
        BATCHES.append(Batch(f"{cls.__module__}.{cls.__name__}",
                             functools.partial(run_class, list(tests))))
    BATCHES.sort(key=lambda batch: (SLOWEST + [batch.name]).index(batch.name))

    # A C program runs in a session of its own, and would otherwise be left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Started in the background, it ignores SIGINT, and so would the programs under test.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    tally = Tally()
    for name in sorted(unmatched):
        tally.record("FAILED", name, "no test has this in its name")
    with vendors, tempfile.TemporaryDirectory(prefix="heddle-cache-") as caches:
        shared = Path(os.environ.get(driver_files.VARIABLE, f"{caches}/driver-files")).resolve()
        shared.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.environ[driver_files.VARIABLE] = str(shared)
        with multiprocessing.get_context("fork").Pool(arguments.jobs) as pool:
            run = functools.partial(run_batch, caches)
            for part in pool.imap_unordered(run, range(len(BATCHES))):
                tally.add(part)
            pool.close()
            pool.join()
    return tally.conclude()


if __name__ == "__main__":
    sys.exit(main())
