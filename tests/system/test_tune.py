"""`heddle tune`, and what later runs make of its winners."""

import csv
import json
import shutil
import signal
from pathlib import Path

from harness import HEDDLE, SOURCE_DIR, TEST_KERNELS, SystemTest, read_line

SAMPLE = SOURCE_DIR / "tests/system/winners-1.json"
COUNTING = ("--global", 64, "x=iota:64")
MOODY = ("moody", *COUNTING, f"far={1 << 42}")


class TuneTest(SystemTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()
        shutil.copy(TEST_KERNELS / "tune.cl", self.directory)

    def tune(self, *words, file="tune.cl", **options):
        return self.heddle_json("tune", file, *words, "--device", self.device, "--budget", "10m",
                                **options)

    def launch(self, *words, file="tune.cl"):
        return json.loads(self.run_kernel(file, *words, "--json").stdout)

    def stored(self):
        return self.heddle_json("tune", "--list")["winners"]

    def assert_counts(self, *words):
        printed = self.run_kernel("tune.cl", *words, "--print", "x")
        self.assertEqual(printed.stdout.split(), [str(i + 1) for i in range(64)])
        return printed.stderr


class Trials(TuneTest):
    def test_the_search_finds_the_fast_size_and_leaves_a_kept_buffer_alone(self):
        self.launch("quick", *COUNTING, "step=0", "--keep", "x=mine")
        result = self.tune("fast_at_32", "--global", 64, "x=buf:mine")
        self.assertEqual(result["winner"]["local"], [32])
        self.assertLessEqual({1, 2, 4, 8, 16, 32, 64},
                             {row["local"][0] for row in result["candidates"]})
        self.assertEqual({row["outcome"] for row in result["candidates"][1:]}, {"dropped"})
        self.assertIn("tuned: fast_at_32 in groups of 32",
                      self.assert_counts("fast_at_32", "--global", 64, "x=buf:mine"))

    def test_it_survives_every_way_to_lose(self):
        self.start_daemon(config={"max_workers": 1})
        result = self.tune(*MOODY, "--sweep", "MODE=5,3,4,2,6,1", "--no-store")
        rows = {" ".join(row["macros"]): row for row in result["candidates"]}
        self.assertEqual(
            {macros: row["outcome"] for macros, row in rows.items()},
            {"": "dropped", "MODE=1": "winner", "MODE=2": "differs", "MODE=3": "failed",
             "MODE=4": "timed-out", "MODE=5": "build-failed", "MODE=6": "refused"})
        self.assertTrue(rows[""]["reference"])
        self.assertEqual(rows["MODE=2"]["reason"], "x[9] is 11, not 10")
        self.assertIn("five is not a mode", rows["MODE=5"]["reason"])
        self.assertEqual(self.stored(), [])

    def test_outputs_are_compared_by_type(self):
        def reasons(*tolerance):
            result = self.tune("rough", "--global", 4, "--local", 4, "out=zeros:4", "--sweep",
                               "MODE=1,2,3", *tolerance)
            return {row["macros"][0]: row["reason"] for row in result["candidates"]
                    if row["outcome"] == "differs"}

        count = f"out[2].count is {2**60 + 1}, not {2**60}"
        self.assertEqual(reasons(), {"MODE=1": "out[1].place[1] is 1.00097656, not 1",
                                     "MODE=2": "out[0].place[2] is 9.99999997e-07, not 0",
                                     "MODE=3": count})
        self.assertEqual(reasons("--rtol", "1e-3", "--atol", "1e-5"), {"MODE=3": count})

    def test_sweeps_multiply_and_need_no_defaults(self):
        self.write("k.cl", "kernel void k(global int *x) { x[get_global_id(0)] = A * B; }")
        words = ("tune", "k.cl", "k", "--global", 4, "--local", 4, "x=zeros:4", "--device",
                 self.device, "--sweep", "A=2,3", "--sweep", "B=3, min(2,9)")
        shown = self.heddle(*words, "--csv")
        rows = list(csv.DictReader(shown.stdout.splitlines()))
        self.assertEqual({row["macros"]: row["outcome"] == "differs" for row in rows},
                         {"A=2 B=3": False, "A=3 B=min(2,9)": False, "A=3 B=3": True,
                          "A=2 B=min(2,9)": True})
        self.assertIn("trial 4: k A=3 B=min(2,9) 4", shown.stderr)
        a, b = rows[0]["macros"].split()
        self.assertTrue(self.launch("k", "--global", 4, "x=zeros:4", "-D", b, "-D", a,
                                    file="k.cl")["tuned"])

    def test_the_budget_skips_candidates_but_not_the_reference(self):
        shown = self.heddle("tune", "tune.cl", *MOODY, "--sweep", "MODE=1,2", "--budget", "1ms",
                            "--device", self.device)
        self.assertRegex(shown.stdout, r"\n1 +moody +8 .* winner +\(the reference\)\n")
        self.assertEqual(shown.stdout.count("the time budget was spent"), 2)

    def test_no_winner_is_a_failure(self):
        result = self.tune(*MOODY, "-D", "MODE=3", status=1)
        self.assertIsNone(result["winner"])
        self.assertEqual(self.stored(), [])

    def test_ctrl_c_stores_nothing(self):
        process = self.spawn(HEDDLE, "tune", "tune.cl", *MOODY, "--sweep", "MODE=4,1", "--device",
                             self.device)
        self.assertIn("trial 1", read_line(process.stderr))
        process.send_signal(signal.SIGINT)
        self.finish(process, -signal.SIGINT)
        self.assertEqual(self.stored(), [])

    def test_bad_options_are_refused(self):
        many = ",".join(map(str, range(40)))
        for words, message in [(["--sweep", "MODE"], "TILE=8,16,32"),
                               (["--sweep", "MODE=1,,2"], "empty"),
                               (["--sweep", "A=1", "--sweep", "A=2"], "swept twice"),
                               (["--sweep", f"A={many}", "--sweep", f"B={many}"], "1600 comb"),
                               (["--rtol", "nan"], "--rtol nan"),
                               (["--sizes", "8,0"], "--sizes 8,0"),
                               (["--local", "7"], "requires a local size"),
                               (["--list"], "without other options")]:
            with self.subTest(words):
                self.assertIn(message, self.heddle("tune", "tune.cl", *MOODY, *words,
                                                   status=2).stderr)


class Winners(TuneTest):
    def test_a_size_applies_only_where_it_is_valid(self):
        self.tune("fast_at_32", "--global", 128, "x=iota:128", "--sizes", "32,64")
        source = (self.directory / "tune.cl").read_text()
        self.write("moved/tune.cl", source)
        self.write("edited.cl", source + "\n")

        def tuned(*words, **options):
            report = self.launch("fast_at_32", "x=iota:256", *words, **options)
            self.assertTrue(report["local"] == [32] or not report["tuned"])
            return report["tuned"]

        self.assertTrue(tuned("--global", 96))
        self.assertTrue(tuned("--items", 128, file="moved/tune.cl"))
        self.assertFalse(tuned("--global", 128, file="edited.cl"))
        for words in [("--global", 80), ("--items", 80), ("--global", 256),
                      ("--global", 128, "--local", 64), ("--global", 128, "--untuned"),
                      ("--global", 128, "-D", "OTHER")]:
            self.assertFalse(tuned(*words), words)

        file = Path(self.heddle_json("tune", "--list")["file"])
        file.write_text(file.read_text().replace('"driver": "', '"driver": "older '))
        self.assertFalse(tuned("--global", 128))

    def test_a_size_adds_no_padding_that_was_never_tried(self):
        self.write("k.cl", "kernel void k(global int *x) { x[get_global_id(0)] = 1; }")

        def written(items):
            report = self.launch("k", "--items", items, "x=zeros:1024", "--print", "x", file="k.cl")
            return report["tuned"], sum(report["data"]["x"])

        self.tune("k", "--items", 1024, "--local", 512, "x=zeros:1024", file="k.cl")
        self.assertEqual([written(items) for items in (1024, 1000, 768)],
                         [(True, 1024), (False, 1024), (False, 768)])
        self.tune("k", "--items", 1000, "--local", 512, "x=zeros:1024", file="k.cl")
        self.assertEqual([written(items) for items in (1000, 900, 768)],
                         [(True, 1024), (True, 1024), (False, 768)])

    def test_a_launch_by_groups_is_never_changed(self):
        self.write("k.cl", "kernel void k(global int *x) { if (!get_global_id(0)) x[0] = 1; }")
        words = ("k", "--groups", 64, "x=zeros:1")
        result = self.tune(*words, "--sizes", 32, file="k.cl")
        self.assertFalse(result["stored"])
        self.assertIn("by groups", result["note"])
        self.assertTrue(self.tune("k", "--items", 64, "x=zeros:1", "--local", 32,
                                  file="k.cl")["stored"])
        self.assertFalse(self.launch(*words, file="k.cl")["tuned"])

    def test_local_memory_follows_the_size(self):
        following = ("staged", *COUNTING, "scratch=local:2*$local")
        result = self.tune(*following, "--sizes", "16,32,64")
        self.assertEqual(result["winner"]["local"], [32])
        self.assertEqual({row["outcome"] for row in result["candidates"][1:]}, {"dropped"})
        self.assertIn("groups of 32", self.assert_counts(*following))
        self.assertNotIn("tuned", self.assert_counts("staged", *COUNTING, "scratch=local:512"))

    def test_the_variant_that_won_is_chosen(self):
        words = ("slow,quick", *COUNTING, "step=1")
        self.assertEqual(self.launch(*words)["kernel"], "slow")
        self.assertEqual(self.tune(*words)["winner"]["kernel"], "quick")
        self.assertEqual(self.launch(*words)["kernel"], "quick")
        self.assertEqual(self.launch("slow", *COUNTING)["kernel"], "slow")

    def test_macros_are_used_unless_the_run_gives_its_own(self):
        self.tune(*MOODY, "--sweep", "MODE=0,1")
        self.assertIn("with -D MODE=1", self.assert_counts(*MOODY))
        own = self.run_kernel("tune.cl", *MOODY, "-D", "MODE=2", "--print", "x")
        self.assertEqual(own.stdout.split()[9], "11")
        self.assertNotIn("tuned", own.stderr)

    def test_info_describes_what_a_run_would_take(self):
        def group(*words):
            report, = self.heddle_json("info", *words, "--device", self.device)["kernels"]
            return report["figures"]["threads_per_group"]["value"]

        self.write("k.cl", '#include "tune.cl"\n'
                           "__attribute__((reqd_work_group_size(MODE ? 16 : 4, 1, 1)))\n"
                           "kernel void k(global uint *x) {\n"
                           "  x[get_global_id(0)] += waste(MODE ? 0 : SLOW, get_global_id(0));\n"
                           "}\n")
        self.tune("k", *COUNTING, "--sweep", "MODE=0,1", file="k.cl")
        self.assertEqual(group("k.cl", "k", "--global", 64), 16)
        self.assertEqual(group("k.cl", "k", "--global", 64, "--untuned"), 4)
        staged = ("staged", *COUNTING, "scratch=local:2*$local")
        self.tune(*staged, "--sizes", "32,64")
        self.assertEqual(group("tune.cl", *staged), 32)
        self.tune("quick", *COUNTING, "step=1", "--sizes", "32,64")
        self.assertIn("the tuned group size",
                      self.heddle("info", "tune.cl", "quick", *COUNTING, "step=1", "--device",
                                  self.device, "--json").stdout)

    def test_they_are_forgotten_by_any_word_that_tuned_them(self):
        for word in "tune.cl", "slow", "quick", "slow,quick":
            self.tune("slow,quick", *COUNTING, "step=1", "--local", 8)
            self.heddle("tune", "--forget", "slo", status=2)
            self.heddle("tune", "--forget", word)
            self.assertEqual(self.stored(), [], word)
        self.tune("matmul_vector", "--items", "1,1", "--local", "1,1", "m=1", "n=1", "k=1",
                  "a=iota:1", "b=iota:1", "c=zeros:1", file="matmul")
        self.heddle("tune", "--forget", "matmul")
        self.assertEqual(self.stored(), [])

    def test_they_outlast_the_cache_and_the_daemon_until_forgotten(self):
        self.start_daemon(private_cache=True)
        words = ("quick", *COUNTING, "step=1")
        first = self.tune(*words)["id"]
        self.assertEqual(self.tune(*words)["id"], first)
        second = self.tune("quick", "--global", 8, "x=iota:8", "step=1")["id"]
        self.heddle("cache", "clear")
        self.start_daemon()
        self.assertEqual([winner["id"] for winner in self.stored()], [second, first])
        self.assertTrue(self.launch(*words)["tuned"])
        self.heddle("tune", "--forget", first, "nothing", status=2)
        self.heddle("tune", "--forget", first)
        self.assertFalse(self.launch(*words)["tuned"])
        self.assertEqual([winner["id"] for winner in self.stored()], [second])
        self.heddle("tune", "--forget", "all")
        self.assertEqual(self.stored(), [])


class File(TuneTest):
    def setUp(self):
        super().setUp()
        self.file = Path(self.heddle_json("tune", "--list")["file"])
        self.file.parent.mkdir(exist_ok=True)
        self.write("k.cl", "kernel void k(global int *x) { x[get_global_id(0)] = N; }\n")
        self.words = ("k", "--global", 64, "x=zeros:64", "-D", "N=1")

    def test_version_1_still_applies(self):
        device = self.heddle_json("devices")["devices"][self.device]
        text = SAMPLE.read_text().replace("DEVICE", device["name"])
        text = text.replace("DRIVER", device["driver_version"])
        self.file.write_text("\ufeff" + text.replace("\n", "\r\n"))
        [winner] = self.stored()
        self.assertEqual((winner["macros"], winner["tuned"]), (["TILE=4"], "2026-01-01T00:00:00Z"))
        self.assertEqual(self.launch(*self.words, file="k.cl")["local"], [4])

    def test_one_that_is_not_understood_is_reported_and_kept(self):
        sample = SAMPLE.read_text()
        for text, message in [(sample[:100], "is damaged: line 2"), ("", "is damaged"),
                              (sample.replace("[4]", "[0]"), "is damaged: winner 1"),
                              ('{"version": 2}', "has version 2")]:
            with self.subTest(message):
                self.file.write_text(text)
                self.assertIn(message, self.run_kernel("k.cl", *self.words).stderr)
                for words in ["k.cl", *self.words], ["--list"], ["--forget", "all"]:
                    refused = self.heddle("tune", *words, status=None)
                    self.assertNotEqual(refused.returncode, 0)
                    self.assertIn(message, refused.stderr)
                self.assertEqual(self.file.read_text(), text)

    def test_a_full_one_takes_no_more(self):
        full = json.loads(SAMPLE.read_text())
        full["winners"] = [{**full["winners"][0], "id": str(i)} for i in range(1024)]
        self.file.write_text(json.dumps(full))
        result = self.tune(*self.words, "--local", 4, file="k.cl", status=1)
        self.assertIn("1024 winners", result["note"])
        self.assertEqual(json.loads(self.file.read_text()), full)
