"""A kernel, a client, a worker or the daemon fails, and takes nothing else along."""

import os
import platform
import signal
import unittest

from harness import needs_cpu, wait_for_exit, wait_until
from scenarios import LIBRARY, DaemonTest


class Faults(DaemonTest):
    daemon_arguments = ()

    def setUp(self):
        super().setUp()
        self.start_daemon(*self.daemon_arguments)

    def busy_worker(self):
        def busy():
            return [worker["pid"] for worker in self.status()["workers"]
                    if worker["state"] == "busy"]
        return wait_until(busy, "a busy worker")[0]

    def test_a_crash_fails_alone_and_writes_no_output(self):
        bystander, job = self.spawn_endless()
        neighbour = self.spawn_addition(5)
        crashed = self.run_kernel(LIBRARY, "crash", "--global", 1, "x=zeros:4",
                                  "--out", "x=crashed.npy", status=1)
        self.assertIn("crash", crashed.stderr)
        self.assertFalse((self.directory / "crashed.npy").exists())
        self.finish_addition(neighbour, 5)
        self.assertEqual(self.job_states()[job], "running")
        self.assertIsNone(bystander.poll())

    @needs_cpu
    def test_an_overrun_hits_a_guard_page_and_names_the_signal(self):
        crashed = self.run_kernel(LIBRARY, "add", "--global", 2048, "x=zeros:1024", "amount=1",
                                  status=1)
        self.assertRegex(crashed.stderr, "(?i)segmentation fault|SIGSEGV")
        self.assert_a_job_runs()

    @needs_cpu
    @unittest.skipUnless(platform.machine() == "x86_64", "its kernel has x86-64 assembly")
    def test_an_exit_within_the_driver_keeps_its_status_and_skips_the_leak_check(self):
        """LLVM calls exit when the disk fills during a build."""
        # PoCL 6 aborts on assembly in the body of a kernel itself.
        self.write("exits.cl", """__attribute__((noinline)) void leave() {
            __asm__ volatile("mov $7, %edi; and $-16, %rsp; call exit@PLT");
        }
        kernel void k() { leave(); }""")
        ended = self.run_kernel("exits.cl", "k", "--global", 1, status=1)
        self.assertRegex(ended.stderr, r"exited with status 7\n")
        self.assert_a_job_runs()

    @needs_cpu
    def test_a_failure_carries_nothing_of_earlier_builds(self):
        self.write("prints.cl", f'// {self.directory}\nkernel void k() {{ printf("%d", 1); }}')
        self.write("unlinked.cl", "int g(int);\nkernel void k(global int *x) { x[0] = g(1); }")
        self.write("wrong.cl", "kernel void k() { nope; }")
        self.write("deep.cl", """kernel void k(global int *x) {
            int big[4000000];
            for (int i = 0; i < 4000000; i++) big[i] = i * x[0];
            barrier(CLK_LOCAL_MEM_FENCE);
            x[get_global_id(0)] = big[x[1]];
        }""")
        self.run_kernel("prints.cl", "k", "--global", 1)
        unlinked = self.run_kernel("unlinked.cl", "k", "--global", 1, "x=zeros:1", status=1)
        self.assertIn("symbol g", unlinked.stderr)
        self.assertNotIn("printf", unlinked.stderr)
        self.run_kernel("wrong.cl", "k", "--global", 1, status=1)
        deep = self.run_kernel("deep.cl", "k", "--global", 64, "--local", 64, "x=iota:64", status=1)
        self.assertIn("private arrays", deep.stderr)
        self.assertNotIn("error generated", deep.stderr)

    def test_a_timeout_ends_an_endless_kernel(self):
        client = self.spawn_kernel(LIBRARY, "spin", "--global", 1, "x=zeros:2", "--timeout", "1s")
        self.assert_a_job_runs(1)
        self.assertRegex(self.finish(client, status=1).stderr, "timeout|timed out")
        self.assert_a_job_runs(2)

    def test_cancel_ends_an_endless_kernel_and_its_worker(self):
        client, job = self.spawn_endless()
        worker = self.busy_worker()
        self.assert_a_job_runs()
        self.heddle("cancel", job)
        self.assertIn("cancelled", self.finish(client, status=1).stderr)
        self.assertEqual(self.job_states()[job], "cancelled")
        wait_for_exit(worker)

    def test_ctrl_c_ends_an_endless_kernel(self):
        client, job = self.spawn_endless()
        worker = self.busy_worker()
        neighbour = self.spawn_addition(3)
        client.send_signal(signal.SIGINT)
        self.assertNotEqual(self.finish(client, status=None).returncode, 0)
        wait_for_exit(worker)
        wait_until(lambda: self.job_states()[job] == "cancelled", "the job to be cancelled")
        self.finish_addition(neighbour, 3)

    def test_a_killed_clients_resources_are_freed(self):
        client, _ = self.spawn_endless()
        worker = self.busy_worker()
        self.assertEqual(self.status()["buffers"], 1)
        client.kill()
        wait_for_exit(worker)

        def only_the_asker_is_left():
            status = self.status()
            return [status[key] for key in ("clients", "buffers", "jobs_running")] == [1, 0, 0]

        wait_until(only_the_asker_is_left, "the client's resources to be freed")
        self.assert_a_job_runs()

    def test_a_killed_worker_fails_only_its_job(self):
        client, job = self.spawn_endless()
        killed = set()

        def kill_until_it_ends():
            for worker in self.status()["workers"]:
                if worker["state"] == "busy" and worker["pid"] not in killed:
                    os.kill(worker["pid"], signal.SIGKILL)
                    killed.add(worker["pid"])
            return client.poll() is not None

        wait_until(kill_until_it_ends, "the job to fail")
        # A job is run again, a few times, only where it cannot have touched its inputs.
        in_place = self.heddle_json("devices")["devices"][self.device]["shares_memory"]
        self.assertEqual(len(killed) == 1, in_place)
        self.assertRegex(self.finish(client, status=1).stderr, "(?i)kill")
        self.assertEqual(self.job_states()[job], "failed")
        self.assert_a_job_runs()

    def assert_ending_the_daemon_leaves_nothing(self, end):
        client, _ = self.spawn_endless()
        self.assert_a_job_runs()
        workers = self.worker_pids()
        self.assertGreaterEqual(len(workers), 2)
        end()
        ended = self.finish(client, status=None)
        self.assertIn(ended.returncode, (1, 3))
        self.assertIn("daemon", ended.stderr)
        for worker in workers:
            wait_for_exit(worker)

    def test_a_killed_daemon_fails_its_clients_and_leaves_no_workers(self):
        self.assert_ending_the_daemon_leaves_nothing(self.daemon.kill)

    def test_a_terminated_daemon_fails_its_clients_and_leaves_no_workers(self):
        self.assert_ending_the_daemon_leaves_nothing(self.daemon.stop)


class FaultsWithSeparateMemory(Faults):
    daemon_arguments = ("--separate-memory",)
    # The driver allocates these buffers, so nothing guards their ends.
    test_an_overrun_hits_a_guard_page_and_names_the_signal = None
