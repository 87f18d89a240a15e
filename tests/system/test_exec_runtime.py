"""Host pointers, events, callbacks and temporaries under `heddle exec`, beside a native run."""

import subprocess
import sys
from pathlib import Path

from harness import BUILD_DIR, SOURCE_DIR, needs_cpu, needs_pyopencl, read_line
from unmodified import ExecTest

sys.path.append(str(SOURCE_DIR / "tests/conformance"))

from sides import sanitizer_prefix  # noqa: E402

PROGRAM = [sys.executable, "-Wignore", Path(__file__).with_name("runtime_program.py")]
WRITES_WHILE_A_KERNEL_RUNS = """
import numpy as np, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.CPU)[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void even(global char *x) { x[2 * get_global_id(0)] = 1; }")
values = np.zeros(8, np.int8)
buffer = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=values)
done = program.build().even(queue, (4,), None, buffer)
input()
values[1::2] = 2
print("written", flush=True)
done.wait()
print(*values)
"""


@needs_pyopencl
class Runtime(ExecTest):
    def run_program(self, *classes):
        listed = self.exec("--", *sanitizer_prefix(BUILD_DIR), *PROGRAM, *classes).stdout
        self.assertTrue(listed)
        return listed

    @needs_cpu
    def test_it_behaves_as_natively(self):
        classes = ["HostCopies", "HostMemory", "Events"]
        self.start_daemon()
        self.assertEqual(self.run_program(*classes), self.execute(*PROGRAM, *classes).stdout)

    def test_a_device_with_its_own_memory_keeps_a_copy(self):
        self.start_daemon("--separate-memory")
        self.run_program("HostCopies", "Events")

    @needs_cpu
    def test_what_the_program_writes_beside_a_running_kernel_stays(self):
        self.start_daemon()
        process = self.spawn_exec("--break", "even", "--", *sanitizer_prefix(BUILD_DIR),
                                  sys.executable, "-c", WRITES_WHILE_A_KERNEL_RUNS,
                                  stdin=subprocess.PIPE)
        job = self.next_stop(process)
        process.stdin.write("\n")
        process.stdin.flush()
        read_line(process.stdout)
        self.release(job)
        self.assert_prints(self.finish(process), [1, 2] * 4)

    def test_temporaries_wait_for_room_in_the_daemon(self):
        self.start_daemon(sections="[limits]\nbuffers = 8\n")
        self.run_program("Temporaries")

    @needs_cpu
    def test_no_failure_goes_unreported(self):
        self.start_daemon()
        self.run_program("Crashes")
