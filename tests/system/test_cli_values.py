"""What `heddle run` gives a kernel for each kind of value, and how it refuses wrong ones."""

import numpy as np
from harness import SystemTest
from numpy.testing import assert_array_equal

SOURCE = """
typedef struct { uchar id; float3 at; short taps[2][2]; union { int whole; float real; };
                 struct { long big; } inner; } params;
kernel void echo(T value, global T *out) { *out = value; }
kernel void hold(global T *x) {}
kernel void pair(global T *x, constant T *y) {}
kernel void unpack(params p, global float *out) {
  float all[] = {p.id, p.at.x, p.at.z, p.taps[1][0], p.real, p.inner.big};
  for (int i = 0; i < 6; i++) out[i] = all[i];
}
kernel void saxpy(int count, float scale, global const float *x, global float *y) {
  int i = get_global_id(0);
  if (i < count) y[i] += scale * x[i];
}
kernel void reverse(global int *x, local int *tmp) {
  int i = get_local_id(0), n = get_local_size(0);
  tmp[n + i] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = tmp[2 * n - 1 - i];
}
kernel void is_null(global int *x, global int *out) { *out = x == 0; }
"""


class ValueTest(SystemTest):
    def setUp(self):
        super().setUp()
        self.use_class_daemon()
        self.write("k.cl", SOURCE)

    def run_one(self, kernel, *words, of="float", **options):
        return self.run_kernel("k.cl", kernel, f"-DT={of}", "--global", 1, *words, **options)

    def result(self, kernel, name, *words, of="float"):
        self.run_one(kernel, *words, "--out", f"{name}=out.npy", of=of)
        return np.load(self.directory / "out.npy")

    def test_scalars_and_vectors(self):
        for of, text, expected in [
                ("char", "-128", np.array([-128], "i1")),
                ("ulong", "0xffffffffffffffff", np.array([2**64 - 1], "u8")),
                ("float", "1e-3", np.array([1e-3], "f4")),
                ("float3", "1,-inf,nan", np.array([[1, -np.inf, np.nan]], "f4"))]:
            with self.subTest(of):
                actual = self.result("echo", "out", f"value={text}", "out=zeros:1", of=of)
                assert_array_equal(actual, expected, strict=True)

    def test_struct(self):
        value = "p={id: 7, at: [1, 2, 3], taps: [[4, 5], [6, 8]], real: 0.5, inner: {big: -9}}"
        assert_array_equal(self.result("unpack", "out", value, "out=zeros:6"),
                           [7, 1, 3, 6, 0.5, -9])

    def test_a_value_by_its_bytes(self):
        echoed = self.result("echo", "out", "value=bytes:3412C07f", "out=zeros:1")
        self.assertEqual(echoed.tobytes(), bytes.fromhex("3412c07f"))
        for digits, message in [("00803f", "4 bytes"), ("0000803", "two hex"), ("0x00", "two hex")]:
            self.assertIn(message, self.run_one("echo", f"value=bytes:{digits}", "out=zeros:1",
                                                status=2).stderr)

    def test_two_arguments_share_a_buffer(self):
        assert_array_equal(
            self.result("saxpy", "x", "count=1", "scale=2", "x=fill:1:5", "y=same:x"), [15])
        for other, message in [("y", "earlier"), ("count", "earlier"), ("z", "unknown argument")]:
            self.assertIn(message, self.run_one("saxpy", "count=1", "scale=2", f"x=same:{other}",
                                                "y=zeros:1", status=2).stderr)

    def test_made_buffers(self):
        for of, text, expected in [
                ("float", "zeros:2x3", np.zeros((2, 3), "f4")),
                ("float", "fill:100000:7", np.full(100000, 7, "f4")),
                ("char", "iota:3x100", np.arange(300).astype("i1").reshape(3, 100)),
                ("float3", "iota:5", np.arange(15, dtype="f4").reshape(5, 3)),
                ("float3", "fill:2:9", np.full((2, 3), 9, "f4")),
                ("float3", "fill:2:1,2,3", np.array([[1, 2, 3]] * 2, "f4"))]:
            with self.subTest(of=of, text=text):
                assert_array_equal(self.result("hold", "x", f"x={text}", of=of), expected,
                                   strict=True)

    def test_random_is_uniform_and_repeatable(self):
        words = ("x=random:10000", "y=random:10000")
        x = self.result("pair", "x", *words)
        self.assertTrue(0 <= x.min() and x.max() < 1)
        self.assertLess(np.abs(np.histogram(x, 10, (0, 1))[0] - 1000).max(), 150)
        assert_array_equal(self.result("pair", "x", *words), x)
        for other in (self.result("pair", "y", *words),
                      self.result("pair", "x", *words, "--seed", 1)):
            self.assertLess(abs(np.corrcoef(x, other)[0, 1]), 0.05)

    def test_local_memory(self):
        self.run_kernel("k.cl", "reverse", "-D", "T=float", "--groups", 3, "--local", 4,
                        "x=iota:3x4", "tmp=local:2*$local", "--out", "x=out.npy")
        assert_array_equal(np.load(self.directory / "out.npy"),
                           np.arange(12).reshape(3, 4)[:, ::-1])

    def test_null(self):
        assert_array_equal(self.result("is_null", "out", "x=null", "out=zeros:1"), [1])

    def test_wrong_arguments_are_named_with_the_signature(self):
        self.start_daemon()  # without the jobs of other tests
        good = ["count=1", "scale=2", "x=zeros:1", "y=zeros:1"]
        for words, message in [
                (good[:2], "missing arguments 'x', 'y'"),
                (good + ["cuont=1"], "did you mean 'count'?"),
                (good + ["count=2"], "'count' is given twice"),
                (good + ["7"], "'7' is not NAME=VALUE"),
                (good[1:] + ["count=1.5"], "argument 'count': 1.5 is not a whole number"),
                (good[1:] + ["count=3e9"], "outside the range of int"),
                (good[1:] + ["count=zeros:1"], "takes a value of type int"),
                (good[:3] + ["y=5"], "argument 'y': '5' is not a buffer"),
                (good[:3] + ["y=zeros:0"], "no elements"),
                (good[:3] + ["y=fill:4"], "value to fill with is missing"),
                (good[:3] + ["y=zeros:99999999999x99999999999"], "too large"),
                (good[:3] + ["y=@absent.npy"], "cannot read absent.npy"),
                (good[:3] + ["y=buf:absent"], "absent"),
                (good + ["--print", "z"], "unknown argument 'z'"),
                (good + ["--keep", "count=c"], "'count' is not a buffer")]:
            with self.subTest(message):
                errors = self.run_one("saxpy", *words, status=2).stderr
                self.assertIn(message, errors)
                self.assertIn("saxpy(int count, float scale, ", errors)
        self.assertEqual(self.heddle_json("jobs")["jobs"], [])

    def test_kept_buffers_are_type_checked(self):
        self.run_one("hold", "x=iota:6", "--keep", "x=six")
        assert_array_equal(self.result("hold", "x", "x=buf:six", of="float2"), np.arange(6))
        self.assertIn("holds", self.run_one("hold", "x=buf:six", of="char", status=2).stderr)
        self.assertIn("whole number",
                      self.run_one("hold", "x=buf:six", of="float4", status=2).stderr)
