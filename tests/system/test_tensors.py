"""Tensors from the shell and in the inspector, the kernel headers, and bundled kernels by name."""

import os

import numpy as np

import png_model
from harness import BUILD_DIR, SOURCE_DIR, TEST_KERNELS, needs_cpu
from inspection import InspectionTest
from scenarios import DaemonTest

SOURCE = TEST_KERNELS / "tensors.cl"
AFFINE = [SOURCE, "affine", "--items", "3,2,2", "--local", "4,2,1"]
X = np.arange(1, 49, dtype=np.float32).reshape(2, 2, 3, 4)


def line_of(mark):
    return SOURCE.read_text().partition(f"@{mark}")[0].count("\n") + 1


class TensorTest(DaemonTest):
    daemon_arguments = ()

    def setUp(self):
        super().setUp()
        self.start_daemon(*self.daemon_arguments)
        self.pixels = np.random.default_rng(1).integers(0, 256, (6, 5, 4), np.uint8)
        self.write("in.png", png_model.encode(self.pixels, 8, png_model.RGBA))
        np.save(self.directory / "x.npy", X)

    def printed(self, name, *arguments):
        report = self.heddle_json("run", *arguments, "--device", self.device, "--print", name)
        return np.array(report["data"][name])


class Binding(TensorTest):
    MEASURE = [SOURCE, "measure", "--global", 1, "out=zeros:6"]

    def test_a_value_brings_its_shape(self):
        self.run_kernel(SOURCE, "to_image", "--global", "1,1", "y=image:7x2:rgba32f",
                        "--keep", "y=picture")
        for value, expected in [("@x.npy", (2, 2, 3, 4, 0)), ("zeros:2x3x4", (1, 2, 3, 4, 0)),
                                ("iota:2x3", (1, 2, 3, 1, 0)), ("fill:7:1", (1, 1, 7, 1, 0)),
                                ("@in.png", (1, 6, 5, 4, 0)), ("buf:picture", (1, 2, 7, 4, 0)),
                                ("tensor:5x1x1x2", (5, 1, 1, 2, 0)),
                                ("tensor:4x5+28:@x.npy", (1, 4, 5, 1, 28))]:
            with self.subTest(value):
                self.assertEqual(tuple(self.printed("out", *self.MEASURE, f"x={value}")),
                                 (*expected, np.prod(expected[:4])))

    def test_results_keep_their_shape(self):
        self.run_kernel(*AFFINE, "x=@x.npy", "y=tensor:2x2x3x4:zeros:48", "--keep", "y=once",
                        "--out", "y=y.npy")
        np.testing.assert_array_equal(np.load(self.directory / "y.npy"), 2 * X + 1)
        np.testing.assert_array_equal(self.printed("y", *AFFINE, "x=buf:once", "y=zeros:2x2x3x4"),
                                      2 * (2 * X + 1) + 3)

    def test_an_offset_counts_elements_of_any_type(self):
        result = self.printed("x", SOURCE, "count_up", "--global", 2, "x=tensor:2+1:fill:4:9")
        self.assertEqual(result.tolist(), [[9, 9], [0, -1], [1, -1], [9, 9]])

    def test_mistakes_name_the_tensor(self):
        for words, cause in [([], "missing argument 'x'\n"), (["x=null"], "cannot be null"),
                             (["x=zeros:2x1x1x1x1"], "at most 4 axes"),
                             (["x=tensor:4x5+29:@x.npy"], "needs 49 elements, and there are 48"),
                             (["x=tensor:4+1"], "data is missing"),
                             (["x=zeros:1", "x_shape=1"], "unknown argument 'x_shape'")]:
            with self.subTest(words):
                error = self.run_kernel(*self.MEASURE, *words, status=2).stderr
                self.assertIn(cause, error)
                self.assertIn("measure(HEDDLE_TENSOR(const float, x), global ulong *out)", error)

    def test_a_tensor_lies_in_an_image(self):
        result = self.printed("y", SOURCE, "from_image", "--global", "5,6,1", "x=@in.png",
                              "y=zeros:6x5x4")
        np.testing.assert_allclose(result, self.pixels / 255, atol=1e-6)
        self.run_kernel(SOURCE, "to_image", "--global", "3,1,2", "--keep", "y=six",
                        "y=tensor:2x1x3x6+1:image:5x3:rgba32f")
        expected = [[[[n, 0, w, 0, n, 0] for w in range(3)]] for n in range(2)]
        for options in ([], ["--resumable"]):
            result = self.printed("y", SOURCE, "from_image", "--global", "3,1,2", *options,
                                  "x=tensor:2x1x3x6+1:buf:six", "y=zeros:2x1x3x6")
            self.assertEqual(result.tolist(), expected)


