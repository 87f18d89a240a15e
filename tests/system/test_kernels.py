"""The bundled kernels against NumPy, on sizes that no group or tile divides."""

import numpy as np

from harness import KERNELS, SystemTest


def escape_steps(width, height, centre, span, limit):
    """In single precision, like the kernel: `span / width` must be exact."""
    pixel = np.float32(span / width)
    y, x = np.mgrid[:height, :width].astype(np.float32)
    c_real = np.float32(centre[0]) + pixel * (x - np.float32(width / 2))
    c_imaginary = np.float32(centre[1]) + pixel * (np.float32(height / 2) - y)
    real, imaginary = np.zeros_like(x), np.zeros_like(x)
    steps = np.zeros(x.shape, np.uint32)
    inside = np.ones(x.shape, bool)
    with np.errstate(all="ignore"):
        for _ in range(limit):
            inside &= real * real + imaginary * imaginary <= 4
            steps += inside
            real, imaginary = (real * real - imaginary * imaginary + c_real,
                               2 * real * imaginary + c_imaginary)
    return steps


class BundledKernels(SystemTest):
    daemon_arguments = ()

    def setUp(self):
        super().setUp()
        self.start_daemon(*self.daemon_arguments)
        self.random = np.random.default_rng(1)

    def random_file(self, name, *shape):
        values = self.random.uniform(-1, 1, shape).astype(np.float32)
        np.save(self.directory / name, values)
        return values.astype(np.float64)

    def output(self, name, *arguments):
        self.run_kernel(*arguments, "--out", f"{name}=out.npy")
        return np.load(self.directory / "out.npy")

    def test_saxpy(self):
        for n in (1, 63, 100003):
            with self.subTest(n=n):
                x, y = self.random_file("x.npy", n), self.random_file("y.npy", n)
                result = self.output("y", KERNELS / "saxpy.cl", "saxpy", "--items", n, "--local",
                                     64, f"n={n}", "a=-2.5", "x=@x.npy", "y=@y.npy")
                np.testing.assert_allclose(result, -2.5 * x + y, rtol=0, atol=1e-6)

    def check_product(self, kernel):
        for m, n, k in ((1, 1, 1), (16, 16, 16), (17, 33, 15), (3, 70, 129), (211, 97, 301)):
            with self.subTest(m=m, n=n, k=k):
                a, b = self.random_file("a.npy", m, k), self.random_file("b.npy", k, n)
                result = self.output("c", KERNELS / "matmul.cl", kernel, "--items", f"{n},{m}",
                                     f"m={m}", f"n={n}", f"k={k}", "a=@a.npy", "b=@b.npy",
                                     f"c=fill:{m}x{n}:99")
                np.testing.assert_allclose(result, a @ b, rtol=0, atol=2e-7 * k)

    def test_matmul(self):
        self.check_product("matmul")

    def test_matmul_tiled(self):
        self.check_product("matmul_tiled")

    def test_mandelbrot(self):
        width, height, span = 101, 67, 101 / 32
        result = self.output("steps", KERNELS / "mandelbrot.cl", "mandelbrot",
                             "--items", f"{width},{height}", f"width={width}", f"height={height}",
                             "centre=-0.5,0.25", f"span={span}", "limit=200",
                             f"steps=zeros:{height}x{width}")
        np.testing.assert_array_equal(result, escape_steps(width, height, (-0.5, 0.25), span, 200))
        self.assertEqual((result.min(), result.max()), (1, 200))


class BundledKernelsWithSeparateMemory(BundledKernels):
    daemon_arguments = ("--separate-memory",)
