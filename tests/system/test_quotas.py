"""Each user's limits, and changing them while the daemon runs."""

import os
import signal

from harness import wait_until
from long_jobs import SHORT, Churn, LongJobTest
from scenarios import LIBRARY

ADD = (LIBRARY, "add", "amount=1")


class QuotaTest(LongJobTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def reload(self, text, outcome="read the settings again"):
        before = self.daemon.log().count(outcome)
        self.daemon.config_path.write_text(text)
        os.kill(self.daemon.pid, signal.SIGHUP)
        wait_until(lambda: self.daemon.log().count(outcome) > before, "the reload")

    def limit(self, **limits):
        self.reload("[limits]\n" + "".join(f"{name} = {value}\n" for name, value in limits.items()))

    def add(self, ints, *arguments, **options):
        return self.run_kernel(*ADD, "--global", 64, f"x=zeros:{ints}", *arguments, **options)

    def copies(self):
        """How many times a buffer that a job uses counts toward the limit on memory."""
        return 1 if self.heddle_json("devices")["devices"][self.device]["shares_memory"] else 2

    def labels(self):
        return [buffer["label"] for buffer in self.heddle_json("buffers")["buffers"]]

    def stopped_job(self):
        return self.heddle_json("run", *ADD, "--global", 64, "x=zeros:64", "--break", "add",
                                "--device", self.device)["job"]


class Reloading(QuotaTest):
    def cache_limit(self):
        return self.heddle_json("cache")["limit_bytes"]

    def test_a_bad_file_changes_nothing(self):
        self.limit(cache_size="5G")
        self.reload("[limits]\ncache_size = 7G\nmemory = lots\n", "heddled.conf:3: memory takes")
        self.assertEqual(self.cache_limit(), 5 << 30)

    def test_a_setting_that_is_taken_out_has_its_default_again(self):
        self.limit(cache_size="5G")
        self.reload("")
        self.assertEqual(self.cache_limit(), 1 << 30)

    def test_what_needs_a_restart_is_named(self):
        self.reload("[daemon]\nseparate_memory = yes\n")
        self.assertIn("separate_memory under [daemon] takes effect at the next", self.daemon.log())

    def test_a_users_section_overrides_only_what_it_names(self):
        self.reload(f"[user {os.geteuid()}]\nmemory = none\n[user 4000123]\ncache_size = 9G\n"
                    "[limits]\nmemory = 1K\ncache_size = 5G\n")
        self.assertEqual(self.cache_limit(), 5 << 30)
        self.add(1024)


class Quotas(QuotaTest):
    def test_memory_counts_what_is_kept(self):
        self.add(200_000, "--keep", "x=large")
        self.limit(memory="1M")
        refusal = self.add(100_000, status=None)
        self.assertNotEqual(refusal.returncode, 0)
        self.assertIn("a buffer of 400000 bytes passes your limit of 1048576 (memory), of which "
                      "248576 were free", refusal.stderr)
        self.heddle("buffers", "rm", "large")
        self.add(100_000)

    def test_buffers_are_counted_however_small(self):
        self.limit(buffers=2)
        for label in ("first", "second"):
            self.add(64, "--keep", f"x={label}")
        refusal = self.add(64, status=None)
        self.assertNotEqual(refusal.returncode, 0)
        self.assertIn("all the 2 buffers that the daemon allows you (buffers)", refusal.stderr)
        self.heddle("buffers", "rm", "first")
        self.add(64)

    def test_a_stopped_jobs_threads_keep_within_the_memory(self):
        self.limit(memory=f"{4 * self.copies() + 1}M")
        job = self.heddle_json("run", *ADD, "--global", 1 << 20, "--local", 64,
                               f"x=zeros:{1 << 20}", "--break", "add", "--device", self.device)
        self.assertIn(self.jobs()[job["job"]]["memory_bytes"], range((4 << 20) + 1, (5 << 20) + 1))

    def test_a_job_waits_for_its_users_only_worker(self):
        self.assert_a_job_runs()
        self.start_daemon()
        self.limit(workers=1)
        _, endless = self.spawn_endless()
        client = self.spawn_addition(2)
        wait_until(lambda: "a worker" in [job.get("waiting_for") for job in self.jobs().values()],
                   "the job to wait")
        self.assertEqual(len(self.worker_pids()), 1)
        self.heddle("cancel", endless)
        self.finish_addition(client, 2)

    def test_one_worker_is_enough_to_build_and_to_stop(self):
        self.start_daemon(private_cache=True)
        self.limit(workers=1)
        self.run_exactly(SHORT, "--device", self.device)
        self.heddle("cancel", self.stopped_job())

    def test_queued_jobs(self):
        self.limit(queued_jobs=2)
        self.add(64, "--keep", "x=held")
        self.run_kernel(*ADD, "--global", 64, "x=buf:held", "--break", "add")
        waiting = (*ADD, "--global", 64, "x=buf:held")
        for _ in range(2):
            self.run_kernel(*waiting, "--detach")
        for options in ([], ["--detach"]):
            refusal = self.run_kernel(*waiting, *options, status=None)
            self.assertNotEqual(refusal.returncode, 0)
            self.assertIn("you can have 2 jobs waiting", refusal.stderr)

    def test_kernel_time_ends_every_kind_of_job(self):
        self.limit(kernel_time="300ms")
        endless = (LIBRARY, "spin", "--global", 1, "x=zeros:2")
        for launch in (endless, (*endless, "--resumable"), (*endless, "--timeout", "1h"),
                       Churn(groups=1 << 20, rounds=20_000_000).arguments()):
            with self.subTest(launch):
                self.assertIn("had run for the limit of 0.3 s (kernel_time)",
                              self.run_kernel(*launch, status=1).stderr)

    def test_a_stopped_job_is_ended_in_time(self):
        job = self.stopped_job()
        self.limit(stopped_time="100ms")
        wait_until(lambda: self.job_states()[job] == "failed", "the job to be ended")
        self.assertIn("(stopped_time)", self.jobs()[job]["error"])

    def test_results_and_kept_buffers_go_in_time(self):
        self.add(64, "--keep", "x=old")
        self.add(64, "--detach")
        wait_until(lambda: set(self.job_states().values()) == {"done"}, "the jobs to end")
        self.limit(result_time="50ms")
        wait_until(lambda: self.status()["buffers"] == 1, "the results to go")
        self.assertEqual(self.labels(), ["old"])
        self.limit(kept_time="50ms")
        self.add(64, "--keep", "x=new")
        wait_until(lambda: not self.status()["buffers"], "the buffers to go")
        self.assertEqual(self.labels(), [])
