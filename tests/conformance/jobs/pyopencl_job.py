"""Conjugate gradients with PyOpenCL's arrays: temporaries, reductions, and scalars read back."""

import numpy as np
import pyopencl as cl
import pyopencl.array as array

from report import report

SIDE = 64
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
stencil = cl.Program(queue.context, """
kernel void stencil(global const float *u, global float *out, int n) {
  int i = get_global_id(0), x = i % n, y = i / n;
  out[i] = 4.01f * u[i] - (x ? u[i - 1] : 0) - (x < n - 1 ? u[i + 1] : 0) -
           (y ? u[i - n] : 0) - (y < n - 1 ? u[i + n] : 0);
}""").build().stencil

residual = array.to_device(queue, np.random.default_rng(1).random(SIDE * SIDE, np.float32))
solution, direction = array.zeros_like(residual), residual.copy()
error = array.dot(residual, residual).get()
for _ in range(5):
    product = array.empty_like(direction)
    stencil(queue, direction.shape, None, direction.data, product.data, np.int32(SIDE))
    length = error / array.dot(direction, product).get()
    solution, residual = solution + length * direction, residual - length * product
    previous, error = error, array.dot(residual, residual).get()
    direction = residual + error / previous * direction
report(error=float(error), norm=float(array.dot(solution, solution).get()))
