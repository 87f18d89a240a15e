"""The checker against Oclgrind, on correct kernels that were given one random edit each."""

import itertools
import os
import random
import shutil
import unittest
from dataclasses import replace

import oclgrind
from bundled_launches import bundled_launches
from checking import CORRECT, CheckTest, describe
from harness import needs_pyopencl
from mutants import MUTATIONS, code_of

SEED = int(os.environ.get("HEDDLE_TEST_SEED", 1))
MUTANTS = int(os.environ.get("HEDDLE_TEST_MUTANTS", 6))

# Correct kernels on which Oclgrind is no reference.
LEFT_OUT = {
    "blur": "oclgrind_host.py makes no images",
    "matmul_blocked": "--uninitialized crashes",
    "neighbouring_bytes": "it takes a store to one lane for a store to the whole vector",
    "partly_set": "it reports the copy of a partly set struct to local memory",
    "staged_copies": "it reports values that are set, after vstore3 to private memory",
}


def comparable_kinds(heddle: dict[str, set[int]], reference: dict[str, set[int]]) -> set[str]:
    """Leaves out a kind only where the two are known to mean different things by it."""
    kinds = heddle.keys() | reference.keys()
    agreed = heddle.keys() & reference.keys()
    if "race" in agreed:
        # Whether a racing read comes before the first write depends on the order of threads.
        kinds -= {"uninitialized"}
    if "out-of-bounds" in agreed and "uninitialized" not in heddle:
        # A stray read gives zeros in Heddle, and an unset value in Oclgrind.
        kinds -= {"uninitialized"}
    return kinds


@needs_pyopencl
@unittest.skipUnless(shutil.which("oclgrind"), "needs Oclgrind")
class Mutants(CheckTest):
    def mutants(self):
        """For each mutation, every way to apply it, as a launch and an edit."""
        launches = bundled_launches(self.directory)
        launches.update((name, sample.launch()) for name, sample in CORRECT.items())
        return [[(launch, edit) for name, launch in launches.items() if name not in LEFT_OUT
                 for edit in mutation(code_of(launch.path.read_text(), launch.kernel))]
                for mutation in MUTATIONS]

    def compare_verdicts(self, launch):
        pending = self.start_check(launch)
        reference = oclgrind.lines_by_kind(self.execute(*oclgrind.command(launch)).stderr)
        findings = pending()
        heddle = {}
        for finding in findings:
            heddle.setdefault(finding["kind"], set()).add(finding["line"])
        report = f"\nOclgrind: {reference}\nHeddle: {describe(findings)}"
        for kind in comparable_kinds(heddle, reference):
            self.assertEqual(kind in heddle, kind in reference, report)
        self.assertEqual(heddle.get("out-of-bounds"), reference.get("out-of-bounds"), report)

    def test_verdicts_agree(self):
        """The mutations take turns. None is tried twice in one place."""
        generator = random.Random(SEED)
        shuffled = [generator.sample(each, len(each)) for each in self.mutants()]
        self.assertTrue(all(shuffled))
        in_turn = filter(None, itertools.chain(*itertools.zip_longest(*shuffled)))
        for launch, edit in itertools.islice(in_turn, MUTANTS):
            source = launch.path.read_text()
            with self.subTest(f"{launch.path.name}, {launch.kernel}: {edit.describe(source)}"):
                path = self.write(launch.path.name, edit.apply(source))
                self.compare_verdicts(replace(launch, path=path))
