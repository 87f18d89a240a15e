"""`heddle check`: its options, output and exit status. test_check_kinds.py has what it finds."""

import csv
import json

from harness import TEST_KERNELS
from scenarios import DaemonTest

SOURCE = TEST_KERNELS / "check_cli.cl"
STRAY = ("fill", "out=zeros:5")
CLEAN = ("fill", "out=zeros:8")


def line_of(mark):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
                if mark in line)


class CheckTest(DaemonTest):
    def setUp(self):
        super().setUp()
        self.use_class_daemon()

    def check(self, *arguments, source=SOURCE, items=8, status=1):
        return self.heddle("check", source, *arguments, "--global", items, "--local", items,
                           "--device", self.device, status=status)

    def report(self, *arguments, **options):
        return json.loads(self.check(*arguments, "--json", **options).stdout)

    def kinds(self, *arguments, **options):
        return [(finding["kind"], finding["label"])
                for finding in self.report(*arguments, **options)["findings"]]


class Output(CheckTest):
    def test_a_clean_check_prints_only_what_was_asked_for(self):
        result = self.check(*CLEAN, "--print", "out", status=0)
        self.assertEqual(result.stdout.split(), [str(i) for i in range(8)])
        self.assertIn("no findings in 1 launch\n", result.stderr)

    def test_text_names_the_line_the_thread_and_the_stack(self):
        result = self.check(*STRAY, "--out", "out=out.txt")
        first, source, thread, *stack = result.stdout.splitlines()
        self.assertIn(f"{SOURCE}:{line_of('@stray')}: out-of-bounds: 3 threads", first)
        self.assertIn("| out[i] = i;", source)
        self.assertRegex(thread, r"thread ([567]): global \(\1\), local \(\1\), group \(0\)")
        self.assertEqual(stack, [f"    in put at {SOURCE}:{line_of('@stray')}",
                                 f"    called from fill at {SOURCE}:{line_of('@call')}"])
        self.assertIn("1 finding in 1 launch\n", result.stderr)
        self.assertEqual((self.directory / "out.txt").read_text().split(), list("01234"))

    def test_a_race_has_both_threads_and_lines(self):
        arguments = ("pass_round", "out=zeros:8", "--checks", "race")
        finding = self.report(*arguments)["findings"][0]
        self.assertEqual({finding["line"], finding["other"]["line"]},
                         {line_of("@ring-write"), line_of("@ring-read")})
        self.assertNotEqual(finding["example"]["thread"], finding["other"]["thread"])
        self.assertRegex(self.check(*arguments).stdout, r"(?s)@ring-.*against thread \d.*@ring-")

    def test_json_the_report_and_csv_agree(self):
        document = self.report(*STRAY, "--print", "out", "--report", "report.json")
        (finding,) = document["findings"]
        expected = {"kind": "out-of-bounds", "label": "", "kernel": "fill", "launch": 1,
                    "file": str(SOURCE), "line": line_of("@stray"), "threads": 3,
                    "source": "out[i] = i; /* @stray */", "message": finding["message"]}
        self.assertEqual({key: finding[key] for key in expected}, expected)
        self.assertEqual([frame["function"] for frame in finding["stack"]], ["put", "fill"])
        self.assertEqual((document["state"], document["launches_checked"], document["data"]),
                         ("done", 1, {"out": [0, 1, 2, 3, 4]}))
        saved = json.loads((self.directory / "report.json").read_text())
        self.assertEqual(saved["findings"], [finding])
        self.assertEqual(list(csv.DictReader(self.check(*STRAY, "--csv").stdout.splitlines())),
                         [{key: str(value) for key, value in expected.items()}])

    def test_source_text_stays_text(self):
        source = self.write("odd \x1b[2J.cl",
                            b"kernel void k(global int *x) { x[9] = 1; /* \x1b[2J \xff */ }\n")
        text = self.check("k", "x=zeros:1", source=source, items=1).stdout
        self.assertNotIn("\x1b", text)
        self.assertIn(r"\x1b[2J \xff", text)
        (finding,) = self.report("k", "x=zeros:1", source=source, items=1)["findings"]
        self.assertIn("\x1b[2J \\xff", finding["source"])


class Overruns(CheckTest):
    def test_what_fits_is_carried_out(self):
        result = self.check("tails", "in=iota:2", "out=zeros:3", "one=local:1", "--checks",
                            "out-of-bounds", "--print", "out", items=1)
        self.assertIn("100 101 100", " ".join(result.stdout.split()))
        self.assertIn("1 thread wrote 16 bytes at out[0], but out has 3 ints", result.stdout)

    def test_they_are_reported_whichever_kinds_are_asked_for(self):
        result = self.check("tails", "in=iota:2", "out=zeros:3", "one=local:1", "--checks", "race",
                            items=1)
        self.assertIn("1 thread wrote 16 bytes at out[0], but out has 3 ints", result.stdout)


