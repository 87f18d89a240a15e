"""The installed systemd units: as systemd judges them, and under a real systemd."""

import json
import re
import shutil
from pathlib import Path

from guest import CONFIG, NOBODY, Guest
from harness import BUILD_DIR, SystemTest, needs_cpu, wait_until
from services import BUILT_WITH_SYSTEMD


class StagedTest(SystemTest):
    def setUp(self):
        if not BUILT_WITH_SYSTEMD:
            self.skipTest("this build has no systemd support")
        if not (shutil.which("systemd-analyze") and shutil.which("meson")
                and (BUILD_DIR / "meson-private").exists()):
            self.skipTest("needs systemd, Meson and the build directory where it was made")
        super().setUp()
        options = json.loads((BUILD_DIR / "meson-info/intro-buildoptions.json").read_text())
        self.prefix = Path(*(option["value"] for option in options if option["name"] == "prefix"))
        self.staged = self.directory / "staged"
        self.staged_prefix = self.staged / self.prefix.relative_to("/")
        self.execute("meson", "install", "-C", BUILD_DIR, "--no-rebuild", "--destdir", self.staged,
                     umask=0o022)


class Files(StagedTest):
    def analyze(self, kind, *arguments):
        unit = self.staged_prefix / f"lib/systemd/{kind}/heddled.service"
        unit.write_text(unit.read_text().replace(f"={self.prefix}/", f"={self.staged_prefix}/"))
        return self.execute("systemd-analyze", f"--{kind}", *arguments, unit)

    def test_systemd_accepts_the_units_and_finds_them_hardened(self):
        for kind in ("system", "user"):
            with self.subTest(kind):
                self.assertNotIn("heddled", self.analyze(kind, "verify", "--man=no").stderr)
                report = self.analyze(kind, "security", "--offline=true").stdout
                self.assertLessEqual(float(re.search(r"heddled.service: ([\d.]+)", report)[1]), 3.0)

    def test_nothing_is_installed_outside_the_prefix(self):
        self.assertEqual([path for path in self.staged.rglob("*")
                          if path.is_file() and self.staged_prefix not in path.parents], [])


