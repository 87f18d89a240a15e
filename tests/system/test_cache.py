"""The kernel cache: whatever could change a build gives a rebuild, and nothing else does."""

import json

import numpy as np

from harness import SystemTest, needs_cpu

SOURCE = '#include "outer.h"\nkernel void store(global int *x) { x[0] = VALUE + EXTRA; }\n'


class Cache(SystemTest):
    def setUp(self):
        super().setUp()
        self.write("store.cl", SOURCE)
        self.write("outer.h", '#include "inner.h"\n#ifndef EXTRA\n#define EXTRA 0\n#endif\n')
        self.write("include/inner.h", "#define VALUE 1\n")
        self.start_daemon(private_cache=True)

    def assert_run(self, cache, value, *arguments):
        report = self.run_kernel("store.cl", "store", "--global", 1, "-I", "include", "x=zeros:1",
                                 "--out", "x=x.npy", "--json", *arguments)
        self.assertEqual(np.load(self.directory / "x.npy").tolist(), [value])
        self.assertEqual(json.loads(report.stdout)["cache"], cache)

    def restart(self, **options):
        self.daemon.stop()
        self.start_daemon(private_cache=True, **options)

    def entries(self):
        return list(self.daemon.cache_dir.glob("*/*.entry"))

    def test_a_build_is_found_again_even_by_the_next_daemon(self):
        self.assert_run("miss", 1)
        self.assert_run("hit", 1)
        self.restart()
        self.assert_run("hit", 1)

    def test_an_edited_source_or_option_gives_a_rebuild(self):
        self.assert_run("miss", 1)
        self.assert_run("miss", 11, "-D", "EXTRA=10")
        self.write("store.cl", SOURCE.replace("VALUE +", "3 * VALUE +"))
        self.assert_run("miss", 3)

    def test_an_edited_header_gives_a_rebuild(self):
        self.assert_run("miss", 1)
        self.write("include/inner.h", "#define VALUE 2\n")
        self.assert_run("miss", 2)
        self.write("include/inner.h", "#define VALUE 1\n")
        self.assert_run("hit", 1)

    def test_a_new_header_that_hides_the_old_one_gives_a_rebuild(self):
        self.assert_run("miss", 1)
        self.write("inner.h", "#define VALUE 5\n")
        self.assert_run("miss", 5)

    @needs_cpu
    def test_a_changed_driver_gives_a_rebuild(self):
        self.assert_run("miss", 1)
        self.restart(env={"POCL_DEVICES": "basic"})
        self.assert_run("miss", 1)
        self.restart()
        self.assert_run("hit", 1)

    def test_a_corrupt_entry_gives_a_rebuild(self):
        def flip_a_bit(data):
            middle = len(data) // 2
            return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1:]

        self.assert_run("miss", 1)
        for damage in (flip_a_bit, lambda data: data[:-1], lambda data: b""):
            self.daemon.stop()
            self.assertTrue(self.entries())
            for entry in self.entries():
                entry.write_bytes(damage(entry.read_bytes()))
            self.restart()
            self.assert_run("miss", 1)
        self.restart()
        self.assert_run("hit", 1)

    def test_clients_that_build_the_same_source_at_once_share_one_entry(self):
        clients = [self.spawn_kernel("store.cl", "store", "--global", 1, "-I", "include",
                                     "x=zeros:1", "--out", f"x={index}.npy") for index in range(4)]
        for index, client in enumerate(clients):
            self.finish(client)
            self.assertEqual(np.load(self.directory / f"{index}.npy").tolist(), [1])
        self.assertEqual(len(self.entries()), 1)

    def test_clearing_gives_a_rebuild(self):
        self.assert_run("miss", 1)
        self.heddle("cache", "clear")
        self.assertEqual(self.entries(), [])
        self.assert_run("miss", 1)

    def test_the_size_is_bounded(self):
        self.assert_run("miss", 1)
        limit = 2 * self.entries()[0].stat().st_size
        self.restart(config={"cache_size": limit})
        for extra in (1, 2, 3):
            self.assert_run("miss", 1 + extra, "-D", f"EXTRA={extra}")
        self.assertLessEqual(sum(entry.stat().st_size for entry in self.entries()), limit)
