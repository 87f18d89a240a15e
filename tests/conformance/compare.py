"""Runs outside OpenCL programs natively and through `heddle exec`, on a private daemon.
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

import first_builds
import identity
import outside_programs
import real_programs
from outside_programs import ALL_MODES, BOTH, Case, Places, Verdict
from sides import Run, Sides
from system import drivers
from true_bugs import judge_findings, judge_skipped_faults

SOURCE_DIR = Path(__file__).resolve().parents[2]
LINES_SHOWN = 12
SUITES = {"identity": identity.cases, **outside_programs.SUITES, "programs": real_programs.cases}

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
        help="only this way through Heddle (default: plain, and resumable but for real programs)")
    add("--builds", action="store_true",
        help="run real programs once natively and once in --mode (default: check), and hold each "
             "kernel's instrumented first build to its bar")
    add("--driver", default=drivers.chosen() or "nvidia", metavar="WORD",
        help=f"a word in its library's name, such as pocl, rusticl or nvidia; ${drivers.VARIABLE} "
             "sets the default (%(default)s)")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)), metavar="N",
        help="tests at a time (default: one for each core)")
    add("--timeout", type=float, default=300, metavar="SECONDS",
        help="for one run; clpeak, CLBlast and real programs get ten times as long "
             "(default: %(default)s)")
    add("--piglit", type=absolute, metavar="DIR", help="default: %(default)s",
        default=f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/piglit")
    add("--programs", type=absolute, default="/usr/bin", metavar="DIR",
        help="of clinfo, clpeak and CLBlast's tests (default: %(default)s); real programs are "
             "looked for there, on PATH and on PYTHONPATH")
    add("--build-dir", type=absolute, default=os.environ.get("HEDDLE_BUILD_DIR"), metavar="DIR",
        help="use this build as it is, and install no packages (default: $HEDDLE_BUILD_DIR)")
    add("--cache-dir", type=absolute, metavar="DIR", help="the daemon's (default: an empty one)")
    add("--native-cache", type=absolute, metavar="DIR",
        help="the driver's, in native runs (default: an empty one)")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - SUITES.keys():
        parser.error(f"there is no suite {min(unknown)}; there are {', '.join(SUITES)}")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    if arguments.builds:
        if arguments.mode == "plain" or arguments.cache_dir or arguments.native_cache:
            parser.error("--builds needs an instrumented mode, and empty caches")
        arguments.suites, arguments.mode = ["programs"], arguments.mode or "check"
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


def judge(suite: str, case: Case, mode: str, run: Run, native: Run) -> Verdict:
    if run.problem or not case.succeeded(run.output):
        return Verdict(False, run.problem or "it does not report success")
    verdict = case.compare(native.output, run.output)
    if mode == "check":
        verdict &= judge_findings(f"{suite}/{case.name}", run.findings)
    if mode == "resumable":
        verdict &= judge_skipped_faults(f"{suite}/{case.name}", run.faulting_kernels)
    return verdict


def report(label: str, title: str, started: float, details: str) -> None:
    """One write, so that the reports of tests that run together do not mix."""
    lines = [f"{label:7} {title} ({time.monotonic() - started:.1f} s)"]
    lines += textwrap.indent(details, " " * 8).splitlines()
    sys.stdout.write("\n".join(lines) + "\n")
    sys.stdout.flush()


def last_lines(run: Run) -> str:
    return "\n".join(f"| {line[:300]}" for line in run.output.splitlines()[-LINES_SHOWN:])


def conclude(suite: str, case: Case, mode: str, started: float, verdict: Verdict, which: str,
             run: Run) -> Tally:
    """Reports a case's verdict in one mode. `run` is the last one, which `which` describes."""
    if not verdict.passed:
        command = shlex.join(map(str, case.command))
        verdict &= Verdict(False, f"{which} of: {command}\n{last_lines(run)}")
    report("ok" if verdict.passed else "FAILED", f"{suite}/{case.name} {mode}", started,
           verdict.remark)
    return Counter([(suite, mode, verdict.passed)])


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
            verdict = judge(suite, case, mode, run, native)
            if not verdict.passed:
                break
        tally += conclude(suite, case, mode, started, verdict, f"run {number}", run)
    return tally


def passes_natively(case: Case, native: Run, started: float) -> bool:
    """For a real program. It reports one that does not."""
    if native.problem or not case.succeeded(native.output) or native.launched == frozenset():
        report("-", f"programs/{case.name} does not pass natively: "
               f"{native.problem or 'it launches no kernel'}", started, last_lines(native))
        return False
    return True