@needs_cpu
class UnderSystemd(Guest, StagedTest):
    def setUp(self):
        super().setUp()
        if str(self.prefix) not in ("/usr", "/usr/local"):
            self.skipTest("systemd does not look for units in this build's prefix")
        if b"__asan_init" in (BUILD_DIR / "heddled").read_bytes():
            self.skipTest("the units forbid the ptrace that the leak check needs")
        self.boot(self.staged, self.prefix)

    def await_entry(self, words):
        def entries():
            lines = self.shell("journalctl -o json -t heddled").splitlines()
            return [entry for entry in map(json.loads, lines) if words in entry["MESSAGE"]]
        return wait_until(entries, f"'{words}' in the journal")[0]

    def status(self):
        return json.loads(self.shell("heddle status --json", NOBODY))

    def set_up_and_start(self):
        self.shell("systemd-sysusers heddle.conf; systemd-tmpfiles --create heddle.conf;"
                   "systemctl enable --now heddled")
        self.assertEqual(self.show("StatusText"), "ready")
        self.assertEqual(self.await_entry("listening at")["PRIORITY"], "6")
        self.assertTrue(self.status()["sandboxed"])

    def check_nothing_hides_gpus(self):
        self.assertEqual((self.show("DevicePolicy"), self.show("DeviceAllow")), ("auto", ""))
        daemon = f"/proc/{self.show('MainPID')}"
        self.shell(f"touch /dev/kfd; test /dev/kfd -ef {daemon}/root/dev/kfd")
        groups = self.shell(f"getent group $(sed -n 's/^Groups://p' {daemon}/status) | cut -d: -f1")
        self.assertLessEqual({"render", "video"}, set(groups.split()))

    def check_a_workers_death_is_in_the_journal(self):
        worker = self.status()["workers"][0]["pid"]
        self.shell(f"kill -KILL {worker}")
        entry = self.await_entry(f"worker {worker}")
        self.assertEqual((entry["PRIORITY"], entry["HEDDLE_UID"], entry["HEDDLE_WORKER"]),
                         ("4", str(NOBODY), str(worker)))

    def check_reloading(self):
        self.shell(f"echo nonsense >>{CONFIG}; systemd-tmpfiles --create heddle.conf")
        self.shell("systemctl reload heddled", status=1)
        self.assertEqual(self.show("ActiveState"), "active")
        self.assertEqual(self.await_entry(f"{CONFIG}:")["PRIORITY"], "3")
        self.shell(f"sed -i -E '$d; s/^#(\\w+ = )/\\1/; s/^#.user alice./[user root]/' {CONFIG};"
                   "systemctl reload heddled")
        self.await_entry("read the settings again")
        self.assertEqual(self.show("NRestarts"), "0")

    def check_a_stop_drains(self):
        self.finish_job(self.spawn_job())
        worker = self.status()["workers"][0]["pid"]
        self.shell(f"kill -STOP {worker}")
        client = self.spawn_job()
        wait_until(lambda: self.status()["jobs_running"], "the job to start")
        stop = self.spawn_shell("systemctl stop heddled")
        self.await_entry("shutting down")
        self.shell(f"kill -CONT {worker}")
        self.finish_job(client)
        self.finish(stop)
        self.assertEqual((self.show("ActiveState"), self.show("Result")), ("inactive", "success"))

    def check_the_watchdog_replaces_a_stuck_daemon(self):
        self.shell("mkdir /etc/systemd/system/heddled.service.d;"
                   "printf '[Service]\\nWatchdogSec=3s\\nLimitCORE=0\\n'"
                   " >/etc/systemd/system/heddled.service.d/impatient.conf;"
                   "systemctl daemon-reload; systemctl start heddled")
        self.assertIn("heddle_ready 1", self.shell(
            "/usr/bin/python3 -c 'from urllib.request import urlopen;"
            "print(urlopen(\"http://127.0.0.1:9464/metrics\").read())'"))
        stuck = self.show("MainPID")
        self.shell(f"kill -STOP {stuck}")
        wait_until(lambda: self.show("MainPID") not in (stuck, "0")
                   and self.show("ActiveState") == "active", "a new daemon")
        self.assertIn("Watchdog timeout", self.shell("journalctl -u heddled"))
        self.finish_job(self.spawn_job())

    def test_the_system_unit(self):
        self.set_up_and_start()
        self.finish_job(self.spawn_job())
        self.check_nothing_hides_gpus()
        self.check_a_workers_death_is_in_the_journal()
        self.check_reloading()
        self.check_a_stop_drains()
        self.check_the_watchdog_replaces_a_stuck_daemon()

    def run_the_user_unit(self, manager_options=""):
        """Runs a job under it, and returns the daemon's directory in /proc."""
        # A full boot leaves this behind, and a user's manager cannot make it.
        self.shell("mkdir -p /run/systemd/unit-root")
        self.shell(f"install -d -m 700 -o {NOBODY} /run/user/{NOBODY} /home/somebody;"
                   f"systemd-run --uid={NOBODY} -p Type=notify -p Delegate=yes {manager_options}"
                   f" -E HOME=/home/somebody -E XDG_CACHE_HOME=/home/somebody/cache"
                   f" -E XDG_RUNTIME_DIR=/run/user/{NOBODY} /lib/systemd/systemd --user")
        self.finish(self.spawn_shell("systemctl --user start heddled", NOBODY), None)
        state = self.shell("systemctl --user is-active heddled", NOBODY, None)
        self.assertEqual(state, "active", self.shell("journalctl -n 20"))
        self.shell("systemctl --user reload heddled", NOBODY)
        self.finish_job(self.spawn_job())
        status = self.status()
        self.assertTrue(status["sandboxed"])
        self.assertEqual(self.shell("systemctl --user show --value -p MainPID heddled", NOBODY),
                         str(status["pid"]))
        return f"/proc/{status['pid']}"

    def has_a_user_namespace(self, process):
        return self.shell(f"readlink {process}/ns/user") != self.shell("readlink /proc/1/ns/user")

    def test_the_user_unit(self):
        daemon = self.run_the_user_unit()
        allowed = self.shell("unshare --map-root-user echo yes", NOBODY, None) == "yes"
        self.assertEqual(self.has_a_user_namespace(daemon), allowed)

    def test_the_user_unit_where_user_namespaces_are_refused(self):
        daemon = self.run_the_user_unit("-p RestrictNamespaces=~user")
        self.assertFalse(self.has_a_user_namespace(daemon))

    def test_the_user_unit_where_a_user_namespace_allows_no_other(self):
        """As on Ubuntu 24.04, where AppArmor denies all capabilities in a user namespace."""
        daemon = self.run_the_user_unit("-p RestrictNamespaces=user")
        self.assertFalse(self.has_a_user_namespace(daemon))
