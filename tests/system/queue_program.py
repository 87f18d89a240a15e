"""An ordinary PyOpenCL program for test_exec_queues.py. Each argument names a class, whose methods
it runs and lists, with whatever they return."""

import ctypes
import os
import sys
import threading

import numpy as np
import pyopencl as cl
from numpy.testing import assert_array_equal

N = 64
MANY = 100  # more commands than an out-of-order queue has subqueues, or user events have slots
PATIENCE_S = 60
STATE = cl.command_execution_status
SOURCE = """
kernel void add(global int *x, int amount) { x[get_global_id(0)] += amount; }
kernel void halt(global int *x) { x[0] = 1; }
kernel void crash(global int *x) { x[get_global_size(0) << 44] = 1; }
kernel __attribute__((reqd_work_group_size(4, 2, 1))) void fixed(global int *x) {}
kernel void look_up(global int *x, constant int *table) { x[0] = table[1]; }
kernel void size(global int *x) { x[0] = get_local_size(0); }
"""

kind = getattr(cl.device_type, os.environ.get("HEDDLE_TEST_DEVICE", "cpu").upper())
device = next(device for platform in cl.get_platforms() for device in platform.get_devices()
              if device.type & kind)
context = cl.Context([device])
in_order = cl.CommandQueue(context)
kernels = {kernel.function_name: kernel
           for kernel in cl.Program(context, SOURCE).build().all_kernels()}
loader = ctypes.CDLL("libOpenCL.so.1")
callbacks = []


def unordered():
    return cl.CommandQueue(
        context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)


def zeros():
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(N, np.int32))


def add(queue, buffer, amount, *after):
    return kernels["add"](queue, (N,), None, buffer, np.int32(amount), wait_for=after)


def read(queue, buffer, *after):
    values = np.empty(N, np.int32)
    cl.enqueue_copy(queue, values, buffer, wait_for=after)
    return values


def fails(call):
    try:
        call()
    except cl.Error:
        return True
    return False


def raw(argument):
    """For the calls that PyOpenCL checks or rewrites on its own."""
    if isinstance(argument, tuple):
        return (ctypes.c_size_t * len(argument))(*argument)
    return ctypes.c_size_t(getattr(argument, "int_ptr", argument or 0))


def call(name, *arguments):
    return getattr(loader, name)(*map(raw, arguments))


def enqueue(name, *arguments):
    error = call("clEnqueue" + name, in_order, *arguments, 0, None, None)
    in_order.finish()
    return error


def note_states(event, noted, on=lambda state: None):
    callbacks.append(ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
        lambda _, state, __: (noted.append(state), on(state))))
    for state in (STATE.COMPLETE, STATE.RUNNING, STATE.SUBMITTED):
        assert not loader.clSetEventCallback(raw(event), state, callbacks[-1], None)


