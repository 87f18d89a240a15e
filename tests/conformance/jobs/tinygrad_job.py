"""Trains a small network. tinygrad generates its kernels, and runs them only from binaries."""

import numpy as np
from tinygrad import Device, Tensor

from report import report

assert Device.DEFAULT == "CL", f"tinygrad uses {Device.DEFAULT}"
random = np.random.default_rng(1)
x, y, inner, outer = (Tensor(random.normal(size=shape).astype("f4") / 4).realize()
                      for shape in ((16, 32), (16, 10), (32, 32), (32, 10)))


def step() -> float:
    loss = ((x @ inner).tanh() @ outer - y).square().mean()
    slopes = loss.gradient(inner, outer)
    Tensor.realize(loss, *slopes)
    for weights, slope in zip((inner, outer), slopes):
        weights.assign(weights - 0.5 * slope).realize()
    return float(loss.item())


report(first=step(), second=step(), third=step())
