"""The daemon under test, and the disk that holds its cache."""

import errno
import json
import os
import re
import signal
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

# Only a failing test waits this long.
PATIENCE_SECONDS = 120
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")


class Failure(Exception):
    pass


class Usage(NamedTuple):
    descriptors: int
    kibibytes: int


class Disk:
    """A small tmpfs if `private`, which needs a mount namespace. No other disk is ever filled."""

    def __init__(self, path: Path, private: bool) -> None:
        path.mkdir()
        self.path = path
        self.ballast = path / "ballast"
        command = ["mount", "-t", "tmpfs", "-o", "size=64m", "soak", str(path)]
        self.fillable = private and subprocess.run(command).returncode == 0

    def fill(self) -> None:
        assert self.fillable
        with open(self.ballast, "ab", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def empty(self) -> None:
        self.ballast.unlink()

    def close(self) -> None:
        if self.fillable:
            subprocess.run(["umount", "--lazy", self.path], check=True)


class Daemon:
    def __init__(self, build: Path, directory: Path, disk: Disk, separate_memory: bool) -> None:
        self.build = build
        self.log_path = directory / "heddled.log"
        url = f"ipc://{directory}/heddled.sock"
        self.environment = {**os.environ, "HEDDLE_URL": url}
        # Far fewer workers than clients, so that they change hands all the time.
        settings = {"listen": url, "cache_dir": disk.path / "cache", "cache_size": "16M",
                    "data_dir": directory, "max_workers": 4, "separate_memory": separate_memory,
                    "cpu_partitions": min(2, len(os.sched_getaffinity(0)))}
        config = directory / "heddled.conf"
        config.write_text("version = 1\n[daemon]\n" +
                          "".join(f"{key} = {value}\n" for key, value in settings.items()))
        ready, ready_for_daemon = os.pipe()
        with open(self.log_path, "wb") as log:
            self.process = subprocess.Popen(
                [str(build / "heddled"), "--config", str(config),
                 "--ready-fd", str(ready_for_daemon)],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, pass_fds=[ready_for_daemon])
        os.close(ready_for_daemon)
        with open(ready, "rb") as pipe:
            if not pipe.read(1):
                raise Failure(f"the daemon did not start:\n{self.log()}")
        self.proc = Path(f"/proc/{self.process.pid}")
        self.sanitized = bool(re.search("lib[at]san", (self.proc / "maps").read_text()))

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def require_alive(self) -> None:
        if self.process.poll() is not None:
            raise Failure(f"the daemon exited with {self.process.returncode}")

    def ask(self, *words: str) -> Any:
        try:
            return json.loads(subprocess.run(
                [str(self.build / "heddle"), *words, "--json"], env=self.environment, check=True,
                stdout=subprocess.PIPE, timeout=PATIENCE_SECONDS).stdout)
        except subprocess.SubprocessError as error:
            self.require_alive()
            raise Failure(f"the daemon does not answer: {error}") from None

    def workers(self) -> list[int]:
        return [worker["pid"] for worker in self.ask("status")["workers"]]

    def kill_worker(self, pid: int) -> bool:
        """False if it is no longer the daemon's child."""
        try:
            parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1]
            if int(parent) != self.process.pid:
                return False
            os.kill(pid, signal.SIGKILL)
        except (FileNotFoundError, ProcessLookupError):
            return False
        return True

    def usage(self) -> Usage:
        self.require_alive()
        lines = (self.proc / "status").read_text().splitlines()
        status = dict(line.split(":", 1) for line in lines)
        return Usage(len(os.listdir(self.proc / "fd")), int(status["RssAnon"].split()[0]))

    def stop(self) -> None:
        self.process.terminate()
        try:
            status = self.process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise Failure("the daemon ignored SIGTERM") from None
        if status or SANITIZER_REPORT.search(self.log()):
            raise Failure(f"the daemon exited with {status}, or a sanitizer spoke:\n{self.log()}")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
