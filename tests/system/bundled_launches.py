"""Small launches of the kernels in kernels/, at sizes that leave groups partly filled."""

import shlex
from pathlib import Path

import numpy as np

from differential import Launch
from harness import KERNELS


def bundled_launches(directory: Path) -> dict[str, Launch]:
    """By kernel. Their input files are written to `directory`."""
    random = np.random.default_rng(1)
    launches = {}

    def add(file, kernel, options, rough=False, **inputs):
        options = shlex.split(options)
        for name, values in inputs.items():
            path = directory / f"{kernel}-{name}.npy"
            np.save(path, values)
            options.append(f"{name}=@{path}")
        launches[kernel] = Launch(KERNELS / file, kernel, options, rough)

    def numbers(*shape):
        """Their products and sums are exact, so a GPU's compiler may fuse what it likes."""
        return random.integers(-99, 100, shape) / np.float32(8)

    add("saxpy.cl", "saxpy", "--items 200 --local 64 n=200 a=-2.5 y=iota:200", x=numbers(200))
    add("reduction.cl", "reduction",
        "--groups 3 --local 37 n=300 sums=zeros:3 partial=local:$local x=random:300")
    add("scan.cl", "scan", "--groups 3 --local 37 n=250 y=zeros:250 totals=zeros:3 x=random:250 "
        "scratch=local:2*$local")
    add("scan.cl", "scan_add", "--groups 3 --local 64 n=250 y=iota:250 running=random:3")
    add("histogram.cl", "histogram", "--groups 3 --local 37 n=500 bins=50 low=0.125 high=0.75 "
        "counts=zeros:50 tally=local:50 x=random:500")
    add("transpose.cl", "transpose",
        "--items 35,17 rows=17 columns=35 b=zeros:35x17 a=random:17x35")
    for kernel, local in (("matmul", "--local 5,7"), ("matmul_tiled", "")):
        add("matmul.cl", kernel, f"--items 33,17 m=17 n=33 k=19 c=zeros:17x33 {local}",
            a=numbers(17, 19), b=numbers(19, 33))
    for kernel in ("matmul_vector", "matmul_blocked"):
        add("matmul.cl", kernel, "--items 3,3 m=17 n=20 k=19 c=zeros:17x20",
            a=numbers(17, 19), b=numbers(19, 20))
    add("convolution.cl", "convolution", "--items 19,7 --local 8,4 width=19 height=7 "
        "filter_width=4 filter_height=3 result=zeros:7x19",
        picture=numbers(7, 19), filter=numbers(3, 4))
    add("softmax.cl", "softmax", "--groups 4 --local 37 rows=3 columns=90 y=zeros:3x90 "
        "partial=local:$local", rough=True, x=numbers(3, 90))
    add("blur.cl", "blur", "--items 11,7 --local 8,4 sigma=0.6 target=image:11x7:rgba32f",
        rough=True, source=random.random((7, 11, 4), np.float32))
    add("mandelbrot.cl", "mandelbrot", "--items 21,13 --local 8,4 width=21 height=13 "
        "centre=-0.5,0.25 span=2.625 limit=30 steps=zeros:13x21")
    return launches
