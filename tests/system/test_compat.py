"""The ABI and the protocol against their baselines, and that the comparison notices changes."""

import shutil
import sys

from harness import BUILD_DIR, SOURCE_DIR, SystemTest

HEADER = "client/include/heddle.h"
PROTO = "proto/heddle.proto"
VERSION_CALL = "HEDDLE_API const char *heddle_version(void);"
FEATURES = "repeated string features = 2;\n  bytes ticket = 3;"


def ending(struct, addition):
    return f"}} {struct};", f"{addition} }} {struct};"


class Baselines(SystemTest):
    def setUp(self):
        super().setUp()
        for part in ("client/include", "deploy", "proto", "tests/compat"):
            shutil.copytree(SOURCE_DIR / part, self.directory / part)

    def compare(self, *options, status=0):
        return self.execute(sys.executable, "tests/compat/baselines.py", *options,
                            status=status).stdout

    def check_edits(self, subject, file, edits):
        """Each edit is the old text, the new, and what the complaint names or None if it passes."""
        original = (self.directory / file).read_text()
        self.compare("--only", subject, "--renew")
        for old, new, complaint in edits:
            with self.subTest(new=new):
                self.assertIn(old, original)
                self.write(file, original.replace(old, new, 1))
                output = self.compare("--only", subject, status=1 if complaint else 0)
                self.assertIn(complaint or "", output)

    def test_the_abi_holds(self):
        self.compare("--only", "abi")

    def test_the_protocol_holds(self):
        self.compare("--only", "protocol")

    def test_the_abi_may_only_gain(self):
        self.check_edits("abi", HEADER, [
            (VERSION_CALL, VERSION_CALL + "HEDDLE_API int heddle_extra(void);", None),
            (*ending("heddle_connect_options", "uint64_t extra;"), None),
            (*ending("heddle_device_info", "uint64_t extra;"), None),
            ("HEDDLE_OK = 0,", "HEDDLE_OK = 0, HEDDLE_EXTRA = 999,", None),
            (VERSION_CALL, "", "function heddle_version"),
            ("heddle_version(void)", "heddle_version(int style)", "function heddle_version"),
            ("HEDDLE_DENIED = 15", "HEDDLE_DENIED = 99", "value HEDDLE_DENIED"),
            ("HEDDLE_MAX_RANK 8", "HEDDLE_MAX_RANK 9", "value HEDDLE_MAX_RANK"),
            ("uint32_t no_start;", "float no_start;", "heddle_connect_options.no_start"),
            ("const char *url;", "int extra; const char *url;", "heddle_connect_options.url"),
            ("(void *context, uint64_t job,", "(uint64_t job,", "typedef heddle_output_callback"),
            (*ending("heddle_wait_list", "int extra;"), "struct heddle_wait_list"),
            (*ending("heddle_times", "int extra;"), "struct heddle_times"),
            (*ending("heddle_header", "int extra;"), "struct heddle_header"),
        ])

    def test_the_protocol_may_only_gain(self):
        self.check_edits("protocol", PROTO, [
            ("message Hello {", "message Extra {} message Hello { Extra extra = 999;", None),
            ("enum Status {\n  OK = 0;", "enum Status { OK = 0; EXTRA = 999;", None),
            (FEATURES, "bytes ticket = 3;", "hd.Hello.features"),
            (FEATURES, FEATURES.replace("= 2", "= 999"), "hd.Hello.features"),
            (FEATURES, FEATURES.replace("string", "bytes"), "hd.Hello.features"),
            (FEATURES, FEATURES.replace("repeated", ""), "hd.Hello.features"),
            ("bytes ticket = 3;", "oneof proof { bytes ticket = 3; }", "hd.Hello.ticket"),
            ("  NOT_FOUND = 2;", "NOT_FOUND = 999;", "hd.Status.NOT_FOUND"),
            ("  NOT_FOUND = 2;", "", "hd.Status.NOT_FOUND"),
        ])

    def test_the_library_exports_what_the_headers_declare_and_nothing_else(self):
        self.compare("--only", "abi", "--renew")
        facts = (self.directory / "tests/compat/abi.txt").read_text().splitlines()
        declared = [fact.split()[1].rstrip(":") for fact in facts if fact.startswith("function ")]
        exported = self.execute("nm", "--dynamic", "--defined-only", "--format=just-symbols",
                                BUILD_DIR / "libheddle.so").stdout.split()
        self.assertCountEqual(exported, declared)

    def test_the_library_is_versioned(self):
        self.assertIn("soname: [libheddle.so.0]", self.execute(
            "readelf", "--dynamic", BUILD_DIR / "libheddle.so", env={"LC_ALL": "C"}).stdout)
