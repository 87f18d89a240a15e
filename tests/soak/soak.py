"""The fault test: 64 clients check their results while faults strike them, the workers and the
cache's disk. docs/internals/testing.md says what must hold."""

import argparse
import collections
import contextlib
import os
import select
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from crowd import Crowd
from faults import Faults
from ledger import Ledger
from subject import PATIENCE_SECONDS, Daemon, Disk, Failure, Usage

JOBS_PER_MINUTE = 5000
ROUNDS = {"connect", "tiny", "transfer", "keep", "open", "batched", "build"}
# The allocator keeps some of what is freed, and under load the number of buffers varies.
SLACK_KIBIBYTES = 2048
SLACK_DESCRIPTORS = 32


def enter_mount_namespace() -> None:
    """Runs this program again in one, if it can."""
    unshare = ["unshare", "--mount"] + ["--map-root-user"] * (os.geteuid() != 0)
    with contextlib.suppress(FileNotFoundError):
        if subprocess.run([*unshare, "true"], stderr=subprocess.DEVNULL).returncode == 0:
            os.execvp("unshare", [*unshare, sys.executable, *sys.argv, "--in-namespace"])


def usage_at_rest(daemon: Daemon, descriptors: int) -> Usage:
    """Without clients, kept buffers and workers, once it has at most that many descriptors. A
    killed client's side socket takes half a minute to go."""
    if labels := [buffer["label"] for buffer in daemon.ask("buffers")["buffers"]]:
        daemon.ask("buffers", "rm", *labels)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        status = daemon.ask("status")
        for worker in status["workers"]:
            daemon.kill_worker(worker["pid"])
        left = {key: status[key] for key in ("workers", "jobs_queued", "jobs_running", "buffers")}
        select.select([], [], [], 0.2)
        usage = daemon.usage()
        if not any(left.values()) and usage.descriptors <= descriptors:
            return usage
        if time.monotonic() > deadline:
            raise Failure(f"at rest the daemon has {usage.descriptors} descriptors, where it began "
                          f"with {descriptors}, and {left}")


def endure(crowd: Crowd, faults: Faults, minutes: float) -> list[Usage]:
    """For that long, and until all has happened that should. Gives the daemon's usage over time."""
    ledger, start = crowd.ledger, time.monotonic()
    samples: list[Usage] = []
    while True:
        crowd.listen()
        faults.advance()
        elapsed = time.monotonic() - start
        if elapsed > len(samples) / 4:
            samples.append(crowd.daemon.usage())
            if len(samples) % 240 == 0:
                print(f"{elapsed / 60:.0f} min: {ledger.jobs} jobs, {samples[-1]}", flush=True)
        if elapsed < 60 * minutes:
            continue
        lacking = ROUNDS - set(ledger.rounds) | set(faults.names) - set(ledger.faults)
        if not lacking and ledger.jobs >= JOBS_PER_MINUTE * minutes:
            return samples
        if elapsed > 60 * minutes + PATIENCE_SECONDS:
            raise Failure(f"only {ledger.jobs} jobs were done, and it lacks {sorted(lacking)}")


def require_flat(daemon: Daemon, when: str, before: Usage, after: Usage) -> None:
    print(f"{when}: {before.descriptors} then {after.descriptors} descriptors, "
          f"{before.kibibytes} then {after.kibibytes} KiB")
    if after.descriptors > before.descriptors + SLACK_DESCRIPTORS:
        raise Failure(f"the daemon's descriptors grew {when}")
    if after.kibibytes > before.kibibytes + SLACK_KIBIBYTES and not daemon.sanitized:
        raise Failure(f"the daemon's memory grew {when}")


def median(samples: list[Usage]) -> Usage:
    return Usage(statistics.median_low(sample.descriptors for sample in samples),
                 statistics.median_low(sample.kibibytes for sample in samples))


def listing(counts: collections.Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "none"


def soak(daemon: Daemon, disk: Disk, crowd: Crowd, minutes: float, seed: int) -> None:
    ledger = crowd.ledger
    descriptors = daemon.usage().descriptors
    crowd.gather()
    crowd.await_success()
    crowd.dismiss()
    before = usage_at_rest(daemon, descriptors)

    ledger.jobs = 0
    crowd.gather()
    faults = Faults(daemon, disk, crowd, ledger, seed)
    samples = endure(crowd, faults, minutes)
    faults.empty_disk()
    crowd.await_success()
    crowd.dismiss()
    print(f"jobs with checked results: {ledger.jobs}\nrounds: {listing(ledger.rounds)}\n"
          f"faults: {listing(ledger.faults)}\nfailures that they explain: "
          f"{listing(ledger.failures)}")

    quarter = max(len(samples) // 4, 1)
    require_flat(daemon, "under load", median(samples[quarter:2 * quarter] or samples),
                 median(samples[-quarter:]))
    require_flat(daemon, "at rest", before, usage_at_rest(daemon, before.descriptors))
    daemon.stop()


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/soak/run", description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="default: 20")
    parser.add_argument("--seed", type=int, default=1,
                        help="an odd one gives the devices separate memory; default: 1")
    parser.add_argument("--sabotage", action="store_true",
                        help="give the clients a kernel that is sometimes wrong, so that it fails")
    parser.add_argument("--in-namespace", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.in_namespace:
        enter_mount_namespace()
    build = Path(os.environ["HEDDLE_BUILD_DIR"]).resolve()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    with contextlib.ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="heddle-soak-")))
        disk = Disk(directory / "disk", arguments.in_namespace)
        stack.callback(disk.close)
        if not disk.fillable:
            print("skipped: filling the disk, which needs a tmpfs in a mount namespace")
        daemon = Daemon(build, directory, disk, arguments.seed % 2 == 1)
        stack.callback(daemon.close)
        if daemon.sanitized:
            print("not judged: memory, of which a sanitizer holds on to much")
        crowd = Crowd(daemon, Ledger(), arguments.seed, arguments.sabotage)
        stack.callback(crowd.close)
        try:
            soak(daemon, disk, crowd, arguments.minutes, arguments.seed)
        except Failure as failure:
            print("the end of the daemon's log:", *daemon.log().splitlines()[-15:], sep="\n  ")
            print(f"FAILED with seed {arguments.seed}: {failure}")
            return 1
    print(f"passed with seed {arguments.seed}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
