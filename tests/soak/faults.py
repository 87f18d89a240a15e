"""The faults, in an order and at intervals that a seed decides."""

import random
import time
from typing import Optional

from crowd import Crowd
from ledger import Ledger
from subject import Daemon, Disk

FULL_SECONDS = 2
# Every so often, nothing that excuses a failure happens for a while, so that none is allowed.
PERIOD_SECONDS = 60
CALM_SECONDS = 20


class Faults:
    def __init__(self, daemon: Daemon, disk: Disk, crowd: Crowd, ledger: Ledger, seed: int) -> None:
        self.daemon, self.disk, self.crowd, self.ledger = daemon, disk, crowd, ledger
        self.random = random.Random(seed)
        self.names = ["client killed", "client stalled", "worker killed"]
        self.names += ["disk filled"] * disk.fillable
        self.deck: list[str] = []
        self.start = self.next_at = time.monotonic()
        self.full_until: Optional[float] = None

    def advance(self) -> None:
        now = time.monotonic()
        if self.full_until and now > self.full_until:
            self.empty_disk()
        if now < self.next_at:
            return
        if not self.deck:
            self.deck = self.names + 4 * self.names[:3]
            self.random.shuffle(self.deck)
        name, choice = self.deck.pop(), self.random.getrandbits(32)
        if name.startswith("client"):
            self.strike_client(name, choice)
        elif (now - self.start) % PERIOD_SECONDS < PERIOD_SECONDS - CALM_SECONDS:
            self.strike_daemon(name, choice)
        self.next_at = time.monotonic() + self.random.uniform(0, 1)

    def strike_client(self, name: str, choice: int) -> None:
        if not (clients := self.crowd.lively()):
            return
        self.ledger.record_fault(name)
        if name == "client stalled":
            self.crowd.stall(clients[choice % len(clients)], 1 + choice % 5)
        else:
            self.crowd.kill(clients[choice % len(clients)])
            self.crowd.add()

    def strike_daemon(self, name: str, choice: int) -> None:
        if name == "worker killed":
            workers = self.daemon.workers()
            if workers and self.daemon.kill_worker(workers[choice % len(workers)]):
                self.ledger.record_fault(name)
        elif not self.full_until:
            self.ledger.record_fault(name, float("inf"))
            self.disk.fill()
            self.full_until = time.monotonic() + FULL_SECONDS
            # Somebody must want to write to it.
            self.crowd.kill(self.crowd.clients[-1])
            self.crowd.add("build")

    def empty_disk(self) -> None:
        if self.full_until:
            self.disk.empty()
            self.ledger.fault_ends["disk filled"] = time.monotonic()
        self.full_until = None
