"""The two sides of the comparison: a driver itself, and a private daemon on top of it."""

import contextlib
import json
import os
import re
import signal
import site
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

PROGRAM_SUCCEEDED = "conformance: the program exited with 0"
HOMES = ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
DRIVER_CACHES = ("POCL_CACHE_DIR", "CUDA_CACHE_PATH", "MESA_SHADER_CACHE_DIR")


@dataclass(frozen=True)
class Run:
    output: str
    problem: str  # empty if it exited with 0
    seconds: float
    launched: frozenset[str] | None  # the kernels, if the program's ICD loader took launch_log.c
    findings: list[dict[str, Any]] = field(default_factory=list)
    faulting_kernels: frozenset[str] = frozenset()  # those in which a fault was skipped


def sanitizer_prefix(build_dir: Path) -> list[str]:
    """What must precede a program that is to load a driver built with a sanitizer. A preloaded
    ThreadSanitizer crashes some C programs unless a library's constructor has started it, which
    libstdc++'s does."""
    libraries = subprocess.run(["ldd", build_dir / "libheddle-icd.so"], capture_output=True,
                               text=True, check=False).stdout
    runtime = re.search(r"=> (\S*lib[at]san\S*)", libraries)
    if not runtime:
        return []
    return ["env", f"LD_PRELOAD={runtime[1]}:libstdc++.so.6", "ASAN_OPTIONS=detect_leaks=0"]


def wait(process: subprocess.Popen[bytes], seconds: float) -> str:
    """Gives what was wrong with the way that it ended, if anything."""
    try:
        return f"exit status {process.returncode}" if process.wait(seconds) else ""
    except subprocess.TimeoutExpired:
        return f"no end after {seconds:g} s"
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class Sides:
    """Both see this process's drivers, and have its environment with `variables` added. Their files
    are in `directory`, but what the driver caches in native runs is in `driver_cache`."""

    def __init__(self, build_dir: Path, directory: Path, driver_cache: Path,
                 variables: dict[str, str]) -> None:
        directory.mkdir(exist_ok=True)
        driver_cache.mkdir(parents=True, exist_ok=True)
        self.build_dir = build_dir
        self.directory = directory
        self.url = f"ipc://{directory}/heddled.sock"
        self.prefix = sanitizer_prefix(build_dir)
        self.environment = {**os.environ, **dict.fromkeys(DRIVER_CACHES, str(driver_cache)),
                            "PYTHONUSERBASE": site.getuserbase(), **variables}

    @contextlib.contextmanager
    def daemon(self, cache_dir: Path) -> Iterator[None]:
        config = self.directory / "heddled.conf"
        config.write_text("version = 1\n")
        log_path = self.directory / "heddled.log"
        ready, ready_for_daemon = os.pipe()
        with open(log_path, "wb") as log:
            process = subprocess.Popen(
                [self.build_dir / "heddled", "--listen", self.url, "--config", config,
                 "--cache-dir", cache_dir, "--data-dir", self.directory / "data",
                 "--ready-fd", str(ready_for_daemon)],
                env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                pass_fds=[ready_for_daemon])
        os.close(ready_for_daemon)
        try:
            with open(ready, "rb") as pipe:
                started = pipe.readline() == b"\n"
            if started:
                yield
        finally:
            process.terminate()
            process.wait()
        if not started or process.returncode != 0:
            sys.exit(f"error: the daemon exited with {process.returncode}:\n"
                     + log_path.read_text(errors="replace"))

    def run(self, mode: str, command: Sequence[str | Path], seconds: float, home: str = "") -> Run:
        """`mode` is native, plain, resumable or check. Each has its own home directory, unless
        `home` names another mode whose it is to use."""
        home = home or mode
        if mode == "check":
            return self.run_checked(home, command, seconds)
        if mode == "resumable":
            return self.run_resumable(home, command, seconds)
        return self.execute(home, command if mode == "native" else self.under_heddle(command),
                            seconds)

    def under_heddle(self, command: Sequence[str | Path], *options: str | Path,
                     wrapper: Sequence[str] = ()) -> list[str | Path]:
        return [self.build_dir / "heddle", "exec", "--connect", self.url, *options, "--",
                *wrapper, *self.prefix, *command]

    def run_resumable(self, home: str, command: Sequence[str | Path], seconds: float) -> Run:
        """A skipped fault must turn the status into 1, which would hide the program's own. So a
        shell between the two reports that."""
        shell = ["sh", "-c", f'"$@" && echo "{PROGRAM_SUCCEEDED}"', "sh"]
        run = self.execute(home, self.under_heddle(command, "--resumable", wrapper=shell), seconds)
        if left_out := re.search(r"kernel \w+ runs natively.*", run.output):
            return replace(run, problem=left_out[0])
        kernels = frozenset(re.findall(r"\(skipped, in launch \d+, of kernel (\w+);", run.output))
        if kernels and not run.problem:
            return replace(run, problem="exit status 0 after a skipped fault")
        if kernels and run.problem == "exit status 1" and PROGRAM_SUCCEEDED in run.output:
            return replace(run, problem="", faulting_kernels=kernels)
        return run

    def run_checked(self, home: str, command: Sequence[str | Path], seconds: float) -> Run:
        """Findings leave the exit status as the program's own."""
        with tempfile.TemporaryDirectory(dir=self.directory) as directory:
            report = Path(directory, "report.json")
            run = self.execute(home, self.under_heddle(
                command, "--check", "--report", report, "--error-exitcode", "0"), seconds)
            if not report.exists():
                return replace(run, problem=run.problem or "it wrote no report")
            return replace(run, findings=json.loads(report.read_text())["findings"])

    def execute(self, home: str, command: Sequence[str | Path], seconds: float) -> Run:
        directory = self.directory / home
        directory.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.directory) as scratch:
            output, launches = Path(scratch, "output"), Path(scratch, "launches")
            environment = {
                **self.environment, **dict.fromkeys(HOMES, str(directory)),
                "OPENCL_LAYERS": str(self.build_dir / "tests/conformance/liblaunch_log.so"),
                "HEDDLE_LAUNCH_LOG": str(launches)}
            started = time.monotonic()
            with open(output, "wb") as file:
                process = subprocess.Popen(command, env=environment, cwd=directory,
                                           stdin=subprocess.DEVNULL, stdout=file, stderr=file,
                                           process_group=0)
            problem = wait(process, seconds)
            return Run(output.read_text(errors="replace"), problem, time.monotonic() - started,
                       frozenset(launches.read_text().split()) if launches.exists() else None)
