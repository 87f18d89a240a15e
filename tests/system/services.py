"""What the tests of the daemon as a service share."""

import os
import shutil
import signal
from pathlib import Path

from harness import HEDDLED, wait_until
from scenarios import DaemonTest

VENDORS = Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"))
BUILT_WITH_SYSTEMD = b"sd_notify" in HEDDLED.read_bytes()


class ServiceTest(DaemonTest):
    def hide_drivers(self):
        """Daemons started from now on see no driver, until `offer_drivers`."""
        if not any(VENDORS.glob("*.icd")) or "OCL_ICD_FILENAMES" in self.environment:
            self.skipTest("this machine's drivers are not found through a directory")
        self.vendors = self.directory / "vendors"
        shutil.rmtree(self.vendors, ignore_errors=True)
        self.vendors.mkdir()
        self.environment["OCL_ICD_VENDORS"] = str(self.vendors)

    def offer_drivers(self):
        """They appear all at once."""
        shutil.copytree(VENDORS, self.directory / "arriving").rename(self.vendors)

    def freeze_worker(self):
        """Stops the only worker, so that the next job stays unfinished until `thaw_worker`."""
        self.assert_a_job_runs()
        (self.frozen,) = self.worker_pids()
        os.kill(self.frozen, signal.SIGSTOP)

    def thaw_worker(self):
        os.kill(self.frozen, signal.SIGCONT)

    def await_unfinished_jobs(self, count):
        wait_until(lambda: sum(state in ("queued", "running")
                               for state in self.job_states().values()) == count, "the jobs")

    def await_log(self, words):
        wait_until(lambda: words in self.daemon.log(), f"'{words}' in the log")

    def begin_drain(self):
        self.daemon.process.terminate()
        self.await_log("shutting down")
