"""The prelude that gives a batch its job's group ids, on the driver alone.

Where the daemon cuts a job depends on timing, so this launches one chosen batch by hand.
"""

import sys

from harness import SOURCE_DIR, SystemTest, needs_pyopencl

LAUNCH = """
import sys
import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = "#define HEDDLE_JOB_OFFSET 0, 0, 0\\n" + open(sys.argv[1]).read()
source += "kernel void k(global uint *id) { *id = get_group_id(0); }"
kernel = cl.Program(context, source).build().k
found = np.zeros(1, np.uint32)
buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, found.nbytes)
for group in sys.argv[2:]:
    kernel(queue, (37,), (37,), buffer, global_offset=(37 * int(group),))
    cl.enqueue_copy(queue, found, buffer)
    print(found[0])
"""


@needs_pyopencl
class GroupIds(SystemTest):
    def test_a_narrow_batch_far_into_a_job_knows_its_group(self):
        """PoCL assumes that a narrow launch has an offset below 65,536."""
        groups = ["1", "1771", "1772", "100000", "50000000"]
        result = self.execute(sys.executable, "-c", LAUNCH,
                              SOURCE_DIR / "daemon/heddled/run/group_prelude.cl", *groups)
        self.assertEqual(result.stdout.split(), groups)