class Conversions(TensorTest):
    SCALE, BIAS = np.array([2, -1, 0.5, 4]), np.array([-1, 1, 0.25, 0])
    SETTINGS = ["--items", "5,6", "--local", "4,4", "scale=2,-1,0.5,4", "bias=-1,1,0.25,0"]

    def test_an_image_becomes_a_tensor(self):
        colours = self.pixels / 255 * self.SCALE + self.BIAS
        for flip, shape, expected in [(0, "6x5x4", colours), (1, "6x5x3", colours[::-1, :, :3]),
                                      (1, "2x3x5x2", colours.reshape(2, 3, 5, 4)[:, ::-1, :, :2]),
                                      (0, "2x1", colours[1::3, 2:3, 0])]:
            with self.subTest(shape):
                result = self.printed("tensor", "image_to_tensor", *self.SETTINGS, f"flip={flip}",
                                      "image=@in.png", f"tensor=zeros:{shape}")
                np.testing.assert_allclose(result, expected, atol=1e-5)

    def test_a_tensor_becomes_an_image(self):
        for channels in range(1, 5):
            values = np.arange(30 * channels).reshape(2, 3, 5, channels)[:, ::-1]
            expected = np.zeros((2, 3, 5, 4)) + [0, 0, 0, 1]
            expected[..., :3 if channels == 1 else channels] = (
                values * self.SCALE[:channels] + self.BIAS[:channels])
            result = self.printed("image", "tensor_to_image", *self.SETTINGS, "flip=1",
                                  "image=image:5x6:rgba32f", f"tensor=iota:2x3x5x{channels}")
            np.testing.assert_array_equal(result, expected.reshape(6, 5, 4))


class EdgesExample(TensorTest):
    daemon_arguments = ("--separate-memory",)
    FILTER_BYTES = 36

    def assert_draws_edges(self, *command, saved_bytes=0):
        """Nothing is uploaded but the inputs, so each kernel found its data on the device."""
        self.execute(*command, env={"PATH": f"{BUILD_DIR}:{os.environ['PATH']}"})
        red = np.pad(self.pixels[..., 0].astype(int), 1)
        around = red[:-2, 1:-1] + red[2:, 1:-1] + red[1:-1, :-2] + red[1:-1, 2:]
        grey = np.clip(4 * red[1:-1, 1:-1] - around + 127.5, 0, 255)
        picture = png_model.decode((self.directory / "out.png").read_bytes())
        for channel in range(3):
            np.testing.assert_allclose(picture[..., channel], grey, atol=0.6)
        np.testing.assert_array_equal(picture[..., 3], 255)
        status = self.status()
        self.assertEqual((status["uploaded_bytes"], status["downloaded_bytes"]),
                         (self.pixels.nbytes + self.FILTER_BYTES, self.pixels.nbytes + saved_bytes))

    def test_from_c(self):
        self.assert_draws_edges(BUILD_DIR / "client/examples/edges", "in.png", "out.png")

    def test_from_the_shell(self):
        """The daemon saves a copy of the two kept tensors when their commands end."""
        self.assert_draws_edges(SOURCE_DIR / "client/examples/edges.sh", "in.png", "out.png", 5, 6,
                                saved_bytes=2 * 5 * 6 * 4)
        self.assertEqual(self.heddle_json("buffers")["buffers"], [])


