"""Clients that reach the daemon over TLS: who gets in, and that all works for them."""

import contextlib
import json
import os
import signal
import socket
import stat
import struct

import numpy as np
from numpy.testing import assert_array_equal

from harness import BUILD_DIR, HEDDLED, PATIENCE_SECONDS, shared_cache, wait_until
from inspection import LINE, stored, written
from remote_clients import ALICE, BOB, TOKENS, RemoteTest, hello, token_line
from scenarios import LIBRARY
from test_protocol import LIMIT, Client, field, request
from unmodified import AFTER_STEPS, numbers, scenario

MAX_VISITORS = 64
AS_BOB = {"HEDDLE_TOKEN": TOKENS[BOB]}
ADD = [LIBRARY, "add", "--global", 1024]


class Work(RemoteTest):
    def test_a_result_matches_numpy_and_is_traced(self):
        x, y = np.random.default_rng(1).integers(-999, 999, (2, 100_003)).astype(np.float32)
        np.save(self.directory / "x.npy", x)
        np.save(self.directory / "y.npy", y)
        self.run_kernel("saxpy", "--items", len(x), f"n={len(x)}", "a=3", "x=@x.npy",
                        "y=@y.npy", "--out", "y=out.npy", "--trace", "trace.json")
        assert_array_equal(np.load(self.directory / "out.npy"), 3 * x + y)
        events = json.loads((self.directory / "trace.json").read_text())["traceEvents"]
        durations = [event["dur"] for event in events if "dur" in event]
        self.assertTrue(durations and 0 <= min(durations) <= max(durations) < 60e6, durations)

    def test_a_large_buffer_passes_through_a_daemon_that_stays_small(self):
        count = 64 << 20
        self.run_kernel(LIBRARY, "add", "--global", count, f"x=iota:{count}", "amount=5",
                        "--out", "x=out.npy")
        assert_array_equal(np.load(self.directory / "out.npy", mmap_mode="r"),
                           np.arange(5, count + 5, dtype=np.int32))
        with open(f"/proc/{self.daemon.pid}/status") as status:
            (peak,) = (int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        with open(f"/proc/{self.daemon.pid}/maps") as maps:
            if "san.so" not in maps.read():
                self.assertLess(peak, 64 << 10, "KiB")

    def test_a_stopped_job_answers_queries_and_steps(self):
        self.stop_tile_at("store")
        assert_array_equal(self.column("mine"), stored())
        self.assertEqual(self.counts("line"), {LINE["store"]: len(stored())})
        self.assertGreater(self.move("step")[1], LINE["store"])
        self.assert_finishes_with("y", written(stored()))

    def test_the_checker_reports(self):
        report = self.heddle_json("check", LIBRARY, "add", "--global", 16, "x=zeros:12",
                                  "amount=1", "--device", self.device, status=1)
        self.assertEqual({(finding["kind"], finding["threads"]) for finding in report["findings"]},
                         {("out-of-bounds", 4)})

    def test_exec_hands_its_credentials_to_the_program(self):
        self.write("headers/constants.h", "#define FROM_HEADER 500\n")
        self.write("token", TOKENS[ALICE] + "\r\n")
        result = self.heddle("exec", "--connect", self.url, "--token-file", "token", "--ca-file",
                             "ca.pem", "--", *scenario("steps"),
                             env={"HEDDLE_TOKEN": "stale", "HEDDLE_CA_FILE": "", **self.locally})
        assert_array_equal(numbers(result.stdout), AFTER_STEPS)
        self.assertTrue(self.job_states())

    def test_each_token_has_jobs_and_buffers_of_its_own(self):
        job = self.run_kernel(*ADD, "x=iota:1024", "amount=1", "--keep", "x=sums",
                              "--detach").stdout.strip()
        assert_array_equal(self.heddle_json("wait", job, "--print", "x")["data"]["x"],
                           np.arange(1024) + 1)
        self.assertEqual(self.heddle_json("jobs", env=AS_BOB)["jobs"], [])
        self.assertEqual(self.heddle_json("buffers", env=AS_BOB)["buffers"], [])
        for words in (["wait", job], ["cancel", job], ["groups", job], ["buffers", "get", "sums"],
                      ["buffers", "rm", "sums"]):
            self.heddle(*words, env=AS_BOB, status=2)
        self.heddle("shutdown", "--force", env=AS_BOB, status=1)
        self.run_kernel(*ADD, "x=buf:sums", "amount=2")
        assert_array_equal(self.heddle_json("buffers", "get", "sums")["data"]["sums"],
                           np.arange(1024) + 3)

    def test_tuning_takes_the_credentials_to_its_own_connection(self):
        self.write("token", TOKENS[ALICE])
        self.write("k.cl", "kernel void k(global int *x) { x[get_global_id(0)] += A / A; }")
        self.heddle("tune", "k.cl", "k", "--global", 4, "--local", 4, "x=iota:4", "--sweep",
                    "A=2,3", "--device", self.device, "--token-file", "token", "--ca-file",
                    "ca.pem", env={"HEDDLE_TOKEN": "", "HEDDLE_CA_FILE": ""})
        self.assertEqual(len(self.heddle_json("tune", "--list")["winners"]), 1)

    def test_an_unmap_whose_bytes_never_come_leaves_damage(self):
        def command(request_id, number, body, *more):
            return request(request_id, 2, field(1, 3) + field(3, 1) + field(number, body)
                           + b"".join(more))

        connection = self.greeted(ALICE)
        connection.sendall(
            request(2, 6, field(1, 64)) + request(3, 7, b"")
            + request(4, 11, field(1, 2) + field(2, b"torn"))
            + command(6, 7, field(1, 2) + field(3, 64) + field(4, 2) + field(5, 5))
            + command(7, 8, 5, field(13, 1)))
        while not self.next_reply(connection).startswith(field(1, 7)):
            pass
        connection.close()
        self.assertIn("went away", self.heddle("buffers", "get", "torn", status=1).stderr)

    def test_a_killed_client_loses_its_job(self):
        client, job = self.spawn_endless()
        client.kill()
        wait_until(lambda: self.job_states()[job] == "cancelled", "the job to be cancelled")


class OverIPv6(RemoteTest):
    host = "::1"

    def setUp(self):
        try:
            socket.create_server((self.host, 0), family=socket.AF_INET6).close()
        except OSError as error:
            self.skipTest(f"needs IPv6 on loopback: {error}")
        super().setUp()

    def test_a_kernel_runs(self):
        result = self.run_kernel(*ADD, "x=iota:1024", "amount=1", "--print", "x")
        assert_array_equal(numbers(result.stdout), np.arange(1024) + 1)

    def test_the_certificate_must_name_the_address_however_that_is_written(self):
        self.heddle("devices", "--connect", f"tls+tcp://[0:0:0:0:0:0:0:1]:{self.port}")
        self.certify("server", "IP:::2,IP:0.0.0.0", "ca")
        os.kill(self.daemon.pid, signal.SIGHUP)
        error = wait_until(lambda: self.heddle("devices", status=None).stderr, "the new one")
        self.assertIn("is for another host name", error)

    def test_the_log_names_a_refused_peer(self):
        self.heddle("devices", env={"HEDDLE_TOKEN": "guess"}, status=1)
        wait_until(lambda: "from ::1: " in self.daemon.log(), "the peer's address in the log")


class Library(RemoteTest):
    def run_program(self, topic):
        self.execute(BUILD_DIR / f"tests/system/library_{topic}",
                     env={"HEDDLE_TEST_REMOTE": str(self.config),
                          "HEDDLE_TEST_CACHE": str(shared_cache())})

    def test_buffers(self):
        self.run_program("buffers")

    def test_transfers(self):
        self.run_program("transfers")

    def test_keeping(self):
        self.run_program("keeping")

    def test_images(self):
        self.run_program("images")

    def test_events(self):
        self.run_program("events")


class Admission(RemoteTest):
    def refusal(self, *arguments, status=1, **environment):
        return self.heddle("devices", *arguments, status=status, env=environment).stderr

    def reload(self):
        os.kill(self.daemon.pid, signal.SIGHUP)

    def assert_hung_up(self, connection):
        with contextlib.suppress(ConnectionResetError):
            while connection.recv(4096):
                pass

    def test_the_daemon_must_be_vouched_for(self):
        self.certify("other")
        self.assertIn("not signed by a trusted authority", self.refusal("--ca-file", "other.pem"))
        self.assertIn("authorities", self.heddle("devices", env={"HEDDLE_CA_FILE": ""},
                                                 status=None).stderr)
        self.assertIn("cannot read absent.pem", self.refusal("--ca-file", "absent.pem", status=2))
        self.assertIn("no certificate in tokens", self.refusal("--ca-file", "tokens", status=2))

    def test_the_certificate_must_name_the_host_and_can_be_renewed(self):
        self.certify("server", "DNS:elsewhere.invalid,IP:127.0.0.2", "ca")
        self.reload()
        error = wait_until(lambda: self.heddle("devices", status=None).stderr, "the new one")
        self.assertIn("is for another host name", error)

    def test_a_token_is_needed(self):
        self.assertIn("needs a token", self.refusal(HEDDLE_TOKEN=""))
        self.assertIn("token is unknown", self.refusal(HEDDLE_TOKEN="guess"))
        self.assertIn("token is unknown", self.refusal(HEDDLE_TOKEN=token_line(BOB).split()[1]))
        self.assertIn("does not hold a token", self.refusal("--token-file", "tokens", status=2))
        error = self.refusal("--connect", f"tls+tcp://secret@127.0.0.1:{self.port}", status=2)
        self.assertNotIn("secret", error)
        self.assertNotIn("guess", self.daemon.log())

    def test_a_made_token_works_after_a_reload(self):
        line = self.heddle("token", 60003, "new.token").stdout
        self.assertEqual(stat.S_IMODE((self.directory / "new.token").stat().st_mode), 0o600)
        self.heddle("token", 60003, "new.token", status=2)
        self.refusal("--token-file", "new.token")
        self.write("tokens", f"\ufeffversion = 1\r\n\r\n# a comment\r\n{line.strip().upper()}\r\n")
        self.reload()
        environment = {"HEDDLE_TOKEN": "", "HEDDLE_TOKEN_FILE": "new.token"}
        wait_until(lambda: not self.heddle("devices", env=environment, status=None).returncode,
                   "the token to be known")

    def test_making_a_token_warns_of_a_name_without_an_account(self):
        made = self.heddle("token", "no-such-account", "a.token")
        self.assertIn("no account 'no-such-account'", made.stderr)
        self.assertRegex(made.stdout, r"^no-such-account [0-9a-f]{64}\n$")
        self.assertEqual(self.heddle("token", "root", "b.token").stderr, "")
        self.assertEqual(self.heddle("token", 60003, "c.token").stderr, "")

    def test_revoking_closes_connections_even_if_the_file_has_a_mistake(self):
        alice, bob = self.greeted(ALICE), self.greeted(BOB)
        self.write("tokens", token_line(BOB) + "nonsense\n")
        self.reload()
        self.assertIn(b"revoked", self.next_reply(alice))
        self.assertIsNone(self.next_reply(alice))
        self.assertIn("revoked", self.refusal())
        bob.sendall(request(2, 26, b""))
        self.assertEqual(self.next_reply(bob), field(1, 2))
        self.assertIn("tokens:2: expected USER", self.daemon.log())

    def test_a_mistake_in_the_settings_keeps_no_token_from_being_revoked(self):
        alice = self.greeted(ALICE)
        self.write("tokens", token_line(BOB))
        self.daemon.config_path.write_text("nonsense\n")
        self.reload()
        self.assertIn(b"revoked", self.next_reply(alice))

    def test_a_daemon_does_not_start_with_bad_files(self):
        def complaint():
            return self.execute(HEDDLED, "--config", self.config, "--listen",
                                f"tls+tcp://127.0.0.1:{self.reserve_port()}", status=1).stderr

        digest = token_line(ALICE).split()[1]
        cases = [("version = 2\n", "tokens:1: this daemon reads only version 1"),
                 (f"\n{ALICE} {TOKENS[ALICE]}\n", "tokens:2: the token's SHA-256 must be"),
                 (f"# tokens\r{ALICE} {digest}\r", "tokens:1: this is not UTF-8 text with lines"),
                 (f"no-such-account {digest}\n", "tokens:1: the user is neither"),
                 (f"{ALICE} {digest}\n{BOB} {digest}\n", "tokens:2: an earlier line gives")]
        if os.geteuid():
            cases.append((f"{os.geteuid()} {digest}\n", "the daemon's own account"))
        for text, expected in cases:
            self.write("tokens", text)
            self.assertIn(expected, complaint())
        (self.directory / "ca.key").replace(self.directory / "server.key")
        self.assertIn("is not the certificate's", complaint())

    def test_nothing_is_served_before_a_token(self):
        plain = self.plain_socket()
        plain.sendall(hello(ALICE))
        self.assert_hung_up(plain)
        self.assertIn("the TLS handshake failed", self.daemon.log())
        for sent, reason in ((request(1, 22, b""), b"a hello must come first"),
                             (request(1, 9, field(1, 1)), b"token is unknown"),
                             (struct.pack("<I", 4097), b"too large")):
            connection = self.tls_socket()
            connection.sendall(sent)
            self.assertIn(reason, self.next_reply(connection))
            self.assertIsNone(self.next_reply(connection))

    def test_stalled_visitors_give_way_and_time_out(self):
        stalled = [self.plain_socket() for _ in range(MAX_VISITORS + 1)]
        self.assert_hung_up(stalled[0])
        self.assertIn("too many connections have yet to show a token", self.daemon.log())
        silent = self.tls_socket()
        self.heddle("devices")
        self.heddle("devices", env=self.locally)
        self.assertIn(b"no token was shown in time", self.next_reply(silent))

    def test_a_peer_that_is_no_daemon_is_reported(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.settimeout(PATIENCE_SECONDS)
            client = self.spawn(BUILD_DIR / "heddle", "devices", "--connect",
                                f"tls+tcp://127.0.0.1:{server.getsockname()[1]}")
            with server.accept()[0] as peer:
                self.assertNotIn(TOKENS[ALICE].encode(), peer.recv(4096))
        self.assertIn("during the TLS handshake", self.finish(client, status=3).stderr)

    def test_a_store_needs_a_grant_and_must_stay_within_it(self):
        def store(grant, offset):
            return request(9, 60, field(1, grant) + field(2, offset) + field(3, b"data"))

        with_data = request(3, 6, field(1, 64) + field(5, 1) + field(7, 2))
        read = request(4, 7, b"") + request(5, 2, field(1, 4) + field(3, 1) + field(
            7, field(1, 3) + field(3, 64) + field(4, 1) + field(5, 100)))
        for sent, reason in ((store(2, 61), b"outside the range"),
                             (store(3, 0), b"open for writing"),
                             (request(4, 5, 2) + store(2, 0), b"open for writing"),
                             (read + store(100, 0), b"open for writing")):
            connection = self.greeted(ALICE)
            connection.sendall(with_data + sent)
            self.assertIn(reason, b"".join(iter(lambda: self.next_reply(connection), None)))

    def test_a_user_has_a_limit_on_connections(self):
        with open(self.config, "a") as config:
            config.write("[limits]\nconnections = 1\n")
        self.write("tokens", token_line(ALICE))
        revoked, held = self.greeted(BOB), self.greeted(ALICE)
        Client(self)
        self.reload()
        self.assertIn(b"revoked", self.next_reply(revoked))
        for environment in ({}, self.locally):
            self.assertIn("all the 1 connections", self.refusal(status=2, **environment))
        excess = self.tls_socket()
        excess.sendall(hello(ALICE))
        self.assertTrue(self.next_reply(excess).startswith(field(1, 1) + field(2, LIMIT)))
        excess.sendall(request(2, 26, b""))
        self.assertIn(b"a hello must come first", self.next_reply(excess))
        held.close()
        wait_until(lambda: not self.heddle("devices", status=None).returncode, "room")
