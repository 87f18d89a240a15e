"""The two sides of the comparison: PoCL itself, and a private daemon on top of it."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

PROGRAM_SUCCEEDED = "conformance: the program exited with 0"


@dataclass(frozen=True)
class Run:
    output: str
    problem: str  # empty if it exited with 0
    findings: list[dict[str, Any]] = field(default_factory=list)
    faulting_kernels: frozenset[str] = frozenset()  # those in which a fault was skipped


def find_pocl() -> str:
    """Its library, as the loader would be told of it."""
    vendors = Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"))
    drivers = os.environ.get("OCL_ICD_FILENAMES", "").split(":")
    drivers += [path.read_text().strip() for path in sorted(vendors.glob("*.icd"))]
    for driver in drivers:
        if "pocl" in Path(driver).name:
            return driver
    sys.exit(f"error: PoCL is neither in OCL_ICD_FILENAMES nor in {vendors}")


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


class Sides:
    """Both see PoCL alone, so its CPU is every program's first device of the first platform."""

    def __init__(self, build_dir: Path, directory: Path, libraries: Path) -> None:
        self.build_dir = build_dir
        self.directory = directory
        self.url = f"ipc://{directory}/heddled.sock"
        self.prefix = sanitizer_prefix(build_dir)
        pocl = find_pocl()
        search_path = filter(None, [str(libraries), os.environ.get("LD_LIBRARY_PATH")])
        self.environment = {
            **os.environ, "OCL_ICD_VENDORS": pocl, "OCL_ICD_FILENAMES": pocl,
            "HEDDLE_TEST_DEVICE": "cpu", "LD_LIBRARY_PATH": ":".join(search_path)}

    @contextlib.contextmanager
    def daemon(self, cache_dir: Path) -> Iterator[None]:
        config = self.directory / "heddled.conf"
        config.write_text("version = 1\n")
        log_path = self.directory / "heddled.log"
        ready, ready_for_daemon = os.pipe()
        with open(log_path, "wb") as log:
            process = subprocess.Popen(
                [self.build_dir / "heddled", "--listen", self.url, "--config", config,
                 "--cache-dir", cache_dir, "--ready-fd", str(ready_for_daemon)],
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

    def run(self, mode: str, command: Sequence[str | Path], seconds: float) -> Run:
        """`mode` is native, plain, resumable or check. Each has its own cache directory."""
        if mode == "check":
            return self.run_checked(command, seconds)
        if mode == "resumable":
            return self.run_resumable(command, seconds)
        return self.execute(mode, command if mode == "native" else self.under_heddle(command),
                            seconds)

    def under_heddle(self, command: Sequence[str | Path], *options: str | Path,
                     wrapper: Sequence[str] = ()) -> list[str | Path]:
        return [self.build_dir / "heddle", "exec", "--connect", self.url, *options, "--",
                *wrapper, *self.prefix, *command]

    def run_resumable(self, command: Sequence[str | Path], seconds: float) -> Run:
        """A skipped fault must turn the status into 1, which would hide the program's own. So a
        shell between the two reports that."""
        shell = ["sh", "-c", f'"$@" && echo "{PROGRAM_SUCCEEDED}"', "sh"]
        run = self.execute("resumable", self.under_heddle(command, "--resumable", wrapper=shell),
                           seconds)
        kernels = frozenset(re.findall(r"\(skipped, in launch \d+, of kernel (\w+);", run.output))
        if kernels and not run.problem:
            return replace(run, problem="exit status 0 after a skipped fault")
        if kernels and run.problem == "exit status 1" and PROGRAM_SUCCEEDED in run.output:
            return replace(run, problem="", faulting_kernels=kernels)
        return run

    def run_checked(self, command: Sequence[str | Path], seconds: float) -> Run:
        """Findings leave the exit status as the program's own."""
        with tempfile.TemporaryDirectory(dir=self.directory) as directory:
            report = Path(directory, "report.json")
            run = self.execute("check", self.under_heddle(
                command, "--check", "--report", report, "--error-exitcode", "0"), seconds)
            if not report.exists():
                return replace(run, problem=run.problem or "it wrote no report")
            return replace(run, findings=json.loads(report.read_text())["findings"])

    def execute(self, mode: str, command: Sequence[str | Path], seconds: float) -> Run:
        environment = {**self.environment, "XDG_CACHE_HOME": str(self.directory / mode)}
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(command, env=environment, cwd=self.directory,
                                       stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                       process_group=0)
            try:
                problem = f"exit status {process.returncode}" if process.wait(seconds) else ""
            except subprocess.TimeoutExpired:
                problem = f"no end after {seconds:g} s"
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
            output.seek(0)
            return Run(output.read().decode(errors="replace"), problem)
