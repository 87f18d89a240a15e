"""Images, samplers and PNG files through `heddle run`, against NumPy and a model of PNG."""

import struct
import zlib

import numpy as np
import png_model as png
from harness import SystemTest
from numpy.testing import assert_allclose, assert_array_equal

SOURCE = """
#define AT ((int2)(get_global_id(0), get_global_id(1)))
#define FLAT ((get_global_id(2) * get_global_size(1) + AT.y) * get_global_size(0) + AT.x)
kernel void bytes(global uchar *x) {}
kernel void words(global ushort *x) {}
kernel void floats(global float *x) {}
kernel void triples(global float3 *x) {}
kernel void quads(global uchar4 *x) {}
kernel void hold(read_only image2d_t x) {}
kernel void invert(read_only image2d_t x, write_only image2d_t o) {
  float4 pixel = read_imagef(x, AT);
  write_imagef(o, AT, (float4)(1 - pixel.xyz, pixel.w));
}
uint4 fetch(read_only image2d_t x) { return read_imageui(x, AT); }
kernel void count(read_only image2d_t x, global uint4 *y) { y[FLAT] = fetch(x); }
kernel void volume(read_only image3d_t x, global float4 *y) {
  y[FLAT] = read_imagef(x, (int4)(AT, get_global_id(2), 0));
}
kernel void layers(write_only image2d_array_t o) {
  write_imagei(o, (int4)(AT, get_global_id(2), 0), -(int)FLAT);
}
kernel void between(read_only image2d_t x, sampler_t s, float scale, global float *y) {
  y[FLAT] = read_imagef(x, s, (float2)((AT.x + 1) * scale, 0.5f)).x;
}
"""
HEIGHT, WIDTH = 9, 11


def noise(channels, depth=8):
    samples = np.random.default_rng(depth).integers(2 ** depth, size=(HEIGHT, WIDTH, channels))
    return samples.astype(np.uint16 if depth == 16 else np.uint8)


class ImageCase(SystemTest):
    def setUp(self):
        super().setUp()
        self.use_class_daemon()
        self.write("k.cl", SOURCE)

    def launch(self, kernel, *words, grid=f"{WIDTH}x{HEIGHT}", **options):
        return self.run_kernel("k.cl", kernel, "--global", grid, *words, **options)

    def result(self, name, kernel, *words, **options):
        self.launch(kernel, *words, "--out", f"{name}=out.npy", **options)
        return np.load(self.directory / "out.npy")

    def picture(self, name, kernel, *words):
        self.launch(kernel, *words, "--out", f"{name}=out.png")
        return png.decode((self.directory / "out.png").read_bytes())

    def read(self, kernel, contents):
        self.write("in.png", contents)
        return self.result("x", kernel, "x=@in.png")

    def save(self, array):
        np.save(self.directory / "in.npy", array)

    def assert_refused(self, message, kernel, *words):
        self.assertIn(message, self.launch(kernel, *words, status=2).stderr)