class Bundled(TensorTest):
    SAXPY = ["--items", 3, "--local", 4, "n=3", "a=2", "x=iota:3", "y=fill:3:1"]

    def test_a_name_is_enough(self):
        (self.directory / "saxpy").mkdir()
        for names in (["saxpy", "saxpy"], ["saxpy"]):
            self.assertEqual(self.printed("y", *names, *self.SAXPY).tolist(), [1, 3, 5])
        session = self.heddle("debug", "saxpy", *self.SAXPY, "--device", self.device,
                              "--break", "saxpy.cl:5", "-x", "list")
        self.assertIn("y[i] = a * x[i] + y[i]", session.stdout)

    def test_an_unknown_name_lists_them(self):
        error = self.run_kernel("sapxy", *self.SAXPY, status=2).stderr
        for kernel in (SOURCE_DIR / "kernels").glob("*.cl"):
            self.assertIn(f" {kernel.stem}", error)

    def test_the_users_own_files_win(self):
        self.write("saxpy", "#include <heddle/gfx.h>\n"
                            "kernel void saxpy(global int *y) { *y = OWN; }\n")
        self.write("own/heddle/gfx.h", "#define OWN 7\n")
        result = self.printed("y", "saxpy", "--global", 1, "-I", "own", "y=zeros:1")
        self.assertEqual(result.tolist(), [7])


class Coordinates(TensorTest):
    daemon_arguments = ("--cpu-partitions", 2)

    def run_and_check(self, *options):
        grid, local = np.array([12, 6, 8]), np.array([4, 3, 2])
        report = self.heddle_json("run", SOURCE, "coordinates", "--global", "12,6,8", "--local",
                                  "4,3,2", "out=zeros:8x6x12x3", "--print", "out", *options)
        ids = np.stack(np.mgrid[:8, :6, :12][::-1], -1)
        expected = np.broadcast_arrays(grid // local, ids // local, local, ids % local)
        np.testing.assert_array_equal(report["data"]["out"], np.stack(expected, -1))
        return report

    def test_whole_and_resumable(self):
        self.run_and_check("--device", self.device)
        self.run_and_check("--device", self.device, "--active-groups", 5)

    @needs_cpu
    def test_split(self):
        shares = self.run_and_check("--device", "0,1")["devices"]
        self.assertEqual([share["groups"] > 0 for share in shares], [True, True])


class Inspecting(InspectionTest):
    def values(self, verb, *arguments):
        items = self.ask(verb, *arguments)["values" if verb == "print" else verb]
        return {item["name"]: item["value"] for item in items}

    def test_a_tensor_prints_with_its_shape_and_is_indexed(self):
        self.start(*AFFINE, "x=tensor:2x2x3x4+2:iota:50", "y=zeros:2x2x3x4",
                   "--break", f"{line_of('store')} if tensor_at(x, n, h, w, c) == 31")
        shown = "2x2x3x4 at 2 [2, 3, 4, 5, 6, 7, 8, 9, ...]"
        self.assertEqual(self.values("print", "x"), {"x": shown})
        local = self.values("locals")
        self.assertEqual((local["x"], local["y"][:9]), (shown, "2x2x3x4 ["))
        self.assertNotIn("x_shape", local)
        self.assertEqual(
            self.rows("--where", "$stopped", "--select", "n, h, w, c, x[1], tensor_flat(x, 1), "
                      "tensor_index(x, 1, 1, 2, 3), tensor_length(x), tensor_shape(x).w"),
            [(1, 0, 1, 1, 1, 3, 47, 48, 3)])
        self.assertIn("name of a tensor", self.text("print", "tensor_flat(n, 0)", status=2).stderr)

        self.text("set", "tensor_at(x, 1, 1, 2, 3) = 0", "--where", "$stopped")
        self.text("until", line_of("helper"), "--where", "$stopped")
        self.assertEqual(self.values("locals")["t"], shown)
        self.assertEqual(self.values("print", "t[49]"), {"t[49]": 0})
