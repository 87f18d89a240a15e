"""A client that is not libheddle: the wire format as documented, and what breaking it costs."""

import fcntl
import json
import os
import socket
import struct

from harness import PATIENCE_SECONDS
from scenarios import LIBRARY, DaemonTest

TICKET = b"0123456789abcdef"
INVALID, LIMIT, UNSUPPORTED = 1, 11, 13


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def frame(message):
    return struct.pack("<I", len(message)) + message


def request(request_id, number, body):
    return frame(field(1, request_id) + field(number, body))


class Client:
    def __init__(self, test):
        path = test.daemon.url.removeprefix("ipc://")
        self.side = test.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        self.side.connect(f"{path}.fd")
        self.side.send(TICKET)
        self.main = test.enterContext(socket.socket(socket.AF_UNIX))
        self.main.settimeout(PATIENCE_SECONDS)
        self.main.connect(path)
        self.replies = test.enterContext(self.main.makefile("rb"))
        self.main.sendall(request(1, 9, field(1, 1) + field(3, TICKET)))
        test.assertTrue(self.reply().startswith(field(1, 1) + varint(6 << 3 | 2)))

    def reply(self):
        return self.replies.read(struct.unpack("<I", self.replies.read(4))[0])


class Protocol(DaemonTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def assert_dismissed(self, client, reason):
        self.assertIn(reason, client.reply())
        self.assertEqual(client.replies.read(), b"")

    def test_a_request_from_a_later_version_is_answered_as_unsupported(self):
        client = Client(self)
        client.main.sendall(request(2, 999, b"new") + request(3, 26, b""))
        self.assertTrue(client.reply().startswith(field(1, 2) + field(2, UNSUPPORTED)))
        self.assertEqual(client.reply(), field(1, 3))

    def stopped_spinner(self):
        return json.loads(self.run_kernel(LIBRARY, "spin", "--global", 1, "x=zeros:2", "--break",
                                          "spin", "--json").stdout)["job"]

    def test_requests_sent_right_behind_a_move_find_the_job_running(self):
        job = self.stopped_spinner()
        self.heddle("delete", job)
        move, threads, pause = (field(1, job) + field(number, b"") for number in (14, 9, 5))
        client = Client(self)
        client.main.sendall(request(2, 27, move) + request(3, 27, threads) + request(4, 28, job)
                            + request(5, 27, pause))
        watching, moved, refused, paused, stopped = (client.reply() for _ in range(5))
        self.assertEqual(watching, field(1, 4))
        self.assertTrue(moved.startswith(field(1, 2) + varint(15 << 3 | 2)))
        self.assertTrue(refused.startswith(field(1, 3) + field(2, INVALID)))
        self.assertTrue(paused.startswith(field(1, 5) + varint(15 << 3 | 2)))
        self.assertIn(field(8, 2) + varint(24 << 3), stopped, "the second stop's serial")

    def test_inspection_past_a_limit_is_refused(self):
        job = field(1, self.stopped_spinner())
        client = Client(self)
        client.main.sendall(request(2, 27, job + field(6, b"x" * (1 << 17))))
        self.assertTrue(client.reply().startswith(field(1, 2) + field(2, LIMIT)))
        client.main.sendall(b"".join(request(3 + i, 27, job + field(8, b"")) for i in range(65)))
        self.assertTrue(client.reply().startswith(field(1, 67) + field(2, LIMIT)))

    def test_a_broken_rule_costs_only_that_connection(self):
        for sent, reason in ((struct.pack("<I", 1 << 31), b"too large"),
                             (frame(b"\xff\xff\xff"), b"malformed"),
                             (request(1, 26, b""), b"must rise"),
                             (request(2, 2, field(1, 77)), b"names no queue"),
                             (request(2, 6, field(1, 4096)), b"memfd was not sent"),
                             (request(2, 7, field(1, 64)), b"does not exist")):
            with self.subTest(reason):
                client = Client(self)
                client.main.sendall(sent)
                self.assert_dismissed(client, reason)
        self.assert_a_job_runs()

    def test_a_buffer_that_could_shrink_or_is_too_short_is_refused(self):
        all_seals = fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SEAL
        for size, seals in ((4096, fcntl.F_SEAL_GROW), (16, all_seals)):
            with self.subTest(size=size):
                memfd = os.memfd_create("buffer", os.MFD_ALLOW_SEALING)
                self.addCleanup(os.close, memfd)
                os.ftruncate(memfd, size)
                fcntl.fcntl(memfd, fcntl.F_ADD_SEALS, seals)
                client = Client(self)
                socket.send_fds(client.side, [b"\0"], [memfd])
                client.main.sendall(request(2, 6, field(1, 4096)))
                self.assert_dismissed(client, b"not a sealed memfd")
        self.assertEqual(self.status()["buffers"], 0)