class Answers:
    """The results must be those of the device's own driver."""

    def empty_commands():
        a, b, host, origin = zeros(), zeros(), (0,) * N, (0, 0, 0)
        kernels["add"].set_args(a, np.int32(1))
        errors = [enqueue("ReadBuffer", a, 1, offset, 0, host) for offset in (0, 4 * N, 4 * N + 1)]
        errors += [enqueue("FillBuffer", a, host, size, 0, 0) for size in (3, 4)]
        errors += [enqueue("WriteBuffer", a, 1, 0, 0, None), enqueue("CopyBuffer", a, b, 0, 0, 0),
                   enqueue("ReadBufferRect", a, 1, origin, origin, (0, 1, 1), 0, 0, 0, 0, host),
                   enqueue("NDRangeKernel", kernels["add"], 2, None, (4, 0), None),
                   enqueue("NDRangeKernel", kernels["add"], 1, None, None, None)]
        return errors, read(in_order, a).any()

    def group_sizes():
        most, buffer = device.max_work_group_size, zeros()
        deep = (1, 1, 2 * device.max_work_item_sizes[2])
        kernels["fixed"].set_args(buffer)
        kernels["halt"].set_args(buffer)
        launches = [("halt", (10,), (4,)), ("halt", (2 * most,), (2 * most,)), ("halt", deep, deep),
                    ("fixed", (8, 8), (2, 2)), ("fixed", (8, 8), (4, 2))]
        return [enqueue("NDRangeKernel", kernels[name], len(size), None, size, local)
                for name, size, local in launches]

    def the_local_size_that_a_kernel_sees():
        buffer = zeros()
        kernels["size"](in_order, (1000,), None, buffer)
        return read(in_order, buffer)[0]

    def a_constant_argument_past_the_stated_limit():
        buffer, table = zeros(), np.arange(device.max_constant_buffer_size // 2, dtype=np.int32)
        large = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=table)
        refused = fails(lambda: kernels["look_up"](in_order, (1,), None, buffer, large).wait())
        return refused or read(in_order, buffer)[0]

    def a_queue_repeats_its_properties():
        given = [cl.command_queue_info.PROPERTIES, cl.command_queue_properties.PROFILING_ENABLE]
        return cl.CommandQueue(context, properties=given).get_info(
            cl.command_queue_info.PROPERTIES_ARRAY), in_order.get_info(
            cl.command_queue_info.PROPERTIES_ARRAY)

    def a_command_behind_a_user_event_is_queued():
        gate = cl.UserEvent(context)
        events = [add(in_order, zeros(), 1, gate), cl.enqueue_marker(in_order)]
        states = [event.command_execution_status for event in events]
        gate.set_status(0)
        in_order.finish()
        return states


class Mapped:
    def a_launch_may_be_ordered_after_the_unmap():
        buffer, other, unmapped = zeros(), cl.CommandQueue(context), cl.UserEvent(context)
        view, _ = cl.enqueue_map_buffer(other, buffer, cl.map_flags.WRITE, 0, N, np.int32)
        add(in_order, buffer, 1, unmapped)
        view[:] = 5
        view.base.release(other).wait()
        unmapped.set_status(0)
        assert_array_equal(read(in_order, buffer), 6)

    def a_launch_may_use_the_rest_of_a_mapped_buffer():
        buffer = zeros()
        view, _ = cl.enqueue_map_buffer(in_order, buffer, cl.map_flags.WRITE_INVALIDATE_REGION, 4,
                                        N - 1, np.int32)
        kernels["halt"](in_order, (1,), None, buffer).wait()
        view[:] = 2
        view.base.release(in_order)
        assert_array_equal(read(in_order, buffer), [1] + [2] * (N - 1))


