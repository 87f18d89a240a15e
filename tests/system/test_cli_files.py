"""Data files in and out of `heddle run`, against NumPy."""

import io
import json
import os
import resource

import numpy as np
from harness import SystemTest
from numpy.testing import assert_array_equal

SOURCE = """
typedef struct { uchar id; float3 at; short mass; } particle;
typedef struct { float3 corners[2]; } segment;
kernel void hold(global T *x) {}
kernel void move(global particle *x) {
  x[get_global_id(0)].at.z += x[get_global_id(0)].id * x[get_global_id(0)].mass;
}
"""


class FileTest(SystemTest):
    def setUp(self):
        super().setUp()
        self.use_class_daemon()
        self.write("k.cl", SOURCE)

    def hold(self, of, *words, **options):
        return self.run_kernel("k.cl", "hold", f"-DT={of}", "--global", 1, *words, **options)

    def save(self, array, version=None):
        with open(self.directory / "in.npy", "wb") as file:
            np.lib.format.write_array(file, array, version)

    def through(self, of, name="in.npy"):
        self.hold(of, f"x=@{name}", "--out", "x=out.npy")
        return np.load(self.directory / "out.npy")

    def test_npy_of_every_type_order_and_version(self):
        numbers = np.arange(24).reshape(2, 3, 4)
        for index, dtype in enumerate(["<f4", ">f4", "<f2", ">f8", "i1", ">i2", "<u4", ">u8", "?"]):
            for order in "CF":
                with self.subTest(dtype=dtype, order=order):
                    array = numbers.astype(dtype, order=order)
                    self.save(array, (index % 3 + 1, 0))
                    assert_array_equal(self.through("float"), array.astype("f4"), strict=True)

    def test_npy_without_axes(self):
        self.save(np.array(2.5))
        assert_array_equal(self.through("float"), np.array(2.5, "f4"), strict=True)

    def test_npy_lanes(self):
        points = np.arange(300000, dtype="f4").reshape(-1, 3)
        for array in (points, np.asfortranarray(points)):
            self.save(array)
            assert_array_equal(self.through("float3"), points, strict=True)
        self.save(np.array([1 + 2j, 3 - 4j], ">c16"))
        assert_array_equal(self.through("float2"), [[1, 2], [3, -4]])
        self.assertIn("2 numbers", self.hold("float", "x=@in.npy", status=2).stderr)

    def test_doubles_are_rounded(self):
        numbers = np.random.default_rng(1).normal(size=(50000, 2))
        numbers[-1] = np.inf, np.nan
        self.save(numbers)
        assert_array_equal(self.through("float2"), numbers.astype("f4"), strict=True)
        numbers[40000, 1] = 1e39
        self.save(numbers)
        self.assertIn("element [40000, 1]", self.hold("float", "x=@in.npy", status=2).stderr)

    def test_conversions_that_change_a_value_are_refused(self):
        for of, value in [("int", 0.5), ("int", np.nan), ("int", 2.0**31), ("float", 1e300)]:
            with self.subTest(of=of, value=value):
                self.save(np.asfortranarray([[0, 0, 0], [value, 0, 0]]))
                self.assertIn("element [1, 0]", self.hold(of, "x=@in.npy", status=2).stderr)

    def test_damaged_files_are_refused(self):
        self.save(np.zeros(100, "f4"))
        self.write("short.npy", (self.directory / "in.npy").read_bytes()[:-1])
        self.write("odd.bin", bytes(7))
        self.write("x.dat", bytes(8))
        self.save(np.array([None]))
        for name, message in [("short.npy", "cut short"), ("odd.bin", "not a whole number"),
                              ("in.npy", "Python objects"), ("x.dat", "bin:x.dat"),
                              (".", "Is a directory")]:
            with self.subTest(name):
                self.assertIn(message, self.hold("float", f"x=@{name}", status=2).stderr)

    def test_structs(self):
        records = np.array([(10, (1, 2, 3), 2), (-20, (4, 5, 6), 3)],
                           [("mass", ">i8"), ("at", "f8", 3), ("id", "i4")])
        self.save(records)
        run = self.run_kernel("k.cl", "move", "-DT=float", "--global", 2, "x=@in.npy", "--json",
                              "--out", "x=out.npy", "--out", "x=out.csv", "--print", "x")
        moved = np.load(self.directory / "out.npy")
        self.assertEqual(moved.dtype, np.dtype({
            "names": ["id", "at", "mass"], "formats": ["u1", ("f4", 3), "i2"],
            "offsets": [0, 16, 32], "itemsize": 48}))
        assert_array_equal(moved["at"], [[1, 2, 23], [4, 5, -54]])
        self.assertEqual(json.loads(run.stdout)["data"]["x"][1],
                         {"id": 3, "at": [4, 5, -54], "mass": -20})
        self.assertEqual((self.directory / "out.csv").read_text(),
                         "id,at[0],at[1],at[2],mass\n2,1,2,23,10\n3,4,5,-54,-20\n")
        assert_array_equal(self.through("particle", "out.csv"), moved)

    def test_arrays_of_pyopencl_types(self):
        def vector(lanes):
            """The dtype of pyopencl.cltypes.float2, float3 or float4."""
            fields = [(("xyzw"[lane], f"s{lane}"), "f4") for lane in range(lanes)]
            return np.dtype(fields + [("padding0", "f4")] * (lanes == 3))

        numbers = np.arange(8, dtype="f4").reshape(2, 4)
        for lanes in (3, 4):
            self.save(numbers.view(vector(lanes))[:, 0])
            for of in ("float", f"float{lanes}"):
                assert_array_equal(self.through(of), numbers[:, :lanes], strict=True)
        records = np.zeros(1, np.dtype({
            "names": ["id", "at", "mass"], "formats": ["u1", vector(3), "i2"],
            "offsets": [0, 16, 32], "itemsize": 48}))
        records[0] = 7, (1, 2, 3, 0), -5
        self.save(records)
        self.assertEqual(self.hold("particle", "x=@in.npy", "--print", "x").stdout.split()[5:],
                         ["7", "1", "2", "3", "-5"])
        self.save(numbers.reshape(1, 8).view([("corners", vector(3), 2)])[:, 0])
        assert_array_equal(self.through("segment")["corners"][0, :, :3], numbers[:, :3])

    def test_fields_name_a_vectors_lanes(self):
        self.save(np.array([(2, 1)], [("y", "f4"), ("x", "f4")]))
        assert_array_equal(self.through("float2"), [[1, 2]])

    def test_a_heading_from_savetxt_names_members(self):
        np.savetxt(self.directory / "in.txt", [[-5, 1, 2, 3, 7]], footer="end",
                   header="mass at[0] at[1] at[2] id")
        read = self.through("particle", "in.txt")
        self.assertEqual((read["id"][0], read["mass"][0]), (7, -5))

    def test_an_option_settles_an_ambiguous_table(self):
        self.write("in.csv", "12,05\r\n13,25\r\n")
        self.assertIn("--table x=decimal-comma", self.hold("float", "x=@in.csv", status=2).stderr)
        run = self.hold("float", "x=@in.csv", "--table", "x=decimal-comma", "--print", "x")
        self.assertEqual(run.stdout, "12.05\n13.25\n")
        for table, message in [("y=index", "no argument 'y'"), ("x=comma", "is none of"),
                               ("x=index,no-index", "contradict"), ("index", "NAME=WORD")]:
            self.assertIn(message,
                          self.hold("float", "x=@in.csv", "--table", table, status=2).stderr)

    def test_text_is_shortest_and_exact(self):
        bits = np.random.default_rng(1).integers(0, 2**32, 3000, "u4")
        numbers = bits.view("f4")[np.isfinite(bits.view("f4"))][:2000].reshape(-1, 4)
        self.save(numbers)
        for name, separator in [("out.csv", ","), ("out.tsv", "\t"), ("out.txt", " ")]:
            self.hold("float", "x=@in.npy", "--out", f"x={name}")
            shortest = [[float(str(number)) for number in row] for row in numbers]
            assert_array_equal(np.loadtxt(self.directory / name, delimiter=separator), shortest)
            assert_array_equal(self.through("float", name), numbers, strict=True)

    def test_spreadsheet_export(self):
        self.write("in.CSV", "\ufeffTitle\r\n\r\na;b\r\n1,5;2\r\n3;\"4\"\r\n;\r\n")
        run = self.hold("float", "x=@in.CSV", "--print", "x")
        self.assertEqual(run.stdout, "1.5 2\n3 4\n")
        self.assertIn("data starts on line 4", run.stderr)

    def test_raw(self):
        padded = np.array([[1, 2, 3, 0], [4, 5, 6, 0]], "f4")
        self.write("in.bin", padded.tobytes())
        assert_array_equal(self.through("float3", "in.bin"), padded[:, :3])
        self.hold("float3", "x=@out.npy", "--out", "x=out.bin")
        self.assertEqual((self.directory / "out.bin").read_bytes(), padded.tobytes())

    def test_json_spells_what_it_cannot_hold(self):
        for of, array, expected in [
                ("float", np.array([0.1, np.nan, -np.inf], "f4"), [0.1, "NaN", "-Infinity"]),
                ("long", np.array([2**53, -2**53 - 1]), [2**53, str(-2**53 - 1)])]:
            self.save(array)
            run = self.hold(of, "x=@in.npy", "--print", "x", "--json")
            self.assertEqual(json.loads(run.stdout)["data"], {"x": expected})

    def test_pipes(self):
        self.save(np.arange(3))
        reader, writer = os.pipe()
        with open(writer, "wb") as pipe:
            pipe.write((self.directory / "in.npy").read_bytes())
        with open(reader, "rb") as pipe:
            run = self.hold("int", "x=@npy:-", "--out", "x=/dev/stdout", stdin=pipe)
        self.assertEqual(run.stdout, "0\n1\n2\n")

        os.mkfifo(self.directory / "fifo.npy")
        with open(os.open(self.directory / "fifo.npy", os.O_RDONLY | os.O_NONBLOCK), "rb") as fifo:
            self.hold("int", "x=iota:3", "--out", "x=fifo.npy")
            assert_array_equal(np.load(io.BytesIO(fifo.read())), np.arange(3))

    def test_redirected_stdout_is_appended_to(self):
        with open(self.write("log", "before\n"), "a") as log:
            self.hold("int", "x=iota:2", "--out", "x=/dev/stdout", stdout=log)
        self.assertEqual((self.directory / "log").read_text(), "before\n0\n1\n")

    def test_bad_destinations_are_refused_before_the_job(self):
        self.start_daemon()  # without the jobs of other tests
        for words in (["x=absent/out.npy"], ["x=out.xyz"], ["out.npy"], ["x=-", "--json"],
                      ["x=out.npy", "--out", "x=./out.npy"]):
            with self.subTest(words):
                self.hold("int", "x=iota:2", "--out", *words, status=2)
        self.assertEqual(self.heddle_json("jobs")["jobs"], [])

    def test_a_failed_write_changes_no_file(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

        self.write("results/a.bin", "old")
        run = self.hold("int", "x=fill:200000:1000000", "--out", "x=results/a.bin",
                        "--out", "x=results/b.csv", status=1, preexec_fn=limit_file_size)
        self.assertIn("cannot write results/b.csv", run.stderr)
        self.assertEqual(os.listdir(self.directory / "results"), ["a.bin"])
        self.assertEqual((self.directory / "results/a.bin").read_text(), "old")

    def test_a_full_device_is_an_error(self):
        self.assertIn("No space", self.hold("int", "x=iota:2", "--out", "x=/dev/full",
                                            status=1).stderr)
        with open("/dev/full", "w") as full:
            self.hold("int", "x=iota:2", "--print", "x", stdout=full, status=1)
