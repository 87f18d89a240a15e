"""Two users of one daemon, with real uids, and its administrators."""

import json
import shutil

from long_jobs import LongJobTest
from scenarios import LIBRARY

ALICE, BOB, ADMINISTRATORS = 61001, 61002, 61000
SECRET = 0x5EC2E7

LEFTOVERS = f"""
kernel void leave(global int *out, local int *tile) {{
  volatile int own[256];
  for (int i = 0; i < 256; i++)
    out[i] = tile[i] = own[i] = {SECRET};
}}
kernel void look(global const int *fresh, global int *found, local int *tile) {{
  volatile int own[256];
  for (int i = 0; i < 256; i++)
    *found += (fresh[i] != 0) + (tile[i] == {SECRET}) + (own[i] == {SECRET});
}}
"""


class UsersTest(LongJobTest):
    def setUp(self):
        super().setUp()
        self.command, self.options = self.start_shared_daemon(private_cache=True,
                                                              admin_group=ADMINISTRATORS)
        shutil.copy(LIBRARY, self.directory)
        (self.directory / LIBRARY.name).chmod(0o644)

    def by(self, uid, *arguments, groups=(), status=0):
        options = {**self.options, "user": uid, "group": uid, "extra_groups": groups}
        return self.execute(self.command, *arguments, status=status, **options)

    def ask(self, uid, *arguments, **options):
        return json.loads(self.by(uid, *arguments, "--json", **options).stdout)

    def assert_refused(self, uid, arguments, reason):
        with self.subTest(arguments):
            refusal = self.by(uid, *arguments, status=None)
            self.assertNotEqual(refusal.returncode, 0)
            self.assertIn(reason, refusal.stderr)

    def add(self, uid, *arguments):
        return self.ask(uid, "run", LIBRARY.name, "add", "--global", 64, "amount=1", "--device",
                        self.device, *arguments)


class Isolation(UsersTest):
    def test_nothing_of_anothers_can_be_seen_or_touched(self):
        self.add(ALICE, "x=iota:64", "--keep", "x=mine")
        done = self.add(ALICE, "x=iota:64", "--detach")["job"]
        stopped = self.add(ALICE, "x=iota:64", "--break", "add")["job"]
        cached = self.ask(ALICE, "cache")["entries"]

        self.assertEqual(self.ask(BOB, "jobs")["jobs"], [])
        self.assertEqual(self.ask(BOB, "buffers")["buffers"], [])
        self.assertEqual(self.ask(BOB, "cache")["entries"], [])
        status = self.ask(BOB, "status")
        self.assertEqual((status["buffers"], status["workers"]), (0, []))
        for verb in ("wait", "cancel", "threads", "locals", "list", "kernel", "continue", "freeze"):
            self.assert_refused(BOB, (verb, stopped), f"you have no job {stopped}")
        self.assert_refused(BOB, ("wait", done, "--print", "x"), f"you have no job {done}")
        self.assert_refused(BOB, ("buffers", "rm", "mine"), "no buffer is kept")
        self.assert_refused(BOB, ("run", LIBRARY.name, "add", "--global", 64, "amount=1",
                                  "x=buf:mine"), "no buffer is kept")
        self.assert_refused(BOB, ("jobs", "--all"), "only an administrator")
        self.assert_refused(BOB, ("shutdown", "--force"), "only an administrator")
        self.by(BOB, "cache", "clear")

        self.assertEqual(self.add(BOB, "x=zeros:64")["cache"], "miss")
        self.assertEqual(len(self.ask(ALICE, "cache")["entries"]), len(cached))
        self.assertEqual(self.ask(ALICE, "wait", stopped)["state"], "stopped")
        listing = self.execute("ls", self.daemon.cache_dir / str(ALICE), status=None,
                               **{**self.options, "user": BOB})
        self.assertIn("Permission denied", listing.stderr)

    def test_new_memory_has_none_of_anothers_leftovers(self):
        self.write("leftovers.cl", LEFTOVERS).chmod(0o644)
        launch = ("--global", 1, "tile=local:256", "--device", self.device)
        for build in ([], ["--resumable"]):
            self.by(ALICE, "run", "leftovers.cl", "leave", "out=zeros:256", *launch, *build)
            seen = self.by(BOB, "run", "leftovers.cl", "look", "fresh=zeros:256", "found=zeros:1",
                           *launch, *build, "--print", "found")
            self.assertEqual(seen.stdout.split()[-1], "0", seen.stdout)
        pids = [{worker["pid"] for worker in self.ask(uid, "status")["workers"]}
                for uid in (ALICE, BOB)]
        self.assertTrue(all(pids) and not pids[0] & pids[1], pids)

    def test_an_include_reaches_only_what_its_user_can_read(self):
        secret = self.write("secret.h", f"#define VALUE {SECRET}\n")
        secret.chmod(0o600)
        for include in (f'"{secret}"', f"<{secret}>", f'"../../../../../../..{secret}"',
                        'NAME(secret.h)'):
            with self.subTest(include):
                self.write("k.cl", f"#define NAME(x) #x\n#include {include}\n"
                           "kernel void k(global int *out) { *out = VALUE; }\n").chmod(0o644)
                refusal = self.by(BOB, "run", "k.cl", "k", "--global", 1, "out=zeros:1", "--print",
                                  "out", status=None)
                self.assertNotEqual(refusal.returncode, 0)
                self.assertIn("secret.h", refusal.stderr)
                self.assertNotIn(str(SECRET), refusal.stdout + refusal.stderr)


class Administrators(UsersTest):
    def test_they_list_and_cancel_but_do_not_inspect(self):
        self.add(ALICE, "x=iota:64", "--keep", "x=held")
        stopped = self.add(ALICE, "x=buf:held", "--break", "add")["job"]
        queued = self.add(ALICE, "x=buf:held", "--detach")["job"]
        member = {"groups": [ADMINISTRATORS]}

        def listed():
            return {job["job"]: job for job in self.ask(BOB, "jobs", "--all", **member)["jobs"]}

        job = listed()[queued]
        self.assertEqual((job["user"], job["memory_bytes"]), (str(ALICE), 256))
        self.assertIn(f"a buffer that stopped job {stopped} writes", job["waiting_for"])
        self.assertRegex(self.by(BOB, "jobs", "--all", **member).stdout, "USER.*MEMORY.*WAITING")
        self.assertEqual(self.ask(BOB, "jobs", **member)["jobs"], [])
        self.assertIn("you have no job", self.by(BOB, "locals", stopped, status=None,
                                                 **member).stderr)
        self.by(BOB, "cancel", stopped, **member)
        self.assertIn("by an administrator", self.by(ALICE, "wait", stopped, status=1).stderr)
        self.by(BOB, "shutdown", "--force", **member)
        self.assertEqual(self.daemon.process.wait(), 0)