class OutOfOrder:
    def commands_overtake_those_that_wait_for_user_events():
        queue, held, free = unordered(), zeros(), zeros()
        gates = [cl.UserEvent(context) for _ in range(MANY)]
        behind_other_queue = add(in_order, zeros(), 1, gates[0])
        waiting = [cl.enqueue_fill_buffer(queue, held, np.int32(i), 4 * (i % N), 4, wait_for=[gate])
                   for i, gate in enumerate([behind_other_queue, *gates[1:N]])]
        waiting += [cl.enqueue_marker(queue, [gate]) for gate in gates[N:]]
        assert_array_equal(read(queue, free, add(queue, free, 2, add(queue, free, 1))), 3)
        for gate, event in reversed(list(zip(gates, waiting))):
            assert event.command_execution_status > STATE.RUNNING
            gate.set_status(0)
            event.wait()
        assert_array_equal(read(queue, held), np.arange(N))

    def barriers_and_markers_follow_every_earlier_command():
        queue, gate = unordered(), cl.UserEvent(context)
        arrays = np.zeros((MANY // 4, N), np.int32)
        buffers = [cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=row) for row in arrays]
        cl.enqueue_barrier(queue, wait_for=[gate])
        for buffer in buffers:
            cl.enqueue_fill_buffer(queue, buffer, np.int32(7), 0, 4 * N)
        cl.enqueue_barrier(queue)
        for buffer in reversed(buffers):
            add(queue, buffer, 1)
        marker = cl.enqueue_marker(queue)
        gate.set_status(0)
        marker.wait()
        assert_array_equal([read(in_order, buffer) for buffer in buffers], 8)

    def many_queues_may_be_busy_at_once():
        queues, gate = [unordered() for _ in range(10)], cl.UserEvent(context)
        buffers = [zeros() for _ in range(MANY)]
        events = [add(queues[i % 10], buffer, 1, gate) for i, buffer in enumerate(buffers)]
        gate.set_status(0)
        assert_array_equal([read(in_order, *pair) for pair in zip(buffers, events)], 1)

    def a_wait_list_may_be_very_long():
        queue, buffer, first, rest = unordered(), zeros(), *map(cl.UserEvent, [context] * 2)
        added = add(queue, buffer, 1, *[rest] * 9000, first)
        rest.set_status(0)
        assert_array_equal(read(queue, buffer), 0)
        first.set_status(0)
        assert_array_equal(read(queue, buffer, added), 1)

    def a_failed_user_event_ends_only_what_depends_on_it():
        queue, buffer, failing, gate = unordered(), zeros(), *map(cl.UserEvent, [context] * 2)
        ended = [add(queue, buffer, 100, failing)]
        spared = add(queue, buffer, 1, gate)
        ended += [cl.enqueue_barrier(queue), add(queue, buffer, 100)]
        failing.set_status(-1)
        later = cl.enqueue_copy(queue, values := np.empty(N, np.int32), buffer, is_blocking=False)
        gate.set_status(0)
        cl.wait_for_events([later, spared])
        queue.finish()
        assert all(event.command_execution_status < 0 for event in ended)
        assert_array_equal(values, 1)


class Crashes:
    def a_crash_ends_only_what_depends_on_it():
        queue, gate = unordered(), cl.UserEvent(context)
        buffers = [zeros() for _ in range(MANY)]
        events = [add(queue, buffer, 1, gate) for buffer in buffers[:MANY // 2]]
        crashed = kernels["crash"](queue, (1,), None, zeros(), wait_for=[gate])
        events += [add(queue, buffer, 1, gate) for buffer in buffers[MANY // 2:]]
        ended = [crashed, cl.enqueue_barrier(queue), add(queue, buffers[0], 1)]
        gate.set_status(0)
        cl.wait_for_events(events)
        assert fails(queue.finish)
        assert all(event.command_execution_status < 0 for event in ended)
        assert_array_equal([read(queue, buffer) for buffer in buffers], 1)
        cl.enqueue_marker(queue).wait()


class Stopped:
    def commands_overtake_a_stopped_job():
        """Prints a line once they have, and expects the job to be continued then."""
        queue, noted, running, ended = unordered(), [], threading.Event(), threading.Event()
        stopped = kernels["halt"](queue, (1,), None, zeros())
        note_states(stopped, noted, lambda state: {STATE.RUNNING: running, STATE.COMPLETE: ended}
                    .get(state, threading.Event()).set())
        assert running.wait(PATIENCE_S)
        for _ in range(MANY):
            cl.enqueue_marker(queue, [stopped])
        cl.wait_for_events([add(queue, zeros(), 1) for _ in range(MANY)])
        assert stopped.command_execution_status == STATE.RUNNING
        print("overtaken", flush=True)
        assert ended.wait(PATIENCE_S)
        assert noted == [STATE.SUBMITTED, STATE.RUNNING, STATE.COMPLETE]


class NonUniform:
    def a_local_size_need_not_divide():
        source = """kernel void sizes(global int *x) {
                      x[get_group_id(0)] = 100 * get_num_groups(0) + get_local_size(0); }"""
        results = []
        for options in ("", "-cl-std=CL3.0 -cl-uniform-work-group-size", "-cl-std=CL3.0"):
            kernel, buffer = cl.Program(context, source).build(options).sizes, zeros()
            kernel.set_args(buffer)
            results += [enqueue("NDRangeKernel", kernel, 1, None, (size,), (4,))
                        for size in (3, 10)]
        return results, read(in_order, buffer)[:4].tolist()


for class_name in sys.argv[1:]:
    for name, scenario in vars(globals()[class_name]).items():
        if not name.startswith("_"):
            print(name, scenario(), flush=True)
