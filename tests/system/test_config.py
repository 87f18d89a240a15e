"""The daemon's file and options, as people write them."""

from harness import HEDDLED, SystemTest


class Config(SystemTest):
    def cache_limit_with(self, contents):
        self.write("config/heddle/heddled.conf", contents)
        limit = self.heddle_json("cache")["limit_bytes"]
        self.heddle("shutdown")
        return limit

    def complaint_about(self, contents):
        path = self.write("bad.conf", contents)
        return self.execute(HEDDLED, "--config", path, status=2).stderr

    def test_a_file_of_version_1_is_read_however_it_was_saved(self):
        for contents in ("version = 1\n[daemon]\nmax_workers = 4\ncache_size = 3M\n",
                         "\ufeffversion=1\r\n\r\n[daemon]\r\ncache_size=3 MiB",
                         "[Daemon]\n  Max_Workers = 4\n  Cache_Size = \"3m\"  # so\xa0small\n"):
            with self.subTest(contents):
                self.assertEqual(self.cache_limit_with(contents), 3 << 20)

    def test_a_mistake_is_named_with_its_line(self):
        for contents, expected in (
                ("version = 2\n", "bad.conf:1: this heddled reads version 1"),
                ("[daemon]\n\nthreads = 4\n", ":3: there is no setting 'threads'"),
                ("[daemon]\nworkers = 4\n", ":2: 'workers' is not under [limits]"),
                ("[limits]\nmemory = lots\n", ":2: memory takes a size such as 512M or 2G, or"),
                ("[user no such]\nmemory = 1G\n", ":2: there is no user 'no such'"),
                ("[daemon]\nadmin_group = no such\n", ":2: admin_group takes the name"),
                ("[daemon]\nlisten = tcp://127.0.0.1:7\n", ":2: listen takes a URL"),
                ("[daemon]\nlisten = tls+tcp://127.0.0.1:7\n", "needs certificate, key and"),
                ("[daemon]\nlisten = ipc:///a\nlisten = ipc:///a\n", ":3: listen takes a URL that"),
                ("[metrics]\nlisten = 0.0.0.0:9464\n", ":2: listen takes a loopback address"),
                ("[daemon]\nidle_exit = 5\n", ":2: idle_exit takes a time"),
                ("[daemon]\nmax_workers = -1\n", ":2: max_workers takes a number"),
                ("max_workers = 4\n", ":1: 'max_workers' is not under [daemon]"),
                ("version = 1\r[daemon]\rmax_workers = 4\r", ":1: a line ends in CR alone"),
                ("# mine\r[limits]\rmemory = 1G\r", ":1: a line ends in CR alone"),
                ("version\xa0=\xa01\n", ":1: the line has a no-break space"),
                ("[limits]\nmemory = 1\xa0G\n", ":2: the line has a no-break space"),
                ("version = 1\n".encode("utf-16"), ":1: the line is not UTF-8 text"),
                ("[daemon]\nseparate_memory\n", ":2: expected 'name = value'")):
            with self.subTest(contents):
                self.assertIn(expected, self.complaint_about(contents))

    def test_a_file_is_checked_without_a_start(self):
        for contents, status in (("[limits]\nmemory = 1G\n", 0), ("[limits]\nmemory = x\n", 2)):
            self.execute(HEDDLED, "--check-config", "--config", self.write("a.conf", contents),
                         status=status)
        self.assertFalse(self.on_demand_socket.exists())

    def test_the_ready_descriptor_must_be_open(self):
        self.assertIn("an open descriptor", self.execute(HEDDLED, "--ready-fd", 4, status=2).stderr)

    def test_a_usual_file_that_cannot_be_read_is_not_passed_over(self):
        path = self.directory / "config/heddle/heddled.conf"
        path.parent.mkdir()
        path.symlink_to(path)
        self.assertIn(f"cannot read {path}", self.heddle("devices", status=3).stderr)

    def test_a_file_in_the_sockets_place_is_left_alone(self):
        path = self.write("notes.txt", "precious")
        refused = self.execute(HEDDLED, "--listen", f"ipc://{path}", status=1)
        self.assertIn("is not a socket", refused.stderr)
        self.assertEqual(path.read_text(), "precious")

    def test_a_second_daemon_does_not_take_the_first_ones_place(self):
        first = self.start_daemon()
        refused = self.execute(HEDDLED, "--listen", first.url, status=1)
        self.assertIn("another daemon listens", refused.stderr)
        self.assertEqual(self.heddle_json("status")["pid"], first.pid)
