"""The client processes, and the watch on whether each makes progress."""

import os
import random
import selectors
import signal
import subprocess
import time
from dataclasses import dataclass
from typing import Optional

from ledger import Ledger
from subject import PATIENCE_SECONDS, Daemon, Failure

CLIENTS = 64


@dataclass
class Client:
    process: "subprocess.Popen[bytes]"
    heard_at: float
    succeeded_at: float = 0  # when its latest good round began
    stalled_until: Optional[float] = None
    unread: bytes = b""


class Crowd:
    def __init__(self, daemon: Daemon, ledger: Ledger, seed: int, sabotaged: bool) -> None:
        self.daemon = daemon
        self.ledger = ledger
        self.seeds = random.Random(seed)
        self.options = ["--sabotaged"] * sabotaged
        self.clients: list[Client] = []
        self.selector = selectors.DefaultSelector()

    def add(self, first_round: str = "tiny") -> None:
        process = subprocess.Popen(
            [str(self.daemon.build / "tests/soak/soak-client"), str(self.seeds.getrandbits(31)),
             first_round, *self.options],
            env=self.daemon.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert process.stdout
        self.clients.append(Client(process, time.monotonic()))
        self.selector.register(process.stdout, selectors.EVENT_READ, self.clients[-1])

    def gather(self) -> None:
        """The rare kinds of round come first, so that even a short run has them."""
        for first_round in ["build", "long", "long"] + ["tiny"] * (CLIENTS - 3):
            self.add(first_round)

    def lively(self) -> list[Client]:
        """Those that faults may strike. A silent one is spared, so that a hang cannot be hidden."""
        return [client for client in self.clients
                if not client.stalled_until and client.heard_at > time.monotonic() - 10]

    def kill(self, client: Client) -> None:
        client.process.kill()
        while self.read(client):
            pass
        self.remove(client, -signal.SIGKILL)

    def stall(self, client: Client, seconds: float) -> None:
        client.process.send_signal(signal.SIGSTOP)
        client.stalled_until = time.monotonic() + seconds

    def read(self, client: Client) -> bool:
        assert client.process.stdout
        text = os.read(client.process.stdout.fileno(), 1 << 16)
        *lines, client.unread = (client.unread + text).split(b"\n")
        for line in lines:
            client.heard_at = time.monotonic()
            began = self.ledger.record(line.decode(errors="replace"))
            client.succeeded_at = max(client.succeeded_at, began)
        return bool(text)

    def remove(self, client: Client, expected_status: Optional[int]) -> None:
        assert client.process.stdout
        self.selector.unregister(client.process.stdout)
        self.clients.remove(client)
        with client.process:
            if client.process.wait() != expected_status:
                raise Failure(f"a client exited with {client.process.returncode}")

    def listen(self, dismissed: bool = False) -> None:
        """Takes the reports of about a twentieth of a second."""
        self.daemon.require_alive()
        for key, _ in self.selector.select(0.05):
            if not self.read(key.data):
                self.remove(key.data, 0 if dismissed else None)
        now = time.monotonic()
        for client in self.clients:
            if client.stalled_until and now > client.stalled_until:
                client.process.send_signal(signal.SIGCONT)
                client.stalled_until = None
            if now > client.heard_at + PATIENCE_SECONDS:
                raise Failure(f"a client has hung; the jobs are {self.daemon.ask('jobs')}")

    def await_success(self) -> None:
        """Until every client has done a good round that began after this call."""
        start = time.monotonic()
        while any(client.succeeded_at < start for client in self.clients):
            self.listen()

    def dismiss(self) -> None:
        for client in self.clients:
            assert client.process.stdin
            client.process.stdin.close()
        while self.clients:
            self.listen(dismissed=True)

    def close(self) -> None:
        for client in self.clients:
            with client.process:
                client.process.kill()