class Options(CheckTest):
    def test_nan_and_same_values_are_on_request(self):
        self.assertEqual(self.kinds("root", "x=iota:8", status=0), [])
        for kinds in ("nan", "default,nan", "all"):
            self.assertEqual(self.kinds("root", "x=iota:8", "--checks", kinds), [("nan", "")])
        self.assertEqual(self.kinds("flag", "out=zeros:1", status=0), [])
        self.assertEqual(self.kinds("flag", "out=zeros:1", "--checks", "same-value"),
                         [("race", "same-value")])

    def test_modes_go_by_name(self):
        self.assertEqual(self.kinds(*CLEAN, "--write-only", "out", status=0), [])
        self.assertEqual(self.kinds(*CLEAN, "--read-only", "out"), [("access-mode", "")])

    def test_the_status_for_findings_can_be_chosen(self):
        self.check(*STRAY, "--error-exitcode", 42, status=42)
        self.assertIn("out-of-bounds", self.check(*STRAY, "--error-exitcode", 0, status=0).stdout)
        self.check(*CLEAN, "--error-exitcode", 42, status=0)

    def test_it_breaks_on_a_finding_and_the_job_stays(self):
        document = self.report(*STRAY, "--break-on", "race,out-of-bounds")
        job = document["job"]
        self.assertEqual((document["state"], document["stop"]["line"], len(document["findings"])),
                         ("stopped", line_of("@stray"), 1))
        table = self.heddle_json("threads", job, "--where", 'state == "faulted"', "--select", "i")
        self.assertEqual([row["i"] for row in table["rows"]], [5, 6, 7])
        self.assertIn("heddle attach", self.check(*STRAY, "--break-on", "all").stderr)

    def test_after_a_breakpoint_the_end_brings_the_findings(self):
        job = self.report(*STRAY, "--break", "fill", status=0)["job"]
        self.heddle("delete", job)
        self.assertIn("out-of-bounds: 3 threads", self.heddle("continue", job, status=1).stderr)
        document = self.heddle_json("wait", job, status=1)
        self.assertEqual((document["state"], document["findings"][0]["threads"]), ("done", 3))
        scripted = self.heddle("attach", self.report(*STRAY, "--break", "fill", status=0)["job"],
                               "-x", "continue", "--json", status=1)
        self.assertEqual([json.loads(line)["state"] for line in scripted.stdout.splitlines()],
                         ["stopped", "done"])

    def test_after_a_breakpoint_a_clean_end_is_a_success(self):
        self.heddle("continue", self.report(*CLEAN, "--break", "fill", status=0)["job"])

    def test_bad_options_are_refused(self):
        self.write("bad.txt", "race\nraces\n")
        self.write("wide.txt", "race\n".encode("utf-16"))
        for *options, message in [
                ("--checks", "races", "the kinds are"), ("--break-on", "", "not a kind"),
                ("--error-exitcode", 256, "0 to 255"), ("--report", "no/r.json", "cannot write"),
                ("--suppress", "absent", "cannot read"), ("--suppress", "bad.txt", "bad.txt:2: "),
                ("--suppress", "wide.txt", "UTF-16"), ("--read-only", "uot", "uot"),
                ("--read-only", "out", "--write-only", "out", "both"), ("--detach", "heddle run"),
                ("--csv", "--print", "out", "--out")]:
            with self.subTest(options):
                self.assertIn(message, self.check(*CLEAN, *options, status=2).stderr)


class Suppressing(CheckTest):
    def test_a_file_hides_findings_and_its_unused_lines_are_named(self):
        self.write("known.txt", f"version 1\nout-of-bounds f* check_*.cl:{line_of('@stray')}\n"
                                "race fill # stale\nnan\n")
        result = self.check(*STRAY, "--suppress", "known.txt", status=0)
        self.assertEqual([line for line in result.stderr.splitlines() if "unused" in line],
                         ["warning: known.txt:3: unused suppression: race fill"])

    def test_every_part_must_match(self):
        self.write("near.txt", "race\n* other\n* fill heck_cli.cl\n* fill check_cli.cl:1\n")
        document = self.report(*STRAY, "--suppress", "near.txt")
        self.assertEqual([item["line"] for item in document["unused_suppressions"]], [1, 2, 3, 4])

    def test_comments_allow_and_unused_ones_are_named(self):
        self.assertEqual(self.report("allowed", "out=zeros:5", status=0)["unused_suppressions"],
                         [{"file": str(SOURCE), "line": line_of("allow(race)"),
                           "text": "heddle: allow(race)"}])


class Incomplete(CheckTest):
    def test_a_timeout_fails_with_the_findings_so_far(self):
        self.start_daemon()  # without the jobs of other tests
        document = self.report("stray_then_spin", "out=zeros:1", "--timeout", "300ms",
                               "--error-exitcode", 0, items=1)
        self.assertIn("timed out", document["error"])
        self.assertEqual((document["state"], document["cause"], document["launches_checked"]),
                         ("failed", "timed-out", 0))
        self.assertEqual([finding["kind"] for finding in document["findings"]], ["out-of-bounds"])
        self.assertNotIn("stopped", self.job_states().values())

    def test_a_kernel_that_cannot_be_instrumented_fails(self):
        source = self.write("deep.cl", "int deep(int n) { return n ? deep(n - 1) + 1 : 0; }\n"
                                       "kernel void k(global int *x) { x[0] = deep(x[0]); }\n")
        result = self.check("k", "x=zeros:1", source=source, items=1)
        self.assertIn("k could not be instrumented", result.stderr)
        self.assertNotIn("no findings", result.stderr)

    def test_a_failed_build_replaces_an_earlier_report(self):
        self.check(*CLEAN, "--report", "report.json", status=0)
        self.check("k", "--report", "report.json", source=self.write("bad.cl", "nonsense"))
        saved = json.loads((self.directory / "report.json").read_text())
        self.assertIn("did not build", saved["error"])
        self.assertEqual(saved["launches_checked"], 0)
