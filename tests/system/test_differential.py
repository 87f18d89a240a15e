"""The resumable build against the native one: run plainly, a few groups at a time, and with a stop
and a resume at every statement."""

import shlex

import numpy as np

from bundled_launches import bundled_launches
from differential import LANGUAGE, DifferentialTest, Launch, launches_in
from harness import KERNELS
from random_programs import SEEDS, kept_on_failure
from random_programs.program import generate


class Bundled(DifferentialTest):
    def check(self, kernel):
        launch = bundled_launches(self.directory)[kernel]
        native = self.compare(launch, active_groups=2)
        self.assertGreater(len(np.unique(native.outputs[launch.outputs[0]])), 2)

    def test_saxpy(self):
        self.check("saxpy")

    def test_reduction(self):
        self.check("reduction")

    def test_scan(self):
        self.check("scan")
        self.check("scan_add")

    def test_a_large_grid_is_stepped_from_its_middle(self):
        """It stops in the quick build, with values in registers, and goes on in the full one."""
        path = KERNELS / "scan.cl"
        line = path.read_text().partition("to[item] = value")[0].count("\n") + 1
        launch = Launch(path, "scan", shlex.split(
            "--groups 1800 --local 37 n=100000 y=zeros:100000 totals=zeros:1800 x=random:100000 "
            "scratch=local:2*$local"))
        self.assert_same(launch, self.start(launch, "native")(), self.step_through(launch, line))

    def test_histogram(self):
        self.check("histogram")

    def test_transpose(self):
        self.check("transpose")

    def test_matmul(self):
        self.check("matmul")

    def test_fast_products(self):
        self.check("matmul_vector")
        self.check("matmul_blocked")

    def test_matmul_tiled(self):
        self.check("matmul_tiled")

    def test_convolution(self):
        self.check("convolution")

    def test_softmax(self):
        self.check("softmax")

    def test_blur(self):
        self.check("blur")

    def test_mandelbrot(self):
        self.check("mandelbrot")


class Language(DifferentialTest):
    def check(self, name):
        launches = launches_in(LANGUAGE / f"{name}.cl", name)
        self.assertTrue(launches)
        for launch in launches:
            native = self.compare(launch)
            self.assertEqual(launch.unwritten_lines(native.outputs["out"]), [])
        return native

    def test_vectors(self):
        self.check("vectors")

    def test_aggregates(self):
        self.check("aggregates")

    def test_pointers(self):
        self.check("pointers")

    def test_control(self):
        self.check("control")

    def test_floats(self):
        self.check("floats")

    def test_mathematics(self):
        self.check("mathematics")

    def test_integers(self):
        self.check("integers")

    def test_atomics(self):
        self.check("atomics")

    def test_groups(self):
        self.check("groups")

    def test_grid(self):
        self.check("grid")

    def test_printing(self):
        self.assertEqual(len(self.check("printing").printed), 6 * 11 + 6)

    def test_images(self):
        random = np.random.default_rng(1)
        np.save(self.directory / "colours.npy", random.integers(0, 256, (4, 8, 4), np.uint8))
        np.save(self.directory / "heights.npy", random.integers(1, 99, (4, 8)).astype(np.float32))
        self.check("images")


class BeyondComparison(DifferentialTest):
    """Cases where the native build is no reference."""

    def test_each_thread_has_its_own_copy_of_a_struct_argument(self):
        """In PoCL's build they share one."""
        self.write("own.cl", """typedef struct { int list[2]; } pair;
            kernel void own(pair given, global int *sums) {
              int id = get_global_id(0);
              given.list[id % 2] += id;
              barrier(CLK_LOCAL_MEM_FENCE);
              sums[id] = given.list[0] + given.list[1];
            }""")
        report = self.run_kernel("own.cl", "own", "--resumable", "--global", 6, "--local", 3,
                                 "given={list: [10, 20]}", "sums=zeros:6", "--print", "sums")
        self.assertEqual(report.stdout.split(), [str(30 + thread) for thread in range(6)])

    def test_initialisers_that_are_partly_constant(self):
        """clang copies those parts from variables of its own. NVIDIA's build faults on them."""
        self.write("mixed.cl", """kernel void mixed(global int *out) {
              int id = get_global_id(0);
              struct { int list[5]; int index; } some = {{1, 2, 3, 4, 5}, id};
              out[id] = 100 * some.list[some.index] + ((int[]){6, 7, 8, 9, 10})[some.index];
            }""")
        report = self.run_kernel("mixed.cl", "mixed", "--resumable", "--global", 5, "out=zeros:5",
                                 "--print", "out")
        self.assertEqual(report.stdout.split(), ["106", "207", "308", "409", "510"])

    def assert_refused(self, source, line, culprit):
        self.write("refused.cl", source)
        result = self.run_kernel("refused.cl", "refused", "--resumable", "--global", 1,
                                 "x=zeros:1", status=1)
        self.assertRegex(result.stderr, rf"refused\.cl:{line}\b")
        self.assertRegex(result.stderr, culprit)

    def test_recursion_is_refused(self):
        self.assert_refused("""int triangle(int n) {
              return n > 0 ? n + triangle(n - 1) : 0;
            }
            kernel void refused(global int *x) { *x = triangle(*x); }""", 2, "recurs")

    def test_an_undefined_function_is_refused(self):
        self.assert_refused("""int nowhere(int n);
            kernel void refused(global int *x) {
              int unused = 0;
              if (unused)
                *x = nowhere(*x);
            }""", 5, "nowhere")

    def test_inline_assembly_is_refused(self):
        # PoCL 6 aborts on assembly in the body of a kernel itself.
        self.assert_refused("""__attribute__((noinline)) void helper(global int *x) {
              *x = 1;
              __asm__ volatile("");
            }
            kernel void refused(global int *x) { helper(x); }""", 3, "assembly")


class RandomPrograms(DifferentialTest):
    def test_seeds(self):
        for seed in SEEDS:
            path = self.write(f"seed{seed}.cl", generate(seed))
            # With separate memory, a CPU's frames are laid out like a GPU's.
            self.use_class_daemon(*(["--separate-memory"] if seed % 4 >= 2 else []))
            with kept_on_failure(self, seed, path):
                self.compare(launches_in(path, "generated")[0], active_groups=1 + seed % 2)
