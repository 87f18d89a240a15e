"""Input past a limit is refused, by a daemon and a client with little memory and CPU time."""

import json
import resource
import socket
import struct

from harness import BUILD_DIR, HEDDLE, wait_until
from scenarios import LIBRARY, DaemonTest
from test_protocol import LIMIT, Client, field, request

KERNEL = "kernel void k(global int *out) { *out = 1; }\n"
MOST_RESIDENT_KIB = 400 << 10
MOST_CPU_SECONDS = 20
SANITIZED = b"libasan" in (BUILD_DIR / "heddled").read_bytes() or \
    b"libtsan" in (BUILD_DIR / "heddled").read_bytes()


def cap(pid=0):
    """The limits are the kernel's, so passing one ends the process. A sanitizer's shadow memory
    would count as data."""
    resource.prlimit(pid, resource.RLIMIT_CPU, (MOST_CPU_SECONDS, resource.RLIM_INFINITY))
    if not SANITIZED and not pid:
        resource.prlimit(pid, resource.RLIMIT_DATA, (1 << 30, resource.RLIM_INFINITY))


class Limits(DaemonTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()
        cap(self.daemon.pid)

    def tearDown(self):
        """Workers would inherit a limit on the daemon's memory, so its peak is read instead."""
        self.assert_a_job_runs()
        with open(f"/proc/{self.daemon.pid}/status") as status:
            (peak,) = [int(line.split()[1]) for line in status if line.startswith("VmHWM")]
        if not SANITIZED:
            self.assertLess(peak, MOST_RESIDENT_KIB)

    def assert_refused(self, reason, *arguments):
        refusal = self.execute(HEDDLE, *arguments, status=None, preexec_fn=cap)
        self.assertIn(refusal.returncode, (1, 2), refusal.stderr[-500:])
        self.assertRegex(refusal.stderr, reason)

    def assert_not_built(self, reason, source):
        self.assert_refused(reason, "run", self.write("k.cl", source), "k", "--global", 1,
                            "out=zeros:1")

    def test_a_source(self):
        self.assert_not_built("16 MiB", "//" + "x" * (17 << 20) + "\n" + KERNEL)
        self.assert_refused("16 MiB|regular file", "run", "/dev/zero", "k", "--global", 1)

    def test_the_number_of_headers(self):
        for number in range(1100):
            self.write(f"{number}.h", "\n")
        self.assert_not_built("1,?024", "".join(f'#include "{number}.h"\n'
                                                for number in range(1100)) + KERNEL)

    def test_the_depth_of_headers(self):
        self.write("self.h", '#include "self.h"\n')
        self.assert_not_built("nested too deeply", '#include "self.h"\n' + KERNEL)

    def test_a_grid(self):
        self.assert_refused(r"2\^48", "run", LIBRARY, "add", "--global", f"{1 << 30},{1 << 30}",
                            "x=zeros:1", "amount=1")

    def test_an_expression(self):
        job = json.loads(self.run_kernel(LIBRARY, "add", "--global", 8, "x=zeros:8", "amount=1",
                                         "--break", "add", "--json").stdout)["job"]
        for expression in ("(" * 1000 + "1" + ")" * 1000, "~" * 4000 + "1", "1" + "+1" * 20000):
            self.assert_refused("nested|deep|longer|too many|too long", "print", job, expression)

    def bomb(self):
        """Each macro doubles the one before."""
        return ("#define M0 1+\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
                + "kernel void k(global int *out) { *out = M40 1; }\n")

    def test_the_time_of_a_build(self):
        self.assert_a_job_runs()
        self.start_daemon(sections="[limits]\nbuild_time = 500ms\n")
        self.assert_not_built(r"longer than the limit of 0.5 s \(build_time\)", self.bomb())
        self.start_daemon()

    def test_the_memory_of_a_build(self):
        if SANITIZED:
            self.skipTest("a sanitized compiler has no limit on its address space")
        self.assert_not_built("out of memory, of which it may use 2 GiB",
                              "constant char table[] = {[3000000000] = 1};\n" + KERNEL)

    def test_the_memory_of_a_build_in_the_driver(self):
        self.start_daemon(sections="[limits]\nbuild_memory = 50M\n")
        self.assert_not_built(r"more than the limit of 50 MiB \(build_memory\)",
                              "constant char table[] = {[20000000] = 1};\n" + KERNEL)
        self.start_daemon()

    def test_a_frame(self):
        client = Client(self)
        client.main.sendall(struct.pack("<I", (64 << 20) + 1))
        self.assertIn(b"too large", client.reply())

    def test_a_frame_that_swells_when_it_is_unpacked(self):
        client = Client(self)
        client.main.sendall(request(2, 10, field(1, field(1, b"") * (4 << 20))))
        self.assertRegex(client.reply(), b"too large|malformed")

    def test_requests_in_flight(self):
        client = Client(self)
        client.main.sendall(b"".join(request(2 + i, 24, b"") for i in range(2000)))
        refusals = [reply for reply in (client.reply() for _ in range(2000))
                    if field(2, LIMIT) in reply[:6]]
        self.assertIn(b"can have 256", refusals[0])

    def test_many_listings_do_not_read_the_cache_many_times(self):
        def bytes_read():
            with open(f"/proc/{self.daemon.pid}/io") as counts:
                return int(counts.readline().removeprefix("rchar:"))

        cap(self.start_daemon(private_cache=True).pid)
        self.write("big.cl", f'constant char text[] = "{"x" * 50_000}";\n' + KERNEL)
        self.run_kernel("big.cl", "k", "--global", 1, "out=zeros:1")
        entry_bytes = sum(entry["bytes"] for entry in self.heddle_json("cache")["entries"])
        client = Client(self)
        before = bytes_read()
        client.main.sendall(b"".join(request(2 + i, 24, b"") for i in range(200)))
        for _ in range(200):
            self.assertIn(b"big.cl", client.reply())
        self.assertLess(bytes_read() - before, 10 * entry_bytes)

    def test_unread_replies(self):
        self.write("big.cl", "//" + "x" * (4 << 20) + "\n" + KERNEL)
        job = json.loads(self.run_kernel("big.cl", "k", "--global", 1, "out=zeros:1", "--break",
                                         "k", "--json").stdout)["job"]
        client = Client(self)
        source = field(1, job) + field(4, b"")
        client.main.sendall(b"".join(request(2 + i, 27, source) for i in range(200)))
        wait_until(lambda: "too many replies are unread" in self.daemon.log(), "the refusal")

    def test_connections(self):
        self.start_daemon(sections="[limits]\nconnections = 8\n")
        held = [socket.socket(socket.AF_UNIX) for _ in range(8)]
        for connection in held:
            self.addCleanup(connection.close)
            connection.connect(self.daemon.url.removeprefix("ipc://"))
        self.assertIn("all the 8 connections", self.heddle("devices", status=2).stderr)
        self.start_daemon()


class UsersText(DaemonTest):
    def test_a_name_stays_text_in_the_terminal_json_csv_and_the_log(self):
        self.start_daemon()
        name = '=\x1b[31m"\n\xe9.cl'
        self.write(name, "kernel void k(global int *out) { out[1L << 40] = 1; }\n")
        for verb in ("run", "check"):
            result = self.heddle(verb, name, "k", "--global", 1, "out=zeros:1", status=1)
            self.assertNotIn("\x1b", result.stdout + result.stderr)
        self.assertEqual({job["file"] for job in self.heddle_json("jobs")["jobs"]}, {name})
        table = self.heddle("jobs").stdout
        self.assertNotIn("\x1b", table + self.daemon.log())
        self.assertEqual(len(table.splitlines()), 3, table)
