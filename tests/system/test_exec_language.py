"""Versions of OpenCL C, build options, macros and headers, against the device's own driver."""

import sys
from pathlib import Path

import test_exec_programs
from unmodified import numbers

HOST = Path(__file__).with_name("pyopencl_language.py")


class Dialects(test_exec_programs.HostTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def host(self, scenario):
        return [*super().host(scenario)[:-2], HOST, scenario]

    def native(self, scenario):
        return numbers(self.execute(sys.executable, HOST, scenario).stdout)

    def test_each_standard_gives_its_native_result_and_the_newer_can_be_checked(self):
        native = self.native("standards")
        self.assertEqual(native[2:], [7, 110, 7, 200, 7, 300])
        self.assert_prints(self.play("standards", "--check", "--launch", "3.."), native)

    def test_the_driver_accepts_or_refuses_each_option(self):
        self.assert_prints(self.play("verdicts"), self.native("verdicts"))

    def test_a_feature_that_heddle_lacks_has_no_macro(self):
        for options in ([], ["--resumable"]):
            with self.subTest(options=options):
                self.assert_prints(self.play("lacking", *options), [0, 201])

    def test_pragma_once_goes_by_identity_in_builds_binaries_and_captures(self):
        self.assert_prints(self.play("headers", "--capture", self.directory / "saved"), [2, 2])
        self.assertEqual(self.replay(self.directory / "saved/k-2")[0], 2)
