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


def convolve(picture, weights, padding="constant"):
    """The middle of the full convolution, over the first two axes."""
    height, width = weights.shape
    margins = [(height // 2, (height - 1) // 2), (width // 2, (width - 1) // 2)]
    padded = np.pad(picture, margins + [(0, 0)] * (picture.ndim - 2), padding)
    windows = np.lib.stride_tricks.sliding_window_view(padded, weights.shape, (0, 1))
    return (windows * weights[::-1, ::-1]).sum((-2, -1))


class BundledKernels(SystemTest):
    daemon_arguments = ()

    def setUp(self):
        super().setUp()
        self.use_class_daemon(*self.daemon_arguments)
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

    def check_product(self, kernel, block=1):
        for m, n, k in ((1, 1, 1), (16, 16, 16), (17, 33, 15), (3, 70, 129), (211, 97, 301),
                        (130, 132, 36)):
            with self.subTest(m=m, n=n, k=k):
                a, b = self.random_file("a.npy", m, k), self.random_file("b.npy", k, n)
                result = self.output("c", KERNELS / "matmul.cl", kernel,
                                     "--items", f"{-(-n // block)},{-(-m // block)}",
                                     f"m={m}", f"n={n}", f"k={k}", "a=@a.npy", "b=@b.npy",
                                     f"c=fill:{m}x{n}:99")
                np.testing.assert_allclose(result, a @ b, rtol=0, atol=2e-7 * k)

    def test_matmul(self):
        self.check_product("matmul")

    def test_matmul_tiled(self):
        self.check_product("matmul_tiled")

    def test_matmul_vector(self):
        self.check_product("matmul_vector", block=8)

    def test_matmul_blocked(self):
        self.check_product("matmul_blocked", block=8)

    def test_mandelbrot(self):
        width, height, span = 101, 67, 101 / 32
        result = self.output("steps", KERNELS / "mandelbrot.cl", "mandelbrot",
                             "--items", f"{width},{height}", f"width={width}", f"height={height}",
                             "centre=-0.5,0.25", f"span={span}", "limit=200",
                             f"steps=zeros:{height}x{width}")
        np.testing.assert_array_equal(result, escape_steps(width, height, (-0.5, 0.25), span, 200))
        self.assertEqual((result.min(), result.max()), (1, 200))

    def test_reduction(self):
        for n, groups, local in ((1, 1, 64), (1000, 1, 37), (50, 3, 37), (100003, 7, 64)):
            with self.subTest(n=n, groups=groups, local=local):
                x = self.random.integers(-99, 100, n)  # so that every order of adding is exact
                np.save(self.directory / "x.npy", x)
                sums = self.output("sums", KERNELS / "reduction.cl", "reduction", "--groups",
                                   groups, "--local", local, f"n={n}", "x=@x.npy",
                                   f"sums=fill:{groups}:0.5", "partial=local:$local")
                self.assertEqual(sums.sum(), x.sum())

    def scan(self, n, groups, local, source, result, totals):
        self.run_kernel(KERNELS / "scan.cl", "scan", "--groups", groups, "--local", local, f"n={n}",
                        f"x=@{source}", f"y=fill:{n}:99", f"totals=fill:{groups}:99",
                        "scratch=local:2*$local", "--out", f"y={result}",
                        "--out", f"totals={totals}")

    def test_scan(self):
        for n, groups, local in ((1, 1, 64), (1000, 1, 37), (5, 4, 37), (100003, 70, 64)):
            with self.subTest(n=n, groups=groups, local=local):
                x = self.random.integers(0, 2**32, n, np.uint32)
                np.save(self.directory / "x.npy", x)
                self.scan(n, groups, local, "x.npy", "y.npy", "totals.npy")
                self.scan(groups, 1, local, "totals.npy", "running.npy", "total.npy")
                y = self.output("y", KERNELS / "scan.cl", "scan_add", "--groups", groups,
                                "--local", 64, f"n={n}", "running=@running.npy", "y=@y.npy")
                np.testing.assert_array_equal(y, np.cumsum(x, dtype=np.uint32))

    def test_histogram(self):
        for n, bins, groups, local in ((5, 1, 1, 64), (1000, 100, 3, 37), (100003, 7, 5, 64)):
            with self.subTest(n=n, bins=bins, groups=groups, local=local):
                # Rounding decides the bin of a value on an inner edge, so none is near one.
                place = self.random.integers(-2, bins + 2, n) + self.random.uniform(0.1, 0.9, n)
                x = (-1.5 + place * 4.5 / bins).astype(np.float32)
                x[:4] = -1.5, 3, np.nan, np.inf
                np.save(self.directory / "x.npy", x)
                counts = self.output("counts", KERNELS / "histogram.cl", "histogram", "--groups",
                                     groups, "--local", local, f"n={n}", f"bins={bins}", "low=-1.5",
                                     "high=3", "x=@x.npy", f"counts=zeros:{bins}",
                                     f"tally=local:{bins}")
                np.testing.assert_array_equal(counts, np.histogram(x, bins, (-1.5, 3))[0])

    def test_transpose(self):
        for rows, columns in ((1, 1), (16, 16), (1, 100), (33, 15), (211, 97)):
            with self.subTest(rows=rows, columns=columns):
                a = self.random_file("a.npy", rows, columns)
                b = self.output("b", KERNELS / "transpose.cl", "transpose", "--items",
                                f"{columns},{rows}", f"rows={rows}", f"columns={columns}",
                                "a=@a.npy", f"b=fill:{columns}x{rows}:99")
                np.testing.assert_array_equal(b, a.T)

    def test_convolution(self):
        for width, height, across, down in ((1, 1, 1, 1), (3, 2, 7, 9), (33, 17, 4, 2),
                                            (101, 67, 5, 3)):
            with self.subTest(width=width, height=height, filter=(across, down)):
                picture = self.random_file("picture.npy", height, width)
                weights = self.random_file("filter.npy", down, across)
                result = self.output("result", KERNELS / "convolution.cl", "convolution", "--items",
                                     f"{width},{height}", "--local", "8,4", f"width={width}",
                                     f"height={height}", f"filter_width={across}",
                                     f"filter_height={down}", "picture=@picture.npy",
                                     "filter=@filter.npy", f"result=fill:{height}x{width}:99")
                np.testing.assert_allclose(result, convolve(picture, weights), rtol=0, atol=1e-5)

    def test_softmax(self):
        for rows, columns, local in ((1, 1, 64), (5, 20, 37), (13, 1001, 64)):
            with self.subTest(rows=rows, columns=columns, local=local):
                # The exponential of these overflows in single precision.
                x = self.random.uniform(190, 200, (rows, columns)).astype(np.float32)
                np.save(self.directory / "x.npy", x)
                y = self.output("y", KERNELS / "softmax.cl", "softmax", "--groups", rows + 1,
                                "--local", local, f"rows={rows}", f"columns={columns}", "x=@x.npy",
                                f"y=fill:{rows}x{columns}:99", "partial=local:$local")
                powers = np.exp(x.astype(np.float64))
                np.testing.assert_allclose(y, powers / powers.sum(1, keepdims=True), rtol=1e-5)

    def test_blur(self):
        for width, height, sigma, radius in ((5, 4, 0, 0), (3, 2, 1.5, 5), (53, 37, 0.8, 3)):
            with self.subTest(width=width, height=height, sigma=sigma):
                source = self.random_file("source.npy", height, width, 4)
                target = self.output("target", KERNELS / "blur.cl", "blur", "--items",
                                     f"{width},{height}", "--local", "8,4", f"sigma={sigma}",
                                     "source=@source.npy", f"target=image:{width}x{height}:rgba32f")
                bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / (sigma or 1)) ** 2)
                expected = convolve(source, np.outer(bell, bell) / bell.sum() ** 2, "edge")
                np.testing.assert_allclose(target, expected, rtol=0, atol=1e-5)


class BundledKernelsWithSeparateMemory(BundledKernels):
    daemon_arguments = ("--separate-memory",)
