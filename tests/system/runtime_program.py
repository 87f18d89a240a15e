"""An ordinary PyOpenCL program for test_exec_runtime.py. Each argument names a class, whose methods
it runs and lists. All of them hold on PoCL's own driver, but for `Crashes`."""

import ctypes
import mmap
import os
import sys
import threading

import numpy as np
import pyopencl as cl
from numpy.testing import assert_array_equal

N = 1024
PATIENCE_S = 60
SOURCE = """
kernel void add(global int *x, int amount) { x[get_global_id(0)] += amount; }
kernel void copy(global const int *in, global int *out) {
  out[get_global_id(0)] = in[get_global_id(0)];
}
kernel void write_then_read(global int *first, global int *second) {
  first[32] = 7;
  second[1] = second[0];
}
kernel void brighten(read_only image2d_t in, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagei(out, at, read_imagei(in, at) + 1);
}
kernel void dawdle(global uint *x) { for (uint i = 0; i < 200000; i++) x[0] = x[0] * x[0] + i; }
kernel void crash(global int *x) { x[get_global_size(0) << 44] = 1; }
"""

kind = getattr(cl.device_type, os.environ.get("HEDDLE_TEST_DEVICE", "cpu").upper())
context = cl.Context([device for platform in cl.get_platforms() for device in platform.get_devices()
                      if device.type & kind][:1])
queue, other_queue = cl.CommandQueue(context), cl.CommandQueue(context)
kernels = {kernel.function_name: kernel
           for kernel in cl.Program(context, SOURCE).build().all_kernels()}
loader = ctypes.CDLL("libOpenCL.so.1")
callbacks = []


def over(array, flags=0):
    return cl.Buffer(context, cl.mem_flags.USE_HOST_PTR | flags, hostbuf=array)


def zeros(count=N):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(count, np.int32))


def aligned():
    return np.frombuffer(mmap.mmap(-1, 4 * N), np.int32)