class PngTest(ImageCase):
    def test_every_colour_type_and_depth_keeps_its_samples(self):
        gamma = png.chunk(b"gAMA", struct.pack(">I", 100000))
        kinds = [(png.GREY, depth) for depth in (1, 2, 4)]
        kinds += [(colour, depth) for colour in (png.GREY, png.GREY_ALPHA, png.RGB, png.RGBA)
                  for depth in (8, 16)]
        for colour, depth in kinds:
            samples = noise(png.CHANNELS[colour], depth)
            expected = samples.squeeze() * max(255 // (2 ** depth - 1), 1)
            for interlaced in (False, True):
                with self.subTest(colour=colour, depth=depth, interlaced=interlaced):
                    contents = png.encode(samples, depth, colour, interlaced, gamma)
                    assert_array_equal(self.read("words", contents), expected)

    def test_palettes_and_transparency(self):
        for depth in (2, 8):
            colours = np.random.default_rng(1).integers(256, size=(2 ** depth, 4)).astype(np.uint8)
            colours[3:, 3] = 255
            indices = noise(1, depth)
            palette = png.chunk(b"PLTE", colours[:, :3].tobytes())
            alphas = png.chunk(b"tRNS", colours[:3, 3].tobytes())
            for extra, channels in ((palette, 3), (palette + alphas, 4)):
                contents = png.encode(indices, depth, png.PALETTE, extra=extra)
                assert_array_equal(self.read("bytes", contents),
                                   colours[indices[..., 0], :channels])
        grey = noise(1)
        clear = png.chunk(b"tRNS", struct.pack(">H", grey[0, 0, 0]))
        assert_array_equal(self.read("quads", png.encode(grey, 8, png.GREY, extra=clear)),
                           np.dstack([grey] * 3 + [np.where(grey == grey[0, 0], 0, 255)]))

    def test_pixels_fill_vectors_but_are_never_cut(self):
        rgb = noise(3)
        contents = png.encode(rgb, 8, png.RGB)
        assert_array_equal(self.read("triples", contents), rgb)
        assert_array_equal(self.read("quads", contents),
                           np.dstack([rgb, np.full_like(noise(1), 255)]))
        self.write("in.png", png.encode(noise(4), 8, png.RGBA))
        self.assert_refused("RGBA, which 3 numbers cannot hold", "triples", "x=@in.png")
        self.write("in.png", png.encode(noise(1, 16), 16, png.GREY))
        self.assert_refused("outside the range of uchar", "bytes", "x=@in.png")

    def test_buffers_are_written(self):
        for kernel, channels, depth in [("bytes", 1, 8), ("bytes", 2, 8), ("quads", 4, 8),
                                        ("words", 3, 16), ("triples", 3, 8), ("floats", 1, 16)]:
            with self.subTest(kernel=kernel, channels=channels):
                samples = noise(channels, depth)
                self.save(samples)
                written = self.picture("x", kernel, "x=@in.npy")
                assert_array_equal(written, samples)
                self.assertEqual(written.dtype, samples.dtype)

    def test_what_is_no_picture_is_refused_and_replaces_nothing(self):
        self.start_daemon()  # without the jobs of other tests
        old = self.write("out.png", "old")
        self.assert_refused("give the buffer a shape", "bytes", "x=zeros:99", "--out", "x=out.png")
        self.assertEqual(self.heddle_json("jobs")["jobs"], [])
        self.assert_refused("0.5 is not a whole", "floats", "x=fill:2x2:0.5", "--out", "x=out.png")
        self.assertEqual(old.read_text(), "old")

    def test_damaged_and_huge_files_are_refused(self):
        good = png.encode(noise(3), 8, png.RGB)
        rest = png.chunk(b"IDAT", zlib.compress(bytes(100))) + png.chunk(b"IEND", b"")
        late_sum = png.chunk(b"IDAT", zlib.compress(b"\0a")[:-4]) + png.chunk(b"IDAT", b"bad!")
        for contents, message in [
            (png.header(1, 1, 8, png.GREY) + late_sum + png.chunk(b"IEND", b""), "data check"),
            (b"", "empty"),
            (good[:5], "cut short"),
            (good[:100], "cut short"),
            (good[:-6], "cut short"),
            (good[:100] + bytes([good[100] ^ 1]) + good[101:], "damaged"),
            (good.replace(b"\r\n", b"\n"), "line ends"),
            (b"\xff\xd8\xff\xe0" + bytes(20), "JPEG"),
            (png.header(16000, 16000, 8, png.RGBA) + rest, "damaged"),
            (png.header(100000, 100000, 1, png.GREY) + rest, "more than 1 GiB"),
            (png.header(2 ** 31 - 1, 1, 16, png.RGBA) + rest, "a side may have"),
        ]:
            with self.subTest(message=message):
                self.write("in.png", contents)
                self.assert_refused(message, "bytes", "x=@in.png")


class ImageTest(ImageCase):
    def test_a_png_goes_through_a_kernel(self):
        cases = [(png.RGBA, 8, "rgba8"), (png.RGB, 16, "rgba16"), (png.GREY, 8, "bgra8")]
        if "argb8" in self.heddle_json("devices")["devices"][self.device]["images"]["formats"]:
            cases.append((png.RGB, 8, "argb8"))
        for colour, depth, name in cases:
            with self.subTest(name):
                samples = noise(png.CHANNELS[colour], depth)
                self.write("in.png", png.encode(samples, depth, colour))
                expected = np.full((HEIGHT, WIDTH, 4), 2 ** depth - 1)
                expected[..., :3] -= samples[..., :3]
                if colour == png.RGBA:
                    expected[..., 3] = samples[..., 3]
                made = f"o=image:{WIDTH}x{HEIGHT}:{name}"
                assert_array_equal(self.picture("o", "invert", "x=@in.png", made), expected)

    def test_float_images_run_from_0_to_1_in_a_png(self):
        self.save(np.array([[-1, 0.25, 1, 7, np.nan]]))
        assert_array_equal(self.picture("x", "hold", "x=@in.npy").ravel(),
                           [0, 16384, 65535, 65535, 0])

    def test_a_file_takes_the_format_that_the_kernel_reads(self):
        grey = noise(1)
        self.write("in.png", png.encode(grey, 8, png.GREY))
        out = f"y=zeros:{HEIGHT}x{WIDTH}"
        assert_array_equal(self.result("y", "count", "x=@in.png", out),
                           np.dstack([grey] * 3 + [np.full_like(grey, 255)]))
        np.savetxt(self.directory / "in.csv", grey[..., 0], fmt="%d", delimiter=",")
        assert_array_equal(self.result("y", "count", "x=@in.csv", out)[..., :1], grey)
        self.write("in.bin", grey.tobytes())
        raw = f"x=image:{WIDTH}x{HEIGHT}:r8ui:@in.bin"
        assert_array_equal(self.result("y", "count", raw, out)[..., :1], grey)

    def test_volumes_come_from_npy(self):
        for dtype, channels, scale in [("f8", 1, 1), ("f2", 2, 1), ("u1", 3, 255),
                                       (">u2", 4, 65535)]:
            with self.subTest(dtype):
                numbers = np.arange(24 * channels).reshape(2, 3, 4, channels)
                self.save(np.asfortranarray(numbers.squeeze().astype(dtype)))
                expected = np.zeros((2, 3, 4, 4)) + [0, 0, 0, 1]
                expected[..., :channels] = numbers / scale
                seen = self.result("y", "volume", "x=@in.npy", "y=zeros:2x3x4", grid="4x3x2")
                assert_allclose(seen, expected, rtol=1e-6)

    def test_layers_are_written_and_printed(self):
        words = ["o=image:4x3x2:r32i", "--print", "o", "--json"]
        self.assertIn('"o": ' + str((-np.arange(24).reshape(2, 3, 4)).tolist()),
                      self.launch("layers", *words, grid="4x3x2").stdout)

    def test_samplers(self):
        self.save(np.array([[10., 20, 40, 80]]))
        for sampler, scale, expected in [("", 1, [20, 40, 80, 80]),
                                         ("linear,clamp", 1, [15, 30, 60, 40]),
                                         ("Clamp-To-Edge, linear", 1, [15, 30, 60, 80]),
                                         ("normalized", 0.3, [20, 40, 80, 80]),
                                         ("repeat", 0.3, [20, 40, 80, 10])]:
            with self.subTest(sampler):
                words = ["x=@in.npy", f"s=sampler:{sampler}", f"scale={scale}", "y=zeros:4"]
                assert_array_equal(self.result("y", "between", *words, grid=4), expected)

    def test_an_image_behind_a_typedef_is_never_misread(self):
        self.write("named.cl", "typedef read_only image2d_t picture;\n"
                   "kernel void k(picture x, global int *y) { *y = get_image_width(x); }")
        run = self.run_kernel("named.cl", "k", "--global", 1, "x=image:3x1", "y=zeros:1",
                              "--print", "y", status=None)
        self.assertTrue(run.stdout == "3\n" or "through a typedef" in run.stderr, run)

    def test_clamping_to_a_png_is_noted(self):
        run = self.launch("hold", "x=image:4x1:r32f:iota:4", "--out", "x=out.png")
        self.assertIn("2 of the image's numbers were clamped", run.stderr)

    def test_kept_and_detached_images_stay_images(self):
        self.start_daemon("--separate-memory")
        samples = noise(4)
        self.write("in.png", png.encode(samples, 8, png.RGBA))
        made = f"o=image:{WIDTH}x{HEIGHT}"
        self.launch("invert", "x=@in.png", made, "--keep", "o=negative")
        job = self.launch("invert", "x=buf:negative", made, "--detach").stdout.strip()
        self.heddle("wait", job, "--out", "o=out.png")
        assert_array_equal(png.decode((self.directory / "out.png").read_bytes()), samples)
        assert_array_equal(self.result("x", "quads", "x=buf:negative")[..., 0],
                           255 - samples[..., 0])
        self.assert_refused("'x' takes an image3d_t, not an image2d_t", "volume", "x=buf:negative",
                            "y=zeros:1")

    def test_what_does_not_suit_is_refused_by_name(self):
        self.start_daemon()  # without the jobs of other tests
        self.write("in.png", png.encode(noise(1), 8, png.GREY))
        self.save(np.zeros((4, 5, 6)))
        for message, kernel, *words in [
            ("argument 'x': the size of an image2d_t is WIDTHxHEIGHT", "hold", "x=image:4x4x4:r8"),
            ("argument 'x': 'rgb8' is not an image format", "hold", "x=image:4x4:rgb8"),
            ("no image2d_t of format rgbx555", "hold", "x=image:4x4:rgbx555"),
            ("argument 'x': the image's width is 9000000", "hold", "x=image:9000000x1:r8"),
            ("at least one pixel", "hold", "x=image:4x0:r8"),
            ("is not an image", "hold", "x=zeros:4x4"),
            ("its shape is 4x5x6", "hold", "x=@in.npy"),
            ("shape 9x11, not 11x9", "hold", "x=image:9x11:r8:@in.png"),
            ("a PNG file has 2 axes", "volume", "x=@in.png", "y=zeros:1"),
            ("calls read_imageui on it", "count", "x=image:4x4:rgba8", "y=zeros:1"),
            ("write a .npy file", "layers", "o=image:4x4x4", "--out", "o=out.png"),
            ("'linear'", "between", "x=@in.png", "s=sampler:liner", "scale=1", "y=zeros:1"),
            ("both clamp and repeat", "between", "x=@in.png", "s=sampler:clamp,repeat", "scale=1",
             "y=zeros:1"),
        ]:
            with self.subTest(message):
                self.assert_refused(message, kernel, *words)
        self.assertEqual(self.heddle_json("jobs")["jobs"], [])
