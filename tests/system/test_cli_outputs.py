"""No output takes the place of an input or of another output, and none is left half written."""

import json
import os
import signal
import unittest

import numpy as np
from harness import SystemTest, wait_until

SOURCE = """
kernel void k(global float *x, global float *y) {
  y[0] = ++x[0];
}
"""
LAUNCH = ("k.cl", "k", "--global", 1)
ZEROS = ("x=zeros:1", "y=zeros:1")


class OutputTest(SystemTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()
        self.write("k.cl", SOURCE)
        np.save(self.directory / "x.npy", np.array([5], "f4"))

    def files(self):
        return {path.name: path.read_bytes() for path in self.directory.iterdir() if path.is_file()}


class Clashes(OutputTest):
    def refused(self, *words, says, **options):
        before = self.files()
        self.assertIn(says, self.heddle(*words, status=2, **options).stderr)
        self.assertEqual(self.files(), before)

    def test_an_option_taken_for_a_flag_loses_no_kernel(self):
        self.write("saxpy.cl", SOURCE)
        saxpy = ("saxpy", "--items", 1, "n=1", "a=1", *ZEROS)
        for words in [("check", "--report", *LAUNCH, *ZEROS),
                      ("check", "--report", "saxpy.cl", *saxpy),
                      ("run", "--trace", "saxpy.cl", *saxpy),
                      ("exec", "--report", "k.cl", "true")]:
            with self.subTest(words):
                self.refused(*words, says="is not a JSON file")

    def test_a_usage_error_writes_no_report(self):
        self.refused("check", *LAUNCH, "x=zeros:1", "--report", "new.json", says="missing argument")

    def test_no_spelling_of_an_input_is_replaced(self):
        (self.directory / "soft.npy").symlink_to("x.npy")
        (self.directory / "here").symlink_to(".")
        os.link(self.directory / "x.npy", self.directory / "hard.npy")
        for name in ("x.npy", "here/x.npy", "soft.npy", "hard.npy", self.directory / "x.npy"):
            with self.subTest(name):
                self.refused("run", *LAUNCH, "x=@x.npy", "y=zeros:1", "--out", f"y={name}",
                             says="would replace the input of 'x'")
        with open(self.directory / "x.npy") as file:
            self.refused("run", *LAUNCH, "x=@npy:-", "y=zeros:1", "--out", "y=x.npy", stdin=file,
                         says="would replace the input of 'x'")

    def test_no_kind_of_input_is_replaced(self):
        self.write("table.csv", "1, 2\n")
        self.write("k.cl", 'constant int table[] = {\n#include "table.csv"\n};' + SOURCE)
        self.write("rules.txt", "race\n")
        self.write("token.txt", "secret\n")
        for words, role in [(("--out", "x=bin:k.cl"), "the kernel's source"),
                            (("--out", "x=table.csv"), "a header"),
                            (("--out", "x=rules.txt", "--suppress", "rules.txt"), "the supp"),
                            (("--out", "x=token.txt", "--token-file", "token.txt"), "the token")]:
            with self.subTest(role):
                self.refused("check", *LAUNCH, *ZEROS, *words, says=f"would replace {role}")
        self.write("settings.json", "{}")
        self.refused("exec", "--report", "settings.json", "cat", "settings.json",
                     says="would replace")

    def test_two_outputs_are_two_files(self):
        (self.directory / "link").symlink_to("new.csv")
        for verb, option in [("run", "--trace"), ("check", "--report")]:
            self.refused(verb, *LAUNCH, *ZEROS, "--out", "x=new.csv", option, "link", says="twice")

    def test_a_buffer_may_update_its_own_file(self):
        for y, updated in [("y=zeros:1", "x"), ("y=@x.npy", "y"), ("y=same:x", "y")]:
            self.run_kernel(*LAUNCH, "x=@x.npy", y, "--out", f"{updated}=x.npy")
        self.assertEqual(np.load(self.directory / "x.npy"), [8])

    def test_a_report_replaces_an_earlier_one_of_any_name(self):
        for _ in range(2):
            self.heddle("check", *LAUNCH, *ZEROS, "--report", "findings")
        self.assertEqual(json.loads(self.files()["findings"])["findings"], [])


class Writing(OutputTest):
    def test_ctrl_c_leaves_the_old_files(self):
        self.write("x.csv", "old")
        before = self.files()
        # Far more numbers than the test has the patience for, were they all written.
        run = self.spawn_kernel(*LAUNCH, "x=random:50000000", "y=zeros:1", "--out", "y=x.npy",
                                "--out", "x=x.csv")
        wait_until(lambda: len(list(self.directory.glob(".heddle-*"))) == 2, "the second file")
        run.send_signal(signal.SIGINT)
        self.finish(run, -signal.SIGINT)
        self.assertEqual(self.files(), before)

    def test_the_owner_group_and_mode_stay(self):
        groups = [12345] if os.getuid() == 0 else set(os.getgroups()) - {os.getgid()}
        if not groups:
            raise unittest.SkipTest("this user has only one group")
        owner = (os.getuid() or 12345, min(groups), 0o100660)
        path = self.directory / "x.npy"
        os.chown(path, *owner[:2])
        path.chmod(0o660)
        self.run_kernel(*LAUNCH, *ZEROS, "--out", "x=x.npy")
        status = path.stat()
        self.assertEqual((status.st_uid, status.st_gid, status.st_mode), owner)

    def test_a_lost_printf_names_the_cause(self):
        self.write("k.cl", 'kernel void k() { printf("hello\\n"); }')
        with open("/dev/full", "w") as full:
            run = self.run_kernel(*LAUNCH, stdout=full, status=1)
        self.assertIn("cannot write to stdout: No space", run.stderr)

    def test_a_token_whose_line_is_lost_is_not_kept(self):
        with open("/dev/full", "w") as full:
            self.heddle("token", "0", "new.token", stdout=full, status=1)
        self.assertNotIn("new.token", self.files())


class Numbers(OutputTest):
    def test_the_debugger_prints_what_print_does(self):
        self.write("k.cl", "kernel void k(global half *h, global float *f, global double *d) {\n"
                           "  f[0] = f[0];\n}\n")
        values = [0.1, -0.0, np.nan, -np.inf, 6e-5, 123456789, 1e15]
        with np.errstate(over="ignore"):
            for name, dtype in zip("hfd", ("f2", "f4", "f8")):
                np.save(self.directory / f"{name}.npy", np.array(values).astype(dtype))
        words = (*LAUNCH, "h=@h.npy", "f=@f.npy", "d=@d.npy")
        job = json.loads(self.run_kernel(*words, "--break", 2, "--json").stdout)["job"]
        start = ["0.1", "-0.0", "nan", "-inf", "6e-05"]
        for name, end in [("h", ["inf", "inf"]), ("f", ["1.2345679e+08", "1e+15"]),
                          ("d", ["123456789", "1e+15"])]:
            self.assertEqual(self.run_kernel(*words, "--print", name).stdout.split(), start + end)
            cells = ",".join(f"{name}[{index}]" for index in range(len(values)))
            table = self.heddle("threads", job, "--select", cells, "--csv").stdout
            self.assertEqual(table.splitlines()[1].split(","), start + end)
            self.assertEqual(self.heddle("print", job, f"{name}[0]").stdout, "0.1\n")
        self.assertEqual(self.heddle("print", job, "h[0] + 0.0f").stdout, "0.099975586\n")