def compare_real_program(sides: Sides, case: Case, arguments: argparse.Namespace) -> Tally:
    """It gets a daemon of its own, so that a first run is really cold. See real_programs.py."""
    suite, mode = "programs", arguments.mode or "plain"
    seconds = arguments.timeout * case.patience
    started = time.monotonic()
    natives = [sides.run("native", case.command, seconds) for _ in ("cold", "warm")]
    if not all(passes_natively(case, native, started) for native in natives):
        return Counter([(suite, "native", False)])

    times = []
    with sides.daemon(arguments.cache_dir or sides.directory / "daemon"):
        for which, side, home in (("the cold run", mode, mode), ("the warm run", mode, mode),
                                  ("the run on the native cache", mode, "native"),
                                  ("the native run on Heddle's cache", "native", mode)):
            run = sides.run(side, case.command, seconds, home)
            times.append(run.seconds)
            verdict = judge(suite, case, side, run, natives[0])
            verdict &= real_programs.compare_kernels(natives[0], run)
            if side in ("native", "plain"):  # the instruments have things to say
                verdict &= real_programs.compare_warnings(natives, run)
            if not verdict.passed:
                break
    if verdict.passed:
        verdict &= Verdict(True, real_programs.describe_kernels(natives[0]))
    if len(times) >= 2 and not (arguments.cache_dir or arguments.native_cache):
        verdict &= Verdict(True, real_programs.describe_times(
            [native.seconds for native in natives], times))
    return (Counter([(suite, "native", True)])
            + conclude(suite, case, mode, started, verdict, which, run))


def compare_first_builds(sides: Sides, case: Case, arguments: argparse.Namespace) -> Tally:
    suite, mode = "programs", arguments.mode
    seconds = arguments.timeout * case.patience
    log = sides.directory / "builds"
    sides.environment[first_builds.VARIABLE] = str(log)
    started = time.monotonic()
    native = sides.run("native", case.command, seconds)
    if not passes_natively(case, native, started):
        return Counter([(suite, "native", False)])
    native_times = first_builds.take(log)
    with sides.daemon(sides.directory / "daemon"):
        run = sides.run(mode, case.command, seconds)
    verdict = (judge(suite, case, mode, run, native) & real_programs.compare_kernels(native, run)
               & first_builds.compare(native_times, first_builds.take(log)))
    return (Counter([(suite, "native", True)])
            + conclude(suite, case, mode, started, verdict, "the cold run", run))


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


def prepend(variable: str, directory: Path | str) -> dict[str, str]:
    return {variable: ":".join(filter(None, [str(directory), os.environ.get(variable)]))}


def make_sides(directory: Path, variables: dict[str, str], arguments: argparse.Namespace) -> Sides:
    return Sides(arguments.build_dir or SOURCE_DIR / "build", directory,
                 arguments.native_cache or directory / "driver", variables)


def run_suites(cases: list[tuple[str, Case]], directory: Path,
               arguments: argparse.Namespace) -> Tally:
    tally: Tally = Counter()
    sides = make_sides(directory, prepend("LD_LIBRARY_PATH", arguments.piglit / "lib"), arguments)
    with sides.daemon(arguments.cache_dir or directory / "daemon"):
        with ThreadPoolExecutor(arguments.jobs) as pool:
            for counts in pool.map(lambda pair: compare(sides, pair[0], pair[1], arguments),
                                   [pair for pair in cases if not pair[1].timed]):
                tally += counts
        for suite, case in cases:
            if case.timed:
                tally += compare(sides, suite, case, arguments)
    return tally


def run_real_programs(cases: list[Case], directory: Path, arguments: argparse.Namespace) -> Tally:
    variables = prepend("PATH", arguments.programs)
    if not arguments.build_dir:
        wheels = subprocess.check_output([SOURCE_DIR / "deploy/wheels"], text=True)
        variables |= prepend("PYTHONPATH", wheels.strip())
    tally: Tally = Counter()
    for case in cases:
        program = real_programs.PROGRAMS[case.name]
        sides = make_sides(directory / case.name, variables | program.environment, arguments)
        # Some end with an error when they are asked for their version. A missing one gives 127.
        probe = sides.run("native", ["env", *program.probe], arguments.timeout, "probe")
        if probe.problem == "exit status 127" or "ModuleNotFoundError" in probe.output:
            sys.exit(f"error: {case.name} is missing; see deploy/packages and deploy/wheels\n"
                     + last_lines(probe))
        how = compare_first_builds if arguments.builds else compare_real_program
        tally += how(sides, case, arguments)
    return tally


def main() -> int:
    arguments = parse_arguments()
    if not arguments.build_dir:
        subprocess.run([SOURCE_DIR / "deploy/packages", "conformance"], check=True)
        subprocess.run([SOURCE_DIR / "tests/run", "--build-only"], check=True)
    cases = select_cases(arguments)

    tally: Tally = Counter()
    with tempfile.TemporaryDirectory(prefix="heddle-conformance-") as name:
        directory = Path(name)
        (directory / "vendors").mkdir()
        drivers.show_only(arguments.driver, directory / "vendors")
        os.environ.setdefault("HEDDLE_TEST_DEVICE",
                              "cpu" if arguments.driver in ("pocl", "rusticl") else "gpu")
        if others := [(suite, case) for suite, case in cases if suite != "programs"]:
            tally += run_suites(others, directory / "suites", arguments)
        if programs := [case for suite, case in cases if suite == "programs"]:
            tally += run_real_programs(programs, directory, arguments)
    return 0 if summarise(tally, arguments.modes) else 1