def add(buffer, amount, on=queue, **options):
    return kernels["add"](on, (buffer.size // 4,), None, buffer, np.int32(amount), **options)


def read(buffer):
    values = np.empty(buffer.size // 4, np.int32)
    cl.enqueue_copy(queue, values, buffer)
    return values


def closed_gate(on=queue):
    gate = cl.UserEvent(context)
    cl.enqueue_barrier(on, wait_for=[gate])
    return gate


def on_completion(event, function):
    """PyOpenCL's own set_callback() gives each callback a thread, which would hide the driver's."""
    callbacks.append(ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
        lambda *_: function()))
    assert not loader.clSetEventCallback(ctypes.c_void_p(event.int_ptr), 0, callbacks[-1], None)


def on_destruction(memory, function):
    callbacks.append(ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(
        lambda *_: function()))
    assert not loader.clSetMemObjectDestructorCallback(ctypes.c_void_p(memory.int_ptr),
                                                       callbacks[-1], None)


class HostCopies:
    """What holds for CL_MEM_USE_HOST_PTR on every device."""

    def maps_and_reads_keep_it_current():
        values = np.arange(N, dtype=np.int32)
        buffer = over(values)
        add(buffer, 1)
        cl.enqueue_copy(queue, values, buffer)
        assert_array_equal(values, np.arange(N) + 1)
        for flags in (cl.map_flags.WRITE, cl.map_flags.WRITE_INVALIDATE_REGION):
            mapped, _ = cl.enqueue_map_buffer(queue, buffer, flags, 0, N, np.int32)
            mapped[:] = flags
            mapped.base.release(queue)
            add(buffer, 10)
            mapped, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ, 0, N, np.int32)
            assert_array_equal(values, flags + 10)
            mapped.base.release(queue)
        queue.finish()


class HostMemory:
    """What holds for it on a CPU."""

    def it_is_current_however_completion_is_seen():
        def poll(event):
            queue.flush()
            while event.command_execution_status:
                pass

        def call_back(event):
            called = threading.Event()
            on_completion(event, called.set)
            queue.flush()
            assert called.wait(PATIENCE_S)

        values = np.zeros(N + 1, np.int32)[1:]
        buffer = over(values)
        for see in (lambda event: queue.finish(), cl.Event.wait, poll, call_back,
                    lambda event: read(zeros()), lambda event: add(zeros(), 0).wait(),
                    lambda event: cl.enqueue_marker(other_queue, [event]).wait()):
            values[:] = 20
            see(add(buffer, 1))
            assert_array_equal(values, 21)

    def an_event_within_a_run_of_launches_shows_its_own():
        values = aligned()
        buffer = over(values)
        gate = closed_gate()
        for _ in range(5):
            add(buffer, 1)
        middle = add(zeros(), 0)
        later_gate = closed_gate()
        for _ in range(5):
            add(buffer, 1)
        gate.set_status(0)
        middle.wait()
        assert_array_equal(values, 5)
        values += 100
        later_gate.set_status(0)
        queue.finish()
        assert_array_equal(values, 110)

    def transfers_fills_and_copies_use_it():
        values = aligned()
        buffer, plain = over(values), zeros()
        add(buffer, 0).wait()
        values[:] = 3
        assert_array_equal(read(buffer), 3)
        values[:] = 4
        cl.enqueue_fill_buffer(queue, buffer, np.int32(3), 0, 8)
        cl.enqueue_copy(queue, buffer, np.int32([3, 9]), dst_offset=8)
        assert_array_equal(values[:5], [3, 3, 3, 9, 4])
        values[:] = 5
        cl.enqueue_copy(queue, plain, buffer)
        add(plain, 1)
        cl.enqueue_copy(queue, buffer, plain, src_origin=(0, 0), dst_origin=(4, 0), region=(4, 2),
                        src_pitches=(4,), dst_pitches=(8,)).wait()
        assert_array_equal(values[:5], [5, 6, 5, 6, 5])
        cl.enqueue_copy(queue, values, plain, is_blocking=False)
        add(buffer, 1).wait()
        assert_array_equal(values, 7)

    def sub_buffers_on_two_queues_keep_to_their_parts():
        values = aligned()
        buffer = over(values)
        gate = cl.UserEvent(context)
        events = [add(buffer.get_sub_region(0, N), 1, wait_for=[gate]),
                  add(buffer.get_sub_region(N, N), 2, other_queue, wait_for=[gate])]
        values[:] = 10
        gate.set_status(0)
        cl.wait_for_events(events)
        assert_array_equal(values, np.repeat([11, 12, 10, 10], N // 4))

    def two_buffers_share_it():
        values = aligned()
        first, second = over(values), over(values[32:])
        gate = closed_gate()
        for _ in range(3):
            add(first, 1)
            add(second, 10)
        gate.set_status(0)
        queue.finish()
        assert_array_equal(values, [3] * 32 + [33] * (N - 32))
        kernels["write_then_read"](queue, (1,), None, first, second).wait()
        assert_array_equal(values[31:35], [3, 7, 7, 33])

    def threads_may_enqueue_one_kernel_with_overlapping_arguments():
        def enqueue():
            one = ctypes.byref(ctypes.c_size_t(1))
            for _ in range(100):
                errors.append(loader.clEnqueueNDRangeKernel(
                    ctypes.c_void_p(queue.int_ptr), ctypes.c_void_p(kernel.int_ptr), 1, None, one,
                    None, 0, None, None))

        values, errors, kernel = aligned(), [], kernels["write_then_read"]
        first, second = over(values), over(values[32:])
        kernel.set_args(first, second)
        threads = [threading.Thread(target=enqueue) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        queue.finish()
        assert errors == [0] * 400
        assert_array_equal(values[31:35], [0, 7, 7, 0])

    def read_only_memory_is_not_written():
        values = np.frombuffer(mmap.mmap(-1, 4 * N, prot=mmap.PROT_READ), np.int32)
        out = np.ones(N, np.int32)
        kernels["copy"](queue, (N,), None, over(values, cl.mem_flags.READ_ONLY), over(out)).wait()
        assert_array_equal(out, 0)

    def images_keep_the_gaps_between_their_rows():
        source, target = np.zeros((2, 3, 8, 4), np.int32)
        pixels = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.SIGNED_INT32)
        images = [cl.Image(context, cl.mem_flags.USE_HOST_PTR, pixels, (5, 3), (8 * 16,), array)
                  for array in (source, target)]
        source[:] = np.arange(source.size).reshape(source.shape)
        target[:] = -1
        kernels["brighten"](queue, (5, 3), None, *images).wait()
        assert_array_equal(target[:, :5], source[:, :5] + 1)
        assert_array_equal(target[:, 5:], -1)


class Events:
    def a_failed_user_event_spares_later_commands():
        buffer = zeros()
        gate = cl.UserEvent(context)
        ended = [add(buffer, 100, wait_for=[gate]), add(buffer, 200)]
        gate.set_status(-1)
        add(buffer, 1)
        queue.finish()
        assert all(event.command_execution_status < 0 for event in ended)
        assert_array_equal(read(buffer), 1)

    def a_destructor_comes_after_the_commands():
        whole = zeros()
        part = whole.get_sub_region(0, 128)
        destroyed = threading.Event()
        on_destruction(whole, destroyed.set)
        gate = cl.UserEvent(context)
        cl.enqueue_fill_buffer(queue, part, np.int32(1), 0, 4, wait_for=[gate])
        part.release()
        whole.release()
        other_queue.finish()
        assert not destroyed.is_set()
        gate.set_status(0)
        queue.finish()
        assert destroyed.wait(PATIENCE_S)

    def a_callback_may_wait_for_another():
        entered, second, released = (threading.Event() for _ in range(3))
        gates = [closed_gate(queue), closed_gate(other_queue)]
        on_completion(add(zeros(), 1),
                      lambda: (entered.set(), second.wait(PATIENCE_S) and released.set()))
        on_completion(add(zeros(), 1, other_queue), second.set)
        gates[0].set_status(0)
        assert entered.wait(PATIENCE_S)
        gates[1].set_status(0)
        assert released.wait(PATIENCE_S)


class Temporaries:
    def a_loop_releases_what_it_makes():
        pixels = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.SIGNED_INT32)
        values = aligned()
        for step in range(200):
            kernels["dawdle"](queue, (1,), None,
                              over(values).get_sub_region(0, 128) if step % 2 else zeros())
            image = cl.Image(context, 0, pixels, (4, 4))
            cl.enqueue_fill_image(queue, image, np.int32([1, 2, 3, 4]), (0, 0), (2, 2))
        queue.finish()


class Crashes:
    def finishing_reports_the_commands_that_were_skipped():
        gate = closed_gate()
        crashed = kernels["crash"](queue, (1,), None, zeros())
        add(zeros(), 1)
        add(zeros(), 1, other_queue, wait_for=[crashed])
        gate.set_status(0)
        for wait in (crashed.wait, queue.finish, other_queue.finish):
            try:
                wait()
            except cl.Error:
                continue
            sys.exit(f"{wait} succeeded")
        queue.finish()


for class_name in sys.argv[1:]:
    for name, scenario in vars(globals()[class_name]).items():
        if not name.startswith("_"):
            scenario()
            print(name, flush=True)
