"""Counts what the clients report, and allows only the failures that a fault explains."""

import collections
import time

from subject import Failure

# A round that begins this long after a fault may still meet it: a killed worker takes time to die,
# and a build that failed on a full disk is shared by those who join it.
AFTERMATH_SECONDS = 5
EXCUSES = {
    "worker killed": {"device-failed", "damaged", "dependency-failed", "build-failed"},
    "disk filled": {"device-failed", "damaged", "dependency-failed", "build-failed", "system"},
}


class Ledger:
    def __init__(self) -> None:
        self.jobs = 0
        self.rounds: collections.Counter[str] = collections.Counter()
        self.failures: collections.Counter[str] = collections.Counter()
        self.faults: collections.Counter[str] = collections.Counter()
        self.fault_ends: dict[str, float] = {}

    def record_fault(self, name: str, seconds: float = 0) -> None:
        self.faults[name] += 1
        self.fault_ends[name] = time.monotonic() + seconds

    def is_excused(self, kind: str, began: float, status: str) -> bool:
        if kind == "open" and status == "damaged":  # a kept buffer stays so
            began = 0
        return any(status in EXCUSES.get(name, ()) and began < end + AFTERMATH_SECONDS
                   for name, end in self.fault_ends.items())

    def record(self, line: str) -> float:
        """Returns when the round began if it succeeded, else 0."""
        if not line.startswith(("ok ", "failed ")):
            raise Failure(f"a client says: {line}")
        verdict, kind, nanoseconds, detail = line.split(" ", 3)
        began = int(nanoseconds) / 1e9
        if verdict == "ok":
            self.rounds[kind] += 1
            self.jobs += int(detail)
            return began
        status, _, message = detail.partition(" ")
        if not message or not self.is_excused(kind, began, status):
            raise Failure(f"no fault explains this: {line}")
        self.failures[status] += 1
        return 0
