"""The checker knows exactly which bytes of a program's buffers nothing has written."""

from pyopencl_programs import PyOpenCLTest

# `expect(buffer, unset)` reads every element in a kernel of its own, so that each call has its own
# finding. It prints how many elements the model has as unset, and the first of them.
PROBES = """
PROBES = 8
probes = iter(cl.Program(context, "".join(
    f"kernel void probe{n}(global const ELEMENT *in, global int *out)"
    "{ if (in[get_global_id(0)] == 77) *out = 1; }\\n" for n in range(PROBES))
).build([f"-DELEMENT={ELEMENT}"]).all_kernels())
sink = filled(np.zeros(1, np.int32))

def expect(buffer, unset):
    probe = next(probes)
    probe(queue, unset.shape, None, buffer, sink)
    if unset.any():
        print(probe.function_name, unset.sum(), unset.argmax())

def write(buffer, offset, size):
    cl.enqueue_copy(queue, buffer, np.ones(size, np.uint8), device_offset=offset)
"""

SCATTERED_WRITES = """
buffer, unset = empty(12 * 1100), np.ones(3 * 1100, bool)
for i in range(1100):
    write(buffer, 12 * i, 6)  # the second element is half written, which is not enough
    unset[3 * i] = False
expect(buffer, unset)
"""

# The bitmap of this buffer needs more than one of the worker's messages.
STRIDED_KERNEL = """
count = 9 << 20
stride = cl.Program(context, '''kernel void stride(global int *out, int first) {
  out[2 * get_global_id(0) + first] = 1;
}''').build().stride
buffer, copy = empty(4 * count), empty(4 * count)
stride(queue, (count // 2,), None, buffer, np.int32(0))
cl.enqueue_copy(queue, copy, buffer)
expect(copy, np.arange(count) % 2 == 1)
stride(queue, (count // 2 - 1,), None, buffer, np.int32(1))
expect(buffer, np.arange(count) == count - 1)
"""

COPIES = """
def rectangle(origin, pitch):
    return (origin + np.arange(5) + pitch * np.arange(3)[:, None]).ravel()

source, unset = empty(4096), np.ones(4096, bool)
cl.enqueue_copy(queue, source, np.ones(15, np.uint8), buffer_origin=(3, 0), host_origin=(0, 0),
                region=(5, 3), buffer_pitches=(16,), host_pitches=(5,))
unset[rectangle(3, 16)] = False
expect(source, unset)

target, target_unset = filled(np.zeros(4096, np.uint8)), np.zeros(4096, bool)
cl.enqueue_copy(queue, target, source, src_origin=(1, 0), dst_origin=(7, 0), region=(5, 3),
                src_pitches=(16,), dst_pitches=(32,))
target_unset[rectangle(7, 32)] = unset[rectangle(1, 16)]
expect(target, target_unset)

cl.enqueue_copy(queue, source, source, byte_count=100, src_offset=1, dst_offset=1030)
unset[1030:1130] = unset[1:101]
expect(source, unset)

cl.enqueue_copy(queue, target.get_sub_region(2048, 1024), source.get_sub_region(1024, 1024))
target_unset[2048:3072] = unset[1024:2048]
expect(target.get_sub_region(2048, 2048), target_unset[2048:])

image = cl.Image(context, cl.mem_flags.READ_WRITE,
                 cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8), (32, 32))
cl.enqueue_copy(queue, image, source, offset=0, origin=(0, 0), region=(32, 32))
cl.enqueue_copy(queue, target, image, offset=0, origin=(0, 0), region=(32, 32))
expect(target, unset)

cl.enqueue_fill_buffer(queue, source, np.uint8(0), 0, 4000)
cl.enqueue_copy(queue, target, source)
expect(target, np.arange(4096) >= 4000)
write(target, 4000, 96)
expect(target, np.zeros(4096, bool))
"""

KERNEL_COPIES = """
program = cl.Program(context, '''
typedef struct { char kind, level; short count; int total; } record;
kernel void store(global record *out) {
  record r;
  r.kind = r.count = r.total = 1;
  out[get_global_id(0)] = r;
}
kernel void maybe(global char *out, int really) { if (really) out[0] = 1; }
''').build()
records = filled(np.zeros(64, np.uint8))
program.store(queue, (8,), None, records)
program.maybe(queue, (1,), None, records, np.int32(0))
expect(records, np.arange(64) % 8 == 1)
"""


class UnsetBytes(PyOpenCLTest):
    def assert_as_modelled(self, element, text):
        printed, report = self.check(f"ELEMENT = '{element}'\n{PROBES}{text}")
        self.assertTrue(printed)
        self.assertEqual({each["kind"] for each in report["findings"]}, {"uninitialized"})
        self.assertEqual([f"{each['kernel']} {each['threads']} {each['example']['thread']}"
                          for each in report["findings"]], printed.splitlines())

    def test_after_many_separate_writes(self):
        self.assert_as_modelled("int", SCATTERED_WRITES)

    def test_after_a_kernel_has_written_every_other_element(self):
        self.assert_as_modelled("int", STRIDED_KERNEL)

    def test_after_copies_of_every_kind(self):
        self.assert_as_modelled("uchar", COPIES)

    def test_after_a_kernel_has_copied_partly_set_structs(self):
        self.assert_as_modelled("uchar", KERNEL_COPIES)
