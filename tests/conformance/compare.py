"""Runs outside OpenCL programs natively on PoCL and through `heddle exec`, on a private daemon.
Whatever passes natively must pass through Heddle."""

import argparse
import fnmatch
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from outside_programs import ALL_MODES, BOTH, SUITES, Case, Places, Verdict
from sides import Run, Sides
from true_bugs import judge_findings, judge_skipped_faults

SOURCE_DIR = Path(__file__).resolve().parents[2]
LINES_SHOWN = 12

# Counts by suite, mode and whether the case passed.
Tally = Counter[tuple[str, str, bool]]


def absolute(path: str) -> Path:
    return Path(path).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/conformance/run", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)}; default: all")
    add("-k", "--only", action="append", metavar="GLOB",
        help="only tests in whose SUITE/NAME this occurs; may be repeated")
    add("--mode", choices=ALL_MODES,
        help="only this way through Heddle (default: plain and resumable)")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)), metavar="N",
        help="tests at a time (default: one for each core)")
    add("--timeout", type=float, default=300, metavar="SECONDS",
        help="for one run; clpeak and CLBlast get ten times as long (default: %(default)s)")
    add("--piglit", type=absolute, metavar="DIR", help="default: %(default)s",
        default=f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/piglit")
    add("--programs", type=absolute, default="/usr/bin", metavar="DIR",
        help="of clinfo, clpeak and CLBlast's tests (default: %(default)s)")
    add("--build-dir", type=absolute, default=os.environ.get("HEDDLE_BUILD_DIR"), metavar="DIR",
        help="use this build as it is, and install no packages (default: $HEDDLE_BUILD_DIR)")
    add("--cache-dir", type=absolute, metavar="DIR", help="the daemon's (default: an empty one)")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - SUITES.keys():
        parser.error(f"there is no suite {min(unknown)}; there are {', '.join(SUITES)}")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    arguments.modes = (arguments.mode,) if arguments.mode else BOTH
    return arguments


def select_cases(arguments: argparse.Namespace) -> list[tuple[str, Case]]:
    places = Places(arguments.piglit, arguments.programs)
    selected = []
    for suite in arguments.suites or SUITES:
        cases = list(SUITES[suite](places))
        if not cases:
            sys.exit(f"error: {places.piglit} has no tests of the suite {suite}; see --piglit")
        selected += [(suite, case) for case in cases
                     if set(case.modes) & set(arguments.modes)
                     and any(fnmatch.fnmatch(f"{suite}/{case.name}", f"*{glob}*")
                             for glob in arguments.only or [""])]
    for _, case in selected:
        if not Path(case.command[0]).exists():
            sys.exit(f"error: {case.command[0]} is missing; see deploy/packages and --programs")
    if not selected:
        sys.exit("error: no test has such a name and mode")
    return selected


def judge(case: Case, run: Run, native: Run) -> Verdict:
    if run.problem or not case.succeeded(run.output):
        return Verdict(False, run.problem or "it does not report success")
    return case.compare(native.output, run.output)


def report(label: str, title: str, started: float, details: str) -> None:
    """One write, so that the reports of tests that run together do not mix."""
    lines = [f"{label:7} {title} ({time.monotonic() - started:.1f} s)"]
    lines += textwrap.indent(details, " " * 8).splitlines()
    sys.stdout.write("\n".join(lines) + "\n")
    sys.stdout.flush()


def compare(sides: Sides, suite: str, case: Case, arguments: argparse.Namespace) -> Tally:
    seconds = arguments.timeout * case.patience
    started = time.monotonic()
    native = sides.run("native", case.command, seconds)
    if native.problem or not case.succeeded(native.output):
        last_line = "".join(native.output.strip().splitlines()[-1:])
        report("-", f"{suite}/{case.name} does not pass natively: {native.problem or last_line}",
               started, "")
        return Counter([(suite, "native", False)])

    tally = Counter([(suite, "native", True)])
    for mode in case.modes:
        if mode not in arguments.modes:
            continue
        started = time.monotonic()
        for number in range(1, case.runs + 1):
            run = sides.run(mode, case.command, seconds)
            verdict = judge(case, run, native)
            if verdict.passed and mode == "check":
                verdict = judge_findings(f"{suite}/{case.name}", run.findings)
            if verdict.passed and mode == "resumable":
                faults = judge_skipped_faults(f"{suite}/{case.name}", run.faulting_kernels)
                verdict = Verdict(faults.passed, f"{verdict.remark}\n{faults.remark}")
            if not verdict.passed:
                break
        details = [verdict.remark]
        if not verdict.passed:
            details.append(f"run {number} of: {shlex.join(map(str, case.command))}")
            details += [f"| {line[:300]}" for line in run.output.splitlines()[-LINES_SHOWN:]]
        report("ok" if verdict.passed else "FAILED", f"{suite}/{case.name} {mode}", started,
               "\n".join(details).strip())
        tally[suite, mode, verdict.passed] += 1
    return tally


def summarise(tally: Tally, heddle_modes: tuple[str, ...]) -> bool:
    """Prints the table, and returns whether all is well."""
    modes = ("native", *heddle_modes)
    print(f"\n{'suite':10}" + "".join(f"{mode:>13}" for mode in modes))
    unproven = []
    for suite in dict.fromkeys(suite for suite, _, _ in tally):
        counts = [(tally[suite, mode, True], tally[suite, mode, False]) for mode in modes]
        cells = [f"{good} of {good + bad}" if good + bad else "-" for good, bad in counts]
        print(f"{suite:10}" + "".join(f"{cell:>13}" for cell in cells))
        if not tally[suite, "native", True]:
            unproven.append(suite)
    if unproven:
        print(f"nothing passes natively, so nothing was compared, in: {', '.join(unproven)}")
    passed, failed = (sum(tally[suite, mode, outcome] for suite in SUITES for mode in heddle_modes)
                      for outcome in (True, False))
    print(f"{passed} passed, {failed} failed", flush=True)
    return not failed and not unproven


def main() -> int:
    arguments = parse_arguments()
    build_dir = arguments.build_dir or SOURCE_DIR / "build"
    if not arguments.build_dir:
        subprocess.run([SOURCE_DIR / "deploy/packages", "conformance"], check=True)
        subprocess.run([SOURCE_DIR / "deploy/build", build_dir], check=True)
    cases = select_cases(arguments)

    tally: Tally = Counter()
    with tempfile.TemporaryDirectory(prefix="heddle-conformance-") as directory:
        sides = Sides(build_dir, Path(directory), arguments.piglit / "lib")
        with sides.daemon(arguments.cache_dir or Path(directory, "daemon")):
            with ThreadPoolExecutor(arguments.jobs) as pool:
                for counts in pool.map(lambda pair: compare(sides, pair[0], pair[1], arguments),
                                       [pair for pair in cases if not pair[1].timed]):
                    tally += counts
            for suite, case in cases:
                if case.timed:
                    tally += compare(sides, suite, case, arguments)
            return 0 if summarise(tally, arguments.modes) else 1
