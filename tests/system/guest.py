"""A real systemd, on a throwaway overlay of this machine's root. See boot_systemd."""

import os
import subprocess
from pathlib import Path

from harness import read_line, wait_until

NOBODY = 65534
CONFIG = "/etc/heddle/heddled.conf"


class Guest:
    """For a SystemTest. Once it has booted, its shells run in the guest."""

    def boot(self, files, prefix):
        """Lays the tree `files` over the root. The shells find Heddle under `prefix`."""
        if os.geteuid():
            self.skipTest("only root can boot systemd")
        (self.directory / "guest").mkdir()
        guest = subprocess.Popen(
            [Path(__file__).with_name("boot_systemd"), files, self.directory / "guest"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(guest.communicate)
        self.guest_path = f"{prefix}/bin:/usr/bin:/bin:/usr/sbin:/sbin"
        self.guest_pid = read_line(guest.stdout).strip()
        if not self.guest_pid:
            guest.stdin.close()
            guest.stdin = None
            complaint = guest.stderr.read()
            (self.skipTest if "refused:" in complaint else self.fail)(complaint)
        wait_until(lambda: self.shell("systemctl is-active guest.target", status=None) == "active",
                   "systemd to boot")

    def spawn_shell(self, command, user=0):
        return self.spawn("nsenter", "--all", "--target", self.guest_pid, "--setuid", user,
                          "--setgid", user, "env", "-i", f"PATH={self.guest_path}",
                          f"XDG_RUNTIME_DIR=/run/user/{user}", "sh", "-ec", command,
                          env={"HEDDLE_URL": ""})

    def shell(self, command, user=0, status=0):
        return self.finish(self.spawn_shell(command, user), status).stdout.strip()

    def show(self, name):
        return self.shell(f"systemctl show --value -p {name} heddled")

    def spawn_job(self):
        return self.spawn_shell("heddle run saxpy --global 4 n=4 a=2 x=iota:4 y=iota:4 --print y",
                                NOBODY)

    def finish_job(self, client):
        self.assertEqual(self.finish(client).stdout.split(), ["0", "3", "6", "9"])
