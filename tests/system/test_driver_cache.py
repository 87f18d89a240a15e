"""A damaged file in the drivers' directory costs a rebuild, and nothing else."""

import random

import numpy as np

from harness import SystemTest, needs_cpu

SOURCE = "kernel void add(global int *x) { x[get_global_id(0)] += 1; }\n"


def emptied(data):
    return b""


def halved(data):
    return data[:len(data) // 2]


def garbled(data):
    return random.Random(1).randbytes(len(data))


@needs_cpu
class DamagedDriverFiles(SystemTest):
    def assert_runs(self, *options):
        self.run_kernel("add.cl", "add", "--global", 64, "x=iota:64", "--out", "x=x.npy", *options)
        np.testing.assert_array_equal(np.load(self.directory / "x.npy"), np.arange(64) + 1)

    def assert_recovers(self, pattern, damages, *options, without_entries=False):
        self.write("add.cl", SOURCE)
        self.start_daemon(private_cache=True)
        self.assert_runs(*options)
        for damage in damages:
            with self.subTest(damage.__name__):
                self.daemon.stop()
                files = list(self.daemon.cache_dir.glob(f"*/driver-*/**/{pattern}"))
                self.assertTrue(files)
                for file in files:
                    file.write_bytes(damage(file.read_bytes()))
                for entry in self.daemon.cache_dir.glob("*/*.entry") if without_entries else []:
                    entry.unlink()
                self.start_daemon(private_cache=True)
                self.assert_runs(*options)
                self.assert_runs(*options)

    def test_bitcode(self):
        self.assert_recovers("*.bc", (emptied, garbled))

    def test_bitcode_under_a_first_build(self):
        self.assert_recovers("*.bc", (emptied,), without_entries=True)

    def test_machine_code(self):
        self.assert_recovers("*.so", (emptied, halved))

    def test_machine_code_under_a_first_build(self):
        self.assert_recovers("*.so", (garbled,), without_entries=True)

    def test_bitcode_of_a_resumable_build(self):
        self.assert_recovers("*.bc", (emptied,), "--resumable")

    def test_machine_code_of_a_resumable_build(self):
        self.assert_recovers("*.so", (garbled,), "--resumable")
