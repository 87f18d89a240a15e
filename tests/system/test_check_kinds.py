"""The checker finds each kind of bug at its line, and nothing in correct kernels."""

import os
import re

import numpy as np

from bundled_launches import bundled_launches
from checking import CORRECT, FAULTY, CheckTest, describe
from differential import LANGUAGE, Results, launches_in
from harness import DEVICE_KIND
from random_programs.program import generate

SEED = int(os.environ.get("HEDDLE_TEST_SEED", 1))
PROGRAMS = int(os.environ.get("HEDDLE_TEST_PROGRAMS", 2))


def a_test_for_each(*names):
    """Gives a class the tests `test_NAME`, which call its `check(NAME)`."""
    def add_tests(cls):
        for name in names:
            setattr(cls, f"test_{name}", lambda self, name=name: self.check(name))
        return cls
    return add_tests


UNTESTED = set(FAULTY)


def faults_of(*kinds):
    names = [name for name, sample in FAULTY.items() if sample.value("expect") in kinds]
    UNTESTED.difference_update(names)
    return names


class FaultTest(CheckTest):
    def check(self, name):
        sample = FAULTY[name]
        faulty, fixed = (self.start_check(sample.launch(*options))
                         for options in ([], ["-D", "FIXED"]))
        self.assert_found(sample, faulty())
        self.assert_no_finding(fixed())

    def assert_found(self, sample, findings):
        report = describe(findings)
        expected = [finding for finding in findings if finding["kind"] == sample.value("expect")]
        self.assertTrue(expected, report)
        for finding in findings:
            self.assertIn(finding["line"], sample.marked_lines, report)
            self.assertEqual((finding["kernel"], os.path.basename(finding["file"])),
                             ("k", sample.path.name))
        # A read that races with the first write to its place may come before it.
        side_effects = {"uninitialized"} if sample.value("expect") == "race" else set()
        self.assertLessEqual({finding["kind"] for finding in findings},
                             {sample.value("expect"), *side_effects}, report)
        labels = {finding.get("label") or "" for finding in expected}
        if DEVICE_KIND == "gpu" and "lockstep" in labels:
            # The races within a warp are a finding of their own, so the counts and words differ.
            self.assertLessEqual(labels, {"lockstep", sample.value("label")}, report)
            return
        self.assertEqual(labels, {sample.value("label")}, report)
        if threads := sample.value("threads"):
            self.assertEqual([finding["threads"] for finding in expected], [int(threads)], report)
        for text in sample.values("says"):
            self.assertRegex(expected[0]["message"], rf"\b{re.escape(text)}\b")


@a_test_for_each(*faults_of("out-of-bounds", "misaligned", "access-mode"))
class Accesses(FaultTest):
    pass


@a_test_for_each(*faults_of("race"))
class Races(FaultTest):
    pass


@a_test_for_each(*faults_of("barrier-divergence"))
class Barriers(FaultTest):
    pass


@a_test_for_each(*faults_of("uninitialized"))
class UnsetValues(FaultTest):
    pass


@a_test_for_each(*faults_of("divide-by-zero", "nan"))
class Arithmetic(FaultTest):
    pass


if UNTESTED:
    raise ValueError(f"these kernels expect no kind that is tested here: {sorted(UNTESTED)}")


@a_test_for_each("private_digits", "in_place", "late_writer", "stale_tile", "unset_member")
class SeparateMemory(FaultTest):
    """A CPU's frames are then laid out like a GPU's."""

    daemon_arguments = ("--separate-memory",)


class CorrectTest(CheckTest):
    def checked_outputs(self, launch):
        files = {name: self.directory / f"checked.{name}.npy" for name in launch.outputs}
        self.assert_no_finding(
            self.start_check(launch, *(f"--out={name}={path}" for name, path in files.items()))())
        return {name: np.load(path) for name, path in files.items()}

    def assert_correct(self, launch):
        """It has no finding, and the checks leave its results as they are natively."""
        native = self.start(launch, "native")
        outputs = self.checked_outputs(launch)
        self.assert_same(launch, native(), Results("checked", outputs, []))


@a_test_for_each(*sorted(CORRECT.keys() - {"neighbouring_lanes", "one_buffer_twice"}))
class NearMisses(CorrectTest):
    def check(self, name):
        self.assert_correct(CORRECT[name].launch())

    def test_neighbouring_lanes(self):
        """NVIDIA's own build stores whole vectors here, and loses lanes."""
        outputs = self.checked_outputs(CORRECT["neighbouring_lanes"].launch())
        even = 30 - np.arange(64) % 32 // 2 * 2
        np.testing.assert_array_equal(outputs["quads"].ravel(), np.arange(64))
        np.testing.assert_array_equal(outputs["out"], even * (even + 1))

    def test_one_buffer_twice(self):
        """PoCL 6's own build does the second load before the first store, which it must follow."""
        outputs = self.checked_outputs(CORRECT["one_buffer_twice"].launch())
        tripled = 3 * np.arange(1, 64, 2)
        self.assertTrue(outputs)
        for output in outputs.values():
            np.testing.assert_array_equal(output, np.column_stack([tripled, tripled + 1]).ravel())


class Bundled(CorrectTest):
    def test_every_kernel(self):
        for kernel, launch in bundled_launches(self.directory).items():
            with self.subTest(kernel):
                self.assert_correct(launch)


@a_test_for_each("aggregates", "groups", "pointers", "vectors")
class Language(CorrectTest):
    def check(self, name):
        self.assert_correct(launches_in(LANGUAGE / f"{name}.cl", name)[0])


class RandomPrograms(CorrectTest):
    def test_seeds(self):
        for seed in range(SEED, SEED + PROGRAMS):
            with self.subTest(seed=seed):
                path = self.write(f"seed{seed}.cl", generate(seed))
                self.assert_correct(launches_in(path, "generated")[0])
